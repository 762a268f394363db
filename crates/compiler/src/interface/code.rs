//! What a compilation hands back.

use super::{ClassId, Constant, Diagnostics, Dispatch, MethodId, ObjectId, Origin, ProfileContext, TrapReason};
use super::{Kernel, Metadata, RuntimeCall};
use crate::ir::Storage;
use longship_classfile::Position;
use serde::{Deserialize, Serialize};

/// Machine code with everything that the VM needs to run it, collect around it and undo it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct CompiledCode {
    /// Entered at offset 0, and installed at a multiple of 64.
    pub bytes: Vec<u8>,
    /// The fields of `bytes` that have yet to be filled in.
    pub relocations: Vec<Relocation>,
    /// The bytes from the stack pointer at any site up to the frame's return address.
    pub frame_size: u32,
    /// Sorted by `return_offset`.
    pub sites: Vec<Site>,
    /// Sorted by `access_offset`.
    pub null_checks: Vec<ImplicitNullCheck>,
    /// Every object whose cell the code or a site reads.
    pub objects: Vec<ObjectId>,
    pub assumptions: Vec<Assumption>,
    /// Whether it has a `RuntimeCall::NewDeferred`, or a call for which the VM may do the same.
    pub defers_allocations: bool,
    #[serde(skip)]
    pub remarks: Vec<Remark>,
    #[serde(skip)]
    pub diagnostics: Diagnostics,
}

/// A field of an instruction that refers to something outside the code. The back end knows its form by the kind of symbol.
#[derive(Copy, Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Relocation {
    pub offset: u32,
    pub symbol: Symbol,
}

/// What code refers to, by a name that does not depend on where anything lies.
#[derive(Copy, Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Symbol {
    Metadata(Metadata),
    /// The header of a new instance.
    Header(ClassId),
    /// The word with the object's current address.
    RootCell(ObjectId),
    /// The word with the address of a kernel's code.
    Kernel(Kernel),
    Stub(Stub),
    /// `hub::interface_cache_entry` for an interface's method.
    InterfaceCacheEntry(MethodId),
}

/// Code that all methods share.
#[derive(Copy, Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Stub {
    Runtime(RuntimeCall),
    /// To call like a method, with an interface method's cell: goes on to the receiver's implementation.
    InvokeInterface,
    /// The same for a call that follows the method's `Convention`.
    InvokeInterfaceScalarized,
    /// To jump to in place of returning, with an exception as the result: throws it in the caller.
    Unwind,
}

/// A memory access that doubles as a null check. If it faults, execution goes on at the other offset.
#[derive(Copy, Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ImplicitNullCheck {
    pub access_offset: u32,
    pub null_offset: u32,
}

/// A fact about the running program that the code relies on. The VM invalidates the code when it stops holding.
#[derive(Copy, Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Assumption {
    /// `VmView::unique_target(receiver, method)` is `target`.
    UniqueTarget { receiver: ClassId, method: MethodId, target: MethodId },
    /// `VmView::call_site_target(site)` is `target`.
    CallSiteTarget { site: ObjectId, target: ObjectId },
}

/// A call during which the frame can be inspected, and after which it can be replaced by tier-0 frames.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Site {
    pub return_offset: u32,
    /// Every copy of every live reference, each once, those in `frames` included. The call's result is not among them.
    pub references: Box<[ReferenceLocation]>,
    /// The Java frames, outermost first. All but the last are in the middle of a call.
    pub frames: Box<[FrameDescription]>,
    /// The objects that the frames name and that the code has not allocated.
    pub objects: Box<[VirtualObject]>,
    /// The objects that the frames have locked and the code has not, once for each lock and in order.
    pub elided_locks: Box<[Value]>,
    /// How the last frame goes on in tier 0.
    pub resume: Resume,
    pub on_exception: ExceptionAction,
    /// Present exactly at `RuntimeCall::Deoptimize`.
    pub trap: Option<Trap>,
    /// For a call that follows a method's `Convention`: that method, and how the call finds its callee.
    pub scalarized: Option<(MethodId, Dispatch)>,
    /// Present exactly at a Java call.
    pub call: Option<ExpectedCall>,
}

/// What the code was compiled to expect of a call. Samples may prove it wrong.
#[derive(Copy, Clone, Debug, Serialize, Deserialize)]
pub struct ExpectedCall {
    /// For each entry of the code.
    pub frequency: f32,
    /// Whether it looks its callee up in the receiver's class.
    pub is_dispatched: bool,
}

