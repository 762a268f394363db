//! Statements and blocks.

use super::{Generator, Local, Shape};
use crate::program::{Block, Case, Catch, Expr, Jump, MAX_LENGTH, Statement, Type};

const STATEMENT_SHAPES: &[Shape<(), Block>] = &[
    (24, |g, ()| g.assignment().map(|it| vec![it])),
    (8, |g, ()| Some(vec![g.declaration()])),
    (6, |g, ()| Some(vec![g.observation()])),
    (4, |g, ()| g.edge_test((Type::Boolean, 0)).map(|it| vec![Statement::Observe(it)])),
    (5, |g, ()| g.call_statement().map(|it| vec![it])),
    (9, |g, ()| g.aliased_accesses()),
    (1, |g, ()| g.bulk_operation().map(|it| vec![it])),
    (1, |g, ()| g.rotation()),
    (3, |g, ()| g.neighbouring_stores()),
    (4, |g, ()| g.merged_then_tested()),
    (7, |g, ()| g.local_objects()),
    (2, |g, ()| g.boxes()),
    (10, |g, ()| g.graph_change().map(|it| vec![it])),
    (14, |g, ()| g.value_array_statement()),
    (3, |g, ()| g.identity()),
    (2, |g, ()| g.case_values()),
    (1, |g, ()| g.caught_at_once()),
    (3, |g, ()| g.stores_on_both_paths()),
    (1, |g, ()| Some(g.quotient_and_remainder())),
    (4, |g, ()| g.jump().map(|it| vec![it])),
    (10, |g, ()| g.nested(Generator::branch)),
    (12, |g, ()| g.nested(Generator::short_loop)),
    (3, |g, ()| g.nested(Generator::switch)),
    (5, |g, ()| g.nested(Generator::try_statement)),
    (2, |g, ()| g.nested(Generator::synchronized)),
];

const MAX_NESTING: u32 = 4;
/// Making an exception, with its stack trace.
pub(super) const THROW_COST: u64 = 60;

/// None is a subclass of another, so handlers for them may come in any order.
const EXCEPTIONS: [&str; 7] = [
    "ArithmeticException",
    "IndexOutOfBoundsException",
    "NullPointerException",
    "ClassCastException",
    "NegativeArraySizeException",
    "ArrayStoreException",
    "IllegalStateException",
];

impl Generator {
    /// A block made of at least one shape and at most `most`, if the method has room for them.
    pub(super) fn block(&mut self, most: u32) -> Block {
        let count = self.random.u32(1..=most);
        self.scoped(|g| {
            let mut block = g.statement();
            block.extend(g.statements(count - 1));
            // A value that is never observed is a miscompilation that is never found.
            let declared =
                block.iter().filter_map(|it| if let Statement::Declare(local, _) = it { Some(local) } else { None });
            let observed: Vec<_> = declared.filter(|local| local.ty.is_primitive()).map(|local| local.read()).collect();
            block.extend(observed.into_iter().map(Statement::Observe));
            block
        })
    }

    pub(super) fn statements(&mut self, most: u32) -> Block {
        let mut block = Vec::new();
        for _ in 0..most {
            if self.method.statements_left > 0 && self.can_afford(1) {
                block.extend(self.statement());
            }
        }
        block
    }

    fn statement(&mut self) -> Block {
        self.method.statements_left = self.method.statements_left.saturating_sub(1);
        self.choose(STATEMENT_SHAPES, ())
    }

    fn nested(&mut self, make: fn(&mut Self) -> Option<Statement>) -> Option<Block> {
        (self.method.nesting < MAX_NESTING && self.method.statements_left > 0).then_some(())?;
        self.method.nesting += 1;
        let made = make(self);
        self.method.nesting -= 1;
        made.map(|statement| vec![statement])
    }

    pub(super) fn value(&mut self, ty: Type) -> Expr {
        let depth = self.random.u32(1..=3);
        self.expression(ty, depth)
    }

    pub(super) fn declare(&mut self, value: Expr) -> (Statement, Expr) {
        let variable = self.variable("v", value.ty);
        self.method.locals.push(Local { variable: variable.clone(), is_assignable: true });
        let read = variable.read();
        (Statement::Declare(variable, value), read)
    }

    pub(super) fn declaration(&mut self) -> Statement {
        let ty = self.any_type();
        let value = self.value(ty);
        self.declare(value).0
    }

