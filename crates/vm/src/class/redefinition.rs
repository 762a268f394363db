//! Giving a loaded class another class file, as agents do.
//!
//! A declared [`Method`] stays what tables, links and handles name, and its cell stays what calls go through. New code comes
//! as a *substitute*: another `Method`, with the constants of its own file, to which that cell then leads. A frame names the
//! method whose code it runs, so one that is under way goes on with the old code, and nothing is freed before the class is.

use super::linking::constants::Cache;
use super::{Class, Constants, Field, Kept, Method};
use crate::{Engine, Execution};
use crate::{Thread, Thrown, vm};
use longship_abi::StubCall;
use longship_classfile::{ClassFile, Constant, FieldInfo, ForbiddenChange, FormatErrorKind, MethodInfo};
use parking_lot::Mutex;
use rustc_hash::FxHashSet;
use std::sync::atomic::{AtomicPtr, Ordering};
use std::sync::{Arc, OnceLock};

/// What agents have made of a class.
#[derive(Default)]
pub(super) struct History {
    /// Null until the class is redefined. It changes only while the world is stopped and no compilation runs.
    latest: AtomicPtr<Edition>,
    details: OnceLock<Box<Mutex<Details>>>,
}

/// Only running threads and the collector take its lock.
#[derive(Default)]
struct Details {
    untransformed: Option<Arc<[u8]>>,
    substitutes: Vec<&'static Method>,
    /// Numbered on from the end of the first pool. See [`Class::annotation_constant`].
    annotation_constants: Vec<Constant<'static>>,
}

/// One redefinition of a class.
struct Edition {
    constants: Constants<'static>,
    /// For each declared method: its entry in this file, and the method that has its code. If that code has not changed, this
    /// is still an earlier method, which so keeps its profile and its optimized code.
    methods: Box<[(&'static MethodInfo<'static>, &'static Method)]>,
}

/// What makes a method a substitute.
pub(super) struct Substitution {
    declared: &'static Method,
    constants: Constants<'static>,
}

/// A class, and the class file that it is to have.
pub struct Redefinition {
    pub class: Kept<Class>,
    pub bytes: Vec<u8>,
    /// What the next retransformation starts from, if not from `bytes`.
    pub untransformed: Option<Arc<[u8]>>,
}

/// Why classes were not redefined.
#[derive(Debug)]
pub enum Refusal {
    Malformed,
    UnsupportedVersion,
    Forbidden(ForbiddenChange),
    /// Linking the class or verifying its new code has thrown.
    Threw(Thrown),
}

/// A class file that is fit to be installed.
struct Checked {
    class: &'static Class,
    file: &'static ClassFile<'static>,
    /// Where in it each declared method is.
    places: Vec<usize>,
}

impl Class {
    fn edition(&self) -> Option<&'static Edition> {
        // SAFETY: the pointer is null, or to an edition in the class's metadata.
        unsafe { self.history.latest.load(Ordering::Acquire).as_ref() }
    }

    fn details(&self) -> &Mutex<Details> {
        self.history.details.get_or_init(Box::default)
    }

    /// Whether agents may change the class.
    pub fn is_modifiable(&self) -> bool {
        // The VM knows the frames of `Continuation`'s methods.
        let is_continuation = self.loader.is_boot() && self.name == "jdk/internal/vm/Continuation";
        self.file().is_some() && !self.is_hidden() && !is_continuation
    }

    /// The constants of the last redefinition, or else the class's own. Panics for an array class or a primitive type.
    pub fn latest_constants(&self) -> Constants<'_> {
        self.edition().map_or_else(|| self.constants(), |edition| edition.constants)
    }

