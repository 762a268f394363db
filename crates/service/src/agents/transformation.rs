//! Passing class files through the agents, when a class is defined and when it is revised.

use super::MODULES;
use super::callbacks::{self, Argument::*};
use super::calls::Phase;
use super::capabilities::can;
use super::environment::Environment;
use super::events::Kind;
use super::status::{Outcome, Status};
use longship_classfile::Name;
use longship_jdk::jni::boundary::with_exception_aside;
use longship_jdk::natives::reflection::mirror::PROTECTION_DOMAIN;
use longship_vm::Kept;
use longship_vm::lang::known::CLASS;
use longship_vm::{
    Class, ClassKey, Definition, FieldKey, Handle, Loader, MethodKey, Redefinition, Reference, Thread, Transformed, vm,
};
use parking_lot::{Condvar, Mutex};
use rustc_hash::FxHashSet;
use std::ffi::CString;
use std::thread::ThreadId;

/// The library drops what it has cached of a class when this changes.
static REDEFINED_COUNT: FieldKey<i32> = FieldKey::new(&CLASS, "classRedefinedCount");
static CLASS_LOADERS: ClassKey = ClassKey::new("jdk/internal/loader/ClassLoaders");
static APP_LOADER: FieldKey<Reference> = FieldKey::new(&CLASS_LOADERS, "APP_LOADER");
static TRANSFORMED_BY_AGENT: MethodKey = MethodKey::new(&MODULES, "transformedByAgent", "(Ljava/lang/Module;)V");

/// What agents are told about a class file.
struct Subject<'a> {
    loader: &'a Loader,
    name: Option<Name<'a>>,
    redefined: Option<&'a Class>,
    protection_domain: Option<Handle>,
}

impl Subject<'_> {
    /// What one agent makes of the bytes, if anything.
    fn show(&self, thread: &mut Thread, environment: &'static Environment, bytes: &[u8]) -> Option<Vec<u8>> {
        let is_early_agent = environment.can(can::HOOK_EARLY_CLASSES) && environment.can(can::HOOK_ALL_CLASSES);
        let is_too_early = Phase::of(environment) < Phase::Start && !is_early_agent;
        environment.callback(Kind::ClassFile, Some(thread.id())).filter(|_| !is_too_early)?;
        let name = self.name.and_then(|name| CString::new(name.0).ok());
        let (mut length, mut result) = (0_i32, std::ptr::null_mut::<u8>());
        let arguments = [
            Jni,
            Object(self.redefined.map(|class| class.mirror_handle(thread))),
            Object(thread.nullable_handle(self.loader.object(thread))),
            Word(name.as_ref().map_or(0, |name| name.as_ptr().expose_provenance())),
            Object(self.protection_domain),
            Word(bytes.len()),
            Word(bytes.as_ptr().expose_provenance()),
            Word((&raw mut length).expose_provenance()),
            Word((&raw mut result).expose_provenance()),
        ];
        callbacks::send_to(thread, environment, Kind::ClassFile, &arguments);
        // SAFETY: a result is that many bytes from JVMTI's `Allocate`, and now the VM's to free.
        (!result.is_null()).then(|| unsafe {
            let copy = std::slice::from_raw_parts(result, length.max(0) as usize).to_vec();
            libc::free(result.cast());
            copy
        })
    }

    /// Agents that cannot retransform come first. What they do is there to stay, so a retransformation leaves them out.
    fn transform(&self, thread: &mut Thread, bytes: &[u8], is_retransformation: bool) -> Option<Transformed> {
        let mut pass = |can_retransform: bool, bytes: &[u8]| {
            let environments = Environment::all().into_iter().filter(|it| it.can(can::RETRANSFORM) == can_retransform);
            environments.fold(None, |latest: Option<Vec<u8>>, environment| {
                thread.scope(|thread| self.show(thread, environment, latest.as_deref().unwrap_or(bytes))).or(latest)
            })
        };
        let lasting = if is_retransformation { None } else { pass(false, bytes) };
        let base = lasting.as_deref().unwrap_or(bytes);
        let transformed = match pass(true, base) {
            Some(bytes) => Transformed { bytes, untransformed: Some(base.into()) },
            None => Transformed { bytes: lasting?, untransformed: None },
        };
        if Phase::current() >= Phase::Start {
            thread.scope(|thread| self.let_module_read_agents(thread));
        }
        Some(transformed)
    }

    /// The code that agents add calls their classes, which are in the unnamed module of the boot or the application loader.
    fn let_module_read_agents(&self, thread: &mut Thread) {
        let name = self.name.unwrap_or_default().0;
        let module =
            self.loader.modules.with_package(Name(&name[..name.iter().rposition(|&it| it == b'/').unwrap_or(0)]));
        let Some(object) = thread.nullable_handle(module.object(thread)) else { return };
        let homes = [None, APP_LOADER.get(CLASS_LOADERS.loaded().mirror(thread))];
        let homes = homes.map(|loader| Loader::of(loader).modules.find(None).expect("there is an unnamed module"));
        if homes.iter().all(|home| module.reads().has(home)) {
            return;
        }
        // The VM's side comes first, as telling the library may transform more classes of the module.
        homes.iter().for_each(|home| module.reads().add(home));
        if let Err(thrown) = TRANSFORMED_BY_AGENT.call(thread, &[object.into()]) {
            thread.catch(thrown);
        }
    }
}

