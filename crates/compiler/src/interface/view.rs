//! The compiler's only window on the VM.

use super::{Layouts, Profile, ProfileContext, SoleClasses, TrapReason};
use crate::ir::VectorForm;
use longship_abi::Dispatch;
use longship_abi::ImplicitException;
use longship_abi::{hub, storage_shift};
use longship_classfile::{AccessFlags, Body, Kind, Position};
use serde::{Deserialize, Serialize};
use std::rc::Rc;
use std::sync::Arc;

/// A loaded class. The number in this id and the next two means something only to the view that has given it out, and code
/// refers to what they name by [`Symbol`](super::Symbol)s.
#[derive(Copy, Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct ClassId(pub u32);

/// A method.
#[derive(Copy, Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct MethodId(pub u32);

/// A heap object; two ids of one compilation are equal exactly if the objects are the same. Code loads the reference from a
/// root cell, and embeds none.
#[derive(Copy, Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct ObjectId(pub u32);

/// A Java value, or a `long` that only the code's installation can tell. Floating-point numbers are kept as bits, so that equal
/// constants are the same constant.
#[derive(Copy, Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Constant {
    Int(i32),
    Long(i64),
    Float(u32),
    Double(u64),
    Null,
    Object(ObjectId),
    Metadata(Metadata),
}

/// A number that names metadata, and that fits a signed 32-bit immediate.
#[derive(Copy, Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Metadata {
    Hub(ClassId),
    /// What the headers of the class's instances have for it.
    ClassIndex(ClassId),
    MethodCell(MethodId),
}

/// The declared type of a field, a parameter, a result or an array's elements.
#[derive(Copy, Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct DeclaredType {
    pub kind: Kind,
    /// The class of a reference, if it is loaded. The verifier does not enforce interfaces, so outside array elements
    /// an interface, or an array of them, promises no more than `Object` does.
    pub class: Option<ClassId>,
}

/// The facts about a class, an interface or an array class.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ClassInfo {
    /// In the class file's form: `java/lang/String`, `[I`.
    pub name: String,
    /// `Object` for interfaces and arrays; absent only for `Object`.
    pub superclass: Option<ClassId>,
    pub is_interface: bool,
    pub is_abstract: bool,
    #[serde(default)]
    pub is_hidden: bool,
    /// Whether it can have no proper subtype: a final class, or an array of such or of primitives. But see
    /// `variants`.
    pub is_leaf: bool,
    /// Once true it stays true. Otherwise `new`, static fields and static calls need an initialization barrier.
    pub is_initialized: bool,
    /// The component type, for an array.
    pub component: Option<DeclaredType>,
    /// The bytes of an instance, or the offset of element 0 for an array.
    pub size: u32,
    /// The value of `abi::hub::CHECK_OFFSET`.
    pub check_offset: u32,
    /// The value of `abi::hub::NAME_HASH`.
    #[serde(default)]
    pub name_hash: u32,
    /// Whether `Object.clone` of an instance does nothing but allocate and copy.
    #[serde(default)]
    pub is_plainly_cloneable: bool,
    /// Whether it is a concrete or an abstract value class.
    #[serde(default)]
    pub is_value: bool,
    /// For a concrete value class: the offsets of all its instance fields, with the parts of the flat ones in their place.
    #[serde(default)]
    pub value_fields: Vec<u32>,
    /// For a concrete value class: the offset that the byte would have in an instance which is 0 in a flat null, else 1.
    #[serde(default)]
    pub null_marker: u32,
    /// Only for a flat array whose elements cannot tear.
    #[serde(default)]
    pub packed_element: Option<Packing>,
    /// Only for a flat array whose elements may tear: the bytes from one to the next, a power of two.
    #[serde(default)]
    pub spread_stride: Option<u32>,
    /// Whether it is an array that refuses null. If it is flat, its elements have no null marker.
    #[serde(default)]
    pub is_null_restricted: bool,
    /// For the array class of a concrete value class: its subclasses so far. Each has another layout, and the same `Class`
    /// object.
    #[serde(default)]
    pub variants: Vec<ClassId>,
    /// For a concrete class of the Vector API's vectors, masks or shuffles.
    #[serde(default)]
    pub vector_form: Option<VectorForm>,
    /// Whether its objects have a `Packing::Pair`, and so lie at a multiple of 16.
    #[serde(default)]
    pub holds_pairs: bool,
}

