//! The facts that a compilation has rested on, and the check that they hold in another run.
//!
//! The check asks the same questions in the same order. Each id is either in an earlier answer or has a description, so the ids of the
//! two runs pair up as it goes.

use super::answers::{Answer, ask};
use super::classes::{Description, Directory};
use super::privacy::Privacy;
use super::questions::{Id, Question};
use crate::jit::view::{ROOT, View};
use longship_compiler::interface::{ClassId, VmView};
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};
use std::fmt;

#[derive(Serialize, Deserialize)]
enum Step<'n> {
    Find(ClassId, Description),
    Ask(#[serde(borrow)] Question<'n>, Answer),
}

#[derive(Serialize, Deserialize)]
pub(super) struct Transcript<'n>(#[serde(borrow)] Vec<Step<'n>>);

/// For each id of the earlier run, the number of this run's.
#[derive(Default)]
pub(super) struct Pairing {
    pub numbers: FxHashMap<Id, u32>,
    /// The compiler takes two ids for two things.
    taken: FxHashSet<Id>,
}

impl Pairing {
    fn pair(&mut self, old: Id, new: Id) -> bool {
        let number = match (old, new) {
            (Id::Class(_), Id::Class(id)) => id.0,
            (Id::Method(_), Id::Method(id)) => id.0,
            (Id::Object(_), Id::Object(id)) => id.0,
            _ => return false,
        };
        match self.numbers.insert(old, number) {
            Some(known) => known == number,
            None => self.taken.insert(new),
        }
    }

    fn agrees(&mut self, old: &Answer, new: &Answer) -> bool {
        let mut ids =
            old.ids.iter().enumerate().filter_map(|(index, &id)| Some((id?, new.ids.get(index).copied().flatten())));
        old.digest == new.digest
            && old.progress & !new.progress == 0
            && ids.all(|(old, new)| new.is_some_and(|new| self.pair(old, new)))
    }
}

/// Why code is not stored, or not used. It names no value, as a log is no place for one either.
pub(super) struct Objection(pub String);

impl fmt::Display for Objection {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(out)
    }
}

fn subject(view: &View, question: Question<'_>) -> String {
    use Question::*;
    let symbols = view.symbols();
    match question {
        Class(class) | IsSubtype(class, _) | Select(class, _) | UniqueTarget(class, _) => {
            format!("the class {}", symbols.class(class))
        }
        Method(method) => format!("the method {}", symbols.method(method)),
        ClassAt(method, _) | FieldAt(method, _) | CallAt(method, _) | ConstantAt(method, _) | CatchClass(method, _) => {
            format!("a constant of {}", symbols.method(method))
        }
        ReadField(_, slot) => format!("a field of {}", symbols.class(slot.holder)),
        ReadElement(..) | ArrayLength(_) => "an array".into(),
        _ => "something that it refers to".into(),
    }
}

impl<'n> Transcript<'n> {
    /// The view remembers what it has told the compiler.
    pub fn record(view: &View, classes: &Directory, questions: Vec<Question<'n>>) -> Result<Self, Objection> {
        let (mut steps, mut privacy) = (Vec::with_capacity(questions.len()), Privacy::default());
        let mut known: FxHashSet<_> = [Id::Method(ROOT)].into_iter().collect();
        for question in questions {
            let object = |problem| Objection(format!("{} {problem}", subject(view, question)));
            if !privacy.admits(view, question) {
                return Err(object("holds data of this run"));
            }
            if matches!(question, Question::Method(method) if view.method(method).is_redefined) {
                return Err(object("has been redefined"));
            }
            let Some(answer) = ask(view, question) else { continue };
            let introduce = |id| {
                if known.insert(id) {
                    let Id::Class(class) = id else { return None };
                    let described = view.running(|thread| classes.describe(thread, view.symbols().class(class)));
                    steps.push(Step::Find(class, described?));
                }
                Some(0)
            };
            question.renamed(introduce).ok_or_else(|| object("could not be found again"))?;
            known.extend(answer.ids.iter().flatten());
            steps.push(Step::Ask(question, answer));
        }
        Ok(Self(steps))
    }

    /// The view must be new.
    pub fn check(&self, view: &View, classes: &Directory) -> Result<Pairing, Objection> {
        let mut pairing = Pairing::default();
        pairing.pair(Id::Method(ROOT), Id::Method(ROOT));
        for step in &self.0 {
            match step {
                &Step::Find(old, description) => {
                    let found =
                        view.running(|thread| classes.find(thread, description).map(|class| view.class_id(class)));
                    if !found.is_some_and(|new| pairing.pair(Id::Class(old), Id::Class(new))) {
                        return Err(Objection("a class that it has met is not loaded".into()));
                    }
                }
                Step::Ask(question, old) => {
                    let question =
                        question.renamed(|id| pairing.numbers.get(&id).copied()).expect("`record` has seen to that");
                    let problem = match ask(view, question) {
                        Some(new) if pairing.agrees(old, &new) => continue,
                        Some(new) if new.digest != old.digest => "differs",
                        _ => "is not ready",
                    };
                    return Err(Objection(format!("{} {problem}", subject(view, question))));
                }
            }
        }
        Ok(pairing)
    }
}
