//! Methods that are one loop over long arrays, in the shapes that get predicates, main loops and vectors.
//!
//! Their arrays may be the same one, their trip counts go from none to a few hundred, and late rounds run off the end.

use super::operators::COMPARISONS;
use super::{Generator, MethodState};
use crate::program::*;

const LENGTH: u32 = 250;
const INTEGER_PATTERNS: &[&str] = &[
    "@ + @",
    "@ + @",
    "@ - @",
    "@ * @",
    "@ & @",
    "@ | @",
    "@ ^ @",
    "-@",
    "~@",
    "@ & 255",
    "@ & 65535",
    "@ << #",
    "@ >> #",
    "@ >>> #",
    "@ << @",
    "@ >> @",
    "@ >>> @",
    "Math.min(@, @)",
    "Math.max(@, @)",
    "Math.abs(@)",
    "@ / 4",
    "@ % 8",
    "@ / 7",
    "$.rotateLeft(@, #)",
    "$.reverseBytes(@)",
    "(%) $.bitCount(@)",
    "(%) $.numberOfLeadingZeros(@)",
    "(%) $.numberOfTrailingZeros(@)",
];
const FLOATING_PATTERNS: &[&str] = &[
    "@ + @",
    "@ - @",
    "@ * @",
    "@ / @",
    "-@",
    "Math.min(@, @)",
    "Math.max(@, @)",
    "Math.abs(@)",
    "Math.fma(@, @, @)",
    "(%) Math.sqrt(@)",
    "(%) Math.floor(@)",
    "(%) Math.rint(@)",
];
const REDUCTIONS: &[&str] = &["@ + @", "@ + @", "@ - @", "@ * @", "Math.min(@, @)", "Math.max(@, @)"];
const INTEGER_REDUCTIONS: &[&str] = &["@ ^ @", "@ | @", "@ & @", "31 * @ + @", "(@ << 5) - @"];

/// What the statements of a kernel's body may name.
pub(super) struct Kernel {
    /// The first two are of one type.
    pub arrays: Vec<Variable>,
    pub totals: Vec<Variable>,
    pub scalars: Vec<Variable>,
    /// The counter as an `int` from `from` to `to`.
    index: String,
    /// Added to every index, in a body that is unrolled by hand.
    lane: i32,
    /// The share of accesses that are not at the plain index.
    oddness: u32,
    pub label: String,
}

fn promoted(ty: Type) -> Type {
    if matches!(ty, Type::Byte | Type::Short | Type::Char) { Type::Int } else { ty }
}

pub(super) fn element_of(array: &Variable) -> Type {
    if let Type::Array(element) = array.ty { *element } else { unreachable!("a kernel's arrays are arrays") }
}

pub(super) fn text(ty: Type, source: impl Into<String>) -> Expr {
    Expr::leaf(ty, source).pinned()
}

impl Generator {
    /// The method, and the driver's statement that calls it.
    pub(super) fn kernel(&mut self) -> (Method, Statement) {
        self.method = MethodState::default();
        let [main, other] = [(); 2].map(|()| &Type::PRIMITIVES[self.random.usize(1..8)]);
        let other = if self.percent(60) { main } else { other };
        let variables = self.kernel_variables(main, other);
        let (mut made, index, group) = self.kernel_header(&variables.label);
        let mut kernel = Kernel { index, oddness: self.pick(&[0, 15, 50]), ..variables };
        let seed = self.random.u64(..);
        for lane in 0..group {
            (kernel.lane, self.random) = (lane, fastrand::Rng::with_seed(seed));
            for _ in 0..self.pick(&[1, 1, 1, 2, 3]) {
                made.body.push(self.kernel_statement(&kernel, 2));
            }
        }
        self.kernel_around(&kernel, vec![Statement::Loop(Box::new(made))])
    }

    pub(super) fn kernel_variables(&mut self, main: &'static Type, other: &'static Type) -> Kernel {
        let scalar = if main.is_primitive() { *main } else { *other };
        Kernel {
            arrays: [main, main, other].map(|element| self.variable("a", Type::Array(element))).into(),
            totals: [promoted(scalar), self.pick(&[Type::Int, Type::Long])].map(|ty| self.variable("total", ty)).into(),
            scalars: [Type::Int, scalar, *other].map(|ty| self.variable("p", ty)).into(),
            index: "i".into(),
            lane: 0,
            oddness: 0,
            label: self.name("loop"),
        }
    }