impl ClassInfo {
    /// The value of `abi::hub::TRAITS`.
    pub(crate) fn traits(&self) -> u8 {
        u8::from(self.is_value) * hub::VALUE
            + u8::from(self.packed_element.is_some() || self.spread_stride.is_some()) * hub::FLAT
            + u8::from(self.is_null_restricted) * hub::NULL_RESTRICTED
            + u8::from(self.holds_pairs) * hub::HOLDS_PAIRS
            + u8::from(self.is_hidden) * hub::HIDDEN
    }
}

/// What a flat value is packed into, so that no race can tear it.
#[derive(Copy, Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Packing {
    Integer(Kind),
    /// Two `long`s at a multiple of 16.
    Pair,
}

impl Packing {
    pub fn size(self) -> u32 {
        if let Self::Integer(kind) = self { 1 << storage_shift(kind) } else { 16 }
    }

    /// The kind of each word.
    pub fn kind(self) -> Kind {
        if let Self::Integer(kind) = self { kind } else { Kind::Long }
    }
}

/// Whether calls to a method should be inlined, and who said so.
#[derive(Copy, Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum InlineHint {
    None,
    ForcedByAnnotation,
    ForcedByCommand,
    ForbiddenByAnnotation,
    ForbiddenByCommand,
}

/// The facts about a method.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct MethodInfo {
    pub holder: ClassId,
    pub name: String,
    pub descriptor: String,
    pub access: AccessFlags,
    /// The receiver, if any, and then the parameters.
    pub parameters: Vec<DeclaredType>,
    pub result: DeclaredType,
    /// Absent for abstract and native methods. They are called like any other.
    #[serde(skip)]
    pub body: Option<Arc<Body>>,
    pub inline_hint: InlineHint,
    /// Whether the boot loader defined it. Only such a method may be recognized by name as an intrinsic.
    pub is_trusted: bool,
    /// Whether an agent has changed its code, which no intrinsic may then stand in for.
    #[serde(default)]
    pub is_redefined: bool,
    /// Whether it is a constructor that must publish its stores before it returns: its class has final fields.
    pub needs_constructor_fence: bool,
    /// Whether it is an empty static method that a `blackhole` command names.
    #[serde(default)]
    pub is_blackhole: bool,
    /// `Object.finalize`, if this is `Object`'s constructor. It must be called for an object in which that is not empty.
    #[serde(default)]
    pub finalizer: Option<MethodId>,
}

/// A resolved field. A static one lies in the `Class` object of its holder, [`VmView::mirror`].
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct FieldInfo {
    /// The declaring class. With `offset` and `is_static` it identifies the field.
    pub holder: ClassId,
    pub name: String,
    pub offset: u32,
    pub declared: DeclaredType,
    pub is_static: bool,
    pub is_volatile: bool,
    /// Whether a read from a constant object may be folded: a static final of an initialized class, or a trusted final.
    pub is_constant: bool,
    /// `@Stable`: a read from a constant object may be folded unless it gives zero or null, and so may reads of the
    /// elements of an array found there.
    pub is_stable: bool,
    /// Whether it is an instance field that nothing but a constructor can write, not even reflection.
    #[serde(default)]
    pub is_unchanging: bool,
    /// Whether it is `CallSite.target`, which [`VmView::call_site_target`] folds.
    #[serde(default)]
    pub is_call_site_target: bool,
    #[serde(default)]
    pub flat: Option<Flat>,
    /// Whether it refuses null. If it is flat, it has no null marker.
    #[serde(default)]
    pub is_null_restricted: bool,
}

/// How a field holds a value object of a class: as a copy of what follows an instance's header, and any null marker.
#[derive(Copy, Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Flat {
    /// In the integer that the field is `declared` to be, which is read and written as a whole.
    Packed(ClassId),
    /// As a `Packing::Pair`.
    Pair(ClassId),
    /// In fields of the holder, which [`VmView::field_at_offset`] finds. No access names the field itself.
    Spread(ClassId),
}

