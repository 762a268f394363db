//! The code of [`BaselineHelpers`]. They answer yes with the zero flag.

use super::dispatch::probe_secondary_table;
use super::load_hub;
use crate::buffer::Buffer;
use crate::encoder::{Flag, Operand, R8, R9, R10, R11, RAX, RCX, field, runtime_argument, thread_field};
use longship_abi::{ImplicitException, RuntimeCall, StubCall, hub, object, profile, thread};
use longship_codegen::Width::{W8, W32, W64};
use longship_codegen::assembler::Register::Numbered;
use longship_codegen::baseline::MacroAssembler;
use longship_codegen::stubs::{BaselineHelpers, Stubs};

fn profile_type(code: &mut Buffer) {
    let count_and_return = |code: &mut Buffer, count| {
        code.inc(W32, field(R10, count));
        code.ret();
    };
    code.test(W64, R11, R11);
    let is_object = code.skip_if(Flag::NotEqual);
    code.mov(W32, field(R10, profile::TYPE_NULL_SEEN), 1);
    code.ret();
    code.land(is_object);
    load_hub(code, R11, R11);
    // Rows fill in order, so the first free one ends the search. A race can only miscount.
    for row in (0..profile::TYPE_ROW_COUNT).map(|row| profile::TYPE_ROWS + 8 * row) {
        code.cmp(W32, R11, field(R10, row));
        let is_other = code.skip_if(Flag::NotEqual);
        count_and_return(code, row + 4);
        code.land(is_other);
        code.cmp(W32, field(R10, row), 0);
        let is_taken = code.skip_if(Flag::NotEqual);
        code.mov(W32, field(R10, row), R11);
        count_and_return(code, row + 4);
        code.land(is_taken);
    }
    count_and_return(code, profile::TYPE_OTHERS);
}

fn profile_class(code: &mut Buffer) {
    const RECORD: Operand = field(R10, 0);
    code.test(W64, R11, R11);
    let is_null = code.skip_if(Flag::Equal);
    load_hub(code, R11, R11);
    code.cmp(W32, R11, RECORD);
    let is_same = code.skip_if(Flag::Equal);
    code.cmp(W32, RECORD, profile::MANY_CLASSES as i32);
    let has_many = code.skip_if(Flag::Equal);
    let is_first = code.skip_if(Flag::Below);
    code.mov_constant(R11, profile::MANY_CLASSES.into());
    code.land(is_first);
    code.mov(W32, RECORD, R11);
    [is_null, is_same, has_many].into_iter().for_each(|skip| code.land(skip));
    code.ret();
}

fn is_subtype(code: &mut Buffer) {
    const _: () = assert!(hub::SELF == 0);
    code.add_window_base(Numbered(R9));
    code.mov(W32, R10, field(R9, hub::CHECK_OFFSET));
    code.cmp(W32, R9, Operand::indexed(R11, R10, 0, 0));
    let is_found = code.skip_if(Flag::Equal);
    code.test(W32, R10, R10);
    let is_primary = code.skip_if(Flag::NotEqual);
    probe_secondary_table(code, R11, R9, R8, R10);
    code.land(is_found);
    code.land(is_primary);
    code.ret();
}

fn are_same(code: &mut Buffer, compare_fields: u32) {
    code.cmp(W64, RAX, RCX);
    let mut decided = vec![code.skip_if(Flag::Equal)];
    for operand in [RAX, RCX] {
        code.cmp(W64, operand, 1);
        decided.push(code.skip_if(Flag::Below));
    }
    load_hub(code, R11, RAX);
    code.movzx(W8, R11, field(R11, hub::TRAITS));
    code.not(W32, R11);
    code.test(W8, R11, i32::from(hub::VALUE));
    decided.push(code.skip_if(Flag::NotEqual));
    code.mov(W64, runtime_argument(0), RAX);
    code.mov(W64, runtime_argument(1), RCX);
    // The call never walks the stack, and so only needs it aligned.
    code.push(RAX);
    code.call(compare_fields);
    code.pop(RAX);
    code.cmp(W32, thread_field(thread::RESULT), 1);
    decided.into_iter().for_each(|skip| code.land(skip));
    code.ret();
}

pub(super) fn emit(code: &mut Buffer, base: u32, stubs: &Stubs) -> BaselineHelpers {
    let mut stub = |body: &dyn Fn(&mut Buffer)| {
        let start = base + code.begin_stub();
        body(code);
        start
    };
    let throw = |code: &mut Buffer, exception, details: [u8; 2]| {
        code.mov(W64, runtime_argument(0), details[0]);
        code.mov(W64, runtime_argument(1), details[1]);
        code.jump(stubs.entry(StubCall::Throw(exception)) - base);
    };
    BaselineHelpers {
        profile_type: stub(&profile_type),
        profile_class: stub(&profile_class),
        is_subtype: stub(&is_subtype),
        are_same: stub(&|code| are_same(code, stubs.entry(StubCall::Runtime(RuntimeCall::AreSubstitutable)) - base)),
        throw_out_of_bounds: stub(&|code| {
            code.mov(W32, RAX, field(RAX, object::ARRAY_LENGTH));
            throw(code, ImplicitException::IndexOutOfBounds, [RCX, RAX]);
        }),
        throw_class_cast: stub(&|code| throw(code, ImplicitException::ClassCast, [R11, R9])),
        throw_array_store: stub(&|code| throw(code, ImplicitException::ArrayStore, [R11, R9])),
    }
}
