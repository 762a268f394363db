//! Value objects: made, merged, compared, passed around, and kept in fields and arrays of every layout.
//!
//! A value never gets into a variable of type `Object`, where the other shapes would lock it or compare it by address.

use super::expressions::Request;
use super::{Generator, Shape};
use crate::program::{Block, Expr, Loop, MAX_LENGTH, Statement, Type, ValueName};

const VALUE_SHAPES: &[Shape<(ValueName, u32), Expr>] = &[
    (14, |g, (name, _)| Some(g.leaf(Type::Value(name)))),
    (10, |g, (name, depth)| Some(g.new_value(name, depth))),
    (8, |g, (name, depth)| g.load((Type::Value(name), depth))),
    (8, |g, (name, depth)| g.conditional((Type::Value(name), depth))),
    (6, |g, (name, depth)| g.call((Type::Value(name), depth))),
    (6, |g, (name, depth)| g.component((Type::Value(name), depth))),
    (10, Generator::value_element),
    (8, Generator::componentwise),
    (6, |g, (name, depth)| Some(g.of_two("@.mix(@)", name, Type::Value(name), depth))),
    (2, |g, (name, depth)| Some(g.of_one(format!("({name:?}) mask(@)"), name, depth))),
    (2, |g, (name, depth)| Some(g.of_one(format!("new {name:?}Cell().set(@).held"), name, depth))),
    (2, |g, (name, depth)| Some(g.of_one(format!("{name:?}Cell.SHARED.set(@).held"), name, depth))),
    (2, |_, (name, _)| Some(Expr::leaf(Type::Value(name), format!("{name:?}Cell.SHARED.held")))),
    (3, |g, (name, depth)| {
        let (ty, usual) = (Type::Value(name), g.expression(Type::Value(name), depth));
        let condition = if g.percent(70) { g.rare_condition() } else { g.leaf(Type::Boolean) };
        Some(Expr::new(ty, format!("@ ? ({ty}) null : @"), [condition, usual]))
    }),
];

impl Generator {
    pub(super) fn value_name(&mut self) -> Option<ValueName> {
        self.random.choice(&self.value_names).copied()
    }

    pub(super) fn value_object(&mut self, name: ValueName, depth: u32) -> Expr {
        self.spend(6);
        self.choose(VALUE_SHAPES, (name, depth))
    }

    pub(super) fn new_value(&mut self, name: ValueName, depth: u32) -> Expr {
        let parts: Vec<_> = name.components().iter().map(|&ty| self.expression(ty, depth)).collect();
        Expr::new(Type::Value(name), format!("new {name:?}({})", vec!["@"; parts.len()].join(", ")), parts)
    }

    /// The same arithmetic on each component of two values.
    fn componentwise(&mut self, (name, depth): (ValueName, u32)) -> Option<Expr> {
        const STEPS: [&str; 9] = [
            "(X + Y)",
            "(X - K)",
            "(X * Y)",
            "(X ^ Y)",
            "(X >> 3)",
            "(X >>> 1)",
            "(X << 2)",
            "((T) X >> 5)",
            "(Y & X)",
        ];
        name.components().iter().all(|ty| ty.is_integral()).then_some(())?;
        let formula = (0..=depth).fold("X".to_string(), |inner, _| self.pick(&STEPS).replace('X', &inner));
        let sources = [(); 2].map(|()| {
            let ty = Type::Value(name);
            self.load((ty, 0)).or_else(|| self.value_element((name, 0))).unwrap_or_else(|| self.leaf(ty))
        });
        self.spend(30);
        let mut operands = Vec::new();
        let mut part = |(index, ty): (usize, &Type)| {
            operands.extend(formula.matches(['X', 'Y']).map(|it| sources[usize::from(it == "Y")].clone()));
            let formula = formula.replace(['X', 'Y'], &format!("@.c{index}()")).replace('T', &ty.to_string());
            format!("({ty}) {}", formula.replace('K', &self.random.i16(1..).to_string()))
        };
        let parts: Vec<_> = name.components().iter().enumerate().map(&mut part).collect();
        Some(Expr::new(Type::Value(name), format!("new {name:?}({})", parts.join(", ")), operands))
    }

    /// Mostly of one layout, and in late rounds or by turns of others.
    pub(super) fn new_value_array(&mut self, name: ValueName) -> Expr {
        self.spend(6 * MAX_LENGTH);
        let usual = self.pick(&[0, 1, 2, 3, 3, 3]);
        let layout = match self.random.u8(..4) {
            0 => Expr::leaf(Type::Int, "round & 3"),
            1 => Expr::new(Type::Int, format!("@ ? round & 3 : {usual}"), [self.rare_condition()]),
            _ => Expr::leaf(Type::Int, usual.to_string()),
        };
        Expr::new(name.array(), format!("({name:?}[]) array({name:?}.of(@), @, 0)"), [self.leaf(Type::Int), layout])
    }

