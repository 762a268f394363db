//! Calls that follow a [`Convention`].
//!
//! The side that receives fields makes a new object of them, and merges it with the reference that may come instead. Escape
//! analysis removes that object, and on the side that sends, puts the fields in place of each value that is still virtual.

use crate::edit::{Builder, Editor, Join, Test};
use crate::interface::{ClassId, Constant, Convention, Dispatch, MethodId, Resume, RuntimeCall, Trap, TrapReason};
use crate::ir::{Condition, Definition, FramePoint, InternalOp, Invoke, NodeId, Op, Repr};
use crate::types::{Objects, Type};

/// How likely a value is to come as its fields.
const SCALARIZED_PROBABILITY: f64 = 0.9;

/// Where the fields of an operand go.
#[derive(Copy, Clone)]
pub(crate) enum Destination {
    /// To the call's operands from this one on.
    Operands(usize),
    /// To the operands of a return, after the result.
    Result,
}

impl Editor<'_> {
    /// What stands for a value of this class that travels as its fields.
    pub(crate) fn fields_mark(&mut self, class: ClassId) -> NodeId {
        let mirror = self.vm.mirror(class);
        self.constant(Constant::Object(mirror))
    }

    fn field_types(&self, class: ClassId) -> Vec<(Repr, Type)> {
        if self.vector_form(class).is_some() {
            return vec![(Repr::Vector, Type::Void)];
        }
        self.value_fields(class)
            .iter()
            .map(|it| (Repr::of(it.declared.kind), Type::declared(self.vm, it.declared)))
            .collect()
    }

    fn convention(&self, method: MethodId) -> Convention {
        self.vm.convention(method).expect("only a method with a convention is scalarized")
    }

    /// The operands of a call or a return that may be sent as fields, by index.
    pub(crate) fn scalarizable_operands(&self, node: NodeId) -> Vec<(usize, ClassId, Destination)> {
        match self.op(node) {
            Op::Return => self.returned_class.map(|class| (0, class, Destination::Result)).into_iter().collect(),
            Op::Internal(InternalOp::Invoke(Invoke { method, is_scalarized: true, .. })) => {
                let mut next = self.vm.method(method).parameters.len();
                let place = |(index, class)| {
                    let end = next + self.field_types(class).len();
                    (index, class, Destination::Operands(std::mem::replace(&mut next, end)))
                };
                self.convention(method).parameters.into_iter().map(place).collect()
            }
            _ => Vec::new(),
        }
    }

    /// Whether a call can have fields for an argument or for its result.
    pub(crate) fn needs_convention(&self, call: NodeId, invoke: Invoke) -> bool {
        let may_be_mark = |(index, class, _): (usize, ClassId, _)| {
            self.ty(self.operands(call)[index]).objects().is_some_and(|objects| objects.exact_class() != Some(class))
        };
        invoke.is_scalarized
            && (self.convention(invoke.method).result.is_some()
                || self.scalarizable_operands(call).into_iter().any(may_be_mark))
    }
}

/// An argument or a result that may have come as its fields.
pub(crate) struct Received {
    reference: NodeId,
    class: ClassId,
    /// What the reference is if it is no mark.
    declared: Type,
    fields: Vec<NodeId>,
}

impl Builder<'_, '_> {
    /// The reference, or else a new object with the fields that `read` makes of those that have come. With `is_exact`, the reference
    /// is known to be null or of the class.
    fn object_for(
        &mut self,
        received: &Received,
        is_exact: bool,
        read: impl FnOnce(&mut Self, &[NodeId]) -> Vec<NodeId>,
    ) -> NodeId {
        let &Received { reference, class, declared, .. } = received;
        let (mut join, mark) = (Join::default(), self.fields_mark(class));
        let [marked, plain] = self.branch(Test::Compare(Condition::Equal, reference, mark), SCALARIZED_PROBABILITY);
        if self.enter(marked).is_some() {
            let fields = read(self, &received.fields);
            let value = self.new_value(class, &fields, None);
            join.add(self.place, Some(value));
        }
        if self.enter(plain).is_some() {
            let mut value = self.cast(reference, declared);
            if is_exact || self.is_value_class(class) {
                value = self.cast_nullable(value, Objects::exactly(class));
            }
            join.add(self.place, Some(value));
        }
        self.merge(join).flatten().expect("one way is open")
    }

    /// Sends the paths on which a vector has come as an object of another species to `others`.
    pub(crate) fn require_own_species(&mut self, received: &Received, others: &mut Join) {
        if self.vector_form(received.class).is_some() {
            let mark = self.fields_mark(received.class);
            self.require_species(received.reference, received.class, Some(mark), others);
        }
    }

    /// Returns the ordinary arguments of `method`, whose parameters these are, and those that may have come as fields, by index. Adds
    /// the fields to the parameters.
    pub(crate) fn receive_scalarized(
        &mut self,
        method: MethodId,
        parameters: &mut Vec<(Repr, Type)>,
    ) -> (Vec<NodeId>, Vec<(usize, Received)>) {
        let (convention, declared) = (self.convention(method), parameters.clone());
        self.returned_class = convention.result;
        for &(index, class) in &convention.parameters {
            parameters[index].1 = Type::full(Repr::Reference);
            parameters.extend(self.field_types(class));
        }
        let mut arguments = self.receive(parameters);
        let mut fields = arguments.split_off(declared.len()).into_iter();
        let receive = |&(index, class): &(usize, ClassId)| {
            let fields = fields.by_ref().take(self.field_types(class).len()).collect();
            (index, Received { reference: arguments[index], class, declared: declared[index].1, fields })
        };
        let received = convention.parameters.iter().map(receive).collect();
        (arguments, received)
    }

