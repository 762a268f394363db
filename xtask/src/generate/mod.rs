//! Makes a program from a seed.
//!
//! A method calls only those made before it or a recursive helper of bounded depth, every loop has a known most number of trips, and the generator adds up
//! what the code that it makes may cost. So programs end, and soon.
//!
//! Most of what can fail or surprise (a null, a short array, a new receiver class) hides behind a *rare* condition,
//! which is false in the early rounds. Code is then optimized on a profile that later turns out wrong.

mod escapes;
mod expressions;
mod graph;
mod idioms;
mod indirect;
mod kernels;
mod literals;
mod loops;
mod members;
mod operators;
mod places;
mod ranges;
mod references;
mod removable;
mod statements;
#[cfg(test)]
mod tests;
mod values;
mod vectors;

use crate::program::{ClassName, Expr, Field, Program, Type, ValueName, Variable};
use fastrand::Rng;

const ROUNDS: u32 = 100;

pub fn program(seed: u64) -> Program {
    Generator::new(seed).program()
}

/// A program that is dense in value objects.
pub fn program_with_values(seed: u64) -> Program {
    let mut generator = Generator::new(seed);
    generator.value_names = generator.random.choose_multiple(ValueName::ALL, 3);
    generator.program()
}

/// A program whose kernels use the Vector API.
pub fn program_with_vectors(seed: u64) -> Program {
    Generator { has_vectors: true, ..Generator::new(seed) }.program()
}

/// One way to make a `T` from an `A`, with its weight. It gives `None` where it does not apply.
type Shape<A, T> = (u32, fn(&mut Generator, A) -> Option<T>);

struct Generator {
    random: Rng,
    /// Scales the weight of each shape, so that a program is dense in a few features instead of thin in all.
    taste: u64,
    /// The types that this program favours, some of them several times over.
    primitives: Vec<Type>,
    arrays: Vec<Type>,
    /// Empty unless the program is to have value classes.
    value_names: Vec<ValueName>,
    /// Whether the program is to have a long-lived graph.
    has_graph: bool,
    has_vectors: bool,
    names_made: u32,
    statics: Vec<Field>,
    instance_fields: Vec<(ClassName, Field)>,
    callees: Vec<Callee>,
    method: MethodState,
}

#[derive(Clone)]
struct Callee {
    name: String,
    is_virtual: bool,
    parameters: Vec<Type>,
    result: Type,
    cost: u64,
}

/// What is known at the current point of the method being made.
#[derive(Default)]
struct MethodState {
    result: Option<Type>,
    locals: Vec<Local>,
    labels: Vec<String>,
    /// Cheap expressions and places that are still in scope. Using them again gives the optimizer redundancy to find.
    seen_values: Vec<Expr>,
    seen_places: Vec<Expr>,
    nesting: u32,
    statements_left: u32,
    /// How often this point may be reached in one call.
    frequency: u64,
    /// In units of about one operator.
    cost: u64,
    budget: u64,
}

struct Local {
    variable: Variable,
    is_assignable: bool,
}

impl Generator {
    fn new(seed: u64) -> Self {
        let mut random = Rng::with_seed(seed);
        let favourites: Vec<&Type> = (0..3).map(|_| &Type::PRIMITIVES[random.usize(..8)]).collect();
        let mut primitives = vec![Type::Int, Type::Int, Type::Int, Type::Long];
        primitives.extend(favourites.iter().copied());
        let mut arrays = vec![Type::Array(&Type::Int), Type::Array(favourites[0]), Type::Array(favourites[1])];
        arrays.extend(random.bool().then_some(Type::Array(&Type::BASE)));
        arrays.extend((random.u8(..5) == 0).then_some(Type::Array(&Type::Array(&Type::Int))));
        Self {
            taste: random.u64(..),
            has_graph: random.u8(..4) == 0,
            has_vectors: false,
            random,
            primitives,
            arrays,
            value_names: Vec::new(),
            names_made: 0,
            statics: Vec::new(),
            instance_fields: Vec::new(),
            callees: Vec::new(),
            method: MethodState::default(),
        }
    }

    fn percent(&mut self, chance: u32) -> bool {
        self.random.u32(..100) < chance
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())].clone()
    }

    /// Tries shapes at random until one applies. Some shape of the table must always do so.
    fn choose<A: Copy, T>(&mut self, shapes: &[Shape<A, T>], argument: A) -> T {
        let mut taste = Rng::with_seed(self.taste ^ shapes.len() as u64);
        let weights: Vec<_> = shapes.iter().map(|(weight, _)| weight * [1, 3, 3, 9][taste.usize(..4)]).collect();
        loop {
            let mut ticket = self.random.u32(..weights.iter().sum::<u32>());
            let index = weights.iter().position(|&weight| ticket.checked_sub(weight).map(|t| ticket = t).is_none());
            if let Some(made) = shapes[index.expect("the ticket is below the sum")].1(self, argument) {
                return made;
            }
        }
    }

    fn name(&mut self, prefix: &str) -> String {
        self.names_made += 1;
        format!("{prefix}{}", self.names_made)
    }

    fn variable(&mut self, prefix: &str, ty: Type) -> Variable {
        Variable { name: self.name(prefix), ty }
    }

    fn primitive_type(&mut self) -> Type {
        if self.percent(10) { self.pick(Type::PRIMITIVES) } else { self.pick(&self.primitives.clone()) }
    }

    fn numeric_type(&mut self) -> Type {
        Some(self.primitive_type()).filter(|&ty| ty != Type::Boolean).unwrap_or(Type::Int)
    }

    fn array_type(&mut self) -> Type {
        self.pick(&self.arrays.clone())
    }

    fn object_type(&mut self) -> Type {
        use ClassName::*;
        if self.percent(10) { Type::Object } else { Type::Instance(self.pick(&[Base, Base, Base, Shape, Left])) }
    }

    fn any_type(&mut self) -> Type {
        if let Some(name) = self.value_name().filter(|_| self.percent(45)) {
            return if self.percent(15) { name.array() } else { Type::Value(name) };
        }
        match self.random.u8(..10) {
            0 => self.array_type(),
            1 | 2 => self.object_type(),
            _ => self.primitive_type(),
        }
    }

    fn can_afford(&self, cost: u64) -> bool {
        self.method.cost + self.method.frequency * cost <= self.method.budget
    }

    fn spend(&mut self, cost: u64) {
        self.method.cost += self.method.frequency * cost;
    }

    fn try_spend(&mut self, cost: u64) -> Option<()> {
        self.can_afford(cost).then(|| self.spend(cost))
    }

    /// Runs `make`, and then forgets what it has declared and seen.
    fn scoped<T>(&mut self, make: impl FnOnce(&mut Self) -> T) -> T {
        let MethodState { locals, labels, seen_values, seen_places, .. } = &self.method;
        let lengths = (locals.len(), labels.len(), seen_values.len(), seen_places.len());
        let made = make(self);
        self.method.locals.truncate(lengths.0);
        self.method.labels.truncate(lengths.1);
        self.method.seen_values.truncate(lengths.2);
        self.method.seen_places.truncate(lengths.3);
        made
    }

    /// One of `candidates`, more often a late one.
    fn pick_recent(&mut self, mut candidates: Vec<Expr>) -> Option<Expr> {
        let count = candidates.len();
        (count > 0).then(|| candidates.swap_remove(self.random.usize(..count).max(self.random.usize(..count))))
    }
}
