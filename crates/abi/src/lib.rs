//! Internal to Longship: what generated code, the collector and the VM must agree on. The VM asserts the offsets
//! against its structures.
//!
//! A `u32` that names metadata or code is its offset in the [`window`]. A reference is a full address in
//! registers, frames and root cells; in the heap it is *compressed*, as [`Encoding`] says. Null is 0 in both forms.

#![forbid(unsafe_code)]

mod encoding;
mod link;
mod runtime_call;
mod site;
mod stub_call;
pub mod window;

pub use encoding::Encoding;
pub use link::{Dispatch, LinkRecord, LinkValue, VOLATILE_FIELD};
pub use runtime_call::{ImplicitException, RuntimeCall};
pub use site::{Site, SiteState};
pub use stub_call::StubCall;

use longship_classfile::Kind;

/// The bytes of a reference in the heap.
pub const REFERENCE_SIZE: usize = 1 << storage_shift(Kind::Reference);

/// Nothing is mapped below this address, so an access through null at a smaller offset always faults.
pub const NULL_GUARD_SIZE: u32 = 1 << 20;

/// The log2 of the bytes that a field or an array element of this kind takes.
pub const fn storage_shift(kind: Kind) -> u32 {
    match kind {
        Kind::Boolean | Kind::Byte | Kind::Void => 0,
        Kind::Char | Kind::Short => 1,
        Kind::Int | Kind::Float | Kind::Reference => 2,
        Kind::Long | Kind::Double => 3,
    }
}

/// The 64-bit word that starts every object. The crate `gc` has the meaning of the bits that are not named here.
pub mod header {
    /// The header's size, and the offset of the first field.
    pub const SIZE: u32 = 8;
    /// Set while a thread holds the object on its lock stack.
    pub const LOCKED: u64 = 1 << 2;
    /// Set while the object has a monitor in the side table.
    pub const INFLATED: u64 = 1 << 3;
    /// Set, with `LOCKED`, while the object is among a thread's `RESERVATIONS`, whether or not that thread holds it. The collector
    /// has its own use for the bit in frozen stacks, which are never reserved.
    pub const RESERVED: u64 = 1 << 7;
    /// Set on an old object whose stores the collector must hear of. After storing a reference other than null into an object
    /// with this bit, and before the next safepoint, code must call `RuntimeCall::WriteBarrier`. That adds the object to the
    /// thread's log and clears the bit. A new object never has it before the next safepoint.
    pub const NEEDS_BARRIER: u64 = 1 << 8;
    /// Set on a long, old array of references. It keeps `NEEDS_BARRIER`, and each store marks a [card](super::card).
    pub const CARD_MARKED: u64 = 1 << 9;
    /// Set on such an array while it is in a log.
    pub const HAS_DIRTY_CARDS: u64 = 1 << 10;
    /// The identity hash is `(header >> HASH_SHIFT) & HASH_MASK`; 0 means that none is assigned yet.
    pub const HASH_SHIFT: u32 = 11;
    pub const HASH_MASK: u64 = (1 << 31) - 1;
    /// The class index is the top 22 bits. It never changes. The hub's offset is the index `<< hub::ALIGN_SHIFT`.
    pub const CLASS_SHIFT: u32 = 42;

    /// The header of a new object of the class whose hub is at `hub`.
    pub const fn initial(hub: u32) -> u64 {
        ((hub >> super::hub::ALIGN_SHIFT) as u64) << CLASS_SHIFT
    }
}

/// The identity hash of a value object. It starts as the seed. Each four bytes after the header, with its identity hash in
/// place of a reference, are then joined by xor, a multiplication and a rotation to the left.
pub mod value_hash {
    pub const FACTOR: i32 = 0x2C1B_3C6D;
    pub const ROTATION: u32 = 15;
    /// Joins what `header::HASH_MASK` leaves, as no hash is 0.
    pub const ALWAYS_SET: u64 = 1 << 30;

