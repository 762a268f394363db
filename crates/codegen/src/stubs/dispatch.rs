//! Stubs that stand between a call and its callee. They leave the arguments alone and end in a jump.

use super::{Dispatchers, LinkerOffsets, StubAssembler, Stubs, into_bytes};
use crate::Width::{W32, W64};
use crate::arguments::ArgumentPlace;
use crate::assembler::Operations;
use crate::assembler::Register::{Callee, Class, Numbered, Preserved, Profile, Record};
use crate::assembler::{Address, Register, Relation, Test, compare};
use crate::convention::CallingConvention;
use longship_abi::{ImplicitException, StubCall, edge, hub, method_cell, profile};
use longship_classfile::BinaryOp;

/// A search for the hub `supertype` in the secondary table of the hub `class`.
#[derive(Copy, Clone)]
pub(super) struct Probe {
    pub class: Register,
    pub supertype: Register,
    pub entry: Register,
    pub scratch: Register,
}

const FOR_INTERFACE: Probe = Probe { class: Class, supertype: Record, entry: Preserved(0), scratch: Preserved(1) };

impl Probe {
    /// Answers whether it is there, and then leaves `entry` pointing at it.
    pub fn search(self, code: &mut impl StubAssembler) {
        self.load_hash(code);
        let next = code.here();
        self.compare_entry(code);
        let found = code.skip_if(Test::Answer(true));
        code.integer(BinaryOp::Add, W32, self.scratch, hub::SECONDARY_ENTRY_SIZE as i32);
        code.jump_if(compare(W32, Address::based(self.entry, 0), Relation::NotEqual, 0), next);
        code.answer(W32, self.supertype, 0);
        code.land(found);
    }

    fn load_hash(self, code: &mut impl StubAssembler) {
        code.add_window_base(self.supertype);
        code.load(W32, self.scratch, Address::based(self.supertype, hub::NAME_HASH));
    }

    /// Points `entry` at the place for the hash in `scratch`, and answers whether the supertype is there.
    fn compare_entry(self, code: &mut impl StubAssembler) {
        code.integer(BinaryOp::And, W32, self.scratch, Address::based(self.class, hub::SECONDARY_MASK));
        code.load(W32, self.entry, Address::based(self.class, hub::SECONDARY_TABLE));
        code.integer(BinaryOp::Add, W32, self.entry, self.scratch);
        code.add_window_base(self.entry);
        code.answer(W32, self.supertype, Address::based(self.entry, 0));
    }
}

fn receiver<M: StubAssembler>() -> Register {
    Numbered(M::Convention::INTEGERS[0])
}

/// Goes to the method whose cell is in `Callee`.
fn enter_method<M: StubAssembler>(code: &mut M) {
    code.jump_through(Address::based(Callee, method_cell::ENTRY));
}

/// The same by the entry that the profile of a tier-0 caller names.
fn enter_method_from_baseline<M: StubAssembler>(code: &mut M) {
    code.load(W32, Class, Address::based(Profile, profile::CALLEE_ENTRY));
    code.jump_through(Address::sum(Callee, Class));
}

/// Enters the callee's tier-0 code with the profile that it has for this call, if that is being traced too.
fn follow_edge(code: &mut impl StubAssembler, add_edge: u32) {
    const _: () = assert!(edge::NEXT == 0 && method_cell::ENTRY == 0);
    let of_edge = |offset| Address::based(Class, offset);
    code.load_return_address(Record);
    code.load_address(Class, Address::based(Profile, profile::FIRST_EDGE));
    let next = code.here();
    code.load(W32, Class, of_edge(edge::NEXT));
    code.jump_if(compare(W32, Class, Relation::Equal, 0), add_edge);
    code.add_window_base(Class);
    code.jump_if(compare(W32, Record, Relation::NotEqual, of_edge(edge::RETURN_ADDRESS)), next);
    code.jump_if(compare(W32, Callee, Relation::NotEqual, of_edge(edge::CELL)), next);
    code.load_acquire(Profile, of_edge(edge::BASE));
    let has_no_profile = code.skip_if(compare(W32, Profile, Relation::Equal, 0));
    code.add_window_base(Profile);
    let callee_entry = Address::based(Profile, profile::CALLEE_ENTRY);
    let is_not_traced = code.skip_if(compare(W32, callee_entry, Relation::Equal, method_cell::ENTRY as i32));
    code.load_metadata(Class, of_edge(edge::ENTRY));
    code.jump_through(Class);
    code.land(has_no_profile);
    code.land(is_not_traced);
    enter_method(code);
}

