//! Value objects inside fields and arrays.
//!
//! A flat value is a copy of what follows an instance's header, with a marker byte that is 1. Null is all zeros. In an
//! instance the marker's place is padding, and so zero.

use super::pairs;
use crate::class::Room;
use crate::heap::barrier;
use crate::{Access, Class, Field, Handle, Obj, Result, Thread, vm};
use longship_classfile::{AccessFlags, Kind};
use longship_compiler::interface::Packing;
use longship_compiler::interface::layout::{header, hub, object};
use std::sync::atomic::{AtomicU8, AtomicU16, AtomicU32, AtomicU64, Ordering::SeqCst};

/// A larger value is cheaper to share than to copy.
const MAX_SPREAD_SIZE: u32 = 64;

/// The measures of a value class's flat values, in bytes from their start.
#[derive(Copy, Clone, Debug)]
pub(crate) struct FlatForm {
    /// The end of the last field.
    pub data: u32,
    pub marker: u32,
    /// The end of both.
    pub size: u32,
    pub alignment: u32,
    pub has_references: bool,
}

impl FlatForm {
    fn packing(self) -> Option<Packing> {
        let index = self.size.next_power_of_two().ilog2() as usize;
        let integer = [Kind::Byte, Kind::Short, Kind::Int, Kind::Long].get(index).copied().map(Packing::Integer);
        integer.or((self.size <= Packing::Pair.size()).then_some(Packing::Pair)).filter(|_| !self.has_references)
    }
}

/// How a field or an element holds values of a class.
#[derive(Copy, Clone)]
pub(crate) struct Flat {
    pub class: &'static Class,
    /// Absent for a strict final field, which is written before anyone can read it.
    pub packed: Option<Packing>,
}

impl Flat {
    pub fn for_field(class: &'static Class, access: AccessFlags) -> Option<Self> {
        let form = class.flat_form()?;
        if access.contains(AccessFlags::STRICT_INIT | AccessFlags::FINAL) {
            (form.size <= MAX_SPREAD_SIZE).then_some(Self { class, packed: None })
        } else {
            Some(Self { class, packed: Some(form.packing().filter(|&packing| packing != Packing::Pair)?) })
        }
    }

    pub fn form(self) -> FlatForm {
        self.class.flat_form().expect("only a concrete value class is flat")
    }

    pub fn room(self) -> Room {
        let FlatForm { size, alignment, .. } = self.form();
        let (size, alignment) = self.packed.map_or((size, alignment), |packing| (packing.size(), packing.size()));
        Room { size, alignment, is_reference: false }
    }

    /// Where the references of a value at `start` are.
    pub fn reference_offsets(self, start: u32) -> impl Iterator<Item = u32> {
        self.class.reference_offsets().iter().map(move |offset| start + offset - header::SIZE)
    }
}

impl Class {
    /// What arrays of this class pack each element into, if they are flat.
    pub(crate) fn packed_in_arrays(&self) -> Option<Packing> {
        let packing = self.flat_form()?.packing().filter(|_| vm().flags.use_array_flattening);
        packing.filter(|&packing| packing != Packing::Pair || vm().jit.cpu.avx)
    }

    pub fn is_flat_array(&self) -> bool {
        self.hub().traits & hub::FLAT != 0
    }

    /// Serves `-XX:+PrintInlineLayout`.
    pub(crate) fn print_flat_layout(&self) {
        if !vm().flags.print_inline_layout {
            return;
        }
        if let Some(component) = self.component().filter(|_| self.is_flat_array()) {
            crate::log::line(format_args!("flat array {component}[]: {} bytes each", 1 << self.hub().element_shift));
        }
        for (field, flat) in self.fields().iter().filter_map(|field| Some((field, field.flat?))) {
            let (name, class, size, offset) = (field.name(), flat.class, flat.room().size, field.offset());
            crate::log::line(format_args!("flat field {self}.{name}: {class}, {size} bytes at {offset}"));
        }
    }
}

