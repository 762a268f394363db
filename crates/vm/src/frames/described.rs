//! Reading an optimized frame by what its site says of it.

use super::Frame;
use crate::code::{CodeKind, Version};
use crate::heap::SlotAccess;
use crate::jit::{Compiled, Symbols};
use longship_compiler::interface::{Constant, FrameDescription, Value};
use std::sync::Arc;

pub(crate) fn compiled(frame: &Frame) -> &'static Arc<Compiled> {
    let CodeKind::Optimized(code) = &frame.code.kind else { panic!("{} is not optimized code", frame.code) };
    code
}

pub(crate) fn symbols(frame: &Frame) -> &Symbols {
    &compiled(frame).sites.symbols
}

/// The code that a Java frame inside `frame` was compiled from.
pub(crate) fn version_of(frame: &Frame, description: &FrameDescription) -> &'static Version {
    symbols(frame).method(description.method).decoded_version()
}

pub(crate) fn read(frame: &Frame, value: Value) -> u64 {
    match value {
        Value::Dead | Value::Constant(Constant::Null) => 0,
        Value::Constant(Constant::Int(value)) => value as u64,
        Value::Constant(Constant::Long(value)) => value as u64,
        Value::Constant(Constant::Float(bits)) => bits.into(),
        Value::Constant(Constant::Double(bits)) => bits,
        Value::Constant(Constant::Object(object)) => compiled(frame).dependencies.cell(object).slot().get() as u64,
        Value::Constant(Constant::Metadata(_)) => unreachable!("metadata is no Java value"),
        Value::Primitive(location) => frame.read(location),
        Value::Reference(reference) if reference.is_compressed => {
            crate::heap::encoding().decompress(frame.read(reference.location) as u32) as u64
        }
        Value::Reference(reference) => frame.read(reference.location),
        Value::Virtual(_) => unreachable!("a virtual object has no bits"),
    }
}