/// Emits the dispatchers. `stubs` has the transitions already; `base` is the code's address.
pub(super) fn emit<M: StubAssembler>(code: &mut M, base: u32, stubs: &mut Stubs) {
    stubs.dispatchers = emit_dispatchers(code, base, stubs, enter_method);
    stubs.baseline_dispatchers = emit_dispatchers(code, base, stubs, enter_method_from_baseline);
    stubs.invoke_interface = base + code.begin_stub();
    select_by_interface(code, stubs.entry(StubCall::SelectMethod) - base, true, enter_method);
    stubs.invoke_interface_scalarized = base + code.begin_stub();
    select_by_interface(code, stubs.entry(StubCall::BufferArguments) - base, true, |code| {
        code.jump_through(Address::based(Callee, method_cell::SCALARIZED_ENTRY))
    });
    stubs.follow_edge = base + code.here();
    follow_edge(code, stubs.entry(StubCall::AddEdge) - base);
}

fn emit_dispatchers<M: StubAssembler>(code: &mut M, base: u32, stubs: &Stubs, enter_method: fn(&mut M)) -> Dispatchers {
    let offset_of = |call| stubs.entry(call) - base;
    let wrong_receiver = code.here();
    code.store(W64, Address::argument(0), Record);
    code.jump(offset_of(StubCall::WrongReceiver));

    let check_receiver = |code: &mut M| {
        let start = base + code.begin_stub();
        let is_null = compare(W64, receiver::<M>(), Relation::Equal, 0);
        code.jump_if(is_null, offset_of(StubCall::Throw(ImplicitException::NullPointer)));
        let unchecked = code.skip_if(compare(W32, Record, Relation::Equal, 0));
        code.load_hub(Class, receiver::<M>());
        FOR_INTERFACE.search(code);
        code.jump_if(Test::Answer(false), wrong_receiver);
        code.land(unchecked);
        start
    };

    let direct = check_receiver(code);
    let without_receiver = base + code.here();
    enter_method(code);

    let by_vtable = check_receiver(code);
    code.load_hub(Class, receiver::<M>());
    code.load(W32, Callee, Address::based(Callee, method_cell::DISPATCH_INDEX));
    code.load_metadata(Callee, Address { shift: 2, ..Address::sum(Class, Callee) }.displaced(hub::VTABLE as i32));
    enter_method(code);

    let by_interface = check_receiver(code);
    let by_interface_unchecked = base + code.here();
    select_by_interface(code, offset_of(StubCall::SelectMethod), false, enter_method);
    Dispatchers { without_receiver, direct, by_vtable, by_interface, by_interface_unchecked }
}

/// Replaces the interface method's cell in `Callee` by the entry for it in the receiver's itable and enters that, or else goes to
/// `select`. The first probe nearly always finds the interface, and then no jump is taken before the last.
fn select_by_interface<M: StubAssembler>(code: &mut M, select: u32, fills_cache: bool, enter: fn(&mut M)) {
    const HOLDER: Address = Address::based(Callee, method_cell::HOLDER);
    let Probe { entry, scratch, .. } = FOR_INTERFACE;
    code.load_hub(Class, receiver::<M>());
    code.load(W32, Record, HOLDER);
    FOR_INTERFACE.load_hash(code);
    FOR_INTERFACE.compare_entry(code);
    let is_elsewhere = code.skip_if(Test::Answer(false));

    let found = code.here();
    code.load(W32, entry, Address::based(entry, 4));
    code.integer(BinaryOp::And, W32, entry, !hub::HAS_DISPLACED as i32);
    code.add_window_base(entry);
    code.load(W32, scratch, Address::based(Callee, method_cell::DISPATCH_INDEX));
    code.load(W32, entry, Address { shift: 2, ..Address::sum(entry, scratch) });
    code.jump_if(compare(W32, entry, Relation::Equal, 0), select);
    if fills_cache {
        fill_interface_cache(code, entry, scratch);
    }
    code.load_metadata(Callee, entry);
    enter(code);

    code.land(is_elsewhere);
    code.load(W32, Record, HOLDER);
    FOR_INTERFACE.search(code);
    code.jump_if(Test::Answer(true), found);
    code.jump(select);
}

