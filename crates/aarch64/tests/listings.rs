//! The barriers and the idioms of generated code. An emulator on x86 cannot show a missing barrier, so these listings have to.
//! `UPDATE_EXPECT=1` rewrites them.

use expect_test::{Expect, expect};
use longship_aarch64::cpu::Cpu;
use longship_aarch64::disassemble::instructions;
use longship_aarch64::{Buffer, optimized};
use longship_abi::{Dispatch, Encoding, LinkValue, VOLATILE_FIELD};
use longship_classfile::{AccessFlags, Kind, MethodDescriptor, Position};
use longship_codegen::baseline::{self, ClassRecord, Link, Linker, Source};
use longship_codegen::stubs::{self, Handlers, NativeCall, Outcome, StubFrame, Stubs};
use longship_compiler::interface::{Entry, MethodId, Options, Request, VmView};
use longship_compiler::testing::FakeVm;

type Registers = longship_aarch64::convention::Registers;

const WITH_LSE: Cpu =
    Cpu { lse: true, lse2: false, vector_bytes: 16, frame_pointer: false, aes: false, crypto: false, sha: false };
const WITHOUT_LSE: Cpu = Cpu { lse: false, ..WITH_LSE };

fn define(declaration: &str, code: &str) -> (FakeVm, MethodId) {
    let mut vm = FakeVm::new();
    vm.define_class("N", &[]);
    for field in ["volatile N.flag:I", "N.next:LN;", "N.x:J", "N.y:J", "final N.fixed:I"] {
        vm.define_field(field);
    }
    let method = vm.define_method(declaration, code);
    (vm, method)
}

/// The instructions up to the first `ret` that `is_shown` picks.
fn check(bytes: &[u8], is_shown: impl Fn(&str) -> bool, expected: Expect) {
    let lines = instructions(bytes, 0).map(|(_, text)| text).take_while(|text| text != "ret");
    expected.assert_eq(&lines.filter(|text| is_shown(text)).map(|text| text + "\n").collect::<String>());
}

/// Whether it is a barrier, a call, or an access that is neither to the frame nor to the profile.
fn matters_to_order(text: &str) -> bool {
    ["dmb", "isb", "bl"].iter().any(|start| text.starts_with(start))
        || text.contains('[') && !text.contains("[sp") && !text.contains("[x13")
}

fn compile(cpu: Cpu, declaration: &str, code: &str) -> Vec<u8> {
    let (vm, method) = define(declaration, code);
    compile_method(cpu, &vm, method)
}

fn compile_method(cpu: Cpu, vm: &FakeVm, method: MethodId) -> Vec<u8> {
    let request = Request { method, entry: Entry::Method, options: Options { verify: true, ..Options::default() } };
    optimized::compile(vm, &request, Encoding::default(), cpu).unwrap().bytes
}

fn make_stubs() -> (Stubs, Vec<u8>) {
    extern "C" fn handle(_: *const (), _: *mut StubFrame<Registers>) -> Outcome {
        Outcome::Return
    }
    extern "C" fn link(_: *const (), _: usize, _: usize) -> usize {
        0
    }
    let handlers = Handlers { native: handle, wrapper: handle, general: handle, link };
    longship_aarch64::stubs::generate(0, &handlers, Encoding::default(), WITH_LSE, 0, |_| 0)
}

/// Gives every instruction the same link.
struct OneLink(Link);

impl Linker for OneLink {
    fn link(&mut self, _: Position) -> Link {
        self.0
    }

    fn descriptor(&self, _: u16) -> MethodDescriptor<'static> {
        unreachable!("these methods make no call")
    }

    fn takes_appendix(&self, _: Position) -> bool {
        false
    }

    fn profile_record(&self, _: Position) -> u32 {
        0
    }

    fn class_records(&self, _: Option<Position>) -> &[ClassRecord] {
        &[]
    }

    fn boolean_array_hub(&self) -> u32 {
        0
    }
}

fn translate(link: Link, declaration: &str, code: &str) -> Vec<u8> {
    let (vm, method) = define(declaration, code);
    let body = vm.method(method).body.clone().unwrap();
    let source = Source {
        body: &body,
        result: Kind::Void,
        lock: None,
        pairs_its_locks: true,
        is_constructor: declaration.contains("<init>"),
        has_values: false,
        finalizer_check: None,
        profile_base: 0,
        links_frame: false,
        probes: None,
    };
    baseline::translate::<Buffer>(&source, &mut OneLink(link), &make_stubs().0).1.bytes
}

