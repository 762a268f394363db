//! Kernels that use the Vector API, in every species: vectors and masks that are carried round a loop, merged, passed to
//! a helper, and alive where late rounds deoptimize.
//!
//! They leave out what the API lets differ: sums and products of floating-point lanes, transcendental functions, and the
//! bits of a NaN.

use super::kernels::{Kernel, element_of, text};
use super::{Generator, MethodState};
use crate::program::*;

// In a pattern, `V` is a vector, `M` a mask, `E` an element, `#` an `int` and `S` the species.
const BINARY: &[&str] = &["ADD", "ADD", "SUB", "MUL", "MIN", "MAX", "FIRST_NONZERO"];
const INTEGER_BINARY: &[&str] = &[
    "AND", "OR", "XOR", "AND_NOT", "LSHL", "ASHR", "LSHR", "ROL", "ROR", "UMIN", "UMAX", "SADD", "SSUB", "SUADD",
    "SUSUB",
];
const UNARY: &[&str] = &["NEG", "ABS"];
const INTEGER_UNARY: &[&str] =
    &["NOT", "ZOMO", "BIT_COUNT", "LEADING_ZEROS_COUNT", "TRAILING_ZEROS_COUNT", "REVERSE", "REVERSE_BYTES"];
const COMPARISONS: &[&str] = &["EQ", "NE", "LT", "LE", "GT", "GE"];
const INTEGER_COMPARISONS: &[&str] = &["ULT", "ULE", "UGT", "UGE"];
const REDUCTIONS: &[&str] = &["MIN", "MAX"];
const INTEGER_REDUCTIONS: &[&str] = &["ADD", "ADD", "MUL", "AND", "OR", "XOR", "UMIN", "UMAX"];

const MOVES: &[&str] = &[
    "V.blend(V, M)",
    "V.compress(M)",
    "V.expand(M)",
    "V.withLane(# & S.length() - 1, E)",
    "V.slice(# & S.length() - 1, V)",
    "V.slice(S.length() / 2)",
    "V.unslice(S.length() / 2)",
    "V.addIndex(1)",
    "V.rearrange(S.iotaShuffle(#, 1, true))",
    "V.rearrange(S.iotaShuffle(S.length() - 1, -1, true), M)",
    "V.rearrange(S.iotaShuffle(1, 2, false), V)",
];
const INTEGER_PATTERNS: &[&str] =
    &["V.bitwiseBlend(V, V)", "V.selectFrom(V)", "V.selectFrom(V, V)", "V.div(V.or(V.broadcast(1L)))"];
const FLOATING_PATTERNS: &[&str] = &["V.fma(V, V)", "V.div(V)", "V.div(V, M)", "V.sqrt()"];
const MASKS: &[&str] = &[
    "M.and(M)",
    "M.or(M)",
    "M.xor(M)",
    "M.andNot(M)",
    "M.eq(M)",
    "M.not()",
    "M.compress()",
    "M.indexInRange(i, to)",
    "V.test(VectorOperators.IS_DEFAULT)",
];
const SUMMARIES: &[&str] = &["M.trueCount()", "M.firstTrue()", "M.lastTrue()", "M.toLong()", "(M.allTrue() ? 3 : 5)"];

struct VectorKernel {
    kernel: Kernel,
    species: Species,
    /// Those that the loop carries.
    vectors: Vec<Variable>,
    mask: Variable,
    /// It takes two vectors and a mask.
    helper: Option<String>,
}

