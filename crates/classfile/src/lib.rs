//! Internal to Longship: class files, descriptors and decoded bytecode.
//!
//! [`ClassFile`] borrows from the bytes it was parsed from. [`Body`] is a method's code in the form that the
//! compilers read, and borrows nothing. [`Liveness`] and [`SlotKinds`] analyse a body on demand.
//!
//! Only [`verify`] checks the types that instructions operate on.

#![forbid(unsafe_code)]

mod access;
mod analysis;
mod annotations;
#[cfg(any(test, feature = "builder"))]
pub mod builder;
mod bytecode;
mod class;
mod code;
mod declared_locals;
mod descriptor;
mod editor;
mod error;
mod kind;
mod name;
mod parse;
mod pool;
mod reader;
mod renumbering;
mod revision;
#[cfg(test)]
mod tests;
mod verify;

pub use access::AccessFlags;
pub use analysis::{BitSet, Frame, Liveness, SlotKinds, describe_null_fault};
pub use annotations::{annotation_text, annotation_types};
pub use bytecode::{BinaryOp, Body, Condition, Handler, Instruction, InvokeKind, Operands, Position, StackOp, Switch};
pub use class::{
    BootstrapMethod, ClassFile, EnclosingMethod, FieldInfo, Indices, InnerClass, MethodDetails, MethodInfo,
    MethodParameter, RecordComponent, Version,
};
pub use code::{Code, LocalVariable, RawHandler};
pub use descriptor::{FieldType, MethodDescriptor};
pub use editor::Editor;
pub use error::{BytecodeError, FormatError, FormatErrorKind};
pub use kind::Kind;
pub use name::{Name, encode_modified_utf8};
pub use pool::{Constant, ConstantPool, DynamicRef, MemberRef, ReferenceKind};
pub use revision::ForbiddenChange;
pub use verify::{ClassName, Hierarchy, LoadFailed, Rejection, verify};
