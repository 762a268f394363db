//! Access control (JVMS 5.4.4). The boot loader's classes are trusted to name only what they may.

use crate::class::loading::origin::Origin;
use crate::class::{Class, Fault, Field, Method, loading::constraints, unbound};
use crate::lang::names;
use crate::{Result, Thread};
use longship_classfile::{AccessFlags, ClassFile, Name};
use std::sync::Arc;

/// From this class file version on, only initializers may write final fields.
const STRICT_FINALS_VERSION: u16 = 53;

/// Why a class is out of reach.
#[derive(Copy, Clone, PartialEq, Eq)]
pub(in crate::class) enum Barrier {
    PackagePrivate,
    UnreadModule,
    ConcealedPackage,
}

impl Origin<'_> {
    pub fn barrier_to(self, class: &Class) -> Option<Barrier> {
        let class = class.element_type();
        if self.loader().is_boot() || class.primitive_kind().is_some() || self.is_in_package_of(class) {
            return None;
        }
        if !class.access.contains(AccessFlags::PUBLIC) {
            return Some(Barrier::PackagePrivate);
        }
        let (from, to) = (self.module(), class.module());
        if Arc::ptr_eq(&from, &to) {
            None
        } else if !from.can_read(&to) {
            Some(Barrier::UnreadModule)
        } else {
            (!class.loader.modules.is_exported(class.package(), &from)).then_some(Barrier::ConcealedPackage)
        }
    }

    pub fn explain(self, thread: &Thread, barrier: Barrier, class: &Class) -> String {
        let class = class.element_type();
        let (from, to) = (self.describe_module(thread), Origin::Class(class).describe_module(thread));
        let reason = match barrier {
            Barrier::PackagePrivate => {
                return format!(
                    "failed to access class {class} from class {self} ({})",
                    Origin::Class(class).describe_with(thread, self)
                );
            }
            Barrier::UnreadModule => format!("{from} does not read {to}"),
            Barrier::ConcealedPackage => format!("{to} does not export {} to {from}", class.package().dotted()),
        };
        format!("class {self} (in {from}) cannot access class {class} (in {to}) because {reason}")
    }
}

/// What a reference to a member has been found to mean.
#[derive(Copy, Clone)]
pub(in crate::class) enum Member<'m> {
    Field(&'m Field),
    Method(&'m Method),
}

impl<'m> Member<'m> {
    /// As a constant holds it.
    pub fn stored(self) -> Member<'static> {
        // SAFETY: the constant's class needs the class that it names, and so that one's supertypes.
        unsafe {
            match self {
                Self::Field(field) => Member::Field(unbound(field)),
                Self::Method(method) => Member::Method(unbound(method)),
            }
        }
    }

    fn holder_and_access(self) -> (&'m Class, AccessFlags) {
        match self {
            Self::Field(field) => (field.class(), field.access()),
            Self::Method(method) => (method.class(), method.access()),
        }
    }

    fn descriptor(self) -> Name<'m> {
        match self {
            Self::Field(field) => field.descriptor,
            Self::Method(method) => method.info().descriptor,
        }
    }

    fn describe(self) -> String {
        match self {
            Self::Field(field) => format!("field {}.{}", field.class(), field.name),
            Self::Method(method) => format!("method '{}'", method.java_signature()),
        }
    }
}

impl Class {
    /// Throws `IllegalAccessError` unless this class may name `other`.
    pub fn check_access_to(&self, thread: &mut Thread, other: &Class) -> Result<()> {
        let Some(barrier) = Origin::Class(self).barrier_to(other) else { return Ok(()) };
        let message = Origin::Class(self).explain(thread, barrier, other);
        Err(thread.throw_new(names::ILLEGAL_ACCESS, message))
    }

    /// Says no to a private member while either class's nest is unknown.
    fn may_access(&self, named: &Class, member: Member<'_>) -> bool {
        let (holder, access) = member.holder_and_access();
        if access.contains(AccessFlags::PUBLIC) || holder == self || self.loader.is_boot() {
            return true;
        }
        if access.contains(AccessFlags::PRIVATE) {
            return self.peek_nest_host().is_some_and(|host| holder.peek_nest_host() == Some(host));
        }
        let is_array_clone =
            named.component().is_some() && matches!(member, Member::Method(method) if method.name() == "clone");
        let is_inherited = || {
            let is_related = holder == named || self.is_subtype_of(named) || named.is_subtype_of(self);
            self.is_subtype_of(holder) && (is_related || access.contains(AccessFlags::STATIC))
        };
        self.is_in_package_of(holder) || is_array_clone || access.contains(AccessFlags::PROTECTED) && is_inherited()
    }

