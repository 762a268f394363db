//! The templates that only a VM with value classes needs.

use super::{FIRST_ARGUMENT, Link, RESULT, SECOND_ARGUMENT, SiteState, Translator};
use crate::buffer::{Flag, R11, RAX, Skip, asm};
use crate::stubs::StubCall;
use dynasmrt::DynasmApi;
use longship_abi::{hub, object};
use longship_classfile::Kind;
use longship_compiler::interface::{ImplicitException, RuntimeCall};

const THIRD_ARGUMENT: i8 = SECOND_ARGUMENT + 8;

impl Translator<'_> {
    /// Throws if `rax` is null or a value object.
    pub(super) fn require_identity(&mut self) {
        self.code.load_hub(R11, RAX);
        asm!(self.code; mov [BYTE r15 + FIRST_ARGUMENT], r11; test BYTE [r11 + hub::TRAITS as i32], hub::VALUE as i8);
        self.throw_unless(Flag::Equal, self.thrower(ImplicitException::Identity));
    }

    /// If the field at `rcx` in `rax` is flat or null-restricted, makes `call` and takes the skip that is returned.
    pub(super) fn access_flat_field(&mut self, link: Link, kind: Kind, call: RuntimeCall) -> Option<Skip> {
        let is_ruled_out = matches!(link, Link::Known(link) if link.value & object::VALUE_FIELD == 0);
        (self.source.has_values && kind == Kind::Reference && !is_ruled_out).then(|| {
            asm!(self.code; test ecx, object::VALUE_FIELD as i32);
            self.call_unless_zero(call)
        })
    }

    /// The same for an element.
    pub(super) fn access_flat_element(&mut self, kind: Kind, call: RuntimeCall) -> Option<Skip> {
        (self.source.has_values && kind == Kind::Reference).then(|| {
            self.code.load_hub(R11, RAX);
            asm!(self.code; test BYTE [r11 + hub::TRAITS as i32], hub::VALUE_PLACES as i8);
            self.call_unless_zero(call)
        })
    }

    /// A store takes its value from `rdx`, and a load leaves it in `rax`.
    fn call_unless_zero(&mut self, call: RuntimeCall) -> Skip {
        let is_reference = self.code.skip_if(Flag::Equal);
        asm!(self.code; mov [BYTE r15 + FIRST_ARGUMENT], rax; mov [BYTE r15 + SECOND_ARGUMENT], rcx);
        if call == RuntimeCall::StoreFlat {
            asm!(self.code; mov [BYTE r15 + THIRD_ARGUMENT], rdx);
            self.call_stub(StubCall::Runtime(call));
            asm!(self.code; cmp DWORD [BYTE r15 + RESULT], 0);
            self.throw_unless(Flag::NotEqual, self.thrower(ImplicitException::NullRestricted));
        } else {
            self.call_with_site(StubCall::Runtime(call), SiteState::During);
            asm!(self.code; mov rax, [BYTE r15 + RESULT]);
        }
        let done = self.code.skip();
        self.code.land(is_reference);
        done
    }
}
