//! The templates that read and write fields and array elements.
//!
//! Each first *locates* the place: it puts the object in `First`, the offset in `Second` and any value to store in `Third`.

use super::{LINK_EXTRA, Link, MacroAssembler, Translator};
use crate::Width::{W8, W16, W32, W64};
use crate::assembler::Register::{Class, First, Fourth, Second, Supertype, Third};
use crate::assembler::{Address, Operations, Relation, Test, compare};
use crate::fast_paths::needs_write_barrier;
use longship_abi::{NULL_GUARD_SIZE, RuntimeCall, VOLATILE_FIELD, hub, object, profile, storage_shift};
use longship_classfile::{BinaryOp, Kind};
use longship_compiler::interface::Kernel;
use longship_compiler::ir::Fence;

const PLACE: Address = Address::sum(First, Second);
const LENGTH: Address = Address::based(First, object::ARRAY_LENGTH);

impl<M: MacroAssembler> Translator<'_, M> {
    /// Pushes the value at the located place.
    fn load_value(&mut self, kind: Kind) {
        match kind {
            Kind::Boolean | Kind::Byte | Kind::Char | Kind::Short => self.code.load_narrow(kind, First, PLACE),
            Kind::Long | Kind::Double => self.code.load(W64, First, PLACE),
            Kind::Int | Kind::Float | Kind::Void => self.code.load(W32, First, PLACE),
            Kind::Reference => {
                self.code.load(W32, First, PLACE);
                self.code.decompress(First, self.stubs.encoding);
            }
        }
        self.push_result(kind);
    }

    fn store_value(&mut self, kind: Kind) {
        match kind {
            Kind::Boolean => self.code.integer(BinaryOp::And, W32, Third, 1),
            Kind::Reference => self.code.integer(BinaryOp::Ushr, W64, Third, self.stubs.encoding.shift as i32),
            _ => {}
        }
        self.code.store([W8, W16, W32, W64][storage_shift(kind) as usize], PLACE, Third);
        if kind == Kind::Reference {
            self.write_barrier();
        }
    }

    fn write_barrier(&mut self) {
        let is_young_or_logged = self.code.skip_if(needs_write_barrier(Address::based(First, 0)).negated());
        self.code.integer(BinaryOp::Add, W64, Second, First);
        self.pass_to_runtime(&[First, Second]);
        self.call_leaf(RuntimeCall::WriteBarrier);
        self.code.land(is_young_or_logged);
    }

    /// The object of a static field is its class's mirror. A link that was not known leaves its value in `Fourth`.
    fn locate_field(&mut self, stored: Option<Kind>, is_static: bool) -> Link {
        let link = self.linker.link(self.position);
        if let Link::Later(record) = link {
            self.await_link(record);
            self.code.load(W32, Fourth, First);
        }
        if let Some(kind) = stored {
            let value = self.pop_in_place(kind);
            self.code.load(W64, Third, value);
        }
        if is_static {
            self.flush()
        } else {
            self.pop(Kind::Reference)
        }
        match link {
            Link::Known(link) => {
                let offset = link.value & !VOLATILE_FIELD;
                if is_static {
                    self.code.load_from_window(W64, First, link.extra);
                } else if offset >= NULL_GUARD_SIZE {
                    self.code.check_null(First);
                }
                self.code.load_constant(Second, offset.into());
            }
            Link::Later(record) => {
                if is_static {
                    self.code.load_from_window(W32, First, record + LINK_EXTRA);
                    self.code.add_window_base(First);
                    self.code.load(W64, First, Address::based(First, 0));
                } else {
                    self.code.check_null(First);
                }
                self.code.load(W32, Second, Fourth);
                self.code.integer(BinaryOp::And, W32, Second, !VOLATILE_FIELD as i32);
            }
        }
        link
    }

    pub(super) fn get_field(&mut self, kind: Kind, is_static: bool) {
        let link = self.locate_field(None, is_static);
        let was_flat = self.access_flat_field(link, kind, is_static, Kernel::LoadFlat);
        self.load_value(kind);
        self.fence_if_volatile(link, Fence::Acquire);
        self.land_if_any(was_flat);
    }

    pub(super) fn put_field(&mut self, kind: Kind, is_static: bool) {
        let link = self.locate_field(Some(kind), is_static);
        self.fence_if_volatile(link, Fence::Release);
        let was_flat = self.access_flat_field(link, kind, is_static, Kernel::StoreFlat);
        self.store_value(kind);
        self.fence_if_volatile(link, Fence::StoreLoad);
        self.land_if_any(was_flat);
    }

    fn fence_if_volatile(&mut self, link: Link, fence: Fence) {
        match link {
            _ if fence != Fence::StoreLoad && !M::IS_WEAKLY_ORDERED => {}
            Link::Known(link) if link.value & VOLATILE_FIELD == 0 => {}
            Link::Known(_) => self.code.fence(fence),
            Link::Later(_) => {
                let is_plain = self.code.skip_if(Test::BitsClear(W32, Fourth.into(), VOLATILE_FIELD));
                self.code.fence(fence);
                self.code.land(is_plain);
            }
        }
    }

    /// Checks the index in `Second` against the array, and turns it into the element's offset.
    fn locate_element(&mut self, kind: Kind) {
        self.throw_unless(compare(W32, Second, Relation::Below, LENGTH), self.stubs.baseline.throw_out_of_bounds);
        self.code.load(W32, Second, Second);
        let scaled = Address {
            index: Some(Second),
            shift: storage_shift(kind) as u8,
            ..Address::absolute(object::array_base(kind))
        };
        self.code.load_address(Second, scaled);
    }

    pub(super) fn load_element(&mut self, kind: Kind) {
        self.pop_two(Kind::Reference, Kind::Int);
        self.locate_element(kind);
        let was_flat = self.access_flat_element(kind, Kernel::LoadFlat);
        self.load_value(kind);
        self.land_if_any(was_flat);
    }

    pub(super) fn store_element(&mut self, kind: Kind) {
        self.pop_three(kind);
        self.locate_element(kind);
        if kind == Kind::Byte {
            // `bastore` serves arrays of `boolean` too.
            self.code.load_hub(Class, First);
            let is_byte_array =
                self.code.skip_if(compare(W32, Class, Relation::NotEqual, self.linker.boolean_array_hub() as i32));
            self.code.integer(BinaryOp::And, W32, Third, 1);
            self.code.land(is_byte_array);
        } else if kind == Kind::Reference {
            let is_null = self.profile_and_skip_null(Third, u32::from(self.source.has_values) * profile::LAYOUTS_SIZE);
            self.code.load_hub(Supertype, First);
            self.code.load(W32, Supertype, Address::based(Supertype, hub::COMPONENT));
            self.code.call_address(self.stubs.baseline.is_subtype);
            self.throw_unless(Test::Answer(true), self.stubs.baseline.throw_array_store);
            self.code.land(is_null);
        }
        let was_flat = self.access_flat_element(kind, Kernel::StoreFlat);
        self.store_value(kind);
        self.land_if_any(was_flat);
    }

    pub(super) fn array_length(&mut self) {
        self.pop(Kind::Reference);
        self.code.load(W32, First, LENGTH);
        self.push_result(Kind::Int);
    }
}
