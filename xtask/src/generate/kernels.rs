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
struct Kernel {
    arrays: Vec<Variable>,
    totals: Vec<Variable>,
    scalars: Vec<Variable>,
    /// The counter as an `int` from `from` to `to`.
    index: String,
    /// Added to every index, in a body that is unrolled by hand.
    lane: i32,
    /// The share of accesses that are not at the plain index.
    oddness: u32,
    label: String,
}

fn promoted(ty: Type) -> Type {
    if matches!(ty, Type::Byte | Type::Short | Type::Char) { Type::Int } else { ty }
}

fn element_of(array: &Variable) -> Type {
    if let Type::Array(element) = array.ty { *element } else { unreachable!("a kernel's arrays are arrays") }
}

fn text(ty: Type, source: impl Into<String>) -> Expr {
    Expr::leaf(ty, source).pinned()
}

impl Generator {
    /// The method, and the driver's statement that calls it.
    pub(super) fn kernel(&mut self) -> (Method, Statement) {
        self.method = MethodState::default();
        let [main, other] = [(); 2].map(|()| &Type::PRIMITIVES[self.random.usize(1..8)]);
        let other = if self.percent(60) { main } else { other };
        let arrays: Vec<_> = [main, main, other].map(|element| self.variable("a", Type::Array(element))).into();
        let totals = [promoted(*main), self.pick(&[Type::Int, Type::Long])].map(|ty| self.variable("total", ty));
        let scalars = [Type::Int, *main, *other].map(|ty| self.variable("p", ty));
        let ranges = ["from", "to", "shift"].map(|name| Variable { name: name.into(), ty: Type::Int });

        let mut body: Block =
            totals.iter().map(|total| Statement::Declare(total.clone(), scalars[1].read().cast(total.ty))).collect();
        let (mut made, index, group) = self.kernel_header();
        let oddness = self.pick(&[0, 15, 50]);
        let mut kernel = Kernel {
            arrays,
            totals: totals.into(),
            scalars: scalars.into(),
            index,
            lane: 0,
            oddness,
            label: made.label.clone(),
        };
        let seed = self.random.u64(..);
        for lane in 0..group {
            (kernel.lane, self.random) = (lane, fastrand::Rng::with_seed(seed));
            for _ in 0..self.pick(&[1, 1, 1, 2, 3]) {
                made.body.push(self.kernel_statement(&kernel, 2));
            }
        }
        body.push(Statement::Loop(Box::new(made)));
        body.extend(kernel.totals.iter().map(|total| Statement::Observe(total.read())));

        let parameters = [&kernel.arrays[..], &kernel.scalars, &ranges].concat();
        let method = Method {
            name: self.name("kernel"),
            is_synchronized: false,
            parameters,
            body,
            result: Some(Expr::leaf(Type::Int, "0")),
        };
        let call = self.kernel_call(&method.name, &kernel);
        (method, call)
    }

    /// A loop without a body, the index that it gives, and how many elements an iteration is to do.
    fn kernel_header(&mut self) -> (Loop, String, i32) {
        let group = self.pick(&[2, 2, 4]);
        let (ty, start, test, step, index, group) = match self.random.u8(..20) {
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
            _ => (Type::Int, "from", "i < to", if group == 2 { "i += 2" } else { "i += 4" }, "i", group),
        };
        let made = Loop {
            label: self.name("loop"),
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
            6..10 => {
                let total = self.pick(&kernel.totals).read();
                let patterns = if total.ty.is_integral() && self.percent(40) { INTEGER_REDUCTIONS } else { REDUCTIONS };
                let operands = [total.clone(), self.lane_value(kernel, total.ty, 1)];
                Statement::assign(total.clone(), "=", Expr::new(total.ty, self.pick(patterns), operands))
            }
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

    fn element(&mut self, kernel: &Kernel) -> Expr {
        let (array, Kernel { index, lane, .. }) = (self.pick(&kernel.arrays), kernel);
        let index = match if self.percent(kernel.oddness) { self.random.u8(..8) } else { 8 } {
            0..3 => format!("{index} + {}", lane + self.pick(&[-4, -2, -1, 1, 1, 2, 4, 8])),
            3..6 => format!("{index} + shift + {lane}"),
            6 => format!("to - ({index} + {lane})"),
            7 => "from".into(),
            _ => format!("{index} + {lane}"),
        };
        Expr::leaf(element_of(&array), format!("{}[{index}]", array.name))
    }

    fn lane_test(&mut self, kernel: &Kernel) -> Expr {
        let (ty, comparison) = (promoted(element_of(&self.pick(&kernel.arrays))), self.pick(COMPARISONS));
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
            block.push(Statement::Declare(array.clone(), text(array.ty, format!("new {ty}[{LENGTH}]"))));
            let scale = if ty.is_floating() {
                self.pick(&["0.37", "1", "1e9"])
            } else if ty == Type::Long {
                self.pick(&["1", "0x123456789L"])
            } else {
                "1"
            };
            let usual = Expr::leaf(
                Type::Double,
                format!("((k * k * {} + round * 7919) % {range}) * {scale}", self.random.i32(..)),
            )
            .cast(ty);
            let value = Expr::new(ty, "(k + round) % 41 == 0 ? @ : @", [self.literal(ty), usual]);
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
