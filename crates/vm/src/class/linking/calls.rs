//! What an invoke instruction calls.

use crate::class::linking::access::Member;
use crate::class::linking::constants::{Resolution, Resolved};
use crate::class::{Class, Constants, Fault, Method, linking::lookup};
use crate::lang::names;
use crate::{Dispatch, Held, Obj, Result, Thread, vm};
use longship_classfile::{InvokeKind, MethodDescriptor};

/// What the library links a dynamic or signature-polymorphic call to.
pub struct Linked {
    method: &'static Method,
    /// Passed after the call's own arguments.
    appendix: Option<Held>,
}

impl Linked {
    /// A link to an adapter, which from now on lasts as long as `caller`, as does its appendix.
    pub fn to_adapter(caller: &Class, method: &Method, appendix: Option<Obj<'_>>) -> Self {
        caller.owner.need(method.class().owner);
        // SAFETY: the link is the caller's, which now needs the method's class.
        let method = unsafe { crate::class::unbound(method) };
        Self { method, appendix: appendix.map(|appendix| caller.hold(appendix)) }
    }
}

/// A resolved call.
#[derive(Copy, Clone)]
pub struct Call<'m> {
    pub method: &'m Method,
    pub dispatch: Dispatch,
    /// An interface that the receiver must implement, beyond what the dispatch itself checks.
    pub receiver_check: Option<&'m Class>,
    pub(crate) appendix: Option<&'m Held>,
}

impl<'m> Call<'m> {
    /// A call of this kind to `method`, which was found by resolving a reference to `named`. `caller` matters only to
    /// `InvokeKind::Special`.
    pub fn link(
        kind: InvokeKind,
        named: &'m Class,
        method: &'m Method,
        caller: Option<&'m Class>,
    ) -> std::result::Result<Self, Fault> {
        if method.is_static() != (kind == InvokeKind::Static) {
            let expected = if method.is_static() { "Expecting non-static" } else { "Expected static" };
            let message = format_args!("{expected} method '{}'", method.java_signature());
            return Err(Fault::new(names::INCOMPATIBLE_CLASS_CHANGE, message));
        }
        let mut call = Self { method, dispatch: Dispatch::Direct, receiver_check: None, appendix: None };
        match kind {
            InvokeKind::Static | InvokeKind::Dynamic => {}
            InvokeKind::Special if method.is_constructor() => {}
            InvokeKind::Special => {
                // A call to a superclass's method starts from the direct superclass, whichever class it names.
                let is_super_call =
                    |caller: &&Class| !named.is_interface() && *caller != named && caller.is_subtype_of(named);
                let start = caller.filter(is_super_call).and_then(Class::superclass).unwrap_or(named);
                call.method = start.select_special(method)?;
                call.receiver_check = caller.filter(|caller| caller.is_interface());
            }
            InvokeKind::Virtual => call.dispatch = method.dispatch(),
            InvokeKind::Interface => {
                call.dispatch = method.dispatch();
                call.receiver_check =
                    (call.dispatch != Dispatch::Interface || method.class() != named).then_some(named);
            }
        }
        Ok(call)
    }

    fn of_linked(resolved: &'m Resolved) -> Option<Self> {
        let Resolved::Linked(Linked { method, appendix }) = resolved else { return None };
        Some(Self { method, dispatch: Dispatch::Direct, receiver_check: None, appendix: appendix.as_ref() })
    }
}

/// The link of one `invokedynamic` instruction. Each has its own, even if they share a constant.
#[derive(Default)]
pub(crate) struct DynamicSite(Resolution);

impl DynamicSite {
    pub fn peek(&self) -> Option<Call<'_>> {
        Call::of_linked(self.0.get()?)
    }

    pub fn resolve<'m>(&'m self, thread: &mut Thread, caller: Constants<'m>, index: u16) -> Result<Call<'m>> {
        self.0.get_or_resolve(thread, caller.class, |thread| {
            vm().library.link_call_site(thread, caller, index).map(Resolved::Linked)
        })?;
        Ok(self.peek().expect("the call site is linked"))
    }
}

impl<'m> Constants<'m> {
    /// Whether a call of the method constant at `index` will pass an appendix, which can be told without resolving it.
    pub(crate) fn call_takes_appendix(self, index: u16) -> bool {
        let reference = self.member_ref(index);
        let class = self.pool().class_name(reference.class).filter(|&name| lookup::has_polymorphic_methods(name));
        let is_polymorphic = |class: &Class| class.polymorphic_method(reference.name).is_some();
        class.and_then(|name| vm().classes.boot_loader().find_loaded(name)).is_some_and(is_polymorphic)
            && vm().library.passes_appendix(reference.name, MethodDescriptor::new(reference.descriptor))
    }

    pub(crate) fn peek_call(self, kind: InvokeKind, index: u16) -> Option<Call<'m>> {
        let (named, Member::Method(method)) = self.peek_member(index)? else { return None };
        let call = Call::link(kind, named, method, Some(self.class)).ok()?;
        if method.is_signature_polymorphic() { Call::of_linked(self.resolution(index).get()?) } else { Some(call) }
    }

    pub(crate) fn resolve_call(self, thread: &mut Thread, kind: InvokeKind, index: u16) -> Result<Call<'m>> {
        let reference = self.member_ref(index);
        let (named, Member::Method(method)) = self.resolve_member(thread, index)? else {
            unreachable!("the constant is a method")
        };
        let call = Call::link(kind, named, method, Some(self.class)).map_err(|fault| fault.throw(thread))?;
        if !method.is_signature_polymorphic() {
            return Ok(call);
        }
        let link =
            |thread: &mut Thread| vm().library.link_polymorphic_call(thread, self.class, method, reference.descriptor);
        let resolved =
            self.resolution(index).get_or_resolve(thread, self.class, |thread| link(thread).map(Resolved::Linked))?;
        Ok(Call::of_linked(resolved).expect("the call is linked"))
    }
}
