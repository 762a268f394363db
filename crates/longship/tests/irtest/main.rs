//! Runs `longship irtest` as a user does: on the IR tests in `tests/ir`, and on tests that are meant to go wrong.

#[expect(dead_code, reason = "the launcher's tests use the rest")]
#[path = "../launcher/support.rs"]
mod support;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use support::{Outcome, longship, run};

const PACKAGE: &str = env!("CARGO_MANIFEST_DIR");

fn fixture(name: &str) -> PathBuf {
    Path::new(PACKAGE).join(format!("tests/irtest/java/{name}.java"))
}

fn compiler_tests(folder: &str) -> Vec<PathBuf> {
    let entries = fs::read_dir(Path::new(PACKAGE).join("../../tests").join(folder)).unwrap();
    entries.map(|file| file.unwrap().path()).filter(|path| path.is_file()).collect()
}

/// A tool of the stock JDK.
fn jdk_tool(name: &str) -> Command {
    let launcher = longship("");
    let (_, home) = launcher.get_envs().find(|(variable, _)| *variable == "LONGSHIP_JDK").unwrap();
    Command::new(Path::new(home.unwrap()).join("bin").join(name))
}

/// Checks that the report under the line `FAILED test` has each of `parts`.
#[track_caller]
fn assert_failed(outcome: &Outcome, test: &str, parts: &[&str]) {
    let mut lines = outcome.stdout.lines().skip_while(|line| line.strip_prefix("FAILED ") != Some(test)).skip(1);
    let report = lines.by_ref().take_while(|line| line.starts_with(' ')).collect::<Vec<_>>().join("\n");
    for part in parts {
        assert!(report.contains(part), "expected {part:?} for {test} in:\n{}{}", outcome.stdout, outcome.stderr);
    }
}

#[test]
fn the_compiler_passes_its_ir_tests() {
    assert_ir_tests_pass("ir");
}

/// Apart from the others, which would run with `--enable-preview` in their company.
#[test]
fn the_compiler_passes_its_ir_tests_of_value_classes() {
    assert_ir_tests_pass("ir/values");
}

#[test]
fn the_compiler_passes_its_ir_tests_of_the_vector_api() {
    assert_ir_tests_pass("ir/vectors");
}

#[track_caller]
fn assert_ir_tests_pass(folder: &str) {
    let outcome = run(longship("irtest -XX:+VerifyCompiler").args(compiler_tests(folder)));
    assert!(
        outcome.status == Some(0) && outcome.stdout.ends_with(" 0 failed\n"),
        "{}{}",
        outcome.stdout,
        outcome.stderr
    );
}

/// A name that matched nothing would make each `failOn` with it hold.
#[test]
fn some_ir_test_counts_each_node_name() {
    let files = ["ir", "ir/values"].into_iter().flat_map(compiler_tests);
    let tests: String = files.map(|file| fs::read_to_string(file).unwrap()).collect();
    let counts = tests.split("counts = {").skip(1).map(|rest| rest.split('}').next().unwrap());
    let counted: Vec<_> = counts.flat_map(|list| list.split([',', ' ', '\n'])).collect();
    let library = fs::read_to_string(Path::new(PACKAGE).join("../../java/ir/org/longship/ir/IRNode.java")).unwrap();
    let names = library.split('"').filter(|text| text.starts_with("IRNode."));
    assert_eq!(names.filter(|name| !counted.contains(name)).collect::<Vec<_>>(), [""; 0]);
}

