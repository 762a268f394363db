//! Methods.

use super::redefinition::Substitution;
use super::tables::NOT_DISPATCHED;
use super::{Class, Hub};
use crate::memory::window;
use crate::{Binding, Dispatch, Handle, Result, Root, Thread, vm};
use crate::{Engine, Execution};
use longship_abi::{StubCall, method_cell};
use longship_classfile::{AccessFlags, FieldType, Kind, MethodDescriptor, MethodInfo, Name, annotation_types};
use once_cell::race::OnceBox;
use std::fmt;
use std::hash::{BuildHasher, Hash};
use std::mem::offset_of;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicPtr, AtomicUsize, Ordering};

bitflags::bitflags! {
    /// The annotations by which the library's own classes steer the VM.
    #[derive(Copy, Clone, Debug, PartialEq, Eq)]
    pub struct MethodHints: u8 {
        const CALLER_SENSITIVE = 1;
        /// Left out of stack traces.
        const HIDDEN = 2;
        const FORCE_INLINE = 4;
        const DONT_INLINE = 8;
        /// The compiled form of a `LambdaForm`.
        const LAMBDA_FORM = 16;
        const RESERVED_STACK_ACCESS = 32;
    }
}

/// A method. It starts with the cell that calls go through; see `abi::method_cell`.
#[repr(C)]
pub struct Method {
    entry: AtomicUsize,
    holder: u32,
    dispatch_index: u32,
    scalarized_entry: AtomicUsize,
    traced_entry: AtomicUsize,
    binding: AtomicPtr<Binding>,
    hash: u32,
    hints: OnceLock<MethodHints>,
    info: &'static MethodInfo<'static>,
    pub(crate) version: OnceBox<<Engine as Execution>::Version>,
    pub(super) substitution: Option<&'static Substitution>,
    rarely_needed: OnceBox<RarelyNeeded>,
}

/// A method's descriptor, decoded.
pub struct Signature {
    /// The receiver, if any, comes first.
    pub arguments: Box<[Kind]>,
    pub result: Kind,
}

/// What few methods need at all, and those often.
#[derive(Default)]
struct RarelyNeeded {
    signature: OnceLock<Signature>,
    name: OnceLock<Root>,
    source_file: OnceLock<Root>,
}

fn interned_once(thread: &mut Thread, cache: &OnceLock<Root>, name: Name<'_>) -> Result<Handle> {
    if let Some(known) = cache.get() {
        return Ok(known.handle(thread));
    }
    thread.intern_name(name).inspect(|text| _ = cache.set(Root::new(text.get(thread))))
}

const _: () = {
    assert!(offset_of!(Method, entry) == method_cell::ENTRY as usize);
    assert!(offset_of!(Method, holder) == method_cell::HOLDER as usize);
    assert!(offset_of!(Method, dispatch_index) == method_cell::DISPATCH_INDEX as usize);
    assert!(offset_of!(Method, scalarized_entry) == method_cell::SCALARIZED_ENTRY as usize);
    assert!(offset_of!(Method, traced_entry) == method_cell::TRACED_ENTRY as usize);
    assert!(offset_of!(Method, binding) == method_cell::BINDING as usize);
};

/// Tells most methods of a class apart. Overloads differ in length often enough that the descriptor's bytes are spared.
pub(super) fn signature_hash(name: Name<'_>, descriptor: Name<'_>) -> u32 {
    fn hash(value: impl Hash) -> u32 {
        rustc_hash::FxBuildHasher.hash_one(value) as u32
    }
    hash((name.0, descriptor.0.len(), descriptor.0.get(1)))
}

impl Method {
    pub(super) fn new(holder: &Hub, info: &'static MethodInfo<'static>, dispatch_index: u32) -> Self {
        Self {
            entry: AtomicUsize::new(vm().stub(StubCall::FirstCall)),
            holder: holder.offset(),
            dispatch_index,
            scalarized_entry: AtomicUsize::new(vm().stub(StubCall::BufferArguments)),
            hash: signature_hash(info.name, info.descriptor),
            traced_entry: AtomicUsize::new(window::address(vm().stubs().follow_edge)),
            hints: OnceLock::new(),
            info,
            version: OnceBox::new(),
            binding: AtomicPtr::default(),
            substitution: None,
            rarely_needed: OnceBox::new(),
        }
    }

    /// A copy of this signature-polymorphic method with a descriptor of its own, whose calls go to `entry`.
    pub(crate) fn specialize(&self, descriptor: Name<'_>, entry: usize) -> &Self {
        let descriptor = Name(Box::leak(descriptor.0.into()));
        let info = Box::leak(Box::new(MethodInfo {
            descriptor,
            access: self.access() - AccessFlags::VARARGS,
            ..self.info.clone()
        }));
        let method = self.class().metadata().put(Self::new(self.class().hub(), info, NOT_DISPATCHED));
        method.set_entry(entry);
        method
    }

