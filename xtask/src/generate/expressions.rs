//! Expressions of primitive type, and the shapes that every type shares.

use super::operators::*;
use super::{Callee, Generator, Shape};
use crate::program::{ClassName, Expr, Type};

/// The type wanted, and how deep the operands may be.
pub(super) type Request = (Type, u32);

const PRIMITIVE_SHAPES: &[Shape<Request, Expr>] = &[
    (14, Generator::arithmetic),
    (8, Generator::bitwise),
    (5, Generator::shift),
    (4, Generator::division),
    (12, Generator::idiom),
    (8, Generator::conversion),
    (6, Generator::function),
    (40, Generator::comparison),
    (15, Generator::edge_test),
    (10, Generator::reference_test),
    (12, Generator::value_test),
    (12, Generator::component),
    (4, Generator::conditional),
    (16, Generator::load),
    (8, Generator::call),
    (2, Generator::lambda_call),
    (1, Generator::concatenation),
    (1, Generator::type_switch),
    (2, Generator::recursion),
    (2, Generator::nested_assignment),
    (1, Generator::array_length),
    (7, Generator::seen_value),
    (6, |g, (ty, _)| Some(g.leaf(ty))),
];

/// The most that an expression may cost if it is to be used again.
const REPEAT_COST: u64 = 12;

pub(super) fn is_promoted(ty: Type) -> bool {
    matches!(ty, Type::Int | Type::Long | Type::Float | Type::Double)
}

impl Generator {
    pub(super) fn expression(&mut self, ty: Type, depth: u32) -> Expr {
        let cost_before = self.method.cost;
        self.spend(1);
        if depth == 0 {
            return self.leaf(ty);
        }
        let request = (ty, self.random.u32(depth / 2..depth));
        let made = if ty.is_primitive() { self.choose(PRIMITIVE_SHAPES, request) } else { self.reference(request) };
        if self.method.cost - cost_before <= REPEAT_COST * self.method.frequency && !made.operands.is_empty() {
            self.method.seen_values.push(made.clone());
        }
        made
    }

    pub(super) fn leaf(&mut self, ty: Type) -> Expr {
        if ty.is_primitive() && self.percent(15) {
            return self.literal(ty);
        }
        match self.named_value(ty) {
            Some(value) => value,
            None if ty == Type::Boolean => self.comparison((ty, 0)).expect("the type is boolean"),
            None if ty.is_primitive() => self.named_value(Type::Int).unwrap_or(Expr::leaf(Type::Int, "round")).cast(ty),
            None => self.allocation(ty, 0),
        }
    }

    /// A second operand, which is often a constant.
    fn right_operand(&mut self, ty: Type, depth: u32) -> Expr {
        if self.percent(35) { self.literal(ty) } else { self.expression(ty, depth) }
    }

    fn operator(&mut self, patterns: &[&str], (ty, depth): Request) -> Expr {
        let pattern = self.pick(patterns);
        let mut operands = vec![self.expression(ty, depth)];
        operands.extend(pattern.starts_with('@').then(|| self.right_operand(ty, depth)));
        if self.percent(20) {
            operands.reverse();
        }
        Expr::new(ty, pattern, operands)
    }

    fn arithmetic(&mut self, request: Request) -> Option<Expr> {
        is_promoted(request.0).then(|| self.operator(ARITHMETIC, request))
    }

    fn bitwise(&mut self, request: Request) -> Option<Expr> {
        matches!(request.0, Type::Int | Type::Long).then(|| self.operator(BITWISE, request))
    }

    fn shift(&mut self, (ty, depth): Request) -> Option<Expr> {
        matches!(ty, Type::Int | Type::Long).then(|| {
            let value = self.expression(ty, depth);
            let count = if self.percent(65) { self.shift_count() } else { self.expression(Type::Int, depth) };
            Expr::new(ty, self.pick(SHIFTS), [value, count])
        })
    }

    fn division(&mut self, (ty, depth): Request) -> Option<Expr> {
        is_promoted(ty).then(|| {
            let operands = [self.expression(ty, depth), self.divisor(ty, depth)];
            Expr::new(ty, self.pick(&["@ / @", "@ % @"]), operands)
        })
    }

    /// A value that is seldom an integer zero.
    pub(super) fn divisor(&mut self, ty: Type, depth: u32) -> Expr {
        let divisor = if self.percent(55) { self.literal(ty) } else { self.expression(ty, depth) };
        let is_safe = divisor.pattern.trim_end_matches('L').parse().is_ok_and(|constant: i64| constant != 0);
        if ty.is_floating() || is_safe || self.percent(8) { divisor } else { Expr::new(ty, "@ | 1", [divisor]) }
    }

