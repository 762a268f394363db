//! Fuses `new StringBuilder().append(…)….toString()` into one array of the right length and its string.
//!
//! No frame state can describe a builder that was never filled. So nothing between the `new` and the `toString` may have an effect,
//! and every trap there starts over from the `new`. A null, or a character beyond Latin-1, is such a trap. After one the chain
//! is left as it is.

use super::intrinsics::Elements;
use super::replacement::Call;
use crate::edit::{Builder, Editor, Test};
use crate::findings::Findings;
use crate::interface::{FieldInfo, Kernel, KnownClass, RemarkSubject, Trap, TrapReason};
use crate::ir::{
    Access, Alias, BinaryOp, Condition, Conversion, Definition, Edge, Graph, InternalOp, NodeId, OnException, Op,
    Probability, Repr,
};
use crate::types::{Objects, Type};
use longship_classfile::Kind;
use rustc_hash::FxHashSet;
use std::rc::Rc;

const BUILDER: &str = "java/lang/StringBuilder";
const STRING: &str = "java/lang/String";
const RESTART: Trap = Trap { reason: TrapReason::Intrinsic, invalidates: true };
/// The most fixed nodes from the `new` to the `toString`.
const MAX_LENGTH: usize = 200;

/// What a call does with a builder.
#[derive(Copy, Clone, PartialEq, Eq)]
enum Step {
    Construct,
    /// Constructs it with a capacity.
    Reserve(NodeId),
    Text(NodeId),
    Character(NodeId),
    Number(NodeId),
    Finish,
}

/// The call's builder, if this code makes it, and what the call does with it.
fn step(editor: &Editor, node: NodeId) -> Option<(NodeId, Step)> {
    let Op::Internal(InternalOp::Invoke(invoke)) = editor.op(node) else { return None };
    let (method, arguments) = (editor.vm.method(invoke.method), editor.operands(node));
    let builder = editor.uncast(*arguments.first()?);
    let is_plain = method.is_trusted && !method.is_redefined && invoke.on_exception != OnException::Catch;
    (is_plain && editor.is_allocation(builder) && editor.vm.class(method.holder).name == BUILDER).then_some(())?;
    let is_string =
        |value| editor.ty(value).objects().and_then(|it| it.class).is_some_and(|it| editor.vm.class(it).name == STRING);
    let step = match (method.name.as_str(), method.descriptor.split_once(')')?.0, &arguments[1..]) {
        ("<init>", "(", []) => Step::Construct,
        ("<init>", "(I", &[capacity]) => Step::Reserve(capacity),
        ("<init>" | "append", "(Ljava/lang/String;", &[text]) => Step::Text(text),
        ("append", "(Ljava/lang/Object;" | "(Ljava/lang/CharSequence;", &[text]) if is_string(text) => Step::Text(text),
        ("append", "(C", &[character]) => Step::Character(character),
        ("append", "(I" | "(J", &[number]) => Step::Number(number),
        ("toString", "(", []) => Step::Finish,
        _ => return None,
    };
    Some((builder, step))
}

/// The fixed nodes that follow `place` as long as only traps branch off. A guard is given as its trap.
fn straight_path(graph: &Graph, mut place: NodeId) -> impl Iterator<Item = NodeId> {
    let advance = move || {
        let next = graph.next(place);
        let is_straight = !graph.op(next).is_branch() && !graph.op(next).is_exit() && !graph.op(next).is_region();
        let shown;
        (place, shown) = if is_straight { (next, next) } else { graph.as_guard(next)? };
        Some(shown)
    };
    std::iter::from_fn(advance).take(MAX_LENGTH)
}