impl Generator {
    /// The methods, and the driver's statement that calls the last.
    pub(super) fn vector_kernel(&mut self) -> ([Method; 2], Statement) {
        self.method = MethodState::default();
        let element = self.pick(&Species::ELEMENTS);
        let least = if matches!(element, Type::Long | Type::Double) { 128 } else { 64 };
        let species = Species { element, bits: self.pick(&[64, least, 128, 128, 256, 256, 256, 256, 256, 512]) };
        let kernel = self.kernel_variables(element, &Type::Int);
        let vectors = [(); 2].map(|()| self.variable("v", Type::Vector(species))).into();
        let mask = self.variable("mask", Type::Mask(species));
        let mut made = VectorKernel { kernel, species, vectors, mask, helper: None };
        let helper = self.vector_helper(&made);
        made.helper = Some(helper.name.clone());

        let carried = [&made.vectors[..], std::slice::from_ref(&made.mask)].concat();
        let mut body: Block =
            carried.iter().map(|it| Statement::Declare(it.clone(), Expr::leaf(it.ty, it.ty.plain_value()))).collect();
        body.push(Statement::Loop(Box::new(Loop {
            label: made.kernel.label.clone(),
            counter: Variable { name: "i".into(), ty: Type::Int },
            start: text(Type::Int, "from"),
            test: text(Type::Boolean, "i < to"),
            // The interpreters are slow at vectors, so short ones skip elements.
            step: format!("i += {}", species.length().max(self.pick(&[16, 19]))),
            fuel: None,
            tests_last: false,
            body: (0..self.random.u8(1..4)).map(|_| self.vector_statement(&made, 2)).collect(),
        })));
        body.extend(carried.iter().map(|it| Statement::Observe(it.read())));
        let (method, call) = self.kernel_around(&made.kernel, body);
        ([helper, method], call)
    }

    fn vector_helper(&mut self, made: &VectorKernel) -> Method {
        let (first, second, mask) = (&made.vectors[0], &made.vectors[1], &made.mask);
        let pattern = format!("@.lanewise(VectorOperators.{}, @, @)", self.pick(BINARY));
        let result = Expr::new(first.ty, pattern, [first.read(), second.read(), mask.read()]);
        let shortcut = Statement::JumpIf(self.rare_condition(), Jump::Return(second.read()));
        Method {
            name: self.name("m"),
            is_synchronized: false,
            parameters: vec![first.clone(), second.clone(), mask.clone()],
            body: vec![shortcut],
            result: Some(result),
        }
    }

    fn vector_statement(&mut self, made: &VectorKernel, depth: u32) -> Statement {
        let element = *made.species.element;
        match self.random.u8(..if depth > 0 { 16 } else { 12 }) {
            0..4 => Statement::assign(self.pick(&made.vectors).read(), "=", self.vector(made, 2)),
            4 | 5 => Statement::assign(made.mask.read(), "=", self.mask(made, 2)),
            6..9 => {
                let pattern = format!("V.intoArray({})", self.vector_place(made));
                Statement::Evaluate(self.instance(made, Type::Void, &pattern, 2).pinned())
            }
            9 => {
                let (operator, mask) =
                    (self.vector_operator(made, REDUCTIONS, INTEGER_REDUCTIONS), self.pick(&["", ", M"]));
                let pattern = self.pick(&[format!("V.reduceLanes({operator}{mask})"), "V.lane(S.length() - 1)".into()]);
                Statement::Observe(self.instance(made, element, &pattern, 1))
            }
            10 => {
                let pattern = self.pick(SUMMARIES);
                Statement::Observe(self.instance(made, Type::Long, pattern, 1))
            }
            11 => Statement::If {
                condition: self.rare_condition(),
                then: vec![Statement::Observe(self.vector(made, 0))],
                otherwise: vec![],
            },
            _ => {
                let pattern = self.pick(&["M.anyTrue()", "(i + round & 16) == 0", "shift > 0"]);
                let condition = self.instance(made, Type::Boolean, pattern, 1);
                let [then, otherwise] = [(); 2].map(|()| vec![self.vector_statement(made, depth - 1)]);
                Statement::If { condition, then, otherwise }
            }
        }
    }

    /// The arguments that say where a load or a store goes.
    fn vector_place(&mut self, made: &VectorKernel) -> String {
        let array = self.pick(&made.kernel.arrays[..2]).name;
        let index = self.pick(&["i", "i", "i + 1", "i + shift"]);
        let mask = self.pick(&["", "", "", ", M", ", S.indexInRange(i, to)"]);
        let indexes = if self.percent(12) { ", new int[] {OFFSETS}, 0" } else { "" };
        let offsets: Vec<_> = (0..made.species.length()).map(|_| self.random.u8(..9).to_string()).collect();
        format!("{array}, {index}{indexes}{mask}").replace("OFFSETS", &offsets.join(", "))
    }