/// One run, because each one compiles the library.
#[test]
fn each_failure_is_named_and_explained() {
    let folder = tempfile::Builder::new().prefix("with a space").tempdir().unwrap();
    let with_crlf = folder.path().join("Failing.java");
    fs::write(&with_crlf, fs::read_to_string(fixture("Failing")).unwrap().replace('\n', "\r\n")).unwrap();
    let mut command = longship("irtest");
    command.args([with_crlf, fixture("Mishaps"), fixture("Mistakes"), fixture("Steered")]).env("TMPDIR", folder.path());
    let outcome = run(&mut command).exits_with(1);

    let broken_rule = [
        "@IR rule 2: failOn = {IRNode.ALLOC}: found 1 in BEFORE_MACRO_EXPANSION",
        "NewInstance Reference Failing$Pair at Failing.java:14",
        "@IR rule 2: counts = {IRNode.STORE_OF_FIELD, \"escaped\", \"> 1\"}: found 1 in PRINT_IDEAL",
    ];
    assert_failed(&outcome, "Failing.breaksARule", &broken_rule);
    assert_failed(&outcome, "Failing.isChecked", &["after the compilation", "isChecked gave 3", "(Failing.java:32)"]);
    for (test, message) in [
        ("Failing.changesItsResult", "wrong result for (42): tier 0 gave 42 and optimized code gave 52"),
        ("Failing.endsTheVm", "exited with status 7"),
        ("Failing.endsTheVmQuietly", "exited early with status 0"),
        ("Failing.needsNoInlining [@FailsWith -XX:-Inline]", "every rule still holds"),
        ("some.where.Mishaps$Refused [-XX:+Nonsense]", "exited with status 1"),
        ("some.where.Mishaps$Broken", "NumberFormatException"),
        ("some.where.Mishaps$Stuck.test", "stopped after 5 s"),
        ("Mistakes.noTest", "malformed test: @IR needs @Test"),
        ("Mistakes.noArguments", "needs @Arguments"),
        ("Mistakes.wrongArgument", "Argument.TRUE cannot make a value of type int"),
        ("Mistakes.noSetup", "no @Setup method \"absent\""),
        ("Mistakes.noCount", "@IR rule 1: IRNode.ADD must be followed by a count"),
        ("Mistakes.anyCount", "does not depend on the count"),
        ("Mistakes.noName", "IRNode.ALLOC_OF must be followed by a name"),
        ("Mistakes.patternForName", "\".*Pair\" is not a name"),
        ("Mistakes.patternForNode", "\"CountedLoop\" is not an IRNode constant"),
        ("Mistakes.wrongPhase", "not in FINAL_CODE"),
        ("Mistakes.unknownFlag", "no flag -XX:NoSuchFlag"),
        ("Mistakes.unknownFeature", "unknown processor feature \"avx3\""),
        ("Mistakes.runsNothing", "no @Test method \"absent\""),
        ("Mistakes.contradiction", "@ForceInline contradicts @DontInline"),
    ] {
        assert_failed(&outcome, test, &[message]);
    }
    for text in ["SKIPPED Failing.isSkipped\n", "on after 300\noff after 300\n"] {
        assert!(outcome.stdout.contains(text), "expected {text:?} in:\n{}", outcome.stdout);
    }
    assert!(outcome.stdout.ends_with("\n5 passed, 23 failed\n"), "{}", outcome.stdout);
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1, "temporary files are left");
}

#[test]
fn a_build_can_compile_against_the_library_and_run_a_main_method() {
    let folder = tempfile::tempdir().unwrap();
    let here = |command: &mut Command| run(command.current_dir(folder.path()));
    here(&mut longship("irtest --write-library lib")).success();
    here(jdk_tool("javac").args(["-d", "classes", "-sourcepath", "lib"]).arg(fixture("Steered"))).success();
    let outcome = here(&mut longship("-cp classes -DScenarios=1 -DTest=follows -DWarmup=40 Steered")).success();
    assert_eq!(outcome.stdout, "off after 40\n1 passed, 0 failed\n");

    let outcome = here(&mut longship("-cp classes -XX:DisablePhases=selects -DExclude=obeys Steered")).exits_with(1);
    assert_failed(&outcome, "Steered.follows [scenario 1: -Dscenario=none -XX:-Inline -Dscenario=off]", &["rule 4"]);
    assert!(outcome.stderr.contains("AssertionError: Steered: 0 passed, 2 failed"), "{outcome:#?}");
}

#[test]
fn a_node_that_longship_lacks_is_a_compile_error() {
    let folder = tempfile::tempdir().unwrap();
    let source = "import org.longship.ir.*; class A { @Test @IR(failOn = IRNode.NO_SUCH_NODE) void test() {} }";
    fs::write(folder.path().join("A.java"), source).unwrap();
    let outcome = run(longship("irtest A.java").current_dir(folder.path()));
    assert!(outcome.stderr.contains("NO_SUCH_NODE"), "{outcome:#?}");
    outcome.fails_with("Error: the tests did not compile");
}

#[test]
fn a_bad_command_line_is_refused_before_anything_runs() {
    run(&mut longship("irtest")).fails_with("no test file was given");
    run(&mut longship("irtest Absent.java")).fails_with("cannot read Absent.java");
    run(&mut longship("irtest Main")).fails_with("Main is not a .java file");
    run(&mut longship("irtest -cp")).fails_with("-cp requires class path");
    run(&mut longship("irtest --write-library")).fails_with("takes one folder");
    run(longship("irtest -XX:+Nonsense").arg(fixture("Steered"))).fails_with("Nonsense");
    assert!(run(&mut longship("irtest --help")).success().stdout.starts_with("Usage: longship irtest"));
}
