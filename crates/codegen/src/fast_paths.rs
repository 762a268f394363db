//! Locking, allocation and the write barrier's test, as tier 0, the stubs and optimized code all have them.
//!
//! Each falls through when it has done its work. `give_up_if` emits a jump to the caller's slow path, which is taken only while
//! nothing has been changed.

use crate::Width::{W8, W32, W64};
use crate::assembler::Register::{First, Thread};
use crate::assembler::{Address, Assembler, Operand, Operations, Register, Relation, Test, compare};
use longship_abi::{header, hub, object, thread};
use longship_classfile::BinaryOp;

const LOCK_COUNT: Address = Address::thread(thread::LOCK_COUNT);
const UNLOCKS_UNTIL_SAMPLE: Address = Address::thread(thread::UNLOCKS_UNTIL_SAMPLE);

/// The registers of locking and unlocking. They also destroy `First`, and keep only `object`.
#[derive(Copy, Clone)]
pub struct Locking {
    pub object: Register,
    pub count: Register,
    pub new_header: Register,
}

impl Locking {
    /// The entry of the lock stack that is so many below its first free one.
    fn entry(self, depth: i32) -> Address {
        Address { index: Some(self.count), shift: 3, ..Address::based(Thread, thread::LOCK_STACK) }
            .displaced(-8 * depth)
    }

    /// Below the lock stack lies its count, which is no object's address. So this may look one entry past the bottom.
    fn test_entry(self, depth: i32, relation: Relation) -> Test {
        compare(W64, self.object, relation, self.entry(depth))
    }

    /// Adds `change` to the header, unless that has one of the `forbidden` bits.
    fn change_header<A: Assembler>(
        self,
        code: &mut A,
        forbidden: u64,
        change: i32,
        give_up_if: &mut impl FnMut(&mut A, Test),
    ) {
        let header = Address::based(self.object, 0);
        code.load(W64, First, header);
        give_up_if(code, Test::BitsSet(W8, First.into(), forbidden as u32));
        code.load_address(self.new_header, Address::based(First, 0).displaced(change));
        code.compare_exchange(header, self.new_header);
        give_up_if(code, Test::Answer(false));
    }

    /// Whether the thread has reserved the object, which then keeps its header as it is. Leaves its entry's offset in `First`.
    fn test_reservation(self, code: &mut impl Assembler) -> Test {
        code.load(W32, First, self.object);
        code.integer(BinaryOp::And, W32, First, thread::RESERVATION_MASK as i32);
        compare(W64, self.object, Relation::Equal, Address::sum(Thread, First).displaced(thread::RESERVATIONS as i32))
    }

    fn change_count(self, code: &mut impl Assembler, change: i32) {
        code.integer(BinaryOp::Add, W32, self.count, change);
        code.store(W64, LOCK_COUNT, self.count);
    }

    /// Locks an object that nobody holds, that this thread has reserved, or that is on top of its lock stack.
    pub fn lock<A: Assembler>(self, code: &mut A, mut give_up_if: impl FnMut(&mut A, Test)) {
        code.load(W64, self.count, LOCK_COUNT);
        give_up_if(code, compare(W32, self.count, Relation::AboveOrEqual, thread::LOCK_STACK_CAPACITY as i32));
        let is_reserved = self.test_reservation(code);
        let is_not_reserved = code.skip_if(is_reserved.negated());
        code.integer(BinaryOp::Add, W64, Address::sum(Thread, First).displaced(thread::RESERVATION_USES as i32), 1);
        let is_reserved = code.skip();
        code.land(is_not_reserved);
        let is_recursive = code.skip_if(self.test_entry(1, Relation::Equal));
        self.change_header(code, header::LOCKED | header::INFLATED, header::LOCKED as i32, &mut give_up_if);
        code.land(is_recursive);
        code.land(is_reserved);
        code.store(W64, self.entry(0), self.object);
        self.change_count(code, 1);
    }

    /// Unlocks the object on top of the lock stack.
    pub fn unlock<A: Assembler>(self, code: &mut A, mut give_up_if: impl FnMut(&mut A, Test)) {
        code.load(W64, self.count, LOCK_COUNT);
        give_up_if(code, self.test_entry(1, Relation::NotEqual));
        let is_reserved = self.test_reservation(code);
        let is_reserved = code.skip_if(is_reserved);
        // The entries for any other object are adjacent, so the next one tells whether this is the last.
        let is_recursive = code.skip_if(self.test_entry(2, Relation::Equal));
        code.load(W32, First, UNLOCKS_UNTIL_SAMPLE);
        code.integer(BinaryOp::Sub, W32, First, 1);
        give_up_if(code, compare(W32, First, Relation::Less, 0));
        code.store(W32, UNLOCKS_UNTIL_SAMPLE, First);
        self.change_header(code, header::INFLATED, -(header::LOCKED as i32), &mut give_up_if);
        code.land(is_recursive);
        code.land(is_reserved);
        self.change_count(code, -1);
    }
}

