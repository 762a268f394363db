//! Reading and writing the fields and elements that are flat or null-restricted.

use super::{Flat, FlatForm};
use crate::arch::pairs;
use crate::heap::barrier;
use crate::lang::{mirror, names};
use crate::{Access, Class, Field, Handle, Obj, Result, Thread, Thrown, vm};
use longship_abi::{header, hub, object};
use longship_classfile::Kind;
use std::sync::atomic::Ordering::{Relaxed, Release, SeqCst};
use std::sync::atomic::{AtomicU8, AtomicU16, AtomicU32, AtomicU64, fence};

const WORD: u32 = size_of::<u64>() as u32;
pub(crate) const NULL_REFUSAL: &str = "Cannot store null in a null-restricted field or array";

/// Such a field or element of an object. Its methods must be given that object.
#[derive(Copy, Clone)]
pub struct ValuePlace {
    /// Absent if it holds a reference.
    flat: Option<Flat>,
    offset: usize,
    admits_null: bool,
}

impl Field {
    pub(crate) fn value_place(&self, holder: Obj<'_>) -> Option<ValuePlace> {
        self.is_value_place().then_some(())?;
        assert!(self.belongs_to(holder), "{} has no field {}", holder.class(), self.name());
        Some(ValuePlace { flat: self.flat, offset: self.offset() as usize, admits_null: !self.is_null_restricted() })
    }
}

impl Obj<'_> {
    /// Whether it is a flat or a null-restricted array.
    #[inline]
    pub(crate) fn has_value_places(self) -> bool {
        self.hub().traits & hub::VALUE_PLACES != 0
    }

    /// The element, if this is such an array.
    #[inline]
    pub(crate) fn value_element(self, index: usize) -> Option<ValuePlace> {
        let flat = self.has_value_places().then(|| self.class().flat_elements())?;
        assert!(index < self.length());
        let admits_null = self.hub().traits & hub::NULL_RESTRICTED == 0;
        Some(ValuePlace { flat, admits_null, offset: self.hub().size as usize + (index << self.hub().element_shift) })
    }

    /// What `Unsafe` and generated code take for the reference at this offset, if that is such a place.
    #[inline]
    pub fn value_place(self, offset: usize) -> Option<ValuePlace> {
        if self.has_value_places() {
            return self.value_element((offset - object::array_base(Kind::Reference) as usize) / size_of::<u32>());
        }
        (offset & object::VALUE_FIELD as usize != 0 && !self.hub().is_array()).then_some(())?;
        let statics = mirror::try_class_of(self);
        let mut fields = statics.unwrap_or(self.class()).ancestry().flat_map(Class::fields);
        let field =
            fields.find(|field| field.is_static() == statics.is_some() && field.marked_offset() as usize == offset);
        field.expect("the offset is one of this object's").value_place(self)
    }
}

/// Copies a spread value so that no race splits one of its fields.
///
/// # Safety
/// Both places must have the value's `data` bytes, at its alignment.
unsafe fn copy_fields(FlatForm { data, alignment, .. }: FlatForm, from: *mut u8, to: *mut u8) {
    let mut done = 0;
    while done < data {
        let size = 1 << alignment.min(data - done).ilog2();
        macro_rules! copy {
            ($atomic:ty) => {{
                // SAFETY: the caller's contract. The sizes only shrink, so each unit is aligned.
                let [from, to] = [from, to].map(|it| unsafe { <$atomic>::from_ptr(it.add(done as usize).cast()) });
                to.store(from.load(Relaxed), Relaxed)
            }};
        }
        match size {
            1 => copy!(AtomicU8),
            2 => copy!(AtomicU16),
            4 => copy!(AtomicU32),
            _ => copy!(AtomicU64),
        }
        done += size;
    }
}

/// Zeroes in the same units, so that the collector never reads half a reference.
///
/// # Safety
/// As for the target of [`copy_fields`].
unsafe fn zero_fields(form: FlatForm, to: *mut u8) {
    let mut zeros = [0u64; 8];
    for done in (0..form.data).step_by(size_of_val(&zeros)) {
        let data = (form.data - done).min(size_of_val(&zeros) as u32);
        // SAFETY: the caller's contract, and the zeros are as many, and aligned for any field.
        unsafe { copy_fields(FlatForm { data, ..form }, zeros.as_mut_ptr().cast(), to.add(done as usize)) };
    }
}

fn fields_of(value: Obj<'_>) -> *mut u8 {
    (value.address() + header::SIZE as usize) as *mut u8
}

/// A flat place in memory. It may not be kept across a safepoint.
#[derive(Copy, Clone)]
pub(super) struct Located {
    pub flat: Flat,
    /// These two follow from `flat`. A loop over elements would otherwise look them up for each.
    pub form: FlatForm,
    pub room: u32,
    pub address: *mut u8,
}