/// See [`longship_vm::Library::transform`].
pub(crate) fn transform_new_class(
    thread: &mut Thread,
    loader: &Loader,
    name: Option<Name<'_>>,
    bytes: &[u8],
    definition: &Definition,
) -> Option<Transformed> {
    if definition.is_hidden || !transforms_classes() {
        return None;
    }
    let subject = Subject { loader, name, redefined: None, protection_domain: definition.protection_domain };
    with_exception_aside(thread, |thread| Ok(subject.transform(thread, bytes, false))).ok()?
}

pub(crate) fn transforms_classes() -> bool {
    Environment::all().iter().any(|environment| environment.state.lock().enabled_anywhere().has(Kind::ClassFile))
}

/// Keeps other threads from revising some classes, so that an older outcome of the transformers never replaces a newer one.
struct Claim(ThreadId, usize);

/// The addresses of the claimed classes. A transformer may ask for a revision itself, so a thread's claims nest.
static CLAIMS: Mutex<Vec<(ThreadId, usize, FxHashSet<usize>)>> = Mutex::new(Vec::new());
static CLAIM_ENDED: Condvar = Condvar::new();

fn address(class: &Class) -> usize {
    std::ptr::from_ref(class).addr()
}

impl Claim {
    fn wait_for(classes: &FxHashSet<usize>) -> Self {
        let (own, mut claims) = (std::thread::current().id(), CLAIMS.lock());
        CLAIM_ENDED.wait_while(&mut claims, |claims| {
            claims.iter().any(|(owner, _, claimed)| *owner != own && !claimed.is_disjoint(classes))
        });
        let depth = claims.iter().filter(|(owner, ..)| *owner == own).count();
        claims.push((own, depth, classes.clone()));
        Self(own, depth)
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        CLAIMS.lock().retain(|&(owner, depth, _)| (owner, depth) != (self.0, self.1));
        CLAIM_ENDED.notify_all();
    }
}

/// For the flight recorder. An error is named as in JVMTI.
pub(crate) fn retransform(thread: &mut Thread, classes: Vec<Kept<Class>>) -> Result<(), String> {
    revise(thread, classes.into_iter().map(|class| (class, None)).collect()).map_err(|status| format!("{status:?}"))
}

/// Redefines each class that comes with bytes, and retransforms the others: all at one moment, or none.
pub(super) fn revise(thread: &mut Thread, requests: Vec<(Kept<Class>, Option<Vec<u8>>)>) -> Outcome {
    if requests.iter().any(|(class, _)| !class.is_modifiable()) {
        return Err(Status::UnmodifiableClass);
    }
    let classes = requests.iter().map(|(class, _)| address(class)).collect();
    let _claim = thread.blocking(|| Claim::wait_for(&classes));
    let mut redefinitions = Vec::new();
    for (class, given) in requests {
        let protection_domain = thread.nullable_handle(PROTECTION_DOMAIN.get(class.mirror(thread)));
        let subject =
            Subject { loader: class.loader(), name: Some(class.name()), redefined: Some(&class), protection_domain };
        let (is_retransformation, bytes) = (given.is_none(), given.unwrap_or_else(|| class.untransformed_bytes()));
        let transformed = subject.transform(thread, &bytes, is_retransformation);
        let Transformed { bytes, untransformed } = transformed.unwrap_or(Transformed { bytes, untransformed: None });
        let (bytes, untransformed) = crate::recording::instrument(thread, &class, bytes, untransformed);
        redefinitions.push(Redefinition { class, bytes, untransformed });
    }
    longship_vm::redefine(thread, redefinitions).map_err(|refusal| Status::of_refusal(thread, refusal))?;
    longship_vm::Breakpoints::clear(thread, |class| classes.contains(&address(class)));
    // Subclasses have inherited members and annotations.
    for class in vm().classes.all(thread) {
        if class.ancestry().chain(class.all_interfaces()).any(|supertype| classes.contains(&address(supertype))) {
            let mirror = class.mirror(thread);
            REDEFINED_COUNT.set(mirror, REDEFINED_COUNT.get(mirror).wrapping_add(1));
        }
    }
    Ok(())
}
