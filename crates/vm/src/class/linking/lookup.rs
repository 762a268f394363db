//! Finding fields and methods by name (JVMS 5.4.3.2 to 5.4.3.4), and selecting what a call runs (5.4.6).

use crate::Dispatch;
use crate::class::{Class, Fault, Field, Method};
use crate::lang::{known, names};
use longship_classfile::{AccessFlags, FieldType, MethodDescriptor, Name};
use smallvec::SmallVec;
use std::sync::atomic::Ordering::Relaxed;

pub(in crate::class) const POLYMORPHIC_CLASSES: [&str; 2] =
    ["java/lang/invoke/MethodHandle", "java/lang/invoke/VarHandle"];

pub(in crate::class) fn has_polymorphic_methods(class: Name<'_>) -> bool {
    POLYMORPHIC_CLASSES.iter().any(|&name| class == name)
}

pub(in crate::class) fn java_signature(class: &Class, name: Name<'_>, descriptor: MethodDescriptor<'_>) -> String {
    let parameters: Vec<_> = descriptor.parameters().map(FieldType::java_name).collect();
    format!("{} {class}.{name}({})", descriptor.result().java_name(), parameters.join(", "))
}

impl Class {
    /// The field with this name, whatever its type, that the class itself declares or has had injected.
    pub fn declared_field(&self, name: Name<'_>) -> Option<&Field> {
        self.fields.iter().find(|field| field.name == name)
    }

    /// Field resolution.
    pub fn find_field(&self, name: Name<'_>, descriptor: Name<'_>) -> Result<&Field, Fault> {
        self.search_fields(name, descriptor, &mut Vec::new()).ok_or_else(|| {
            let field_type = FieldType::new(descriptor).java_name();
            Fault::new(
                names::NO_SUCH_FIELD,
                format_args!("Class {self} does not have member field '{field_type} {name}'"),
            )
        })
    }

    fn search_fields(&self, name: Name<'_>, descriptor: Name<'_>, seen: &mut Vec<&Class>) -> Option<&Field> {
        let is_wanted = |field: &&Field| field.name == name && field.descriptor == descriptor && field.info.is_some();
        self.ancestry().find_map(|class| {
            class.fields.iter().find(is_wanted).or_else(|| {
                class.interfaces.iter().find_map(|&interface| {
                    let is_new = !seen.contains(&interface);
                    is_new.then(|| seen.push(interface))?;
                    interface.search_fields(name, descriptor, seen)
                })
            })
        })
    }

