use super::*;
use crate::interface::TrapReason;
use expect_test::expect;

fn vm() -> FakeVm {
    let mut vm = FakeVm::new();
    vm.define_class("E", &["java/lang/Throwable"]);
    vm.define_method("static T.opaque()I", "");
    vm.define_method("static T.fail()I", "new E athrow");
    vm
}

/// A method that gives -1 if `instructions` throw an instance of `class`.
fn guarded(vm: &mut FakeVm, instructions: &str, class: &str) -> MethodId {
    let code = format!("from: {instructions} to: ireturn handler: pop int -1 ireturn catch from to handler {class}");
    vm.define_method("static T.f(I)I", &code)
}

#[test]
fn a_call_gets_its_handler_once_it_has_thrown() {
    let mut vm = vm();
    let method = guarded(&mut vm, "invokestatic T.opaque()I", "E");
    assert_eq!(count(&compile(&vm, method), "Call(Cell, Deoptimize)"), 1);
    vm.record_trap(method, "from", TrapReason::UnexpectedException);
    expect![[r#"
        b0:
          v0 = Parameter(0).Int
          EntryPoll
          v1 = Call(Cell, Catch).Int cell@2097152 -> b1 b2
        b1:
          Return v1
        b2:
          v2 = CaughtException.Reference
          v3 = Load I64+0 v2
          v4 = UnsignedShiftRight.Long v3 42
          v5 = ShiftLeft.Long v4 6
          v6 = Load U32+16 v5
          If(Equal) v6 hub@1049856 -> b3 b4
        b3:
          Return -1
        b4:
          Unwind v2
    "#]]
    .assert_eq(&compile(&vm, method).to_string());
}

#[test]
fn an_inlined_throw_jumps_to_the_callers_handler() {
    let mut vm = vm();
    let method = guarded(&mut vm, "invokestatic T.fail()I", "E");
    assert_eq!(count(&compile(&vm, method), "Runtime(Rethrow)"), 1);
    vm.record_trap(method, "from", TrapReason::UnexpectedException);
    expect![[r#"
        b0:
          v0 = NewInstance(8).Reference
          Return -1
    "#]]
    .assert_eq(&compile(&vm, method).to_string());
}

#[test]
fn an_implicit_exception_that_has_happened_goes_to_its_handler_in_the_graph() {
    let mut vm = vm();
    let method = guarded(&mut vm, "int 1 iload 0 divide: idiv", "any");
    vm.record_trap(method, "divide", TrapReason::DivisionByZero);
    expect![[r#"
        b0:
          v0 = Parameter(0).Int
          If(NotEqual) v0 0 -> b1 b2
        b1:
          v1 = Divide.Int 1 v0
          Return v1
        b2:
          Return -1
    "#]]
    .assert_eq(&compile(&vm, method).to_string());
}

#[test]
fn an_unresolved_catch_class_is_left_to_tier_0() {
    let mut vm = vm();
    let method = guarded(&mut vm, "new E athrow", "Missing");
    assert_eq!(count(&compile(&vm, method), "Trap(Unresolved)"), 1);
    let method = guarded(&mut vm, "invokestatic T.opaque()I", "Missing");
    vm.record_trap(method, "from", TrapReason::UnexpectedException);
    assert_eq!(count(&compile(&vm, method), "Runtime(Rethrow)"), 1);
}

#[test]
fn a_synchronized_method_unlocks_on_both_ways_out() {
    let mut vm = vm();
    let inner = vm.define_method("synchronized final T.inner()I", "call: invokestatic T.opaque()I ireturn");
    vm.record_trap(inner, "call", TrapReason::UnexpectedException);
    let outer = vm.define_method("T.outer()I", "aload 0 invokevirtual T.inner()I ireturn");
    for scheduled in [inner, outer].map(|method| compile(&vm, method)) {
        let counts = ["Runtime(MonitorEnter)", "Runtime(MonitorExit)", "Unwind"].map(|it| count(&scheduled, it));
        assert_eq!(counts, [1, 2, 1]);
        let call = scheduled.graph.find_all(crate::ir::Op::is_java_call)[0];
        let lock = scheduled.graph.frame(scheduled.graph.state(call).unwrap()).method_lock;
        assert_eq!(scheduled.graph.describe(lock), "Parameter(0).Reference");
    }
}