    fn vector_operator(&mut self, made: &VectorKernel, any: &[&str], integer: &[&str]) -> String {
        let choices = if made.species.element.is_integral() && self.percent(60) { integer } else { any };
        format!("VectorOperators.{}", self.pick(choices))
    }

    fn vector(&mut self, made: &VectorKernel, depth: u32) -> Expr {
        let (species, ty) = (made.species, Type::Vector(made.species));
        let mask = self.pick(&["", "", "", ", M"]);
        let pattern = match self.random.u8(if depth > 0 { 5..30 } else { 0..8 }) {
            0..3 | 5 => return self.pick(&made.vectors).read(),
            3 | 4 | 6 => format!("{ty}.fromArray(S, {})", self.vector_place(made)),
            7 => format!("{ty}.broadcast(S, E)"),
            8..16 => {
                let (operator, right) =
                    (self.vector_operator(made, BINARY, INTEGER_BINARY), self.pick(&["V", "V", "E"]));
                format!("V.lanewise({operator}, {right}{mask})")
            }
            16..19 => format!("V.lanewise({}{mask})", self.vector_operator(made, UNARY, INTEGER_UNARY)),
            19..23 => self.pick(MOVES).into(),
            23 | 24 => {
                self.pick(if species.element.is_integral() { INTEGER_PATTERNS } else { FLOATING_PATTERNS }).into()
            }
            25 | 26 => format!("{}(V, V, M)", made.helper.as_ref().expect("the helper is made first")),
            _ => self.round_trip(species),
        };
        self.instance(made, ty, &pattern, depth.saturating_sub(1))
    }

    /// Converts a vector to another species, and back.
    fn round_trip(&mut self, species: Species) -> String {
        let other = Species { element: self.pick(&Species::ELEMENTS), bits: self.pick(&[64, 128, 256, 256]) };
        let (own, other_class) = (Type::Vector(species), Type::Vector(other));
        let keeps_bits = species.element.is_integral() && other.element.is_integral() && self.percent(40);
        let shape = if keeps_bits { "reinterpretShape" } else { "castShape" };
        format!("({own}) (({other_class}) V.{shape}({other}, 0)).addIndex(1).{shape}(S, 0)")
    }

    fn mask(&mut self, made: &VectorKernel, depth: u32) -> Expr {
        let pattern = match self.random.u8(if depth > 0 { 3..16 } else { 0..6 }) {
            0..4 => return made.mask.read(),
            4 => "VectorMask.fromLong(S, # * 0x9E3779B97F4A7C15L)".into(),
            5 => self.pick(&["S.indexInRange(i, to)", "S.maskAll(shift > 0)"]).into(),
            6..12 => {
                let (operator, right) =
                    (self.vector_operator(made, COMPARISONS, INTEGER_COMPARISONS), self.pick(&["V", "E", "V, M"]));
                format!("V.compare({operator}, {right})")
            }
            _ => self.pick(MASKS).into(),
        };
        self.instance(made, Type::Mask(made.species), &pattern, depth.saturating_sub(1))
    }

    /// Fills the holes of `pattern`, which are the words of one character that are listed above.
    fn instance(&mut self, made: &VectorKernel, ty: Type, pattern: &str, depth: u32) -> Expr {
        let (mut source, mut operands) = (String::new(), Vec::new());
        for piece in pattern.split_inclusive(|it: char| !(it.is_alphanumeric() || "_#".contains(it))) {
            let word = piece.trim_end_matches(|it: char| !(it.is_alphanumeric() || "_#".contains(it)));
            let operand = match word {
                "V" => self.vector(made, depth),
                "M" => self.mask(made, depth),
                "E" if self.percent(50) => self.literal(element_of(&made.kernel.arrays[0])),
                "E" => made.kernel.scalars[1].read(),
                "#" => Expr::leaf(Type::Int, self.pick(&["1", "3", "i", "shift", "round"])),
                "S" => {
                    source += &piece.replacen('S', &made.species.to_string(), 1);
                    continue;
                }
                _ => {
                    source += piece;
                    continue;
                }
            };
            source += &piece.replacen(word, "@", 1);
            operands.push(operand);
        }
        Expr::new(ty, source, operands)
    }
}
