//! The templates that only a VM with value classes needs.

use super::{LINK_EXTRA, Link, MacroAssembler, Translator};
use crate::Width::{W8, W32, W64};
use crate::assembler::Register::{Class, First, Numbered, Profile, Second, Third};
use crate::assembler::{Address, Operations, Relation, Skip, Test, compare};
use crate::convention::CallingConvention;
use longship_abi::{ImplicitException, RuntimeCall, SiteState, StubCall, hub, object, profile};
use longship_classfile::Kind;
use longship_compiler::interface::Kernel;
use longship_compiler::ir::Fence;

/// The hub in `Class` has none of these traits.
fn lacks_traits(traits: u8) -> Test {
    Test::BitsClear(W8, Address::based(Class, hub::TRAITS).into(), traits.into())
}

impl<M: MacroAssembler> Translator<'_, M> {
    /// Throws if `First` is null or a value object.
    pub(super) fn require_identity(&mut self) {
        self.code.load_hub(Class, First);
        self.pass_to_runtime(&[Class]);
        self.throw_unless(lacks_traits(hub::VALUE), self.thrower(ImplicitException::Identity));
    }

    /// If the located field turns out to be flat or null-restricted, the code calls the kernel and takes the skip that is returned.
    /// There is no skip where that cannot be.
    pub(super) fn access_flat_field(
        &mut self,
        link: Link,
        kind: Kind,
        is_static: bool,
        kernel: Kernel,
    ) -> Option<Skip> {
        let is_known_plain = matches!(link, Link::Known(link) if link.value & object::VALUE_FIELD == 0);
        if !self.source.has_values || kind != Kind::Reference || is_known_plain {
            return None;
        }
        let is_plain = self.code.skip_if(Test::BitsClear(W32, Second.into(), object::VALUE_FIELD));
        let done = self.access_flat(kernel, Some(link).filter(|_| !is_static));
        self.code.land(is_plain);
        Some(done)
    }

    /// The same for an element, whose array's layout it profiles.
    pub(super) fn access_flat_element(&mut self, kind: Kind, kernel: Kernel) -> Option<Skip> {
        if !self.source.has_values || kind != Kind::Reference {
            return None;
        }
        let record = self.linker.profile_record(self.position);
        self.code.load_hub(Class, First);
        let is_plain = self.code.skip_if(lacks_traits(hub::VALUE_PLACES));
        self.profile_type(First, record + profile::LAYOUTS_SPECIAL);
        let done = self.access_flat(kernel, None);
        self.code.land(is_plain);
        self.increment_record(record + profile::LAYOUTS_PLAIN);
        Some(done)
    }

    /// A load leaves its value in `First`.
    fn access_flat(&mut self, kernel: Kernel, instance_field: Option<Link>) -> Skip {
        let [holder, offset, field, value] = std::array::from_fn(|index| Numbered(M::Convention::INTEGERS[index]));
        let is_store = kernel == Kernel::StoreFlat;
        self.pass_to_runtime(if is_store { &[First, Second, Third] } else { &[First, Second] });
        for (index, register) in (0..).zip([holder, offset].into_iter().chain(is_store.then_some(value))) {
            self.code.load(W64, register, Address::argument(index));
        }
        match instance_field {
            Some(Link::Known(link)) => self.code.load_constant(field, link.extra.into()),
            Some(Link::Later(record)) => self.code.load_from_window(W32, field, record + LINK_EXTRA),
            None => self.code.load_constant(field, 0),
        }
        self.code.call_address(self.stubs.kernel(kernel));
        self.load_slot(Profile, self.frame.profile_base());
        if is_store {
            self.throw_unless(
                compare(W32, First, Relation::NotEqual, 0),
                self.thrower(ImplicitException::NullRestricted),
            );
        } else {
            // The value is a new object.
            self.code.fence(Fence::StoreStore);
            let is_loaded = self.code.skip_if(compare(W64, First, Relation::NotEqual, Address::argument(0)));
            self.call_with_site(StubCall::Runtime(RuntimeCall::LoadFlat), SiteState::During);
            self.code.load(W64, First, Address::RESULT);
            self.code.land(is_loaded);
        }
        self.code.skip()
    }

    pub(super) fn land_if_any(&mut self, skip: Option<Skip>) {
        if let Some(skip) = skip {
            self.code.land(skip);
        }
    }
}