    /// For the class with this `hub::NAME_HASH`.
    pub const fn seed(name_hash: u32) -> i32 {
        name_hash.wrapping_mul(0x9E37_79B1) as i32
    }
}

/// Arrays and allocation. Memory between the thread's cursor and limit is already zero, and an object's padding stays so.
pub mod object {
    use super::{Kind, storage_shift};

    /// A class's size is a multiple of this. Allocation rounds it up to [`Encoding::alignment`](super::Encoding::alignment).
    pub const WORD_SIZE: u32 = 8;
    /// The `i32` length of an array.
    pub const ARRAY_LENGTH: u32 = 8;
    /// Inline allocation may make objects up to this size; larger ones go through the runtime.
    pub const MAX_INLINE_SIZE: u32 = 8 << 10;
    /// Marks the offset of a field that is flat or null-restricted, wherever that offset stands for a reference's.
    pub const VALUE_FIELD: u32 = 1 << 30;

    /// The offset of element 0 in an array of this kind.
    pub const fn array_base(element: Kind) -> u32 {
        if storage_shift(element) == 3 { 16 } else { 12 }
    }
}

/// The part of a class that generated code reads. All of it but `IS_INITIALIZED` and `MIRROR` is immutable.
///
/// `sub` is a subtype of `sup` if the `u32` at `sub + sup.CHECK_OFFSET` is `sup`. If it is not, then it is no subtype
/// unless `sup.CHECK_OFFSET` is `SELF` (interfaces, arrays of them and very deep classes), where
/// `RuntimeCall::IsSecondarySubtype` decides.
pub mod hub {
    pub const ALIGN_SHIFT: u32 = 6;
    /// `u32`: the hub's own offset.
    pub const SELF: u32 = 0;
    /// `u32`: where a subtype's hub holds this one's offset.
    pub const CHECK_OFFSET: u32 = 4;
    /// `[u32; DISPLAY_DEPTH]`: the superclasses, `Object` first.
    pub const DISPLAY: u32 = 8;
    pub const DISPLAY_DEPTH: u32 = 8;
    /// `u32`: the component class's hub for an array of references, else 0.
    pub const COMPONENT: u32 = 40;
    /// `u32`: the bytes of an instance, or the offset of element 0 for an array.
    pub const SIZE: u32 = 44;
    /// A root cell with the `Class` object.
    pub const MIRROR: u32 = 48;
    /// `u32` each: an open-addressed table of secondary supertypes, and the mask of its byte offsets.
    pub const SECONDARY_TABLE: u32 = 56;
    pub const SECONDARY_MASK: u32 = 60;
    /// `u32`: a hash of the class's name, and a multiple of an entry's size. Masked, it is where probing for this class starts in
    /// such a table. An entry is two `u32`: the supertype's hub (0 ends the probe) and, for an interface, its itable: a `[u32]`
    /// of methods.
    pub const NAME_HASH: u32 = 64;
    /// Set in an entry's second word if probing for some other supertype starts there.
    pub const HAS_DISPLACED: u32 = 1;
    pub const SECONDARY_ENTRY_SIZE: u32 = 8;
    /// `u8`: 1 once the class is fully initialized. Reading it needs acquire ordering.
    pub const IS_INITIALIZED: u32 = 68;
    /// `u8`: the log2 of an element's bytes, for an array.
    pub const ELEMENT_SHIFT: u32 = 71;
    /// `u8`: the bits below. Without `--enable-preview` no class has any but `HIDDEN`.
    pub const TRAITS: u32 = 88;
    /// A concrete or an abstract value class.
    pub const VALUE: u8 = 1;
    /// An array that holds value objects themselves in place of references.
    pub const FLAT: u8 = 2;
    /// An array that refuses null.
    pub const NULL_RESTRICTED: u8 = 4;
    /// With either, the elements cannot be accessed as plain references.
    pub const VALUE_PLACES: u8 = FLAT | NULL_RESTRICTED;
    /// It has flat values of 16 bytes, and so lies at a multiple of 16. The bit is also the most padding that this takes.
    pub const HOLDS_PAIRS: u8 = super::object::WORD_SIZE as u8;
    /// `Class.isHidden`.
    pub const HIDDEN: u8 = 16;
    /// `u32`: the hub of the class that `Class.getSuperclass` gives, or this hub if that gives null.
    pub const SUPERCLASS: u32 = 92;
    /// `[u32]`: the method cells of the virtual methods.
    pub const VTABLE: u32 = 96;

