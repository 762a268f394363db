//! The templates that only a VM with value classes needs.

use super::{FIRST_ARGUMENT, Translator};
use crate::buffer::{Flag, R11, RAX, asm};
use dynasmrt::DynasmApi;
use longship_compiler::interface::ImplicitException;
use longship_compiler::interface::layout::hub;

impl Translator<'_> {
    /// Throws if `rax` is null or a value object.
    pub(super) fn require_identity(&mut self) {
        self.code.load_hub(R11, RAX);
        asm!(self.code; mov [BYTE r15 + FIRST_ARGUMENT], r11; test BYTE [r11 + hub::TRAITS as i32], hub::VALUE as i8);
        self.throw_unless(Flag::Equal, self.thrower(ImplicitException::Identity));
    }
}