/// A flat field or element of an object. Its methods must be given that object.
#[derive(Copy, Clone)]
pub struct FlatPlace {
    flat: Flat,
    offset: usize,
}

impl Field {
    pub(crate) fn flat_place(&self, holder: Obj<'_>) -> Option<FlatPlace> {
        let flat = self.flat?;
        assert!(self.belongs_to(holder), "{} has no field {}", holder.class(), self.name());
        Some(FlatPlace { flat, offset: self.offset() as usize })
    }
}

impl Obj<'_> {
    #[inline]
    pub(crate) fn is_flat_array(self) -> bool {
        self.hub().traits & hub::FLAT != 0
    }

    /// The element, if this is a flat array.
    #[inline]
    pub fn flat_element(self, index: usize) -> Option<FlatPlace> {
        let class = self.is_flat_array().then(|| self.class().component())??;
        assert!(index < self.length());
        let offset = self.hub().size as usize + (index << self.hub().element_shift);
        Some(FlatPlace { flat: Flat { class, packed: class.flat_form()?.packing() }, offset })
    }

    /// What `Unsafe` and generated code take for the reference at this offset, if that is flat.
    #[inline]
    pub fn flat_place(self, offset: usize) -> Option<FlatPlace> {
        if self.is_flat_array() {
            return self.flat_element((offset - object::array_base(Kind::Reference) as usize) / size_of::<u32>());
        }
        (offset & object::FLAT_FIELD as usize != 0 && !self.hub().is_array()).then_some(())?;
        let mut fields = self.class().ancestry().flat_map(Class::fields);
        let field = fields.find(|field| field.flat.is_some() && field.marked_offset() as usize == offset);
        field.expect("the offset is one of this object's").flat_place(self)
    }
}

impl FlatPlace {
    fn address(self, holder: Obj<'_>) -> *mut u8 {
        assert!(self.offset + self.flat.room().size as usize <= holder.size());
        (holder.address() + self.offset) as *mut u8
    }

    /// The bits of a packed value. They are replaced if `update` gives new ones.
    fn update(self, holder: Obj<'_>, update: impl Fn(u128) -> Option<u128>) -> u128 {
        macro_rules! update {
            ($atomic:ty) => {{
                // SAFETY: the place is inside the object, and aligned to its size.
                let cell = unsafe { <$atomic>::from_ptr(self.address(holder).cast()) };
                let (Ok(seen) | Err(seen)) =
                    cell.fetch_update(SeqCst, SeqCst, |seen| update(seen as _).map(|new| new as _));
                seen as _
            }};
        }
        match self.flat.room().size {
            1 => update!(AtomicU8),
            2 => update!(AtomicU16),
            4 => update!(AtomicU32),
            8 => update!(AtomicU64),
            // SAFETY: likewise, and only a processor with AVX has such arrays.
            _ => unsafe { pairs::update(self.address(holder).cast(), update) },
        }
    }

    fn marker_bit(self) -> u128 {
        1 << (u8::BITS * self.flat.form().marker)
    }

    fn pack(self, value: Option<Obj<'_>>) -> u128 {
        let Some(value) = value else { return 0 };
        assert!(value.class() == self.flat.class, "{} does not fit a flat {}", value.class(), self.flat.class);
        // SAFETY: the instance has each word that a field lies in.
        let read = |start: u32| unsafe { value.load::<i64>((header::SIZE + start) as usize, Access::Plain) } as u64;
        let words = (0..self.flat.form().data).step_by(size_of::<u64>());
        words.fold(self.marker_bit(), |bits, start| bits | u128::from(read(start)) << (u8::BITS * start))
    }

    /// The bits of a packed value, or else the marker. 0 stands for null.
    fn read(self, holder: Obj<'_>) -> u128 {
        match self.flat.packed {
            Some(_) => self.update(holder, |_| None),
            // SAFETY: the marker is inside the place.
            None => unsafe { self.address(holder).add(self.flat.form().marker as usize).read() }.into(),
        }
    }

