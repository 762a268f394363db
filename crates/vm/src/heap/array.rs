//! Array elements, and copying between arrays.

use super::{Access, Obj, Primitive, Storable, barrier};
use crate::class::{Class, Shape};
use crate::values::pairs;
use crate::{Thread, Value, vm};
use longship_classfile::Kind;
use longship_compiler::interface::Kernel;

/// Why `System.arraycopy` fails.
#[derive(Copy, Clone, Debug)]
pub enum ArrayCopyError {
    /// One of the objects is no array, or their elements are of different kinds.
    Incompatible,
    OutOfBounds,
    /// An element of this class does not fit the destination. The elements before it were copied.
    Element(&'static Class),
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

    /// `System.arraycopy` from this object.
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
        // SAFETY: the caller's contract, and only a processor with AVX has arrays of pairs.
        unsafe {
            if self.hub().holds_pairs {
                pairs::copy((self.address() + from) as _, (target.address() + to) as _, bytes / size_of::<u128>())
            } else {
                (vm().jit.copy_bytes)(self.address(), from, target.address(), to, bytes)
            }
        }
    }

    /// The arrays are of different classes, so they do not overlap.
    #[inline(never)]
    fn copy_checking_each(self, from: usize, target: Obj<'t>, to: usize, count: usize) -> Result<(), ArrayCopyError> {
        let component = target.class().component().expect("an array has a component").hub();
        let (from, to) =
            (self.elements_offset(Kind::Reference, from, count), target.elements_offset(Kind::Reference, to, count));
        for offset in (0..count).map(|index| index * size_of::<u32>()) {
            // SAFETY: `elements_offset` has checked the kind and the bounds.
            let element: Option<Obj<'t>> = unsafe { self.load(from + offset, Access::Plain) };
            if let Some(misfit) = element.filter(|element| !element.hub().is_subtype_of(component)) {
                return Err(ArrayCopyError::Element(misfit.class()));
            }
            // SAFETY: likewise, and the element fits.
            unsafe { target.store(to + offset, element, Access::Plain) };
        }
        Ok(())
    }

    /// Copies the fields or the elements from an object of the same class and size.
    pub(super) fn copy_contents_from(self, original: Obj<'t>) {
        let size = self.size();
        assert!(std::ptr::eq(self.hub(), original.hub()) && size == original.size());
        let start = if self.hub().is_array() { self.hub().size as usize } else { size_of::<u64>() };
        // SAFETY: both objects are this large and have one layout.
        unsafe { original.copy_bytes(start, self, start, size - start) };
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
    source.copy_elements(from, target, to, count).map_or(Kernel::DECLINED, |()| 0)
}