fn known(value: u32) -> Link {
    Link::Known(LinkValue { value, extra: 0, dispatch: Dispatch::Direct })
}

/// In tier 0 and in the stubs, where calls go to veneers and most accesses are to the thread.
fn is_barrier_or_of_heap(text: &str) -> bool {
    matters_to_order(text) && !text.starts_with("bl") && !text.contains("[x28")
}

const COPY_THE_FLAG: &str = "aload 0 aload 0 getfield N.flag:I putfield N.flag:I return";

#[test]
fn an_optimized_volatile_load_acquires_and_a_store_releases_before_a_full_barrier() {
    check(
        &compile(WITH_LSE, "N.f()V", COPY_THE_FLAG),
        matters_to_order,
        expect![[r#"
            ldar w1, [x17]
            stlr w1, [x17]
            dmb ish
        "#]],
    );
}

#[test]
fn one_barrier_follows_new_objects_and_their_fields_before_they_are_published() {
    let code = "aload 0 new N dup new N putfield N.next:LN; putfield N.next:LN; return";
    check(
        &compile(WITH_LSE, "N.f()V", code),
        is_barrier_or_of_heap,
        expect![[r#"
        prfm pstl1keep, [x1, x2]
        str x2, [x1]
        str x3, [x2]
        str w2, [x1, #0xc]
        dmb ishst
        str w1, [x0, #0xc]
        ldrb w16, [x0, #0x1]
    "#]],
    );
}

#[test]
fn an_optimized_constructor_with_a_final_field_ends_in_a_barrier() {
    check(
        &compile(WITH_LSE, "N.<init>(I)V", "aload 0 iload 1 putfield N.fixed:I return"),
        matters_to_order,
        expect![[r#"
        str w1, [x0, #0x20]
        dmb ishst
    "#]],
    );
}

#[test]
fn a_lock_is_taken_and_given_up_by_updates_that_order_everything() {
    let code = "aload 0 monitorenter aload 0 long 0 putfield N.x:J aload 0 monitorexit return";
    check(
        &compile(WITH_LSE, "N.f()V", code),
        is_barrier_or_of_heap,
        expect![[r#"
            ldr x16, [x17, #0x2b0]
            ldr x16, [x17, #0x6b0]
            str x16, [x17, #0x6b0]
            ldr x16, [x17, #0x78]
            ldr x0, [x1]
            casal x16, x2, [x1]
            str x1, [x17, #0x80]
            str xzr, [x1, #0x10]
            ldr x16, [x17, #0x78]
            ldr x16, [x17, #0x2b0]
            ldr x16, [x17, #0x70]
            ldr x0, [x1]
            casal x16, x2, [x1]
        "#]],
    );
    check(
        &compile(WITHOUT_LSE, "N.f()V", code),
        is_barrier_or_of_heap,
        expect![[r#"
            ldr x16, [x17, #0x2b0]
            ldr x16, [x17, #0x6b0]
            str x16, [x17, #0x6b0]
            ldr x16, [x17, #0x78]
            ldr x0, [x1]
            ldaxr x16, [x1]
            stlxr w18, x2, [x1]
            dmb ish
            str x1, [x17, #0x80]
            str xzr, [x1, #0x10]
            ldr x16, [x17, #0x78]
            ldr x16, [x17, #0x2b0]
            ldr x16, [x17, #0x70]
            ldr x0, [x1]
            ldaxr x16, [x1]
            stlxr w18, x2, [x1]
            dmb ish
        "#]],
    );
}

#[test]
fn tier_0_surrounds_volatile_accesses_with_barriers() {
    check(
        &translate(known(8 | VOLATILE_FIELD), "N.f()V", COPY_THE_FLAG),
        is_barrier_or_of_heap,
        expect![[r#"
        ldr w0, [x0, x1]
        dmb ishld
        dmb ish
        str w2, [x0, x1]
        dmb ish
    "#]],
    );
    check(
        &translate(Link::Later(64), "N.f()V", COPY_THE_FLAG),
        is_barrier_or_of_heap,
        expect![[r#"
        ldar w0, [x17]
        ldr wzr, [x0]
        ldr w0, [x0, x1]
        dmb ishld
        ldar w0, [x17]
        ldr wzr, [x0]
        dmb ish
        str w2, [x0, x1]
        dmb ish
    "#]],
    );
}

#[test]
fn tier_0_has_a_barrier_after_a_header_and_after_a_constructor() {
    check(
        &translate(known(64), "N.<init>()V", "new N pop return"),
        is_barrier_or_of_heap,
        expect![[r#"
        ldr w3, [x2, #0x2c]
        str x3, [x0]
        dmb ishst
        dmb ishst
    "#]],
    );
}

#[test]
fn a_wrapper_releases_before_the_function_and_acquires_after_it() {
    let call = NativeCall::jni::<Registers>([Kind::Reference].into(), Kind::Void, AccessFlags::empty());
    check(
        &stubs::wrapper::<Buffer>(&call, &make_stubs().0, true),
        matters_to_order,
        expect![[r#"
        ldr x20, [x8, #0x20]
        ldr x20, [x20]
        str x11, [x28, #0x30]
        ldr x0, [x28, #0x2a0]
        dmb ish
        strb w16, [x28, #0xbb4]
        blr x20
        ldrb w1, [x28, #0xbb4]
        strb wzr, [x28, #0xbb4]
        strb w16, [x28, #0xbb5]
        dmb ish
        ldr x16, [x28]
        dmb ishld
    "#]],
    );
}

#[test]
fn a_stub_orders_what_the_vm_has_done() {
    let (stubs, bytes) = make_stubs();
    let end = stubs.endings.restore_and_return as usize;
    check(
        &bytes[end - 16..end],
        matters_to_order,
        expect![[r#"
        blr x16
        dmb ish
        isb
    "#]],
    );
}

#[test]
fn neighbouring_fields_move_in_pairs() {
    let code = "aload 0 getfield N.x:J lstore 2 aload 0 getfield N.y:J lstore 4
        aload 1 lload 4 putfield N.x:J aload 1 lload 2 putfield N.y:J return";
    check(
        &compile(WITH_LSE, "N.f(LN;)V", code),
        matters_to_order,
        expect![[r#"
        ldp x0, x2, [x0, #0x10]
        stp x2, x0, [x1, #0x10]
    "#]],
    );
}

#[test]
fn shifts_products_and_fields_of_bits_are_folded() {
    let code = "iload 0 iload 1 int 3 ishl ixor iload 1 imul iload 0 int 5 iushr int 127 iand iadd ireturn";
    check(
        &compile(WITH_LSE, "static T.f(II)I", code),
        |_| true,
        expect![[r#"
        eor w2, w0, w1, lsl #3
        ubfx w3, w0, #0x5, #0x7
        madd w0, w1, w2, w3
    "#]],
    );
}

#[test]
fn a_widened_product_takes_one_instruction() {
    let code = "iload 0 i2l iload 1 i2l lmul lreturn";
    check(
        &compile(WITH_LSE, "static T.f(II)J", code),
        |_| true,
        expect![[r#"
        smull x0, w0, w1
    "#]],
    );
}

#[test]
fn neighbouring_slots_are_saved_and_loaded_in_pairs() {
    let code = "invokestatic T.g()V iload 0 iload 1 imul iload 2 ixor iload 3 isub ireturn";
    let (mut vm, _) = define("static T.h()V", "return");
    vm.define_method("static uninlined T.g()V", "");
    let method = vm.define_method("static T.f(IIII)I", code);
    check(
        &compile_method(WITH_LSE, &vm, method),
        |text| text.contains("[sp"),
        expect![[r#"
        str x30, [sp, #0x28]
        stp x1, x0, [sp]
        stp x2, x3, [sp, #0x10]
        ldp x1, x0, [sp]
        ldr x2, [sp, #0x10]
        ldr x3, [sp, #0x18]
        ldr x30, [sp, #0x28]
    "#]],
    );
}

#[test]
fn a_loop_keeps_only_the_part_of_an_address_that_changes() {
    let code = "int 0 istore 2 int 0 istore 3
        again: iload 3 aload 0 arraylength if_icmpge done
        iload 2 aload 1 aload 0 iload 3 iaload iaload int 3 ishr imul int 1 ior istore 2
        iload 3 int 1 iadd istore 3 goto again
        done: iload 2 ireturn";
    check(
        &compile(WITH_LSE, "static T.f([I[I)I", code),
        |text| text.contains("lsl") || text.ends_with("#0xc") || text.starts_with("b.ne"),
        expect![[r#"
        add x8, x0, #0xc
        add x9, x1, #0xc
        ldr w11, [x8, x5, lsl #2]
        ldr w11, [x9, x11, lsl #2]
        ldr w12, [x10, x5, lsl #2]
        ldr w12, [x9, x12, lsl #2]
        b.ne 0x60
        b.ne 0xc0
        add x6, x0, #0xc
        add x7, x1, #0xc
        ldr w8, [x6, x5, lsl #2]
        ldr w8, [x7, x8, lsl #2]
    "#]],
    );
}
