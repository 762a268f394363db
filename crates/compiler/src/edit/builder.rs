//! Straight-line and branching code for the parser, the intrinsics and macro expansion.
//!
//! A function that builds code returns `None` if control cannot go on after it, so `?` ends a path.

use super::Editor;
use crate::interface::{ClassId, RuntimeCall, Trap};
use crate::ir::{
    Access, BinaryOp, Condition, Conversion, Definition, Edge, Fence, InternalOp, NodeId, Op, Probability, Repr,
    Storage,
};
use crate::rules::{self, Verdict};
use crate::types::{Objects, References, Type};
use longship_classfile::Kind;
use smallvec::SmallVec;

/// What a two-way branch asks.
#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub(crate) enum Test {
    Compare(Condition, NodeId, NodeId),
    /// Whether the class with the first hub is a subtype of that with the second.
    Subtype(NodeId, NodeId),
}

impl Test {
    /// The branch that asks this, without its control input.
    pub fn definition(self) -> Definition {
        match self {
            Self::Compare(condition, left, right) => Definition::new(Op::If(condition), Repr::None, &[left, right]),
            Self::Subtype(sub, sup) => Definition::new(InternalOp::IfSubtype, Repr::None, &[sub, sup]),
        }
    }

    /// What the node asks, if it is a two-way branch.
    pub fn of(definition: &Definition) -> Option<Self> {
        match (definition.op, &definition.operands[..]) {
            (Op::If(condition), &[left, right]) => Some(Self::Compare(condition, left, right)),
            (Op::Internal(InternalOp::IfSubtype), &[sub, sup]) => Some(Self::Subtype(sub, sup)),
            _ => None,
        }
    }
}

/// Paths that are to be merged, either each with a value or none of them.
#[derive(Default)]
pub(crate) struct Join {
    places: SmallVec<[NodeId; 4]>,
    values: SmallVec<[NodeId; 4]>,
}

impl Join {
    pub fn add(&mut self, place: NodeId, value: Option<NodeId>) {
        self.places.push(place);
        self.values.extend(value);
    }
}

/// An editor with a place in the control flow, after which it adds code.
pub(crate) struct Builder<'e, 'a> {
    editor: &'e mut Editor<'a>,
    pub place: NodeId,
}

impl<'a> std::ops::Deref for Builder<'_, 'a> {
    type Target = Editor<'a>;

    fn deref(&self) -> &Editor<'a> {
        self.editor
    }
}

impl std::ops::DerefMut for Builder<'_, '_> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        self.editor
    }
}

impl<'e, 'a> Builder<'e, 'a> {
    /// Builds after `place`, which nothing follows yet.
    pub fn at(editor: &'e mut Editor<'a>, place: NodeId) -> Self {
        Self { editor, place }
    }

    /// Builds where the fixed node `node` is, which is left without a control input until it is replaced.
    pub fn instead_of(editor: &'e mut Editor<'a>, node: NodeId) -> Self {
        let place = editor.previous(node);
        editor.work_for(node);
        editor.set_input(node, Edge::Control, None);
        Self { editor, place }
    }

    /// Puts the code that was built instead of `node`, and its value, in that node's place.
    pub fn finish(self, node: NodeId, value: Option<NodeId>) {
        self.editor.replace_fixed(node, value, self.place);
    }

    /// Adds a fixed node whose value, if it has one, is of the type `ty`.
    pub fn append_typed(&mut self, definition: Definition, ty: Type) -> NodeId {
        let ty = ty.intersection(rules::infer(self.editor, self.vm, &definition), self.vm);
        self.place = self.editor.add(definition.after(self.place), ty);
        self.place
    }

    pub fn append(&mut self, op: impl Into<Op>, repr: Repr, operands: &[NodeId], state: Option<NodeId>) -> NodeId {
        self.append_typed(Definition { state, ..Definition::new(op, repr, operands) }, Type::full(repr))
    }

    /// Adds the code's parameters.
    pub fn receive(&mut self, parameters: &[(Repr, Type)]) -> Vec<NodeId> {
        let receive = |(index, &(repr, ty))| self.append_typed(Definition::new(Op::Parameter(index), repr, &[]), ty);
        (0..).zip(parameters).map(receive).collect()
    }

    pub fn fence(&mut self, fence: Fence) {
        self.append(Op::Fence(fence), Repr::None, &[], None);
    }

    pub fn trap(&mut self, trap: Trap, state: NodeId) {
        self.append(Op::Trap(trap), Repr::None, &[], Some(state));
    }

