//! Linking a class (JVMS 5.4.1, 5.4.2): verification, and the loader constraints that overriding brings.

use super::verdict;
use crate::class::{Class, Method, loading::constraints};
use crate::events::{Event, Topics};
use crate::lang::names;
use crate::{Result, StartupCache, Thread, Thrown, vm};
use longship_classfile::{AccessFlags, ClassFile, ClassName, Hierarchy, LoadFailed, Name, Rejection};
use longship_flags::Verification;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Release};

/// The first class file version with stack maps. It alone may also do without them.
const STACK_MAPS_VERSION: u16 = 50;

impl Class {
    /// Whether the code of the class may run and be compiled. The boot loader's classes are taken on trust.
    pub fn is_linked(&self) -> bool {
        self.loader.is_boot() || self.is_linked.load(Acquire)
    }

    /// Links the class after its supertypes. Threads that race each do the work, which has the same outcome for all. A
    /// failure is not recorded, so the next attempt starts over.
    pub fn link(&self, thread: &mut Thread) -> Result<()> {
        let Some(file) = self.file().filter(|_| !self.is_linked.load(Acquire)) else { return Ok(()) };
        let is_trusted = self.loader.is_boot() && vm().flags.verification != Verification::All;
        if !is_trusted {
            thread.check_stack()?;
        }
        self.superclass.iter().chain(&self.interfaces).try_for_each(|supertype| supertype.link(thread))?;
        if !is_trusted {
            thread.scope(|thread| self.verify(thread, file).and_then(|()| self.constrain_overriding(thread)))?;
        }
        if Topics::CLASS_PREPARATIONS.are_wanted() {
            self.announce_preparation(thread);
        } else {
            self.is_linked.store(true, Release);
        }
        Ok(())
    }

    /// Whether [`Class::link`] has succeeded, even for a class that is taken on trust.
    pub fn is_prepared(&self) -> bool {
        self.is_linked.load(Acquire)
    }

    /// A debugger sets its breakpoints now, so other threads do not initialize the class meanwhile.
    fn announce_preparation(&self, thread: &mut Thread) {
        self.holding_off_initialization(thread, |thread| {
            if !self.is_linked.swap(true, AcqRel) {
                thread.post(Event::ClassPrepare(self));
            }
        });
    }

    pub(in crate::class) fn verify(&self, thread: &mut Thread, file: &ClassFile<'_>) -> Result<()> {
        if vm().flags.verification == Verification::None {
            return Ok(());
        }
        if file.version.major < STACK_MAPS_VERSION {
            let has_code = file.methods.iter().any(|method| method.code.is_some());
            let fault = if has_code { vm().library.verify_by_inference(thread, self, file)? } else { None };
            return fault.map_or(Ok(()), |fault| Err(fault.throw(thread)));
        }
        let mut surroundings = Surroundings { class: self, thread, thrown: None };
        let (mut error, message) = match self.check_types(file, &mut surroundings) {
            Ok(()) => return Ok(()),
            Err(Rejection::LoadFailed) => return Err(surroundings.thrown.expect("a failed load has thrown")),
            Err(Rejection::IllTyped(message)) => (names::VERIFY, message),
            Err(Rejection::Malformed(message)) => (names::CLASS_FORMAT, message),
        };
        if file.version.major == STACK_MAPS_VERSION {
            // The type checker's message is the more telling one.
            let Some(fault) = vm().library.verify_by_inference(thread, self, file)? else { return Ok(()) };
            error = fault.class;
        }
        Err(thread.throw_new(error, message))
    }

    /// Spares the verifier's work if the start-up cache has a verdict that holds.
    fn check_types(
        &self,
        file: &ClassFile<'_>,
        surroundings: &mut Surroundings<'_>,
    ) -> std::result::Result<(), Rejection> {
        let is_original = self.file().is_some_and(|own| std::ptr::eq(own.bytes, file.bytes));
        let Some(checked) = vm().classes.checked().filter(|_| is_original) else {
            return longship_classfile::verify(file, surroundings);
        };
        if let Some(earlier) = checked.get(self.digest()).filter(|verdict| !verdict.is_empty()) {
            if verdict::holds(earlier, file, surroundings)? {
                return Ok(());
            }
            StartupCache::say(format_args!("{self} is verified again, as the classes around it differ"));
        }
        verdict::reach(file, surroundings).map(|verdict| checked.put(self.digest(), verdict))
    }

    /// A method must mean by its descriptor what every method that it stands in for does.
    fn constrain_overriding(&self, thread: &mut Thread) -> Result<()> {
        if self.is_interface() {
            return Ok(());
        }
        let mut constrain = |selected: &Method, declared: &Method| {
            let occasion = || format!("for class {self}, when selecting method '{}'", selected.java_signature());
            constraints::impose(thread, declared.info().descriptor, [selected.class(), declared.class()], occasion)
        };
        let inherited = (0..).map_while(|slot| Some((self.vtable_entry(slot)?, self.superclass?.vtable_entry(slot)?)));
        for (selected, overridden) in inherited.filter(|(selected, overridden)| selected != overridden) {
            constrain(selected, overridden)?;
        }
        let is_uniform = |interface: &Class| {
            self.ancestry().all(|class| class.superclass.is_none() || std::ptr::eq(class.loader, interface.loader))
        };
        let has_one_loader = self.all_interfaces().all(is_uniform);
        for declared in self.all_interfaces().filter(|_| !has_one_loader).flat_map(Class::methods) {
            if !declared.is_static()
                && constraints::is_disputable(declared.info().descriptor)
                && let Ok(selected) = self.select(declared)
            {
                constrain(selected, declared)?;
            }
        }
        Ok(())
    }
}

/// The other classes, as the verifier asks about them.
struct Surroundings<'t> {
    class: &'t Class,
    thread: &'t mut Thread,
    thrown: Option<Thrown>,
}

impl<'t> Surroundings<'t> {
    fn load(&mut self, name: ClassName<'_>) -> std::result::Result<&'t Class, LoadFailed> {
        let ClassName::Other(name) = name else { return Ok(self.class) };
        self.class.loader.load(self.thread, name).map_err(|thrown| {
            self.thrown = Some(thrown);
            LoadFailed
        })
    }
}

impl<'t> Hierarchy for Surroundings<'t> {
    fn is_hidden(&self) -> bool {
        self.class.is_hidden()
    }

    fn is_interface(&mut self, class: ClassName<'_>) -> std::result::Result<bool, LoadFailed> {
        self.load(class).map(Class::is_interface)
    }

    fn is_subclass(&mut self, class: ClassName<'_>, ancestor: ClassName<'_>) -> std::result::Result<bool, LoadFailed> {
        Ok(self.load(class)?.is_subtype_of(self.load(ancestor)?))
    }

    fn is_protected_elsewhere(&self, holder: Name<'_>, name: Name<'_>, descriptor: Name<'_>) -> bool {
        let declared = |class: &'t Class| {
            let access = if descriptor.0.starts_with(b"(") {
                class.declared_method(name, descriptor)?.access()
            } else {
                class.fields.iter().find(|field| (field.name, field.descriptor) == (name, descriptor))?.access
            };
            Some((class, access))
        };
        let found = self.class.ancestry().skip(1).skip_while(|class| class.name != holder).find_map(declared);
        found.is_some_and(|(class, access)| {
            access.contains(AccessFlags::PROTECTED) && !class.is_in_package_of(self.class)
        })
    }
}