impl Located {
    /// The bits of a packed value. They are replaced if `update` gives new ones.
    #[inline(always)]
    fn update(self, update: impl Fn(u128) -> Option<u128>) -> u128 {
        macro_rules! update {
            ($atomic:ty) => {{
                // SAFETY: the place is inside the object, and aligned to its size.
                let cell = unsafe { <$atomic>::from_ptr(self.address.cast()) };
                let (Ok(seen) | Err(seen)) =
                    cell.fetch_update(SeqCst, SeqCst, |seen| update(seen as _).map(|new| new as _));
                seen as _
            }};
        }
        match self.room {
            1 => update!(AtomicU8),
            2 => update!(AtomicU16),
            4 => update!(AtomicU32),
            8 => update!(AtomicU64),
            // SAFETY: likewise, and only a processor that can access pairs has them.
            _ => unsafe { pairs::update(self.address.cast(), update) },
        }
    }

    #[inline]
    pub(super) fn write_packed(self, bits: u128) {
        macro_rules! write {
            ($atomic:ty) => {
                // SAFETY: the place is inside the object, and aligned to its size.
                unsafe { <$atomic>::from_ptr(self.address.cast()) }.store(bits as _, Release)
            };
        }
        match self.room {
            1 => write!(AtomicU8),
            2 => write!(AtomicU16),
            4 => write!(AtomicU32),
            8 => write!(AtomicU64),
            // SAFETY: likewise, and only a processor that can access pairs has them.
            _ => unsafe { pairs::copy(&bits, self.address.cast(), 1) },
        }
    }

    #[inline]
    pub(super) fn pack(self, value: Option<Obj<'_>>) -> u128 {
        let (Some(value), form) = (value, self.form) else { return 0 };
        // SAFETY: the instance has each word that a field lies in.
        let read = |start: u32| unsafe { value.load::<i64>((header::SIZE + start) as usize, Access::Plain) } as u64;
        let second = if form.data > WORD { read(WORD) } else { 0 };
        let first = if form.data > 0 { read(0) } else { 0 };
        self.marker() | u128::from(first) | u128::from(second) << u64::BITS
    }

    /// The bit that every packed value but null has.
    #[inline]
    fn marker(self) -> u128 {
        if self.flat.has_marker { 1 << (u8::BITS * self.form.marker) } else { 0 }
    }

    /// The bits of a packed value, or else the marker.
    #[inline]
    pub(super) fn read(self) -> u128 {
        if self.room as usize == size_of::<u128>() && self.flat.packed.is_some() {
            // SAFETY: the place is a pair's, and only a processor with AVX has those.
            return unsafe { pairs::load(self.address.cast()) };
        }
        if self.flat.packed.is_some() {
            return self.update(|_| None);
        }
        // SAFETY: a marker is inside the place.
        let read_marker = || unsafe { self.address.add(self.form.marker as usize).read() };
        if self.flat.has_marker { read_marker().into() } else { 0 }
    }

    /// Whether `read` has found null.
    #[inline]
    pub(super) fn is_null(self, bits: u128) -> bool {
        self.flat.has_marker && bits == 0
    }

    /// Gives a new instance the value of which `read` has returned `bits`, with no safepoint since.
    #[inline(always)]
    pub(super) fn fill_in(self, bits: u128, value: Obj<'_>) {
        let (form, to) = (self.form, fields_of(value));
        // SAFETY: both have `data` bytes in one layout, an instance has whole words, and a new object needs no barrier.
        unsafe {
            match self.flat.packed {
                Some(_) => {
                    let fields = bits ^ self.marker();
                    match form.data {
                        0 => {}
                        1..=WORD => to.cast::<u64>().write(fields as u64),
                        _ => to.cast::<u128>().write_unaligned(fields),
                    }
                }
                None => {
                    copy_fields(form, self.address, to);
                    if form.marker < form.data {
                        to.add(form.marker as usize).write(0);
                    }
                }
            }
        }
        fence(Release);
    }

    #[inline]
    fn buffer_at_once(self, thread: &Thread, bits: u128) -> Option<Obj<'_>> {
        let value = (!self.is_null(bits)).then(|| thread.new_object_at_once(self.flat.class, 0));
        value.inspect(|&value| self.fill_in(bits, value))
    }

    fn write_spread(self, value: Option<Obj<'_>>) {
        let form = self.form;
        // SAFETY: the place has `size` bytes, and an instance has the first `data` of them in the same layout.
        unsafe {
            let Some(value) = value else {
                return zero_fields(FlatForm { data: self.flat.size(), ..form }, self.address);
            };
            copy_fields(form, fields_of(value), self.address);
            if self.flat.has_marker {
                self.address.add(form.marker as usize).write(1);
            }
        }
    }

    #[inline]
    pub(super) fn after_store(self, holder: Obj<'_>) {
        if self.flat.has_references() {
            barrier::after_store(holder, self.address.addr()..self.address.addr() + self.flat.size() as usize);
        }
    }
}

impl ValuePlace {
    /// An ordinary reference.
    pub(super) fn plain(offset: usize) -> Self {
        Self { flat: None, offset, admits_null: true }
    }