    /// Method resolution, or interface method resolution if this is an interface.
    pub fn find_method<'m>(&'m self, name: Name<'_>, descriptor: Name<'_>) -> Result<&'m Method, Fault> {
        let declared = |class: &'m Class| class.declared_method(name, descriptor);
        let found = if name.0.starts_with(b"<") {
            declared(self)
        } else if self.is_interface() {
            let is_public_instance =
                |method: &&Method| method.access().contains(AccessFlags::PUBLIC) && !method.is_static();
            declared(self).or_else(|| declared(known::OBJECT.loaded()).filter(is_public_instance))
        } else {
            // As on HotSpot, a signature-polymorphic method is found only through the class that declares it.
            let plain = || self.ancestry().find_map(declared).filter(|method| !method.is_signature_polymorphic());
            self.polymorphic_method(name).or_else(plain)
        };
        let inherited = || {
            let candidates = self.maximally_specific(name, descriptor);
            candidates.iter().find(|method| !method.is_abstract()).or(candidates.first()).copied()
        };
        found.or_else(inherited).ok_or_else(|| {
            let signature = java_signature(self, name, MethodDescriptor::new(descriptor));
            Fault::new(names::NO_SUCH_METHOD, format_args!("'{signature}'"))
        })
    }

    pub(in crate::class) fn polymorphic_method(&self, name: Name<'_>) -> Option<&Method> {
        let candidates = if has_polymorphic_methods(self.name) { self.methods } else { &[] };
        candidates.iter().find(|method| method.name() == name && method.is_signature_polymorphic())
    }

    /// The superinterface methods with this signature that no other one overrides.
    fn maximally_specific(&self, name: Name<'_>, descriptor: Name<'_>) -> SmallVec<[&Method; 2]> {
        let declared = self.all_interfaces().filter_map(|interface| interface.declared_method(name, descriptor));
        let all: SmallVec<[_; 4]> = declared.filter(|method| !method.is_static() && !method.is_private()).collect();
        let is_overridden =
            |method: &Method| all.iter().any(|&other| other != method && other.class().is_subtype_of(method.class()));
        all.iter().copied().filter(|method| !is_overridden(method)).collect()
    }

    /// The one default method that this class inherits for `method`'s signature.
    fn default_method<'m>(&'m self, method: &'m Method) -> Result<&'m Method, Fault> {
        let mut candidates = self.maximally_specific(method.name(), method.info().descriptor);
        candidates.retain(|candidate| !candidate.is_abstract());
        match candidates[..] {
            [only] => Ok(only),
            [] => Err(self.missing_implementation(method)),
            [first, second, ..] => {
                let (first, second, name) = (first.class().name, second.class().name, method.name());
                let message = format_args!("Conflicting default methods: {first}.{name} {second}.{name}");
                Err(Fault::new(names::INCOMPATIBLE_CLASS_CHANGE, message))
            }
        }
    }

    pub(crate) fn missing_implementation(&self, method: &Method) -> Fault {
        let (holder, descriptor) = (method.class(), method.descriptor());
        let parameters: Vec<_> = descriptor.parameters().map(FieldType::java_name).collect();
        let modifier = if method.is_abstract() { "abstract " } else { "" };
        let sort = holder.sort();
        let signature =
            format!("{modifier}{} {}({})", descriptor.result().java_name(), method.name(), parameters.join(", "));
        let message = format_args!(
            "Receiver class {self} does not define or inherit an implementation of the resolved method '{signature}' of \
             {sort} {holder}."
        );
        Fault::new(names::ABSTRACT_METHOD, message)
    }

    pub(crate) fn missing_interface(&self, interface: &Class) -> Fault {
        let message = format_args!("Class {self} does not implement the requested interface {interface}");
        Fault::new(names::INCOMPATIBLE_CLASS_CHANGE, message)
    }

    /// What `invokespecial` runs for `method` when the search starts at this class.
    pub(in crate::class) fn select_special<'m>(&'m self, method: &'m Method) -> Result<&'m Method, Fault> {
        let declared = |class: &'m Class| class.declared_method(method.name(), method.info().descriptor);
        let found = self.ancestry().filter_map(declared).find(|candidate| !candidate.is_static());
        found.map_or_else(|| self.default_method(method), Ok)
    }

    /// What a virtual or interface call of `method` runs on an instance of exactly this class.
    pub fn select<'m>(&'m self, method: &'m Method) -> Result<&'m Method, Fault> {
        let selected = match method.dispatch() {
            Dispatch::Direct => method,
            Dispatch::Interface => self.select_for_interface(method)?,
            Dispatch::Virtual(index) => {
                let entry = self.vtable_entry(index as usize).filter(|_| self.is_subtype_of(method.class()));
                entry.ok_or_else(|| self.missing_implementation(method))?
            }
        };
        if selected.is_abstract() { Err(self.missing_implementation(method)) } else { Ok(selected) }
    }

    /// Interface tables start empty, and each entry is filled by the first call that needs it.
    fn select_for_interface<'m>(&'m self, method: &'m Method) -> Result<&'m Method, Fault> {
        let entry = self.hub.interface_entry(method.class(), method.dispatch_index());
        let entry = entry.ok_or_else(|| self.missing_interface(method.class()))?;
        if let address @ 1.. = entry.load(Relaxed) {
            // SAFETY: only the end of this function writes entries, each with a method's address.
            return Ok(unsafe { Method::at(address) });
        }
        let declared = |class: &'m Class| class.declared_method(method.name(), method.info().descriptor);
        let found =
            self.ancestry().filter_map(declared).find(|candidate| !candidate.is_static() && !candidate.is_private());
        let selected = found.map_or_else(|| self.default_method(method), Ok)?;
        if !selected.access().contains(AccessFlags::PUBLIC) {
            return Err(Fault::new(names::ILLEGAL_ACCESS, format_args!("'{}'", selected.java_signature())));
        }
        entry.store(selected.offset(), std::sync::atomic::Ordering::Release);
        Ok(selected)
    }
}
