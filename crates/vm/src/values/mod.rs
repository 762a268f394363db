//! Value objects (JEP 401), which have no identity.

mod conversion;
mod flat;
pub(crate) mod kernels;
mod places;
mod sameness;

pub use flat::ArrayLayout;
pub use places::ValuePlace;

pub(crate) use flat::{Elements, FieldTraits, Flat, FlatForm};
pub(crate) use places::NULL_REFUSAL;

use crate::lang::names;
use crate::{Class, Handle, Obj, Result, Thread};
pub(crate) use conversion::is_converting;
use longship_abi::hub;

impl Class {
    /// Whether it is a concrete or an abstract value class.
    pub fn is_value(&self) -> bool {
        self.hub().traits & hub::VALUE != 0
    }

    pub(crate) fn refusal_to_lock(&self) -> String {
        format!("Cannot synchronize on an instance of value class {self}")
    }
}

impl Obj<'_> {
    #[inline]
    pub fn is_value(self) -> bool {
        self.hub().traits & hub::VALUE != 0
    }
}

impl Thread {
    /// Throws `IdentityException` for a value object.
    pub fn check_lockable(&mut self, object: Handle) -> Result<()> {
        let class = object.get(self).class();
        if class.is_value() { Err(self.throw_new(names::IDENTITY, class.refusal_to_lock())) } else { Ok(()) }
    }
}