    /// The method that does `work`, and the driver's statement that calls it.
    pub(super) fn kernel_around(&mut self, kernel: &Kernel, work: Block) -> (Method, Statement) {
        let initial = |total: &Variable| Statement::Declare(total.clone(), kernel.scalars[1].read().cast(total.ty));
        let results = kernel.totals.iter().map(|total| Statement::Observe(total.read()));
        let ranges = ["from", "to", "shift"].map(|name| Variable { name: name.into(), ty: Type::Int });
        let method = Method {
            name: self.name("kernel"),
            is_synchronized: false,
            parameters: [&kernel.arrays[..], &kernel.scalars, &ranges].concat(),
            body: kernel.totals.iter().map(initial).chain(work).chain(results).collect(),
            result: Some(Expr::leaf(Type::Int, "0")),
        };
        let call = self.kernel_call(&method.name, kernel);
        (method, call)
    }

    /// A kernel over arrays of a value class, if all its components are numbers.
    pub(super) fn record_kernel(&mut self, name: ValueName) -> Option<(Method, Statement)> {
        self.method = MethodState::default();
        let components = name.components();
        components.iter().all(|ty| ty.is_integral() || ty.is_floating()).then_some(())?;
        let Type::Array(record) = name.array() else { unreachable!("it is an array") };
        let variables = self.kernel_variables(record, &components[0]);
        let (mut made, index, _) = self.kernel_header(&variables.label);
        let kernel = Kernel { index, oddness: self.pick(&[0, 0, 15]), ..variables };
        for _ in 0..self.pick(&[1, 1, 2]) {
            let parts: Vec<_> =
                components.iter().map(|&ty| self.lane_value(&kernel, promoted(ty), 1).cast(ty)).collect();
            let value = Expr::new(*record, format!("new {name:?}({})", vec!["@"; parts.len()].join(", ")), parts);
            let target = self.pick(&kernel.arrays[..2]);
            let store = Statement::assign(self.element_in(&target, &kernel), "=", value);
            made.body.push(if self.percent(65) { store } else { self.reduction(&kernel) });
        }
        Some(self.kernel_around(&kernel, vec![Statement::Loop(Box::new(made))]))
    }

    /// A loop without a body, the index that it gives, and how many elements an iteration is to do.
    fn kernel_header(&mut self, label: &str) -> (Loop, String, i32) {
        let group = self.pick(&[2, 2, 3, 4, 8]);
        let group_step = format!("i += {group}");
        let (ty, start, test, step, index, group) = match self.random.u8(..23) {
            0..8 => (Type::Int, "from", "i < to", "i += 1", "i", 1),
            8 => (Type::Int, "from", "i <= to", "i += 1", "i", 1),
            9 | 10 => (Type::Int, "to", "i > from", "i -= 1", "i", 1),
            11 => (Type::Int, "to", "i >= from", "i -= 3", "i", 1),
            12 => (Type::Long, "from", "i < to", "i += 1", "(int) i", 1),
            13 => (
                Type::Long,
                "Long.MAX_VALUE - to + from",
                "i < Long.MAX_VALUE",
                "i += 1",
                "(int) (i - Long.MAX_VALUE + to)",
                1,
            ),
            14 => (
                Type::Int,
                "Integer.MAX_VALUE - to + from",
                "i < Integer.MAX_VALUE",
                "i += 1",
                "i - Integer.MAX_VALUE + to",
                1,
            ),
            // This one wraps round, and then only the index ends it.
            15 => (
                Type::Int,
                "Integer.MIN_VALUE + to",
                "i > Integer.MIN_VALUE + (from & 1) && i < 0",
                "i -= 2",
                "i - Integer.MIN_VALUE",
                1,
            ),
            16 => (Type::Int, "from", "i < to", "i += (shift & 3) + 1", "i", 1),
            17 => (Type::Int, "from", "i < to - i", "i += 1", "i", 1),
            18 => (Type::Int, "from", "i < to", "i += 2 + (shift & 7)", "i", group),
            _ => (Type::Int, "from", "i < to", &*group_step, "i", group),
        };
        let made = Loop {
            label: label.into(),
            counter: Variable { name: "i".into(), ty },
            start: text(ty, start),
            test: text(Type::Boolean, test),
            step: step.into(),
            fuel: None,
            tests_last: test == "i < to" && self.percent(15),
            body: Vec::new(),
        };
        (made, index.into(), group)
    }

