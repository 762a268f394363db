//! Loads, stores, atomic updates, null checks, barriers and allocation.

use crate::builder::{Builder, access};
use crate::check;
use crate::control::branch;
use crate::sandbox::compile;
use crate::semantics::edge_values;
use crate::world::{DATA, NEXT, object};
use longship_classfile::Kind;
use longship_compiler::interface::ClassId;
use longship_compiler::ir::{AtomicOp, BinaryOp, Condition, Conversion, Fence, Op, Repr, Storage};
use longship_x64::cpu::Cpu;

pub const INTEGER_STORAGES: [Storage; 7] =
    [Storage::I8, Storage::U8, Storage::I16, Storage::U16, Storage::I32, Storage::U32, Storage::I64];

/// An object, an index and a value.
fn cases(repr: Repr) -> Vec<Vec<u64>> {
    edge_values(repr).into_iter().zip(0..).map(|(value, case)| vec![object(case % 3), 1 + case % 5, value]).collect()
}

#[test]
fn elements_off_full_and_compressed_references() {
    for storage in INTEGER_STORAGES.into_iter().chain([Storage::F32, Storage::F64]) {
        for (is_compressed, addend) in [(false, -1), (false, 1), (true, -1)] {
            let (mut builder, [mut base, index, value]) = Builder::new([Repr::Reference, Repr::Int, storage.repr()]);
            if is_compressed {
                base = builder.load_reference(base, NEXT);
            }
            let neighbour = builder.with_constant(BinaryOp::Add, index, addend);
            builder.store(storage, base, DATA, Some(neighbour), value);
            let constant = builder.constant(storage.repr(), -3i64 as u64);
            builder.store(storage, base, DATA + 80, None, constant);
            let result = builder.load(storage, base, DATA, Some(index));
            check(&builder.finish(result), &cases(storage.repr()));
        }
    }
}

#[test]
fn an_index_may_be_the_sum_of_a_negative_number_and_a_constant() {
    let (mut builder, [base, index]) = Builder::new([Repr::Reference, Repr::Int]);
    let sum = builder.with_constant(BinaryOp::Add, index, 2);
    let result = builder.load(Storage::I32, base, DATA, Some(sum));
    check(&builder.finish(result), &[vec![object(0), u32::MAX.into()]]);
}

#[test]
fn updates_in_place() {
    for storage in INTEGER_STORAGES {
        for op in [BinaryOp::Add, BinaryOp::Subtract, BinaryOp::And, BinaryOp::Or, BinaryOp::Xor] {
            for form in 0..3 {
                let (mut builder, [base, index, value]) = Builder::new([Repr::Reference, Repr::Int, storage.repr()]);
                let old = builder.load(storage, base, DATA, Some(index));
                let new = match form {
                    0 => builder.binary(op, old, value),
                    1 => builder.binary(op, value, old),
                    _ => builder.with_constant(op, old, 0x1_0181),
                };
                builder.store(storage, base, DATA, Some(index), new);
                check(&builder.finish(index), &cases(storage.repr()));
            }
        }
    }
}

#[test]
fn a_load_is_not_folded_across_a_store() {
    let (mut builder, [base, index, value]) = Builder::new([Repr::Reference, Repr::Int, Repr::Int]);
    let old = builder.load(Storage::I32, base, DATA, Some(index));
    builder.store(Storage::I32, base, DATA, Some(index), value);
    let result = builder.binary(BinaryOp::Add, value, old);
    check(&builder.finish(result), &cases(Repr::Int));
}

#[test]
fn narrow_loads_compare_as_extended() {
    for storage in INTEGER_STORAGES {
        for constant in [0, 127, 128, 255, 0xffff, -1, -128] {
            for condition in [Condition::Equal, Condition::Less] {
                let (mut builder, [base, index, value]) = Builder::new([Repr::Reference, Repr::Int, storage.repr()]);
                builder.store(storage, base, DATA, Some(index), value);
                let loaded = builder.load(storage, base, DATA, Some(index));
                let constant = builder.constant(storage.repr(), constant as u64);
                check(&branch(builder, condition, loaded, constant, 0.5), &cases(storage.repr()));
            }
        }
    }
}

