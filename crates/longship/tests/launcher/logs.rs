//! `-Xlog`'s outputs, decorators and rotation.

use std::fs;

use crate::support::Program;

#[test]
fn a_log_goes_to_its_file_with_its_decorators() {
    let program = Program::compile("Churn");
    let read = |name: &str| fs::read_to_string(program.directory().join(name)).unwrap();
    let outcome =
        program.run("-Xmx32m -Xlog:gc*:file=a.log:tags,utc -Xloggc:b.log -Xlog:gc:stderr:none Churn").success();
    assert!(
        !outcome.stdout.contains("GC(") && outcome.stderr.starts_with("Using Regional\nGC(0) Pause"),
        "{outcome:?}"
    );
    let first = read("a.log").lines().next().unwrap().replace(|it: char| it.is_ascii_digit(), "9");
    assert_eq!(first, "[9999-99-99T99:99:99.999+9999][gc] Using Regional");
    assert!(read("b.log").contains("s][info][gc] GC(0) Pause Young"));
    assert_eq!([read("a.log"), read("b.log")].map(|log| log.lines().count()), [outcome.stderr.lines().count(); 2]);
}

#[test]
fn full_and_earlier_files_are_set_aside() {
    let program = Program::compile("Churn");
    let path = |name: &str| program.directory().join(name);
    fs::write(path("gc.log"), "earlier").unwrap();
    program.run("-Xlog:gc:gc.log -version").success();
    assert_eq!(fs::read_to_string(path("gc.log.0")).unwrap(), "earlier");
    program.run("-Xmx16m -Xlog:gc:file=ring::filecount=2,filesize=100 Churn").success();
    for name in ["ring.0", "ring.1"] {
        assert!((100..200).contains(&fs::metadata(path(name)).unwrap().len()), "{name}");
    }
    assert!(path("ring").exists() && !path("ring.2").exists());
    program.run("-Xlog:gc:file=absent/gc.log Churn").fails_with("cannot open the log file 'absent/gc.log'");
    program.run("-Xlog:gc::colour Churn").fails_with("There is no decorator 'colour'");
}

#[test]
fn the_log_of_flags_says_what_becomes_of_each() {
    let options = "-Xlog:flags,safepoint::none -Xmx32m -XX:+UseG1GC -XX:+UseZGC -XX:+UseZGC -XX:+IgnoreUnrecognizedVMOptions -Xodd";
    let outcome = Program::compile("Echo").run(&format!("{options} Echo")).success();
    let (partial, unsupported) = (
        "-Xlog:flags,safepoint::none acts, but there is no log of safepoint",
        "-XX:+UseZGC is not supported, and is ignored",
    );
    let expected = [
        partial,
        "-Xmx32m acts",
        "-XX:+UseG1GC is ignored (Choice of collector)",
        unsupported,
        unsupported,
        "-XX:+IgnoreUnrecognizedVMOptions acts",
        "-Xodd is not recognized, and is ignored",
        "[]",
    ];
    assert_eq!(outcome.stdout.lines().collect::<Vec<_>>(), expected);
    assert_eq!(outcome.stderr, format!("Longship warning: {partial}\nLongship warning: {unsupported}\n"));
}

#[test]
fn turning_logs_off_asks_for_nothing() {
    let outcome =
        Program::compile("Churn").run("-Xlog:gc -Xlog:disable -Xlog:all=warning:stderr -Xlog:os=off Churn").success();
    assert_eq!((outcome.stdout.lines().count(), outcome.stderr.as_str()), (1, ""));
}
