//! The flags of the heap have their effect.

use crate::support::Program;

fn figure(program: &Program, command: &str) -> u64 {
    program.run(command).success().stdout.trim().parse().unwrap()
}

#[test]
fn the_smallest_and_the_largest_heap_run_a_program() {
    let program = Program::compile("Churn");
    assert_eq!(figure(&program, "-Xmx2m Churn"), 2 << 20);
    assert_eq!(figure(&program, "-Xmx120g Churn"), 120 << 30);
}

#[test]
fn the_soft_maximum_holds_while_the_live_objects_fit() {
    let program = Program::compile("Keeper");
    let most = figure(&program, "-Xmx2g -XX:SoftMaxHeapSize=64m Keeper churn");
    assert!(most <= 96, "{most} MB");
    assert!(figure(&program, "-Xmx2g -XX:SoftMaxHeapSize=8m Keeper churn") > 20);
}

#[test]
fn the_initial_size_is_resident_only_if_it_is_pretouched() {
    let program = Program::compile("Keeper");
    assert!(figure(&program, "-Xms512m Keeper resident") < 256);
    assert!(figure(&program, "-Xms512m -XX:+AlwaysPreTouch Keeper resident") > 512);
}

#[test]
fn a_low_pause_goal_makes_smaller_collections() {
    let program = Program::compile("Keeper");
    let pauses = |goal| {
        let outcome = program.run(&format!("-Xms1g -Xmx1g -Xlog:gc -XX:MaxGCPauseMillis={goal} Keeper churn"));
        outcome.success().stdout.matches("Pause Young").count()
    };
    let (with_low_goal, with_high_goal) = (pauses(1), pauses(60_000));
    assert!(with_low_goal > with_high_goal, "{with_low_goal} against {with_high_goal}");
}

#[test]
fn an_explicit_collection_can_be_concurrent() {
    let log = Program::compile("Keeper").run("-Xlog:gc -XX:+ExplicitGCInvokesConcurrent Keeper drop").success().stdout;
    assert_eq!(log.matches("Pause Young (Concurrent Start) (System.gc())").count(), 2, "{log}");
    assert!(log.contains("Concurrent Mark Cycle") && !log.contains("Pause Full"), "{log}");
    assert!(log.lines().any(|line| line == "true"), "{log}");
}

#[test]
fn the_metaspace_limit_shows_in_its_pool_and_fires_the_flags() {
    let program = Program::compile("Keeper");
    assert_eq!(figure(&program, "-XX:MaxMetaspaceSize=48m Keeper Metaspace"), 48);
    let outcome = program.run("-XX:MaxMetaspaceSize=48m -XX:+ExitOnOutOfMemoryError Keeper define");
    assert_eq!(outcome.stdout, "Terminating due to java.lang.OutOfMemoryError: Metaspace\n");
    assert_eq!(outcome.status, Some(3));
}
