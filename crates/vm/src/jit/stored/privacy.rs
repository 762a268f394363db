//! Keeps a run's data out of the cache.
//!
//! Code holds the numbers that its compilation has read from the heap, and one of those may be a secret. So it is stored only if each of
//! them follows from class files, or tells how the JDK lays things out, or is -1, 0, 1 or the largest of its type.

use super::questions::{Question, Slot};
use crate::jit::view::View;
use crate::{Class, Field};
use longship_classfile::{Instruction, InvokeKind, Position};
use longship_compiler::interface::{Constant, MethodId, ObjectId, VmView};
use rustc_hash::FxHashSet;

/// The offsets, sizes and counts in the JDK's own static fields are below this. Its seeds and addresses are not.
const LIBRARY_NUMBERS: std::ops::Range<i64> = -1..1 << 12;
/// The classes whose instances describe code and memory, and hold none of a program's numbers.
const STRUCTURE: [&str; 9] = [
    "java/lang/reflect/",
    "java/util/ImmutableCollections$",
    "java/util/stream/StreamOpFlag",
    "java/lang/invoke/",
    "java/lang/Class",
    "java/lang/Enum",
    "jdk/internal/reflect/",
    "jdk/internal/foreign/layout/",
    "java/util/concurrent/atomic/",
];
/// But a method handle of such a class holds the arguments that are bound to it.
const BOUND_HANDLE: &str = "$Species_";

/// And an enum constant keeps its hash, which is random.
const IDENTITY_HASH: &[u8] = b"hash";

#[derive(Default)]
pub(super) struct Privacy {
    /// The objects that are made from class files alone.
    literals: FxHashSet<ObjectId>,
    /// The bytes of other strings, whose length is as private as they are.
    texts: FxHashSet<ObjectId>,
}

/// Whether the instruction's constant comes from the class file, or from a bootstrap method of the language's own.
fn is_literal(view: &View, method: MethodId, at: Position) -> bool {
    let method = view.symbols().code(method);
    let file = method.constants().file;
    let (Instruction::Constant { index, .. } | Instruction::Invoke { kind: InvokeKind::Dynamic, index, .. }) =
        method.decoded_version().body[at]
    else {
        return false;
    };
    let Some(dynamic) = file.pool.dynamic(index) else { return true };
    let bootstrap = file.pool.get(file.bootstrap_methods[usize::from(dynamic.bootstrap)].method);
    let Some(longship_classfile::Constant::MethodHandle { reference, .. }) = bootstrap else { return false };
    let holder = file.pool.member(reference).and_then(|member| file.pool.class_name(member.class));
    holder
        .is_some_and(|name| name == "java/lang/invoke/StringConcatFactory" || name.0.starts_with(b"java/lang/runtime/"))
}

/// Whether the class's own file has the number, as it has the default of a setting.
fn is_in_class_file(class: &Class, value: Constant) -> bool {
    let is_same = |listed| match (listed, value) {
        (longship_classfile::Constant::Integer(listed), Constant::Int(value)) => listed == value,
        (longship_classfile::Constant::Long(listed), Constant::Long(value)) => listed == value,
        _ => false,
    };
    (1..class.pool().len() as u16).filter_map(|index| class.pool().get(index)).any(is_same)
}

fn field_of(holder: &Class, slot: Slot) -> Option<&Field> {
    holder.fields().iter().find(|field| field.is_static() == slot.is_static && field.offset() == slot.offset)
}

impl Privacy {
    /// Whether the answer may be stored. The questions must come in the order in which they were asked.
    pub fn admits(&mut self, view: &View, question: Question<'_>) -> bool {
        match question {
            Question::ConstantAt(method, at) => self.takes(view.constant_at(method, at), is_literal(view, method, at)),
            Question::CallAt(method, at) => {
                let appendix = view.call_at(method, at).and_then(|call| call.appendix);
                self.literals.extend(appendix.filter(|_| is_literal(view, method, at)));
                true
            }
            Question::BoxCache(class) => {
                self.literals.extend(view.box_cache(class).map(|(boxes, _)| boxes));
                true
            }
            Question::ReadField(object, slot) => self.admits_field(view, object, slot),
            Question::ReadElement(array, index) => {
                self.takes(view.read_element(array, index), self.literals.contains(&array))
            }
            Question::ArrayLength(array) => self.literals.contains(&array) || !self.texts.contains(&array),
            _ => true,
        }
    }

    fn admits_field(&mut self, view: &View, object: ObjectId, slot: Slot) -> bool {
        let (value, holder) = (view.read_slot(object, slot), view.symbols().class(slot.holder));
        let name = &view.class(slot.holder).name;
        let field = field_of(holder, slot).map_or(&[][..], |field| field.name().0);
        let is_switch_map = field.starts_with(b"$SwitchMap$");
        // A `Class` object is a literal, but not so the static fields that lie in it.
        let is_literal = is_switch_map || !slot.is_static && self.literals.contains(&object);
        if let (Some(Constant::Object(bytes)), "java/lang/String") = (value, name.as_str()) {
            self.texts.insert(bytes);
        }
        let is_small = match value {
            Some(Constant::Int(number)) => LIBRARY_NUMBERS.contains(&number.into()),
            Some(Constant::Long(number)) => LIBRARY_NUMBERS.contains(&number),
            _ => false,
        };
        let is_structure = STRUCTURE.iter().any(|prefix| name.starts_with(prefix))
            && !name.contains(BOUND_HANDLE)
            && field != IDENTITY_HASH;
        self.takes(value, is_literal)
            || slot.is_static && value.is_some_and(|value| is_in_class_file(holder, value))
            || holder.loader().is_boot() && if slot.is_static { is_small } else { is_structure }
    }

    fn takes(&mut self, value: Option<Constant>, is_literal: bool) -> bool {
        match value {
            Some(Constant::Object(object)) => {
                self.literals.extend(is_literal.then_some(object));
                true
            }
            None | Some(Constant::Null | Constant::Int(-1..=1 | i32::MAX) | Constant::Long(-1..=1 | i64::MAX)) => true,
            _ => is_literal,
        }
    }
}
