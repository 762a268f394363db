//! Loading the direct supertypes of a class that is being defined, and checking that it may have them (JVMS 5.3.5).

use crate::class::linking::access::Barrier;
use crate::class::loading::origin::Origin;
use crate::class::{Class, Loader};
use crate::lang::names;
use crate::{Result, Thread, vm};
use longship_classfile::{AccessFlags, ClassFile, FieldInfo, FieldType, Name};
use std::cell::RefCell;
use std::sync::Arc;

thread_local! {
    /// The classes whose supertypes this thread is loading.
    static UNDER_WAY: RefCell<Vec<(*const Loader, Name<'static>)>> = const { RefCell::new(Vec::new()) };
}

/// The classes that a class's layout depends on.
pub(in crate::class) struct DirectSupertypes {
    pub superclass: Option<&'static Class>,
    pub interfaces: Box<[&'static Class]>,
    /// By field, if any may be flat or null-restricted.
    pub field_classes: Vec<Option<&'static Class>>,
}

pub(in crate::class) fn may_be_flat(field: AccessFlags) -> bool {
    vm().flags.use_field_flattening && !field.intersects(AccessFlags::STATIC | AccessFlags::VOLATILE)
}

impl Loader {
    pub(in crate::class) fn load_supertypes(
        &'static self,
        thread: &mut Thread,
        file: &'static ClassFile<'static>,
        is_hidden: bool,
    ) -> Result<DirectSupertypes> {
        // No name finds a hidden class, so it cannot be part of a cycle.
        let key = (std::ptr::from_ref(self), if is_hidden { Name::default() } else { file.name });
        if !is_hidden && UNDER_WAY.with_borrow(|classes| classes.contains(&key)) {
            return Err(thread.throw_new(names::CLASS_CIRCULARITY, file.name));
        }
        UNDER_WAY.with_borrow_mut(|classes| classes.push(key));
        let mut load = || {
            let interfaces = file.interfaces.iter().map(|&name| self.load(thread, name)).collect::<Result<_>>()?;
            Ok(DirectSupertypes {
                superclass: file.super_class.map(|name| self.load(thread, name)).transpose()?,
                interfaces,
                field_classes: self.preload_field_classes(thread, file),
            })
        };
        let loaded: Result<_> = load();
        UNDER_WAY.with_borrow_mut(Vec::pop);
        let (loaded, subtype) = (loaded?, Subtype { file, origin: Origin::Planned(self, file.name), is_hidden });
        loaded.superclass.map_or(Ok(()), |superclass| subtype.check(thread, superclass, false))?;
        loaded.interfaces.iter().try_for_each(|interface| subtype.check(thread, interface, true))?;
        Ok(loaded)
    }

    /// `LoadableDescriptors` only permits loading, so a failure is no error.
    fn preload_field_classes(
        &'static self,
        thread: &mut Thread,
        file: &ClassFile<'static>,
    ) -> Vec<Option<&'static Class>> {
        if file.loadable_descriptors.iter().next().is_none() {
            return Vec::new();
        }
        let is_listed = |descriptor| file.loadable_descriptors.iter().any(|it| file.pool.utf8(it) == Some(descriptor));
        let preload = |field: &FieldInfo<'static>| {
            let is_wanted = (may_be_flat(field.access) || file.is_null_restricted(field))
                && field.descriptor.0.starts_with(b"L")
                && is_listed(field.descriptor);
            let name = FieldType::new(field.descriptor).class_name().filter(|&name| is_wanted && name != file.name)?;
            UNDER_WAY.with_borrow(|classes| !classes.contains(&(std::ptr::from_ref(self), name))).then_some(())?;
            self.try_load(thread, name).unwrap_or_else(|thrown| {
                thread.catch(thrown);
                None
            })
        };
        file.fields.iter().map(preload).collect()
    }
}

struct Subtype {
    file: &'static ClassFile<'static>,
    origin: Origin<'static>,
    is_hidden: bool,
}

impl Subtype {
    fn check(&self, thread: &mut Thread, supertype: &'static Class, as_interface: bool) -> Result<()> {
        if let Some(message) = self.incompatibility(thread, supertype, as_interface) {
            return Err(thread.throw_new(names::INCOMPATIBLE_CLASS_CHANGE, message));
        }
        let (origin, Some(barrier)) = (self.origin, self.origin.barrier_to(supertype)) else { return Ok(()) };
        let message = if barrier == Barrier::PackagePrivate {
            let role = match (as_interface, supertype.is_abstract()) {
                (true, _) => "superinterface",
                (false, true) => "abstract superclass",
                (false, false) => "superclass",
            };
            format!(
                "class {origin} cannot access its {role} {supertype} ({})",
                origin.describe_with(thread, Origin::Class(supertype))
            )
        } else {
            let check = if as_interface { "superinterface" } else { "superclass access" };
            format!("{check} check failed: {}", origin.explain(thread, barrier, supertype))
        };
        Err(thread.throw_new(names::ILLEGAL_ACCESS, message))
    }

    fn incompatibility(&self, thread: &Thread, supertype: &'static Class, as_interface: bool) -> Option<String> {
        let origin = self.origin;
        if as_interface && !supertype.is_interface() {
            let origins = origin.describe_with(thread, Origin::Class(supertype));
            return Some(format!(
                "class {origin} can not implement {supertype}, because it is not an interface ({origins})"
            ));
        }
        if !as_interface && supertype.is_interface() {
            return Some(format!("class {origin} has interface {supertype} as super class"));
        }
        if supertype.access.contains(AccessFlags::FINAL) {
            return Some(format!("class {origin} cannot inherit from final class {supertype}"));
        }
        if !as_interface && self.file.is_value() && !supertype.is_value() && supertype.superclass.is_some() {
            return Some(format!("Value type {origin} has an identity type as supertype"));
        }
        let (pool, permitted) = (supertype.pool(), supertype.file()?.permitted_subclasses?);
        if !Arc::ptr_eq(&origin.module(), &supertype.module()) {
            Some(format!(
                "Failed same module check: subclass {origin} is in another module than sealed class {supertype}"
            ))
        } else if !self.file.access.contains(AccessFlags::PUBLIC) && !origin.is_in_package_of(supertype) {
            Some(format!(
                "Failed same package check: non-public subclass {origin} is in another package than sealed class {supertype}"
            ))
        } else if self.is_hidden || !permitted.iter().any(|index| pool.class_name(index) == Some(self.file.name)) {
            Some(format!(
                "Failed listed permitted subclass check: class {origin} is not a permitted subclass of {supertype}"
            ))
        } else {
            None
        }
    }
}
