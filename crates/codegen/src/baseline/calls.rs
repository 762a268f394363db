//! The template of the invoke instructions.

use super::{ClassRecord, LINK_DISPATCHER, LINK_EXTRA, Link, MacroAssembler, Translator};
use crate::Width::{W32, W64};
use crate::arguments::{ArgumentPlace, ArgumentPlaces};
use crate::assembler::Register::{Callee, Class, First, Numbered, Profile, Record};
use crate::assembler::{Address, Operations, Register};
use crate::convention::CallingConvention;
use longship_abi::{Dispatch, SiteState, hub, profile};
use longship_classfile::{FieldType, InvokeKind, Kind, Position};

impl<M: MacroAssembler> Translator<'_, M> {
    pub(super) fn invoke(&mut self, kind: InvokeKind, index: u16, argument_slots: u16, result: Kind) {
        let link = self.linker.link(self.position);
        let record = self.linker.profile_record(self.position);
        let takes_appendix = self.linker.takes_appendix(self.position);
        let receiver = Numbered(M::Convention::INTEGERS[0]);
        self.flush();
        if let Link::Later(link) = link {
            self.await_link(link);
            self.code.copy(Callee, First);
        }
        self.profile_arguments(Some(self.position), self.below_top(argument_slots.into()));
        let appendix_place = self.pass_arguments(kind, index, argument_slots);
        if takes_appendix {
            self.pass_appendix(link, appendix_place);
        }
        if kind.has_receiver() {
            self.code.check_null(receiver);
        }
        self.increment_record(record);
        let is_dispatched = matches!(kind, InvokeKind::Virtual | InvokeKind::Interface) && !takes_appendix;
        if is_dispatched && !matches!(link, Link::Known(link) if link.dispatch == Dispatch::Direct) {
            self.profile_type(receiver, record + profile::COUNT_SIZE);
        }
        self.dispatch(link, kind.has_receiver() && !takes_appendix);
        self.record_site(SiteState::During);
        self.load_slot(Profile, self.frame.profile_base());
        if let Some(&ClassRecord { slot: None, offset }) = self.linker.class_records(Some(self.position)).last() {
            self.code.load(W64, Class, First);
            self.profile_class(offset);
        }
        if result.is_float() {
            self.code.store_float(First, 0);
        }
        self.push_result(result);
    }

    /// Makes the call itself. A link that was not known has left its value in `Callee`.
    fn dispatch(&mut self, link: Link, depends_on_receiver: bool) {
        match link {
            Link::Known(link) if link.extra != 0 && depends_on_receiver => {
                self.code.load_known_metadata(Callee, link.value);
                self.code.load_constant(Record, link.extra.into());
                self.code.call_address(self.stubs.baseline_dispatchers.entry(link.dispatch, true));
            }
            Link::Known(link) => match link.dispatch {
                Dispatch::Direct => {
                    self.code.load_known_metadata(Callee, link.value);
                    self.call_method_cell();
                }
                // Profiling has left the receiver's hub in `Class`.
                Dispatch::Virtual(index) => {
                    self.code.load_metadata(Callee, Address::based(Class, hub::VTABLE + 4 * index));
                    self.call_method_cell();
                }
                Dispatch::Interface => {
                    self.code.load_known_metadata(Callee, link.value);
                    self.code.call_address(self.stubs.baseline_dispatchers.by_interface_unchecked);
                }
            },
            Link::Later(record) if depends_on_receiver => {
                self.code.add_window_base(Callee);
                let record = self.code.place_in_window(record, Class);
                self.code.load(W32, Record, record.displaced(LINK_EXTRA as i32));
                self.code.call_through(record.displaced(LINK_DISPATCHER as i32));
            }
            Link::Later(_) => {
                self.code.add_window_base(Callee);
                self.call_method_cell();
            }
        }
    }

    /// Calls the method whose cell is in `Callee`, at the entry that this frame's profile names.
    fn call_method_cell(&mut self) {
        self.code.load(W32, Class, Address::based(Profile, profile::CALLEE_ENTRY));
        self.code.call_through(Address::sum(Callee, Class));
    }

    /// Fills the class records of the arguments, whose first is at this offset in the frame. Spares `Callee`.
    pub(super) fn profile_arguments(&mut self, at: Option<Position>, first: u32) {
        for index in 0..self.linker.class_records(at).len() {
            if let ClassRecord { slot: Some(slot), offset } = self.linker.class_records(at)[index] {
                self.load_slot(Class, first + self.frame.slot(slot.into()) - self.frame.slot(0));
                self.profile_class(offset);
            }
        }
    }

    /// Enters the reference in `Class` in the class record at this offset.
    fn profile_class(&mut self, record: u32) {
        self.code.load_address(Record, Address::based(Profile, record));
        self.code.call_address(self.stubs.baseline.profile_class);
    }

    /// Enters a reference in the type record at this offset. Leaves its hub, or 0, in `Class`.
    pub(super) fn profile_type(&mut self, reference: Register, record: u32) {
        self.code.load(W64, Class, reference);
        self.code.load_address(Record, Address::based(Profile, record));
        self.code.call_address(self.stubs.baseline.profile_type);
    }

    /// Pops the arguments into their places, sparing `Callee`. Returns the place of one more reference.
    fn pass_arguments(&mut self, kind: InvokeKind, index: u16, argument_slots: u16) -> ArgumentPlace {
        self.operands.depth -= u32::from(argument_slots);
        let mut places = ArgumentPlaces::<M::Convention>::default();
        let mut slot = self.operands.depth;
        let parameters = self.linker.descriptor(index).parameters().map(FieldType::kind);
        for kind in kind.has_receiver().then_some(Kind::Reference).into_iter().chain(parameters) {
            self.pass(places.next(kind), Address::stack(self.frame.operand(slot)));
            slot += u32::from(kind.slots());
        }
        places.next(Kind::Reference)
    }

    fn pass_appendix(&mut self, link: Link, place: ArgumentPlace) {
        let cell = match link {
            Link::Known(link) => self.code.place_in_window(link.extra, Class),
            Link::Later(record) => {
                self.code.load_from_window(W32, Class, record + LINK_EXTRA);
                self.code.add_window_base(Class);
                Address::based(Class, 0)
            }
        };
        self.pass(place, cell);
    }

    fn pass(&mut self, place: ArgumentPlace, value: Address) {
        match place {
            ArgumentPlace::Register(number) => self.code.load(W64, Numbered(number), value),
            ArgumentPlace::FloatRegister(number) => self.code.load_float(number, value),
            ArgumentPlace::Stack(index) => {
                self.code.load(W64, Class, value);
                self.store_slot(8 * index, Class);
            }
        }
    }
}