    /// The bytes right below the hub of a class that has instances. They are its *interface cache*, in which optimized code looks
    /// at the call site. An entry is a `u64`: 0, or the cell of an interface's method with that of its implementation in the upper
    /// half. The first call that misses a free entry fills it, for good.
    pub const INTERFACE_CACHE_SIZE: u32 = 8 << (32 - INTERFACE_CACHE_SHIFT);
    /// A method's entry has the index `cell * INTERFACE_CACHE_FACTOR >> INTERFACE_CACHE_SHIFT`, in 32 bits.
    pub const INTERFACE_CACHE_FACTOR: u32 = 0x9E37_79B1;
    pub const INTERFACE_CACHE_SHIFT: u32 = 28;

    /// The distance from a hub to the entry for the method with this cell.
    pub const fn interface_cache_entry(cell: u32) -> i32 {
        8 * (cell.wrapping_mul(INTERFACE_CACHE_FACTOR) >> INTERFACE_CACHE_SHIFT) as i32 - INTERFACE_CACHE_SIZE as i32
    }
}

/// The part of a method that generated code reads. A call passes the address of the callee's cell and goes to its `ENTRY`.
pub mod method_cell {
    /// `u64`: the code to call now.
    pub const ENTRY: u32 = 0;
    /// `u32`: the hub of the declaring class.
    pub const HOLDER: u32 = 8;
    /// `u32`: the index in the vtable or, for an interface's method, in the interface's table.
    pub const DISPATCH_INDEX: u32 = 12;
    /// `u64`: the code for a call that follows the method's `Convention`.
    pub const SCALARIZED_ENTRY: u32 = 16;
    /// `u64`: the code for a call from tier 0 whose profile is being traced.
    pub const TRACED_ENTRY: u32 = 24;
    /// `u64`: for a native method, null or the address of a word with 0 or the JNI function that a wrapper may call.
    pub const BINDING: u32 = 32;
}

/// The part of a thread that generated code reads, through the thread register. A field is 64 bits unless it says otherwise.
pub mod thread {
    /// A poll calls the runtime if the stack pointer is below this word, unsigned. It holds the stack's limit, or the
    /// largest address when a safepoint is wanted, so one comparison serves both.
    pub const POLL_LIMIT: u32 = 0;
    /// Three words: the arguments of a `RuntimeCall`. Only the low half of a 32-bit argument counts.
    pub const ARGUMENTS: u32 = 8;
    /// The result of a `RuntimeCall`, valid until the next call or poll.
    pub const RESULT: u32 = 32;
    pub const PENDING_EXCEPTION: u32 = 40;
    /// The frame of the stub through which the thread last left Java code.
    pub const ANCHOR: u32 = 48;
    /// Root cells with `Thread.currentThread()` and `Thread.currentCarrierThread()`.
    pub const CURRENT_THREAD: u32 = 56;
    pub const CARRIER_THREAD: u32 = 64;
    /// Where the collector's part starts. It has the next five fields.
    pub const MUTATOR: u32 = 72;
    /// The zeroed part of the thread's allocation buffer (TLAB).
    pub const ALLOCATION_CURSOR: u32 = MUTATOR;
    pub const ALLOCATION_LIMIT: u32 = MUTATOR + 8;
    /// An allocation prefetches this far ahead, so that the buffer's next part is in the cache when it is zeroed.
    pub const PREFETCH_DISTANCE: u32 = MUTATOR + 16;
    /// The free part of the buffer in which the write barrier logs the addresses of objects.
    pub const LOG_CURSOR: u32 = MUTATOR + 24;
    pub const LOG_LIMIT: u32 = MUTATOR + 32;
    /// The number of entries in `LOCK_STACK`, which holds one reference for each time that an object is locked.
    pub const LOCK_COUNT: u32 = 120;
    pub const LOCK_STACK: u32 = LOCK_COUNT + 8;
    pub const LOCK_STACK_CAPACITY: u32 = 64;
    /// The lowest address for Java frames.
    pub const STACK_LIMIT: u32 = LOCK_STACK + 8 * LOCK_STACK_CAPACITY;
    /// Free for code that is compiled under a stress mode to count with.
    pub const STRESS_COUNTER: u32 = STACK_LIMIT + 8;
    /// A copy of [`Encoding::base`](super::Encoding::base), which no instruction can have as an immediate.
    pub const HEAP_BASE: u32 = STRESS_COUNTER + 8;

