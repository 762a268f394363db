//! What a compiler panic and a fatal signal leave behind.

use std::fs;

use crate::support::{Program, longship, run};

const ONLY_MIX: &str = "-Xbatch -XX:CompileCommand=quiet -XX:CompileCommand=compileonly,Hot::mix";
const RELEASED_REPLAYS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/launcher/replays");

/// Replays a file with no JDK in reach.
fn replay(program: &Program, line: &str) -> crate::support::Outcome {
    run(longship(&format!("replay {line}")).env("LONGSHIP_JDK", "/nowhere").current_dir(program.directory()))
}

#[test]
fn a_compiler_panic_costs_one_compilation_and_can_be_replayed() {
    let program = Program::compile("Hot");
    let expected = program.run("-Xint Hot").success().stdout;
    let outcome = program.run(&format!("{ONLY_MIX} -XX:CICrashAt=1 -XX:ReplayDataFile=r%c.log Hot")).success();
    assert_eq!(outcome.stdout, expected);
    assert_eq!(outcome.stderr.lines().count(), 1, "{outcome:#?}");
    assert!(outcome.stderr.contains("Hot::mix(I)I") && outcome.stderr.contains("r1.log"), "{outcome:#?}");

    fs::remove_dir_all(program.directory().join("classes")).unwrap();
    let replayed = replay(&program, "r1.log").exits_with(1).stdout;
    assert!(replayed.contains("Replaying Hot::mix(I)I") && replayed.contains("Replayed: panicked"), "{replayed}");
    assert!(!replayed.contains("unknown"), "{replayed}");
}

#[test]
fn a_failed_compilation_can_be_made_fatal_unless_a_flag_forced_it() {
    let program = Program::compile("Hot");
    let strict = format!("{ONLY_MIX} -XX:+AbortVMOnCompilationFailure -XX:ErrorFile=report.log");
    for cause in ["-XX:CICrashAt=1", "-XX:MaxNodeLimit=1", "-XX:CompilerMemoryLimit=1"] {
        let outcome = program.run(&format!("{strict} {cause} Hot"));
        assert!(outcome.status.is_none() && outcome.stdout.contains("the compilation of Hot::mix"), "{outcome:#?}");
    }
    let skipped = program.run("-Xcomp -XX:CompileCommand=compileonly,java.lang.String::* -XX:+StressBailout -XX:+AbortVMOnCompilationFailure -XX:+PrintCompilation Hot");
    assert!(skipped.success().stdout.contains("COMPILE SKIPPED: StressBailout"));
}

#[test]
fn a_replay_makes_the_same_code_and_says_what_it_was_not_told() {
    let program = Program::compile("Hot");
    let flags = "-Xbatch -XX:CompileCommand=compileonly,Hot::main -XX:CompileCommand=DumpReplay,Hot::main";
    program.run(&format!("{flags} -XX:ReplayDataFile=r%c.log Hot")).success();
    let replayed = replay(&program, "r1.log").success().stdout;
    let after = |label| replayed.lines().find_map(|line| line.strip_prefix(label)).unwrap();
    assert_eq!(after("Recorded: "), after("Replayed: "));

    let text = fs::read_to_string(program.directory().join("r1.log")).unwrap();
    fs::write(program.directory().join("gaps.log"), text.replace("\"call_at[", "\"forgotten[").replace('\n', "\r\n"))
        .unwrap();
    assert!(replay(&program, "gaps.log").success().stdout.contains("answered \"unknown\": call_at["));

    for (name, content, message) in [
        ("cut.log", &text[..text.len() / 2], "not a Longship replay file"),
        ("new.log", &text.replace("\"version\": 1", "\"version\": 99"), "format version 99"),
        ("bad.log", &text.replace("\"yv66", "\"AAAA"), "damaged"),
    ] {
        fs::write(program.directory().join(name), content).unwrap();
        replay(&program, name).fails_with(message);
    }
    replay(&program, "absent.log").fails_with("absent.log");
}

/// These files never change. A new format version adds one.
#[test]
fn replay_files_of_every_released_format_open() {
    let files: Vec<_> = fs::read_dir(RELEASED_REPLAYS).unwrap().map(|entry| entry.unwrap().path()).collect();
    assert!(!files.is_empty());
    for file in files {
        let replayed = run(longship("replay").arg(&file)).success().stdout;
        assert!(replayed.contains("bytes of code") && !replayed.contains("unreadable"), "{replayed}");
    }
}

#[test]
fn a_fatal_signal_leaves_a_report_with_java_and_native_frames() {
    let program = Program::compile("Crash");
    let outcome = program.run("-Xbatch -Dsun.misc.unsafe.memory.access=allow Crash");
    assert!(outcome.status.is_none() && outcome.stdout.starts_with("-1\n#\n"), "{outcome:#?}");
    assert!(outcome.stdout.contains("#  SIGSEGV (0xb) at pc=0x"), "{outcome:#?}");
    let name =
        outcome.stdout.lines().find_map(|line| line.strip_prefix("# ").filter(|name| name.starts_with("hs_err_pid")));
    let report = fs::read_to_string(program.directory().join(name.unwrap())).unwrap();
    let mut rest = report.as_str();
    for part in [
        "S U M M A R Y",
        "unsafe_access/memory.rs",
        "\nj  jdk.internal.misc.Unsafe::getInt(Ljava/lang/Object;J)I (Native Method)",
        "\nj  Crash::poke()V (Crash.java:13)",
        "Compilation events",
        "Crash::hot",
        "Deoptimization events",
        "Unreached in Crash.java:6 Crash::hot",
        "\nEND.\n",
    ] {
        rest = rest.split_once(part).unwrap_or_else(|| panic!("no {part:?} in its place in:\n{report}")).1;
    }
}
