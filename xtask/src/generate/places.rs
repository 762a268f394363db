//! Variables, fields and array elements, to be read or assigned.

use super::Generator;
use super::expressions::Request;
use crate::program::{Expr, Field, Modifier, Type, USUAL_LENGTH};

fn is_assignable(field: &Field) -> bool {
    field.modifier != Some(Modifier::Final)
}

impl Generator {
    /// A local variable, or else a static field.
    pub(super) fn named_value(&mut self, ty: Type) -> Option<Expr> {
        let locals = self.method.locals.iter().map(|local| &local.variable);
        let locals = locals.filter(|local| local.ty.fits(ty)).map(|local| local.read()).collect();
        let statics = self.statics.iter().map(|field| &field.variable);
        let statics: Vec<_> = statics.filter(|field| field.ty.fits(ty)).map(|field| field.read()).collect();
        let local = self.pick_recent(locals).filter(|_| statics.is_empty() || self.percent(80));
        local.or_else(|| self.random.choice(statics)).map(|value| Expr { ty, ..value })
    }

    pub(super) fn load(&mut self, (ty, depth): Request) -> Option<Expr> {
        self.heap_place(ty, depth, false)
    }

    pub(super) fn assignable(&mut self, ty: Type, depth: u32) -> Option<Expr> {
        if self.percent(50) { self.assignable_local(ty) } else { self.heap_place(ty, depth, true) }
    }

    pub(super) fn assignable_local(&mut self, ty: Type) -> Option<Expr> {
        let locals = self.method.locals.iter().filter(|local| local.is_assignable && local.variable.ty == ty);
        self.random.choice(locals.map(|local| local.variable.read()).collect::<Vec<_>>())
    }

    pub(super) fn heap_place(&mut self, ty: Type, depth: u32, is_written: bool) -> Option<Expr> {
        let seen = self.method.seen_places.iter().filter(|place| place.ty == ty).cloned().collect();
        if let Some(place) = self.pick_recent(seen).filter(|_| self.percent(40)) {
            return Some(if self.percent(50) { place } else { self.possible_alias(place) });
        }
        let cost_before = self.method.cost;
        let (place, is_assignable) = match self.random.u8(..5) {
            0 => {
                let fields = self.statics.iter().filter(|field| field.variable.ty == ty);
                let field = self.random.choice(fields.collect::<Vec<_>>())?;
                (field.variable.read(), is_assignable(field))
            }
            1 | 2 => {
                let fields = self.instance_fields.iter().filter(|(_, field)| field.variable.ty == ty);
                let (class, field) = self.random.choice(fields.cloned().collect::<Vec<_>>())?;
                let object = self.expression(Type::Instance(class), depth.min(1));
                (Expr::new(ty, format!("@.{}", field.variable.name), [object]), is_assignable(&field))
            }
            _ => {
                let array =
                    *self.arrays.iter().find(|array| matches!(array, Type::Array(element) if **element == ty))?;
                let array = self.expression(array, depth.min(1));
                (Expr::new(ty, "@[@]", [array, self.index(depth)]), true)
            }
        };
        if is_assignable && self.method.cost - cost_before <= 8 * self.method.frequency {
            self.method.seen_places.push(place.clone());
        }
        (is_assignable || !is_written).then_some(place)
    }

    /// The same field of another object, or an element at another index or of another array.
    pub(super) fn possible_alias(&mut self, mut place: Expr) -> Expr {
        match &mut place.operands[..] {
            [_, index] if self.percent(40) => *index = self.index(0),
            [holder, ..] => {
                let others = (0..4).map(|_| self.leaf(holder.ty)).find(|other| other != holder);
                *holder = others.unwrap_or(holder.clone());
            }
            [] => {}
        }
        place
    }

    /// An index that is in bounds for most arrays, most of the time.
    pub(super) fn index(&mut self, depth: u32) -> Expr {
        let last = USUAL_LENGTH - 1;
        let counters = self.method.locals.iter().filter(|local| local.variable.name.starts_with("index"));
        if let Some(counter) = self.pick_recent(counters.map(|local| local.variable.read()).collect())
            && self.percent(65)
        {
            let pattern = self.pick(&["@ + 1", "@ - 1", "7 - @", "@ >> 1"]);
            return if self.percent(75) { counter } else { Expr::new(Type::Int, pattern, [counter]) };
        }
        if self.percent(30) {
            return Expr::leaf(Type::Int, self.random.u64(..=last).to_string());
        }
        let value = self.expression(Type::Int, depth);
        match self.random.u8(..40) {
            0 => Expr::new(Type::Int, format!("@ % {USUAL_LENGTH}"), [value]),
            1 => Expr::new(Type::Int, format!("(@ & {last}) {} 1", self.pick(&["+", "-"])), [value]),
            2..5 => Expr::new(Type::Int, "@ ? @ : 1", [self.rare_condition(), value]),
            5..9 => Expr::new(Type::Int, "@ >>> 29", [value]),
            9..12 => Expr::new(Type::Int, format!("Math.abs(@ % {USUAL_LENGTH})"), [value]),
            _ => Expr::new(Type::Int, format!("@ & {}", self.pick(&[1, 3, last, last])), [value]),
        }
    }
}