    /// Whether [`Class::admit`] would succeed, and have no effect that a program could see.
    pub(in crate::class) fn is_admitted(&self, named: &Class, member: Member<'_>) -> bool {
        self.may_access(named, member)
            && constraints::are_met(member.descriptor(), [self.loader, member.holder_and_access().0.loader])
    }

    /// The last steps of resolving a reference through `named`: the access check, and the loader constraints.
    pub(in crate::class) fn admit(&self, thread: &mut Thread, named: &Class, member: Member<'_>) -> Result<()> {
        let (holder, access) = member.holder_and_access();
        if !self.may_access(named, member) && access.contains(AccessFlags::PRIVATE) {
            holder.nest_host(thread)?;
            self.nest_host(thread)?;
        }
        if !self.may_access(named, member) {
            let words = [
                (AccessFlags::ABSTRACT, "abstract "),
                (AccessFlags::PROTECTED, "protected "),
                (AccessFlags::PRIVATE, "private "),
            ];
            let modifiers: String =
                words.iter().filter(|(flag, _)| access.contains(*flag)).map(|(_, word)| *word).collect();
            let origins = self.describe_origins(thread, holder);
            let message = format!("class {self} tried to access {modifiers}{} ({origins})", member.describe());
            return Err(thread.throw_new(names::ILLEGAL_ACCESS, message));
        }
        constraints::impose(thread, member.descriptor(), [self, holder], || {
            format!("when resolving {}", member.describe())
        })
    }

    /// The nest's host, if no class must be loaded to tell.
    fn peek_nest_host(&self) -> Option<&Class> {
        self.nest_host.get().copied().or_else(|| {
            let claimed = self.claimed_nest_host().map_or(Some(self), |index| self.constants().peek_class(index))?;
            Some(self.settle_nest_host(claimed))
        })
    }

    /// The host of the class's nest: the class itself if it claims none, or one that does not accept it.
    pub fn nest_host(&self, thread: &mut Thread) -> Result<&Class> {
        if let Some(host) = self.peek_nest_host() {
            return Ok(host);
        }
        let index = self.claimed_nest_host().expect("a class that claims no host is its own");
        let claimed = self.resolve_class(thread, index);
        let claimed = claimed.or_else(|thrown| thread.catch_only(thrown, names::LINKAGE_ERROR).map(|_| self))?;
        Ok(self.settle_nest_host(claimed))
    }

    fn claimed_nest_host(&self) -> Option<u16> {
        self.file().and_then(|file| file.nest_host).filter(|_| !self.is_hidden())
    }

    fn settle_nest_host<'m>(&'m self, claimed: &'m Class) -> &'m Class {
        let lists_member =
            |file: &ClassFile<'_>| file.nest_members.iter().any(|index| file.pool.class_name(index) == Some(self.name));
        let is_accepted = claimed.is_in_package_of(self) && claimed.file().is_some_and(lists_member);
        self.nest_host.get_or_init(|| if is_accepted { claimed } else { self }.stored())
    }
}

impl Method {
    /// Refuses a write of a final field from anywhere but its class's initializers or, in an old class, its methods.
    /// `index` is the constant that names the field.
    pub(crate) fn check_write(&self, field: &Field, index: u16) -> std::result::Result<(), Fault> {
        if !field.access().contains(AccessFlags::FINAL) {
            return Ok(());
        }
        let (class, name) = (self.class(), self.name());
        let (sort, initializer) = if field.is_static() { ("static", "<clinit>") } else { ("non-static", "<init>") };
        // The verifier knows a write of a strict field only by the name of the class that declares it.
        let (file, pool) = (self.constants().file, self.constants().pool());
        let is_named = pool.member(index).and_then(|member| pool.class_name(member.class)) == Some(file.name);
        let culprit = if class != field.class() || field.is_strict() && !field.is_static() && !is_named {
            format!("class ({class}) than the field's declaring class")
        } else if name != initializer && file.version.major >= STRICT_FINALS_VERSION {
            format!("method ({name}) than the initializer method {initializer} ")
        } else {
            return Ok(());
        };
        let message = format_args!(
            "Update to {sort} final field {}.{} attempted from a different {culprit}",
            field.class(),
            field.name
        );
        Err(Fault::new(names::ILLEGAL_ACCESS, message))
    }
}