/// For the hub in `Class` and the interface's method in `Callee`. An entry that is taken stays, so that threads do not fight over it.
fn fill_interface_cache(code: &mut impl StubAssembler, implementation: Register, index: Register) {
    let entry = Address { shift: 3, ..Address::sum(Class, index) }.displaced(-(hub::INTERFACE_CACHE_SIZE as i32));
    code.load(W32, index, Callee);
    code.integer(BinaryOp::Mul, W32, index, hub::INTERFACE_CACHE_FACTOR as i32);
    code.integer(BinaryOp::Ushr, W32, index, hub::INTERFACE_CACHE_SHIFT as i32);
    let is_taken = code.skip_if(compare(W32, entry, Relation::NotEqual, 0));
    code.load(W32, Record, implementation);
    code.integer(BinaryOp::Shl, W64, Record, 32);
    code.load(W32, Callee, Callee);
    code.integer(BinaryOp::Or, W64, Record, Callee);
    code.store(W64, entry, Record);
    code.land(is_taken);
}

/// The code of `MethodHandle.invokeBasic`, which can go anywhere.
pub fn invoke_basic<M: StubAssembler>(offsets: LinkerOffsets, stubs: &Stubs) -> Vec<u8> {
    let mut code = M::for_stubs(stubs.window_base);
    code.load(W32, Callee, Address::based(receiver::<M>(), offsets.form));
    for offset in [offsets.form_entry, offsets.target] {
        code.decompress(Callee, stubs.encoding);
        code.load(W32, Callee, Address::based(Callee, offset));
    }
    code.add_window_base(Callee);
    enter_method(&mut code);
    into_bytes(code)
}

/// The code of the `MethodHandle.linkTo…` methods whose last argument, the `MemberName`, is at `member`. The callee
/// takes the others where they are, and never looks at that one. A `dispatcher` takes the place of the member's own.
pub fn link_to_member<M: StubAssembler>(
    offsets: LinkerOffsets,
    member: ArgumentPlace,
    dispatcher: Option<u32>,
    stubs: &Stubs,
) -> Vec<u8> {
    let mut code = M::for_stubs(stubs.window_base);
    load_reference(&mut code, member);
    code.load_metadata(Callee, Address::based(Class, offsets.target));
    match dispatcher {
        Some(dispatcher) => code.load_known_metadata(Class, dispatcher),
        None => code.load_metadata(Class, Address::based(Class, offsets.dispatcher)),
    }
    code.load_constant(Record, 0);
    code.jump_through(Class);
    into_bytes(code)
}

/// The code of `MethodHandle.linkToNative`. Its last argument, at `entry_point`, has a wrapper's address at `offset`.
pub fn link_to_native<M: StubAssembler>(entry_point: ArgumentPlace, offset: u32) -> Vec<u8> {
    let mut code = M::for_stubs(0);
    load_reference(&mut code, entry_point);
    code.jump_through(Address::based(Class, offset));
    into_bytes(code)
}

/// Loads an argument into `Class`.
fn load_reference<M: StubAssembler>(code: &mut M, argument: ArgumentPlace) {
    match argument {
        ArgumentPlace::Register(number) => code.load(W64, Class, Numbered(number)),
        ArgumentPlace::Stack(index) => code.load(W64, Class, Address::stack(M::Convention::PUSHED_BY_CALL + 8 * index)),
        ArgumentPlace::FloatRegister(_) => panic!("the argument is a reference"),
    }
}