    fn kernel_statement(&mut self, kernel: &Kernel, depth: u32) -> Statement {
        match self.random.u8(..if depth > 0 { 15 } else { 10 }) {
            0..6 => {
                let element = self.element(kernel);
                let value = self.lane_value(kernel, promoted(element.ty), 2).cast(element.ty);
                Statement::assign(element, "=", value)
            }
            6..10 => self.reduction(kernel),
            10 => {
                let (element, key) = (self.element(kernel), self.random.i8(-9..90));
                let is_found = Expr::new(Type::Boolean, format!("@ == {key}"), [element]);
                let found = Statement::assign(kernel.totals[1].read(), "+=", text(Type::Int, &kernel.index));
                let leave =
                    Statement::JumpIf(Expr::leaf(Type::Boolean, "from > -99"), Jump::Break(kernel.label.clone()));
                Statement::If { condition: is_found, then: vec![found, leave], otherwise: vec![] }
            }
            11 => {
                let (element, condition) = (self.element(kernel), self.lane_test(kernel));
                let [then, otherwise] = [(); 2].map(|()| {
                    vec![Statement::assign(
                        element.clone(),
                        "=",
                        self.lane_value(kernel, promoted(element.ty), 1).cast(element.ty),
                    )]
                });
                Statement::If { condition, then, otherwise }
            }
            _ => {
                let (condition, then) = (self.lane_test(kernel), vec![self.kernel_statement(kernel, depth - 1)]);
                let otherwise =
                    self.percent(30).then(|| self.kernel_statement(kernel, depth - 1)).into_iter().collect();
                Statement::If { condition, then, otherwise }
            }
        }
    }

    fn reduction(&mut self, kernel: &Kernel) -> Statement {
        let total = self.pick(&kernel.totals).read();
        let patterns = if total.ty.is_integral() && self.percent(40) { INTEGER_REDUCTIONS } else { REDUCTIONS };
        let operands = [total.clone(), self.lane_value(kernel, total.ty, 1)];
        Statement::assign(total.clone(), "=", Expr::new(total.ty, self.pick(patterns), operands))
    }

    /// A number: an element, or a component of one.
    fn element(&mut self, kernel: &Kernel) -> Expr {
        let array = self.pick(&kernel.arrays);
        let element = self.element_in(&array, kernel);
        let Type::Value(name) = element.ty else { return element };
        let at = self.random.usize(..name.components().len());
        Expr::new(name.components()[at], format!("@.c{at}()"), [element])
    }

    fn element_in(&mut self, array: &Variable, kernel: &Kernel) -> Expr {
        let Kernel { index, lane, .. } = kernel;
        let index = match if self.percent(kernel.oddness) { self.random.u8(..12) } else { 12 } {
            0..3 => format!("{index} + {}", lane + self.pick(&[-4, -2, -1, 1, 1, 2, 4, 8])),
            3..6 => format!("{index} + shift + {lane}"),
            6 => format!("to - ({index} + {lane})"),
            7 => "from".into(),
            8 | 9 => format!("({index} + {lane}) * {} + {}", self.pick(&[2, 2, 3, 4]), self.random.u8(..3)),
            10 | 11 => format!("(int) {}[{index} + {lane}] & {}", kernel.arrays[2].name, self.pick(&[127, 255])),
            _ => format!("{index} + {lane}"),
        };
        Expr::leaf(element_of(array), format!("{}[{index}]", array.name))
    }

    fn lane_test(&mut self, kernel: &Kernel) -> Expr {
        let (ty, comparison) = (promoted(self.element(kernel).ty), self.pick(COMPARISONS));
        match self.random.u8(..12) {
            0 => Expr::leaf(
                Type::Boolean,
                format!("{} {comparison} {}", kernel.index, self.pick(&["from + 1", "to - 3", "12"])),
            ),
            1 => Expr::leaf(Type::Boolean, format!("shift {comparison} 0")),
            2 | 3 => Expr::new(
                Type::Boolean,
                self.pick(&["@ && @", "@ || @", "@ && !@"]),
                [self.lane_test(kernel), self.lane_test(kernel)],
            ),
            4 if ty == Type::Int => Expr::new(
                Type::Boolean,
                format!("Integer.compareUnsigned(@, @) {comparison} 0"),
                [self.lane_value(kernel, ty, 0), self.lane_value(kernel, ty, 0)],
            ),
            _ => Expr::new(
                Type::Boolean,
                format!("@ {comparison} @"),
                [self.lane_value(kernel, ty, 1), self.lane_value(kernel, ty, 0)],
            ),
        }
    }

