//! `==` on references that may be value objects. It waits as one node until inlining has shown what the operands are.

use crate::edit::{Builder, Editor, Join, Test};
use crate::interface::{ClassId, RuntimeCall};
use crate::ir::{Condition, Conversion, Definition, InternalOp, NodeId, Op, Repr};
use crate::types::{Objects, Type};

/// Values are compared field by field down to this depth, if they have at most this many fields.
const MAX_DEPTH: u8 = 3;
const MAX_FIELDS: usize = 12;

/// What the operands' types allow in place of the general comparison.
enum Shortcut {
    Addresses,
    Fields(ClassId),
}

impl Builder<'_, '_> {
    /// The test for `left == right`, which may take code to prepare.
    pub(crate) fn are_same(&mut self, left: NodeId, right: NodeId, depth: u8) -> Test {
        if !self.may_be_value(left) || !self.may_be_value(right) {
            return Test::Compare(Condition::Equal, left, right);
        }
        let same =
            self.append_typed(Definition::new(InternalOp::Same(depth), Repr::Int, &[left, right]), Type::range(0, 1));
        self.compare_with(Condition::NotEqual, same, 0)
    }
}

fn shortcut(editor: &Editor, node: NodeId) -> Option<Shortcut> {
    let (Op::Internal(InternalOp::Same(depth)), &[left, right]) = (editor.op(node), editor.operands(node)) else {
        return None;
    };
    if !editor.may_be_value(left) || !editor.may_be_value(right) || editor.uncast(left) == editor.uncast(right) {
        return Some(Shortcut::Addresses);
    }
    let class = editor.value_class(left).or_else(|| editor.value_class(right))?;
    (depth < MAX_DEPTH && editor.vm.class(class).value_fields.len() <= MAX_FIELDS).then_some(Shortcut::Fields(class))
}

fn known_comparisons(editor: &Editor) -> Vec<NodeId> {
    let all = editor.find_all(|op| matches!(op, Op::Internal(InternalOp::Same(_))));
    all.into_iter().filter(|&node| shortcut(editor, node).is_some()).collect()
}

pub(crate) fn has_known_comparison(editor: &Editor) -> bool {
    !known_comparisons(editor).is_empty()
}

pub(crate) fn expand_known_comparisons(editor: &mut Editor) {
    for _ in 0..=MAX_DEPTH {
        for node in known_comparisons(editor) {
            editor.with_fuel("a comparison of values", |editor| {
                let shortcut = shortcut(editor, node)?;
                expand(editor, node, Some(shortcut));
                Some(())
            });
        }
    }
}

/// The general comparison.
pub(crate) fn expand_comparison(editor: &mut Editor, node: NodeId) {
    expand(editor, node, None);
}

fn expand(editor: &mut Editor, node: NodeId, shortcut: Option<Shortcut>) {
    let (Op::Internal(InternalOp::Same(depth)), &[left, right]) = (editor.op(node), editor.operands(node)) else {
        unreachable!("{node:?} is no comparison")
    };
    let (mut builder, mut answers) = (Builder::instead_of(editor, node), Join::default());
    let last_answer = match shortcut {
        Some(Shortcut::Addresses) => Some(have_one_address(&mut builder, [left, right])),
        Some(Shortcut::Fields(class)) => by_fields(&mut builder, &mut answers, [left, right], class, depth),
        None => in_general(&mut builder, &mut answers, [left, right]),
    };
    last_answer.inspect(|&answer| answers.add(builder.place, Some(answer)));
    let answer = builder.merge(answers).flatten();
    builder.finish(node, answer);
}

fn have_one_address(builder: &mut Builder, operands: [NodeId; 2]) -> NodeId {
    let answers = [builder.int(1), builder.int(0)];
    builder.select(Condition::Equal, operands, answers)
}

/// Goes on where `test` holds, and answers no elsewhere.
fn require(builder: &mut Builder, answers: &mut Join, test: Test, probability: f64) -> Option<()> {
    let no = builder.int(0);
    builder.require(test, probability, answers, Some(no))
}

fn object(builder: &mut Builder, answers: &mut Join, reference: NodeId) -> Option<NodeId> {
    let is_not_null = builder.is_not_null(reference);
    require(builder, answers, is_not_null, 0.9)?;
    Some(builder.cast(reference, Type::non_null(Objects::ANY)))
}

fn by_fields(
    builder: &mut Builder,
    answers: &mut Join,
    [left, right]: [NodeId; 2],
    class: ClassId,
    depth: u8,
) -> Option<NodeId> {
    let (is_not_null, null) = (builder.is_not_null(left), builder.null());
    let are_both_null = have_one_address(builder, [right, null]);
    builder.require(is_not_null, 0.9, answers, Some(are_both_null))?;
    let mut values = [builder.cast(left, Type::non_null(Objects::ANY)), object(builder, answers, right)?];
    for value in &mut values {
        let has_class = builder.has_class(*value, class);
        require(builder, answers, has_class, 0.9)?;
        *value = builder.cast(*value, Type::non_null(Objects::exactly(class)));
    }
    let mut fields = builder.value_fields(class);
    fields.sort_by_key(|field| Repr::of(field.declared.kind) == Repr::Reference);
    for field in fields {
        let [left, right] = values.map(|value| {
            let content = builder.load_field(value, &field);
            builder.raw_bits(content)
        });
        let is_same = match builder.repr(left) {
            Repr::Reference => builder.are_same(left, right, depth + 1),
            _ => Test::Compare(Condition::Equal, left, right),
        };
        require(builder, answers, is_same, 0.7)?;
    }
    Some(builder.int(1))
}

fn in_general(builder: &mut Builder, answers: &mut Join, [left, right]: [NodeId; 2]) -> Option<NodeId> {
    let yes = builder.int(1);
    builder.divert(Test::Compare(Condition::Equal, left, right), 0.5, answers, Some(yes))?;
    let (left, right) = (object(builder, answers, left)?, object(builder, answers, right)?);
    let (has_identity, no) = (builder.has_identity(left), builder.int(0));
    builder.divert(has_identity, 0.9, answers, Some(no))?;
    let have_one_class = Test::Compare(Condition::Equal, builder.hub_of(left), builder.hub_of(right));
    require(builder, answers, have_one_class, 0.5)?;
    let call = Definition::new(Op::Runtime(RuntimeCall::AreSubstitutable), Repr::Int, &[left, right]);
    Some(builder.append_typed(call, Type::range(0, 1)))
}

impl Editor<'_> {
    /// A floating-point number as an integer, and anything else as it is.
    pub(crate) fn raw_bits(&mut self, value: NodeId) -> NodeId {
        match self.repr(value) {
            Repr::Float => self.convert(Conversion::Bits, value, Repr::Int),
            Repr::Double => self.convert(Conversion::Bits, value, Repr::Long),
            _ => value,
        }
    }
}
