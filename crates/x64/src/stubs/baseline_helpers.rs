//! The parts of tier 0's templates that are too long to repeat. They may destroy `r8` to `r11`, unless noted.

use super::dispatch::probe_secondary_table;
use super::{StubCall, Stubs};
use crate::buffer::{Buffer, Flag, R11, RAX, RCX, asm};
use dynasmrt::DynasmApi;
use longship_abi::{hub, object, profile, thread};
use longship_compiler::interface::{ImplicitException, RuntimeCall};

const FIRST_ARGUMENT: i32 = thread::ARGUMENTS as i32;
const SECOND_ARGUMENT: i32 = FIRST_ARGUMENT + 8;

#[derive(Copy, Clone, Debug, Default)]
pub(crate) struct BaselineHelpers {
    /// Enters the reference in `r11` in the type record at `r10`, and leaves its hub in `r11`, or 0 for null. Destroys
    /// nothing else.
    pub profile_type: u32,
    /// Enters the reference in `r11` in the class record at `r10`, and destroys only `r11`.
    pub profile_class: u32,
    /// Sets the zero flag if the hub in `r11` is a subtype of the one in `r9`, and keeps both.
    pub is_subtype: u32,
    /// Sets the zero flag if the references in `rax` and `rcx` are `==`, although they may be value objects.
    pub are_same: u32,
    /// Throws for the array in `rax` and the index in `ecx`.
    pub throw_out_of_bounds: u32,
    /// These two throw for the hubs that `is_subtype` has refused.
    pub throw_class_cast: u32,
    pub throw_array_store: u32,
}

fn profile_type(code: &mut Buffer) {
    let rows = || (0..profile::TYPE_ROW_COUNT).map(|row| (profile::TYPE_ROWS + 8 * row) as i32);
    asm!(code; test r11, r11);
    let is_object = code.skip_if(Flag::NotEqual);
    asm!(code; mov DWORD [r10 + profile::TYPE_NULL_SEEN as i32], 1; ret);
    code.land(is_object);
    code.load_hub(R11, R11);
    // Rows fill in order, so the first free one ends the search. A race can only miscount.
    for row in rows() {
        asm!(code; cmp r11d, [r10 + row]);
        let is_other = code.skip_if(Flag::NotEqual);
        asm!(code; inc DWORD [r10 + row + 4]; ret);
        code.land(is_other);
        asm!(code; cmp DWORD [r10 + row], 0);
        let is_taken = code.skip_if(Flag::NotEqual);
        asm!(code; mov [r10 + row], r11d; inc DWORD [r10 + row + 4]; ret);
        code.land(is_taken);
    }
    asm!(code; inc DWORD [r10 + profile::TYPE_OTHERS as i32]; ret);
}

fn profile_class(code: &mut Buffer) {
    asm!(code; test r11, r11);
    let is_null = code.skip_if(Flag::Equal);
    code.load_hub(R11, R11);
    asm!(code; cmp r11d, [r10]);
    let is_same = code.skip_if(Flag::Equal);
    asm!(code; cmp DWORD [r10], profile::MANY_CLASSES as i32);
    let has_many = code.skip_if(Flag::Equal);
    let is_first = code.skip_if(Flag::Below);
    asm!(code; mov r11d, profile::MANY_CLASSES as i32);
    code.land(is_first);
    asm!(code; mov [r10], r11d);
    [is_null, is_same, has_many].into_iter().for_each(|skip| code.land(skip));
    asm!(code; ret);
}

fn is_subtype(code: &mut Buffer) {
    const _: () = assert!(hub::SELF == 0);
    asm!(code; mov r10d, [r9 + hub::CHECK_OFFSET as i32]; cmp r9d, [r11 + r10]);
    let is_found = code.skip_if(Flag::Equal);
    asm!(code; test r10d, r10d);
    let is_primary = code.skip_if(Flag::NotEqual);
    probe_secondary_table(code, R11, 9, 8, 10);
    code.land(is_found);
    code.land(is_primary);
    asm!(code; ret);
}

fn are_same(code: &mut Buffer, compare_fields: u32) {
    asm!(code; cmp rax, rcx);
    let mut decided = vec![code.skip_if(Flag::Equal)];
    for operand in [RAX, RCX] {
        asm!(code; cmp Rq(operand), 1);
        decided.push(code.skip_if(Flag::Below));
    }
    code.load_hub(R11, RAX);
    asm!(code; movzx r11d, BYTE [r11 + hub::TRAITS as i32]; not r11d; test r11b, hub::VALUE as i8);
    decided.push(code.skip_if(Flag::NotEqual));
    // The call never walks the stack, and so only needs it aligned.
    asm!(code; mov [r15 + FIRST_ARGUMENT], rax; mov [r15 + SECOND_ARGUMENT], rcx; push rax);
    code.call(compare_fields);
    asm!(code; pop rax; cmp DWORD [r15 + thread::RESULT as i32], 1);
    decided.into_iter().for_each(|skip| code.land(skip));
    asm!(code; ret);
}

pub(super) fn emit(code: &mut Buffer, base: u32, stubs: &Stubs) -> BaselineHelpers {
    let mut stub = |body: &dyn Fn(&mut Buffer)| {
        code.align(16, 0xCC);
        let start = base + code.here();
        body(code);
        start
    };
    let throw = |code: &mut Buffer, exception| _ = code.jump(stubs.entry(StubCall::Throw(exception)) - base);
    let throw_for_hubs = |code: &mut Buffer, exception| {
        asm!(code; mov [r15 + FIRST_ARGUMENT], r11; mov [r15 + SECOND_ARGUMENT], r9);
        throw(code, exception);
    };
    BaselineHelpers {
        profile_type: stub(&profile_type),
        profile_class: stub(&profile_class),
        is_subtype: stub(&is_subtype),
        are_same: stub(&|code| are_same(code, stubs.entry(StubCall::Runtime(RuntimeCall::AreSubstitutable)) - base)),
        throw_out_of_bounds: stub(&|code| {
            asm!(code
                ; mov [r15 + FIRST_ARGUMENT], rcx
                ; mov eax, [rax + object::ARRAY_LENGTH as i32]
                ; mov [r15 + SECOND_ARGUMENT], rax
            );
            throw(code, ImplicitException::IndexOutOfBounds);
        }),
        throw_class_cast: stub(&|code| throw_for_hubs(code, ImplicitException::ClassCast)),
        throw_array_store: stub(&|code| throw_for_hubs(code, ImplicitException::ArrayStore)),
    }
}
