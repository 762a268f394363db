//! Where a class is from: what access checks go by, and how messages put it.

use crate::class::loading::loader::CLASS_LOADER;
use crate::class::{Class, Loader, Module};
use crate::lang::string;
use crate::{FieldKey, Obj, Reference, Thread};
use longship_classfile::Name;
use std::fmt;
use std::sync::Arc;

static NAME_AND_ID: FieldKey<Reference> = FieldKey::new(&CLASS_LOADER, "nameAndId");
static UNNAMED_MODULE: FieldKey<Reference> = FieldKey::new(&CLASS_LOADER, "unnamedModule");

/// A class, or one that is yet to be made.
#[derive(Copy, Clone)]
pub(in crate::class) enum Origin<'m> {
    Class(&'m Class),
    Planned(&'m Loader, Name<'m>),
}

/// The part of a class's name before the last slash.
pub(in crate::class) fn package_of(name: Name<'_>) -> Name<'_> {
    Name(&name.0[..name.0.iter().rposition(|&byte| byte == b'/').unwrap_or(0)])
}

impl<'m> Origin<'m> {
    pub fn loader(self) -> &'m Loader {
        match self {
            Self::Class(class) => class.loader,
            Self::Planned(loader, _) => loader,
        }
    }

    pub fn package(self) -> Name<'m> {
        match self {
            Self::Class(class) => class.package(),
            Self::Planned(_, name) => package_of(name),
        }
    }

    pub fn module(self) -> Arc<Module> {
        match self {
            Self::Class(class) => class.module(),
            Self::Planned(loader, _) => loader.modules.with_package(self.package()),
        }
    }

    pub fn is_in_package_of(self, other: &Class) -> bool {
        std::ptr::eq(self.loader(), other.loader) && self.package() == other.package()
    }

    /// `module java.base`, or `unnamed module @0x1b6d3586`.
    pub fn describe_module(self, thread: &Thread) -> String {
        match (self.module().description(), self.loader().unnamed_module(thread)) {
            (Some(module), _) => format!("module {}", module.name),
            (None, Some(object)) => format!("unnamed module @{:#010x}", object.identity_hash(thread)),
            (None, None) => "unnamed module".into(),
        }
    }

    /// `module java.base of loader 'bootstrap'`. The JDK's own modules go without their version.
    pub fn describe(self, thread: &Thread) -> String {
        let (module, loader) = (self.module(), self.loader().describe(thread));
        let Some(module) = module.description() else { return format!("unnamed module of loader {loader}") };
        let is_from_jdk =
            module.location.as_ref().is_some_and(|at| at.starts_with("jrt:/java.") || at.starts_with("jrt:/jdk."));
        let version = module.version.as_ref().filter(|_| !is_from_jdk).map(|version| format!("@{version}"));
        format!("module {}{} of loader {loader}", module.name, version.unwrap_or_default())
    }

    pub fn describe_with(self, thread: &Thread, other: Self) -> String {
        let (first, second) = (self.describe(thread), other.describe(thread));
        if Arc::ptr_eq(&self.module(), &other.module()) {
            format!("{self} and {other} are in {second}")
        } else {
            format!("{self} is in {first}; {other} is in {second}")
        }
    }
}

impl fmt::Display for Origin<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Class(class) => class.fmt(out),
            Self::Planned(_, name) => out.write_str(&name.dotted()),
        }
    }
}

impl Class {
    pub(in crate::class) fn sort(&self) -> &'static str {
        match (self.is_interface(), self.is_abstract()) {
            (true, _) => "interface",
            (false, true) => "abstract class",
            (false, false) => "class",
        }
    }

    /// Which modules and loaders this class and another are in, as HotSpot adds it to a message.
    pub(crate) fn describe_origins(&self, thread: &Thread, other: &Class) -> String {
        Origin::Class(self).describe_with(thread, Origin::Class(other))
    }
}

impl Loader {
    /// `'app'`, or `com.example.Loader @1b6d3586`.
    pub(in crate::class) fn describe(&self, thread: &Thread) -> String {
        let Some(object) = self.object(thread) else { return "'bootstrap'".into() };
        NAME_AND_ID.get(object).map_or_else(|| object.class().to_string(), string::to_text)
    }

    /// The `Module` object of a loader other than the boot loader.
    pub fn unnamed_module<'t>(&self, thread: &'t Thread) -> Option<Obj<'t>> {
        UNNAMED_MODULE.get(self.object(thread)?)
    }
}
