//! What the VM assumes of the JDK, checked against a real one.

mod intrinsics;
mod natives;

use std::path::PathBuf;
use std::process::Command;

const REPOSITORY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");

fn output_of(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

fn find_jdk() -> PathBuf {
    output_of(&mut Command::new(format!("{REPOSITORY}/scripts/find-jdk"))).trim_end().into()
}
