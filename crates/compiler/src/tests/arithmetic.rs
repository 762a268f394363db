use super::*;
use expect_test::expect;

#[test]
fn identities_cancel_and_equal_values_are_shared() {
    let code =
        "iload 0 iload 1 isub iload 1 iadd  iload 0 iload 1 imul iload 1 iload 0 imul ixor  iadd int 8 imul ireturn";
    check(
        "(II)I",
        code,
        expect![[r#"
        b0:
          v0 = Parameter(0).Int
          v1 = ShiftLeft.Int v0 3
          Return v1
    "#]],
    );
}

#[test]
fn ranges_decide_tests_and_remove_masks() {
    let code = "iload 0 int 24 iushr int 255 iand dup int 256 if_icmplt small int 0 ireturn small: ireturn";
    check(
        "(I)I",
        code,
        expect![[r#"
        b0:
          v0 = Parameter(0).Int
          v1 = UnsignedShiftRight.Int v0 24
          Return v1
    "#]],
    );
}

#[test]
fn a_division_stays_behind_its_guard_and_a_constant_one_multiplies() {
    check(
        "(II)I",
        "iload 0 iload 1 idiv int 7 idiv ireturn",
        expect![[r#"
        b0:
          v0 = Parameter(0).Int
          v1 = Parameter(1).Int
          If(NotEqual) v1 0 -> b1 b2
        b1:
          v2 = Divide.Int v0 v1
          v3 = Numeric.Long v2
          v4 = Multiply.Long v3 2454267027L
          v5 = ShiftRight.Long v4 34
          v6 = Numeric.Int v5
          v7 = ShiftRight.Int v2 31
          v8 = Subtract.Int v6 v7
          Return v8
        b2: cold
          Trap(DivisionByZero)
    "#]],
    );
}

#[test]
fn a_float_comparison_keeps_its_way_for_nan() {
    check(
        "(FF)V",
        "fload 0 fload 1 fcmpg ifge out null athrow out: return",
        expect![[r#"
        b0:
          v0 = Parameter(0).Float
          v1 = Parameter(1).Float
          If(FloatNotLess) v0 v1 -> b1 b2
        b1:
          Return
        b2:
          Trap(NullCheck)
    "#]],
    );
}

#[test]
fn floating_point_has_few_identities() {
    check(
        "(D)D",
        "dload 0 double 0 dadd double 4 ddiv double 3 ddiv dreturn",
        expect![[r#"
        b0:
          v0 = Parameter(0).Double
          v1 = Add.Double v0 0.0D
          v2 = Multiply.Double v1 0.25D
          v3 = Divide.Double v2 3.0D
          Return v3
    "#]],
    );
}

#[test]
fn narrow_results_are_narrowed() {
    check(
        "(I)Z",
        "iload 0 ireturn",
        expect![[r#"
        b0:
          v0 = Parameter(0).Int
          v1 = And.Int v0 1
          Return v1
    "#]],
    );
    check(
        "(I)B",
        "iload 0 ireturn",
        expect![[r#"
        b0:
          v0 = Parameter(0).Int
          v1 = ToByte.Int v0
          Return v1
    "#]],
    );
}

#[test]
fn exact_arithmetic_traps_until_it_has_overflowed() {
    let mut vm = FakeVm::new();
    vm.define_class("java/lang/Math", &[]);
    vm.define_method("static java/lang/Math.addExact(II)I", "");
    let method =
        vm.define_method("static T.f(II)I", "iload 0 iload 1 call: invokestatic java/lang/Math.addExact(II)I ireturn");
    expect![[r#"
        b0: frequency 1.000
          v0 = Parameter(0).Int
          v1 = Parameter(1).Int
          v2 = Add.Int v0 v1
          v3 = Xor.Int v0 v2
          v4 = Xor.Int v1 v2
          v5 = And.Int v3 v4
          If(GreaterOrEqual) v5 0 -> b1 b2
        b1: frequency 1.000
          Return v2
        b2: cold frequency 0.000
          Trap(Intrinsic) [Reexecute@2 _ _ v0 v1 _]
    "#]]
    .assert_eq(&format!("{:#}", compile(&vm, method)));
    vm.record_trap(method, "call", crate::interface::TrapReason::Intrinsic);
    assert_eq!(count(&compile(&vm, method), "Call"), 1);
}
