//! A Java array as a kernel sees it.

use longship_abi::{header, hub, object};
use longship_classfile::Kind;

/// An array of a primitive type, which stays in place during the call. Only generated code makes one.
#[derive(Copy, Clone, PartialEq, Eq)]
#[repr(transparent)]
pub(crate) struct Array(*mut u8);

/// The types of which every bit pattern is a value. One of eight bytes is for a `long[]` or a `double[]`, and a smaller one for the
/// other arrays, whose elements all start at one offset.
pub(crate) trait Element: Copy {
    const BASE: usize = object::array_base(if size_of::<Self>() == 8 { Kind::Long } else { Kind::Int }) as usize;
}
impl Element for u8 {}
impl Element for i8 {}
impl Element for u16 {}
impl Element for i16 {}
impl Element for u32 {}
impl Element for i32 {}
impl Element for u64 {}
impl Element for i64 {}

impl Array {
    #[inline(always)]
    fn element_count(self) -> usize {
        // SAFETY: an array has its length there.
        unsafe { self.0.add(object::ARRAY_LENGTH as usize).cast::<u32>().read() as usize }
    }

    /// The length in units of `T`.
    #[inline(always)]
    pub fn length<T: Element>(self) -> usize {
        // SAFETY: an array has a header that names its hub.
        let size = unsafe {
            let hub = (self.0.cast::<u64>().read() >> header::CLASS_SHIFT << hub::ALIGN_SHIFT) as u32;
            let hub = longship_abi::window::address(hub) as *const u8;
            self.element_count() << hub.add(hub::ELEMENT_SHIFT as usize).read()
        };
        size / size_of::<T>()
    }

    /// These elements, counted in units of `T`, if they all exist.
    #[inline(always)]
    pub fn range<T: Element>(self, start: i32, count: i32) -> Option<*mut [T]> {
        let start = usize::try_from(start).ok()?;
        let count = usize::try_from(count).ok()?;
        let first = self.0.wrapping_add(T::BASE).cast::<T>().wrapping_add(start);
        // An element has a byte at least, so the size of a `byte[]` needs no look at its class.
        let exist = (start + count) * size_of::<T>() <= self.element_count() || start + count <= self.length::<T>();
        exist.then_some(std::ptr::slice_from_raw_parts_mut(first, count))
    }

    #[inline(always)]
    pub fn read<T: Element>(&self, start: i32, count: i32) -> Option<&[T]> {
        // SAFETY: the range is inside the array.
        self.range(start, count).map(|range| unsafe { &*range.cast_const() })
    }

    /// The same to write, unless the array is one of those that are being read.
    #[inline(always)]
    pub fn write<T: Element>(&mut self, start: i32, count: i32, read: &[Self]) -> Option<&mut [T]> {
        let range = self.range(start, count).filter(|_| !read.contains(self))?;
        // SAFETY: the range is inside the array, of which the kernel has no other slice.
        Some(unsafe { &mut *range })
    }

    /// The first `N` elements.
    #[inline(always)]
    pub fn first<T: Element, const N: usize>(&self) -> Option<&[T; N]> {
        self.read(0, N as i32)?.first_chunk()
    }

    /// The same to write, unless the array is one of those that are being read.
    #[inline(always)]
    pub fn first_mut<T: Element, const N: usize>(&mut self, read: &[Self]) -> Option<&mut [T; N]> {
        self.write(0, N as i32, read)?.first_chunk_mut()
    }
}