    pub fn call_leaf(&mut self, call: RuntimeCall, repr: Repr, arguments: &[NodeId]) -> NodeId {
        self.append(Op::Runtime(call), repr, arguments, None)
    }

    /// Adds the successors of the branch that was just appended.
    pub fn add_successors(&mut self, probabilities: &[f64]) -> SmallVec<[NodeId; 2]> {
        let successor = |(index, &probability)| {
            let op = InternalOp::Successor(index as u32, Probability::new(probability));
            self.editor.add(Definition::new(op, Repr::None, &[]).after(self.place), Type::Void)
        };
        probabilities.iter().enumerate().map(successor).collect()
    }

    /// The places where `test` holds, as it does with `probability`, and where it does not. One may be unreachable.
    pub fn branch(&mut self, test: Test, probability: f64) -> [Option<NodeId>; 2] {
        match rules::simplify_test(self.editor, test) {
            Verdict::Known(true) => [Some(self.place), None],
            Verdict::Known(false) => [None, Some(self.place)],
            Verdict::Open(test) => self.fork(test, probability).map(Some),
        }
    }

    /// The same, but leaves it to the rules to remove a side that is unreachable.
    pub fn fork(&mut self, test: Test, probability: f64) -> [NodeId; 2] {
        self.append_typed(test.definition(), Type::Void);
        let successors = self.add_successors(&[probability, 1.0 - probability]);
        [successors[0], successors[1]]
    }

    /// Goes on at `place`, if it is reachable.
    pub fn enter(&mut self, place: Option<NodeId>) -> Option<()> {
        self.place = place?;
        Some(())
    }

    /// Goes on where `test` holds, and sends the other path to `join` with `value`.
    pub fn require(&mut self, test: Test, probability: f64, join: &mut Join, value: Option<NodeId>) -> Option<()> {
        let [holds, fails] = self.branch(test, probability);
        fails.inspect(|&place| join.add(place, value));
        self.enter(holds)
    }

    /// Goes on where `test` does not hold, and sends the other path to `join` with `value`.
    pub fn divert(&mut self, test: Test, probability: f64, join: &mut Join, value: Option<NodeId>) -> Option<()> {
        let [holds, fails] = self.branch(test, probability);
        holds.inspect(|&place| join.add(place, value));
        self.enter(fails)
    }

    /// Has `build` end the paths of `join`, if there are any, and stays where it is.
    pub fn aside(&mut self, join: Join, build: impl FnOnce(&mut Self)) {
        let place = self.place;
        if self.merge(join).is_some() {
            build(self);
        }
        self.place = place;
    }

    /// Goes on where the paths meet, and returns their merged value if they have one.
    pub fn merge(&mut self, join: Join) -> Option<Option<NodeId>> {
        self.merge_places(&join.places)?;
        Some((!join.values.is_empty()).then(|| self.merge_values(&join.values)))
    }

    pub fn merge_places(&mut self, places: &[NodeId]) -> Option<()> {
        self.place = match *places {
            [] => return None,
            [only] => only,
            _ => self.editor.add(Definition::new(InternalOp::Merge, Repr::None, places), Type::Void),
        };
        Some(())
    }

    /// The value that is one of these, by the path that led to the merge that was just made.
    pub fn merge_values(&mut self, values: &[NodeId]) -> NodeId {
        if values.iter().all(|&value| value == values[0]) {
            return values[0];
        }
        let definition = Definition::new(Op::Phi, self.repr(values[0]), values).after(self.place);
        let ty = rules::infer(self.editor, self.vm, &definition);
        rules::simplify_phi(self.editor, &definition, ty, None).unwrap_or_else(|| self.editor.add(definition, ty))
    }

    /// Goes on where the ways meet, with a merged value for each column. There is at least one way.
    pub fn merge_rows(&mut self, ways: &[(NodeId, Vec<NodeId>)]) -> Vec<NodeId> {
        self.merge_places(&ways.iter().map(|way| way.0).collect::<Vec<_>>());
        (0..ways[0].1.len())
            .map(|column| self.merge_values(&ways.iter().map(|way| way.1[column]).collect::<Vec<_>>()))
            .collect()
    }

    /// `value`, known from here on to be of the type `ty`.
    pub fn cast(&mut self, value: NodeId, ty: Type) -> NodeId {
        self.editor.cast_at(self.place, value, ty)
    }

    /// `value`, known from here on to be null or one of `objects`.
    pub fn cast_nullable(&mut self, value: NodeId, objects: Objects) -> NodeId {
        self.cast(value, Type::Reference(References::nullable(objects)))
    }

