//! Array elements, and copying between arrays.

use super::{Access, Obj, Primitive, Storable, barrier};
use crate::arch::pairs;
use crate::class::{Class, Shape};
use crate::{Handle, Thread, Value, vm};
use longship_abi::{REFERENCE_SIZE, header};
use longship_classfile::Kind;
use longship_compiler::interface::Kernel;
use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;

/// A longer copy between layouts is left to code that polls, as it may allocate.
const MOST_CONVERTED: i32 = 16 << 10;

/// Why `System.arraycopy` fails.
#[derive(Debug)]
pub enum ArrayCopyError {
    /// One of the objects is no array, or their elements are of different kinds.
    Incompatible,
    OutOfBounds,
    /// An element of this class does not fit the destination. The elements before it were copied.
    Element(crate::Kept<Class>),
    /// The ranges are right, but the elements must be taken one by one, as an array is flat or null-restricted.
    /// None was copied.
    Flat,
}

impl<'t> Obj<'t> {
    /// The length, if this is an array.
    pub fn array_length(self) -> Option<usize> {
        self.hub().is_array().then(|| self.length_unchecked())
    }

    /// The length of an array. Panics for any other object.
    pub fn length(self) -> usize {
        self.array_length().expect("only an array has a length")
    }

    /// The offset of `count` elements from `start`. Panics unless they exist and are of this kind.
    fn elements_offset(self, kind: Kind, start: usize, count: usize) -> usize {
        let hub = self.hub();
        assert!(hub.is_array() && hub.element == kind && !self.has_value_places(), "{} has no {kind:?}s", self.class());
        assert!(start <= self.length_unchecked() && count <= self.length_unchecked() - start);
        hub.size as usize + (start << hub.element_shift)
    }

    /// The address of element 0, for native code. It is good as long as the object stays in place.
    pub fn elements_address(self) -> usize {
        self.address() + self.elements_offset(self.hub().element, 0, 0)
    }

    pub fn element<T: Primitive>(self, index: usize) -> T {
        // SAFETY: `elements_offset` has checked the kind and the bounds.
        unsafe { self.load(self.elements_offset(T::KIND, index, 1), Access::Plain) }
    }

