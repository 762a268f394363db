use super::*;
use crate::interface::Constant;
use expect_test::expect;

fn vm() -> FakeVm {
    let mut vm = FakeVm::new();
    for field in ["T.x:I", "T.y:I", "T.b:B", "T.next:LT;", "volatile T.v:I", "static T.s:I", "static T.t:I"] {
        vm.define_field(field);
    }
    vm.define_method("static T.opaque()V", "");
    vm
}

fn loads(code: &str) -> usize {
    let mut vm = vm();
    let method = vm.define_method("T.f(LT;)I", code);
    count(&compile(&vm, method), "Load I32+8")
}

#[test]
fn a_load_is_repeated_only_after_something_that_may_change_it() {
    let with = |between: &str| loads(&format!("aload 0 getfield T.x:I {between} aload 0 getfield T.x:I iadd ireturn"));
    assert_eq!(with("aload 1 int 1 putfield T.y:I"), 1);
    assert_eq!(with("new T int 1 putfield T.x:I"), 1);
    assert_eq!(with("aload 1 int 1 putfield T.x:I"), 2);
    assert_eq!(with("invokestatic T.opaque()V"), 2);
    assert_eq!(with("aload 1 getfield T.v:I pop"), 2);
    assert_eq!(with("aload 1 monitorenter"), 2);
}

