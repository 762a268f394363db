//! The run-time constant pool (JVMS 5.4.3).
//!
//! Each kind of constant has a `resolve_` function, which may load classes and throw, and a `peek_` function for the
//! compilers, which answers only if neither is needed.

use crate::class::linking::access::Member;
use crate::class::loading::origin::Origin;
use crate::class::{Class, Fault, Field, Linked};
use crate::lang::{boxing, names};
use crate::{Held, Result, Thread, Thrown, Value, vm};
use longship_classfile::{ClassFile, Constant, ConstantPool, FieldType, Kind, MemberRef};
use once_cell::race::OnceBox;
use std::sync::OnceLock;

/// The value that `ldc` pushes for a constant that had to be resolved.
pub(crate) enum Loaded {
    Null,
    Object(Held),
    /// The raw bits of a dynamic constant of primitive type.
    Primitive(u64),
}

/// The outcome of a resolution. Whichever thread records one first decides for all.
pub(in crate::class) enum Resolved {
    Class(&'static Class),
    Member(Member<'static>),
    Linked(Linked),
    Loaded(Loaded),
    /// The `LinkageError` that every later attempt throws again.
    Failed(Held),
}

/// The place for one outcome.
#[derive(Default)]
pub(crate) struct Resolution(OnceBox<Resolved>);

impl Resolution {
    pub(in crate::class) fn get(&self) -> Option<&Resolved> {
        self.0.get()
    }

    fn record(&self, resolved: Resolved) -> &Resolved {
        self.0.get_or_init(|| Box::new(resolved))
    }

    /// The recorded outcome, or else that of `resolve`. Errors other than `LinkageError`s are not recorded.
    pub(in crate::class) fn get_or_resolve(
        &self,
        thread: &mut Thread,
        user: &Class,
        resolve: impl FnOnce(&mut Thread) -> Result<Resolved>,
    ) -> Result<&Resolved> {
        let resolved = match self.get() {
            Some(resolved) => resolved,
            None => self
                .record(thread.scope(|thread| resolve(thread).or_else(|thrown| Self::failure(thread, user, thrown)))?),
        };
        if let Resolved::Failed(error) = resolved { Err(thread.throw(error.handle(thread))) } else { Ok(resolved) }
    }

    fn failure(thread: &mut Thread, user: &Class, thrown: Thrown) -> Result<Resolved> {
        let error = thread.catch_only(thrown, names::LINKAGE_ERROR)?;
        Ok(Resolved::Failed(user.hold(error.get(thread))))
    }
}

/// By `ConstantPool::resolution_index`. Many classes never resolve anything, so the table is made at the first use.
#[derive(Default)]
pub(in crate::class) struct Cache(OnceLock<Box<[Resolution]>>);

/// The constants of one class file of a class, which has several once it has been redefined.
#[derive(Copy, Clone)]
pub struct Constants<'m> {
    pub class: &'m Class,
    pub file: &'m ClassFile<'m>,
    pub(in crate::class) cache: &'m Cache,
}

impl Class {
    /// Those of [`Class::file`]. Panics for an array class or a primitive type. Code has [`crate::class::Method::constants`].
    pub fn constants(&self) -> Constants<'_> {
        let file = self.file().expect("only a defined class has a constant pool");
        Constants { class: self, file, cache: &self.constants }
    }

    /// The pool of [`Class::file`]. Panics for an array class or a primitive type.
    pub fn pool(&self) -> &ConstantPool<'_> {
        &self.file().expect("only a defined class has a constant pool").pool
    }

    /// The class constant at `index` of [`Class::pool`].
    pub fn resolve_class(&self, thread: &mut Thread, index: u16) -> Result<&Class> {
        self.constants().resolve_class(thread, index)
    }
}

impl<'m> Constants<'m> {
    pub fn pool(self) -> &'m ConstantPool<'m> {
        &self.file.pool
    }