/// Tells whether the call may be a part of a chain, and had better wait until the calls that make its other parts are inlined.
pub(super) fn prepare(editor: &mut Editor, call: &Call) -> bool {
    let Some((builder, own_step)) = step(editor, call.node) else { return false };
    let has_restarted = editor.state(builder).is_none_or(|state| {
        let point = editor.frame(state).point;
        editor.vm.has_trapped(point.context, point.position, RESTART.reason)
    });
    let is_finish = |node| matches!(editor.op(node), Op::Internal(InternalOp::Invoke(it)) if editor.vm.method(it.method).name == "toString");
    if has_restarted || !straight_path(editor, builder).any(is_finish) {
        return false;
    }
    if own_step != Step::Finish && editor.repr(call.node) == Repr::Reference {
        // `append` returns its receiver.
        editor.replace_value(call.node, call.arguments[0]);
    }
    true
}

/// Does nothing unless the node is the `toString` of a chain that can be fused.
pub(super) fn fuse(editor: &mut Editor, findings: &mut Findings, finish: NodeId) -> Option<()> {
    let chain = Chain::ending_at(editor, finish)?;
    let fields = [editor.vm.library_field(STRING, "value")?, editor.vm.library_field(STRING, "coder")?];
    editor.work_for(finish);
    editor.with_fuel("fusing a concatenation", |editor| {
        let (call, state) = (Call::at(editor, finish), editor.state(chain.builder)?);
        findings.remark(editor, call.state, RemarkSubject::Intrinsic(call.invoke.method), true, "the chain is fused");
        for &trap in &chain.traps {
            editor.set_op(trap, Op::Trap(RESTART));
            editor.set_input(trap, Edge::State, Some(state));
        }
        chain.steps.iter().for_each(|&(node, _)| editor.bypass(node));
        call.replace(editor, |builder, exits| {
            let mut fusion = Fusion { builder, state, fields };
            fusion.build(&chain).inspect(|&string| exits.returns.add(fusion.builder.place, Some(string)));
        });
        Some(())
    })
}

struct Chain {
    builder: NodeId,
    steps: Vec<(NodeId, Step)>,
    traps: Vec<NodeId>,
}

impl Chain {
    fn ending_at(editor: &Editor, finish: NodeId) -> Option<Self> {
        let (builder, Step::Finish) = step(editor, finish)? else { return None };
        let mut chain = Self { builder, steps: Vec::new(), traps: Vec::new() };
        for node in straight_path(editor, builder) {
            match (editor.op(node), step(editor, node)) {
                _ if node == finish => return chain.is_private(editor, finish).then_some(chain),
                (Op::Trap(_), _) => chain.traps.push(node),
                (_, Some((own, step))) if own == builder && step != Step::Finish => chain.steps.push((node, step)),
                _ => return None,
            }
        }
        None
    }

    /// Whether nothing but the chain and its traps sees the builder, be it as the result of an `append`.
    fn is_private(&self, graph: &Graph, finish: NodeId) -> bool {
        let mut pending: Vec<_> = self.steps.iter().map(|step| step.0).chain([self.builder]).collect();
        let mut seen: FxHashSet<_> = pending.iter().chain(&self.traps).copied().chain([finish]).collect();
        while let Some(value) = pending.pop() {
            for &user in graph.uses(value) {
                let takes_value = graph.operands(user).contains(&value) || graph.state(user) == Some(value);
                if takes_value && seen.insert(user) {
                    if !graph.op(user).is_state() && !graph.is_cast(user) {
                        return false;
                    }
                    pending.push(user);
                }
            }
        }
        true
    }
}

struct Fusion<'f, 'e, 'a> {
    builder: &'f mut Builder<'e, 'a>,
    /// That of the `new`.
    state: NodeId,
    /// A string's value and coder.
    fields: [Rc<FieldInfo>; 2],
}