    /// The address at which the [window](super::window) starts.
    pub const WINDOW_BASE: u32 = HEAP_BASE + 8;
    /// The thread's `JNIEnv *`.
    pub const JNI_ENV: u32 = WINDOW_BASE + 8;
    /// The `threadId()` of `CURRENT_THREAD`, under which it owns monitors.
    pub const CURRENT_ID: u32 = JNI_ENV + 8;
    /// The addresses of the objects that the thread locks and unlocks by its lock stack alone, or 0. An object's entry is at the offset
    /// `address & RESERVATION_MASK`.
    pub const RESERVATIONS: u32 = CURRENT_ID + 8;
    pub const RESERVATION_COUNT: u32 = 128;
    pub const RESERVATION_MASK: u32 = 8 * (RESERVATION_COUNT - 1);
    /// `u64`, at the same offsets from here: how often each reservation has been used.
    pub const RESERVATION_USES: u32 = RESERVATIONS + 8 * RESERVATION_COUNT;
    /// The vector registers with a call's arguments or its result, for the stubs that stand in for a `Convention`'s callee or caller.
    /// Between calls, code takes vectors apart here, and puts here the lanes that a mask leaves out.
    pub const VECTORS: u32 = RESERVATION_USES + 8 * RESERVATION_COUNT;
    pub const VECTOR_SIZE: u32 = 32;
    pub const VECTOR_COUNT: u32 = 8;
    /// `i32`: counts down the unlocks that change a header. From 0 on they are left to the VM, which may reserve the object.
    pub const UNLOCKS_UNTIL_SAMPLE: u32 = VECTORS + VECTOR_SIZE * VECTOR_COUNT;
    /// `u8`: a [`State`].
    pub const STATE: u32 = UNLOCKS_UNTIL_SAMPLE + 4;
    /// `u8`: set whenever the thread begins to run.
    pub const HAS_RUN: u32 = STATE + 1;
    /// `u32`: a set of [`watch`](super::watch) bits.
    pub const WATCHES: u32 = STATE + 4;

    /// Whether a safepoint has to wait for the thread.
    #[derive(Copy, Clone, Debug, PartialEq, Eq)]
    #[repr(u8)]
    pub enum State {
        /// In Java code or in the VM: it has to.
        Running,
        /// Blocked or in native code, with a stack that can be walked and no raw reference.
        Safe,
        /// Safe, in a C function that a wrapper has called and that has not called back. So it has made no local reference and
        /// thrown nothing.
        CalledByWrapper,
    }

    /// A frame may be this large and still be pushed before its entry poll has checked the stack.
    pub const MAX_UNCHECKED_FRAME: u32 = 16 << 10;
}

