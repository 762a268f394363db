//! The verifier's approval of a class file, in a form that a later run can check.
//!
//! The verifier sees other classes only through [`Hierarchy`]. So it would approve the same file again if its questions get the same
//! answers, and asking them in its order loads the classes that it would load.

use longship_classfile::{ClassFile, ClassName, Hierarchy, LoadFailed, Name, Rejection};
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};
use std::cell::RefCell;

/// The verifier has its names from the class file, but for a few of the library's.
#[derive(Copy, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
enum Text {
    Own,
    InFile {
        start: u32,
        length: u32,
    },
    /// An index into [`Verdict::names`].
    Listed(usize),
}

#[derive(Copy, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
enum Question {
    Hidden,
    Interface(Text),
    Subclass(Text, Text),
    /// With the holder, and the member's name and descriptor.
    ProtectedElsewhere([Text; 3]),
}

#[derive(Default, Serialize, Deserialize)]
struct Verdict {
    names: Vec<Vec<u8>>,
    answers: Vec<(Question, bool)>,
}

struct Recorder<'a, H> {
    file: &'a [u8],
    hierarchy: &'a mut H,
    verdict: RefCell<Verdict>,
    asked: RefCell<FxHashSet<Question>>,
}

impl<H> Recorder<'_, H> {
    fn text(&self, Name(name): Name<'_>) -> Text {
        if let Some(start) = name.first().and_then(|first| self.file.element_offset(first)) {
            return Text::InFile { start: start as u32, length: name.len() as u32 };
        }
        let names = &mut self.verdict.borrow_mut().names;
        Text::Listed(names.iter().position(|listed| listed == name).unwrap_or_else(|| {
            names.push(name.into());
            names.len() - 1
        }))
    }

    fn class(&self, class: ClassName<'_>) -> Text {
        if let ClassName::Other(name) = class { self.text(name) } else { Text::Own }
    }

    fn note(&self, question: Question, answer: bool) -> bool {
        if self.asked.borrow_mut().insert(question) {
            self.verdict.borrow_mut().answers.push((question, answer));
        }
        answer
    }
}

impl<H: Hierarchy> Hierarchy for Recorder<'_, H> {
    fn is_hidden(&self) -> bool {
        self.note(Question::Hidden, self.hierarchy.is_hidden())
    }

    fn is_interface(&mut self, class: ClassName<'_>) -> Result<bool, LoadFailed> {
        let answer = self.hierarchy.is_interface(class)?;
        Ok(self.note(Question::Interface(self.class(class)), answer))
    }

    fn is_subclass(&mut self, class: ClassName<'_>, ancestor: ClassName<'_>) -> Result<bool, LoadFailed> {
        let answer = self.hierarchy.is_subclass(class, ancestor)?;
        Ok(self.note(Question::Subclass(self.class(class), self.class(ancestor)), answer))
    }

    fn is_protected_elsewhere(&self, holder: Name<'_>, name: Name<'_>, descriptor: Name<'_>) -> bool {
        let question = Question::ProtectedElsewhere([holder, name, descriptor].map(|it| self.text(it)));
        self.note(question, self.hierarchy.is_protected_elsewhere(holder, name, descriptor))
    }
}

/// Verifies the file, and returns the verdict.
pub(super) fn reach(file: &ClassFile<'_>, hierarchy: &mut impl Hierarchy) -> Result<Box<[u8]>, Rejection> {
    let mut recorder = Recorder { file: file.bytes, hierarchy, verdict: RefCell::default(), asked: RefCell::default() };
    longship_classfile::verify(file, &mut recorder)?;
    Ok(postcard::to_stdvec(&recorder.verdict).expect("it is plain data").into())
}

/// Whether a verdict on a file with the same contents holds here too. A class that fails to load would fail the verifier as well.
pub(super) fn holds(verdict: &[u8], file: &ClassFile<'_>, hierarchy: &mut impl Hierarchy) -> Result<bool, Rejection> {
    let Ok(Verdict { names, answers }) = postcard::from_bytes(verdict) else { return Ok(false) };
    let name = |text| match text {
        Text::Own => file.name,
        Text::InFile { start, length } => Name(&file.bytes[start as usize..][..length as usize]),
        Text::Listed(index) => Name(&names[index]),
    };
    let class = |text| if text == Text::Own { ClassName::Own } else { ClassName::Other(name(text)) };
    for (question, earlier) in answers {
        let answer = match question {
            Question::Hidden => Ok(hierarchy.is_hidden()),
            Question::Interface(subject) => hierarchy.is_interface(class(subject)),
            Question::Subclass(subject, ancestor) => hierarchy.is_subclass(class(subject), class(ancestor)),
            Question::ProtectedElsewhere([holder, member, descriptor]) => {
                Ok(hierarchy.is_protected_elsewhere(name(holder), name(member), name(descriptor)))
            }
        };
        if answer.map_err(|LoadFailed| Rejection::LoadFailed)? != earlier {
            return Ok(false);
        }
    }
    Ok(true)
}
