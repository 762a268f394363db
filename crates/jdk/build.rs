//! Compiles the variadic functions, which stable Rust cannot define.

const SOURCES: [&str; 2] = ["src/jni/variadic.c", "src/jvm/jio.c"];

fn main() {
    for source in SOURCES {
        println!("cargo::rerun-if-changed={source}");
    }
    // Only the JDK's libraries call `jio_*`, so the linker would leave them in an ordinary archive.
    cc::Build::new().files(SOURCES).link_lib_modifier("+whole-archive").compile("longship_variadic");
}
