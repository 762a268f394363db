//! The templates that only a VM with value classes needs.

use super::{Link, MacroAssembler, Translator};
use crate::Width::{W8, W32, W64};
use crate::assembler::Register::{Class, First, Second, Third};
use crate::assembler::{Address, Operations, Relation, Skip, Test, compare};
use longship_abi::{ImplicitException, RuntimeCall, SiteState, StubCall, hub, object};
use longship_classfile::Kind;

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

    /// If the located field turns out to be flat or null-restricted, the code makes `call` and takes the skip that is returned.
    /// There is no skip where that cannot be.
    pub(super) fn access_flat_field(&mut self, link: Link, kind: Kind, call: RuntimeCall) -> Option<Skip> {
        let is_known_plain = matches!(link, Link::Known(link) if link.value & object::VALUE_FIELD == 0);
        if !self.source.has_values || kind != Kind::Reference || is_known_plain {
            return None;
        }
        Some(self.access_flat_unless(Test::BitsClear(W32, Second.into(), object::VALUE_FIELD), call))
    }

    /// The same for an element.
    pub(super) fn access_flat_element(&mut self, kind: Kind, call: RuntimeCall) -> Option<Skip> {
        if !self.source.has_values || kind != Kind::Reference {
            return None;
        }
        self.code.load_hub(Class, First);
        Some(self.access_flat_unless(lacks_traits(hub::VALUE_PLACES), call))
    }

    /// A load leaves its value in `First`.
    fn access_flat_unless(&mut self, is_plain: Test, call: RuntimeCall) -> Skip {
        let is_plain = self.code.skip_if(is_plain);
        if call == RuntimeCall::StoreFlat {
            self.pass_to_runtime(&[First, Second, Third]);
            self.call_leaf(call);
            let was_stored = compare(W32, Address::RESULT, Relation::NotEqual, 0);
            self.throw_unless(was_stored, self.thrower(ImplicitException::NullRestricted));
        } else {
            self.pass_to_runtime(&[First, Second]);
            self.call_with_site(StubCall::Runtime(call), SiteState::During);
            self.code.load(W64, First, Address::RESULT);
        }
        let done = self.code.skip();
        self.code.land(is_plain);
        done
    }

    pub(super) fn land_if_any(&mut self, skip: Option<Skip>) {
        if let Some(skip) = skip {
            self.code.land(skip);
        }
    }
}