impl Flat {
    pub fn class(self) -> ClassId {
        let (Self::Packed(class) | Self::Pair(class) | Self::Spread(class)) = self;
        class
    }
}

/// How optimized code may pass value objects to a method, and get one back, without allocating them.
///
/// The call has its ordinary arguments and result. But in place of a reference to a value it may have the value's `Class`
/// object, which says that the `ClassInfo::value_fields` travel instead. Those of the arguments follow the ordinary
/// arguments, whether they mean anything or not. Those of the result are in registers of their own, a reference as
/// `RuntimeCall::ReferenceToBits` gives it, since those registers hold anything if a reference comes instead.
///
/// A class of the Vector API travels likewise, as one vector, which is always in a register. As it is only one of the classes that the
/// declared type allows, a reference may be to another.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Convention {
    /// By index, in the order in which their fields follow. A receiver is last and holds no references, so a caller that does
    /// not know it for a value can leave its fields out.
    pub parameters: Vec<(usize, ClassId)>,
    pub result: Option<ClassId>,
}

impl Convention {
    /// The most fields that one value travels as.
    pub const MAX_FIELDS: usize = 8;
}

/// A resolved invoke instruction.
///
/// `invokedynamic` and signature-polymorphic calls resolve to a direct call of a static adapter, which takes what the
/// instruction pops and then the appendix. The callee's `parameters` always describe the arguments.
#[derive(Copy, Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct CallTarget {
    pub method: MethodId,
    pub dispatch: Dispatch,
    pub appendix: Option<ObjectId>,
    /// For `invokeinterface`, and `invokespecial` in an interface: a non-null receiver that is no subtype of this class
    /// is an error, which tier 0 reports. An `Interface` dispatch checks the method's own holder by itself.
    pub receiver_check: Option<ClassId>,
}

/// The classes that the compiler needs without a constant that names them.
#[derive(Copy, Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum KnownClass {
    Object,
    Class,
    Thread,
    Throwable,
    PrimitiveArray(Kind),
}

/// The fields that intrinsics read.
#[derive(Copy, Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum KnownField {
    /// The `int` in a `Class` object that is the address of the hub.
    MirrorHub,
    ComponentType,
    Referent,
    /// The array in an object of the Vector API.
    Payload,
}

/// Read-only access to the running VM. No question loads a class or runs Java code, and within one compilation a
/// question always gets the same answer. An instruction is named by its method and position.
///
/// An instruction's constant is `None` if resolving it would load a class, run Java code or throw.
pub trait VmView {
    fn class(&self, class: ClassId) -> Rc<ClassInfo>;
    fn known_class(&self, class: KnownClass) -> ClassId;
    fn is_subtype(&self, sub: ClassId, sup: ClassId) -> bool;
    /// The class of the exception, if it is loaded.
    fn exception_class(&self, exception: ImplicitException) -> Option<ClassId>;
    /// The class of arrays of `component`, if it exists yet.
    fn array_class(&self, component: ClassId) -> Option<ClassId>;
    fn method(&self, method: MethodId) -> Rc<MethodInfo>;
    /// Absent if there is nothing to gain, or a class that the method's descriptor names is not loaded.
    fn convention(&self, method: MethodId) -> Option<Convention>;
    fn known_field(&self, field: KnownField) -> Option<Rc<FieldInfo>>;
    /// A field that a class of the boot loader declares, if that class is loaded.
    fn library_field(&self, class: &'static str, name: &'static str) -> Option<Rc<FieldInfo>>;
    /// The field at this offset in the instances of `class`, or else among its statics. With `object::VALUE_FIELD` it is
    /// a flat field as a whole.
    fn field_at_offset(&self, class: ClassId, is_static: bool, offset: u32) -> Option<Rc<FieldInfo>>;

