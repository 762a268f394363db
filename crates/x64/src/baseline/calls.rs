//! The template of the invoke instructions.

use super::{ClassRecord, LINK_DISPATCHER, LINK_EXTRA, Link, SiteState, Translator};
use crate::buffer::{R10, R11, RBX, RDI, asm};
use crate::convention::{ArgumentPlace, ArgumentPlaces};
use dynasmrt::DynasmApi;
use longship_abi::{hub, profile};
use longship_classfile::{FieldType, InvokeKind, Kind, Position};
use longship_compiler::interface::Dispatch;

impl Translator<'_> {
    pub(super) fn invoke(&mut self, kind: InvokeKind, index: u16, argument_slots: u16, result: Kind) {
        let (link, record) = (self.linker.link(self.position), self.linker.profile_record(self.position));
        let takes_appendix = self.linker.takes_appendix(self.position);
        self.flush();
        if let Link::Later(link) = link {
            self.await_link(link);
        }
        self.profile_arguments(
            Some(self.position),
            self.frame.operand(self.operands.depth - u32::from(argument_slots)),
        );
        let appendix_place = self.pass_arguments(kind, index, argument_slots);
        if takes_appendix {
            self.pass_appendix(link, appendix_place);
        }
        if kind.has_receiver() {
            asm!(self.code; test eax, [rdi]);
        }
        self.increment_record(record);
        let is_dispatched = matches!(kind, InvokeKind::Virtual | InvokeKind::Interface) && !takes_appendix;
        if is_dispatched && !matches!(link, Link::Known(link) if link.dispatch == Dispatch::Direct) {
            self.profile_type(RDI, record + profile::COUNT_SIZE);
        }
        match link {
            Link::Known(link) if link.extra != 0 && !takes_appendix => {
                asm!(self.code; mov eax, link.value as i32; mov r10d, link.extra as i32);
                self.code.call_outside(self.stubs.baseline_dispatchers.entry(link.dispatch, true));
            }
            Link::Known(link) => match link.dispatch {
                Dispatch::Direct => {
                    asm!(self.code; mov eax, link.value as i32);
                    self.call_cell();
                }
                // Profiling has left the receiver's hub in `r11`.
                Dispatch::Virtual(index) => {
                    asm!(self.code; mov eax, [r11 + (hub::VTABLE + 4 * index) as i32]);
                    self.call_cell();
                }
                Dispatch::Interface => {
                    asm!(self.code; mov eax, link.value as i32);
                    self.code.call_outside(self.stubs.baseline_dispatchers.by_interface_unchecked);
                }
            },
            Link::Later(link) if kind.has_receiver() && !takes_appendix => {
                asm!(self.code; mov r10d, [link as i32 + LINK_EXTRA]; call QWORD [link as i32 + LINK_DISPATCHER]);
            }
            Link::Later(_) => self.call_cell(),
        }
        self.record_site(SiteState::During);
        self.code.load(RBX, self.frame.profile_base());
        if let Some(&ClassRecord { slot: None, offset }) = self.linker.class_records(Some(self.position)).last() {
            asm!(self.code; mov r11, rax; lea r10, [rbx + offset as i32]);
            self.code.call_outside(self.stubs.baseline.profile_class);
        }
        if result.is_float() {
            asm!(self.code; movq rax, xmm0);
        }
        self.push_result(result);
    }

    fn call_cell(&mut self) {
        asm!(self.code; mov r11d, [BYTE rbx + profile::CALLEE_ENTRY as i8]; call QWORD [rax + r11]);
    }

    /// Fills the class records of the arguments, whose first is at this offset in the frame. Spares `rax`.
    pub(super) fn profile_arguments(&mut self, at: Option<Position>, first: u32) {
        for &ClassRecord { slot, offset } in self.linker.class_records(at) {
            let Some(slot) = slot else { continue };
            self.code.load(R11, first + self.frame.slot(slot.into()) - self.frame.slot(0));
            asm!(self.code; lea r10, [rbx + offset as i32]);
            self.code.call_outside(self.stubs.baseline.profile_class);
        }
    }

    /// Pops the arguments into their places, sparing `rax`. Returns the place of one more reference.
    fn pass_arguments(&mut self, kind: InvokeKind, index: u16, argument_slots: u16) -> ArgumentPlace {
        self.operands.depth -= u32::from(argument_slots);
        let (mut places, mut slot) = (ArgumentPlaces::default(), self.operands.depth);
        let parameters = self.linker.descriptor(index).parameters().map(FieldType::kind);
        for kind in kind.has_receiver().then_some(Kind::Reference).into_iter().chain(parameters) {
            let offset = self.frame.operand(slot);
            match places.next(kind) {
                ArgumentPlace::Register(register) => self.code.load(register, offset),
                ArgumentPlace::FloatRegister(register) => {
                    asm!(self.code; movq Rx(register), QWORD [rsp + offset as i32])
                }
                ArgumentPlace::Stack(index) => {
                    self.code.load(R11, offset);
                    self.code.store(8 * index, R11);
                }
            }
            slot += u32::from(kind.slots());
        }
        places.next(Kind::Reference)
    }

    fn pass_appendix(&mut self, link: Link, place: ArgumentPlace) {
        match link {
            Link::Known(link) => asm!(self.code; mov r11, [link.extra as i32]),
            Link::Later(link) => asm!(self.code; mov r11d, [link as i32 + LINK_EXTRA]; mov r11, [r11]),
        }
        match place {
            ArgumentPlace::Register(register) => asm!(self.code; mov Rq(register), r11),
            ArgumentPlace::Stack(index) => self.code.store(8 * index, R11),
            ArgumentPlace::FloatRegister(_) => unreachable!("an appendix is a reference"),
        }
    }

    /// Enters the reference in `register` in the type record at this offset. Leaves its hub, or 0, in `r11`.
    pub(super) fn profile_type(&mut self, register: u8, record: u32) {
        asm!(self.code; mov r11, Rq(register); lea Rq(R10), [rbx + record as i32]);
        self.code.call_outside(self.stubs.baseline.profile_type);
    }
}
