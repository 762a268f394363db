use super::*;
use crate::interface::{Profile, TrapReason};
use expect_test::expect;

const SUM: &str = "int 0 istore 1 int 0 istore 2
    head: iload 2 aload 0 arraylength if_icmpge done
    iload 1 aload 0 iload 2 iaload iadd istore 1 iinc 2 1 goto head
    done: iload 1 ireturn";

#[test]
fn a_loop_over_an_array_needs_no_range_check() {
    check(
        "([I)I",
        SUM,
        expect![[r#"
            b0:
              v0 = Parameter(0).Reference
              If(NotEqual) v0 null -> b1 b5
            b1:
              v1 = Load I32+8 v0 -> b2
            b2: from b1 b3
              v2 = Phi.Int 0 v5
              v3 = Phi.Int 0 v6
              Poll
              If(GreaterOrEqual) v3 v1 -> b4 b3
            b3:
              v4 = Load I32+12*4 v0 v3
              v5 = Add.Int v2 v4
              v6 = Add.Int v3 1 -> b2
            b4:
              Return v2
            b5: cold
              Trap(NullCheck)
        "#]],
    );
}

#[test]
fn an_invariant_null_check_stays_in_its_loop_once_moving_it_has_failed() {
    let mut vm = FakeVm::new();
    let method = vm.define_method("static T.f([I)I", SUM);
    let loads_in_loop = |scheduled: Scheduled| {
        let nodes = scheduled.blocks.iter().filter(|block| block.loop_depth > 0).flat_map(|block| &block.nodes);
        nodes.filter(|&&node| scheduled.graph.describe(node).starts_with("Load")).count()
    };
    assert_eq!(loads_in_loop(compile(&vm, method)), 1);
    vm.record_trap(method, "head", TrapReason::NullCheck);
    assert_eq!(loads_in_loop(compile(&vm, method)), 2);
}

#[test]
fn an_inner_loop_that_starts_after_the_outer_index_needs_no_range_check() {
    let mut vm = FakeVm::new();
    let code = "int 0 istore 1 outer: iload 1 aload 0 arraylength if_icmpge done iload 1 int 1 iadd istore 2
        inner: iload 2 aload 0 arraylength if_icmpge next aload 0 iload 2 iload 1 iastore iinc 2 1 goto inner
        next: iinc 1 1 goto outer done: return";
    let method = vm.define_method("static T.f([I)V", code);
    assert_eq!(count(&compile(&vm, method), "Trap(RangeCheck)"), 0);
}

#[test]
fn a_counter_that_may_overflow_keeps_its_range_check() {
    let mut vm = FakeVm::new();
    let method = vm.define_method("static T.f([I)I", &SUM.replace("iinc 2 1", "iinc 2 2"));
    assert_eq!(count(&compile(&vm, method), "Trap(RangeCheck)"), 1);
}

#[test]
fn only_a_short_loop_loses_its_poll() {
    let polls = |limit: &str| {
        let mut vm = FakeVm::new();
        let method = vm.define_method("static T.f([I)I", &SUM.replace("aload 0 arraylength", limit));
        count(&compile(&vm, method), "Poll")
    };
    assert_eq!((polls("int 100"), polls("int 100000")), (0, 1));
}

#[test]
fn a_value_that_changes_only_in_dead_code_is_constant() {
    let code = "int 1 istore 1 head: iload 1 int 1 if_icmpeq same int 2 istore 1
        same: iinc 0 -1 iload 0 ifgt head iload 1 ireturn";
    check(
        "(I)I",
        code,
        expect![[r#"
        b0:
          v0 = Parameter(0).Int -> b1
        b1: from b0 b2
          v1 = Phi.Int v0 v2
          Poll
          v2 = Add.Int v1 -1
          If(Greater) v2 0 -> b2 b3
        b2: -> b1
        b3:
          Return 1
    "#]],
    );
}

#[test]
fn an_unreached_branch_traps_until_it_is_reached() {
    let mut vm = FakeVm::new();
    let method = vm.define_method("static T.f(IJ)J", "iload 0 test: iflt rare long 1 lreturn rare: lload 1 lreturn");
    vm.set_profile(method, "test", Profile::Branch { taken: 0, not_taken: 1000 });
    expect![[r#"
        b0: frequency 1.000
          v0 = Parameter(0).Int
          v1 = Parameter(1).Long
          If(Less) v0 0 -> b2 b1
        b1: frequency 1.000
          Return 1L
        b2: cold frequency 0.000
          Trap(Unreached) [Reexecute@1 _ v1 _ v0 _]
    "#]]
    .assert_eq(&format!("{:#}", compile(&vm, method)));
    vm.record_trap(method, "test", TrapReason::Unreached);
    assert_eq!(count(&compile(&vm, method), "Trap"), 0);
}

#[test]
fn unreached_cases_share_a_trap() {
    let mut vm = FakeVm::new();
    let code =
        "iload 0 test: switch 1=a,2=b,3=a,4=c d a: int 10 ireturn b: int 20 ireturn c: int 30 ireturn d: int 0 ireturn";
    let method = vm.define_method("static T.f(I)I", code);
    vm.set_profile(method, "test", Profile::Switch { cases: vec![1, 6, 3, 0], default: 0 });
    expect![[r#"
        b0:
          v0 = Parameter(0).Int
          If(Equal) v0 2 -> b1 b2
        b1:
          Return 20
        b2:
          If(Equal) v0 1 -> b3 b4
        b3: -> b6
        b4:
          If(Equal) v0 3 -> b5 b7
        b5: -> b6
        b6: from b3 b5
          Return 10
        b7: cold
          Trap(Unreached)
    "#]]
    .assert_eq(&compile(&vm, method).to_string());
}

#[test]
fn only_an_unpredictable_diamond_becomes_a_select() {
    let selects = |taken| {
        let mut vm = FakeVm::new();
        let method = vm.define_method("static T.f(II)I", "iload 0 test: ifle done iinc 1 3 done: iload 1 ireturn");
        vm.set_profile(method, "test", Profile::Branch { taken, not_taken: 500 });
        count(&compile(&vm, method), "Select")
    };
    assert_eq!((selects(500), selects(5)), (1, 0));
}

#[test]
fn a_loop_with_a_side_entry_gets_one_header() {
    let code = "iload 0 ifeq second first: iinc 1 -1 second: iinc 1 -2 iload 1 ifgt first iload 1 ireturn";
    check(
        "(II)I",
        code,
        expect![[r#"
            b0:
              v0 = Parameter(0).Int
              v1 = Parameter(1).Int
              If(Equal) v0 0 -> b1 b4
            b1:
              v2 = Add.Int v1 -2
              If(Greater) v2 0 -> b2 b3
            b2: -> b5
            b3: -> b9
            b4: -> b5
            b5: from b4 b2
              v3 = Phi.Int v1 v2 -> b6
            b6: from b5 b7
              v4 = Phi.Int v3 v5
              Poll
              v5 = Add.Int v4 -3
              If(Greater) v5 0 -> b7 b8
            b7: -> b6
            b8: -> b9
            b9: from b3 b8
              v6 = Phi.Int v2 v5
              Return v6
        "#]],
    );
}

#[test]
fn a_loop_that_is_too_large_to_copy_stays_irreducible_and_polls() {
    let mut vm = FakeVm::new();
    let long_body = "iinc 1 -2 ".repeat(5000);
    let code = format!("iload 0 ifeq second first: iinc 1 -1 second: {long_body} iload 1 ifgt first iload 1 ireturn");
    let method = vm.define_method("static T.f(II)I", &code);
    let scheduled = compile(&vm, method);
    assert!(scheduled.graph.has_irreducible_loops && count(&scheduled, "Poll") == 1);
}

#[test]
fn an_irreducible_loop_goes_when_its_entries_do() {
    let code = "int 0 istore 2 head: iload 2 ifne inside iinc 0 -1 iload 0 ifgt head int 7 ireturn
        inside: iload 0 ifeq second first: iinc 1 -1 second: iinc 1 -2 iload 1 ifgt first iinc 2 1 goto head";
    check(
        "(II)I",
        code,
        expect![[r#"
        b0:
          v0 = Parameter(0).Int
          v1 = Parameter(1).Int -> b1
        b1: from b0 b2
          v2 = Phi.Int v0 v3
          Poll
          v3 = Add.Int v2 -1
          If(Greater) v3 0 -> b2 b3
        b2: -> b1
        b3:
          Return 7
    "#]],
    );
}

#[test]
fn on_stack_replacement_takes_operands_and_keeps_the_loop_nest() {
    let mut vm = FakeVm::new();
    let code = "long 5 outer: int 0 istore 1
        inner: iload 1 i2l ladd iinc 1 1 iload 1 iload 0 if_icmplt inner
        iinc 0 -1 iload 0 ifgt outer lreturn";
    let method = vm.define_method("static T.f(I)J", code);
    let scheduled = compile_at(&vm, method, Entry::OnStackReplacement(vm.position(method, "inner")));
    let headers = scheduled.blocks.iter().filter(|block| block.is_loop_header);
    assert_eq!(headers.map(|block| block.loop_depth).collect::<Vec<_>>(), [1, 1, 2]);
    let entry: Vec<_> = scheduled.blocks[0].nodes.iter().map(|&node| scheduled.graph.describe(node)).collect();
    assert_eq!(entry, ["OsrValue(0).Int", "OsrValue(1).Int", "OsrValue(2).Long"]);
}

#[test]
fn a_very_long_method_needs_no_deep_stack() {
    let mut vm = FakeVm::new();
    let step = |n| format!("iload 0 iload 1 if_icmplt skip{n} iload 0 iload 1 idiv istore 1 skip{n}: iinc 0 1 ");
    let method = vm.define_method("static T.f(II)I", &((0..3000).map(step).collect::<String>() + "iload 1 ireturn"));
    assert_eq!(count(&compile(&vm, method), "Divide"), 3000);
}
