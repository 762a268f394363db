//! The templates that touch the heap.

use super::{FIRST_ARGUMENT, LINK_EXTRA, Link, RESULT, SECOND_ARGUMENT, SiteState, Translator, VOLATILE_FIELD};
use crate::buffer::{Flag, R11, RAX, RCX, RDX, Skip, asm};
use crate::stubs::StubCall;
use dynasmrt::DynasmApi;
use longship_abi::{NULL_GUARD_SIZE, header, hub, object, storage_shift, thread};
use longship_classfile::Kind;
use longship_compiler::interface::RuntimeCall;

const LENGTH: i8 = object::ARRAY_LENGTH as i8;
const CURSOR: i8 = thread::ALLOCATION_CURSOR as i8;
const LIMIT: i8 = thread::ALLOCATION_LIMIT as i8;

impl Translator<'_> {
    /// Pushes the value at `[rax + rcx]`.
    fn load_value(&mut self, kind: Kind) {
        match kind {
            Kind::Boolean => asm!(self.code; movzx eax, BYTE [rax + rcx]),
            Kind::Byte => asm!(self.code; movsx eax, BYTE [rax + rcx]),
            Kind::Char => asm!(self.code; movzx eax, WORD [rax + rcx]),
            Kind::Short => asm!(self.code; movsx eax, WORD [rax + rcx]),
            Kind::Long | Kind::Double => asm!(self.code; mov rax, [rax + rcx]),
            Kind::Reference => {
                asm!(self.code; mov eax, [rax + rcx]);
                self.code.decompress(RAX, self.stubs.shared.encoding);
            }
            Kind::Int | Kind::Float | Kind::Void => asm!(self.code; mov eax, [rax + rcx]),
        }
        self.push_result(kind);
    }

    /// Stores `rdx` at `[rax + rcx]`, where `rax` is the object.
    fn store_value(&mut self, kind: Kind) {
        match kind {
            Kind::Boolean => asm!(self.code; and edx, 1; mov [rax + rcx], dl),
            Kind::Byte => asm!(self.code; mov [rax + rcx], dl),
            Kind::Char | Kind::Short => asm!(self.code; mov [rax + rcx], dx),
            Kind::Long | Kind::Double => asm!(self.code; mov [rax + rcx], rdx),
            Kind::Int | Kind::Float | Kind::Void => asm!(self.code; mov [rax + rcx], edx),
            Kind::Reference => {
                asm!(self.code
                    ; shr rdx, self.stubs.shared.encoding.shift as i8
                    ; mov [rax + rcx], edx
                    ; test BYTE [rax + 1], (header::NEEDS_BARRIER >> 8) as i8
                );
                let is_young_or_remembered = self.code.skip_if(Flag::Equal);
                asm!(self.code; add rcx, rax; mov [BYTE r15 + FIRST_ARGUMENT], rax; mov [BYTE r15 + SECOND_ARGUMENT], rcx);
                self.call_stub(StubCall::Runtime(RuntimeCall::WriteBarrier));
                self.code.land(is_young_or_remembered);
            }
        }
    }

    /// Pops a field access's operands: the object or the mirror into `rax` and any value into `rdx`. Puts the offset in
    /// `rcx`, and for a link that was not known, the link's value in `esi`.
    fn locate_field(&mut self, value: Option<Kind>, is_static: bool) -> Link {
        let link = self.linker.link(self.position);
        if let Link::Later(record) = link {
            self.await_link(record);
            asm!(self.code; mov esi, eax);
        }
        if let Some(kind) = value {
            let register = self.pop_in_place(kind);
            asm!(self.code; mov Rq(RDX), Rq(register));
        }
        if is_static {
            self.flush()
        } else {
            self.pop(Kind::Reference)
        }
        match link {
            Link::Known(link) => {
                let offset = link.value & !VOLATILE_FIELD;
                if is_static {
                    asm!(self.code; mov rax, [link.extra as i32]);
                } else if offset >= NULL_GUARD_SIZE {
                    asm!(self.code; test eax, [rax]);
                }
                asm!(self.code; mov ecx, offset as i32);
            }
            Link::Later(record) => {
                if is_static {
                    asm!(self.code; mov eax, [record as i32 + LINK_EXTRA]; mov rax, [rax]);
                } else {
                    asm!(self.code; test eax, [rax]);
                }
                asm!(self.code; mov ecx, esi; and ecx, !VOLATILE_FIELD as i32);
            }
        }
        link
    }

    pub(super) fn get_field(&mut self, kind: Kind, is_static: bool) {
        let link = self.locate_field(None, is_static);
        let was_flat = self.access_flat_field(link, kind, RuntimeCall::LoadFlat);
        self.load_value(kind);
        was_flat.into_iter().for_each(|skip| self.code.land(skip));
    }

    pub(super) fn put_field(&mut self, kind: Kind, is_static: bool) {
        let link = self.locate_field(Some(kind), is_static);
        let was_flat = self.access_flat_field(link, kind, RuntimeCall::StoreFlat);
        self.store_value(kind);
        was_flat.into_iter().for_each(|skip| self.code.land(skip));
        let is_plain = match link {
            Link::Known(link) if link.value & VOLATILE_FIELD == 0 => return,
            Link::Known(_) => None,
            Link::Later(_) => {
                asm!(self.code; test esi, VOLATILE_FIELD as i32);
                Some(self.code.skip_if(Flag::Equal))
            }
        };
        asm!(self.code; lock add DWORD [rsp - 64], 0);
        is_plain.into_iter().for_each(|skip| self.code.land(skip));
    }

    /// Checks the index in `ecx` against the array in `rax`, and turns it into the element's offset.
    fn locate_element(&mut self, kind: Kind) {
        asm!(self.code; cmp ecx, [BYTE rax + LENGTH]);
        self.throw_unless(Flag::Below, self.stubs.baseline.throw_out_of_bounds);
        let base = object::array_base(kind) as i32;
        asm!(self.code; mov ecx, ecx);
        match storage_shift(kind) {
            0 => asm!(self.code; add rcx, BYTE base as i8),
            1 => asm!(self.code; lea rcx, [BYTE rcx + rcx + base as i8]),
            2 => asm!(self.code; lea rcx, [rcx * 4 + base]),
            _ => asm!(self.code; lea rcx, [rcx * 8 + base]),
        }
    }

    pub(super) fn load_element(&mut self, kind: Kind) {
        self.pop_two(Kind::Reference, Kind::Int);
        self.locate_element(kind);
        let was_flat = self.access_flat_element(kind, RuntimeCall::LoadFlat);
        self.load_value(kind);
        was_flat.into_iter().for_each(|skip| self.code.land(skip));
    }

    pub(super) fn store_element(&mut self, kind: Kind) {
        self.pop_three(kind);
        self.locate_element(kind);
        if kind == Kind::Byte {
            self.code.load_hub(R11, RAX);
            asm!(self.code; cmp r11d, self.linker.boolean_array_hub() as i32);
            let is_byte_array = self.code.skip_if(Flag::NotEqual);
            asm!(self.code; and edx, 1);
            self.code.land(is_byte_array);
        } else if kind == Kind::Reference {
            let is_null = self.profile_and_skip_null(RDX);
            self.code.load_hub(9, RAX);
            asm!(self.code; mov r9d, [BYTE r9 + hub::COMPONENT as i8]);
            self.code.call_outside(self.stubs.baseline.is_subtype);
            self.throw_unless(Flag::Equal, self.stubs.baseline.throw_array_store);
            self.code.land(is_null);
        }
        let was_flat = self.access_flat_element(kind, RuntimeCall::StoreFlat);
        self.store_value(kind);
        was_flat.into_iter().for_each(|skip| self.code.land(skip));
    }

    pub(super) fn array_length(&mut self) {
        self.pop(Kind::Reference);
        asm!(self.code; mov eax, [BYTE rax + LENGTH]);
        self.push_result(Kind::Int);
    }

    /// Profiles the reference in `register`. If it is not null, goes on with its hub in `r11`.
    fn profile_and_skip_null(&mut self, register: u8) -> Skip {
        self.profile_type(register, self.linker.profile_record(self.position));
        asm!(self.code; test r11d, r11d);
        self.code.skip_if(Flag::Equal)
    }

    /// Pops a reference into `rax`. If it is not null, goes on with the zero flag set for an instance of the linked class.
    /// A null does not resolve the class.
    fn test_class(&mut self) -> Skip {
        let link = self.linker.link(self.position);
        if let Link::Later(_) = link {
            self.flush();
        }
        self.pop(Kind::Reference);
        let is_null = self.profile_and_skip_null(RAX);
        match link {
            Link::Known(link) => asm!(self.code; mov r9d, link.value as i32),
            Link::Later(record) => {
                // The reference is still in its slot, where a collection during the link finds it.
                self.await_link(record);
                asm!(self.code; mov r9d, eax);
                self.code.load(RAX, self.below_top(0));
            }
        }
        self.code.call_outside(self.stubs.baseline.is_subtype);
        is_null
    }

    pub(super) fn check_cast(&mut self) {
        let is_null = self.test_class();
        self.throw_unless(Flag::Equal, self.stubs.baseline.throw_class_cast);
        self.code.land(is_null);
        self.push_result(Kind::Reference);
    }

    pub(super) fn instance_of(&mut self) {
        let is_null = self.test_class();
        asm!(self.code; sete al; movzx eax, al);
        self.code.land(is_null);
        self.push_result(Kind::Int);
    }

    /// Flushes the operands and puts the linked class's hub in `edx`.
    fn link_class(&mut self) {
        match self.linker.link(self.position) {
            Link::Known(link) => {
                self.flush();
                asm!(self.code; mov edx, link.value as i32);
            }
            Link::Later(record) => {
                self.await_link(record);
                asm!(self.code; mov edx, eax);
            }
        }
    }

    /// Takes `rsi` bytes from the thread's buffer for an object of the hub in `rdx`, and leaves it in `rax`. If that
    /// cannot be done, makes `slow_call`, with the hub and, for an array, the length in `ecx`.
    fn allocate(&mut self, slow_call: RuntimeCall) {
        asm!(self.code; cmp rsi, object::MAX_INLINE_SIZE as i32);
        let is_large = self.code.skip_if(Flag::Above);
        asm!(self.code; mov rax, [BYTE r15 + CURSOR]; add rsi, rax; cmp rsi, [BYTE r15 + LIMIT]);
        let fits = self.code.skip_if(Flag::BelowOrEqual);
        self.code.land(is_large);
        asm!(self.code; mov [BYTE r15 + FIRST_ARGUMENT], rdx; mov [BYTE r15 + SECOND_ARGUMENT], rcx);
        self.call_with_site(StubCall::Runtime(slow_call), SiteState::Before);
        asm!(self.code; mov rax, [BYTE r15 + RESULT]);
        let done = self.code.skip();
        self.code.land(fits);
        asm!(self.code
            ; mov [BYTE r15 + CURSOR], rsi
            ; shl rdx, (header::CLASS_SHIFT - hub::ALIGN_SHIFT) as i8
            ; mov [rax], rdx
        );
        if slow_call == RuntimeCall::NewArray {
            asm!(self.code; mov [BYTE rax + LENGTH], ecx);
        }
        self.code.land(done);
    }

    pub(super) fn new_instance(&mut self) {
        self.link_class();
        asm!(self.code; mov esi, [BYTE rdx + hub::SIZE as i8]);
        let alignment = self.stubs.shared.encoding.alignment();
        if alignment > object::WORD_SIZE {
            asm!(self.code; add esi, BYTE (alignment - 1) as i8; and esi, BYTE -(alignment as i8));
        }
        self.allocate(RuntimeCall::NewInstance);
        self.push_result(Kind::Reference);
    }

    pub(super) fn check_finalizer(&mut self, check: super::FinalizerCheck) {
        self.code.load(RCX, self.frame.slot(0));
        self.code.load_hub(RDX, RCX);
        asm!(self.code; cmp DWORD [rdx + check.offset as i32], check.inherited as i32);
        let has_none = self.code.skip_if(Flag::Equal);
        asm!(self.code; mov [BYTE r15 + FIRST_ARGUMENT], rcx);
        self.call_with_site(StubCall::RegisterFinalizer, SiteState::Before);
        self.code.land(has_none);
    }

    pub(super) fn new_array(&mut self, element: Kind) {
        self.link_class();
        // Read as unsigned, a negative length is too large, and so reaches the runtime.
        let (length, alignment) = (self.below_top(1) as i32, self.stubs.shared.encoding.alignment());
        if element == Kind::Reference && self.source.has_values {
            asm!(self.code
                ; mov esi, [rsp + length]
                ; movzx ecx, BYTE [rdx + hub::ELEMENT_SHIFT as i32]
                ; shl rsi, cl
                // Only the runtime aligns an array of pairs, so its size is made too large.
                ; shr ecx, 2
                ; imul ecx, ecx, object::MAX_INLINE_SIZE as i32
                ; add rsi, rcx
                ; mov ecx, [BYTE rdx + hub::SIZE as i8]
                ; lea rsi, [BYTE rsi + rcx + (alignment - 1) as i8]
                ; mov ecx, [rsp + length]
            );
        } else {
            asm!(self.code
                ; mov ecx, [rsp + length]
                ; mov rsi, rcx
                ; shl rsi, storage_shift(element) as i8
                ; add rsi, BYTE (object::array_base(element) + alignment - 1) as i8
            );
        }
        asm!(self.code; and rsi, BYTE -(alignment as i8));
        self.allocate(RuntimeCall::NewArray);
        self.operands.depth -= 1;
        self.push_result(Kind::Reference);
    }

    pub(super) fn new_multi_array(&mut self, dimensions: u8) {
        self.link_class();
        asm!(self.code; mov [BYTE r15 + FIRST_ARGUMENT], rdx);
        self.call_with_site(StubCall::NewMultiArray, SiteState::Before);
        asm!(self.code; mov rax, [BYTE r15 + RESULT]);
        self.operands.depth -= u32::from(dimensions);
        self.push_result(Kind::Reference);
    }

    pub(super) fn monitor_enter(&mut self) {
        self.pop(Kind::Reference);
        if self.source.has_values {
            self.require_identity();
        }
        asm!(self.code; test eax, [rax]; mov [BYTE r15 + FIRST_ARGUMENT], rax);
        self.call_with_site(StubCall::Runtime(RuntimeCall::MonitorEnter), SiteState::During);
    }

    pub(super) fn monitor_exit(&mut self) {
        self.pop(Kind::Reference);
        asm!(self.code; test eax, [rax]);
        self.unlock(RAX);
    }
}