/// The bytes of a new object, before they are rounded up to the heap's alignment.
#[derive(Copy, Clone)]
pub enum Size {
    /// At most `object::MAX_INLINE_SIZE`.
    Fixed(u32),
    /// `base + (length << shift)`. The length is zero-extended, so a negative one is too large.
    Array { base: u32, length: Register, shift: u8 },
    /// In [`Allocation::scratch`].
    Computed,
}

/// The longest array that is allocated without the runtime.
pub fn max_inline_length(base: u32, shift: u8) -> i32 {
    ((object::MAX_INLINE_SIZE - base) >> shift) as i32
}

/// Whether a word is left out before an object, to put it at a multiple of 16.
#[derive(Copy, Clone)]
pub enum Padding {
    None,
    ForPairs,
    /// As the `hub::TRAITS` in this register say. It is destroyed.
    ByTraits(Register),
}

/// Taking an object from the thread's allocation buffer (TLAB).
#[derive(Copy, Clone)]
pub struct Allocation {
    pub object: Register,
    pub scratch: Register,
    pub size: Size,
    pub alignment: u32,
    pub padding: Padding,
}

impl Allocation {
    /// Puts the address of zeroed memory in `object`. [`Self::initialize`] must follow.
    pub fn reserve<A: Assembler>(self, code: &mut A, mut give_up_if: impl FnMut(&mut A, Test)) {
        const CURSOR: Address = Address::thread(thread::ALLOCATION_CURSOR);
        const LIMIT: Address = Address::thread(thread::ALLOCATION_LIMIT);
        let end = self.scratch;
        let mut round_up = |code: &mut A, base: u32, index: Register, shift: u8, limit: Test| {
            give_up_if(code, limit);
            let start = Address::based(self.object, base + self.alignment - 1);
            code.load_address(end, Address { index: Some(index), shift, ..start });
            code.integer(BinaryOp::And, W64, end, -(self.alignment as i32));
        };
        code.load(W64, self.object, CURSOR);
        match self.padding {
            Padding::None => {}
            Padding::ForPairs => {
                code.integer(BinaryOp::Add, W64, self.object, i32::from(hub::HOLDS_PAIRS));
                code.integer(BinaryOp::And, W64, self.object, -2 * i32::from(hub::HOLDS_PAIRS));
            }
            Padding::ByTraits(traits) => {
                code.integer(BinaryOp::And, W32, traits, i32::from(hub::HOLDS_PAIRS));
                code.integer(BinaryOp::And, W32, traits, self.object);
                code.integer(BinaryOp::Add, W64, self.object, traits);
            }
        }
        match self.size {
            Size::Fixed(size) => {
                code.load_address(end, Address::based(self.object, size.next_multiple_of(self.alignment)))
            }
            Size::Array { base, length, shift } => {
                round_up(
                    code,
                    base,
                    length,
                    shift,
                    compare(W32, length, Relation::Above, max_inline_length(base, shift)),
                );
            }
            Size::Computed => {
                round_up(code, 0, end, 0, compare(W64, end, Relation::Above, object::MAX_INLINE_SIZE as i32))
            }
        }
        give_up_if(code, compare(W64, end, Relation::Above, LIMIT));
        code.store(W64, CURSOR, end);
    }

    /// Puts the header for instances of a hub in `scratch`.
    pub fn make_header(self, code: &mut impl Assembler, hub: Register) {
        code.load(W32, self.scratch, hub);
        code.integer(BinaryOp::Shl, W64, self.scratch, (header::CLASS_SHIFT - hub::ALIGN_SHIFT) as i32);
    }

    /// Gives the object the header in `scratch`, and an array its length.
    pub fn initialize(self, code: &mut impl Assembler, length: Option<Operand>) {
        code.store(W64, Address::based(self.object, 0), self.scratch);
        if let Some(length) = length {
            code.store(W32, Address::based(self.object, object::ARRAY_LENGTH), length);
        }
    }
}

/// Whether a store into the object at this address needs `RuntimeCall::WriteBarrier`.
pub fn needs_write_barrier(object: Address) -> Test {
    let bit = header::NEEDS_BARRIER.ilog2();
    Test::BitsSet(W8, object.displaced(bit as i32 / 8).into(), 1 << (bit % 8))
}