    /// For an array that cannot be flat or null-restricted.
    pub fn reference_element(self, index: usize) -> Option<Obj<'t>> {
        // SAFETY: `elements_offset` has checked the kind and the bounds, and the result has this object's lifetime.
        unsafe { self.load(self.elements_offset(Kind::Reference, index, 1), Access::Plain) }
    }

    /// An element of an array of any kind.
    pub fn read_element(self, thread: &Thread, index: usize) -> Value {
        if let Some(place) = self.value_element(index) {
            return thread.nullable_handle(place.load_at_once(thread, self)).into();
        }
        match self.hub().element {
            Kind::Boolean => self.element::<bool>(index).into(),
            Kind::Byte => self.element::<i8>(index).into(),
            Kind::Char => self.element::<u16>(index).into(),
            Kind::Short => self.element::<i16>(index).into(),
            Kind::Int => self.element::<i32>(index).into(),
            Kind::Long => self.element::<i64>(index).into(),
            Kind::Float => self.element::<f32>(index).into(),
            Kind::Double => self.element::<f64>(index).into(),
            Kind::Reference | Kind::Void => thread.nullable_handle(self.reference_element(index)).into(),
        }
    }

    /// Stores an element. For a reference, the caller has made sure that the array's class admits it.
    pub fn set_element<T: Storable>(self, index: usize, value: T) {
        if T::KIND == Kind::Reference
            && let Some(place) = self.value_element(index)
        {
            // SAFETY: these are the bits of a reference that is valid here.
            return place.store(self, unsafe { Storable::from_stored(value.to_stored()) });
        }
        // SAFETY: `elements_offset` has checked the kind and the bounds.
        unsafe { self.store(self.elements_offset(T::KIND, index, 1), value, Access::Plain) }
    }

    /// The elements of a primitive array, one by one.
    pub fn elements<T: Primitive>(self) -> impl ExactSizeIterator<Item = T> + 't {
        let base = self.elements_offset(T::KIND, 0, 0);
        // SAFETY: `elements_offset` has checked the kind, and the indices are below the length.
        (0..self.length()).map(move |index| unsafe { self.load(base + index * size_of::<T>(), Access::Plain) })
    }

    /// Stores `values` from index `start` on.
    pub fn write_elements<T: Primitive>(self, start: usize, values: &[T]) {
        let to = self.address() + self.elements_offset(T::KIND, start, values.len());
        // SAFETY: the range is inside the array, and a Rust slice never lies in the Java heap.
        unsafe { std::ptr::copy_nonoverlapping(values.as_ptr(), to as *mut T, values.len()) };
    }

    /// A copy of part of a `byte[]`.
    pub fn bytes(self, start: usize, count: usize) -> Vec<u8> {
        let from = self.address() + self.elements_offset(Kind::Byte, start, count);
        // SAFETY: the range is inside the array, and the slice lives only while it is copied.
        unsafe { std::slice::from_raw_parts(from as *const u8, count) }.to_vec()
    }

    /// Shows `look` the contents of a `byte[]`, which another thread may be changing.
    pub(crate) fn with_bytes<R>(self, look: impl FnOnce(&[u8]) -> R) -> R {
        let start = self.address() + self.elements_offset(Kind::Byte, 0, 0);
        // SAFETY: the range is the array's, and the object stays in place while it is borrowed.
        look(unsafe { std::slice::from_raw_parts(start as *const u8, self.length_unchecked()) })
    }

    /// How many elements may be copied without a poll.
    #[inline]
    fn brief_count(self) -> i32 {
        (Kernel::MOST_BYTES >> self.hub().element_shift) as i32
    }

    /// `System.arraycopy` from this object, with no poll.
    #[inline]
    pub fn copy_elements(self, from: i32, target: Obj<'t>, to: i32, count: i32) -> Result<(), ArrayCopyError> {
        let (source_hub, target_hub) = (self.hub(), target.hub());
        if !source_hub.is_array() || !target_hub.is_array() || source_hub.element != target_hub.element {
            return Err(ArrayCopyError::Incompatible);
        }
        let is_negative = (from | to | count) < 0;
        let (from, to, count) = (from as usize, to as usize, count as usize);
        if is_negative || from + count > self.length_unchecked() || to + count > target.length_unchecked() {
            return Err(ArrayCopyError::OutOfBounds);
        }
        let are_alike = std::ptr::eq(source_hub, target_hub);
        if !are_alike && (self.has_value_places() || target.has_value_places()) {
            return Err(ArrayCopyError::Flat);
        }
        let holds_references = source_hub.shape == Shape::ReferenceArray;
        if !are_alike && holds_references && !source_hub.is_subtype_of(target_hub) {
            return self.copy_checking_each(from, target, to, count);
        }
        let (base, shift) = (source_hub.size as usize, source_hub.element_shift);
        let (from, to, bytes) = (base + (from << shift), base + (to << shift), count << shift);
        // SAFETY: both ranges are inside arrays of one kind, and every element fits the target.
        unsafe { self.copy_bytes(from, target, to, bytes) };
        if holds_references && bytes != 0 {
            barrier::after_store(target, target.address() + to..target.address() + to + bytes);
        }
        Ok(())
    }

    /// # Safety
    /// Both objects must have this many bytes at these offsets, in one layout. They must be whole elements or fields.
    #[inline]
    unsafe fn copy_bytes(self, from: usize, target: Obj<'t>, to: usize, bytes: usize) {
        // SAFETY: the caller's contract, and only a processor that can access pairs has them.
        unsafe {
            if self.hub().holds_pairs() {
                pairs::copy((self.address() + from) as _, (target.address() + to) as _, bytes / size_of::<u128>())
            } else {
                (vm().copy_bytes)(self.address(), from, target.address(), to, bytes)
            }
        }
    }

    /// The arrays are of different classes, so they do not overlap.
    #[inline(never)]
    fn copy_checking_each(self, from: usize, target: Obj<'t>, to: usize, count: usize) -> Result<(), ArrayCopyError> {
        let component = target.class().component().expect("an array has a component").hub();
        let (from, to) =
            (self.elements_offset(Kind::Reference, from, count), target.elements_offset(Kind::Reference, to, count));
        for offset in (0..count).map(|index| index * REFERENCE_SIZE) {
            // SAFETY: `elements_offset` has checked the kind and the bounds.
            let element: Option<Obj<'t>> = unsafe { self.load(from + offset, Access::Plain) };
            if let Some(misfit) = element.filter(|element| !element.hub().is_subtype_of(component)) {
                return Err(ArrayCopyError::Element(misfit.class().keep()));
            }
            // SAFETY: likewise, and the element fits.
            unsafe { target.store(to + offset, element, Access::Plain) };
        }
        Ok(())
    }

    /// Copies the fields that the class declares and inherits from another of its instances.
    #[inline]
    pub(super) fn copy_contents_from(self, original: Obj<'t>) {
        assert!(std::ptr::eq(self.hub(), original.hub()) && !self.hub().is_array());
        let (start, size) = (header::SIZE as usize, self.hub().size as usize);
        // SAFETY: both objects are this large and have one layout. Any pairs are aligned, so they lie among the whole ones.
        unsafe {
            if self.hub().holds_pairs() {
                const PAIR: usize = size_of::<u128>();
                let end = size / PAIR * PAIR;
                original.copy_bytes(PAIR, self, PAIR, end - PAIR);
                for (start, end) in [(start, PAIR), (end, size)] {
                    (vm().copy_bytes)(original.address(), start, self.address(), start, end - start);
                }
            } else {
                original.copy_bytes(start, self, start, size - start);
            }
        }
    }
}

