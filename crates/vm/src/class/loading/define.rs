//! From the bytes of a class file to a class (JVMS 5.3.5).

use crate::class::Strength;
use crate::class::hub::{Hub, HubPlan, Shape};
use crate::class::layout::{Layout, Packer, Room, Statics};
use crate::class::loading::origin::Origin;
use crate::class::loading::supertypes::{DirectSupertypes, may_be_flat};
use crate::class::tables::{Inherited, Supertypes, VtablePlan};
use crate::class::{Class, Fault, Field, Form, Kept, Loader, Method, Owner};
use crate::events::Event;
use crate::lang::event_classes;
use crate::lang::{mirror, names};
use crate::values::{FieldTraits, Flat};
use crate::{Engine, Execution};
use crate::{Handle, Result, Thread, Transformed, vm};
use longship_abi::hub;
use longship_classfile::{AccessFlags, ClassFile, FieldInfo, FieldType, FormatError, Kind, Name, annotation_text};
use parking_lot::ReentrantMutex;
use std::borrow::Cow;
use std::sync::OnceLock;

/// The field of a `ClassLoader` that holds the address of its [`Loader`].
pub(in crate::class) const LOADER_ADDRESS_FIELD: &str = "vm$loader";

/// How a class comes to be defined.
#[derive(Default)]
pub struct Definition<'m> {
    /// The bytes are the JDK's own, and losing a race to define them is no error.
    pub is_from_image: bool,
    /// No name finds the class.
    pub is_hidden: bool,
    /// The hidden class is unloaded as soon as it is unreachable, although its loader may not be.
    pub is_weak: bool,
    /// The nest that a hidden class joins.
    pub nest_host: Option<&'m Class>,
    pub protection_domain: Option<Handle>,
    pub class_data: Option<Handle>,
    /// Where the bytes come from, for the log.
    pub source: Option<&'m str>,
}

impl Loader {
    /// Defines a class. `expected` is the name that it must have, with slashes; a hidden class is named after it instead.
    pub fn define(
        &self,
        thread: &mut Thread,
        expected: Option<Name<'_>>,
        bytes: Cow<'static, [u8]>,
        definition: &Definition<'_>,
    ) -> Result<Kept<Class>> {
        // SAFETY: the class that is made here needs its loader.
        let loader = unsafe { crate::class::unbound(self) };
        if expected.is_some_and(|name| name.0.len() > u16::MAX.into()) {
            return Err(thread.throw_new(names::NO_CLASS_DEF_FOUND, "Class name exceeds maximum length of 65535"));
        }
        // The JDK's classes go on loading, for the sake of handling the error.
        if !definition.is_from_image {
            vm().classes.owners.check_room(thread)?;
        }
        let transformed = vm().library.transform(thread, self, expected, &bytes, definition);
        let is_trusted = self.is_boot() && transformed.is_none();
        let (bytes, untransformed) = match transformed {
            Some(Transformed { bytes, untransformed }) => (bytes.into(), untransformed),
            None => (bytes, None),
        };
        let owner = if definition.is_weak { vm().classes.owners.add(true) } else { self.owner };
        let _pin = owner.pin();
        owner.need(self.owner);
        definition.nest_host.inspect(|host| owner.need(host.owner));
        if !definition.is_from_image {
            vm().classes.owners.weigh(thread, owner, bytes.len());
        }
        let bytes = match bytes {
            Cow::Borrowed(bytes) => bytes,
            Cow::Owned(bytes) => owner.metadata.keep(bytes),
        };
        let digest = (!is_trusted && vm().classes.checked().is_some()).then(|| longship_cache::digest(bytes));
        let file = parse(bytes, is_trusted, digest).map_err(|error| Fault {
            class: error.java_class(),
            message: error.message_for(expected.unwrap_or("<Unknown>".into())),
        });
        let file = file.and_then(|file| self.admit(thread, &file, expected, definition).map(|()| file));
        let file = owner.metadata.put(file.map_err(|fault| fault.throw(thread))?);
        let DirectSupertypes { superclass, interfaces, field_classes } =
            loader.load_supertypes(thread, file, definition.is_hidden)?;
        let completed = superclass.filter(|it| it.is_event()).and_then(|_| event_classes::complete(file, bytes));
        let completed = completed.and_then(|bytes| ClassFile::parse(owner.metadata.keep(bytes)).ok());
        let file = completed.map_or(file, |file| owner.metadata.put(file));
        let base_name = expected.filter(|_| definition.is_hidden).unwrap_or(file.name);
        let class = Builder { loader, owner, file, superclass, field_classes, definition }.build(base_name, interfaces);
        let class = class.map_err(|fault| fault.throw(thread))?;
        if untransformed.is_some() {
            class.set_untransformed(untransformed);
        }
        digest.inspect(|&digest| _ = class.digest.set(digest));
        let winner = self.publish(thread, class, definition)?;
        if *winner == *class {
            thread.post(Event::ClassLoad { class, source: definition.source });
        }
        Ok(winner)
    }

