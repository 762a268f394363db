use super::*;
use crate::interface::{Assumption, Constant, Profile, RemarkSubject, TrapReason, TypeProfile};
use expect_test::expect;

/// An interface `I` with the classes `A`, `B` and `C`, whose `id` gives 1, 2 and 3.
fn shapes() -> FakeVm {
    let mut vm = FakeVm::new();
    vm.define_class("interface I", &[]);
    vm.define_method("I.id()I", "");
    for (class, id) in [("A", 1), ("B", 2), ("C", 3)] {
        vm.define_class(class, &["I"]);
        vm.define_method(&format!("{class}.id()I"), &format!("int {id} ireturn"));
    }
    vm
}

fn profiled_call(vm: &mut FakeVm, receivers: &[(&str, u32)]) -> MethodId {
    let method = vm.define_method("static T.f(LI;)I", "aload 0 call: invokeinterface I.id()I ireturn");
    let classes = receivers.iter().map(|&(name, count)| (vm.class_named(name).unwrap(), count)).collect();
    vm.set_profile(
        method,
        "call",
        Profile::Call {
            count: 1000,
            receivers: Some(TypeProfile { classes, ..Default::default() }),
            arguments: Default::default(),
            result: None,
        },
    );
    method
}

#[test]
fn an_inlined_trap_has_both_frames() {
    let mut vm = FakeVm::new();
    vm.define_method("static T.quotient(II)I", "iload 0 iload 1 idiv ireturn");
    let method = vm.define_method("static T.f(II)I", "iload 1 int 9 iload 0 invokestatic T.quotient(II)I iadd ireturn");
    expect![[r#"
        b0: frequency 1.000
          v0 = Parameter(0).Int
          v1 = Parameter(1).Int
          If(NotEqual) v0 0 -> b1 b2
        b1: frequency 1.000
          v2 = Divide.Int 9 v0
          v3 = Add.Int v1 v2
          Return v3
        b2: cold frequency 0.000
          Trap(DivisionByZero) [Reexecute@2 _ _ 9 v0 _] [AfterCall@3 _ _ v1 _]
    "#]]
    .assert_eq(&format!("{:#}", compile(&vm, method)));
}

#[test]
fn an_inlined_predicate_leaves_only_its_test() {
    let mut vm = FakeVm::new();
    vm.define_field("static T.s:I");
    vm.define_method("static T.less(II)Z", "iload 0 iload 1 if_icmpge no int 1 goto done no: int 0 done: ireturn");
    let code = "iload 0 iload 1 invokestatic T.less(II)Z ifeq done int 1 putstatic T.s:I done: return";
    check_in(
        &mut vm,
        "(II)V",
        code,
        expect![[r#"
        b0:
          v0 = Parameter(0).Int
          v1 = Parameter(1).Int
          If(GreaterOrEqual) v0 v1 -> b1 b2
        b1: -> b3
        b2:
          Store I32+8 object@3145728 1 -> b3
        b3: from b1 b2
          Return
    "#]],
    );
}

#[test]
fn the_hierarchy_binds_a_call_under_an_assumption() {
    let mut vm = shapes();
    let method = vm.define_method("static T.f(LA;)I", "aload 0 invokevirtual A.id()I ireturn");
    let scheduled = compile(&vm, method);
    assert!(matches!(scheduled.assumptions[..], [Assumption::UniqueTarget { .. }]) && count(&scheduled, "Call") == 0);
    vm.define_class("D", &["A"]);
    vm.define_method("D.id()I", "int 4 ireturn");
    let scheduled = compile(&vm, method);
    assert!(scheduled.assumptions.is_empty());
    expect![[r#"
        b0:
          v0 = Parameter(0).Reference
          EntryPoll
          If(NotEqual) v0 null -> b1 b2
        b1:
          v1 = Load I64+0 v0
          v2 = UnsignedShiftRight.Long v1 42
          v3 = ShiftLeft.Long v2 6
          v4 = Load U32+100 v3
          v5 = Call(Cell, Unwind).Int v4 v0
          Return v5
        b2: cold
          Trap(NullCheck)
    "#]]
    .assert_eq(&scheduled.to_string());
}

#[test]
fn two_receivers_are_inlined_and_a_third_traps_once() {
    let mut vm = shapes();
    let method = profiled_call(&mut vm, &[("B", 700), ("A", 300)]);
    expect![[r#"
        b0:
          v0 = Parameter(0).Reference
          If(NotEqual) v0 null -> b1 b7
        b1:
          v1 = Load I64+0 v0
          v2 = UnsignedShiftRight.Long v1 42
          If(Equal) v2 index@1050368 -> b2 b3
        b2: -> b5
        b3:
          If(Equal) v2 index@1050112 -> b4 b6
        b4: -> b5
        b5: from b2 b4
          v3 = Phi.Int 2 1
          Return v3
        b6: cold
          Trap(UnexpectedClass)
        b7: cold
          Trap(NullCheck)
    "#]]
    .assert_eq(&compile(&vm, method).to_string());
    vm.record_trap(method, "call", TrapReason::UnexpectedClass);
    let scheduled = compile(&vm, method);
    assert_eq!((count(&scheduled, "Call(Interface"), count(&scheduled, "Trap(UnexpectedClass)")), (1, 0));
}

#[test]
fn a_receiver_that_is_found_late_overrides_the_profile() {
    let mut vm = shapes();
    vm.define_field("T.shape:LI;");
    profiled_call(&mut vm, &[("A", 1000)]);
    let code = "new T dup new C putfield T.shape:LI; getfield T.shape:LI; invokestatic T.f(LI;)I ireturn";
    check_in(
        &mut vm,
        "()I",
        code,
        expect![[r#"
            b0:
              v0 = NewInstance(16).Reference
              v1 = NewInstance(8).Reference
              v2 = Compress.Compressed v1
              Store Compressed+8 v0 v2
              Return 3
        "#]],
    );
}

#[test]
fn a_small_recursive_method_is_inlined_twice_and_says_so() {
    let mut vm = FakeVm::new();
    let code = "iload 0 ifle done iload 0 int 1 isub invokestatic T.f(I)V done: return";
    let method = vm.define_method("static T.f(I)V", code);
    let remarks = compile(&vm, method).remarks;
    assert!(remarks.iter().all(|remark| remark.subject == RemarkSubject::Inline(method)));
    let outcomes: Vec<_> = remarks.iter().map(|remark| (remark.depth, remark.done, remark.reason)).collect();
    assert_eq!(outcomes, [(0, true, "trivial"), (1, true, "trivial"), (2, false, "recursive")]);
}

#[test]
fn a_constant_member_name_is_inlined_through() {
    let mut vm = FakeVm::new();
    let linker = "java/lang/invoke/MethodHandle.linkToStatic(ILjava/lang/Object;)I";
    vm.define_class("java/lang/invoke/MethodHandle", &[]);
    vm.define_method(&format!("static {linker}"), "");
    let target = vm.define_method("static T.negate(I)I", "iload 0 ineg ireturn");
    let (field, member) =
        (vm.define_field("static final T.member:LT;"), vm.define_object("T", &[Constant::Int(target.0 as i32)]));
    vm.set_field(None, &field, Constant::Object(member));
    check_in(
        &mut vm,
        "(I)I",
        &format!("iload 0 getstatic T.member:LT; invokestatic {linker} ireturn"),
        expect![[r#"
        b0:
          v0 = Parameter(0).Int
          v1 = Negate.Int v0
          Return v1
    "#]],
    );
}

#[test]
fn a_reachability_fence_keeps_its_argument() {
    let mut vm = FakeVm::new();
    let fence = "java/lang/ref/Reference.reachabilityFence(Ljava/lang/Object;)V";
    vm.define_class("java/lang/ref/Reference", &[]);
    vm.define_method(&format!("static forced {fence}"), "return");
    let method = vm.define_method("T.f()V", &format!("aload 0 invokestatic {fence} return"));
    assert_eq!(count(&compile(&vm, method), "Consume"), 1);
}

#[test]
fn what_follows_a_callee_that_never_returns_is_removed() {
    let mut vm = FakeVm::new();
    vm.define_method("static T.fail(Ljava/lang/Throwable;)I", "aload 0 athrow");
    let code = "head: aload 0 invokestatic T.fail(Ljava/lang/Throwable;)I int 3 imul ifne head return";
    check_in(
        &mut vm,
        "(Ljava/lang/Throwable;)V",
        code,
        expect![[r#"
        b0:
          v0 = Parameter(0).Reference
          If(NotEqual) v0 null -> b1 b2
        b1:
          Unwind v0
        b2: cold
          Trap(NullCheck)
    "#]],
    );
}

#[test]
fn sparing_inlining_stops_earlier() {
    let mut vm = FakeVm::new();
    vm.define_method("static T.mixed(I)I", &format!("iload 0 {} ireturn", "dup imul int 7 ixor ".repeat(8)));
    let calls: String = (0..100).map(|index| format!("call{index}: invokestatic T.mixed(I)I ")).collect();
    let method = vm.define_method("static T.f(I)I", &format!("iload 0 {calls} ireturn"));
    for index in 0..100 {
        let profile = Profile::Call { count: 1000, receivers: None, arguments: Default::default(), result: None };
        vm.set_profile(method, &format!("call{index}"), profile);
    }
    let [usual, sparing] = [false, true].map(|inlines_sparingly| {
        count(&compile_with(&vm, method, Entry::Method, Options { inlines_sparingly, ..Options::default() }), "Call")
    });
    assert!(usual == 0 && (1..50).contains(&sparing), "{usual} and {sparing} calls are left");
}
