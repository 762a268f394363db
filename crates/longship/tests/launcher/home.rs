//! `longship home`, and the home that every run has.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::support::{Program, longship, run};

fn java_home(program: &Program, mut java: Command) -> PathBuf {
    java.args(["-cp", "classes", "Properties", "java.home"]).current_dir(program.directory());
    run(&mut java).success().stdout.trim_end().into()
}

fn assert_is_longship_home(home: &Path) {
    for part in ["release", "conf/security/java.security", "lib/modules", "bin/javac"] {
        assert!(home.join(part).is_file(), "{part}");
    }
    assert!(home.join("lib/longship-jdk").exists());
    let version = run(Command::new(home.join("bin/java")).arg("--version").env_clear()).success().stdout;
    assert!(version.contains("Longship"), "{version}");
}

#[test]
fn a_home_has_tools_that_take_vm_options() {
    let program = Program::compile("Properties");
    let home = program.directory().canonicalize().unwrap().join("my jdk");
    for _ in ["make", "replace"] {
        run(longship("home").arg(&home)).success();
    }
    assert_is_longship_home(&home);
    assert_eq!(java_home(&program, Command::new(home.join("bin/java"))), home);

    let mut javap = Command::new(home.join("bin/javap"));
    javap.args(["-J--show-version", "-cp", "classes", "Properties"]).current_dir(program.directory());
    let listing = run(&mut javap).success().stdout;
    assert!(listing.contains("Longship") && listing.contains("void main("), "{listing}");
}

#[test]
fn a_folder_with_other_files_is_left_alone() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("precious"), "").unwrap();
    run(longship("home").arg(folder.path())).fails_with("is neither empty nor a home");
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
}

#[test]
fn every_run_has_a_private_home_among_the_users_data_or_else_the_temporary_folder() {
    let program = Program::compile("Properties");
    let [data, temporary] = ["data", "tmp"].map(|name| program.directory().canonicalize().unwrap().join(name));
    let java = || {
        let mut java = longship("");
        java.env("XDG_DATA_HOME", &data).env("TMPDIR", &temporary);
        java
    };
    let home = java_home(&program, java());
    assert!(home.starts_with(&data), "{home:?}");
    fs::remove_file(home.join("lib/tzdb.dat")).unwrap();
    assert_eq!(java_home(&program, java()), home);
    assert!(home.join("lib/tzdb.dat").is_file());
    assert_is_longship_home(&home);

    let open_to_all = |home: &Path| fs::set_permissions(home.parent().unwrap(), PermissionsExt::from_mode(0o777));
    open_to_all(&home).unwrap();
    let home = java_home(&program, java());
    assert!(home.starts_with(&temporary), "{home:?}");
    open_to_all(&home).unwrap();
    assert!(!java_home(&program, java()).join("lib/longship-jdk").exists(), "the JDK's own home is the last resort");
}
