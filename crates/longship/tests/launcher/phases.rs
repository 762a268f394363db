//! Optimized code follows a program that changes what it does.

use crate::support::Program;

/// The program ends once the compiler has inlined a call that the first profile gave it no reason to.
fn runs_until_inlined(change: &str, caller: &str, callee: &str) {
    let flags = format!("-Xlog:jit:file=jit.log -XX:CompileCommand=dontinline,Phases::{caller}");
    Program::compile("Phases").run(&format!("{flags} Phases {change} {callee}")).success();
}

#[test]
fn a_call_with_many_receivers_is_bound_once_it_has_only_one() {
    runs_until_inlined("receivers", "dispatches", "Phases$Late::apply");
}

#[test]
fn a_rare_call_is_inlined_once_it_is_frequent() {
    runs_until_inlined("branches", "branches", "Phases::seldom");
}