    /// # Safety
    /// `offset` must come from [`Method::offset`], and the method's class must stay loaded during `'m`.
    pub unsafe fn at<'m>(offset: u32) -> &'m Self {
        // SAFETY: the caller's contract.
        unsafe { &*(window::address(offset) as *const Self) }
    }

    /// The method at an address that native code has kept as its id, unless it has been unloaded since. Freed metadata is zeroed, or
    /// holds something else.
    pub fn with_id(_running: &Thread, address: usize) -> Option<&Self> {
        let owners = &vm().classes.owners;
        let is_readable = owners.has_metadata_at(address) && owners.has_metadata_at(address + size_of::<Self>() - 1);
        (is_readable && address.is_multiple_of(align_of::<Self>())).then_some(())?;
        // SAFETY: the memory is mapped.
        let holder = unsafe { ((address + offset_of!(Self, holder)) as *const u32).read_volatile() };
        (holder.is_multiple_of(1 << longship_abi::hub::ALIGN_SHIFT) && owners.has_hub_at(holder)).then_some(())?;
        // SAFETY: a hub starts there, and no class is unloaded while the thread runs.
        let class = unsafe { Hub::at(holder) }.finished_class()?;
        let declared = class.methods.get(address.wrapping_sub(class.methods.as_ptr().addr()) / size_of::<Self>());
        let is_it = |method: &&Self| method.cell() == address;
        declared.filter(is_it).or_else(|| class.methods_and_substitutes().find(is_it))
    }

    /// The offset of the cell in the window, which identifies the method.
    pub fn offset(&self) -> u32 {
        window::offset_of(self)
    }

    /// The address of the cell, which a call passes.
    pub(crate) fn cell(&self) -> usize {
        std::ptr::from_ref(self).addr()
    }

    pub(crate) fn entry(&self) -> usize {
        self.declared().entry.load(Ordering::Acquire)
    }

    /// Does nothing for code that a redefinition has replaced.
    pub(crate) fn set_entry(&self, entry: usize) {
        if self.latest() == self {
            self.declared().entry.store(entry, Ordering::Release);
        }
    }

    /// Sets the entry for calls by the method's `Convention`, if it is `expected` or nothing is.
    pub(crate) fn set_scalarized_entry(&self, expected: Option<usize>, entry: usize) {
        let replace = |old| expected.is_none_or(|expected| old == expected).then_some(entry);
        _ = self.declared().scalarized_entry.fetch_update(Ordering::AcqRel, Ordering::Acquire, replace);
    }

    /// Has traced calls go to the ordinary entry, past the edges that lead to the method's first code.
    pub(super) fn bypass_edges(&self) {
        let ordinary = vm().stubs().dispatchers.entry(Dispatch::Direct, false);
        self.traced_entry.store(window::address(ordinary), Ordering::Release);
    }

    /// Sets the entry unless another thread has moved it on from `expected`.
    pub(crate) fn advance_entry(&self, expected: usize, entry: usize) {
        _ = self.declared().entry.compare_exchange(expected, entry, Ordering::AcqRel, Ordering::Acquire);
    }

    pub fn class(&self) -> &Class {
        // SAFETY: `new` took the address from a hub.
        unsafe { Hub::at(self.holder) }.class()
    }

