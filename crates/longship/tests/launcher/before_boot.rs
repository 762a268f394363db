//! What the launcher settles without starting the VM.

use crate::support::{longship, run};

#[test]
fn help_goes_where_java_sends_it() {
    let help = run(&mut longship("--help")).success();
    assert!(help.stdout.starts_with("Usage: longship") && help.stderr.is_empty(), "{help:#?}");
    for (line, status) in [("-help", 0), ("-h", 0), ("-?", 0), ("", 1), ("-Xint", 1)] {
        let outcome = run(&mut longship(line)).exits_with(status);
        assert_eq!((outcome.stdout.as_str(), &outcome.stderr), ("", &help.stdout), "{line}");
    }
}

#[test]
fn help_lists_every_flag_in_80_columns_and_needs_no_jdk() {
    let help = run(longship("--help").env("LONGSHIP_JDK", "/absent")).success().stdout;
    for spelling in longship_flags::help().iter().flat_map(|flag| &flag.spellings) {
        assert!(help.contains(spelling), "{spelling}");
    }
    assert_eq!(help.lines().find(|line| line.len() > 80), None);
}

#[test]
fn a_bad_option_is_named() {
    for (line, message) in [
        ("-XX:+Foo Main", "Unrecognized VM option 'Foo'\nError: Could not create the Java Virtual Machine.\n"),
        ("--foo -version", "Unrecognized option: --foo"),
        ("-Xmx1Q Main", "Invalid maximum heap size: -Xmx1Q"),
        ("-Xss100k Main", "Invalid thread stack size: -Xss100k"),
        ("-Xms64m -Xmx32m Main", "(-Xms64m) set to a larger value"),
        ("-XX:CompileCommand=exclude,A*B.c Main", "Line: 'exclude,A*B.c'"),
        ("--add-open a/b=c Main", "Did you mean '--add-opens'?"),
        ("-Xmx121g Main", "over the limit. Specify at most 120g."),
        ("-p -m app", "-p requires module path specification"),
        ("--source 25 -jar app.jar", "-jar is not allowed with --source"),
        ("@/absent", "/absent"),
        ("-cp", "-cp requires class path specification"),
        ("-jar", "-jar requires jar file specification"),
    ] {
        run(&mut longship(line)).fails_with(message);
    }
}

#[test]
fn a_native_agent_that_cannot_start_is_named() {
    run(&mut longship("-agentlib:jdwp=transport=dt_socket Main")).fails_with("JDWP invalid option");
    run(&mut longship("-agentpath:/opt/profiler.so Main")).fails_with("Could not find agent library /opt/profiler.so");
}

#[test]
fn a_missing_jdk_is_named() {
    run(longship("-version").env("LONGSHIP_JDK", "/absent")).fails_with("LONGSHIP_JDK is /absent");
}
