//! A generated Java program, as a typed tree.
//!
//! A program terminates and is deterministic, and stays so when statements or members are removed, or when an
//! expression that is not pinned gives way to any other of its type. The reducer relies on that.

mod graph;
mod indirect;
mod source;
mod types;
mod values;

pub use graph::{KEPT_LENGTH, Visitor};
pub use types::{ClassName, MAX_LENGTH, Species, Type, USUAL_LENGTH};
pub use values::{Dialect, ValueName};

/// `main` calls the method `drive` once for each round, and then prints a hash of all that was observed.
#[derive(Clone, Debug, PartialEq)]
pub struct Program {
    pub rounds: u32,
    /// They run beside the rounds.
    pub visitors: Vec<Visitor>,
    /// The static members.
    pub main: Members,
    pub classes: Vec<(ClassName, Members)>,
    pub value_classes: Vec<ValueName>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Members {
    pub fields: Vec<Field>,
    pub methods: Vec<Method>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Variable {
    pub name: String,
    pub ty: Type,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Field {
    pub variable: Variable,
    pub modifier: Option<Modifier>,
    /// That of an instance field may use `seed`, the constructor's parameter.
    pub initial: Expr,
}

#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub enum Modifier {
    Final,
    Volatile,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Method {
    pub name: String,
    pub is_synchronized: bool,
    pub parameters: Vec<Variable>,
    pub body: Block,
    pub result: Option<Expr>,
}

pub type Block = Vec<Statement>;

/// Every statement can complete normally, so javac finds no code unreachable.
#[derive(Clone, Debug, PartialEq)]
pub enum Statement {
    Declare(Variable, Expr),
    /// An assignment or a call, which is pinned.
    Evaluate(Expr),
    /// Adds a value to the program's hash.
    Observe(Expr),
    If {
        condition: Expr,
        then: Block,
        otherwise: Block,
    },
    Loop(Box<Loop>),
    Switch {
        selector: Expr,
        cases: Vec<Case>,
    },
    Try {
        body: Block,
        catches: Vec<Catch>,
        finally: Block,
    },
    Synchronized {
        lock: Expr,
        body: Block,
    },
    JumpIf(Expr, Jump),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Jump {
    Break(String),
    Continue(String),
    Return(Expr),
    Throw(&'static str),
}

/// The body never assigns to the counter. Either there is fuel, or the start and the test are pinned.
#[derive(Clone, Debug, PartialEq)]
pub struct Loop {
    pub label: String,
    pub counter: Variable,
    pub start: Expr,
    pub test: Expr,
    /// The assignment that advances the counter.
    pub step: String,
    /// A second limit on the trips, for a loop whose own test may never fail.
    pub fuel: Option<u64>,
    pub tests_last: bool,
    pub body: Block,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Case {
    /// `None` is the default.
    pub key: Option<i32>,
    pub body: Block,
    pub falls_through: bool,
}

/// A handler first observes the class of its exception. Messages differ between VMs, and are never read.
#[derive(Clone, Debug, PartialEq)]
pub struct Catch {
    pub class: &'static str,
    pub name: String,
    pub body: Block,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Expr {
    pub ty: Type,
    /// Java source with an `@` for each operand. The printer adds the parentheses that operands need.
    pub pattern: String,
    pub operands: Vec<Expr>,
    /// Whether this node must stay, because it is assigned to or bounds a loop. Its operands may still change.
    pub is_pinned: bool,
}

impl Expr {
    pub fn new(ty: Type, pattern: impl Into<String>, operands: impl Into<Vec<Expr>>) -> Self {
        let (pattern, operands) = (pattern.into(), operands.into());
        assert_eq!(pattern.matches('@').count(), operands.len(), "{pattern}");
        Self { ty, pattern, operands, is_pinned: false }
    }

    pub fn leaf(ty: Type, source: impl Into<String>) -> Self {
        Self::new(ty, source, [])
    }

    pub fn pinned(self) -> Self {
        Self { is_pinned: true, ..self }
    }

    pub fn cast(self, ty: Type) -> Self {
        if self.ty == ty { self } else { Self::new(ty, format!("({ty}) @"), [self]) }
    }
}

impl Variable {
    pub fn read(&self) -> Expr {
        Expr::leaf(self.ty, &self.name)
    }
}

impl Statement {
    pub fn assign(place: Expr, operator: &str, value: Expr) -> Self {
        Self::Evaluate(Expr::new(Type::Void, format!("@ {operator} @"), [place.pinned(), value]).pinned())
    }

    /// The expressions and the blocks directly inside.
    pub fn parts(&mut self) -> (Vec<&mut Expr>, Vec<&mut Block>) {
        match self {
            Self::Declare(_, value) | Self::Evaluate(value) | Self::Observe(value) => (vec![value], vec![]),
            Self::If { condition, then, otherwise } => (vec![condition], vec![then, otherwise]),
            Self::Loop(it) => (vec![&mut it.start, &mut it.test], vec![&mut it.body]),
            Self::Switch { selector, cases } => (vec![selector], cases.iter_mut().map(|case| &mut case.body).collect()),
            Self::Try { body, catches, finally } => {
                (vec![], [body, finally].into_iter().chain(catches.iter_mut().map(|catch| &mut catch.body)).collect())
            }
            Self::Synchronized { lock, body } => (vec![lock], vec![body]),
            Self::JumpIf(condition, Jump::Return(value)) => (vec![condition, value], vec![]),
            Self::JumpIf(condition, _) => (vec![condition], vec![]),
        }
    }
}

impl Program {
    /// The members of the main class, then those of each other class.
    pub fn members(&mut self) -> impl Iterator<Item = &mut Members> {
        [&mut self.main].into_iter().chain(self.classes.iter_mut().map(|(_, members)| members))
    }
}
