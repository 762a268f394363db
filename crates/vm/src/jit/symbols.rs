//! What the ids of one compilation name.
//!
//! An id is an index, given out in the order of the compiler's questions. So no choice of the compiler depends on an address.

use crate::code::{MethodProfile, Version};
use crate::{Class, Method};
use longship_classfile::Position;
use longship_compiler::interface::{ClassId, MethodId, Origin, ProfileContext};

/// A profile, with the code that it describes.
#[derive(Copy, Clone)]
pub(crate) struct Profiled {
    pub version: &'static Version,
    pub profile: &'static MethodProfile,
}

impl Profiled {
    /// Whether it is the method's own, and not that of a calling context.
    pub fn is_shared(self) -> bool {
        std::ptr::eq(self.profile, &self.version.profile)
    }
}

/// The compilation pins all that is in here. Installed code holds it weakly, so afterwards an entry may be looked at only while
/// the code has lost no class, or for a site at which a frame stands.
#[derive(Clone, Default)]
pub(crate) struct Symbols {
    pub(super) classes: Vec<&'static Class>,
    pub(super) methods: Vec<&'static Method>,
    pub(super) profiles: Vec<Profiled>,
}

impl Symbols {
    pub fn class(&self, ClassId(index): ClassId) -> &'static Class {
        self.classes[index as usize]
    }

    pub fn method(&self, MethodId(index): MethodId) -> &'static Method {
        self.methods[index as usize]
    }

    /// The compiler names declared methods, and is shown their latest code.
    pub fn code(&self, method: MethodId) -> &'static Method {
        self.method(method).latest()
    }

    pub fn profile(&self, ProfileContext(index): ProfileContext) -> Profiled {
        self.profiles[index as usize]
    }

    /// Right only for as long as the compilation holds off redefinitions.
    pub fn locate(&self, origin: Origin) -> (&'static Method, Position) {
        (self.code(origin.method), origin.position)
    }

    pub(super) fn shrink_to_fit(&mut self) {
        self.classes.shrink_to_fit();
        self.methods.shrink_to_fit();
        self.profiles.shrink_to_fit();
    }
}
