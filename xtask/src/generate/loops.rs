//! Loops, with odd strides and with limits at the edges of their counter's type.

use super::operators::COMPARISONS;
use super::{Generator, Local};
use crate::program::{Expr, Loop, MAX_LENGTH, Statement, Type, USUAL_LENGTH, Variable};

/// A loop is made only if the budget has this much for each trip.
const LEAST_TRIP_COST: u64 = 20;

struct Header {
    counter: Variable,
    start: Expr,
    /// Its first operand is the counter.
    test: Expr,
    step: String,
    fuel: Option<u64>,
}

fn test(counter: &Variable, comparison: &str, limit: Expr) -> Expr {
    Expr::new(Type::Boolean, format!("{} {comparison} @", counter.name), [limit]).pinned()
}

impl Generator {
    pub(super) fn short_loop(&mut self) -> Option<Statement> {
        let kind = self.random.u8(..10);
        let trips = if kind < 3 { MAX_LENGTH } else { self.pick(&[1, 2, 3, 4, 5, 5, 7, 7, 9, 9, 17, 33]) };
        self.can_afford(trips * LEAST_TRIP_COST).then_some(())?;
        Some(self.loop_with(trips, |g| match kind {
            0..3 => g.array_header(),
            3..8 => g.counted_header(trips),
            _ => g.unruly_header(trips),
        }))
    }

    /// A loop that gets hot in a single call.
    pub(super) fn long_loop(&mut self) -> Statement {
        let trips = self.random.u64(700..2500);
        self.loop_with(trips, |g| g.counted_header(trips))
    }

    fn loop_with(&mut self, trips: u64, header: impl FnOnce(&mut Self) -> Header) -> Statement {
        let frequency = self.method.frequency;
        // The test runs once more than the body, and so may the body of a loop that tests last.
        self.method.frequency *= trips + 1;
        let made = self.scoped(|g| {
            let Header { counter, start, test, step, fuel } = header(g);
            let label = g.name("loop");
            g.method.labels.push(label.clone());
            g.method.locals.push(Local { variable: counter.clone(), is_assignable: false });
            let (tests_last, body) = (g.percent(15), g.block(4));
            Loop { label, counter, start, test, step, fuel, tests_last, body }
        });
        self.method.frequency = frequency;
        Statement::Loop(Box::new(made))
    }

    /// A counter that serves as an index. Now and then it runs one too far.
    fn array_header(&mut self) -> Header {
        let counter = self.variable("index", Type::Int);
        let array = self.array_type();
        let length = match self.random.u8(..4) {
            0 | 1 => Expr::new(Type::Int, "@.length", [self.leaf(array)]),
            2 => Expr::leaf(Type::Int, (USUAL_LENGTH - self.random.u64(..2)).to_string()),
            _ => Expr::new(Type::Int, format!("@ & {}", USUAL_LENGTH - 1), [self.leaf(Type::Int)]),
        };
        let end = Expr::new(Type::Int, "@ - 1", [length.clone().pinned()]).pinned();
        let low = Expr::leaf(Type::Int, self.pick(&["0", "0", "1", "2"])).pinned();
        let stride = self.pick(&[1, 1, 1, 2, 3]);
        let (start, test, operator) = match self.random.u8(..20) {
            0..9 => (low, test(&counter, "<", length.pinned()), "+="),
            9 => (low, test(&counter, "<=", length.pinned()), "+="),
            10..14 => (low, test(&counter, self.pick(&["<", "<="]), end), "+="),
            _ => (end, test(&counter, self.pick(&[">", ">="]), low), "-="),
        };
        Header { step: format!("{} {operator} {stride}", counter.name), counter, start, test, fuel: None }
    }

    /// At most `trips` trips, with no overflow, although the counter may come as close to one as it can.
    fn counted_header(&mut self, trips: u64) -> Header {
        let (ty, bits) = match self.random.u8(..10) {
            0..2 => (Type::Long, 64),
            2 if trips < 100 => (Type::Short, 16),
            _ => (Type::Int, 32),
        };
        let counter = self.variable("i", ty);
        let stride: i128 = self.pick(&[1, 1, 1, 1, 2, 3, 4, 7, 13, 255, if bits > 16 { 65_537 } else { 5 }]);
        let span = stride * i128::from(trips) - self.random.i128(1..=stride);
        // Each bound may move towards the other by the bits of this mask.
        let mask: i128 = self.pick(&[1, 3, 7]);
        let room = stride + mask;
        let (least, most) = (-(1i128 << (bits - 1)), (1i128 << (bits - 1)) - 1);
        let is_upward = self.percent(65);
        let (margin_below, margin_above) = if is_upward { (0, stride) } else { (stride, 0) };
        let low = match self.random.u8(..8) {
            0 => least + margin_below,
            1 => most - margin_above - span,
            2 => -span / 2,
            _ => self.random.i128(-2..=2),
        };
        let mut bound = |constant: i128, sign: &str| {
            let literal = format!("{constant}{}", if ty == Type::Long { "L" } else { "" });
            let has_room = (least + room..=most - room).contains(&constant) || span >= room;
            let pattern = if ty == Type::Short { "(short) (# (@ & $))" } else { "# (@ & $)" };
            let pattern = pattern.replace('#', &format!("{literal} {sign}")).replace('$', &mask.to_string());
            let varies = has_room && self.percent(if span > 2 * mask { 50 } else { 15 });
            if varies { Expr::new(ty, pattern, [self.leaf(Type::Int)]) } else { Expr::leaf(ty, literal) }.pinned()
        };
        let (low, high) = (bound(low, "+"), bound(low + span, "-"));
        let (start, test, operator) = if is_upward {
            (low, test(&counter, self.pick(&["<", "<", "<="]), high), "+=")
        } else {
            (high, test(&counter, self.pick(&[">", ">="]), low), "-=")
        };
        Header { step: format!("{} {operator} {stride}", counter.name), counter, start, test, fuel: None }
    }

    /// Any start, limit and step. The counter may wrap around, and only the fuel is sure to end the loop.
    fn unruly_header(&mut self, trips: u64) -> Header {
        let ty = self.numeric_type();
        let counter = self.variable("i", ty);
        let (start, limit) = (self.expression(ty, 1), self.expression(ty, 1));
        let step = match self.random.u8(..6) {
            0 => "*= 3".into(),
            1 if ty.is_integral() => self.pick(&[">>= 1", "<<= 1", ">>>= 3"]).into(),
            2 | 3 => self.pick(&["+= 1", "-= 1"]).into(),
            _ => format!("+= {}", self.literal(ty)),
        };
        let test = test(&counter, self.pick(COMPARISONS), limit);
        Header { step: format!("{} {step}", counter.name), counter, start, test, fuel: Some(trips) }
    }
}