/// Why a debugger wants a thread to call the VM. Only code that was made for a debugger tests them.
pub mod watch {
    pub const STEPS: u32 = 1;
    /// Entries and exits of methods.
    pub const CALLS: u32 = 2;
    /// The exit of some frame.
    pub const EXITS: u32 = 4;
    pub const THROWS: u32 = 8;
    /// The thread is to throw, or to leave a frame.
    pub const ORDERS: u32 = 16;
}

/// A `jobject` is 0, or the address of a word with null or an object's address, plus a tag.
pub mod jobject {
    pub const TAG_MASK: usize = 3;
    pub const LOCAL_TAG: usize = 1;
}

/// The marks of `header::CARD_MARKED` arrays: a byte for each card, not 0 if it has been written since the last collection.
///
/// Cards are counted from the start of their array. The table has room for twice as many, so two arrays never share a byte.
pub mod card {
    pub const SHIFT: u32 = 7;
    pub const TABLE_SHIFT: u32 = SHIFT - 1;

    /// The distance from the table's origin to the mark for the place at `slot` in the array at `array`.
    pub const fn index(array: usize, slot: usize) -> usize {
        (array >> TABLE_SHIFT) + ((slot - array) >> SHIFT)
    }
}

/// The records that tier 0 keeps at a method's profile base. Every field is a `u32`.
pub mod profile {
    /// A count, followed by the value from which it calls the runtime.
    pub const INVOCATIONS: u32 = 0;
    /// The same for arrivals at the targets of backward branches.
    pub const LOOP_ITERATIONS: u32 = 8;
    pub const COUNTER_LIMIT: u32 = 4;
    /// The entry of a callee's cell that tier 0 calls: `ENTRY`, or `TRACED_ENTRY` while the profile is being traced.
    pub const CALLEE_ENTRY: u32 = 16;
    /// The first of the profile's [edges](super::edge), or 0.
    pub const FIRST_EDGE: u32 = 20;
    /// The VM's own.
    pub const CONTEXT: u32 = 24;
    pub const HEADER_SIZE: u32 = 28;

    pub const BRANCH_TAKEN: u32 = 0;
    pub const BRANCH_NOT_TAKEN: u32 = 4;
    pub const BRANCH_SIZE: u32 = 8;

    /// A switch has a count for each case and then one for the default. A call has a count and, if it is virtual or an
    /// interface call, a type record.
    pub const COUNT_SIZE: u32 = 4;

    /// A *class record* is one word: 0, then the hub of the first object, and this once another class has been seen.
    pub const MANY_CLASSES: u32 = 1;

    pub const TYPE_NULL_SEEN: u32 = 0;
    pub const TYPE_OTHERS: u32 = 4;
    /// Pairs of a hub, 0 while the row is free, and a count.
    pub const TYPE_ROWS: u32 = 8;
    pub const TYPE_ROW_COUNT: u32 = 4;
    pub const TYPE_SIZE: u32 = TYPE_ROWS + 8 * TYPE_ROW_COUNT;

    /// With value classes, the record of `aaload` and `aastore` starts with a count of the arrays of plain references, and a type
    /// record of the others.
    pub const LAYOUTS_PLAIN: u32 = 0;
    pub const LAYOUTS_SPECIAL: u32 = COUNT_SIZE;
    pub const LAYOUTS_SIZE: u32 = LAYOUTS_SPECIAL + TYPE_SIZE;
}

/// Which profile one callee of one call site fills while the caller's is being traced. Every field is an immutable `u32`.
pub mod edge {
    /// The profile's next edge, or 0.
    pub const NEXT: u32 = 0;
    pub const RETURN_ADDRESS: u32 = 4;
    pub const CELL: u32 = 8;
    /// The base of the callee's profile for this caller, or 0 if it has none.
    pub const BASE: u32 = 12;
    /// Where the callee's tier-0 code takes that base from its caller.
    pub const ENTRY: u32 = 16;
}
