//! The operations of the Vector API, as `VectorSupport` has them. Each takes the classes of its operands as arguments, and becomes
//! nodes once those are constant. Otherwise the library's Java code runs.

use super::{Candidate, Expansion, Kind, is_of_vector_api};
use crate::interface::{ClassId, Origin};
use crate::ir::BinaryOp::{self, *};
use crate::ir::{Condition, Conversion, Definition, Lane, Lanes, NodeId, Op, Repr, UnaryOp, VectorForm, VectorOp};
use crate::vectors::{BitOp, Lanewise};

/// A class of vectors, masks or shuffles.
#[derive(Copy, Clone)]
pub(super) struct Species {
    pub class: ClassId,
    pub form: VectorForm,
}

pub(super) enum Operation {
    /// Gives its argument.
    Itself,
    On(Species, Step),
}

#[derive(Copy, Clone)]
pub(super) enum Step {
    Broadcast,
    MaskFromBits,
    Prefix,
    AddIndex,
    Reduce(Lanewise),
    Extract,
    Insert,
    Unary(UnaryOp),
    Bits(BitOp),
    Binary(Lanewise),
    FusedMultiplyAdd,
    /// By one count.
    Shift(Lanewise),
    /// A function of the JDK's native library of vector mathematics.
    Library,
    AnyTrue,
    AllTrue,
    Compare(Condition),
    Blend,
    Rearrange,
    SelectFrom,
    SelectFromTwo,
    Convert(Change, Species),
    Compress,
    Expand,
    CompressMask,
    TrueCount,
    FirstTrue,
    LastTrue,
    ToLong,
}

#[derive(Copy, Clone, PartialEq, Eq)]
pub(super) enum Change {
    Cast,
    ZeroExtend,
    Reinterpret,
}

impl Candidate<'_, '_> {
    /// The class that an argument names, if its instances can be made and kept in registers.
    pub(super) fn species(&self, argument: usize) -> Option<Species> {
        let class = self.mirrored(argument).filter(|&class| self.editor.vm.class(class).is_initialized)?;
        Some(Species { class, form: self.editor.vector_form(class)? }).filter(|_| self.can_reexecute)
    }

    /// Whether this argument, which names the class of a mask or a shuffle, is null or usable.
    pub(super) fn has_usable_mask(&self, class: usize) -> bool {
        self.editor.is_null(self.call.arguments[class]) || self.species(class).is_some()
    }

    fn code(&self, argument: usize) -> Option<i64> {
        self.editor.integer_constant(self.call.arguments[argument])
    }
}

/// An operation on the class that this argument names. The classes of its other operands are the arguments after it.
pub(super) fn plain(call: &Candidate, class: usize, step: Step) -> Option<Kind> {
    let other_classes = match step {
        Step::Rearrange => 2,
        Step::Reduce(_)
        | Step::Unary(_)
        | Step::Bits(_)
        | Step::Binary(_)
        | Step::FusedMultiplyAdd
        | Step::Shift(_) => 1,
        Step::Compare(_) | Step::Blend | Step::SelectFrom | Step::Compress | Step::Expand | Step::CompressMask => 1,
        _ => 0,
    };
    let species = call.species(class)?;
    (1..=other_classes).all(|other| call.has_usable_mask(class + other)).then(|| Operation::On(species, step).into())
}

pub(super) fn from_bits(call: &Candidate) -> Option<Kind> {
    plain(call, 0, if call.code(4)? == 0 { Step::Broadcast } else { Step::MaskFromBits })
}

/// Only a mask's lane may be chosen at run time.
pub(super) fn with_lane(call: &Candidate, step: Step) -> Option<Kind> {
    let form = call.species(0)?.form;
    let is_known = call.code(4).is_some_and(|index| (0..form.lanes.count.into()).contains(&index));
    (form.is_mask || is_known).then(|| plain(call, 0, step))?
}

