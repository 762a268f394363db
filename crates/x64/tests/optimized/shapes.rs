//! The code for a few idioms, so that a loss of quality shows in review. `UPDATE_EXPECT=1` rewrites the listings.

use crate::builder::Builder;
use crate::control::switch;
use crate::world::{DATA, NEXT};
use expect_test::{Expect, expect};
use longship_compiler::Scheduled;
use longship_compiler::ir::{BinaryOp, Condition, Op, Repr, Storage, UnaryOp};
use longship_x64::cpu::Cpu;
use longship_x64::disassemble::disassemble;
use longship_x64::optimized::generate;

/// Shows the code up to its last `ret`.
fn check_listing(scheduled: Scheduled, expected: Expect) {
    let cpu =
        Cpu { sse41: true, popcnt: true, lzcnt: true, bmi1: true, bmi2: true, avx: true, fma: true, ..Cpu::default() };
    let code = generate(scheduled, Default::default(), cpu, true).unwrap();
    let listing = disassemble(&code.bytes, 0);
    expected.assert_eq(&listing[..listing.rfind("ret\n").unwrap() + "ret\n".len()]);
}

#[test]
fn a_loop_is_rotated_and_aligned() {
    let (mut builder, [array, count]) = Builder::new([Repr::Reference, Repr::Int]);
    let zero = builder.int(0);
    let sum = builder.counted_loop(count, &[zero], |builder, index, sum| {
        builder.safepoint(Op::Poll, Repr::None, &[], &[array, count, index, sum[0]]);
        let element = builder.load(Storage::I32, array, 12, Some(index));
        vec![builder.binary(BinaryOp::Add, element, sum[0])]
    });
    check_listing(
        builder.finish(sum[0]),
        expect![[r#"
            0x0000  sub rsp, 8
            0x0004  xor eax, eax
            0x0006  xor ecx, ecx
            0x0008  jmp short 0x2c
            0x000a  nop [rax+rax]
            0x0013  nop [rax+rax]
            0x001c  nop [rax]
            0x0020  cmp rsp, [r15]
            0x0023  jb short 0x38
            0x0025  add ecx, [rdi+rax*4+0xc]
            0x0029  add eax, 1
            0x002c  cmp eax, esi
            0x002e  jl short 0x20
            0x0030  mov rax, rcx
            0x0033  add rsp, 8
            0x0037  ret
        "#]],
    );
}

#[test]
fn a_field_is_updated_off_a_compressed_reference_without_null_tests() {
    let (mut builder, [holder, index]) = Builder::new([Repr::Reference, Repr::Int]);
    builder.null_check(holder, &[holder, index]);
    let next = builder.load_reference(holder, NEXT);
    builder.null_check(next, &[next, index]);
    let length = builder.load(Storage::I32, next, NEXT, None);
    builder.trap_if(Condition::AboveOrEqual, index, length, &[next, index]);
    let old = builder.load(Storage::I32, next, DATA, None);
    let new = builder.with_constant(BinaryOp::Add, old, 1);
    builder.store(Storage::I32, next, DATA, None, new);
    check_listing(
        builder.finish(index),
        expect![[r#"
            0x0000  sub rsp, 8
            0x0004  mov ecx, [rdi+8]
            0x0007  cmp esi, [rcx*8+8]
            0x000e  jae short 0x2e
            0x0010  add dword ptr [rcx*8+0x10], 1
            0x0018  mov rax, rsi
            0x001b  add rsp, 8
            0x001f  ret
        "#]],
    );
}

#[test]
fn floating_point_needs_no_copies() {
    let (mut builder, [x, y]) = Builder::new([Repr::Double, Repr::Double]);
    let squares = [x, y].map(|value| builder.binary(BinaryOp::Multiply, value, value));
    let sum = builder.binary(BinaryOp::Add, squares[0], squares[1]);
    let root = builder.node(Op::Unary(UnaryOp::SquareRoot), Repr::Double, &[sum]);
    let scaled = builder.with_constant(BinaryOp::Multiply, root, 0.5f64.to_bits() as i64);
    let result = builder.binary(BinaryOp::Divide, x, scaled);
    check_listing(
        builder.finish(result),
        expect![[r#"
            0x0000  vmulsd xmm2, xmm0, xmm0
            0x0004  vmulsd xmm1, xmm1, xmm1
            0x0008  vaddsd xmm1, xmm2, xmm1
            0x000c  vsqrtsd xmm1, xmm1, xmm1
            0x0010  vmulsd xmm1, xmm1, [0x20]
            0x0018  vdivsd xmm0, xmm0, xmm1
            0x001c  ret
        "#]],
    );
}

#[test]
fn a_dense_switch_tests_its_hot_key_and_then_uses_a_table() {
    check_listing(
        switch(&[1, 2, 3, 4, 5], 3),
        expect![[r#"
            0x0000  cmp edi, 3
            0x0003  je short 0x1d
            0x0005  lea ecx, [rdi-1]
            0x0008  cmp ecx, 5
            0x000b  jae short 0x23
            0x000d  lea rdx, [0x40]
            0x0014  movsxd rcx, [rdx+rcx*4]
            0x0018  add rdx, rcx
            0x001b  jmp rdx
            0x001d  mov eax, 3
            0x0022  ret
            0x0023  xor eax, eax
            0x0025  ret
            0x0026  mov eax, 1
            0x002b  ret
            0x002c  mov eax, 2
            0x0031  ret
            0x0032  mov eax, 4
            0x0037  ret
            0x0038  mov eax, 5
            0x003d  ret
        "#]],
    );
}