    /// The class file of the last redefinition, or else the class's own. The indices in its annotations are for
    /// [`Class::annotation_constant`].
    pub fn latest_file(&self) -> Option<&ClassFile<'_>> {
        self.edition().map(|edition| edition.constants.file).or(self.file())
    }

    /// The library may parse an annotation long after it got the bytes, so an index means the same in all editions.
    pub fn annotation_constant(&self, index: u16) -> Option<Constant<'_>> {
        match usize::from(index).checked_sub(self.pool().len()) {
            None => self.pool().get(index),
            Some(added) => self.history.details.get()?.lock().annotation_constants.get(added).copied(),
        }
    }

    /// The bytes that a retransformation starts from. Panics for an array class or a primitive type.
    pub fn untransformed_bytes(&self) -> Vec<u8> {
        let kept = self.history.details.get().and_then(|details| details.lock().untransformed.clone());
        kept.as_deref().unwrap_or(self.latest_constants().file.bytes).to_vec()
    }

    pub(super) fn set_untransformed(&self, bytes: Option<Arc<[u8]>>) {
        self.details().lock().untransformed = bytes;
    }

    /// The declared methods, and every substitute that one of them has had.
    pub(crate) fn methods_and_substitutes(&self) -> impl Iterator<Item = &'static Method> {
        let substitutes = self.history.details.get().map(|details| details.lock().substitutes.clone());
        self.methods.iter().chain(substitutes.into_iter().flatten())
    }

    fn check_revision(&'static self, thread: &mut Thread, bytes: Vec<u8>) -> Result<Checked, Refusal> {
        let first = self.file().expect("a modifiable class has a file");
        // Parsed twice, so that the bytes of most refused files are not kept.
        let places = match ClassFile::parse(&bytes) {
            Ok(file) if file.version.is_preview() && !vm().flags.enable_preview => Err(Refusal::UnsupportedVersion),
            Ok(file) => first.match_revision(&file).map_err(Refusal::Forbidden),
            Err(error) if error.kind == FormatErrorKind::ClassFormat => Err(Refusal::Malformed),
            Err(_) => Err(Refusal::UnsupportedVersion),
        }?;
        let mut file = ClassFile::parse(self.metadata().keep(bytes)).expect("it has just been parsed");
        file.renumber_annotations(|index, it| self.annotation_index(index, it), |bytes| self.metadata().keep(bytes));
        let file = self.metadata().put(file);
        self.link(thread).and_then(|()| thread.scope(|thread| self.verify(thread, file))).map_err(Refusal::Threw)?;
        Ok(Checked { class: self, file, places })
    }

    /// The index for [`Class::annotation_constant`] of what a revision has at `index`. 0 stands for no constant.
    fn annotation_index(&self, index: u16, constant: Option<Constant<'static>>) -> u16 {
        let Some(constant) = constant.filter(|&it| it.is_same_literal(it)) else { return 0 };
        if self.pool().get(index).is_some_and(|first| first.is_same_literal(constant)) {
            return index;
        }
        let added = &mut self.details().lock().annotation_constants;
        let place = added.iter().position(|known| known.is_same_literal(constant)).unwrap_or_else(|| {
            added.push(constant);
            added.len() - 1
        });
        u16::try_from(self.pool().len() + place).unwrap_or(0)
    }
}

impl Checked {
    /// Makes the substitutes, which nothing calls yet.
    fn into_edition(self) -> &'static Edition {
        let (Self { class, file, places }, metadata) = (&self, self.class.metadata());
        let constants = Constants { class, file, cache: metadata.put(Cache::default()) };
        let revise = |(declared, &place): (&'static Method, &usize)| {
            let (info, latest) = (&file.methods[place], declared.latest());
            if latest.constants().file.has_same_code(latest.info(), file, info) {
                return (info, latest);
            }
            let mut substitute = Method::new(class.hub, info, declared.dispatch_index());
            substitute.substitution = Some(metadata.put(Substitution { declared, constants }));
            let substitute = metadata.put(substitute);
            class.details().lock().substitutes.push(substitute);
            (info, substitute)
        };
        metadata.put(Edition { constants, methods: class.methods.iter().zip(places).map(revise).collect() })
    }
}

