//! The frames of a continuation that is not running, in the heap.
//!
//! A `StackChunk` is followed by `size` words, of which the first `bottom` are in use: a [`Header`], the lock stack, the
//! saved registers if they matter, and then the stack as it was, from the youngest return address on.

use super::{Activation, Frame};
use crate::arch::stubs::StubFrame;
use crate::class::Shape;
use crate::code::CodeKind;
use crate::heap::{Slot, SlotAccess, barrier};
use crate::{Access, ClassKey, FieldKey, Handle, Method, Obj, Result, Thread, vm};

const WORD: usize = size_of::<usize>();
const HEADER_WORDS: usize = size_of::<Header>() / WORD;

/// Set in the return address of a frame that was marked when it was frozen. No code lies that high.
pub(crate) const MARKED: usize = 1 << (usize::BITS - 1);

static STACK_CHUNK: ClassKey = ClassKey::new("jdk/internal/vm/StackChunk");
static SIZE: FieldKey<i32> = FieldKey::new(&STACK_CHUNK, "size");
/// The library takes a chunk for empty if this equals its `sp`, which stays 0.
static BOTTOM: FieldKey<i32> = FieldKey::new(&STACK_CHUNK, "bottom");

#[derive(Copy, Clone)]
#[repr(C)]
pub(crate) struct Header {
    /// The object whose monitor the thread must have before it goes on, or 0.
    pub monitor: usize,
    /// `Threads::inspections` when the frames left the stack.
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

    /// The words that hold this many locks and bytes of stack.
    pub(crate) fn words_for(lock_count: usize, stack_size: usize) -> usize {
        HEADER_WORDS + lock_count + stack_size / WORD
    }

    /// An empty chunk.
    pub(crate) fn allocate(thread: &mut Thread, words: usize) -> Result<Handle> {
        let Ok(size) = i32::try_from(words) else {
            return Err(thread.throw_out_of_memory("the stack is too deep to leave its carrier"));
        };
        let class = STACK_CHUNK.loaded();
        let chunk = thread.allocate(class, class.hub().size as usize + words * WORD)?;
        SIZE.set(chunk, size);
        let address = chunk.address();
        // SAFETY: no safepoint has passed since the allocation.
        Ok(unsafe { thread.handle_to_address(address) }.expect("an allocation is not null"))
    }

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

    pub(crate) fn header(self) -> Header {
        assert!(!self.is_empty());
        // SAFETY: `fill` has written a header there.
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
    pub(crate) fn stack(self) -> std::ops::Range<usize> {
        self.word(HEADER_WORDS + usize::from(self.header().lock_count))..self.word(self.field(&BOTTOM))
    }

    /// To be called before the frames are changed. A concurrent marker may be reading them.
    pub(crate) fn claim(self, thread: &Thread) {
        barrier::before_changing_frames(thread, self.0);
    }

    /// Fills an empty chunk, which has room and has been claimed.
    ///
    /// # Safety
    /// `stack` must be whole frames as the header describes them, with no return diverted, and `locks` as many as it says.
    pub(crate) unsafe fn fill<'l>(self, header: Header, locks: impl Iterator<Item = Obj<'l>>, stack: &[usize]) {
        let words = Self::words_for(header.lock_count.into(), size_of_val(stack));
        assert!(self.is_empty() && words <= self.capacity());
        BOTTOM.set(self.0, words as i32);
        // SAFETY: all of it lies within the capacity, and only this thread uses the chunk.
        unsafe {
            (self.word(0) as *mut Header).write(header);
            (self.stack().start as *mut usize).copy_from_nonoverlapping(stack.as_ptr(), stack.len());
        }
        self.lock_slots().zip(locks).for_each(|(slot, object)| slot.set(Some(object)));
    }

    /// Leaves the words as they are, but for the collector they are gone.
    pub(crate) fn clear(self) {
        BOTTOM.set(self.0, 0);
    }

    /// The frames, youngest first. They are valid until the next safepoint.
    pub(crate) fn frames(self) -> impl Iterator<Item = Frame> {
        let (stack, register_words) = (self.stack(), usize::from(self.header().register_words));
        let mut registers = (register_words > 0).then_some(stack.start as *mut StubFrame);
        let mut slot = stack.start + register_words * WORD;
        std::iter::from_fn(move || {
            // SAFETY: each frame's size leads to the next return address, and the last one's to the end.
            let word = (slot < stack.end).then(|| unsafe { (slot as *const usize).read() })?;
            let (pc, is_marked) = (word & !MARKED, word & MARKED != 0);
            let code = vm().code.find(pc).expect("frozen frames keep their code");
            let frame = Frame { code, pc, sp: slot + WORD, is_marked, registers: registers.take() };
            slot = frame.return_slot();
            Some(frame)
        })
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