/// By `VectorSupport`'s numbers, as are the others below.
fn lanewise(code: i64) -> Option<Lanewise> {
    let saturating = |op, is_signed| Some(Lanewise::Saturating { op, is_signed });
    Some(Lanewise::Plain(match code {
        4..=12 => [Add, Subtract, Multiply, Divide, Min, Max, And, Or, Xor][code as usize - 4],
        14..=16 => [ShiftLeft, ShiftRight, UnsignedShiftRight][code as usize - 14],
        24 => RotateLeft,
        25 => return Some(Lanewise::RotateRight),
        33 => ExtractBits,
        34 => DepositBits,
        119 => return saturating(Add, true),
        120 => return saturating(Subtract, true),
        121 => return saturating(Add, false),
        122 => return saturating(Subtract, false),
        123 => return Some(Lanewise::Unsigned(Min)),
        124 => return Some(Lanewise::Unsigned(Max)),
        _ => return None,
    }))
}

pub(super) fn unary(call: &Candidate) -> Option<Kind> {
    let step = match call.code(0)? {
        0 => Step::Unary(UnaryOp::Abs),
        1 => Step::Unary(UnaryOp::Negate),
        2 => Step::Unary(UnaryOp::SquareRoot),
        3 => Step::Bits(BitOp::Count),
        29 => Step::Bits(BitOp::TrailingZeros),
        30 => Step::Bits(BitOp::LeadingZeros),
        31 => Step::Bits(BitOp::Reverse),
        32 => Step::Bits(BitOp::ReverseBytes),
        _ => return None,
    };
    plain(call, 1, step)
}

pub(super) fn binary(call: &Candidate) -> Option<Kind> {
    let op = lanewise(call.code(0)?)?;
    let is_missing = matches!(op, Lanewise::Plain(ExtractBits | DepositBits)) && !call.target().has_bit_gathering;
    plain(call, 1, Step::Binary(op)).filter(|_| !is_missing)
}

pub(super) fn ternary(call: &Candidate) -> Option<Kind> {
    plain(call, 1, Step::FusedMultiplyAdd).filter(|_| call.code(0) == Some(13) && call.target().has_fma)
}

pub(super) fn shift(call: &Candidate) -> Option<Kind> {
    plain(call, 1, Step::Shift(lanewise(call.code(0)?)?))
}

pub(super) fn reduction(call: &Candidate) -> Option<Kind> {
    let op = lanewise(call.code(0)?)?;
    identity(op, call.species(1)?.form.lanes.lane).and_then(|_| plain(call, 1, Step::Reduce(op)))
}

/// The bits that the library starts a reduction with. For the unsigned ones those are the signed ones'.
fn identity(op: Lanewise, lane: Lane) -> Option<i64> {
    let number = |value: f64| if lane == Lane::F32 { (value as f32).to_bits().into() } else { value.to_bits() as i64 };
    let (Lanewise::Plain(op) | Lanewise::Unsigned(op)) = op else { return None };
    Some(match (op, lane.is_float()) {
        (Add | Or | Xor, _) => 0,
        (And, _) => -1,
        (Multiply, true) => number(1.0),
        (Multiply, false) => 1,
        (Min, true) => number(f64::INFINITY),
        (Max, true) => number(f64::NEG_INFINITY),
        (Min, false) => !(-1 << (lane.bits() - 1)),
        (Max, false) => -1 << (lane.bits() - 1),
        _ => return None,
    })
}

pub(super) fn test(call: &Candidate) -> Option<Kind> {
    match call.code(0)? {
        2 => plain(call, 1, Step::AllTrue),
        4 => plain(call, 1, Step::AnyTrue),
        _ => None,
    }
}

pub(super) fn compare(call: &Candidate) -> Option<Kind> {
    use Condition::*;
    const UNSIGNED: i64 = 16;
    let code = call.code(0)?;
    let [signed, unsigned, float] = match code & !UNSIGNED {
        0 => [Equal, Equal, FloatEqual],
        4 => [NotEqual, NotEqual, FloatNotEqual],
        3 => [Less, Below, FloatLess],
        5 => [LessOrEqual, BelowOrEqual, FloatLessOrEqual],
        1 => [Greater, Above, FloatGreater],
        7 => [GreaterOrEqual, AboveOrEqual, FloatGreaterOrEqual],
        _ => return None,
    };
    let condition = match (call.species(1)?.form.lanes.lane.is_float(), code & UNSIGNED != 0) {
        (false, false) => signed,
        (false, true) => unsigned,
        (true, false) => float,
        (true, true) => return None,
    };
    plain(call, 1, Step::Compare(condition))
}

