//! Calls, and the fast paths that fall back on the runtime: polls, locks, allocation and the write barrier.

use super::LabelAssembler;
use super::{Catcher, Emit, PendingSite};
use crate::Width::{W32, W64};
use crate::assembler::Operations;
use crate::assembler::Register::{Callee, First, Numbered, StackPointer};
use crate::assembler::{Address, Label, Relation, compare};
use crate::convention::CallingConvention;
use crate::fast_paths;
use crate::fast_paths::{Locking, Padding, Size};
use crate::machine::{Allocation, Call, Elements, Instruction, Lock, OnException, Room, Safepoint, Source};
use longship_abi::{RuntimeCall, method_cell, thread};
use longship_compiler::interface::{Metadata, Stub};

/// A rarer interface call takes the stub, for its size.
const MIN_CACHED_FREQUENCY: f32 = 0.01;

type Registers<E> = <<E as Emit>::Instruction as Instruction>::Convention;

pub(super) fn call_method<E: Emit>(emitter: &mut E, call: Call) {
    let (entry, stub) = match call.safepoint.site.scalarized {
        None => (method_cell::ENTRY, Stub::InvokeInterface),
        Some(_) => (method_cell::SCALARIZED_ENTRY, Stub::InvokeInterfaceScalarized),
    };
    let is_frequent = call.safepoint.site.call.is_some_and(|it| it.frequency >= MIN_CACHED_FREQUENCY);
    match call.cell {
        Source::Metadata(Metadata::MethodCell(method)) if call.is_interface && is_frequent => {
            emitter.call_through_interface_cache(method, entry, stub)
        }
        cell => {
            if let Source::Metadata(cell) = cell {
                emitter.load_metadata(Registers::<E>::number(Callee), cell);
            }
            if call.is_interface { emitter.assembler().call_stub(stub) } else { emitter.call_entry(entry) }
        }
    }
    match call.on_exception {
        OnException::Unwind => add_site(emitter, call.safepoint, Catcher::Caller),
        OnException::Deoptimize => add_site(emitter, call.safepoint, Catcher::TierZero),
        OnException::Catch(_) => {
            let (normal, handler) = (emitter.successor(0), emitter.successor(1));
            let landing = emitter.out_of_line(move |emitter| {
                emitter.assembler().load(W64, Numbered(Registers::<E>::CAUGHT_EXCEPTION), First);
                emitter.assembler().jump(handler);
            });
            add_site(emitter, call.safepoint, Catcher::Handler(landing));
            emitter.mark_handler(landing);
            emitter.go_to(normal);
        }
    }
}

pub(super) fn call_runtime(emitter: &mut impl Emit, call: RuntimeCall, safepoint: Option<Box<Safepoint>>) {
    emitter.before_stub();
    emitter.assembler().call_stub(Stub::Runtime(call));
    if let Some(safepoint) = safepoint {
        add_site(emitter, safepoint, if call == RuntimeCall::EntryPoll { Catcher::Caller } else { Catcher::TierZero });
    }
    if call != RuntimeCall::Deoptimize {
        emitter.after_stub();
    }
}

/// Describes the call that was just emitted.
fn add_site(emitter: &mut impl Emit, safepoint: Box<Safepoint>, on_exception: Catcher) {
    let return_address = emitter.assembler().here();
    emitter.emission().sites.push(PendingSite { return_address, safepoint, on_exception });
}

/// Emits a fast path, which gets the start of the slow one. Both go on after it.
fn with_slow_path<E: Emit>(
    emitter: &mut E,
    slow_path: impl FnOnce(&mut E) + 'static,
    fast_path: impl FnOnce(&mut E, Label),
) {
    let done = emitter.assembler().label();
    let slow = emitter.out_of_line(move |emitter| {
        slow_path(emitter);
        emitter.assembler().jump(done);
    });
    fast_path(emitter, slow);
    emitter.assembler().bind(done);
}

pub(super) fn poll(emitter: &mut impl Emit, call: RuntimeCall, safepoint: Box<Safepoint>) {
    let is_wanted = compare(W64, StackPointer, Relation::Below, Address::thread(thread::POLL_LIMIT));
    with_slow_path(
        emitter,
        move |emitter| call_runtime(emitter, call, Some(safepoint)),
        |emitter, slow| emitter.assembler().jump_on(is_wanted, slow),
    );
}