    fn observation(&mut self) -> Statement {
        let ty = self.primitive_type();
        Statement::Observe(self.value(ty))
    }

    fn assignment(&mut self) -> Option<Statement> {
        let ty = self.any_type();
        let place = self.assignable(ty, 1)?;
        let operator = match ty {
            Type::Boolean => self.pick(&["=", "^=", "|=", "&="]),
            _ if ty.is_floating() => self.pick(&["=", "=", "+=", "-=", "*="]),
            _ if ty.is_integral() => {
                self.pick(&["=", "=", "=", "+=", "+=", "+=", "-=", "^=", "^=", "*=", "|=", ">>>="])
            }
            _ => "=",
        };
        let operand = if operator.starts_with(['+', '-']) && self.percent(20) { self.numeric_type() } else { ty };
        let value =
            if operand.is_primitive() && self.percent(10) { self.literal(operand) } else { self.value(operand) };
        Some(Statement::assign(place, operator, value))
    }

    fn call_statement(&mut self) -> Option<Statement> {
        let ty = self.random.choice(&self.callees)?.result;
        let call = self.call((ty, 1))?;
        Some(match self.assignable_local(ty) {
            Some(local) if self.percent(60) => Statement::assign(local, "=", call),
            _ if ty.is_primitive() => Statement::Observe(call),
            _ => Statement::Evaluate(call.pinned()),
        })
    }

    /// Accesses to one place, with a store to what may be the same place among them.
    fn aliased_accesses(&mut self) -> Option<Block> {
        let ty = if self.percent(15) { Type::BASE } else { self.primitive_type() };
        let ty = self.value_name().filter(|_| self.percent(40)).map_or(ty, Type::Value);
        // A static field has no alias.
        let place = self.heap_place(ty, 0, true).filter(|place| !place.operands.is_empty() || self.percent(25))?;
        let alias = self.possible_alias(place.clone());
        let mut block = Vec::new();
        if self.percent(40) {
            block.push(Statement::assign(place.clone(), "=", self.leaf(ty)));
        }
        let store = Statement::assign(alias, "=", self.expression(ty, 1));
        let (declaration, old_value) = self.declare(place.clone());
        block.push(declaration);
        block.push(if self.percent(30) {
            Statement::If { condition: self.expression(Type::Boolean, 1), then: vec![store], otherwise: vec![] }
        } else {
            store
        });
        self.spend(20);
        block.extend([Statement::Observe(old_value), Statement::Observe(place)]);
        Some(block)
    }

    /// Exchanges variables, which in a loop makes a cycle of phis.
    fn rotation(&mut self) -> Option<Block> {
        let ty = self.any_type();
        let (first, second) = (self.assignable_local(ty)?, self.assignable_local(ty)?);
        (first != second).then_some(())?;
        let (declaration, saved) = self.declare(first.clone());
        Some(vec![declaration, Statement::assign(first, "=", second.clone()), Statement::assign(second, "=", saved)])
    }

    fn bulk_operation(&mut self) -> Option<Statement> {
        self.try_spend(4 * MAX_LENGTH)?;
        let ty @ Type::Array(&element) = self.array_type() else { unreachable!() };
        let array = self.leaf(ty);
        let (pattern, operands) = match self.random.u8(..5) {
            0 => ("java.util.Arrays.fill(@, @)", vec![array, self.leaf(element)]),
            3 => ("System.arraycopy(@, 1, @, @ & 3, 3)", vec![array, self.leaf(ty), self.leaf(Type::Int)]),
            4 => {
                let copy = Expr::new(ty, "java.util.Arrays.copyOf(@, 8 + (@ & 7))", [array, self.leaf(Type::Int)]);
                return Some(Statement::assign(self.assignable(ty, 0)?, "=", copy));
            }
            1 => return Some(Statement::assign(self.assignable(ty, 0)?, "=", Expr::new(ty, "@.clone()", [array]))),
            _ => {
                let (from, to, count) = (self.leaf(Type::Int), self.leaf(Type::Int), self.leaf(Type::Int));
                ("System.arraycopy(@, @ & 3, @, @ & 3, (@ & 3) + 2)", vec![array, from, self.leaf(ty), to, count])
            }
        };
        Some(Statement::Evaluate(Expr::new(Type::Void, pattern, operands).pinned()))
    }

