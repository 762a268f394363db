//! The classes that have no class file: array classes and primitive types.

use super::hub::{Hub, HubPlan, Shape};
use super::tables::{Inherited, Supertypes};
use super::{Class, Definition, Form, Loader};
use crate::lang::{known, names};
use crate::{Result, Thread, vm};
use longship_classfile::{AccessFlags, Kind, Name};
use longship_compiler::interface::Packing;
use longship_compiler::interface::layout::{hub, object};
use std::sync::OnceLock;
use std::sync::atomic::Ordering::Relaxed;

const MAX_DIMENSIONS: usize = 255;

impl Class {
    /// The class of arrays of this type, if it has been made.
    pub fn existing_array_class(&self) -> Option<&'static Class> {
        self.array_class.get().copied()
    }

    /// The class of arrays of this type, which must not be `void`.
    pub fn array_class(&'static self, thread: &mut Thread) -> Result<&'static Class> {
        if let Some(class) = self.existing_array_class() {
            return Ok(class);
        }
        assert_ne!(self.kind(), Kind::Void, "there are no arrays of void");
        if self.name.0.iter().take_while(|&&byte| byte == b'[').count() == MAX_DIMENSIONS {
            return Err(thread.throw_new(names::ILLEGAL_ARGUMENT, "Array has too many dimensions"));
        }
        let _pin = self.pin();
        // An array is a subtype of the arrays of all its component's supertypes.
        let parent = self.supertypes.parent.map(|parent| parent.array_class(thread)).transpose()?;
        let others = self.supertypes.secondary.iter().map(|hub| hub.class()).filter(|&class| class != self);
        let others = others.map(|class| class.array_class(thread)).collect::<Result<Vec<_>>>()?;
        let class = self.new_array_class(parent.unwrap_or(known::OBJECT.loaded()), &others);
        vm().classes.give_mirror(thread, class, &Definition::default())?;
        Ok(self.array_class.get_or_init(|| {
            self.owner.classes.lock().push(class);
            class.print_flat_layout();
            class
        }))
    }

    fn new_array_class(&'static self, parent: &'static Class, other_supertypes: &[&'static Class]) -> &'static Class {
        let (object_class, kind) = (known::OBJECT.loaded(), self.packed_in_arrays().map_or(self.kind(), Packing::kind));
        let interfaces = [known::CLONEABLE.loaded(), known::SERIALIZABLE.loaded()];
        let inherited = Inherited::new(Some(parent), interfaces.iter().chain(other_supertypes).copied());
        let plan = HubPlan {
            primary: &inherited.primary,
            is_secondary: self.hub.is_secondary() || inherited.is_display_full(),
            secondary: &inherited.secondary,
            shape: if kind == Kind::Reference { Shape::ReferenceArray } else { Shape::PrimitiveArray },
            traits: if kind == self.kind() { 0 } else { hub::FLAT },
            size: object::array_base(kind),
            references: &[],
            component: Some(self),
            vtable_length: object_class.supertypes.vtable.len(),
            keeps_owners: self.is_unloadable(),
        };
        let hub = Hub::new(self.owner, &plan);
        // SAFETY: this is the length that the hub was made with.
        let vtable = unsafe { hub.vtable(plan.vtable_length) };
        for (entry, inherited) in vtable.iter().zip(object_class.supertypes.vtable) {
            entry.store(inherited.load(Relaxed), Relaxed);
        }
        let name = match self.form {
            Form::Primitive(kind) => vec![b'[', kind.descriptor_byte()],
            Form::Array { .. } => [b"[", self.name.0].concat(),
            Form::Defined { .. } => [b"[L", self.name.0, b";"].concat(),
        };
        Self::without_file(Self {
            owner: self.owner,
            superclass: Some(object_class),
            interfaces: interfaces.into(),
            access: self.access & AccessFlags::PUBLIC | AccessFlags::FINAL | AccessFlags::ABSTRACT,
            supertypes: Supertypes { parent: Some(parent), secondary: inherited.into_secondary(hub), vtable },
            ..Self::bare(hub, Name(self.metadata().keep(name)), self.loader, Form::Array { component: self })
        })
    }

    pub(super) fn new_primitive(loader: &'static Loader, kind: Kind) -> &'static Class {
        let plan = HubPlan {
            primary: &[],
            is_secondary: false,
            secondary: &[],
            shape: Shape::Instance,
            traits: 0,
            size: 0,
            references: &[],
            component: None,
            vtable_length: 0,
            keeps_owners: false,
        };
        let hub = Hub::new(loader.owner, &plan);
        Self::without_file(Self::bare(hub, kind.java_name().into(), loader, Form::Primitive(kind)))
    }

    fn bare(hub: &'static Hub, name: Name<'static>, loader: &'static Loader, form: Form) -> Self {
        Self {
            hub,
            name,
            loader,
            owner: loader.owner,
            access: AccessFlags::PUBLIC | AccessFlags::FINAL | AccessFlags::ABSTRACT,
            form,
            superclass: None,
            interfaces: Box::default(),
            supertypes: Supertypes::default(),
            fields: &[],
            methods: &[],
            layout: Default::default(),
            is_linked: Default::default(),
            initialization: Default::default(),
            constants: Default::default(),
            history: Default::default(),
            family: Default::default(),
            array_class: OnceLock::new(),
            nest_host: OnceLock::new(),
        }
    }

    /// Gives the class its place. It has nothing to initialize.
    fn without_file(class: Self) -> &'static Self {
        let class = class.metadata().put(class);
        class.hub.set_class(class);
        class.hub.is_initialized.store(true, Relaxed);
        class
    }
}