    /// The class that `new` instantiates, that a type check tests for, or that an array allocation makes (the array's
    /// class, not its component).
    fn class_at(&self, method: MethodId, at: Position) -> Option<ClassId>;
    fn field_at(&self, method: MethodId, at: Position) -> Option<Rc<FieldInfo>>;
    fn call_at(&self, method: MethodId, at: Position) -> Option<CallTarget>;
    /// The value that `ldc` pushes.
    fn constant_at(&self, method: MethodId, at: Position) -> Option<Constant>;
    /// The class of a handler's catch type, by its index in the method's constant pool. If it is `None`, an exception
    /// that gets as far as this handler must be left to tier 0.
    fn catch_class(&self, method: MethodId, index: u16) -> Option<ClassId>;

    /// The locals that the verifier has proven to be null or constructed objects of a concrete value class, or
    /// arrays of one, at the target of a branch.
    fn value_locals(&self, method: MethodId, at: Position) -> Vec<(u16, ClassId)>;

    /// The method that a virtual or interface call of `method` runs on an object whose class is exactly `receiver`;
    /// `None` if the call would throw.
    fn select(&self, receiver: ClassId, method: MethodId) -> Option<MethodId>;
    /// The one method that such a call runs on every loaded subclass of `receiver`. Code that uses the answer must
    /// list `Assumption::UniqueTarget`.
    fn unique_target(&self, receiver: ClassId, method: MethodId) -> Option<MethodId>;

    /// The class that implements `interface`, if every other loaded class that does is its subclass. It is only a guess at a
    /// receiver, as nothing is invalidated when it changes.
    fn sole_implementor(&self, interface: ClassId) -> Option<ClassId>;

    fn mirror(&self, class: ClassId) -> ObjectId;
    /// The class that a `Class` object stands for; `None` for any other object and for primitive types.
    fn mirrored_class(&self, object: ObjectId) -> Option<ClassId>;
    /// The class of arrays of what a `Class` object stands for, be it primitive, if it exists yet.
    fn array_class_for(&self, mirror: ObjectId) -> Option<ClassId>;
    /// The array of the boxes that `valueOf` of this class hands out again, and the value of its first.
    fn box_cache(&self, class: ClassId) -> Option<(ObjectId, i32)>;
    fn object_class(&self, object: ObjectId) -> ClassId;
    fn array_length(&self, array: ObjectId) -> i32;
    /// The current value of a field of `object`; `None` if the object has no such field.
    fn read_field(&self, object: ObjectId, field: &FieldInfo) -> Option<Constant>;
    /// The current value of an element; `None` if the index is out of bounds.
    fn read_element(&self, array: ObjectId, index: i32) -> Option<Constant>;
    /// An element of an array in which the library keeps a profile. Unlike other values, code does not rely on it.
    fn read_counter(&self, counters: ObjectId, index: i32) -> Option<Constant> {
        self.read_element(counters, index)
    }
    /// What `MethodHandle.invokeBasic` on this method handle calls, with the same arguments, or what a `linkTo…` method
    /// with this trailing `MemberName` calls, with the other arguments. The caller vouches for the callee's types.
    fn handle_target(&self, handle_or_member: ObjectId) -> Option<(MethodId, Dispatch)>;
    /// The target of a call site that seldom changes. Code that uses it must list `Assumption::CallSiteTarget`.
    fn call_site_target(&self, site: ObjectId) -> Option<ObjectId>;

    /// The records that `method` uses when it is called from `caller`, or as the root of a compilation.
    fn context(&self, method: MethodId, caller: Option<(ProfileContext, Position)>) -> ProfileContext;
    /// For each entry of the method, how many virtual calls in it and below it have fewer targets here than for all callers
    /// together. Only inlining down to them makes use of that.
    fn narrowed_calls(&self, context: ProfileContext) -> f32;
    /// How often tier 0 entered the method. `None` if it has no profile to trust: every path counts as reachable.
    fn invocations(&self, context: ProfileContext) -> Option<u32>;
    fn profile(&self, context: ProfileContext, at: Position) -> Option<Profile>;
    fn layouts(&self, context: ProfileContext, at: Position) -> Layouts;
    fn parameter_classes(&self, context: ProfileContext) -> SoleClasses;
    /// Whether that speculation has failed, or the method has had too many others fail.
    fn has_trapped(&self, context: ProfileContext, at: Position, reason: TrapReason) -> bool;
}
