//! Where a call that follows a method's `Convention` meets code that takes only references.

use super::deoptimize;
use super::stub::Stub;
use super::virtual_objects::check_budget;
use crate::arch::convention::{ArgumentPlaces, Registers};
use crate::arch::stubs::Outcome;
use crate::frames::Frame;
use crate::frames::described::{compiled, symbols};
use crate::jit::{Convention, parts};
use crate::lang::vectors;
use crate::{Class, Handle, Method, Obj, Result, Thread};
use longship_classfile::Kind;
use longship_codegen::arguments::ArgumentPlace;
use longship_compiler::interface::{Dispatch, TrapReason};
use longship_compiler::ir::Storage;
use std::sync::atomic::Ordering::Relaxed;

fn convention_of(method: &Method) -> Convention<'_> {
    method.convention().expect("the compiler has been given it")
}

/// Gives a new value object its fields.
fn fill_in(value: Obj<'_>, mut next: impl FnMut(Kind) -> u64) -> u64 {
    for part in parts::of(value.class()) {
        // SAFETY: the object is new and has this part, and no safepoint has passed since the fields were sent.
        unsafe { value.initialize(part.offset, Storage::of(part.kind()), next(part.kind())) };
    }
    value.address() as u64
}

/// An object for the vector that the stub has found in a register.
fn box_register(thread: &Thread, class: &Class, register: u8) -> u64 {
    let bytes = &thread.shared().vectors[usize::from(register)];
    vectors::box_at_once(thread, class, |index| bytes[index].load(Relaxed)).address() as u64
}

fn is_mark(thread: &Thread, bits: u64, class: &Class) -> bool {
    bits == class.mirror(thread).address() as u64
}

/// Serves `StubCall::BufferArguments`: puts the values on the heap, and goes on as an ordinary call.
pub(super) fn buffer_arguments(thread: &mut Thread, stub: Stub) -> Result<Outcome> {
    let frame = stub.caller(thread);
    let (code, site) = (compiled(&frame), compiled(&frame).site(frame.offset()).unpack());
    let (named, dispatch) = site.scalarized.expect("only such a call gets here");
    let named = symbols(&frame).method(named);
    // The method has no frame yet to keep its class.
    let selected = match dispatch {
        Dispatch::Interface => super::calls::receiver_class(thread, stub).select(named).map(Method::keep),
        Dispatch::Direct | Dispatch::Virtual(_) => Ok(stub.method().keep()),
    };
    let method = &selected.map_err(|fault| fault.throw(thread))?;
    let references = buffer(thread, stub, named);
    if !is_worth_waiting_for(thread, method) {
        deoptimize::record_failed_speculation(&frame, &site, TrapReason::Convention);
        code.invalidate("a callee takes only references");
    }
    for (place, object) in references {
        let address = object.get(thread).address() as u64;
        // SAFETY: the call has this argument.
        stub.with(|registers| unsafe { registers.set_argument(stub.return_slot(), place, address) });
    }
    // SAFETY: the ordinary arguments are in place, and the method never looks at the others.
    Ok(unsafe { stub.enter(thread, method, stub.return_slot()) })
}

/// Returns the objects among the ordinary arguments, which the collector would not find in their places.
fn buffer(thread: &Thread, stub: Stub, named: &Method) -> Vec<(ArgumentPlace, Handle)> {
    let mut places = ArgumentPlaces::default();
    let mut next = |kind| {
        let place = places.next(kind);
        // SAFETY: the places are taken in the order of the call's arguments.
        (kind, place, stub.with(|registers| unsafe { registers.argument(place) }))
    };
    let mut arguments: Vec<_> = named.argument_kinds().map(&mut next).collect();
    for (index, class) in convention_of(named).parameters {
        let bits = &mut arguments[index].2;
        let has_come_as_fields = is_mark(thread, *bits, class);
        if has_come_as_fields {
            check_budget(thread, stub);
        }
        if vectors::form_of(class).is_some() {
            let ArgumentPlace::FloatRegister(register) = next(Kind::Double).1 else {
                unreachable!("a vector is in a register")
            };
            if has_come_as_fields {
                *bits = box_register(thread, class, register);
            }
        } else if has_come_as_fields {
            *bits = fill_in(thread.new_object_at_once(class, 0), |kind| next(kind).2);
        } else {
            parts::of(class).iter().for_each(|part| _ = next(part.kind()));
        }
    }
    arguments.retain(|argument| argument.0 == Kind::Reference);
    // SAFETY: no safepoint has passed since the call.
    let hold = |(_, place, bits)| Some((place, unsafe { thread.handle_to_address(bits as usize) }?));
    arguments.into_iter().filter_map(hold).collect()
}

/// Whether the method has, or may come to have, a scalarized entry. It may ask for one, which may reach a safepoint.
fn is_worth_waiting_for(thread: &mut Thread, method: &Method) -> bool {
    match method.latest().version.get() {
        // SAFETY: only the queue of compilations holds on to the version, and it forgets those of dead classes.
        Some(version) => crate::vm().jit.policy.count_buffered_call(thread, unsafe { crate::class::unbound(version) }),
        None => !method.is_native(),
    }
}

/// Puts a result on the heap that has come as its fields to a frame that is to deoptimize.
pub(super) fn buffer_result(thread: &Thread, stub: Stub, frame: &Frame) {
    let named = compiled(frame).site(frame.offset()).unpack().scalarized;
    let class = named.and_then(|(method, _)| convention_of(symbols(frame).method(method)).result);
    let result = stub.with(|registers| *registers.result(Kind::Reference));
    if let Some(class) = class.filter(|class| is_mark(thread, result, class)) {
        if vectors::form_of(class).is_some() {
            return stub.set_result(Kind::Reference, box_register(thread, class, 0));
        }
        let mut next_place = longship_codegen::convention::result_field_places::<Registers>();
        let next = |kind: Kind| {
            let bits = stub.with(|registers| registers.register(next_place(kind.is_float())));
            if kind == Kind::Reference { crate::heap::encoding().decompress(bits as u32) as u64 } else { bits }
        };
        stub.set_result(Kind::Reference, fill_in(thread.new_object_at_once(class, 0), next));
    }
}