    /// Returns the class that its name means, which is another if a thread has been quicker.
    fn publish(&self, thread: &mut Thread, class: &'static Class, definition: &Definition<'_>) -> Result<Kept<Class>> {
        // Threads often race for the JDK's classes, and a loser in the hierarchy would look like one more subclass for good.
        // The lock is taken again if making the mirror throws an error whose class is not loaded.
        static FROM_IMAGE: ReentrantMutex<()> = ReentrantMutex::new(());
        let wait = || FROM_IMAGE.try_lock().unwrap_or_else(|| thread.blocking(|| FROM_IMAGE.lock()));
        let alone = definition.is_from_image.then(wait);
        if let Some(winner) = alone.as_ref().and_then(|_| self.find_loaded(class.name)) {
            return Ok(winner.keep());
        }
        vm().classes.give_mirror(thread, class, definition)?;
        class.print_flat_layout();
        class.owner.classes.lock().push(class);
        Engine::add_to_hierarchy(thread, class);
        let winner = if definition.is_hidden { class } else { self.record(thread, class)? };
        if winner != class && !self.tolerates_duplicates(thread, definition) {
            return Err(self.duplicate(thread, winner).throw(thread));
        }
        Ok(winner.keep())
    }

    fn tolerates_duplicates(&self, thread: &Thread, definition: &Definition<'_>) -> bool {
        definition.is_from_image || vm().flags.allow_parallel_define_class && self.is_parallel_capable(thread)
    }

    fn duplicate(&self, thread: &Thread, first: &Class) -> Fault {
        let sort = first.sort();
        let (loader, origin) = (self.describe(thread), Origin::Class(first).describe(thread));
        let message =
            format_args!("loader {loader} attempted duplicate {sort} definition for {first}. ({first} is in {origin})");
        Fault::new(names::LINKAGE_ERROR, message)
    }

    /// Whether this loader may define the class.
    fn admit(
        &self,
        thread: &Thread,
        file: &ClassFile<'_>,
        expected: Option<Name<'_>>,
        definition: &Definition<'_>,
    ) -> std::result::Result<(), Fault> {
        let name = file.name;
        if file.version.is_preview() && !crate::vm().flags.enable_preview {
            let message =
                format_args!("Preview features are not enabled for {name}. Try running with '--enable-preview'");
            return Err(Fault::new(names::UNSUPPORTED_CLASS_VERSION, message));
        }
        if file.inner_classes.iter().fold(file.access, |all, inner| all | inner.access).contains(AccessFlags::MODULE) {
            let message = format_args!("{name} is not a class because access_flag ACC_MODULE is set");
            return Err(Fault::new(names::NO_CLASS_DEF_FOUND, message));
        }
        if file.super_class.is_none() && self.is_boot() {
            check_root_class(file);
        }
        if !definition.is_hidden {
            if let Some(expected) = expected.filter(|&expected| expected != name) {
                return Err(Fault::new(names::NO_CLASS_DEF_FOUND, format_args!("{expected} (wrong name: {name})")));
            }
            if let Some(first) = self.find_loaded(name).filter(|_| !self.tolerates_duplicates(thread, definition)) {
                return Err(self.duplicate(thread, first));
            }
        }
        if name.0.starts_with(b"java/") && !self.is_builtin() {
            let package = name.dotted();
            let package = package.rsplit_once('.').map_or("", |(package, _)| package);
            return Err(Fault::new(names::SECURITY, format_args!("Prohibited package name: {package}")));
        }
        Ok(())
    }
}