    fn of_one(&mut self, pattern: String, name: ValueName, depth: u32) -> Expr {
        Expr::new(Type::Value(name), pattern, [self.expression(Type::Value(name), depth)])
    }

    fn of_two(&mut self, pattern: &str, name: ValueName, ty: Type, depth: u32) -> Expr {
        Expr::new(ty, pattern, [(); 2].map(|()| self.expression(Type::Value(name), depth)))
    }

    fn value_element(&mut self, (name, depth): (ValueName, u32)) -> Option<Expr> {
        let array = self.named_value(name.array())?;
        let pattern = if self.percent(80) { "@[@]".into() } else { format!("({name:?}) element(@, @)") };
        Some(Expr::new(Type::Value(name), pattern, [array, self.index(depth)]))
    }

    pub(super) fn component(&mut self, (ty, depth): Request) -> Option<Expr> {
        let all = self.value_names.iter().flat_map(|&name| (0..).zip(name.components()).map(move |it| (name, it)));
        let (name, (index, _)) = self.random.choice(all.filter(|(_, (_, it))| **it == ty).collect::<Vec<_>>())?;
        Some(Expr::new(ty, format!("@.c{index}()"), [self.expression(Type::Value(name), depth)]))
    }

    pub(super) fn value_test(&mut self, (ty, depth): Request) -> Option<Expr> {
        let name = self.value_name().filter(|_| ty == Type::Boolean)?;
        self.spend(10);
        let of_one = |g: &mut Self, pattern| Expr::new(ty, pattern, [g.expression(Type::Value(name), depth)]);
        Some(match self.random.u8(..8) {
            0 => of_one(self, "keepsHash(@)"),
            1 | 2 => of_one(self, "@ == null"),
            3 => {
                let other = self.value_name()?;
                Expr::new(ty, "same(@, @)", [name, other].map(|it| self.expression(Type::Value(it), depth)))
            }
            4 => {
                let value = self.leaf(Type::Value(name));
                Expr::new(ty, "same(@, @.mix(@))", [value.clone(), value.clone(), value])
            }
            _ => self.of_two("same(@, @)", name, ty, depth),
        })
    }

    fn store_element(&mut self, name: ValueName, operands: [Expr; 3]) -> Statement {
        let pattern = if self.percent(80) { format!("{name:?}.store(@, @, @)") } else { "store(@, @, @)".into() };
        Statement::Evaluate(Expr::new(Type::Void, pattern, operands).pinned())
    }

    pub(super) fn value_array_statement(&mut self) -> Option<Block> {
        let name = self.value_name()?;
        let (array, ty) = (self.named_value(name.array())?, Type::Value(name));
        self.try_spend(30)?;
        Some(vec![match self.random.u8(..10) {
            0 => {
                let operands = [array, self.leaf(name.array()), self.leaf(Type::Int)];
                Statement::Evaluate(Expr::new(Type::Void, "copy(@, @, @ & 3)", operands).pinned())
            }
            1 => Statement::assign(self.assignable(array.ty, 0)?, "=", Expr::new(array.ty, "@.clone()", [array])),
            2..5 => return self.value_loop(name, array),
            _ => {
                let operands = [array, self.index(1), self.value(ty)];
                self.store_element(name, operands)
            }
        }])
    }

    /// Carries a value along an array, and stores it on the way.
    fn value_loop(&mut self, name: ValueName, array: Expr) -> Option<Block> {
        self.try_spend(40 * MAX_LENGTH)?;
        let (ty, label, counter) = (Type::Value(name), self.name("loop"), self.variable("i", Type::Int));
        let (row, initial) = (self.variable("row", array.ty), self.leaf(ty));
        let (declaration, carried) = self.declare(initial);
        let (elements, index) = (row.read().pinned(), counter.read());
        let element = Expr::new(ty, "@[@]", [elements.clone(), index.clone()]);
        let next = match self.random.u8(..3) {
            0 => Expr::new(ty, "@.mix(@)", [element, carried.clone()]),
            1 => Expr::new(ty, "(@ & 1) == 0 ? @ : @", [index.clone(), element, self.new_value(name, 0)]),
            _ => self.new_value(name, 0),
        };
        let target = if self.percent(60) { elements.clone() } else { self.leaf(array.ty) };
        let mut body = vec![
            Statement::assign(carried.clone(), "=", next),
            self.store_element(name, [target, index, carried.clone()]),
        ];
        self.random.shuffle(&mut body);
        let (start, step) = (Expr::leaf(Type::Int, "0").pinned(), format!("{}++", counter.name));
        let test = Expr::new(Type::Boolean, format!("{} < @.length", counter.name), [elements]).pinned();
        let walk = Loop { label, counter, start, test, step, fuel: None, tests_last: false, body };
        Some(vec![
            Statement::Declare(row, array),
            declaration,
            Statement::Loop(Box::new(walk)),
            Statement::Observe(carried),
        ])
    }
}