#[test]
fn atomic_updates() {
    for storage in [Storage::I32, Storage::I64] {
        for op in [AtomicOp::CompareExchange, AtomicOp::Exchange, AtomicOp::Add] {
            let (mut builder, [base, index, value]) = Builder::new([Repr::Reference, Repr::Int, storage.repr()]);
            let (content, new) = (builder.constant(storage.repr(), 5), builder.constant(storage.repr(), 77));
            builder.store(storage, base, DATA, Some(index), content);
            builder.node(Op::Fence(Fence::Full), Repr::None, &[]);
            let operands: &[_] =
                if op == AtomicOp::CompareExchange { &[base, value, new, index] } else { &[base, value, index] };
            let mut result = builder.node(Op::Atomic(op, access(storage, DATA, Some(index))), storage.repr(), operands);
            if storage == Storage::I32 {
                result = builder.convert(Conversion::ZeroExtend, Repr::Long, result);
            }
            check(&builder.finish(result), &cases(storage.repr()));
        }
    }
}

#[test]
fn accesses_serve_as_null_checks() {
    let (mut builder, [first, second, value]) = Builder::new([Repr::Reference, Repr::Reference, Repr::Int]);
    builder.null_check(first, &[first, value]);
    let tripled = builder.with_constant(BinaryOp::Multiply, value, 3);
    let compressed = builder.convert(Conversion::Compress, Repr::Compressed, second);
    builder.store(Storage::Compressed, first, NEXT, None, compressed);
    let next = builder.load_reference(first, NEXT);
    builder.null_check(next, &[tripled, next, first]);
    let length = builder.load(Storage::I32, next, DATA, None);
    builder.trap_if(Condition::AboveOrEqual, tripled, length, &[next, value]);
    let scheduled = builder.finish(tripled);
    assert_eq!(compile(&scheduled, Cpu::detect()).null_checks.len(), 2);
    let (a, b) = (object(0), object(3));
    check(&scheduled, &[vec![0, b, 1], vec![a, 0, 2], vec![a, b, 3], vec![a, b, u32::MAX.into()]]);
}

#[test]
fn a_null_check_stays_ahead_of_a_store_elsewhere() {
    let (mut builder, [checked, other]) = Builder::new([Repr::Reference, Repr::Reference]);
    builder.null_check(checked, &[other]);
    let one = builder.int(1);
    builder.store(Storage::I32, other, DATA, None, one);
    let result = builder.load(Storage::I32, checked, DATA, None);
    check(&builder.finish(result), &[vec![0, object(1)], vec![object(1), object(1)]]);
}

#[test]
fn the_write_barrier_reports_the_object_and_the_slot() {
    for (is_compressed, is_element) in [(false, false), (false, true), (true, false), (true, true)] {
        let (mut builder, [mut base, index]) = Builder::new([Repr::Reference, Repr::Int]);
        if is_compressed {
            base = builder.load_reference(base, NEXT);
        }
        let operands: &[_] = if is_element { &[base, index] } else { &[base] };
        let slot = access(Storage::Compressed, DATA, is_element.then_some(index));
        builder.node(Op::WriteBarrier(slot), Repr::None, operands);
        check(&builder.finish(index), &[vec![object(0), 2], vec![object(1), 3]]);
    }
}

#[test]
fn instances_are_allocated_inline_until_the_buffer_is_full() {
    let (mut builder, [count, first]) = Builder::new([Repr::Int, Repr::Reference]);
    let last = builder.counted_loop(count, &[first], |builder, index, previous| {
        let op = Op::NewInstance { class: ClassId(0x0fff_ffc0), size: 64, holds_pairs: false };
        let new = builder.safepoint(op, Repr::Reference, &[], &[index, previous[0]]);
        builder.store(Storage::I32, previous[0], DATA, None, index);
        vec![new]
    });
    check(&builder.finish(last[0]), &[vec![4, object(0)], vec![7, object(0)]]);
}

#[test]
fn arrays_of_any_length() {
    const HUB: u64 = 0x12_3440;
    let lengths = [0, 1, 4, 5, 29, 30, 31, 61, 62, 244, 245, 1 << 20, 1 << 31, u32::MAX.into()];
    for element in [Kind::Byte, Kind::Char, Kind::Reference, Kind::Long] {
        let (mut builder, [hub, length]) = Builder::new([Repr::Long, Repr::Int]);
        let array = builder.safepoint(Op::NewArray(element), Repr::Reference, &[hub, length], &[length]);
        check(&builder.finish(array), &lengths.map(|length| vec![HUB, length]));
        for length in lengths {
            let (mut builder, []) = Builder::new([]);
            let operands = [builder.constant(Repr::Long, HUB), builder.constant(Repr::Int, length)];
            let array = builder.safepoint(Op::NewArray(element), Repr::Reference, &operands, &[]);
            check(&builder.finish(array), &[vec![]]);
        }
    }
}
