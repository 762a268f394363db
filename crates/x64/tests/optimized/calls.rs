//! Entries, calls, exceptions and reference maps.

use crate::builder::Builder;
use crate::check;
use crate::native::Memory;
use crate::sandbox::compile;
use crate::world::{DATA, NEXT, THROWING_ARGUMENT, object};
use longship_compiler::interface::{Constant, Metadata, MethodId, ObjectId, RuntimeCall};
use longship_compiler::ir::Effects;
use longship_compiler::ir::{BinaryOp, Conversion, Linkage, NodeId, OnException, Op, Repr, Storage};
use longship_x64::cpu::Cpu;
use longship_x64::optimized::generate;

pub fn call(
    builder: &mut Builder,
    on_exception: OnException,
    result: Repr,
    arguments: &[NodeId],
    live: &[NodeId],
) -> NodeId {
    let cell = Metadata::MethodCell(MethodId(Memory::current().method_cell() as u32));
    let cell = builder.floating(Op::Constant(Constant::Metadata(cell)), Repr::Long, &[], None);
    builder.safepoint(Op::Call(Linkage::Cell, on_exception, Effects::Any), result, &[&[cell], arguments].concat(), live)
}

pub fn object_constant(builder: &mut Builder) -> NodeId {
    let object = ObjectId(Memory::current().root_cell() as u32);
    builder.floating(Op::Constant(Constant::Object(object)), Repr::Reference, &[], None)
}

#[test]
fn arguments_overflow_to_the_stack_in_both_directions() {
    let kinds = [Repr::Int, Repr::Double, Repr::Reference, Repr::Float, Repr::Long];
    let reprs: [Repr; 25] = std::array::from_fn(|index| kinds[index % kinds.len()]);
    let arguments = reprs.iter().zip(1..).map(|(&repr, n)| if repr == Repr::Reference { object(n % 8) } else { n });
    let cases = [arguments.collect()];
    for result in kinds {
        let (mut builder, mut parameters) = Builder::new(reprs);
        builder.safepoint(Op::EntryPoll, Repr::None, &[], &parameters);
        parameters.reverse();
        let result = call(&mut builder, OnException::Unwind, result, &parameters, &parameters[10..]);
        check(&builder.finish(result), &cases);
    }
}

#[test]
fn the_cell_may_be_computed() {
    for linkage in [Linkage::Cell, Linkage::Interface] {
        let (mut builder, [receiver, cell]) = Builder::new([Repr::Reference, Repr::Long]);
        let op = Op::Call(linkage, OnException::Deoptimize, Effects::Any);
        let result = builder.safepoint(op, Repr::Int, &[cell, receiver, receiver], &[receiver]);
        let widened = builder.convert(Conversion::ZeroExtend, Repr::Long, result);
        check(&builder.finish(widened), &[vec![object(2), Memory::current().method_cell()]]);
    }
}

#[test]
fn a_handler_gets_the_exception_and_what_only_it_needs() {
    let (mut builder, [argument, kept]) = Builder::new([Repr::Int, Repr::Reference]);
    let result = call(&mut builder, OnException::Catch, Repr::Int, &[argument], &[]);
    let caller = builder.block;
    builder.start(&[caller], 0.9);
    let widened = builder.convert(Conversion::ZeroExtend, Repr::Long, result);
    builder.terminate(Op::Return, &[widened]);
    builder.start(&[caller], 0.1);
    let exception = builder.node(Op::CaughtException, Repr::Reference, &[]);
    builder.store(Storage::I32, kept, DATA, None, argument);
    builder.terminate(Op::Unwind, &[exception]);
    check(&builder.scheduled, &[vec![1, object(4)], vec![THROWING_ARGUMENT, object(4)]]);
}

#[test]
fn runtime_calls_pass_raw_bits() {
    let (mut builder, [left]) = Builder::new([Repr::Float]);
    let right = builder.constant(Repr::Float, (-2.5f32).to_bits().into());
    let remainder = builder.node(Op::Runtime(RuntimeCall::FloatRemainder), Repr::Float, &[left, right]);
    let result = builder.binary(BinaryOp::Add, left, remainder);
    check(&builder.finish(result), &[vec![7f32.to_bits().into()]]);
}

#[test]
fn on_stack_replacement_reads_its_buffer() {
    let (mut builder, []) = Builder::new([]);
    builder.scheduled.parameters.push(Repr::Long);
    let slots = [(2, Repr::Int), (3, Repr::Double), (5, Repr::Long), (15, Repr::Float)];
    let values = slots.map(|(slot, repr)| builder.node(Op::OsrValue(slot), repr, &[]));
    builder.safepoint(Op::EntryPoll, Repr::None, &[], &values);
    check(&builder.finish(values[2]), &[vec![object(3)]]);
}

#[test]
fn object_constants_are_listed_and_follow_their_cell() {
    let (mut builder, []) = Builder::new([]);
    let constant = object_constant(&mut builder);
    let before = builder.load(Storage::I32, constant, DATA, None);
    builder.safepoint(Op::Poll, Repr::None, &[], &[constant, before]);
    let scheduled = builder.finish(constant);
    assert_eq!(compile(&scheduled, Cpu::default()).objects, [ObjectId(Memory::current().root_cell() as u32)]);
    check(&scheduled, &[vec![]]);
}

#[test]
fn references_survive_collections_under_register_pressure() {
    let (mut builder, [first, count]) = Builder::new([Repr::Reference, Repr::Int]);
    let mut references = vec![first];
    for _ in 0..40 {
        references.push(builder.load_reference(*references.last().unwrap(), NEXT));
    }
    let sum = builder.counted_loop(count, &[count], |builder, _, sum| {
        let add_field = |sum, (index, &reference): (usize, _)| {
            match index % 10 {
                3 | 5 => _ = builder.safepoint(Op::Poll, Repr::None, &[], &[]),
                9 => _ = call(builder, OnException::Unwind, Repr::None, &[reference], &[]),
                _ => {}
            }
            let field = builder.load(Storage::I32, reference, DATA, None);
            builder.binary(BinaryOp::Add, sum, field)
        };
        vec![references.iter().enumerate().fold(sum[0], add_field)]
    });
    check(&builder.finish(sum[0]), &[vec![object(0), 3]]);
}

#[test]
fn a_dead_reference_leaves_the_maps() {
    let (mut builder, [reference]) = Builder::new([Repr::Reference]);
    call(&mut builder, OnException::Unwind, Repr::None, &[], &[]);
    let field = builder.load(Storage::I32, reference, DATA, None);
    call(&mut builder, OnException::Unwind, Repr::None, &[], &[]);
    let code = compile(&builder.finish(field), Cpu::default());
    assert_eq!(code.sites.iter().map(|site| site.references.len()).collect::<Vec<_>>(), [1, 0]);
}

#[test]
fn a_frame_too_large_for_the_entry_poll_is_declined() {
    let (mut builder, [value]) = Builder::new([Repr::Int]);
    let result = call(&mut builder, OnException::Unwind, Repr::Int, &[value; 2100], &[]);
    let bailout = generate(builder.finish(result), Default::default(), Cpu::default(), false).unwrap_err();
    assert!(bailout.0.contains("too large"), "{bailout:?}");
}
