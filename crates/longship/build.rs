//! Links the executable so that it is also the `libjvm.so` that the JDK's native libraries need.

use std::env;
use std::path::Path;

const TARGETS: [&str; 2] = ["x86_64-unknown-linux-gnu", "aarch64-unknown-linux-gnu"];

fn main() {
    let target = env::var("TARGET").expect("cargo sets TARGET");
    if !TARGETS.contains(&target.as_str()) {
        println!(
            "cargo::error=Longship runs only on Linux with glibc, on x86-64 and AArch64; this build is for {target}"
        );
        return;
    }

    let package = env::var("CARGO_MANIFEST_DIR").expect("cargo sets CARGO_MANIFEST_DIR");
    let version_script = Path::new(&package).join("libjvm.map");
    println!("cargo::rerun-if-changed=libjvm.map");
    // These folders are embedded, and the compiler alone would not notice a new file in one.
    println!("cargo::rerun-if-changed=../../java");

    // The dynamic loader satisfies a dependency with any loaded object that has its soname, the executable
    // included, and so never searches for HotSpot's library.
    link_argument("-soname=libjvm.so");
    // The start-up cache tells one build from another by it.
    link_argument("--build-id=sha1");
    link_argument(&format!("--version-script={}", version_script.display()));
    for pattern in ["JVM_*", "jio_*", "JNI_*", "AsyncGetCallTrace"] {
        link_argument(&format!("--export-dynamic-symbol={pattern}"));
    }
}

/// `-Xlinker`, unlike `-Wl,`, does not split a path at its commas.
fn link_argument(argument: &str) {
    println!("cargo::rustc-link-arg-bins=-Xlinker");
    println!("cargo::rustc-link-arg-bins={argument}");
}
