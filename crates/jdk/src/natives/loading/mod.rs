//! Class loaders and modules.

pub(crate) mod class_loader;
pub(crate) mod modules;
