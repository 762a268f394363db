//! The classes that have no class file: array classes and primitive types.

use super::hub::{Hub, HubPlan, Shape};
use super::tables::{Inherited, Supertypes};
use super::{Class, Definition, Form, Loader};
use crate::lang::{known, names};
use crate::values::{ArrayLayout, Elements, Flat};
use crate::{Result, Thread, vm};
use longship_abi::{hub, object, storage_shift};
use longship_classfile::{AccessFlags, Kind, Name};
use parking_lot::Mutex;
use std::sync::OnceLock;
use std::sync::atomic::Ordering::Relaxed;

const MAX_DIMENSIONS: usize = 255;

/// The subclasses of `V[]` for the layouts other than that of `new V[n]`. They share its name and its `Class` object, so Java
/// code cannot tell them from it.
pub(super) type Variants = Mutex<Vec<&'static Class>>;

impl Class {
    /// The class of arrays of this type, if it has been made.
    pub fn existing_array_class(&self) -> Option<&Class> {
        self.array_class.get().copied()
    }

    /// The class of arrays of this type, which must not be `void`.
    pub fn array_class(&self, thread: &mut Thread) -> Result<&Class> {
        if let Some(class) = self.existing_array_class() {
            return Ok(class);
        }
        assert_ne!(self.kind(), Kind::Void, "there are no arrays of void");
        if self.name.0.iter().take_while(|&&byte| byte == b'[').count() == MAX_DIMENSIONS {
            return Err(thread.throw_new(names::ILLEGAL_ARGUMENT, "Array has too many dimensions"));
        }
        // An array is a subtype of the arrays of all its component's supertypes.
        let parent = self.supertypes.parent.map(|parent| parent.array_class(thread)).transpose()?;
        let others = self.supertypes.secondary.iter().map(|hub| hub.class()).filter(|&class| class != self);
        let others = others.map(|class| class.array_class(thread)).collect::<Result<Vec<_>>>()?;
        let elements = Elements::of(self.stored(), ArrayLayout::NullableAtomic);
        let class = self.stored().new_array_class(parent.unwrap_or(known::OBJECT.loaded()), &others, elements);
        vm().classes.give_mirror(thread, class, &Definition::default())?;
        Ok(self.array_class.get_or_init(|| {
            self.owner.classes.lock().push(class);
            class.print_flat_layout();
            class
        }))
    }

    /// The class of arrays of this concrete value class that have a layout.
    pub fn array_class_with(&self, thread: &mut Thread, layout: ArrayLayout) -> Result<&Class> {
        assert!(self.is_concrete_value(), "{self} has only one kind of arrays");
        let (ordinary, elements) = (self.array_class(thread)?, Elements::of(self.stored(), layout));
        let Form::Array { variants, .. } = &ordinary.form else { unreachable!("it is an array class") };
        let mut variants = variants.lock();
        let known = variants.iter().copied().chain([ordinary]).find(|class| class.elements() == Some(elements));
        Ok(known.unwrap_or_else(|| {
            let variant = self.stored().new_array_class(ordinary.stored(), &[], elements);
            self.owner.adopt(&variant.hub.mirror, ordinary.mirror(thread));
            variant.print_flat_layout();
            variants.push(variant);
            variant
        }))
    }

    /// Those that have been made of this array class so far.
    pub(crate) fn variants(&self) -> Vec<&'static Class> {
        if let Form::Array { variants, .. } = &self.form { variants.lock().clone() } else { Vec::new() }
    }

    /// Whether it is the array class of a concrete value class that Java code can name.
    pub(crate) fn may_have_variants(&self) -> bool {
        self.component().is_some_and(|it| it.is_concrete_value() && it.existing_array_class() == Some(self))
    }

    fn new_array_class(
        &'static self,
        parent: &'static Class,
        other_supertypes: &[&'static Class],
        elements: Elements,
    ) -> &'static Class {
        let (object_class, flat) = (known::OBJECT.loaded(), elements.flat);
        let element_shift = flat.map_or(storage_shift(self.kind()), |flat| flat.stride().ilog2());
        let references: Vec<_> = flat.iter().flat_map(|flat| flat.reference_offsets(0)).collect();
        let has_references = flat.map_or(self.kind() == Kind::Reference, Flat::has_references);
        let interfaces = [known::CLONEABLE.loaded(), known::SERIALIZABLE.loaded()];
        let inherited = Inherited::new(Some(parent), interfaces.iter().chain(other_supertypes).copied());
        let name = match self.form {
            Form::Primitive(kind) => vec![b'[', kind.descriptor_byte()],
            Form::Array { .. } => [b"[", self.name.0].concat(),
            Form::Defined { .. } => [b"[L", self.name.0, b";"].concat(),
        };
        let plan = HubPlan {
            has_instances: true,
            name: Name(&name),
            primary: &inherited.primary,
            is_secondary: self.hub.is_secondary() || inherited.is_display_full(),
            secondary: &inherited.secondary,
            shape: if has_references { Shape::ReferenceArray } else { Shape::PrimitiveArray },
            traits: u8::from(flat.is_some()) * hub::FLAT
                + u8::from(flat.is_some_and(Flat::is_pair)) * hub::HOLDS_PAIRS
                + u8::from(elements.is_null_restricted) * hub::NULL_RESTRICTED,
            size: object::array_base(if element_shift < storage_shift(Kind::Long) { Kind::Int } else { Kind::Long }),
            references: &references,
            superclass: Some(object_class),
            component: Some(self),
            element_shift,
            vtable_length: object_class.supertypes.vtable.len(),
            keeps_owners: self.is_unloadable(),
        };
        let hub = Hub::new(self.owner, &plan);
        // SAFETY: this is the length that the hub was made with.
        let vtable = unsafe { hub.vtable(plan.vtable_length) };
        for (entry, inherited) in vtable.iter().zip(object_class.supertypes.vtable) {
            entry.store(inherited.load(Relaxed), Relaxed);
        }
        let form = Form::Array { component: self, elements, variants: Variants::default() };
        Self::without_file(Self {
            owner: self.owner,
            superclass: Some(object_class),
            interfaces: interfaces.into(),
            access: self.access & AccessFlags::PUBLIC | AccessFlags::FINAL | AccessFlags::ABSTRACT,
            supertypes: Supertypes { parent: Some(parent), secondary: inherited.into_secondary(hub), vtable },
            ..Self::bare(hub, Name(self.metadata().keep(name)), self.loader, form)
        })
    }

    pub(super) fn new_primitive(loader: &'static Loader, kind: Kind) -> &'static Class {
        let plan = HubPlan {
            has_instances: true,
            name: kind.java_name().into(),
            primary: &[],
            is_secondary: false,
            secondary: &[],
            shape: Shape::Instance,
            traits: 0,
            size: 0,
            references: &[],
            superclass: None,
            component: None,
            element_shift: 0,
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
            revocations: Default::default(),
            digest: OnceLock::new(),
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