    /// Gives a new instance the value of which `read` has returned `bits`.
    fn fill_in(self, holder: Obj<'_>, bits: u128, value: Obj<'_>) {
        let (FlatForm { data, marker, .. }, packed) = (self.flat.form(), bits.to_le_bytes());
        let from = if self.flat.packed.is_some() { packed.as_ptr() } else { self.address(holder) };
        let to = (value.address() + header::SIZE as usize) as *mut u8;
        // SAFETY: both have `data` bytes in one layout, and a new object needs no barrier.
        unsafe {
            from.copy_to_nonoverlapping(to, data as usize);
            if marker < data {
                to.add(marker as usize).write(0);
            }
        }
        std::sync::atomic::fence(std::sync::atomic::Ordering::Release);
    }

    fn buffer(self, thread: &mut Thread, holder: Handle, bits: u128) -> Result<Option<Handle>> {
        let value = (bits != 0).then(|| thread.new_instance(self.flat.class)).transpose()?;
        Ok(value.inspect(|value| self.fill_in(holder.get(thread), bits, value.get(thread))))
    }

    /// A copy of the value.
    pub fn load(self, thread: &mut Thread, holder: Handle) -> Result<Option<Handle>> {
        let bits = self.read(holder.get(thread));
        self.buffer(thread, holder, bits)
    }

    /// The same without a safepoint. The heap may go past its limit for it.
    pub(crate) fn load_at_once<'t>(self, thread: &'t Thread, holder: Obj<'_>) -> Option<Obj<'t>> {
        let bits = Some(self.read(holder)).filter(|&bits| bits != 0)?;
        Some(thread.new_object_at_once(self.flat.class, 0)).inspect(|&value| self.fill_in(holder, bits, value))
    }

    /// Panics for an object of another class.
    pub fn store(self, holder: Obj<'_>, value: Option<Obj<'_>>) {
        if self.flat.packed.is_some() {
            let bits = self.pack(value);
            self.update(holder, |_| Some(bits));
            return;
        }
        assert!(value.is_none_or(|value| value.class() == self.flat.class));
        let (FlatForm { data, marker, size, has_references, .. }, to) = (self.flat.form(), self.address(holder));
        // SAFETY: the place has `size` bytes, and an instance has the first `data` of them in the same layout.
        unsafe {
            match value {
                Some(value) => {
                    to.copy_from((value.address() + header::SIZE as usize) as *const u8, data as usize);
                    to.add(marker as usize).write(1);
                }
                None => to.write_bytes(0, size as usize),
            }
        }
        if has_references {
            barrier::after_store(holder, to.addr()..to.addr() + size as usize);
        }
    }

    /// Stores `value` if the place holds one that is `==` to `expected`, and returns what it held.
    pub fn compare_exchange(
        self,
        thread: &mut Thread,
        holder: Handle,
        expected: Option<Handle>,
        value: Option<Handle>,
    ) -> Result<Option<Handle>> {
        if self.flat.packed.is_none() {
            // The field is final, so that only a misuse of `Unsafe` gets here.
            let seen = self.load(thread, holder)?;
            let [old, expected, value] = [seen, expected, value].map(|handle| handle.map(|it| it.get(thread)));
            if Obj::are_same(old, expected) {
                self.store(holder.get(thread), value);
            }
            return Ok(seen);
        }
        let [old, new] = [expected, value].map(|handle| handle.map(|it| it.get(thread)));
        let (old, new) = (old.is_none_or(|old| old.class() == self.flat.class).then(|| self.pack(old)), self.pack(new));
        let seen = self.update(holder.get(thread), |seen| (Some(seen) == old).then_some(new));
        if Some(seen) == old { Ok(expected) } else { self.buffer(thread, holder, seen) }
    }
}

impl Thread {
    /// An element of an array of references or of values.
    pub fn load_element(&mut self, array: Handle, index: usize) -> Result<Option<Handle>> {
        match array.get(self).flat_element(index) {
            Some(place) => place.load(self, array),
            None => Ok(self.nullable_handle(array.get(self).reference_element(index))),
        }
    }
}