#[test]
fn a_stored_value_is_forwarded_as_the_field_holds_it() {
    let code = "new T dup iload 0 putfield T.b:B dup getfield T.b:B swap getfield T.y:I iadd ireturn";
    check_in(
        &mut vm(),
        "(I)I",
        code,
        expect![[r#"
        b0:
          v0 = Parameter(0).Int
          v1 = NewInstance(32).Reference
          Store I8+16 v1 v0
          v2 = ToByte.Int v0
          Return v2
    "#]],
    );
}

#[test]
fn a_load_stays_before_a_store_that_overwrites_it() {
    let code = "getstatic T.s:I iload 0 ifeq done int 1 putstatic T.s:I ireturn done: int 2 putstatic T.s:I ireturn";
    check_in(
        &mut vm(),
        "(I)I",
        code,
        expect![[r#"
        b0:
          v0 = Parameter(0).Int
          v1 = Load I32+32 object@3145728
          If(Equal) v0 0 -> b1 b2
        b1:
          Store I32+32 object@3145728 2
          Return v1
        b2:
          Store I32+32 object@3145728 1
          Return v1
    "#]],
    );
}

#[test]
fn only_a_load_that_the_loop_does_not_kill_leaves_it() {
    let code = "head: getstatic T.s:I getstatic T.t:I iadd putstatic T.t:I iinc 0 -1 iload 0 ifgt head return";
    check_in(
        &mut vm(),
        "(I)V",
        code,
        expect![[r#"
            b0:
              v0 = Parameter(0).Int
              v1 = Load I32+32 object@3145728
              v2 = Load I32+36 object@3145728 -> b1
            b1: from b0 b2
              v3 = Phi.Int v0 v6
              v4 = Phi.Int v2 v5
              Poll
              v5 = Add.Int v1 v4
              Store I32+36 object@3145728 v5
              v6 = Add.Int v3 -1
              If(Greater) v6 0 -> b2 b3
            b2: -> b1
            b3:
              Return
        "#]],
    );
}

#[test]
fn a_load_does_not_leave_the_test_that_guards_it() {
    let code =
        "head: aload 0 ifnull skip aload 0 getfield T.x:I putstatic T.s:I skip: iinc 1 -1 iload 1 ifgt head return";
    check_in(
        &mut vm(),
        "(LT;I)V",
        code,
        expect![[r#"
        b0:
          v0 = Parameter(0).Reference
          v1 = Parameter(1).Int -> b1
        b1: from b0 b5
          v2 = Phi.Int v1 v4
          Poll
          If(Equal) v0 null -> b2 b3
        b2: -> b4
        b3:
          v3 = Load I32+8 v0
          Store I32+32 object@3145728 v3 -> b4
        b4: from b2 b3
          v4 = Add.Int v2 -1
          If(Greater) v4 0 -> b5 b6
        b5: -> b1
        b6:
          Return
    "#]],
    );
}

#[test]
fn a_barrier_follows_a_store_unless_the_object_is_new_or_the_value_null() {
    let barriers = |code: &str| {
        let mut vm = vm();
        let method = vm.define_method("T.f()V", &format!("{code} putfield T.next:LT; return"));
        count(&compile(&vm, method), "WriteBarrier")
    };
    assert_eq!(barriers("aload 0 aload 0"), 1);
    assert_eq!(barriers("aload 0 null"), 0);
    assert_eq!(barriers("new T aload 0"), 0);
    assert_eq!(barriers("new T new T"), 0);
    assert_eq!(barriers("new T aload 0 monitorenter aload 0 monitorexit aload 0"), 1);
}

#[test]
fn a_byte_store_masks_for_a_boolean_array() {
    let count_for = |array: &str, node| {
        let mut vm = vm();
        let method = vm.define_method(&format!("static T.f({array}I)V"), "aload 0 int 0 iload 1 bastore return");
        count(&compile(&vm, method), node)
    };
    assert_eq!((count_for("[B", "And"), count_for("[Z", "And")), (0, 1));
    assert_eq!((count_for("[Z", "Select"), count_for("Ljava/lang/Object;", "Select")), (0, 1));
}

#[test]
fn constant_and_stable_fields_fold_but_not_default_stable_elements() {
    let mut vm = vm();
    let (table, array) =
        (vm.define_field("static stable T.table:[I"), vm.define_object("[I", &[5, 0].map(Constant::Int)));
    vm.set_field(None, &table, Constant::Object(array));
    let code = "getstatic T.table:[I int 0 iaload getstatic T.table:[I int 1 iaload iadd ireturn";
    check_in(
        &mut vm,
        "()I",
        code,
        expect![[r#"
        b0:
          v0 = Load I32+16 object@3145728
          v1 = Add.Int v0 5
          Return v1
    "#]],
    );
}

#[test]
fn an_uninitialized_class_gets_a_barrier() {
    let mut vm = vm();
    vm.define_class("uninitialized U", &[]);
    vm.define_field("static U.u:I");
    check_in(
        &mut vm,
        "()I",
        "getstatic U.u:I ireturn",
        expect![[r#"
            b0:
              EntryPoll
              v0 = Load U8+68 hub@1049856
              Fence(Acquire)
              If(NotEqual) v0 0 -> b1 b2
            b1: -> b3
            b2: cold
              Runtime(InitializeClass) hub@1049856 -> b3
            b3: from b1 b2
              v1 = Load I32+8 object@3145728
              Return v1
        "#]],
    );
}

#[test]
fn a_cast_after_instanceof_is_free() {
    let code = "aload 0 instanceof T ifeq other aload 0 checkcast T getfield T.x:I ireturn other: int 0 ireturn";
    check_in(
        &mut vm(),
        "(Ljava/lang/Object;)I",
        code,
        expect![[r#"
            b0:
              v0 = Parameter(0).Reference
              If(NotEqual) v0 null -> b1 b4
            b1:
              v1 = Load I64+0 v0
              v2 = UnsignedShiftRight.Long v1 42
              v3 = ShiftLeft.Long v2 6
              v4 = Load U32+12 v3
              If(Equal) v4 hub@1049600 -> b2 b3
            b2:
              v5 = Load I32+8 v0
              Return v5
            b3: -> b5
            b4: -> b5
            b5: from b3 b4
              Return 0
        "#]],
    );
}

#[test]
fn a_declared_interface_proves_nothing_but_an_array_element_does() {
    let mut vm = vm();
    vm.define_class("interface I", &[]);
    let declared = vm.define_method("static T.f(LI;)V", "aload 0 checkcast I pop return");
    assert_eq!(count(&compile(&vm, declared), "Trap(ClassCast)"), 1);
    let twice = vm.define_method("static T.h([LI;)V", "aload 0 checkcast [LI; int 0 aaload checkcast I pop return");
    assert_eq!(count(&compile(&vm, twice), "Trap(ClassCast)"), 1);
}

#[test]
fn an_unsafe_exchange_of_references_is_compressed_and_has_a_barrier() {
    let mut vm = vm();
    let cas =
        "jdk/internal/misc/Unsafe.compareAndSetReference(Ljava/lang/Object;JLjava/lang/Object;Ljava/lang/Object;)Z";
    vm.define_class("final jdk/internal/misc/Unsafe", &[]);
    vm.define_method(cas, "");
    let code = format!("aload 0 aload 1 long 20 null aload 1 invokevirtual {cas} ireturn");
    check_in(
        &mut vm,
        "(Ljdk/internal/misc/Unsafe;LT;)Z",
        &code,
        expect![[r#"
        b0:
          v0 = Parameter(0).Reference
          v1 = Parameter(1).Reference
          If(NotEqual) v0 null -> b1 b2
        b1:
          v2 = Compress.Compressed v1
          v3 = AtomicCompareExchange Compressed+20 v1 null v2
          WriteBarrier Compressed+20 v1
          v4 = Decompress.Reference v3
          v5 = Select(Equal).Int v4 null 1 0
          Return v5
        b2: cold
          Trap(NullCheck)
    "#]],
    );
}
