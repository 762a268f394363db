//! The frames of a continuation that is not running, in the heap.
//!
//! A `StackChunk` is followed by `size` words, which start with a [`Header`] and the lock stack. The last `bottom` of them are the
//! saved registers if they matter, and then the stack as it was, from the youngest return address on. So frames come and go at the
//! front, as they do on a stack.

use super::{Activation, Frame};
use crate::arch::stubs::StubFrame;
use crate::class::Shape;
use crate::code::CodeKind;
use crate::heap::{Slot, SlotAccess, barrier};
use crate::{Access, ClassKey, FieldKey, Handle, Method, Obj, Reference, Result, Thread, vm};
use std::ops::Range;

const WORD: usize = size_of::<usize>();
const HEADER_WORDS: usize = size_of::<Header>() / WORD;

/// Set in the return address of a frame that was marked when it was frozen. No code lies that high.
pub(crate) const MARKED: usize = 1 << (usize::BITS - 1);

pub static CONTINUATION: ClassKey = ClassKey::new("jdk/internal/vm/Continuation");
static TAIL: FieldKey<Reference> = FieldKey::new(&CONTINUATION, "tail");

static STACK_CHUNK: ClassKey = ClassKey::new("jdk/internal/vm/StackChunk");
static SIZE: FieldKey<i32> = FieldKey::new(&STACK_CHUNK, "size");
/// The library takes a chunk for empty if this equals its `sp`, which stays 0.
static BOTTOM: FieldKey<i32> = FieldKey::new(&STACK_CHUNK, "bottom");

/// No count of inspections is that high, so thawing looks at each frame.
pub(crate) const ANY_INSPECTIONS: u64 = u64::MAX;

#[derive(Copy, Clone, Default)]
#[repr(C)]
pub(crate) struct Header {
    /// The object whose monitor the thread must have before it goes on, or 0.
    pub monitor: usize,
    /// `Threads::inspections` when the oldest frame left the stack, or `ANY_INSPECTIONS`.
    pub inspections: u64,
    /// The native method that the thread is waiting in, or 0.
    pub native: u32,
    pub lock_count: u16,
    /// The words of a `StubFrame` that precede the youngest return address: all of them, or none.
    pub register_words: u16,
}

#[derive(Copy, Clone)]
pub(crate) struct StackChunk<'t>(Obj<'t>);

impl<'t> StackChunk<'t> {
    pub fn of(object: Obj<'t>) -> Self {
        assert_eq!(object.hub().shape, Shape::StackChunk);
        Self(object)
    }

    #[inline(always)]
    pub(crate) fn of_continuation(continuation: Obj<'t>) -> Option<Self> {
        TAIL.get(continuation).map(Self::of)
    }

    /// The words that hold this many locks and bytes of stack.
    pub(crate) fn words_for(lock_count: usize, stack_size: usize) -> usize {
        HEADER_WORDS + lock_count + stack_size / WORD
    }

    /// Gives the continuation a new chunk, with the frames of its old one. Those must not be the youngest.
    pub(crate) fn replace(thread: &mut Thread, continuation: Handle, words: usize) -> Result<()> {
        let Ok(size) = i32::try_from(words) else {
            return Err(thread.throw_out_of_memory("the stack is too deep to leave its carrier"));
        };
        let class = STACK_CHUNK.loaded();
        let address = thread.allocate(class, class.hub().size as usize + words * WORD)?.address();
        // SAFETY: no safepoint has passed since the allocation.
        let new = unsafe { Obj::from_address(address) }.expect("an allocation is not null");
        SIZE.set(new, size);
        if let Some(old) = StackChunk::of_continuation(continuation.get(thread)).filter(|old| !old.is_empty()) {
            old.claim(thread);
            StackChunk(new).claim(thread);
            // SAFETY: those are whole frames, with no locks and no registers.
            unsafe { StackChunk(new).push(old.header(), std::iter::empty(), old.words()) };
        }
        TAIL.set(continuation.get(thread), new);
        Ok(())
    }

    #[inline]
    fn field(self, key: &FieldKey<i32>) -> usize {
        // SAFETY: a chunk has both fields.
        unsafe { self.0.load::<i32>(key.offset(), Access::Plain) as usize }
    }

    pub(crate) fn capacity(self) -> usize {
        self.field(&SIZE)
    }

    /// The bytes that the object takes.
    pub fn size(self) -> usize {
        self.0.hub().size as usize + self.capacity() * WORD
    }

    pub(crate) fn is_empty(self) -> bool {
        self.field(&BOTTOM) == 0
    }

    /// The address of a word after the fields.
    fn word(self, index: usize) -> usize {
        self.0.address() + self.0.hub().size as usize + index * WORD
    }

    #[inline]
    pub(crate) fn header(self) -> Header {
        assert!(!self.is_empty());
        // SAFETY: `push` has written a header there.
        unsafe { (self.word(0) as *const Header).read() }
    }

