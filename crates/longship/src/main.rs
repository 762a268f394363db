//! The `longship` command.

#[global_allocator]
static ALLOCATOR: longship_jdk::Allocator = longship_jdk::Allocator;

fn main() -> std::process::ExitCode {
    longship::run()
}

/// Only code that this VM has loaded can find the function, and a process has one VM.
#[unsafe(no_mangle)]
extern "C" fn JNI_CreateJavaVM(_machine: usize, _env: usize, _arguments: usize) -> i32 {
    jni_sys::JNI_EEXIST
}
