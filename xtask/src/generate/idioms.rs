//! Runs of statements that one optimization looks for, and that chance would seldom put together.

use super::Generator;
use crate::program::{Block, Case, Expr, Statement, Type};

impl Generator {
    /// Stores of the pieces of a value, or of constants, to adjacent elements. Now and then one piece is out of place.
    pub(super) fn neighbouring_stores(&mut self) -> Option<Block> {
        let (element, bits) =
            self.pick(&[(&Type::Byte, 8), (&Type::Byte, 8), (&Type::Char, 16), (&Type::Short, 16), (&Type::Int, 32)]);
        let count = self.pick(&[2, 2, 3, 4, 4, 8]);
        self.try_spend(6 * count + 50)?;
        let source = self.pick(&[Type::Int, Type::Long]);
        let values = [self.leaf(Type::Array(element)), self.value(source), self.index(0)];
        let mut block = Vec::new();
        let [array, value, start] = values.map(|value| {
            let (declaration, read) = self.declare(value);
            block.push(declaration);
            read
        });
        let (is_reversed, are_constant, mut order) = (self.percent(40), self.percent(25), Vec::from_iter(0..count));
        if self.percent(20) {
            self.random.shuffle(&mut order);
        }
        let (first, mask) = (self.pick(&[0, 0, 8, 5]), if count == 8 { 0 } else { self.pick(&[3, 3, 7]) });
        for offset in order {
            let rank = if is_reversed { count - 1 - offset } else { offset } + u64::from(self.percent(3));
            let pattern = format!("@ {} {}", self.pick(&[">>", ">>>"]), first + rank * bits);
            let piece = if are_constant {
                self.literal(*element)
            } else {
                Expr::new(source, pattern, [value.clone()]).cast(*element)
            };
            let place = Expr::new(*element, format!("@[(@ & {mask}) + {offset}]"), [array.clone(), start.clone()]);
            block.push(Statement::assign(place.clone(), "=", piece));
            block.extend(self.percent(4).then_some(Statement::Observe(place)));
        }
        block.push(Statement::Observe(array));
        Some(block)
    }

    /// A variable that is constant on some paths into a merge, and is then perhaps stored, and tested and used.
    pub(super) fn merged_then_tested(&mut self) -> Option<Block> {
        self.try_spend(20)?;
        let (initial, condition) = (self.value(Type::Int), self.value(Type::Boolean));
        let (declaration, merged) = self.declare(initial);
        let key = self.random.i32(-1..5);
        let mut then = self.scoped(|g| g.statements(1));
        then.push(Statement::assign(merged.clone(), "=", Expr::leaf(Type::Int, key.to_string())));
        let first = Statement::If { condition: condition.clone(), then, otherwise: vec![] };
        let second = if self.percent(25) {
            let case =
                |key| Case { key: Some(key), body: self.scoped(|g| g.statements(1)), falls_through: self.percent(25) };
            Statement::Switch { selector: merged.clone(), cases: (-1..5).map(case).collect() }
        } else {
            let comparison =
                Expr::new(Type::Boolean, self.pick(&["@ < 0", "@ == 1", "@ >= 2", "(@ & 1) != 0"]), [merged.clone()]);
            let [then, otherwise] = [(); 2].map(|()| self.scoped(|g| g.statements(1)));
            Statement::If { condition: if self.percent(30) { condition } else { comparison }, then, otherwise }
        };
        let mut block = vec![declaration, first];
        for _ in 0..self.pick(&[0, 0, 1, 2]) {
            let store = self.heap_place(Type::Int, 0, true);
            block.extend(store.map(|place| Statement::assign(place, self.pick(&["=", "+="]), merged.clone())));
        }
        block.extend([second, Statement::Observe(merged)]);
        Some(block)
    }

    /// A load after a merge of paths that store there, perhaps twice, perhaps what is there already.
    pub(super) fn stores_on_both_paths(&mut self) -> Option<Block> {
        let ty = if self.percent(15) { Type::BASE } else { self.primitive_type() };
        let place = self.heap_place(ty, 0, true)?;
        self.try_spend(40)?;
        let [before, then, otherwise] = [(); 3].map(|()| {
            let store = |_| {
                let target = if self.percent(80) { place.clone() } else { self.possible_alias(place.clone()) };
                Statement::assign(target, "=", if self.percent(15) { place.clone() } else { self.leaf(ty) })
            };
            let mut stores: Block = (0..2).map(store).collect();
            stores.truncate(self.random.usize(..=2));
            stores
        });
        let branch = Statement::If { condition: self.expression(Type::Boolean, 1), then, otherwise };
        Some(before.into_iter().chain([branch, Statement::Observe(place)]).collect())
    }

    pub(super) fn quotient_and_remainder(&mut self) -> Block {
        self.spend(20);
        let (ty, class) = self.pick(&[(Type::Int, "Integer"), (Type::Long, "Long")]);
        let operands = [self.leaf(ty), self.leaf(ty)];
        let patterns = [
            "@ / @".into(),
            "@ % @".into(),
            format!("{class}.divideUnsigned(@, @)"),
            format!("{class}.remainderUnsigned(@, @)"),
        ];
        (0..3).map(|_| Statement::Observe(Expr::new(ty, self.pick(&patterns), operands.clone()))).collect()
    }
}