    pub(crate) fn argument_for(&mut self, received: &Received, is_exact: bool) -> NodeId {
        self.object_for(received, is_exact, |_, fields| fields.to_vec())
    }

    fn receive_result(&mut self, call: NodeId, class: ClassId, declared: Type) -> NodeId {
        let types = self.field_types(class);
        let receive = |(index, &(repr, _)): (u32, &(Repr, Type))| {
            let is_word = repr.is_integer() || repr.is_reference();
            self.append(Op::ResultField(index), if is_word { Repr::Long } else { repr }, &[call], None)
        };
        let fields = (0..).zip(&types).map(receive).collect();
        let received = Received { reference: call, class, declared, fields };
        let is_exact = self.speculate_on_result(&received);
        self.object_for(&received, is_exact, |builder, words| {
            let read = |(&word, (repr, ty))| match repr {
                Repr::Reference => builder
                    .append_typed(Definition::new(Op::Runtime(RuntimeCall::ReferenceFromBits), repr, &[word]), ty),
                _ => {
                    let field = builder.resized(word, repr);
                    builder.cast(field, ty)
                }
            };
            words.iter().zip(types).map(read).collect()
        })
    }

    /// Traps, at the instruction after the call, if the result is a vector of another species. Tells whether it does.
    fn speculate_on_result(&mut self, received: &Received) -> bool {
        let (call, mut others) = (received.reference, Join::default());
        let state = self.state(call).expect("a call has a state");
        let point = self.frame(state).point;
        let point = FramePoint { position: point.position.next(), resume: Resume::Reexecute, ..point };
        if self.vector_form(received.class).is_none()
            || self.vm.has_trapped(point.context, point.position, TrapReason::Species)
        {
            return false;
        }
        self.require_own_species(received, &mut others);
        self.aside(others, |builder| {
            let mut definition = Definition { op: Op::FrameState(point), ..builder.definition(state).clone() };
            definition.operands.insert(definition.operands.len() - 1, call);
            let state = builder.add(definition, Type::Void);
            builder.trap(Trap { reason: TrapReason::Species, invalidates: true }, state);
        });
        true
    }

    /// Sends the fields of an operand of `node`, which comes next.
    pub(crate) fn send_fields(&mut self, node: NodeId, destination: Destination, fields: &[NodeId]) {
        for (index, &field) in fields.iter().enumerate() {
            let (index, field) = match destination {
                Destination::Operands(first) => (first + index, field),
                Destination::Result if self.repr(field) == Repr::Reference => {
                    (1 + index, self.call_leaf(RuntimeCall::ReferenceToBits, Repr::Long, &[field]))
                }
                Destination::Result => (1 + index, field),
            };
            if index < self.operands(node).len() {
                self.set_operand(node, index, field)
            } else {
                self.push_operand(node, field)
            }
        }
    }
}

/// Has each call that is left follow its method's convention, if there is one.
pub(crate) fn scalarize_calls(editor: &mut Editor) {
    for node in editor.find_all(Op::is_java_call) {
        let Op::Internal(InternalOp::Invoke(invoke)) = editor.op(node) else { continue };
        let Some(convention) = editor.vm.convention(invoke.method) else { continue };
        let point = editor.frame(editor.state(node).expect("a call has a state")).point;
        let is_native = invoke.dispatch == Dispatch::Direct && editor.vm.method(invoke.method).body.is_none();
        let is_left_out = editor.instruments.stress.calling_convention && editor.instruments.below(3) == 0;
        if !is_native && !is_left_out && !editor.vm.has_trapped(point.context, point.position, TrapReason::Convention) {
            editor.work_for(node);
            editor.with_fuel("scalarizing a call", |editor| {
                scalarize(editor, node, invoke, &convention);
                Some(())
            });
        }
    }
}

fn scalarize(editor: &mut Editor, node: NodeId, invoke: Invoke, convention: &Convention) {
    let op = InternalOp::Invoke(Invoke { is_scalarized: true, ..invoke }).into();
    let mut definition = Definition { op, ..editor.definition(node).clone() };
    for &(_, class) in &convention.parameters {
        definition.operands.extend(editor.field_types(class).into_iter().map(|(repr, _)| editor.zero(repr)));
    }
    let declared = editor.ty(node);
    let ty = if convention.result.is_some() { Type::full(Repr::Reference) } else { declared };
    let successors = if op.is_branch() { editor.successors(node).to_vec() } else { Vec::new() };
    let mut builder = Builder::instead_of(editor, node);
    let call = builder.append_typed(definition, ty);
    if let [normal, exceptional] = successors[..] {
        let probabilities = [normal, exceptional].map(|it| builder.successor_edge(it).expect("it is one").1.value());
        let places = builder.add_successors(&probabilities);
        builder.replace_fixed(exceptional, None, places[1]);
        builder.place = places[0];
    }
    let result = convention.result.map_or(call, |class| builder.receive_result(call, class, declared));
    if let Some(&normal) = successors.first() {
        let end = std::mem::replace(&mut builder.place, call);
        builder.replace_fixed(normal, None, end);
    }
    builder.finish(node, Some(result));
}