pub(super) fn allocate<E: Emit>(emitter: &mut E, allocation: Allocation) {
    let Allocation { result, scratch, hub, fixed_size, elements, room, safepoint } = allocation;
    let (size, length) = match elements {
        None => (Size::Fixed(fixed_size), None),
        Some(Elements { length: Source::Immediate(length), shift }) => {
            (Size::Fixed(fixed_size + ((length as u32) << shift)), Some(length.into()))
        }
        Some(Elements { length: Source::Register(length), shift }) => {
            (Size::Array { base: fixed_size, length: length.numbered(), shift }, Some(length.numbered().into()))
        }
        Some(_) => unreachable!("a length is in a register or constant"),
    };
    let size = if let Room::ForGroup(size) = room { Size::Fixed(size) } else { size };
    let padding = if let Room::ForPairs = room { Padding::ForPairs } else { Padding::None };
    let (object, alignment) = (result.numbered(), emitter.emission().encoding.alignment());
    let fast_path = fast_paths::Allocation { object, scratch: scratch.numbered(), size, alignment, padding };
    let initialize = |emitter: &mut E| {
        match hub {
            Source::Register(hub) => fast_path.make_header(emitter.assembler(), hub.numbered()),
            Source::Metadata(Metadata::Hub(class)) => emitter.load_header(scratch.register(), class),
            _ => unreachable!("a hub is in a register or constant"),
        }
        fast_path.initialize(emitter.assembler(), length);
    };
    if let Room::Behind(address) = room {
        emitter.assembler().load_address(object, address.allocated());
        return initialize(emitter);
    }

    let call = match (&safepoint, room, elements) {
        (None, ..) => RuntimeCall::NewDeferred,
        (_, Room::ForGroup(_), _) => RuntimeCall::NewGroup,
        (.., None) => RuntimeCall::NewInstance,
        _ => RuntimeCall::NewArray,
    };
    let slow_path = move |emitter: &mut E| {
        emitter.store(W64, Address::argument(0), hub);
        if let Some(elements) = elements {
            emitter.store(W64, Address::argument(1), elements.length);
        }
        if let RuntimeCall::NewDeferred | RuntimeCall::NewGroup = call {
            let Size::Fixed(size) = size else { unreachable!("only constant sizes are deferred or grouped") };
            emitter.store(W64, Address::argument(2), Source::Immediate(size as i32));
        }
        call_runtime(emitter, call, safepoint);
        emitter.assembler().load(W64, object, Address::RESULT);
    };
    with_slow_path(emitter, slow_path, |emitter, slow| {
        fast_path.reserve(emitter.assembler(), |assembler, test| assembler.jump_on(test, slow));
        emitter.assembler().load(W64, scratch.numbered(), Address::thread(thread::PREFETCH_DISTANCE));
        emitter.prefetch(result.register(), scratch.register());
        initialize(emitter);
    });
}

pub(super) fn lock<E: Emit>(emitter: &mut E, Lock { object, result, scratch, safepoint }: Lock) {
    let is_entering = safepoint.is_some();
    let slow_path = move |emitter: &mut E| {
        emitter.assembler().store(W64, Address::argument(0), object.numbered());
        if is_entering {
            call_runtime(emitter, RuntimeCall::MonitorEnter, safepoint);
        } else {
            call_runtime(emitter, RuntimeCall::MonitorExit, None);
            emitter.assembler().load(W32, result.numbered(), Address::RESULT);
        }
    };
    let fast_path = Locking { object: object.numbered(), count: scratch.numbered(), new_header: result.numbered() };
    with_slow_path(emitter, slow_path, |emitter, slow| {
        if is_entering {
            fast_path.lock(emitter.assembler(), |assembler, test| assembler.jump_on(test, slow));
        } else {
            fast_path.unlock(emitter.assembler(), |assembler, test| assembler.jump_on(test, slow));
            emitter.assembler().load_constant(result.numbered(), 1);
        }
    });
}

pub(super) fn write_barrier<E: Emit>(emitter: &mut E, object: Address, slot: Address) {
    let slow_path = move |emitter: &mut E| {
        // A register is borrowed here so that the fast path need not keep one free.
        let assembler = emitter.assembler();
        assembler.store(W64, Address::RESULT, First);
        for (index, address) in [(0, object), (1, slot)] {
            assembler.load_address(First, address);
            assembler.store(W64, Address::argument(index), First);
            assembler.load(W64, First, Address::RESULT);
        }
        call_runtime(emitter, RuntimeCall::WriteBarrier, None);
    };
    with_slow_path(emitter, slow_path, |emitter, slow| {
        emitter.assembler().jump_on(fast_paths::needs_write_barrier(object), slow)
    });
}