/// `digest` is present if the start-up cache may know the file.
fn parse(bytes: &[u8], is_trusted: bool, digest: Option<u64>) -> std::result::Result<ClassFile<'_>, FormatError> {
    match digest.and_then(|digest| Some((vm().classes.checked()?, digest))) {
        Some((checked, digest)) if checked.get(digest).is_none() => {
            ClassFile::parse(bytes).inspect(|_| checked.put_if_absent(digest))
        }
        None if !is_trusted => ClassFile::parse(bytes),
        _ => ClassFile::parse_trusted(bytes),
    }
}

/// The layout of every object and the check for finalizers rest on this, and `--patch-module` can replace the class.
fn check_root_class(file: &ClassFile<'_>) {
    let has_state = file.fields.iter().any(|field| !field.access.contains(AccessFlags::STATIC));
    if has_state || !file.methods.iter().any(|method| method.name == "finalize" && method.descriptor == "()V") {
        crate::console::print(
            "Error occurred during initialization of VM\nIncompatible definition of java.lang.Object",
        );
        std::process::exit(1);
    }
}

/// Builds a class once its supertypes are loaded. Needs no thread and touches no heap.
struct Builder<'a> {
    loader: &'static Loader,
    owner: &'static Owner,
    file: &'static ClassFile<'static>,
    superclass: Option<&'static Class>,
    field_classes: Vec<Option<&'static Class>>,
    definition: &'a Definition<'a>,
}

/// A field before its class has a hub.
struct PlannedField {
    name: Name<'static>,
    descriptor: Name<'static>,
    access: AccessFlags,
    offset: u32,
    flat: Option<Flat>,
    is_null_restricted: bool,
}

impl PlannedField {
    fn room(&self) -> Room {
        self.flat.map_or(Room::of(self.kind()), Flat::room)
    }

    fn kind(&self) -> Kind {
        FieldType::new(self.descriptor).kind()
    }

    fn is_static(&self) -> bool {
        self.access.contains(AccessFlags::STATIC)
    }
}