    #[inline]
    pub(super) fn locate(self, holder: Obj<'_>) -> Option<Located> {
        let flat = self.flat?;
        let room = flat.room().size;
        assert!(self.offset + room as usize <= holder.size());
        Some(Located { flat, form: flat.form(), room, address: (holder.address() + self.offset) as *mut u8 })
    }

    pub fn admits(self, value: Option<Obj<'_>>) -> bool {
        value.is_some() || self.admits_null
    }

    /// The value. A flat one is copied.
    pub fn load(self, thread: &mut Thread, holder: Handle) -> Result<Option<Handle>> {
        let Some(place) = self.locate(holder.get(thread)) else {
            return Ok(thread.nullable_handle(self.load_at_once(thread, holder.get(thread))));
        };
        if place.is_null(place.read()) {
            return Ok(None);
        }
        // The allocation may move the holder and what the value refers to, so only what is read after it counts.
        let value = thread.new_instance(place.flat.class)?;
        let place = self.locate(holder.get(thread)).expect("it is still flat");
        let bits = place.read();
        place.fill_in(bits, value.get(thread));
        Ok((!place.is_null(bits)).then_some(value))
    }

    /// The same without a safepoint. The heap may go past its limit for it.
    pub(crate) fn load_at_once<'t>(self, thread: &'t Thread, holder: Obj<'_>) -> Option<Obj<'t>> {
        match self.locate(holder) {
            Some(place) => place.buffer_at_once(thread, place.read()),
            // SAFETY: the holder has a reference there, which is good while the thread is borrowed.
            None => unsafe { holder.load(self.offset, Access::Volatile) },
        }
    }

    /// The same, unless the heap is nearly full. Then an `OutOfMemoryError` must be able to come from the load.
    #[inline]
    pub(crate) fn try_load_at_once<'t>(self, thread: &'t Thread, holder: Obj<'_>) -> Option<Option<Obj<'t>>> {
        (!vm().heap.is_nearly_full()).then(|| self.load_at_once(thread, holder))
    }

    #[inline]
    fn assert_fit(self, value: Option<Obj<'_>>) {
        let has_class = self.flat.zip(value).is_none_or(|(flat, value)| value.class() == flat.class);
        assert!(self.admits(value) && has_class, "{:?} does not fit its place", value.map(Obj::class));
    }

    /// Panics for what the place does not admit, and for an object of another class.
    pub fn store(self, holder: Obj<'_>, value: Option<Obj<'_>>) {
        self.assert_fit(value);
        let Some(place) = self.locate(holder) else {
            // SAFETY: the holder has a reference there, and the caller has checked the value's class.
            return unsafe { holder.store(self.offset, value, Access::Volatile) };
        };
        if place.flat.packed.is_some() {
            place.write_packed(place.pack(value));
        } else {
            place.write_spread(value);
        }
        place.after_store(holder);
    }

    /// Stores `value` if the place holds one that is `==` to `expected`, and returns `expected`, or else what it holds. It is atomic unless the
    /// place may tear. Panics as [`ValuePlace::store`] does.
    pub fn compare_exchange<'t>(
        self,
        thread: &'t Thread,
        holder: Obj<'t>,
        expected: Option<Obj<'t>>,
        value: Option<Obj<'t>>,
    ) -> Option<Obj<'t>> {
        self.assert_fit(value);
        let Some(place) = self.locate(holder) else {
            // SAFETY: as in `store`.
            let seen = unsafe { holder.exchange_if_same(self.offset, expected, value) };
            return if Obj::are_same(seen, expected) { expected } else { seen };
        };
        loop {
            // Equal values may refer to different copies of an inner value, so different bits prove nothing.
            let bits = place.read();
            let has_class = expected.is_none_or(|it| it.class() == place.flat.class);
            if !(place.flat.packed.is_some() && has_class && self.admits(expected) && bits == place.pack(expected)) {
                let seen = place.buffer_at_once(thread, bits);
                if !Obj::are_same(seen, expected) {
                    return seen;
                }
            }
            if place.flat.packed.is_none() {
                place.write_spread(value);
            } else if place.update(|now| (now == bits).then(|| place.pack(value))) != bits {
                continue;
            }
            place.after_store(holder);
            return expected;
        }
    }
}

impl Thread {
    /// An element of an array of references or of values.
    pub fn load_element(&mut self, array: Handle, index: usize) -> Result<Option<Handle>> {
        match array.get(self).value_element(index) {
            Some(place) => place.load(self, array),
            None => Ok(self.nullable_handle(array.get(self).reference_element(index))),
        }
    }

    /// Stores an element of such an array, whose component type the value has. Throws if the array refuses null.
    pub fn store_element(&mut self, array: Handle, index: usize, value: Option<Handle>) -> Result<()> {
        if value.is_none() && array.get(self).class().is_null_restricted_array() {
            return Err(self.throw_null_refusal());
        }
        array.get(self).set_element(index, value.map(|value| value.get(self)));
        Ok(())
    }

    pub fn throw_null_refusal(&mut self) -> Thrown {
        self.throw_new(names::NULL_POINTER, NULL_REFUSAL)
    }
}
