//! Expressions that make, convert or test objects and arrays.

use super::expressions::Request;
use super::{Generator, Shape};
use crate::program::{ClassName, Expr, MAX_LENGTH, Type, USUAL_LENGTH};

const REFERENCE_SHAPES: &[Shape<Request, Expr>] = &[
    (20, |g, (ty, _)| Some(g.leaf(ty))),
    (5, |g, (ty, depth)| Some(g.allocation(ty, depth))),
    (8, Generator::load),
    (8, |g, (ty, _)| g.kept_object(ty)),
    (3, Generator::conditional),
    (4, Generator::call),
    (2, Generator::downcast),
    (3, Generator::component),
    (2, Generator::seen_value),
    (2, |g, (ty, depth)| {
        let usual = g.expression(ty, depth);
        Some(g.with_surprise(usual))
    }),
];

impl Generator {
    pub(super) fn reference(&mut self, request: Request) -> Expr {
        match request {
            (Type::Value(name), depth) => self.value_object(name, depth),
            _ => self.choose(REFERENCE_SHAPES, request),
        }
    }

    pub(super) fn allocation(&mut self, ty: Type, depth: u32) -> Expr {
        self.spend(20);
        match ty {
            Type::Value(name) => self.new_value(name, depth),
            Type::Array(&Type::Value(name)) => self.new_value_array(name),
            Type::Array(element) => self.new_array(element, depth),
            Type::Object if self.percent(25) => {
                let array = self.array_type();
                Expr { ty, ..self.allocation(array, depth) }
            }
            _ => {
                use ClassName::*;
                let classes =
                    [Base, Base, Left, Left, Right, Other].into_iter().filter(|&it| Type::Instance(it).fits(ty));
                let class = self.pick(&classes.collect::<Vec<_>>());
                Expr::new(ty, format!("new {class:?}(@)"), [self.expression(Type::Int, depth)])
            }
        }
    }

    fn new_array(&mut self, element: &'static Type, depth: u32) -> Expr {
        let ty = Type::Array(element);
        let length = format!("{USUAL_LENGTH} + (@ & {})", MAX_LENGTH - USUAL_LENGTH);
        match element {
            Type::Array(inner) => {
                Expr::new(ty, format!("new {inner}[{USUAL_LENGTH}][{length}]"), [self.leaf(Type::Int)])
            }
            Type::Instance(_) => {
                let operands = [self.leaf(Type::Int), self.leaf(*element), self.leaf(*element)];
                self.spend(4 * MAX_LENGTH);
                Expr::new(ty, format!("fill(new Base[{length}], @, @)"), operands)
            }
            _ => match self.random.u8(..4) {
                0 => Expr::leaf(ty, ty.plain_value()),
                1 => Expr::new(ty, format!("new {element}[{length}]"), [self.expression(Type::Int, depth)]),
                _ => {
                    let values: Vec<_> = (0..USUAL_LENGTH).map(|_| self.leaf(*element)).collect();
                    Expr::new(ty, format!("new {ty} {{{}}}", vec!["@"; values.len()].join(", ")), values)
                }
            },
        }
    }

    /// `usual` during the warm-up, and later sometimes a value that the profile has not seen.
    pub(super) fn with_surprise(&mut self, usual: Expr) -> Expr {
        let ty = usual.ty;
        let surprise = match ty {
            _ if self.percent(20) => Expr::leaf(ty, format!("({ty}) null")),
            Type::Array(Type::Instance(_)) => Expr::leaf(ty, "fill(new Left[8], new Left(1), new Left(2))"),
            Type::Array(element) if element.is_primitive() => {
                Expr::new(ty, format!("new {element}[@ % {USUAL_LENGTH}]"), [self.leaf(Type::Int)])
            }
            _ if Type::Instance(ClassName::Late).fits(ty) && self.percent(50) => {
                Expr::new(ty, format!("({ty}) Late.make(@)"), [self.leaf(Type::Int)])
            }
            _ => self.allocation(ty, 0),
        };
        Expr::new(ty, "@ ? @ : @", [self.rare_condition(), surprise, usual])
    }

    fn downcast(&mut self, (ty, depth): Request) -> Option<Expr> {
        let value = self.named_value(Type::Object).filter(|_| ty != Type::Object)?;
        let fallback = self.expression(ty, depth);
        Some(match self.random.u8(..4) {
            0 => Expr::new(ty, format!("({ty}) (Object) (@ ? @ : @)"), [self.rare_condition(), value, fallback]),
            _ => Expr::new(
                ty,
                format!("(Object) @ instanceof {ty} ? ({ty}) (Object) @ : @"),
                [value.clone(), value, fallback],
            ),
        })
    }

    pub(super) fn reference_test(&mut self, (ty, depth): Request) -> Option<Expr> {
        (ty == Type::Boolean).then_some(())?;
        let tested = if self.percent(15) { self.array_type() } else { self.object_type() };
        let value = self.expression(tested, depth);
        let class = if self.percent(15) { self.array_type() } else { Type::Instance(self.pick(&ClassName::ALL)) };
        Some(match self.random.u8(..10) {
            0..4 => Expr::new(ty, format!("(Object) @ instanceof {class}"), [value]),
            4 => Expr::new(ty, format!("(Object) @.getClass() == {class}.class"), [value]),
            5 => Expr::new(ty, self.pick(&["@ == null", "@ != null"]), [value]),
            6 => Expr::new(ty, "Thread.holdsLock(@)", [value]),
            _ => Expr::new(
                ty,
                self.pick(&["(Object) @ == @", "(Object) @ != @"]),
                [value, self.expression(tested, depth)],
            ),
        })
    }
}