    pub fn is_not_null(&mut self, value: NodeId) -> Test {
        Test::Compare(Condition::NotEqual, value, self.null())
    }

    pub fn compare_with(&mut self, condition: Condition, value: NodeId, constant: i64) -> Test {
        let repr = self.repr(value);
        Test::Compare(condition, value, self.integer(repr, constant))
    }

    pub fn has_class(&mut self, object: NodeId, class: ClassId) -> Test {
        Test::Compare(Condition::Equal, self.hub_of(object), self.hub(class))
    }

    pub fn is_instance(&mut self, object: NodeId, class: ClassId) -> Test {
        Test::Subtype(self.hub_of(object), self.hub(class))
    }

    /// Java's `instanceof`, as 0 or 1.
    pub fn instance_of(&mut self, value: NodeId, hub: NodeId, probability: f64) -> Option<NodeId> {
        let (mut join, no, yes) = (Join::default(), self.int(0), self.int(1));
        let is_not_null = self.is_not_null(value);
        if self.require(is_not_null, 0.9, &mut join, Some(no)).is_some() {
            let object = self.cast(value, Type::non_null(Objects::ANY));
            let test = Test::Subtype(self.hub_of(object), hub);
            if self.require(test, probability, &mut join, Some(no)).is_some() {
                join.add(self.place, Some(yes));
            }
        }
        self.merge(join)?
    }

    pub fn array_length(&mut self, array: NodeId) -> NodeId {
        self.editor.make(Definition::new(InternalOp::ArrayLength, Repr::Int, &[array]).after(self.place))
    }

    /// A floating load of memory as it is here. If `is_guarded`, it is valid only from here on.
    pub fn load(&mut self, access: Access, operands: &[NodeId], ty: Type, is_guarded: bool) -> NodeId {
        let definition = Definition::new(Op::Load(access), access.storage.java_repr(), operands);
        let (control, memory) = (is_guarded.then_some(self.place), Some(self.place));
        self.editor.make_typed(Definition { control, memory, ..definition }, ty)
    }

    /// A load that stays here.
    pub fn fixed_load(&mut self, access: Access, operands: &[NodeId], ty: Type) -> NodeId {
        self.append_typed(Definition::new(InternalOp::FixedLoad(access), access.storage.java_repr(), operands), ty)
    }

    pub fn store(&mut self, access: Access, operands: &[NodeId]) {
        self.append(Op::Store(access), Repr::None, operands, None);
    }

    pub fn volatile_store(&mut self, access: Access, operands: &[NodeId]) {
        self.fence(Fence::Release);
        self.store(access, operands);
        self.fence(Fence::StoreLoad);
    }

    /// Makes sure that a class is initialized, or is being initialized by this thread.
    pub fn initialize_class(&mut self, class: ClassId, state: NodeId) -> Option<()> {
        use longship_abi::hub::IS_INITIALIZED;
        let hub = self.hub(class);
        let flag = Access::at(Storage::U8, crate::ir::Alias::Runtime, IS_INITIALIZED);
        let address = self.in_window(hub);
        let flag = self.fixed_load(flag, &[address], Type::range(0, 1));
        self.fence(Fence::Acquire);
        let (mut join, is_initialized) = (Join::default(), self.compare_with(Condition::NotEqual, flag, 0));
        self.divert(is_initialized, 1.0 - Probability::NEVER, &mut join, None)?;
        self.append(Op::Runtime(RuntimeCall::InitializeClass), Repr::None, &[hub], Some(state));
        join.add(self.place, None);
        self.merge(join).map(drop)
    }
}

impl Editor<'_> {
    /// What a variable of this kind holds after `value` is stored in it.
    pub fn narrowed_to(&mut self, kind: Kind, value: NodeId) -> NodeId {
        match kind {
            Kind::Boolean => self.binary_by(BinaryOp::And, value, 1),
            _ => self.as_stored(Storage::of(kind), value),
        }
    }

    /// What a load gives after `value` is stored in this form.
    pub fn as_stored(&mut self, storage: Storage, value: NodeId) -> NodeId {
        match storage {
            Storage::I8 => self.convert(Conversion::ToByte, value, Repr::Int),
            Storage::I16 => self.convert(Conversion::ToShort, value, Repr::Int),
            Storage::U8 => self.binary_by(BinaryOp::And, value, 0xff),
            Storage::U16 => self.binary_by(BinaryOp::And, value, 0xffff),
            _ => value,
        }
    }
}