    /// The class file's entry.
    pub fn info(&self) -> &MethodInfo<'_> {
        self.info
    }

    pub fn name(&self) -> Name<'_> {
        self.info.name
    }

    pub fn descriptor(&self) -> MethodDescriptor<'_> {
        MethodDescriptor::new(self.info.descriptor)
    }

    /// The kinds of the receiver, if any, and of the parameters.
    pub fn argument_kinds(&self) -> impl Iterator<Item = Kind> {
        (!self.is_static())
            .then_some(Kind::Reference)
            .into_iter()
            .chain(self.descriptor().parameters().map(FieldType::kind))
    }

    /// For a method that the VM or native code calls.
    #[inline]
    pub fn signature(&self) -> &Signature {
        let decode =
            || Signature { arguments: self.argument_kinds().collect(), result: self.descriptor().result().kind() };
        self.rarely_needed.get_or_init(Box::default).signature.get_or_init(decode)
    }

    /// The name as an interned string, for stack traces.
    pub fn name_string(&self, thread: &mut Thread) -> Result<Handle> {
        interned_once(thread, &self.rarely_needed.get_or_init(Box::default).name, self.name())
    }

    /// The same for the name of the source file.
    pub fn source_file_string(&self, thread: &mut Thread) -> Result<Option<Handle>> {
        let cache = &self.rarely_needed.get_or_init(Box::default).source_file;
        self.constants().file.source_file.map(|name| interned_once(thread, cache, name)).transpose()
    }

    pub fn access(&self) -> AccessFlags {
        self.info.access
    }

    pub fn is_static(&self) -> bool {
        self.access().contains(AccessFlags::STATIC)
    }

    pub fn is_abstract(&self) -> bool {
        self.access().contains(AccessFlags::ABSTRACT)
    }

    pub fn is_native(&self) -> bool {
        self.access().contains(AccessFlags::NATIVE)
    }

    pub fn is_private(&self) -> bool {
        self.access().contains(AccessFlags::PRIVATE)
    }

    /// A class initializer's flags mean nothing (JVMS 4.6).
    pub fn is_synchronized(&self) -> bool {
        self.access().contains(AccessFlags::SYNCHRONIZED) && self.name() != "<clinit>"
    }

    pub fn is_constructor(&self) -> bool {
        self.name() == "<init>"
    }

    /// JVMS 2.9.3.
    pub fn is_signature_polymorphic(&self) -> bool {
        self.access().contains(AccessFlags::NATIVE | AccessFlags::VARARGS)
            && super::linking::lookup::has_polymorphic_methods(self.class().name())
    }

    pub(super) fn hash(&self) -> u32 {
        self.hash
    }

    pub(super) fn has_signature(&self, name: Name<'_>, descriptor: Name<'_>) -> bool {
        self.info.name == name && self.info.descriptor == descriptor
    }

    pub(super) fn dispatch_index(&self) -> u32 {
        self.dispatch_index
    }

    /// How a virtual or interface call of this method finds its target.
    pub fn dispatch(&self) -> Dispatch {
        let is_final = (self.access() | self.class().access()).contains(AccessFlags::FINAL);
        match self.dispatch_index {
            NOT_DISPATCHED => Dispatch::Direct,
            _ if self.class().is_interface() => Dispatch::Interface,
            _ if is_final => Dispatch::Direct,
            index => Dispatch::Virtual(index),
        }
    }

    #[inline]
    pub fn hints(&self) -> MethodHints {
        *self.hints.get_or_init(|| {
            let class = self.class();
            let inherent = if class.is_hidden() { MethodHints::HIDDEN } else { MethodHints::empty() };
            let is_trusted = class.loader().is_builtin();
            let annotations = self.declared().info.details().annotations.zip(class.file());
            let heeded = annotations.filter(|_| is_trusted || !vm().flags.restrict_reserved_stack);
            let names = heeded.into_iter().flat_map(|(raw, file)| annotation_types(raw, &file.pool));
            names.fold(inherent, |hints, name| match name.0 {
                b"Ljdk/internal/vm/annotation/ReservedStackAccess;" => hints | MethodHints::RESERVED_STACK_ACCESS,
                _ if !is_trusted => hints,
                b"Ljdk/internal/reflect/CallerSensitive;" => hints | MethodHints::CALLER_SENSITIVE,
                b"Ljdk/internal/vm/annotation/Hidden;" => hints | MethodHints::HIDDEN,
                b"Ljdk/internal/vm/annotation/ForceInline;" => hints | MethodHints::FORCE_INLINE,
                b"Ljdk/internal/vm/annotation/DontInline;" => hints | MethodHints::DONT_INLINE,
                b"Ljava/lang/invoke/LambdaForm$Compiled;" => hints | MethodHints::LAMBDA_FORM,
                _ => hints,
            })
        })
    }

    pub(crate) fn binding(&self) -> Option<Binding> {
        // SAFETY: the pointer is null or was leaked by `bind_native`.
        unsafe { self.binding.load(Ordering::Acquire).as_ref() }.copied()
    }

    /// Sets the implementation of a native method or, with `None`, has the next call link it anew.
    pub fn bind_native(&self, binding: Option<Binding>) {
        // A call may still be reading the old binding, so it stays with the loader's metadata.
        let binding = binding.map(|binding| self.class().metadata().put(binding));
        self.binding.store(binding.map_or(std::ptr::null(), std::ptr::from_ref).cast_mut(), Ordering::Release);
    }

    /// As HotSpot names a method in a linkage error: `void p.C.m(int, java.lang.String)`.
    pub fn java_signature(&self) -> String {
        super::linking::lookup::java_signature(self.class(), self.name(), self.descriptor())
    }
}

impl PartialEq for Method {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

impl Eq for Method {}

/// As compilation logs name a method: `p.C::m`.
impl fmt::Display for Method {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}::{}", self.class(), self.name())
    }
}

impl fmt::Debug for Method {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{self}{}", self.info.descriptor)
    }
}