    /// `ty` is a promoted type.
    fn lane_value(&mut self, kernel: &Kernel, ty: Type, depth: u32) -> Expr {
        match self.random.u8(if depth > 0 { 3..30 } else { 0..10 }) {
            0..7 => self.element(kernel).cast(ty),
            7 => self.pick(&kernel.scalars).read().cast(ty),
            8 => self.literal(ty),
            9 => Expr::leaf(Type::Int, format!("({})", kernel.index)).cast(ty),
            10 | 11 => {
                let operands =
                    [self.lane_test(kernel), self.lane_value(kernel, ty, depth - 1), self.lane_value(kernel, ty, 0)];
                Expr::new(ty, "@ ? @ : @", operands)
            }
            12 | 13 => {
                let through = self.pick(&Type::PRIMITIVES[1..]);
                self.lane_value(kernel, promoted(through), depth - 1).cast(through).cast(ty)
            }
            _ => {
                let pattern = if ty.is_integral() {
                    let count = if self.percent(25) { "shift".into() } else { self.shift_count().to_string() };
                    self.pick(INTEGER_PATTERNS)
                        .replace('#', &count)
                        .replace("(%)", &format!("({ty})"))
                        .replace('$', if ty == Type::Int { "Integer" } else { "Long" })
                } else {
                    self.pick(FLOATING_PATTERNS).replace('%', &ty.to_string())
                };
                let operands: Vec<_> = pattern.matches('@').map(|_| self.lane_value(kernel, ty, depth - 1)).collect();
                Expr::new(ty, pattern, operands)
            }
        }
    }

    fn kernel_call(&mut self, name: &str, kernel: &Kernel) -> Statement {
        let mut block = Vec::new();
        for array in &kernel.arrays {
            let (ty, range) = (element_of(array), self.pick(&[7, 201, 201, 70_001, i32::MAX]));
            let allocation = match ty {
                Type::Value(_) => {
                    format!("({ty}[]) array({ty}.of(0), {}, {LENGTH})", self.pick(&["0", "1", "3", "round / 60"]))
                }
                _ => format!("new {ty}[{LENGTH}]"),
            };
            block.push(Statement::Declare(array.clone(), text(array.ty, allocation)));
            let scale = if ty.is_floating() {
                self.pick(&["0.37", "1", "1e9"])
            } else if ty == Type::Long {
                self.pick(&["1", "0x123456789L"])
            } else {
                "1"
            };
            let spread = format!("((k * k * {} + round * 7919) % {range})", self.random.i32(..));
            let value = if ty.is_primitive() {
                let usual = Expr::leaf(Type::Double, format!("{spread} * {scale}")).cast(ty);
                Expr::new(ty, "(k + round) % 41 == 0 ? @ : @", [self.literal(ty), usual])
            } else {
                Expr::leaf(ty, format!("{ty}.of{spread}"))
            };
            block.push(Statement::Loop(Box::new(Loop {
                label: self.name("loop"),
                counter: Variable { name: "k".into(), ty: Type::Int },
                start: text(Type::Int, "0"),
                test: text(Type::Boolean, format!("k < {LENGTH}")),
                step: "k += 1".into(),
                fuel: None,
                tests_last: false,
                body: vec![Statement::assign(Expr::leaf(ty, format!("{}[k]", array.name)), "=", value)],
            })));
        }
        let mut arguments: Vec<_> = kernel.arrays.iter().map(Variable::read).collect();
        if self.percent(60) {
            arguments[1] =
                Expr::new(arguments[0].ty, "round % 3 == 0 ? @ : @", [arguments[0].clone(), arguments[1].clone()]);
        }
        arguments.extend(kernel.scalars.iter().map(|scalar| self.varying(scalar.ty)));
        let (trips, too_far) = (self.pick(&[20, 60, 220, 220]), self.rare_condition());
        let from = format!("{} ? round % 5 - 2 : 9 + round % 4", self.rare_condition());
        let to = format!("{too_far} ? {LENGTH} - 3 + round % 7 : 12 + round * 37 % {trips}");
        arguments.extend([from, to, "round * 5 % 17 - 8".into()].map(|source| text(Type::Int, source)));
        let call = Expr::new(Type::Int, format!("{name}({})", vec!["@"; arguments.len()].join(", ")), arguments);
        block.push(self.guarded(vec![Statement::Observe(call)]));
        block.extend(kernel.arrays.iter().map(|array| Statement::Observe(array.read())));
        self.guarded(block)
    }
}
