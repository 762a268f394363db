//! Adding what one record of an instruction has seen to another.

use crate::vm;
use longship_compiler::interface::{ClassId, Profile, TypeProfile};
use std::cmp::Reverse;

/// How the other record's counts and classes are taken. A class without a new name counts as one that had no room.
#[derive(Copy, Clone)]
pub(in crate::jit) struct Merger<'a> {
    pub weigh: &'a dyn Fn(u32) -> u32,
    pub rename: &'a dyn Fn(ClassId) -> Option<ClassId>,
}

impl Merger<'_> {
    /// Leaves the frequencies as they are, but has nothing seem impossible that the other has seen.
    pub const AS_RARITIES: Merger<'static> = Merger { weigh: &|count| count.min(1), rename: &Some };

    fn add(self, count: &mut u32, other: u32) {
        *count = count.saturating_add((self.weigh)(other));
    }

    fn add_types(self, types: &mut TypeProfile, other: &TypeProfile) {
        types.null_seen |= other.null_seen;
        self.add(&mut types.others, other.others);
        for &(class, count) in &other.classes {
            let Some(class) = (self.rename)(class) else {
                self.add(&mut types.others, count.max(1));
                continue;
            };
            match types.classes.iter_mut().find(|row| row.0 == class) {
                Some(row) => self.add(&mut row.1, count),
                None => types.classes.push((class, (self.weigh)(count))),
            }
        }
        types.classes.sort_by_key(|row| Reverse(row.1));
        for (_, count) in types.classes.drain(vm().flags.type_profile_width.min(types.classes.len())..) {
            types.others = types.others.saturating_add(count.max(1));
        }
    }

    /// The classes of arguments and results stay as they are in `profile`.
    pub fn merge(self, profile: &mut Profile, other: &Profile) {
        match (profile, other) {
            (Profile::Branch { taken, not_taken }, &Profile::Branch { taken: more, not_taken: more_not }) => {
                self.add(taken, more);
                self.add(not_taken, more_not);
            }
            (Profile::Switch { cases, default }, Profile::Switch { cases: more, default: more_default }) => {
                cases.iter_mut().zip(more).for_each(|(case, &more)| self.add(case, more));
                self.add(default, *more_default);
            }
            (Profile::Call { count, receivers, .. }, Profile::Call { count: more, receivers: more_receivers, .. }) => {
                self.add(count, *more);
                if let (Some(receivers), Some(more)) = (receivers, more_receivers) {
                    self.add_types(receivers, more);
                }
            }
            (Profile::TypeCheck(types), Profile::TypeCheck(more)) => self.add_types(types, more),
            _ => unreachable!("an instruction has one kind of record"),
        }
    }
}

/// A record of the same kind that has seen nothing.
pub(in crate::jit) fn blank(profile: &Profile) -> Profile {
    match profile {
        Profile::Branch { .. } => Profile::Branch { taken: 0, not_taken: 0 },
        Profile::Switch { cases, .. } => Profile::Switch { cases: vec![0; cases.len()], default: 0 },
        Profile::Call { receivers, .. } => Profile::Call {
            count: 0,
            receivers: receivers.as_ref().map(|_| TypeProfile::default()),
            arguments: Default::default(),
            result: None,
        },
        Profile::TypeCheck(_) => Profile::TypeCheck(TypeProfile::default()),
    }
}