    pub(in crate::class) fn resolution(self, index: u16) -> &'m Resolution {
        let table =
            self.cache.0.get_or_init(|| (0..self.pool().resolvable_count()).map(|_| Resolution::default()).collect());
        &table[self.pool().resolution_index(index).expect("the constant is of a kind that is resolved")]
    }

    pub(in crate::class) fn member_ref(self, index: u16) -> MemberRef<'m> {
        self.pool().member(index).expect("the constant is a field or method reference")
    }

    /// A hidden class finds itself only by its own constant, as no loader knows its name.
    fn is_own_constant(self, index: u16) -> bool {
        index == self.file.this_class || self.class.is_hidden() && self.pool().class_name(index) == Some(self.file.name)
    }

    /// The class constant at `index`, if it needs no loading.
    pub fn peek_class(self, index: u16) -> Option<&'m Class> {
        let resolution = self.pool().resolution_index(index).map(|_| self.resolution(index))?;
        let resolved = resolution.get().or_else(|| {
            let name = self.pool().class_name(index)?;
            let class = if self.is_own_constant(index) { self.class } else { self.class.loader.find_loaded(name)? };
            Origin::Class(self.class)
                .barrier_to(class)
                .is_none()
                .then(|| resolution.record(Resolved::Class(class.stored())))
        });
        if let Resolved::Class(class) = resolved? { Some(class) } else { None }
    }

    /// A handler's catch type. No loader but the JDK's own can define a class in `java`, so such a name is known without
    /// asking this class's loader, which an overflowed stack or a full heap has no room for.
    pub(crate) fn peek_catch_type(self, index: u16) -> Option<&'m Class> {
        self.peek_class(index).or_else(|| {
            let name = self.pool().class_name(index).filter(|name| name.0.starts_with(b"java/"))?;
            vm().classes.boot_loader().find_loaded(name)
        })
    }

    /// The class constant at `index`.
    pub fn resolve_class(self, thread: &mut Thread, index: u16) -> Result<&'m Class> {
        if self.peek_class(index).is_none() {
            let name = self.pool().class_name(index).expect("the constant is a class");
            self.resolution(index).get_or_resolve(thread, self.class, |thread| {
                let class = self.class.loader.load(thread, name)?;
                self.class.check_access_to(thread, class).map(|()| Resolved::Class(class.stored()))
            })?;
        }
        Ok(self.peek_class(index).expect("the class is resolved"))
    }

    fn require_static(field: &Field, is_static: bool) -> std::result::Result<&Field, Fault> {
        if field.is_static() == is_static {
            return Ok(field);
        }
        let expected = if is_static { "static" } else { "non-static" };
        let message = format_args!("Expected {expected} field {}.{}", field.class(), field.name);
        Err(Fault::new(names::INCOMPATIBLE_CLASS_CHANGE, message))
    }

    /// The member that the constant at `index` names in `class`.
    fn find_member(self, index: u16, class: &'m Class) -> std::result::Result<Member<'m>, Fault> {
        let MemberRef { name, descriptor, is_interface, .. } = self.member_ref(index);
        if !descriptor.0.starts_with(b"(") {
            return class.find_field(name, descriptor).map(Member::Field);
        }
        if is_interface != class.is_interface() {
            let (found, expected) = if is_interface { ("class", "interface") } else { ("interface", "class") };
            let message = format_args!("Found {found} {class}, but {expected} was expected");
            return Err(Fault::new(names::INCOMPATIBLE_CLASS_CHANGE, message));
        }
        class.find_method(name, descriptor).map(Member::Method)
    }

    /// A signature-polymorphic method is not recorded, as its constant's place is for what the library links it to.
    fn record_member(self, index: u16, member: Member<'m>) -> Member<'m> {
        if !matches!(member, Member::Method(method) if method.is_signature_polymorphic()) {
            self.resolution(index).record(Resolved::Member(member.stored()));
        }
        member
    }

    /// The class that the member constant at `index` names, and the member.
    pub(in crate::class) fn peek_member(self, index: u16) -> Option<(&'m Class, Member<'m>)> {
        let named = self.peek_class(self.member_ref(index).class)?;
        if let Some(&Resolved::Member(member)) = self.resolution(index).get() {
            return Some((named, member));
        }
        let member = self.find_member(index, named).ok().filter(|&member| self.class.is_admitted(named, member))?;
        Some((named, self.record_member(index, member)))
    }

    pub(in crate::class) fn resolve_member(self, thread: &mut Thread, index: u16) -> Result<(&'m Class, Member<'m>)> {
        let named = self.resolve_class(thread, self.member_ref(index).class)?;
        if let Some(&Resolved::Member(member)) = self.resolution(index).get() {
            return Ok((named, member));
        }
        let member = self.find_member(index, named).map_err(|fault| fault.throw(thread))?;
        self.class.admit(thread, named, member)?;
        Ok((named, self.record_member(index, member)))
    }

    pub(crate) fn peek_field(self, index: u16, is_static: bool) -> Option<&'m Field> {
        let (_, Member::Field(field)) = self.peek_member(index)? else { return None };
        Self::require_static(field, is_static).ok()
    }

    pub(crate) fn resolve_field(self, thread: &mut Thread, index: u16, is_static: bool) -> Result<&'m Field> {
        let (_, Member::Field(field)) = self.resolve_member(thread, index)? else {
            unreachable!("the constant is a field")
        };
        Self::require_static(field, is_static).map_err(|fault| fault.throw(thread))
    }

    /// A string, method type, method handle or dynamic constant that has been resolved.
    pub(crate) fn peek_loaded(self, index: u16) -> Option<&'m Loaded> {
        if let Resolved::Loaded(loaded) = self.resolution(index).get()? { Some(loaded) } else { None }
    }

    fn constant_kind(self, index: u16) -> Kind {
        self.pool().dynamic(index).map_or(Kind::Reference, |dynamic| FieldType::new(dynamic.descriptor).kind())
    }

    fn load_constant(self, thread: &mut Thread, index: u16) -> Result<Resolved> {
        let object = match self.pool().string(index) {
            Some(text) => Some(thread.intern_name(text)?),
            // Dynamic constants may name each other in a cycle, and no Java frame lies between the steps.
            None => thread.check_stack().and_then(|()| vm().library.resolve_constant(thread, self, index))?,
        };
        Ok(Resolved::Loaded(match object.map(|object| object.get(thread)) {
            None => Loaded::Null,
            Some(object) if self.constant_kind(index) == Kind::Reference => Loaded::Object(self.class.hold(object)),
            Some(object) => Loaded::Primitive(
                boxing::unbox(thread, object).expect("a primitive constant is boxed").1.to_bits(thread),
            ),
        }))
    }

    /// The value of any loadable constant.
    pub fn resolve_constant(self, thread: &mut Thread, index: u16) -> Result<Value> {
        Ok(match self.pool().get(index).expect("the index is in the pool") {
            Constant::Integer(value) => value.into(),
            Constant::Long(value) => value.into(),
            Constant::Float(value) => value.into(),
            Constant::Double(value) => value.into(),
            Constant::Class(_) => self.resolve_class(thread, index)?.mirror_handle(thread).into(),
            _ => {
                match self
                    .resolution(index)
                    .get_or_resolve(thread, self.class, |thread| self.load_constant(thread, index))?
                {
                    Resolved::Loaded(Loaded::Object(object)) => object.handle(thread).into(),
                    Resolved::Loaded(Loaded::Primitive(bits)) => Value::primitive(self.constant_kind(index), *bits),
                    _ => Value::Reference(None),
                }
            }
        })
    }
}