    pub(crate) fn monitor(self) -> Option<Obj<'t>> {
        // SAFETY: the collector keeps the word current, like any reference in the chunk.
        unsafe { Obj::from_address(self.header().monitor) }
    }

    pub(crate) fn native(self) -> Option<&'static Method> {
        // SAFETY: the word is a method's address, and that of a boot class.
        Some(self.header().native).filter(|&address| address != 0).map(|address| unsafe { Method::at(address) })
    }

    fn lock_slots(self) -> impl Iterator<Item = Slot> {
        // SAFETY: each of these words is a full reference.
        (0..self.header().lock_count.into()).map(move |index| unsafe { Slot::full(self.word(HEADER_WORDS + index)) })
    }

    pub(crate) fn locks(self) -> impl Iterator<Item = Obj<'t>> {
        // SAFETY: as for `monitor`.
        self.lock_slots().filter_map(|slot| unsafe { Obj::from_address(slot.get()) })
    }

    /// Where the copy of the stack lies, until the next safepoint.
    #[inline]
    pub(crate) fn stack(self) -> Range<usize> {
        self.word(self.capacity() - self.field(&BOTTOM))..self.word(self.capacity())
    }

    /// To be called before the frames are changed. A concurrent marker may be reading them.
    pub(crate) fn claim(self, thread: &Thread) {
        barrier::before_changing_frames(thread, self.0);
    }

    /// The same words, which last as long.
    pub(crate) fn words(self) -> &'t [usize] {
        // SAFETY: they lie in the object, and only the thread that has the continuation changes them.
        unsafe { std::slice::from_raw_parts(self.stack().start as *const usize, self.field(&BOTTOM)) }
    }

    /// Puts frames in front of those in the chunk, which has room and has been claimed.
    ///
    /// # Safety
    /// `stack` must be whole frames as the header describes them, with no return diverted, and `locks` as many as it says.
    pub(crate) unsafe fn push<'l>(self, header: Header, locks: impl Iterator<Item = Obj<'l>>, stack: &[usize]) {
        let total = self.field(&BOTTOM) + stack.len();
        assert!(Self::words_for(header.lock_count.into(), total * WORD) <= self.capacity());
        BOTTOM.set(self.0, total as i32);
        // SAFETY: all of it lies within the capacity, and only this thread uses the chunk.
        unsafe {
            (self.word(0) as *mut Header).write(header);
            (self.stack().start as *mut usize).copy_from_nonoverlapping(stack.as_ptr(), stack.len());
        }
        self.lock_slots().zip(locks).for_each(|(slot, object)| slot.set(Some(object)));
    }

    /// Drops the locks, and the words up to a frame's return address or the end. The chunk has been claimed.
    #[inline]
    pub(crate) fn pop(self, words: usize) {
        let header = Header { inspections: self.header().inspections, ..Header::default() };
        // SAFETY: the chunk has room for a header, and only this thread uses it.
        unsafe { (self.word(0) as *mut Header).write(header) };
        BOTTOM.set(self.0, (self.field(&BOTTOM) - words) as i32);
    }

    /// The frames, youngest first. They are valid until the next safepoint.
    #[inline]
    pub(crate) fn frames(self) -> FrozenFrames {
        let (stack, register_words) = (self.stack(), usize::from(self.header().register_words));
        let registers = (register_words > 0).then_some(stack.start as *mut StubFrame);
        FrozenFrames { slots: stack.start + register_words * WORD..stack.end, registers }
    }

    /// The same after the native method that the thread waits in, if any.
    pub(crate) fn activations(self) -> impl Iterator<Item = Activation> {
        self.native().map(Activation::Native).into_iter().chain(self.frames().map(Activation::Generated))
    }

    /// Shows the collector the references, and keeps the code from being freed.
    pub fn visit_references(self, visit: &mut impl FnMut(Slot)) {
        if self.is_empty() {
            return;
        }
        // SAFETY: the header starts with null or a full reference.
        visit(unsafe { Slot::full(self.word(0)) });
        self.lock_slots().for_each(&mut *visit);
        for frame in self.frames() {
            if let CodeKind::Optimized(code) = &frame.code.kind {
                code.note_frozen_frame();
            }
            Activation::Generated(frame).visit_references(visit);
        }
    }

    pub fn keep_classes(self, visit: &mut impl FnMut(Slot)) {
        if !self.is_empty() {
            self.frames().for_each(|frame| Activation::Generated(frame).keep_classes(visit));
        }
    }
}

/// The frames in a chunk.
#[derive(Default)]
pub(crate) struct FrozenFrames {
    /// From the next frame's return address on.
    slots: Range<usize>,
    registers: Option<*mut StubFrame>,
}

impl Iterator for FrozenFrames {
    type Item = Frame;

    #[inline]
    fn next(&mut self) -> Option<Frame> {
        // SAFETY: each frame's size leads to the next return address, and the last one's to the end.
        let word = (!self.slots.is_empty()).then(|| unsafe { (self.slots.start as *const usize).read() })?;
        let (pc, is_marked) = (word & !MARKED, word & MARKED != 0);
        let code = vm().code.find(pc).expect("frozen frames keep their code");
        let frame = Frame { code, pc, sp: self.slots.start + WORD, is_marked, registers: self.registers.take() };
        self.slots.start = frame.return_slot();
        Some(frame)
    }
}