impl Thread {
    /// `System.arraycopy`. A long one polls.
    pub fn copy_elements(
        &mut self,
        source: Handle,
        from: i32,
        target: Handle,
        to: i32,
        count: i32,
    ) -> Result<(), ArrayCopyError> {
        let copy = |thread: &Self, start: i32, count| {
            source.get(thread).copy_elements(
                from.saturating_add(start),
                target.get(thread),
                to.saturating_add(start),
                count,
            )
        };
        // Copying nothing at both ends finds every fault but an element that does not fit.
        if count <= source.get(self).brief_count() || copy(self, 0, 0).and(copy(self, count, 0)).is_err() {
            return copy(self, 0, count);
        }
        let step = source.get(self).brief_count() as usize / 2;
        let is_backwards = to > from && source.get(self) == target.get(self);
        self.in_steps(count as usize, step, is_backwards, |thread, part| {
            copy(thread, part.start as i32, part.len() as i32)
        })
    }

    /// Shows `work` the parts of `0..count`, from the first or from the last, and polls between them.
    pub fn in_steps<E>(
        &mut self,
        count: usize,
        step: usize,
        is_backwards: bool,
        mut work: impl FnMut(&mut Self, Range<usize>) -> Result<(), E>,
    ) -> Result<(), E> {
        let steps = count.div_ceil(step);
        (0..steps).try_for_each(|index| {
            if index > 0 {
                self.poll();
            }
            let start = step * if is_backwards { steps - 1 - index } else { index };
            work(self, start..count.min(start + step))
        })
    }
}

/// `Kernel::CopyArray`.
///
/// # Safety
/// The thread must be running, and both addresses must be objects'.
pub(super) unsafe extern "C" fn copy_array_kernel(source: usize, from: i32, target: usize, to: i32, count: i32) -> i64 {
    // SAFETY: the caller's contract, and copying reaches no safepoint.
    let [source, target] =
        [source, target].map(|address| unsafe { Obj::from_address(address) }.expect("it is not null"));
    // Nearly all are between arrays of one class and layout, into one that needs no barrier.
    let (hub, [start, place, length]) = (source.hub(), [from, to, count].map(|number| number as u32 as usize));
    let is_plain = (target.header().load(Relaxed) & (!0 << header::CLASS_SHIFT | header::NEEDS_BARRIER))
        == header::initial(hub.offset())
        && hub.is_array();
    if is_plain
        && length << hub.element_shift <= Kernel::MOST_BYTES
        && start + length <= source.length_unchecked()
        && place + length <= target.length_unchecked()
    {
        let offset = |index| hub.size as usize + (index << hub.element_shift);
        // SAFETY: both ranges are inside arrays of one class.
        unsafe { source.copy_bytes(offset(start), target, offset(place), length << hub.element_shift) };
        return 0;
    }
    copy_any_array(source, from, target, to, count)
}

#[inline(never)]
fn copy_any_array<'t>(source: Obj<'t>, from: i32, target: Obj<'t>, to: i32, count: i32) -> i64 {
    if count > source.brief_count() {
        return Kernel::DECLINED;
    }
    let [start, place, length] = [from, to, count].map(|number| number as usize);
    // SAFETY: whoever has an `Obj` is running, and converting touches no part of the thread's local state.
    let convert =
        || unsafe { Thread::peek_current(|thread| thread.convert_elements(source, start, target, place, length)) };
    match source.copy_elements(from, target, to, count) {
        Ok(()) => 0,
        Err(ArrayCopyError::Flat) if count <= MOST_CONVERTED && convert() == Some(length) => 0,
        Err(_) => Kernel::DECLINED,
    }
}