    fn jump(&mut self) -> Option<Statement> {
        let label = self.random.choice(&self.method.labels).cloned();
        let jump = match self.random.u8(..8) {
            0..3 => Jump::Break(label?),
            3..6 => Jump::Continue(label?),
            6 => Jump::Return(self.expression(self.method.result?, 1)),
            _ => Jump::Throw(self.pick(&EXCEPTIONS)),
        };
        // What leaves the method must be rare, or the code after it would hardly run.
        let is_rare = matches!(jump, Jump::Return(_) | Jump::Throw(_)) && self.percent(75);
        let mut condition = self.value(Type::Boolean);
        if is_rare {
            condition = Expr::new(Type::Boolean, "@ && @", [condition, self.rare_condition()]);
        }
        Some(Statement::JumpIf(condition, jump))
    }

    fn branch(&mut self) -> Option<Statement> {
        let condition = if self.percent(20) { self.rare_condition() } else { self.value(Type::Boolean) };
        let then = self.block(3);
        Some(Statement::If { condition, then, otherwise: if self.percent(50) { self.block(2) } else { vec![] } })
    }

    fn switch(&mut self) -> Option<Statement> {
        let value = self.value(Type::Int);
        let count = self.random.usize(1..=6);
        let (selector, mut keys): (_, Vec<_>) = if self.percent(70) {
            let first = self.pick(&[0, 0, 0, -3, 100, i32::MAX - 7, i32::MIN]);
            let keys = (0..count).map(|_| first + self.random.i32(0..8)).collect();
            (Expr::new(Type::Int, format!("(@ & 7) + {first}"), [value]), keys)
        } else {
            (value, (0..count).map(|_| self.integer(32) as i32).collect())
        };
        keys.sort_unstable();
        keys.dedup();
        let mut keys: Vec<_> = keys.into_iter().map(Some).chain(self.percent(70).then_some(None)).collect();
        self.random.shuffle(&mut keys);
        let case = |key| {
            let body = if self.percent(80) { self.block(1) } else { vec![] };
            Case { key, body, falls_through: self.percent(25) }
        };
        Some(Statement::Switch { selector, cases: keys.into_iter().map(case).collect() })
    }

    fn try_statement(&mut self) -> Option<Statement> {
        self.try_spend(THROW_COST)?;
        let mut body = self.block(3);
        let mut classes = self.random.choose_multiple(EXCEPTIONS, 2);
        classes.truncate(self.random.usize(..=2));
        if self.percent(60) {
            let position = self.random.usize(..=body.len());
            body.insert(position, self.likely_failure());
        }
        classes.extend(self.percent(80).then_some("RuntimeException"));
        let catch =
            |class| Catch { class, name: self.name("e"), body: if self.percent(50) { self.block(2) } else { vec![] } };
        let catches: Vec<_> = classes.into_iter().map(catch).collect();
        let finally = if catches.is_empty() || self.percent(25) { self.block(2) } else { vec![] };
        Some(Statement::Try { body, catches, finally })
    }

    /// A statement that throws often enough for the profile to show it.
    fn likely_failure(&mut self) -> Statement {
        let value = self.expression(Type::Int, 1);
        let array = Type::Array(&Type::Int);
        Statement::Observe(match self.random.u8(..5) {
            0 => Expr::new(Type::Int, "@ / (@ & 3)", [self.leaf(Type::Int), value]),
            1 => Expr::new(Type::Int, "@[@ % 12]", [self.leaf(array), value]),
            2 => Expr::new(Type::Long, "((Left) (Object) @).state()", [self.leaf(Type::BASE)]),
            3 => {
                // Without the cast, javac crashes when the condition is constant.
                let null = Expr::leaf(array, format!("({array}) null"));
                Expr::new(Type::Int, "((@ & 3) == 1 ? @ : @).length", [value, null, self.leaf(array)])
            }
            _ => return Statement::JumpIf(self.expression(Type::Boolean, 1), Jump::Throw(self.pick(&EXCEPTIONS))),
        })
    }

    fn synchronized(&mut self) -> Option<Statement> {
        self.spend(10);
        let ty = self.object_type();
        let (lock, mut body) = (self.expression(ty, 1), self.block(3));
        if self.percent(30) {
            body = vec![Statement::Synchronized { lock: self.leaf(ty), body }];
        }
        Some(Statement::Synchronized { lock, body })
    }
}
