//! Gives the library the name and the symbol versions that the JDK's native libraries need. See the executable's `build.rs`.

use std::env;
use std::path::Path;
use std::process::Command;

fn main() {
    let package = env::var("CARGO_MANIFEST_DIR").expect("cargo sets CARGO_MANIFEST_DIR");
    println!("cargo::rerun-if-changed=../longship/libjvm.map");
    let version_script = format!("--version-script={package}/../longship/libjvm.map");
    // GNU ld refuses a second version script beside Rust's own. Rust's `lld` takes it, and is the default only on x86-64.
    if env::var("CARGO_CFG_TARGET_ARCH").is_ok_and(|processor| processor != "x86_64") {
        let rustc = env::var("RUSTC").expect("cargo sets RUSTC");
        let libraries = Command::new(rustc).args(["--print", "target-libdir"]).output().expect("rustc runs").stdout;
        let linkers = Path::new(String::from_utf8_lossy(&libraries).trim_end()).with_file_name("bin/gcc-ld");
        println!("cargo::rustc-link-arg-cdylib=-fuse-ld=lld");
        println!("cargo::rustc-link-arg-cdylib=-B{}", linkers.display());
    }
    // The VM's threads go on running whatever the host closes.
    for argument in ["-soname=libjvm.so", "--build-id=sha1", &version_script, "-znodelete", "-Bsymbolic"] {
        println!("cargo::rustc-link-arg-cdylib=-Xlinker");
        println!("cargo::rustc-link-arg-cdylib={argument}");
    }
}
