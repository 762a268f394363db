//! Finding, starting and ending a program.

use std::fs;

use crate::support::{Program, longship, run};

#[test]
fn version_goes_where_java_sends_it() {
    let short = run(&mut longship("-version")).success();
    assert!(short.stdout.is_empty() && short.stderr.contains("version \"25"), "{short:#?}");
    let long = run(&mut longship("--version")).success();
    assert!(long.stderr.is_empty() && long.stdout.contains(" 25"), "{long:#?}");
}

#[test]
fn arguments_reach_main_and_the_vm_adds_no_output() {
    let program = Program::compile("Echo");
    let outcome = run(longship("-cp classes Echo").args(["a b", "", "-Xmx1", "é€"]).current_dir(program.directory()));
    let outcome = outcome.success();
    assert_eq!((outcome.stdout.as_str(), outcome.stderr.as_str()), ("[a b, , -Xmx1, é€]\n", ""));
}

#[test]
fn the_class_path_is_the_option_else_the_variable_else_the_working_directory() {
    let program = Program::compile("Properties");
    let class_path = |options: &str, variable: &str| {
        let mut command = longship(&format!("{options} Properties java.class.path"));
        run(command.env("CLASSPATH", variable).current_dir(program.directory())).success().stdout
    };
    assert_eq!(class_path("-cp absent:classes", "other"), "absent:classes\n");
    assert_eq!(class_path("", "classes"), "classes\n");
    let by_default = run(longship("Properties java.class.path").current_dir(program.directory().join("classes")));
    assert_eq!(by_default.success().stdout, ".\n");
}

#[test]
fn a_jar_names_its_main_class_and_its_class_path() {
    let program = Program::compile("Properties");
    fs::write(program.directory().join("manifest"), "Main-Class: Properties\nClass-Path: library.jar\n").unwrap();
    program.jdk_tool("jar", &["-cf", "library.jar", "-C", "classes", "."]);
    program.jdk_tool("jar", &["-cfm", "app.jar", "manifest"]);
    assert_eq!(program.run("-jar app.jar java.class.path").success().stdout, "app.jar\n");
    program.run("-jar library.jar").fails_with("no main manifest attribute");
    program.run("-jar absent.jar").fails_with("absent.jar");
}

#[test]
fn a_missing_main_class_is_named() {
    run(&mut longship("-cp /absent Absent")).fails_with("Could not find or load main class Absent");
}

#[test]
fn the_exit_status_tells_how_the_program_ended() {
    let program = Program::compile("Ending");
    assert_eq!(program.run("Ending return").success().stdout, "hook\n");
    assert_eq!(program.run("Ending exit").exits_with(3).stdout, "hook\n");
    assert_eq!(program.run("Ending halt").exits_with(4).stdout, "");
    assert_eq!(program.run("Ending outlive").success().stdout, "last thread\nhook\n");
    let uncaught = program.run("Ending throw").exits_with(1).stderr;
    let report = "Exception in thread \"main\" java.lang.IllegalStateException: throw\n\tat Ending.main(Ending.java:";
    assert!(uncaught.starts_with(report), "{uncaught}");
}

#[test]
fn hotspot_is_never_mapped() {
    let maps = Program::compile("Maps").run("Maps").success().stdout;
    assert!(maps.contains("/libjava.so") && !maps.contains("/libjvm.so"), "{maps}");
}
