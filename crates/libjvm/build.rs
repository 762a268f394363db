//! Gives the library the name and the symbol versions that the JDK's native libraries need. See the executable's `build.rs`.

use std::env;

fn main() {
    let package = env::var("CARGO_MANIFEST_DIR").expect("cargo sets CARGO_MANIFEST_DIR");
    println!("cargo::rerun-if-changed=../longship/libjvm.map");
    let version_script = format!("--version-script={package}/../longship/libjvm.map");
    // The VM's threads go on running whatever the host closes.
    for argument in ["-soname=libjvm.so", "--build-id=sha1", &version_script, "-znodelete", "-Bsymbolic"] {
        println!("cargo::rustc-link-arg-cdylib=-Xlinker");
        println!("cargo::rustc-link-arg-cdylib={argument}");
    }
}