impl Builder<'_> {
    fn build(
        &self,
        base_name: Name<'_>,
        interfaces: Box<[&'static Class]>,
    ) -> std::result::Result<&'static Class, Fault> {
        let (file, metadata) = (self.file, &self.owner.metadata);
        let is_interface = file.access.contains(AccessFlags::INTERFACE);
        let vtable_plan = if is_interface { VtablePlan::for_interface(&file.methods) } else { self.plan_vtable()? };
        let (planned_fields, layout) = self.lay_out_fields();
        let inherited = Inherited::new(self.superclass, interfaces.iter().copied());
        let holds_pairs = planned_fields.iter().any(|field| field.flat.is_some_and(Flat::is_pair))
            || self.superclass.is_some_and(|class| class.hub().holds_pairs());
        let hub_plan = HubPlan {
            name: base_name,
            primary: &inherited.primary,
            is_secondary: is_interface || inherited.is_display_full(),
            secondary: &inherited.secondary,
            shape: self.shape(),
            has_instances: !file.access.intersects(AccessFlags::INTERFACE | AccessFlags::ABSTRACT),
            traits: u8::from(file.is_value()) * hub::VALUE
                + u8::from(holds_pairs) * hub::HOLDS_PAIRS
                + u8::from(self.definition.is_hidden) * hub::HIDDEN,
            size: layout.instance.size(),
            references: &layout.references,
            superclass: self.superclass.filter(|_| !is_interface),
            component: None,
            element_shift: 0,
            vtable_length: vtable_plan.length,
            keeps_owners: self.keeps_owners(),
        };
        let hub = Hub::new(self.owner, &hub_plan);
        let methods = file.methods.iter().zip(&vtable_plan.indices).map(|(info, &index)| Method::new(hub, info, index));
        let methods = metadata.put_all(methods);
        // SAFETY: this is the length that the hub was made with.
        let vtable = unsafe { hub.vtable(vtable_plan.length) };
        vtable_plan.fill(vtable, self.superclass, methods);
        let fields = planned_fields.into_iter().enumerate().map(|(index, field)| {
            let PlannedField { name, descriptor, access, offset, flat, is_null_restricted } = field;
            Field {
                holder: hub,
                info: file.fields.get(index),
                name,
                descriptor,
                access,
                offset,
                flat,
                is_null_restricted,
            }
        });
        let is_hidden = self.definition.is_hidden;
        let hidden_name = || Name(metadata.keep([base_name.0, format!("+{:#018x}", hub.offset()).as_bytes()].concat()));
        let class = metadata.put(Class {
            hub,
            name: if is_hidden { hidden_name() } else { file.name },
            loader: self.loader,
            owner: self.owner,
            access: file.access,
            form: Form::Defined { file, is_hidden },
            superclass: self.superclass,
            interfaces,
            supertypes: Supertypes { parent: self.superclass, secondary: inherited.into_secondary(hub), vtable },
            fields: metadata.put_all(fields),
            methods,
            layout,
            revocations: Default::default(),
            digest: OnceLock::new(),
            is_linked: Default::default(),
            initialization: Default::default(),
            constants: Default::default(),
            history: Default::default(),
            family: Default::default(),
            array_class: OnceLock::new(),
            nest_host: self.definition.nest_host.map_or_else(OnceLock::new, |host| host.stored().into()),
        });
        hub.set_class(class);
        Ok(class)
    }

    fn plan_vtable(&self) -> std::result::Result<VtablePlan, Fault> {
        let origin = Origin::Planned(self.loader, self.file.name);
        VtablePlan::for_class(self.superclass, self.file, |other| origin.is_in_package_of(other)).map_err(
            |overridden| {
                let (name, signature) = (self.file.name.dotted(), overridden.java_signature());
                Fault::new(
                    names::INCOMPATIBLE_CLASS_CHANGE,
                    format_args!("class {name} overrides final method '{signature}'"),
                )
            },
        )
    }

    fn boot_name(&self) -> Option<&'static [u8]> {
        (self.loader.is_boot() && !self.definition.is_hidden).then_some(self.file.name.0)
    }

    fn keeps_owners(&self) -> bool {
        self.owner.is_unloadable
            || matches!(self.boot_name(), Some(b"java/lang/Class" | b"java/lang/ClassLoader"))
            || self.superclass.is_some_and(|superclass| superclass.hub.keeps_owners)
    }

    fn shape(&self) -> Shape {
        match self.boot_name() {
            Some(b"java/lang/Class") => Shape::Mirror,
            Some(b"jdk/internal/vm/StackChunk") => Shape::StackChunk,
            Some(b"java/lang/ref/SoftReference") => Shape::Reference(Strength::Soft),
            Some(b"java/lang/ref/WeakReference") => Shape::Reference(Strength::Weak),
            Some(b"java/lang/ref/FinalReference") => Shape::Reference(Strength::Final),
            Some(b"java/lang/ref/PhantomReference") => Shape::Reference(Strength::Phantom),
            _ => self.superclass.map_or(Shape::Instance, |class| class.hub.shape),
        }
    }

    fn injected_fields(&self) -> &'static [(&'static str, &'static str)] {
        match self.boot_name() {
            Some(b"java/lang/Class") => &[(mirror::HUB_FIELD, "I")],
            Some(b"java/lang/ClassLoader") => &[(LOADER_ADDRESS_FIELD, "J")],
            Some(name) => vm().library.injected_fields(Name(name)),
            None => &[],
        }
    }

    fn is_concrete_value(&self) -> bool {
        self.file.is_value() && !self.file.access.contains(AccessFlags::ABSTRACT)
    }

    fn may_tear(&self) -> bool {
        self.file.is_loosely_consistent()
            && self.superclass.is_none_or(|class| class.may_tear() || class.layout.instance.is_empty())
    }

    /// `class` is that of the field's type, if it has been loaded early.
    fn choose_storage(
        &self,
        field: &mut PlannedField,
        info: &FieldInfo<'static>,
        class: Option<&'static Class>,
        is_in_loose_value: bool,
    ) {
        let has_own_type =
            || self.is_concrete_value() && FieldType::new(field.descriptor).class_name() == Some(self.file.name);
        let is_null_restricted =
            self.file.is_null_restricted(info) && class.map_or_else(has_own_type, Class::is_concrete_value);
        let is_strict_final = field.access.contains(AccessFlags::STRICT_INIT | AccessFlags::FINAL);
        let traits = FieldTraits { is_strict_final, is_null_restricted, is_in_loose_value };
        field.flat = class.filter(|_| may_be_flat(field.access)).and_then(|class| Flat::for_field(class, traits));
        field.is_null_restricted = is_null_restricted;
    }

    /// The name in `@Contended`, if that is among the annotations and is heeded. A value is copied as a whole, so it has no use
    /// for padding.
    fn contention_group(&self, annotations: Option<&[u8]>) -> Option<Name<'static>> {
        let is_heeded = || vm().flags.enable_contended && (self.loader.is_builtin() || !vm().flags.restrict_contended);
        let annotations = annotations.filter(|_| is_heeded() && !self.file.is_value())?;
        annotation_text(annotations, &self.file.pool, "Ljdk/internal/vm/annotation/Contended;")
    }

    fn lay_out_fields(&self) -> (Vec<PlannedField>, Layout) {
        let declared = self.file.fields.iter().map(|field| (field.name, field.descriptor, field.access));
        let hidden_access = AccessFlags::PRIVATE | AccessFlags::SYNTHETIC | AccessFlags::VOLATILE;
        let injected =
            self.injected_fields().iter().map(|&(name, descriptor)| (name.into(), descriptor.into(), hidden_access));
        let plan = |(name, descriptor, access)| PlannedField {
            name,
            descriptor,
            access,
            offset: 0,
            flat: None,
            is_null_restricted: false,
        };
        let mut fields: Vec<_> = declared.chain(injected).map(plan).collect();
        let may_tear = self.may_tear();
        for (index, (field, info)) in fields.iter_mut().zip(&self.file.fields).enumerate() {
            self.choose_storage(field, info, self.field_classes.get(index).copied().flatten(), may_tear);
        }

        let mut instance = self.superclass.map_or_else(Packer::after_header, |class| class.layout.instance.clone());
        let mut statics = Packer::default();
        let (of_class, of_instance): (Vec<_>, Vec<_>) =
            fields.iter_mut().enumerate().partition(|(_, field)| field.is_static());
        statics.place_all(of_class.into_iter().map(|(_, field)| (field.room(), &mut field.offset)));
        let grouped = of_instance.into_iter().map(|(index, field)| {
            let group = self.file.fields.get(index).and_then(|info| self.contention_group(info.annotations));
            (group, field.room(), &mut field.offset)
        });
        let is_contended = self.contention_group(self.file.annotations).is_some();
        instance.place_apart(grouped, is_contended, vm().flags.contended_padding_width.next_multiple_of(8) as u32);

        let is_referent =
            |field: &PlannedField| self.boot_name() == Some(names::REFERENCE.as_bytes()) && field.name == "referent";
        let reference_offsets = |is_static| {
            let is_chosen = move |field: &&PlannedField| field.room().is_reference && field.is_static() == is_static;
            fields.iter().filter(is_chosen).filter(|field| !is_referent(field)).map(|field| field.offset)
        };
        let inherited = self.superclass.iter().flat_map(|class| class.layout.references.iter().copied());
        let inside_flat = fields.iter().filter_map(|field| Some(field.flat?.reference_offsets(field.offset))).flatten();
        let references: Box<[u32]> = inherited.chain(reference_offsets(false)).chain(inside_flat).collect();
        let flat = self.is_concrete_value().then(|| instance.flat_form());
        // The statics start with no gaps, so their references are adjacent.
        let first_static = reference_offsets(true).min().unwrap_or(0);
        let static_references =
            first_static..first_static + (reference_offsets(true).count() * size_of::<u32>()) as u32;
        let statics = Statics { references: static_references, size: statics.size() };
        (fields, Layout { instance, references, statics, flat, may_tear })
    }
}
