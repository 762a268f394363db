//! What operators and their libraries ask of a VM, where Longship's answer is not HotSpot's.

use crate::support::Program;

#[test]
fn verification_can_be_turned_off() {
    let program = Program::compile("Unverified");
    assert_eq!(program.run("Unverified").success().stdout, "java.lang.VerifyError\n");
    assert_eq!(program.run("-Xverify:none Unverified").success().stdout, "7\n");
}

#[test]
fn classes_are_unloaded_while_threads_wait_in_code_that_has_met_them() {
    let commands = "-XX:CompileCommand=quiet -XX:CompileCommand=dontinline,Redeployed::pause";
    let outcome = Program::compile("Redeployed")
        .run(&format!("{commands} -Xbatch -XX:+VerifyHeap -XX:+PrintCompilation Redeployed"))
        .success();
    let (compilations, results): (Vec<_>, Vec<_>) = outcome.stdout.lines().partition(|line| line.contains("::"));
    assert!(
        compilations.iter().any(|it| it.contains("Redeployed::serve") && it.ends_with("unloaded")),
        "{compilations:?}"
    );
    assert_eq!(results, ["unloaded true", "[served 2, served 2]"]);
}
