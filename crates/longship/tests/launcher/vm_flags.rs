//! Each VM flag has its effect on a running program.

use crate::support::Program;

#[test]
fn properties_are_set_and_the_last_wins() {
    let outcome = Program::compile("Properties").run("-Da=1 -Da=2 -Db -Dc=x=é Properties a b c d");
    assert_eq!(outcome.success().stdout, "2\n\nx=é\nnull\n");
}

#[test]
fn assertions_follow_their_options() {
    let program = Program::compile("Asserts");
    for (options, own_and_system) in [
        ("", "false false\n"),
        ("-ea", "true false\n"),
        ("-ea:...", "true false\n"),
        ("-ea -da:Asserts", "false false\n"),
        ("-esa", "false true\n"),
    ] {
        assert_eq!(program.run(&format!("{options} Asserts")).success().stdout, own_and_system, "{options}");
    }
}

#[test]
fn a_larger_stack_holds_more_frames() {
    let program = Program::compile("Depth");
    let depth = |size| program.run(&format!("-Xint -Xss{size} Depth")).success().stdout.trim().parse::<u32>().unwrap();
    let (small, large) = (depth("512k"), depth("16m"));
    assert!(small > 1000 && large > 16 * small, "{small} frames, then {large}");
}

#[test]
fn a_32_mb_heap_boots_and_collects() {
    let outcome = Program::compile("Churn").run("-Xms32m -Xmx32m Churn").success();
    let max_memory: u64 = outcome.stdout.trim().parse().unwrap();
    assert!((24 << 20..=32 << 20).contains(&max_memory), "{max_memory}");
}

#[test]
fn the_gc_log_has_a_line_for_each_pause() {
    let log = Program::compile("Churn").run("-Xmx32m -Xlog:gc Churn").success().stdout;
    for pause in ["Pause Young", "Pause Full (System.gc())"] {
        let is_entry = |line: &str| line.contains("s][info][gc] GC(") && line.contains("M->") && line.ends_with("ms");
        assert!(log.lines().any(|line| is_entry(line) && line.contains(pause)), "no {pause}: {log}");
    }
}

/// Whether `-XX:+PrintCompilation` shows a method of `Hot` at tier 4.
fn is_optimized(log: &str, method: &str) -> bool {
    log.lines().any(|line| line.contains(&format!(" 4       Hot::{method} ")) && !line.contains("COMPILE SKIPPED"))
}

#[test]
fn hot_methods_reach_tier_4_unless_interpreted() {
    let program = Program::compile("Hot");
    let log = program.run("-Xbatch -XX:+PrintCompilation Hot").success().stdout;
    assert!(is_optimized(&log, "mix") && is_optimized(&log, "fold"), "{log}");
    let log = program.run("-Xint -XX:+PrintCompilation Hot").success().stdout;
    assert!(!log.contains("Hot::"), "{log}");
}

#[test]
fn an_excluded_method_is_not_optimized() {
    let outcome = Program::compile("Hot").run("-Xbatch -XX:+PrintCompilation -XX:CompileCommand=exclude,Hot::mix Hot");
    let log = outcome.success().stdout;
    assert!(log.starts_with("CompileCommand: exclude Hot.mix bool exclude = true\n"), "{log}");
    assert!(!is_optimized(&log, "mix") && is_optimized(&log, "fold"), "{log}");
}

#[test]
fn a_program_outlives_a_full_code_cache() {
    let options =
        "-Xbatch -XX:CompileThresholdScaling=0.05 -XX:+AbortVMOnCompilationFailure -XX:ReservedCodeCacheSize=64k";
    let outcome = Program::compile("Crowded").run(&format!("{options} Crowded")).success();
    assert_eq!((outcome.stdout.as_str(), outcome.stderr.matches("the code cache is full").count()), ("4498500\n", 1));
}

#[test]
fn a_flag_that_would_be_missed_gets_one_warning() {
    let outcome = Program::compile("Echo").run("-XX:+UseG1GC -XX:+UseZGC Echo").success();
    assert_eq!(outcome.stderr, "Longship warning: -XX:+UseZGC is not supported, and is ignored\n");
}