/// An uncommon trap.
#[derive(Copy, Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Trap {
    pub reason: TrapReason,
    /// False if recompiling would only give the same trap again.
    pub invalidates: bool,
}

/// Where tier 0 picks up a frame.
#[derive(Copy, Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Resume {
    /// At the method's entry poll: the locals are the parameters, and a synchronized method has not locked yet.
    Entry,
    /// Executes the instruction at the position, with its operands on the stack. A runtime call's result is dropped.
    Reexecute,
    /// The position is an invoke whose arguments are off the stack. Tier 0 pushes the Java call's result and goes on.
    AfterCall,
    /// The position is a `monitorenter` that has succeeded, with its operand off the stack.
    AfterLock,
}

/// What happens when the call throws.
#[derive(Copy, Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ExceptionAction {
    /// None of the frames has a handler here or holds a method's lock: the exception goes on to the caller.
    Unwind,
    /// Goes to this offset with the exception, whatever its class, in the result register. Only for Java calls.
    Jump(u32),
    /// Deoptimizes, and throws in the last frame. After a Java call this is `TrapReason::UnexpectedException`.
    Deoptimize,
}

/// The state of one Java frame.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FrameDescription {
    pub method: MethodId,
    pub context: ProfileContext,
    pub position: Position,
    /// `max_locals` locals and then the expression stack, by JVM slot. A `long` or `double` is in its lower slot.
    pub slots: Box<[Value]>,
    /// The object that a synchronized method has locked. Other locks are the thread's, not a frame's.
    pub method_lock: Value,
}

/// What kind of object a virtual one is.
#[derive(Copy, Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum ObjectForm {
    Instance,
    /// With its length.
    Array(i32),
    /// What `valueOf` gives for its only field; see `VmView::box_cache`.
    Box,
    /// One of the Vector API. Its only field has `Storage::Payload`, and the vector is on the stack.
    Vector,
}

impl ObjectForm {
    /// Whether one operation makes it, whole, from its only field.
    pub(crate) fn is_box(self) -> bool {
        matches!(self, Self::Box | Self::Vector)
    }
}

/// An object that deoptimization makes.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct VirtualObject {
    pub class: ClassId,
    pub form: ObjectForm,
    /// Unless it is null, the object has escaped after all, and this is it.
    pub existing: Value,
    /// An `int` that is 0 if there is no object, but null.
    pub presence: Value,
    /// Each with its offset and form. All else is zero.
    pub fields: Box<[(u32, Storage, Value)]>,
}

/// The content of a JVM slot.
#[derive(Copy, Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Value {
    Dead,
    Constant(Constant),
    /// Raw bits; of a 32-bit value only the low half counts.
    Primitive(Location),
    Reference(ReferenceLocation),
    /// By its index in `Site::objects`.
    Virtual(u32),
}

/// Where a value is during a call. Registers are named only at runtime calls, which save them.
#[derive(Copy, Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Location {
    /// A general register, by its number in the instruction set.
    Register(u8),
    FloatRegister(u8),
    /// Eight readable bytes at this offset from the stack pointer.
    Stack(u32),
}

/// A place that holds null or the start of an object, never an address inside one.
#[derive(Copy, Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct ReferenceLocation {
    pub location: Location,
    /// Whether the low 32 bits hold a compressed reference. The collector leaves the high bits alone.
    pub is_compressed: bool,
}

/// Something that a phase did or declined to do.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Remark {
    pub method: MethodId,
    pub position: Position,
    /// How many inlined calls lie between the root and `method`.
    pub depth: u32,
    pub subject: RemarkSubject,
    pub done: bool,
    pub reason: &'static str,
}

/// Where and why an object escapes.
#[derive(Copy, Clone, Debug)]
pub(crate) struct Escape {
    pub at: Option<Origin>,
    pub reason: &'static str,
}

/// What a remark is about.
#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub enum RemarkSubject {
    Inline(MethodId),
    Intrinsic(MethodId),
    Speculation(TrapReason),
    /// It is done if the object is never allocated. The class is absent unless it is constant.
    Allocation {
        class: Option<ClassId>,
        escapes_at: Option<Origin>,
    },
    /// The loop that starts there.
    Loop {
        optimization: LoopOptimization,
        prevented_at: Option<Origin>,
    },
}

#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub enum LoopOptimization {
    Peeling,
    Unswitching,
    FullUnrolling,
    Removal,
    Predication,
    Vectorization,
    Unrolling,
}
