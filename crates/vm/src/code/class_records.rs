//! Which parameters, arguments and results have their class recorded, as `-XX:TypeProfileLevel` says.

use crate::{Method, MethodHints, vm};
use longship_abi::profile::COUNT_SIZE;
use longship_classfile::{Body, FieldType, Instruction, InvokeKind, Kind, MethodDescriptor, Position};
use longship_codegen::baseline::ClassRecord;

/// Each record costs tier 0 a call, so later arguments have none.
const MAX_ARGUMENTS: usize = 3;

/// Parallel lists, sorted by place. A result comes after its call's arguments.
#[derive(Default)]
pub(super) struct ClassRecords {
    /// A call, or the method's entry.
    places: Vec<Option<Position>>,
    records: Vec<ClassRecord>,
    /// The argument's index, from the receiver on.
    indices: Vec<u8>,
}

/// A `String`, the commonest argument, has no other class.
fn is_worth_recording(declared: FieldType<'_>) -> bool {
    declared.kind() == Kind::Reference && declared.class_name().is_none_or(|name| name != "java/lang/String")
}

/// The descriptor of the constant that an invoke instruction of `caller` names.
pub(super) fn call_descriptor(caller: &Method, index: u16) -> MethodDescriptor<'_> {
    let pool = caller.constants().pool();
    let descriptor =
        pool.member(index).map(|member| member.descriptor).or_else(|| Some(pool.dynamic(index)?.descriptor));
    MethodDescriptor::new(descriptor.expect("decoding has checked the constant"))
}

impl ClassRecords {
    /// Lays the records out from the offset `end` on, which it advances. Most methods have none.
    pub fn new(method: &Method, body: &Body, end: &mut u32) -> Option<Box<Self>> {
        let [parameters, results, arguments] = [100, 10, 1].map(|digit| vm().flags.type_profile_level / digit % 10);
        let is_on = |level, is_for_handles: bool| level + usize::from(is_for_handles) >= 2;
        let is_form = method.class().is_hidden() && method.hints().contains(MethodHints::LAMBDA_FORM);
        let mut all = Self::default();
        if is_on(parameters, is_form) {
            all.add_arguments(None, method.descriptor(), !method.is_static(), end);
        }
        for at in body.positions() {
            let Instruction::Invoke { kind, index, .. } = body[at] else { continue };
            let is_for_handles = kind == InvokeKind::Dynamic
                || kind == InvokeKind::Virtual && method.constants().call_takes_appendix(index);
            if is_on(arguments, is_for_handles) {
                all.add_arguments(Some(at), call_descriptor(method, index), kind.has_receiver(), end);
            }
            if is_on(results, is_for_handles) && is_worth_recording(call_descriptor(method, index).result()) {
                all.add(Some(at), None, 0, end);
            }
        }
        (!all.records.is_empty()).then(|| Box::new(all))
    }

    fn add_arguments(
        &mut self,
        at: Option<Position>,
        descriptor: MethodDescriptor<'_>,
        has_receiver: bool,
        end: &mut u32,
    ) {
        let (mut slot, first) = (u16::from(has_receiver), self.records.len());
        for (declared, index) in descriptor.parameters().zip(u8::from(has_receiver)..=u8::MAX) {
            if is_worth_recording(declared) && self.records.len() < first + MAX_ARGUMENTS {
                self.add(at, Some(slot), index, end);
            }
            slot += declared.kind().slots();
        }
    }

    fn add(&mut self, at: Option<Position>, slot: Option<u16>, index: u8, end: &mut u32) {
        self.places.push(at);
        self.records.push(ClassRecord { slot, offset: *end });
        self.indices.push(index);
        *end += COUNT_SIZE;
    }

    pub fn all(&self) -> &[ClassRecord] {
        &self.records
    }

    pub fn at(&self, place: Option<Position>) -> (&[ClassRecord], &[u8]) {
        let range = self.places.partition_point(|&it| it < place)..self.places.partition_point(|&it| it <= place);
        (&self.records[range.clone()], &self.indices[range])
    }
}
