//! Uses of the long-lived graph. Its objects grow old, so stores into them need the write barrier.

use super::{Generator, ROUNDS};
use crate::program::{Expr, KEPT_LENGTH, Loop, Statement, Type, Variable, Visitor};

impl Generator {
    pub(super) fn visitors(&mut self) -> Vec<Visitor> {
        let count = if self.has_graph { self.random.u8(..=3) } else { 0 };
        (0..count).map(|_| self.pick(&[Visitor::Platform, Visitor::Platform, Visitor::Virtual])).collect()
    }

    /// Leaves room for a short run of elements after it.
    fn kept_index(&mut self) -> Expr {
        let pattern = format!("(round * {} + @) & {}", self.pick(&[0, 1, 37, 1021]), KEPT_LENGTH / 2 - 1);
        Expr::new(Type::Int, pattern, [self.leaf(Type::Int)])
    }

    pub(super) fn kept_object(&mut self, ty: Type) -> Option<Expr> {
        (self.has_graph && ty == Type::BASE).then(|| Expr::new(ty, "kept[@]", [self.kept_index()]))
    }

    pub(super) fn graph_change(&mut self) -> Option<Statement> {
        let place = self.kept_object(Type::BASE)?;
        self.try_spend(40)?;
        let (pattern, operands) = match self.random.u8(..8) {
            0 => ("System.arraycopy(kept, @, kept, @, 40)", vec![self.kept_index(), self.kept_index()]),
            1 => {
                let (start, value) = (self.kept_index(), self.expression(Type::BASE, 1));
                ("java.util.Arrays.fill(kept, @, @ + 40, @)", vec![start.clone(), start, value])
            }
            2..5 => return Some(Statement::assign(place, "=", self.expression(Type::BASE, 1))),
            _ => return Some(Statement::assign(self.field_of(&place, true), "=", self.allocation(Type::BASE, 0))),
        };
        Some(Statement::Evaluate(Expr::new(Type::Void, pattern, operands).pinned()))
    }

    /// What the last round makes of the graph: each object, and the one that it links to.
    pub(super) fn graph_observation(&mut self) -> Option<Statement> {
        self.has_graph.then_some(())?;
        let object = Expr::leaf(Type::BASE, "kept[at]");
        let link = Expr::new(Type::BASE, "kept[at] == null ? null : @", [self.field_of(&object, true)]);
        Some(Statement::Loop(Box::new(Loop {
            label: self.name("loop"),
            counter: Variable { name: "at".into(), ty: Type::Int },
            start: Expr::leaf(Type::Int, "0").pinned(),
            test: Expr::leaf(Type::Boolean, format!("round == {} && at < kept.length", ROUNDS - 1)).pinned(),
            step: "at++".into(),
            fuel: None,
            tests_last: false,
            body: vec![Statement::Observe(object), Statement::Observe(link)],
        })))
    }
}