impl Fusion<'_, '_, '_> {
    fn expect(&mut self, test: Test) -> Option<()> {
        let [holds, fails] = self.builder.branch(test, 1.0 - Probability::NEVER);
        if self.builder.enter(fails).is_some() {
            self.builder.trap(RESTART, self.state);
        }
        self.builder.enter(holds)
    }

    fn expect_at_most(&mut self, value: NodeId, most: i64) -> Option<()> {
        let test = self.builder.compare_with(Condition::BelowOrEqual, value, most);
        self.expect(test)
    }

    fn not_null(&mut self, value: NodeId) -> Option<NodeId> {
        let test = self.builder.is_not_null(value);
        self.expect(test)?;
        Some(self.builder.cast(value, Type::non_null(Objects::ANY)))
    }

    /// The step with what is to be copied in place of its argument, and the bytes that it adds.
    fn measure(&mut self, step: Step) -> Option<(Step, NodeId)> {
        Some(match step {
            Step::Construct | Step::Finish => (step, self.builder.int(0)),
            Step::Reserve(capacity) => {
                self.expect_at_most(capacity, Kernel::MOST_BYTES as i64)?;
                (step, self.builder.int(0))
            }
            Step::Text(text) => {
                let text = self.not_null(text)?;
                let text = self.builder.cast(text, Type::non_null(Objects::exactly(self.fields[0].holder)));
                let [value, coder] = self.fields.clone().map(|field| {
                    let (access, ty) =
                        (self.builder.field_access(&field), Type::declared(self.builder.vm, field.declared));
                    self.builder.load(access, &[text], ty, false)
                });
                self.expect_at_most(coder, 0)?;
                let value = self.not_null(value)?;
                (Step::Text(value), self.builder.array_length(value))
            }
            Step::Character(character) => {
                self.expect_at_most(character, u8::MAX.into())?;
                (step, self.builder.int(1))
            }
            Step::Number(number) => {
                let is_long = self.builder.repr(number) == Repr::Long;
                let number =
                    if is_long { number } else { self.builder.convert(Conversion::Numeric, number, Repr::Long) };
                let length = Definition::new(Op::Kernel(Kernel::DecimalLength, Alias::Immutable), Repr::Int, &[number]);
                (
                    Step::Number(number),
                    self.builder.append_typed(length, Type::range(1, i64::MIN.to_string().len() as i64)),
                )
            }
        })
    }

    fn build(&mut self, chain: &Chain) -> Option<NodeId> {
        let pieces: Vec<_> = chain.steps.iter().map(|&(_, step)| self.measure(step)).collect::<Option<_>>()?;
        let mut total = self.builder.long(0);
        for &(_, length) in &pieces {
            let length = self.builder.size_of(Kind::Byte, length);
            total = self.builder.binary(BinaryOp::Add, total, length);
        }
        // An empty builder gives the literal, not a new string.
        let last = self.builder.binary_by(BinaryOp::Subtract, total, 1);
        self.expect_at_most(last, Kernel::MOST_BYTES as i64)?;

        let (builder, element) = (&mut *self.builder, Access::element(Kind::Byte));
        let class = builder.vm.known_class(KnownClass::PrimitiveArray(Kind::Byte));
        let (total, zero) = (builder.convert(Conversion::Numeric, total, Repr::Int), builder.int(0));
        let (array, mut index) = (builder.new_array(class, total, Some(self.state)), zero);
        for (step, length) in pieces {
            let end = builder.binary(BinaryOp::Add, index, length);
            match step {
                Step::Text(value) => builder.copy_elements(
                    Kind::Byte,
                    [Elements { array: value, index: zero }, Elements { array, index }],
                    length,
                ),
                Step::Character(character) => builder.store(element, &[array, character, index]),
                Step::Number(number) => {
                    let arguments = [array, builder.offset_of(Kind::Byte, end), number];
                    builder.append(Op::Kernel(Kernel::WriteDecimal, element.alias), Repr::None, &arguments, None);
                }
                Step::Construct | Step::Reserve(_) | Step::Finish => {}
            }
            index = end;
        }
        let (string, value) =
            (builder.new_instance(self.fields[0].holder, self.state), builder.field_access(&self.fields[0]));
        builder.store(value, &[string, array]);
        builder.append(InternalOp::Publish, Repr::None, &[string], None);
        Some(string)
    }
}
