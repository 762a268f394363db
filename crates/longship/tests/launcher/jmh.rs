//! What JMH asks of a VM before it trusts it, and how it starts a fork.

use std::fs;
use std::process::Command;

use crate::support::{Program, run};

const BLACKHOLE: &str = "-XX:CompileCommand=blackhole,some/fake/Class.method";

const COMMANDS: &str = "quiet
inline,Fork$Blackhole.consume
dontinline,Fork$Blackhole.consumeCPU
blackhole,Fork$Blackhole.consumeCompiler
dontinline,*.*_avgt_jmhStub
dontinline,*.*_thrpt_jmhStub
inline,Fork.measured
";

/// As JMH does, it starts the `java` of the host's `java.home`.
fn java(host: &Program) -> Command {
    let properties = host.run("Fork java.vm.name java.home").success().stdout;
    let (name, home) = properties.trim_end().split_once('\n').unwrap();
    assert!(name.contains("Longship") && name.contains("OpenJDK"), "{name}");
    let mut java = Command::new(format!("{home}/bin/java"));
    java.current_dir(host.directory()).arg("-XX:+UnlockExperimentalVMOptions");
    java
}

#[test]
fn both_probes_find_compiler_blackholes() {
    let host = Program::compile("Fork");
    let is_echoed = |options: &[&str]| {
        let outcome = run(java(&host).args(options).arg("-version")).success();
        let output = outcome.stdout + &outcome.stderr;
        assert!(output.contains("Longship"), "{output}");
        output.contains("CompileCommand") || output.contains("CompilerOracle")
    };
    assert!(!is_echoed(&["-XX:CompileCommand=quiet", BLACKHOLE]));
    assert!(is_echoed(&[BLACKHOLE]));
}

#[test]
fn a_fork_obeys_its_command_file_and_prints_nothing_of_its_own() {
    let host = Program::compile("Fork");
    fs::write(host.directory().join("commands"), COMMANDS).unwrap();
    let options =
        ["-XX:+UnlockDiagnosticVMOptions", "-DcompilerBlackholesEnabled=true", "-XX:CompileCommandFile=commands"];
    let fork = |more: &[&str]| run(java(&host).args(options).args(more).args(["-cp", "classes", "Fork"])).success();
    let outcome = fork(&[]);
    let arguments = format!("[-XX:+UnlockExperimentalVMOptions, {}]\n", options.join(", "));
    assert_eq!((outcome.stdout, outcome.stderr), (arguments, String::new()));

    let log = fork(&["-Xbatch", "-XX:+PrintInlining"]).stdout;
    let has_verdict = |method: &str, verdict: &str| log.lines().any(|it| it.contains(method) && it.contains(verdict));
    assert!(has_verdict("Fork::measured ", "force inline"), "{log}");
    assert!(has_verdict("Fork::measured_avgt_jmhStub ", "failed to inline"), "{log}");
    assert!(has_verdict("Blackhole::consumeCompiler ", "(intrinsic)"), "{log}");
}
