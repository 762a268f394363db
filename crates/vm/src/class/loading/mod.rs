//! From a name or the bytes of a class file to a class (JVMS 5.3).

pub(super) mod constraints;
pub(super) mod define;
pub(super) mod loader;
pub(super) mod modules;
pub(super) mod origin;
pub(super) mod stored_modules;
pub(super) mod supertypes;
