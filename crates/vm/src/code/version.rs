//! All that belongs to one body of a method: its instructions, links, profile and code.

use super::{Breakpoints, Code, MethodProfile, baseline, is_debuggable};
use crate::class::{DynamicSite, unbound};
use crate::jit::Tiering;
use crate::lang::names;
use crate::{Fault, Method, vm};
use longship_classfile::{Body, Instruction, InvokeKind, Position};
use std::sync::atomic::AtomicU32;
use std::sync::{Arc, OnceLock};

pub(crate) struct Version {
    pub method: &'static Method,
    pub body: Arc<Body>,
    /// If not, the method stays in tier 0, which checks its locking as it runs.
    pub pairs_its_locks: bool,
    pub is_kernel_call: bool,
    pub profile: MethodProfile,
    pub tiering: Tiering,
    /// A word for each instruction if the VM is debuggable, and else none.
    pub(super) probes: &'static [AtomicU32],
    /// Sorted by position.
    dynamic_sites: Box<[(Position, DynamicSite)]>,
    baseline: OnceLock<&'static Code>,
}

impl Method {
    /// This method's own code, decoded at the first request. Fails if the method has no code, or code that is not verified.
    pub(crate) fn version(&self) -> Result<&Version, Fault> {
        if let Some(version) = self.version.get() {
            return Ok(version);
        }
        if self.info().code.is_none() {
            return Err(Fault { class: names::ABSTRACT_METHOD, message: format!("'{}'", self.java_signature()) });
        }
        if !self.class().is_linked() {
            return Err(Fault { class: names::VERIFY, message: format!("{} has not been verified", self.class()) });
        }
        let body = Body::decode(self.info(), self.constants().pool()).map_err(|error| Fault {
            class: names::VERIFY,
            message: format!("{} in '{}' at offset {}", error.message, self.java_signature(), error.bci),
        })?;
        // Whoever changes the breakpoints finds the version either finished or not begun.
        let breakpoints = is_debuggable().then(Breakpoints::current);
        Ok(self.version.get_or_init(|| {
            // SAFETY: a version is a part of its method.
            let version = Box::new(Version::new(unsafe { unbound(self) }, body));
            breakpoints.as_ref().inspect(|all| all.set_probes(&version));
            version
        }))
    }

    /// The version of a method that has run or been compiled.
    pub(crate) fn decoded_version(&self) -> &Version {
        self.version.get().expect("the method has been decoded")
    }
}

impl Version {
    fn new(method: &'static Method, body: Body) -> Self {
        let is_dynamic = |&at: &Position| matches!(body[at], Instruction::Invoke { kind: InvokeKind::Dynamic, .. });
        let is_throwable =
            |index| method.constants().pool().class_name(index).is_some_and(|name| name == names::THROWABLE);
        let version = Self {
            method,
            pairs_its_locks: body.pairs_its_locks(|handler| handler.catch_type.is_none_or(is_throwable)),
            is_kernel_call: crate::jit::is_kernel_call(method),
            profile: MethodProfile::new(method, &body),
            tiering: Tiering::default(),
            probes: match is_debuggable() {
                true => method.class().metadata().put_all(body.positions().map(|_| AtomicU32::new(0))),
                false => &[],
            },
            dynamic_sites: body.positions().filter(is_dynamic).map(|at| (at, DynamicSite::default())).collect(),
            baseline: OnceLock::new(),
            body: Arc::new(body),
        };
        vm().jit.policy.start_counting(&version);
        version
    }

    /// The answer holds for as long as compilations hold off agents.
    pub fn may_leave_tier_0(&self) -> bool {
        self.method.latest() == self.method && !self.has_probes()
    }

    pub fn dynamic_site(&self, at: Position) -> &DynamicSite {
        let index = self.dynamic_sites.binary_search_by_key(&at, |&(position, _)| position);
        &self.dynamic_sites[index.expect("the instruction is an invokedynamic")].1
    }

    /// The tier-0 code, if the method has run in it.
    pub(super) fn existing_baseline(&self) -> Option<&'static Code> {
        self.baseline.get().copied()
    }

    /// For when the class is unloaded.
    pub fn retire_baseline(&self) {
        self.baseline.get().inspect(|code| vm().code.retire(code));
    }

    /// The tier-0 code, made at the first request. That loads no class and reaches no safepoint.
    pub fn baseline(&'static self) -> &'static Code {
        self.baseline.get_or_init(|| baseline::translate(self))
    }
}
