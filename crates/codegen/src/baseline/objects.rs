//! The templates that make objects, test their classes and lock them.

use super::{FinalizerCheck, Link, MacroAssembler, Translator};
use crate::Width::{W32, W64};
use crate::assembler::Register::{Class, First, Fourth, Second, Supertype, Third};
use crate::assembler::{Address, Operations, Register, Relation, Skip, Test, compare};
use crate::fast_paths::{Allocation, Padding, Size};
use longship_abi::{RuntimeCall, SiteState, StubCall, hub, object, storage_shift};
use longship_classfile::{BinaryOp, Kind};
use longship_compiler::ir::Fence;
use smallvec::SmallVec;

impl<M: MacroAssembler> Translator<'_, M> {
    /// Profiles a reference at this offset in the instruction's record. If it is not null, goes on with its hub in `Class`.
    pub(super) fn profile_and_skip_null(&mut self, reference: Register, offset: u32) -> Skip {
        self.profile_type(reference, self.linker.profile_record(self.position) + offset);
        self.code.skip_if(compare(W32, Class, Relation::Equal, 0))
    }

    /// Pops a reference into `First`. If it is not null, goes on with the answer whether it is an instance of the linked class.
    /// A null does not resolve the class.
    fn test_class(&mut self) -> Skip {
        let link = self.linker.link(self.position);
        if let Link::Later(_) = link {
            self.flush();
        }
        self.pop(Kind::Reference);
        let is_null = self.profile_and_skip_null(First, 0);
        match link {
            Link::Known(link) => self.code.load_constant(Supertype, link.value.into()),
            Link::Later(record) => {
                // The reference is still in its slot, where a collection during the link finds it.
                self.await_link(record);
                self.code.load(W32, Supertype, First);
                self.load_slot(First, self.below_top(0));
            }
        }
        self.code.call_address(self.stubs.baseline.is_subtype);
        is_null
    }

    pub(super) fn check_cast(&mut self) {
        let is_null = self.test_class();
        self.throw_unless(Test::Answer(true), self.stubs.baseline.throw_class_cast);
        self.code.land(is_null);
        self.push_result(Kind::Reference);
    }

    /// The bits of null are also the result for it.
    pub(super) fn instance_of(&mut self) {
        let is_null = self.test_class();
        self.code.set_if(Test::Answer(true), First);
        self.code.land(is_null);
        self.push_result(Kind::Int);
    }

    /// Flushes the operands and puts the linked class's hub in `Third`.
    fn link_class(&mut self) {
        match self.linker.link(self.position) {
            Link::Known(link) => {
                self.flush();
                self.code.load_known_metadata(Third, link.value);
            }
            Link::Later(record) => {
                self.await_link(record);
                self.code.load_metadata(Third, First);
            }
        }
    }

    /// Makes an object of the hub in `Third`, and leaves it in `First`. An array's length is in `Second`, and a size that has been
    /// computed in `Fourth`.
    fn allocate(&mut self, size: Size, slow_call: RuntimeCall) {
        let mut padding = Padding::None;
        if self.source.has_values && slow_call == RuntimeCall::NewInstance {
            self.code.load_narrow(Kind::Boolean, Second, Address::based(Third, hub::TRAITS));
            padding = Padding::ByTraits(Second);
        }
        let allocation =
            Allocation { object: First, scratch: Fourth, size, alignment: self.stubs.encoding.alignment(), padding };
        let mut failures = SmallVec::<[Skip; 2]>::new();
        allocation.reserve(&mut self.code, |code, test| failures.push(code.skip_if(test)));
        allocation.make_header(&mut self.code, Third);
        allocation.initialize(&mut self.code, (slow_call == RuntimeCall::NewArray).then_some(Second.into()));
        self.code.fence(Fence::StoreStore);
        let done = self.code.skip();

        failures.into_iter().for_each(|failure| self.code.land(failure));
        self.pass_to_runtime(&[Third, Second]);
        self.call_with_site(StubCall::Runtime(slow_call), SiteState::Before);
        self.code.load(W64, First, Address::RESULT);
        self.code.land(done);
    }

    pub(super) fn new_instance(&mut self) {
        self.link_class();
        self.code.load(W32, Fourth, Address::based(Third, hub::SIZE));
        self.allocate(Size::Computed, RuntimeCall::NewInstance);
        self.push_result(Kind::Reference);
    }

    pub(super) fn check_finalizer(&mut self, check: FinalizerCheck) {
        self.load_slot(Second, self.frame.slot(0));
        self.code.load_hub(Third, Second);
        let has_none = self.code.skip_if(compare(
            W32,
            Address::based(Third, check.offset),
            Relation::Equal,
            check.inherited as i32,
        ));
        self.pass_to_runtime(&[Second]);
        self.call_with_site(StubCall::RegisterFinalizer, SiteState::Before);
        self.code.land(has_none);
    }

    pub(super) fn new_array(&mut self, element: Kind) {
        self.link_class();
        // Read as unsigned, a negative length is too large, and so reaches the runtime.
        let length = Address::stack(self.below_top(1));
        let size = if element == Kind::Reference && self.source.has_values {
            self.code.load(W32, Fourth, length);
            self.size_of_any_array();
            Size::Computed
        } else {
            Size::Array { base: object::array_base(element), length: Second, shift: storage_shift(element) as u8 }
        };
        self.code.load(W32, Second, length);
        self.allocate(size, RuntimeCall::NewArray);
        self.operands.depth -= 1;
        self.push_result(Kind::Reference);
    }

    /// Turns the length in `Fourth` into a size, for an array that may be flat.
    fn size_of_any_array(&mut self) {
        self.code.load_narrow(Kind::Byte, Second, Address::based(Third, hub::ELEMENT_SHIFT));
        self.code.integer(BinaryOp::Shl, W64, Fourth, Second);
        // Only the runtime aligns elements of 16 bytes, so the size of such an array is made too large.
        self.code.integer(BinaryOp::Ushr, W32, Second, 2);
        self.code.integer(BinaryOp::Mul, W32, Second, object::MAX_INLINE_SIZE as i32);
        self.code.integer(BinaryOp::Add, W64, Fourth, Second);
        self.code.load(W32, Second, Address::based(Third, hub::SIZE));
        self.code.integer(BinaryOp::Add, W64, Fourth, Second);
    }

    pub(super) fn new_multi_array(&mut self, dimensions: u8) {
        self.link_class();
        self.pass_to_runtime(&[Third]);
        self.call_with_site(StubCall::NewMultiArray, SiteState::Before);
        self.code.load(W64, First, Address::RESULT);
        self.operands.depth -= u32::from(dimensions);
        self.push_result(Kind::Reference);
    }

    pub(super) fn monitor_enter(&mut self) {
        self.pop(Kind::Reference);
        if self.source.has_values {
            self.require_identity();
        }
        self.code.check_null(First);
        self.pass_to_runtime(&[First]);
        self.call_with_site(StubCall::Runtime(RuntimeCall::MonitorEnter), SiteState::During);
    }

    pub(super) fn monitor_exit(&mut self) {
        self.pop(Kind::Reference);
        self.code.check_null(First);
        self.unlock(First);
    }
}