pub(super) fn convert(call: &Candidate) -> Option<Kind> {
    let change =
        *[Change::Cast, Change::ZeroExtend, Change::Reinterpret].get(usize::try_from(call.code(0)? - 17).ok()?)?;
    plain(call, 1, Step::Convert(change, call.species(4)?))
}

pub(super) fn compress_or_expand(call: &Candidate) -> Option<Kind> {
    let step = *[Step::Compress, Step::Expand, Step::CompressMask].get(usize::try_from(call.code(0)? - 26).ok()?)?;
    plain(call, 1, step).filter(|_| call.target().has_bit_counts)
}

pub(super) fn mask_reduction(call: &Candidate) -> Option<Kind> {
    let step = *[Step::TrueCount, Step::FirstTrue, Step::LastTrue, Step::ToLong]
        .get(usize::try_from(call.code(0)? - 20).ok()?)?;
    plain(call, 1, step).filter(|_| matches!(step, Step::ToLong) || call.target().has_bit_counts)
}

impl Expansion<'_, '_, '_> {
    /// Makes the nodes count as those of the line that uses the API.
    pub(super) fn work_for_user(&mut self) {
        let points: Vec<_> = self.builder.frames(self.call.state).map(|frame| frame.point).collect();
        let outermost = points.iter().rposition(|point| is_of_vector_api(self.builder.vm, point.method));
        if let Some(point) = outermost.and_then(|index| points.get(index + 1)) {
            self.builder.set_origin(Origin { method: point.method, position: point.position });
        }
    }

    /// The class that an argument names, which has been found to be constant.
    fn class_argument(&self, index: usize) -> ClassId {
        let mirror = self.builder.object_constant(self.argument(index));
        mirror.and_then(|mirror| self.builder.vm.mirrored_class(mirror)).expect("it has been recognized")
    }

    /// What an argument holds, which is expected to be of the class that another names.
    pub(super) fn unboxed(&mut self, index: usize, class_index: usize) -> Option<NodeId> {
        let (object, class) = (self.object_argument(index)?, self.class_argument(class_index));
        let has_class = self.builder.has_class(object, class);
        self.expect(has_class)?;
        Some(self.builder.unbox_vector(object, class))
    }

    /// The same for a mask. An operation without one has null for its class, or for the mask itself.
    pub(super) fn optional_mask(&mut self, index: usize, class_index: usize) -> Option<Option<NodeId>> {
        if self.builder.is_null(self.argument(index)) {
            return Some(None);
        }
        if self.builder.is_null(self.argument(class_index)) {
            return self.decline().map(|()| None);
        }
        self.unboxed(index, class_index).map(Some)
    }

    pub(super) fn give_boxed(&mut self, class: ClassId, vector: NodeId) -> Option<()> {
        let state = self.call.state_before(self.builder);
        let object = self.builder.box_vector(class, vector, Some(state));
        self.give(Some(object))
    }

    /// Gives an `Int` or a `Long` as a `long`.
    fn give_long(&mut self, mut bits: NodeId) -> Option<()> {
        if self.builder.repr(bits) == Repr::Int {
            bits = self.builder.convert(Conversion::Numeric, bits, Repr::Long);
        }
        self.give(Some(bits))
    }

    /// The bits of a lane that come in a `long`, in an integer that is no wider than needed.
    fn lane_argument(&mut self, index: usize, lane: Lane) -> NodeId {
        let bits = self.argument(index);
        self.builder.resized(bits, if lane.size() == 8 { Repr::Long } else { Repr::Int })
    }

    pub(super) fn vector(&mut self, operation: Operation) -> Option<()> {
        let Operation::On(Species { class, form }, step) = operation else { return self.give(Some(self.argument(0))) };
        self.work_for_user();
        let lanes = form.lanes;
        let vector = match step {
            Step::Broadcast => {
                let bits = self.lane_argument(3, lanes.lane);
                self.builder.simd(lanes).broadcast(bits)
            }
            Step::MaskFromBits => {
                let bits = self.lane_argument(3, Lane::I32);
                self.builder.simd(lanes).mask_from_bits(bits)
            }
            Step::Prefix => {
                let (offset, limit) = (self.argument(3), self.argument(4));
                let count = self.builder.binary(Subtract, limit, offset);
                self.builder.simd(lanes).prefix(count)
            }
            Step::AddIndex => self.add_index(lanes)?,
            Step::Insert => {
                let (vector, bits, index) = (self.unboxed(3, 0)?, self.lane_argument(5, lanes.lane), self.lane_index());
                let mut simd = self.builder.simd(lanes);
                let (is_own, values) = (simd.sequence(|lane| -i64::from(lane == index)), simd.broadcast(bits));
                simd.blend(is_own, values, vector)
            }
            Step::Unary(_) | Step::Bits(_) | Step::Binary(_) | Step::FusedMultiplyAdd | Step::Shift(_) => {
                self.lanewise(step, lanes)?
            }
            Step::Library => {
                let mut operands = vec![self.argument(0)];
                for index in 5..self.call.arguments.len() - 1 {
                    operands.push(self.unboxed(index, 1)?);
                }
                self.builder.simd(lanes).node(VectorOp::Call, &operands)
            }
            Step::Compare(condition) => {
                let (left, right, mask) = (self.unboxed(5, 1)?, self.unboxed(6, 1)?, self.optional_mask(7, 2)?);
                let holds = self.builder.simd(lanes).compare(condition, left, right);
                let holds = self.only_within(mask, lanes, holds);
                return self.give_boxed(self.class_argument(2), holds);
            }
            Step::Blend => {
                let (if_clear, if_set, mask) = (self.unboxed(4, 0)?, self.unboxed(5, 0)?, self.unboxed(6, 1)?);
                self.builder.simd(lanes).blend(mask, if_set, if_clear)
            }
            Step::Rearrange | Step::SelectFrom | Step::SelectFromTwo => self.permutation(step, lanes)?,
            Step::Convert(change, to) => {
                let vector = self.unboxed(7, 1)?;
                let converted = self.converted(change, vector, lanes, to.form.lanes, form.is_mask);
                return self.give_boxed(to.class, converted);
            }
            Step::Compress | Step::Expand => {
                let (vector, mask) = (self.unboxed(5, 1)?, self.unboxed(6, 2)?);
                let mut simd = self.builder.simd(lanes);
                if matches!(step, Step::Compress) { simd.compress(vector, mask) } else { simd.expand(vector, mask) }
            }
            Step::CompressMask => {
                let bits = self.mask_bits(6, 2, lanes)?;
                let count = self.builder.unary(UnaryOp::BitCount, bits);
                let mask = self.builder.simd(lanes).prefix(count);
                return self.give_boxed(self.class_argument(2), mask);
            }
            Step::Reduce(op) => return self.reduce(op, lanes),
            Step::Extract if !form.is_mask => {
                let (vector, index) = (self.unboxed(3, 0)?, self.lane_index());
                let bits = self.builder.simd(lanes).lane_bits(vector, index);
                return self.give_long(bits);
            }
            Step::Extract
            | Step::AnyTrue
            | Step::AllTrue
            | Step::TrueCount
            | Step::FirstTrue
            | Step::LastTrue
            | Step::ToLong => {
                return self.ask_mask(step, lanes);
            }
        };
        self.give_boxed(class, vector)
    }

    fn lane_index(&self) -> u32 {
        self.builder.integer_constant(self.argument(4)).expect("it has been recognized") as u32
    }

    fn only_within(&mut self, mask: Option<NodeId>, lanes: Lanes, vector: NodeId) -> NodeId {
        mask.map_or(vector, |mask| self.builder.simd(lanes).binary(And, vector, mask))
    }

    fn mask_bits(&mut self, index: usize, class_index: usize, lanes: Lanes) -> Option<NodeId> {
        let mask = self.unboxed(index, class_index)?;
        Some(self.builder.simd(lanes).mask_bits(mask))
    }

    fn add_index(&mut self, lanes: Lanes) -> Option<NodeId> {
        let (vector, mut step, repr) = (self.unboxed(3, 0)?, self.argument(4), Repr::of(lanes.lane.kind()));
        if repr != Repr::Int {
            step = self.builder.convert(Conversion::Numeric, step, repr);
        }
        let mut simd = self.builder.simd(lanes);
        let iota = simd.sequence(|index| match lanes.lane {
            Lane::F32 => (index as f32).to_bits().into(),
            Lane::F64 => f64::from(index).to_bits() as i64,
            _ => index.into(),
        });
        let steps = simd.broadcast(step);
        let distances = simd.binary(Multiply, iota, steps);
        Some(simd.binary(Add, vector, distances))
    }

    /// Outside a mask, the result is the first operand.
    fn lanewise(&mut self, step: Step, lanes: Lanes) -> Option<NodeId> {
        let (first, mask) = (self.unboxed(5, 1)?, self.optional_mask(self.call.arguments.len() - 2, 2)?);
        let result = match step {
            Step::Unary(op) => self.builder.simd(lanes).unary(op, first),
            Step::Bits(op) => self.builder.simd(lanes).bit_operation(op, first),
            Step::Shift(op) => {
                let count = self.argument(6);
                let (op, count): (BinaryOp, _) = match op {
                    Lanewise::Plain(op) => (op, count),
                    _ => (RotateLeft, self.builder.unary(UnaryOp::Negate, count)),
                };
                self.builder.simd(lanes).shift(op, first, count)
            }
            Step::Binary(Lanewise::Plain(Divide)) if !lanes.lane.is_float() => {
                // The library has made sure that no lane of the divisor is zero.
                let (divisors, place) = (self.unboxed(6, 1)?, self.builder.place);
                self.builder.simd(lanes).by_lanes(&[first, divisors], |editor, operands| {
                    editor.make(Definition::new(Op::Binary(Divide), editor.repr(operands[0]), operands).after(place))
                })
            }
            Step::Binary(op @ Lanewise::Plain(Add | Subtract | Or | Xor)) if !lanes.lane.is_float() => {
                let second = self.unboxed(6, 1)?;
                let second = self.only_within(mask, lanes, second);
                return Some(self.builder.simd(lanes).lanewise(op, first, second));
            }
            Step::Binary(op) => {
                let second = self.unboxed(6, 1)?;
                self.builder.simd(lanes).lanewise(op, first, second)
            }
            _ => {
                let operands = [first, self.unboxed(6, 1)?, self.unboxed(7, 1)?];
                self.builder.simd(lanes).node(VectorOp::FusedMultiplyAdd, &operands)
            }
        };
        Some(mask.map_or(result, |mask| self.builder.simd(lanes).blend(mask, result, first)))
    }

    fn permutation(&mut self, step: Step, lanes: Lanes) -> Option<NodeId> {
        let integers = lanes.of(lanes.lane.as_integer());
        let (table, indices, mask) = match step {
            Step::Rearrange => (self.unboxed(5, 0)?, self.unboxed(6, 1)?, self.optional_mask(7, 2)?),
            Step::SelectFrom => {
                let (numbers, table, mask) = (self.unboxed(4, 0)?, self.unboxed(5, 0)?, self.optional_mask(6, 1)?);
                (table, self.builder.simd(integers).cast(numbers, lanes.lane), mask)
            }
            _ => {
                let (mut indices, tables) = (self.unboxed(3, 0)?, [self.unboxed(4, 0)?, self.unboxed(5, 0)?]);
                if lanes.lane.is_float() {
                    let ints = self.builder.simd(lanes.of(Lane::I32)).cast(indices, lanes.lane);
                    indices = self.builder.simd(integers).cast(ints, Lane::I32);
                }
                let mut simd = self.builder.simd(integers);
                let [from_first, from_second] = tables.map(|table| simd.permute(table, indices));
                let second = simd.splat(lanes.count.into());
                let chosen = simd.binary(And, indices, second);
                let is_second = simd.compare(Condition::Equal, chosen, second);
                return Some(simd.blend(is_second, from_second, from_first));
            }
        };
        let moved = self.builder.simd(lanes).permute(table, indices);
        Some(self.only_within(mask, lanes, moved))
    }

    /// The lanes or the bytes that the operand lacks are zero, and those that the result has no room for are lost.
    fn converted(&mut self, change: Change, vector: NodeId, from: Lanes, to: Lanes, is_mask: bool) -> NodeId {
        if change == Change::Reinterpret {
            return self.builder.simd(to.viewed_as(Lane::I8)).keep_first(vector, from.bytes());
        }
        let common = Lanes { count: from.count.min(to.count), ..to };
        let converted = match change {
            Change::Cast if !is_mask => self.builder.simd(common).cast(vector, from.lane),
            _ => self.builder.simd(common).resize(vector, from.lane, is_mask),
        };
        self.builder.simd(to).keep_first(converted, common.count.into())
    }

    fn reduce(&mut self, op: Lanewise, lanes: Lanes) -> Option<()> {
        let (mut vector, mask) = (self.unboxed(5, 1)?, self.optional_mask(6, 2)?);
        let mut simd = self.builder.simd(lanes);
        let identities = simd.splat(identity(op, lanes.lane).expect("it has been recognized"));
        if let Some(mask) = mask {
            vector = simd.blend(mask, vector, identities);
        }
        // Neither a floating-point zero nor what the unsigned reductions start with is neutral for all lanes.
        if matches!(op, Lanewise::Unsigned(_)) || op == Lanewise::Plain(Add) && lanes.lane.is_float() {
            vector = simd.lanewise(op, vector, identities);
        }
        let total = simd.reduce(op, vector);
        let total = simd.lane(total, 0);
        let bits = self.builder.raw_bits(total);
        self.give_long(bits)
    }

    fn ask_mask(&mut self, step: Step, lanes: Lanes) -> Option<()> {
        if let Step::AnyTrue | Step::AllTrue = step {
            let bytes = lanes.viewed_as(Lane::I8);
            let (bits, all) = (self.mask_bits(4, 1, bytes)?, ((1i64 << bytes.count) - 1) as i32);
            let (condition, other) =
                if matches!(step, Step::AnyTrue) { (Condition::NotEqual, 0) } else { (Condition::Equal, all) };
            let [other, yes, no] = [other, 1, 0].map(|number| self.builder.int(number));
            let answer = self.builder.select(condition, [bits, other], [yes, no]);
            return self.give(Some(answer));
        }
        let bits =
            if matches!(step, Step::Extract) { self.mask_bits(3, 0, lanes)? } else { self.mask_bits(4, 1, lanes)? };
        let wide = self.builder.resized(bits, Repr::Long);
        let answer = match step {
            Step::Extract => {
                let index = self.argument(4);
                let shifted = self.builder.binary(UnsignedShiftRight, wide, index);
                self.builder.binary_by(And, shifted, 1)
            }
            Step::TrueCount => self.builder.unary(UnaryOp::BitCount, bits),
            Step::FirstTrue => {
                let ended = self.builder.binary_by(Or, wide, 1 << lanes.count);
                self.builder.unary(UnaryOp::TrailingZeros, ended)
            }
            Step::LastTrue => {
                let (last, zeros) =
                    (self.builder.int(i32::BITS as i32 - 1), self.builder.unary(UnaryOp::LeadingZeros, bits));
                self.builder.binary(Subtract, last, zeros)
            }
            _ => wide,
        };
        self.give_long(answer)
    }
}
