//! The code of [`BaselineHelpers`].

use super::dispatch::Probe;
use super::{BaselineHelpers, StubAssembler, Stubs};
use crate::Width::{W8, W32, W64};
use crate::assembler::Operations;
use crate::assembler::Register::{Class, First, Record, Second, Spare, Supertype};
use crate::assembler::{Address, Register, Relation, Test, compare};
use longship_abi::{ImplicitException, RuntimeCall, StubCall, hub, object, profile};

fn profile_type<M: StubAssembler>(code: &mut M) {
    let count_and_return = |code: &mut M, count| {
        code.increment(Address::based(Record, count));
        code.leave();
    };
    let is_object = code.skip_if(compare(W64, Class, Relation::NotEqual, 0));
    code.store(W32, Address::based(Record, profile::TYPE_NULL_SEEN), 1);
    code.leave();
    code.land(is_object);
    code.load_hub(Class, Class);
    // Rows fill in order, so the first free one ends the search. A race can only miscount.
    for row in (0..profile::TYPE_ROW_COUNT).map(|row| profile::TYPE_ROWS + 8 * row) {
        let hub = Address::based(Record, row);
        let is_other = code.skip_if(compare(W32, Class, Relation::NotEqual, hub));
        count_and_return(code, row + 4);
        code.land(is_other);
        let is_taken = code.skip_if(compare(W32, hub, Relation::NotEqual, 0));
        code.store(W32, hub, Class);
        count_and_return(code, row + 4);
        code.land(is_taken);
    }
    count_and_return(code, profile::TYPE_OTHERS);
}

fn profile_class(code: &mut impl StubAssembler) {
    const RECORD: Address = Address::based(Record, 0);
    let is_null = code.skip_if(compare(W64, Class, Relation::Equal, 0));
    code.load_hub(Class, Class);
    let is_same = code.skip_if(compare(W32, Class, Relation::Equal, RECORD));
    let has_many = code.skip_if(compare(W32, RECORD, Relation::Equal, profile::MANY_CLASSES as i32));
    let is_first = code.skip_if(compare(W32, RECORD, Relation::Equal, 0));
    code.load_constant(Class, profile::MANY_CLASSES.into());
    code.land(is_first);
    code.store(W32, RECORD, Class);
    [is_null, is_same, has_many].into_iter().for_each(|skip| code.land(skip));
    code.leave();
}

fn is_subtype(code: &mut impl StubAssembler) {
    const _: () = assert!(hub::SELF == 0);
    code.add_window_base(Supertype);
    code.load(W32, Record, Address::based(Supertype, hub::CHECK_OFFSET));
    code.answer(W32, Supertype, Address::sum(Class, Record));
    let is_found = code.skip_if(Test::Answer(true));
    code.answer(W32, Record, 0);
    let is_primary = code.skip_if(Test::Answer(false));
    Probe { class: Class, supertype: Supertype, entry: Spare, scratch: Record }.search(code);
    code.land(is_found);
    code.land(is_primary);
    code.leave();
}

fn are_same(code: &mut impl StubAssembler, compare_fields: u32) {
    code.answer(W64, First, Second);
    let is_same = code.skip_if(Test::Answer(true));
    let nulls = [First, Second].map(|operand| code.skip_if(compare(W64, operand, Relation::Equal, 0)));
    code.load_hub(Class, First);
    let has_identity = code.skip_if(Test::BitsClear(W8, Address::based(Class, hub::TRAITS).into(), hub::VALUE.into()));
    code.store(W64, Address::argument(0), First);
    code.store(W64, Address::argument(1), Second);
    code.call_leaf(compare_fields);
    code.answer(W32, Address::RESULT, 1);
    code.land(is_same);
    code.leave();

    nulls.into_iter().chain([has_identity]).for_each(|skip| code.land(skip));
    code.answer(W64, First, Second);
    code.leave();
}

pub(super) fn emit<M: StubAssembler>(code: &mut M, base: u32, stubs: &Stubs) -> BaselineHelpers {
    let mut stub = |body: &dyn Fn(&mut M)| {
        let start = base + code.begin_stub();
        body(code);
        start
    };
    let throw = |code: &mut M, exception, details: [Register; 2]| {
        code.store(W64, Address::argument(0), details[0]);
        code.store(W64, Address::argument(1), details[1]);
        code.jump(stubs.entry(StubCall::Throw(exception)) - base);
    };
    BaselineHelpers {
        profile_type: stub(&profile_type),
        profile_class: stub(&profile_class),
        is_subtype: stub(&is_subtype),
        are_same: stub(&|code| are_same(code, stubs.entry(StubCall::Runtime(RuntimeCall::AreSubstitutable)) - base)),
        throw_out_of_bounds: stub(&|code| {
            code.load(W32, First, Address::based(First, object::ARRAY_LENGTH));
            throw(code, ImplicitException::IndexOutOfBounds, [Second, First]);
        }),
        throw_class_cast: stub(&|code| throw(code, ImplicitException::ClassCast, [Class, Supertype])),
        throw_array_store: stub(&|code| throw(code, ImplicitException::ArrayStore, [Class, Supertype])),
    }
}
