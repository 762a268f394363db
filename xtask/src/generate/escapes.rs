//! New objects that are linked, locked, merged and carried round loops, and that escape on some paths.

use super::Generator;
use crate::program::{Block, Expr, Loop, Modifier, Statement, Type};

impl Generator {
    pub(super) fn local_objects(&mut self) -> Option<Block> {
        self.try_spend(100)?;
        let mut block = Vec::new();
        let objects = [(); 2].map(|()| {
            let allocation = self.allocation(Type::BASE, 0);
            let (declaration, object) = self.declare(allocation);
            block.push(declaration);
            object
        });
        block.extend(self.uses_of(&objects, 2));
        // An observed object escapes, so most are seen only through a field.
        let seen = objects.map(|object| if self.percent(15) { object } else { self.field_of(&object, false) });
        block.extend(seen.map(Statement::Observe));
        Some(block)
    }

    /// The link to another object, or some primitive field.
    pub(super) fn field_of(&mut self, object: &Expr, is_link: bool) -> Expr {
        let fields = self.instance_fields.iter().filter(|(class, field)| {
            Type::Instance(*class) == Type::BASE
                && field.modifier != Some(Modifier::Final)
                && (field.variable.ty == Type::BASE) == is_link
        });
        let fields: Vec<_> =
            fields.map(|(_, field)| field.variable.clone()).filter(|it| is_link || it.ty.is_primitive()).collect();
        self.random
            .choice(fields)
            .map_or(object.clone(), |field| Expr::new(field.ty, format!("@.{}", field.name), [object.clone()]))
    }

    fn uses_of(&mut self, objects: &[Expr; 2], depth: u32) -> Block {
        self.scoped(|g| (0..g.random.u8(1..=4)).flat_map(|_| g.use_of(objects, depth).unwrap_or_default()).collect())
    }

    fn use_of(&mut self, objects: &[Expr; 2], depth: u32) -> Option<Block> {
        self.try_spend(25)?;
        let [one, other] = [(); 2].map(|()| self.pick(objects));
        Some(vec![match self.random.u8(..if depth > 0 { 14 } else { 9 }) {
            0 | 1 => {
                let field = self.field_of(&one, false);
                let value = if field.ty.is_primitive() { self.value(field.ty) } else { other };
                Statement::assign(field, "=", value)
            }
            2 => Statement::assign(self.field_of(&one, true), "=", other),
            3 => Statement::assign(one, "=", self.allocation(Type::BASE, 0)),
            4 => Statement::assign(one, "=", if self.percent(50) { self.field_of(&other, true) } else { other }),
            5 => Statement::Observe(self.field_of(&one, false)),
            6 => Statement::Observe(Expr::new(Type::Boolean, "@ == @", [self.field_of(&one, true), other])),
            7 => {
                let holder = self.heap_place(Type::BASE, 0, true)?;
                let seldom = Expr::new(Type::Boolean, "(@ & 15) == 3", [self.leaf(Type::Int)]);
                let condition = if self.percent(50) { self.rare_condition() } else { seldom };
                // The change comes through the heap, and must show through the local name.
                let field = self.field_of(&holder, false);
                let change = Statement::assign(field.clone(), "=", self.leaf(field.ty));
                Statement::If { condition, then: vec![Statement::assign(holder, "=", one), change], otherwise: vec![] }
            }
            8 => {
                return Some(self.scoped(|g| g.statements(1)))
                    .filter(|it| !it.iter().any(|it| matches!(it, Statement::Declare(..))));
            }
            9 | 10 => {
                let (condition, then) = (self.value(Type::Boolean), self.uses_of(objects, depth - 1));
                Statement::If {
                    condition,
                    then,
                    otherwise: if self.percent(50) { self.uses_of(objects, depth - 1) } else { vec![] },
                }
            }
            11 => Statement::Synchronized { lock: one, body: self.uses_of(objects, depth - 1) },
            _ => self.three_times(|g| g.uses_of(objects, depth - 1)),
        }])
    }

    fn three_times(&mut self, body: impl FnOnce(&mut Self) -> Block) -> Statement {
        let (label, counter) = (self.name("loop"), self.variable("i", Type::Int));
        self.method.frequency *= 3;
        let body = body(self);
        self.method.frequency /= 3;
        let (start, test) =
            (Expr::leaf(Type::Int, "0").pinned(), Expr::leaf(Type::Boolean, format!("{} < 3", counter.name)).pinned());
        let step = format!("{}++", counter.name);
        Statement::Loop(Box::new(Loop { label, counter, start, test, step, fuel: None, tests_last: false, body }))
    }

    /// Whether two boxes are the same depends on the cache, which both VMs size alike.
    pub(super) fn boxes(&mut self) -> Option<Block> {
        self.try_spend(120)?;
        let (ty, class) = self.pick(&[
            (Type::Int, "Integer"),
            (Type::Long, "Long"),
            (Type::Char, "Character"),
            (Type::Short, "Short"),
        ]);
        let boxed =
            |value: Expr| Expr::new(Type::Object, format!("(Object) {class}.valueOf(({ty}) (@ % 200))"), [value]);
        let unboxed = |object: &Expr| Expr::new(ty, format!("({ty}) ({class}) @"), [object.clone()]);
        let initial = self.leaf(ty);
        let (mut block, [one, other]) = (Vec::new(), [(); 2].map(|()| self.variable("box", Type::Object)));
        block.extend(
            [&one, &other].map(|variable| Statement::Declare(variable.clone(), boxed(initial.clone()).pinned())),
        );
        let (one, other) = (one.read().pinned(), other.read().pinned());
        let sum = Expr::new(Type::Long, "(long) @ + @", [unboxed(&one), self.leaf(ty)]);
        let update = vec![Statement::assign(one.clone(), "=", boxed(sum).pinned())];
        block.push(match self.percent(50) {
            true => self.three_times(|_| update),
            false => Statement::If { condition: self.value(Type::Boolean), then: update, otherwise: vec![] },
        });
        let same = Statement::Observe(Expr::new(Type::Boolean, "@ == @", [one.clone(), other]));
        let test = Statement::If { condition: self.rare_condition(), then: vec![same], otherwise: vec![] };
        // With value classes, boxes are the same whenever their values are.
        block.extend(self.value_names.is_empty().then_some(test));
        block.push(Statement::Observe(unboxed(&one)));
        Some(block)
    }
}