impl Edition {
    /// The declared methods that get other code.
    fn changed(&self) -> impl Iterator<Item = &'static Method> {
        let is_new = |method: &&Method| *method != method.declared().latest();
        self.methods.iter().map(|&(_, method)| method).filter(is_new).map(Method::declared)
    }
}

/// Redefines all of the classes at one moment, or none. Each must be modifiable.
pub fn redefine(thread: &mut Thread, redefinitions: Vec<Redefinition>) -> Result<(), Refusal> {
    if redefinitions.iter().any(|it| it.class.is_unloadable()) {
        let weigh = |it: &Redefinition| vm().classes.owners.weigh(thread, it.class.owner, it.bytes.len());
        redefinitions.iter().for_each(weigh);
    }
    vm().classes.owners.check_room(thread).map_err(Refusal::Threw)?;
    let (mut checked, mut untransformed, mut seen) = (Vec::new(), Vec::new(), FxHashSet::default());
    // Of two files for one class, the later counts.
    for it in redefinitions.into_iter().rev().filter(|it| seen.insert(it.class.hub.offset())) {
        checked.push(it.class.stored().check_revision(thread, it.bytes)?);
        untransformed.push((it.class, it.untransformed));
    }

    Engine::without_compilations(thread, |thread| install(thread, checked));
    untransformed.into_iter().for_each(|(class, bytes)| class.set_untransformed(bytes));
    Ok(())
}

fn install(thread: &mut Thread, checked: Vec<Checked>) {
    let editions: Vec<_> = checked.into_iter().map(Checked::into_edition).collect();
    let changed: Vec<_> = editions.iter().flat_map(|edition| edition.changed()).collect();
    Engine::invalidate_code_of(thread, &changed);
    vm().threads.inspect(thread, |_| {
        for &edition in &editions {
            edition.constants.class.history.latest.store(std::ptr::from_ref(edition).cast_mut(), Ordering::Release);
        }
        for method in &changed {
            method.latest().set_entry(vm().stub(StubCall::FirstCall));
            method.bypass_edges();
        }
    });
}

impl Method {
    /// The method that its class declares, of which this one may be a substitute.
    #[inline]
    pub fn declared(&self) -> &Self {
        self.substitution.map_or(self, |substitution| substitution.declared)
    }

    /// The constants that this method's own code refers to.
    pub fn constants(&self) -> Constants<'_> {
        self.substitution.map_or_else(|| self.class().constants(), |substitution| substitution.constants)
    }

    fn revised(&self) -> Option<(&'static Edition, usize)> {
        // The copies of a signature-polymorphic method are in no edition.
        Some((self.class().edition()?, self.class().methods.element_offset(self.declared())?))
    }

    /// The method whose code a call runs now.
    pub fn latest(&self) -> &Self {
        self.revised().map_or(self, |(edition, slot)| edition.methods[slot].1)
    }

    /// Whether a redefinition has changed what the method does, and not only such things as its line numbers.
    pub fn is_obsolete(&self) -> bool {
        let (latest, file) = (self.latest(), self.constants().file);
        latest != self
            && !file.has_same_instructions(self.info(), latest.constants().file, latest.info(), |old, new| old == new)
    }

    /// The method's entry in [`Class::latest_file`], and the constants of that file.
    pub fn latest_info(&self) -> (&MethodInfo<'_>, Constants<'_>) {
        let revised = self.revised().map(|(edition, slot)| (edition.methods[slot].0, edition.constants));
        revised.unwrap_or_else(|| (self.info(), self.constants()))
    }
}

impl Field {
    /// The field's entry in [`Class::latest_file`]; absent for a field that the VM added.
    pub fn latest_info(&self) -> Option<&FieldInfo<'_>> {
        self.class().latest_file()?.fields.get(self.class().fields.element_offset(self)?)
    }
}