    fn idiom(&mut self, (ty, depth): Request) -> Option<Expr> {
        is_promoted(ty).then_some(())?;
        let idiom =
            if ty.is_integral() && self.percent(55) { self.pick(INTEGER_IDIOMS) } else { self.pick(NUMERIC_IDIOMS) };
        // Only a leaf is repeated, so that no call is made more often than was paid for.
        let value = |g: &mut Self, letter| g.expression(ty, if idiom.matches(letter).count() == 1 { depth } else { 0 });
        let (x, y) = (value(self, 'x'), value(self, 'y'));
        let operands = [x, y, self.literal(ty), self.literal(ty), self.shift_count(), self.shift_count()];
        let (mut pattern, mut used) = (String::new(), Vec::new());
        for word in idiom.split_inclusive(|c: char| !c.is_alphabetic()) {
            let letters = word.trim_end_matches(|c: char| !c.is_alphabetic());
            match ["x", "y", "c", "d", "s", "t"].iter().position(|&letter| letter == letters) {
                Some(index) => {
                    pattern.extend(["@", &word[1..]]);
                    used.push(operands[index].clone());
                }
                None => pattern.push_str(word),
            }
        }
        self.spend(used.len() as u64);
        Some(Expr::new(ty, pattern, used))
    }

    fn conversion(&mut self, (ty, depth): Request) -> Option<Expr> {
        let from = if self.percent(40) { self.pick(&Type::PRIMITIVES[1..]) } else { self.numeric_type() };
        (ty != Type::Boolean && from != ty).then(|| self.expression(from, depth + 1).cast(ty))
    }

    fn function(&mut self, (ty, depth): Request) -> Option<Expr> {
        let &(pattern, parameters) = self.random.choice(functions(ty))?;
        self.spend(4);
        let operands: Vec<_> = parameters.iter().map(|&parameter| self.expression(parameter, depth)).collect();
        Some(Expr::new(ty, pattern, operands))
    }

    fn comparison(&mut self, (ty, depth): Request) -> Option<Expr> {
        (ty == Type::Boolean).then_some(())?;
        if self.percent(12) {
            return Some(self.rare_condition());
        }
        // A test of the same operands as an earlier one may follow from it.
        let is_comparison = |seen: &&Expr| COMPARISONS.iter().any(|it| seen.pattern == format!("@ {it} @"));
        let earlier =
            self.method.seen_values.iter().filter(is_comparison).filter(|seen| seen.operands[0].ty.is_primitive());
        let earlier = earlier.cloned().collect();
        let operands = match self.pick_recent(earlier).filter(|_| self.percent(30)) {
            Some(Expr { mut operands, .. }) => {
                self.spend(REPEAT_COST);
                match self.random.u8(..4) {
                    0 => operands.reverse(),
                    1 => operands[1] = self.literal(operands[1].ty),
                    _ => {}
                }
                operands
            }
            None => {
                let compared = self.numeric_type();
                vec![self.expression(compared, depth), self.right_operand(compared, depth)]
            }
        };
        Some(Expr::new(ty, format!("@ {} @", self.pick(COMPARISONS)), operands))
    }

    pub(super) fn conditional(&mut self, (ty, depth): Request) -> Option<Expr> {
        let operands =
            [self.expression(Type::Boolean, depth.max(1)), self.expression(ty, depth), self.expression(ty, depth)];
        Some(Expr::new(ty, "@ ? @ : @", operands))
    }

    pub(super) fn call(&mut self, (ty, depth): Request) -> Option<Expr> {
        let candidates = self.callees.iter().filter(|callee| callee.result == ty && self.can_afford(callee.cost));
        let callee = self.random.choice(candidates.cloned().collect::<Vec<_>>())?;
        Some(self.call_of(&callee, |g, parameter| g.expression(parameter, depth)))
    }

    pub(super) fn call_of(&mut self, callee: &Callee, mut argument: impl FnMut(&mut Self, Type) -> Expr) -> Expr {
        self.spend(callee.cost);
        let receiver = callee.is_virtual.then(|| Type::Instance(self.pick(&[ClassName::Shape, ClassName::Base])));
        let operands: Vec<_> = receiver.iter().chain(&callee.parameters).map(|&ty| argument(self, ty)).collect();
        let holes = vec!["@"; callee.parameters.len()].join(", ");
        Expr::new(
            callee.result,
            format!("{}{}({holes})", if callee.is_virtual { "@." } else { "" }, callee.name),
            operands,
        )
    }

    /// A side effect while other operands wait on the stack.
    fn nested_assignment(&mut self, (ty, depth): Request) -> Option<Expr> {
        let place = self.assignable(ty, depth)?.pinned();
        Some(if ty != Type::Boolean && self.percent(50) {
            Expr::new(ty, self.pick(&["@++", "@--", "++@"]), [place])
        } else {
            Expr::new(ty, "@ = @", [place, self.expression(ty, depth)])
        })
    }

    fn array_length(&mut self, (ty, depth): Request) -> Option<Expr> {
        let array = self.array_type();
        (ty == Type::Int).then(|| Expr::new(ty, "@.length", [self.expression(array, depth)]))
    }

    pub(super) fn seen_value(&mut self, (ty, _): Request) -> Option<Expr> {
        let seen = self.pick_recent(self.method.seen_values.iter().filter(|seen| seen.ty == ty).cloned().collect())?;
        self.spend(REPEAT_COST);
        Some(seen)
    }
}
