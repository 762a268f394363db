//! Strict static fields (JEP 539). Until their class is initialized, each access comes through the VM, on the thread that
//! initializes it.

use crate::class::{Class, Field};
use crate::lang::names;
use crate::{Result, Thread};
use longship_classfile::AccessFlags;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;

#[derive(Copy, Clone, PartialEq, Eq)]
enum Progress {
    Unset,
    Set,
    Read,
}

/// By the offset of the field, once it has been accessed.
#[derive(Default)]
pub(in crate::class) struct StrictStatics(Mutex<FxHashMap<u32, Progress>>);

impl Field {
    /// Whether accesses must still be reported to [`Field::note_early_access`].
    pub(crate) fn is_watched(&self) -> bool {
        self.is_strict() && self.is_static() && !self.class().is_initialized()
    }

    fn progress(&self) -> Progress {
        let has_constant = self.info.is_some_and(|info| info.constant_value.is_some());
        let noted = self.class().initialization.strict_statics.0.lock().get(&self.offset).copied();
        noted.unwrap_or(if has_constant { Progress::Set } else { Progress::Unset })
    }

    fn complain(&self, thread: &mut Thread, problem: &str) -> Result<()> {
        let (name, class) = (self.name, self.class());
        Err(thread.throw_new(names::ILLEGAL_STATE, format_args!("Strict static \"{name}\" is {problem} {class}")))
    }

    pub(crate) fn note_early_access(&self, thread: &mut Thread, is_write: bool) -> Result<()> {
        let progress = match (self.progress(), is_write) {
            (Progress::Unset, false) => return self.complain(thread, "unset before first read in"),
            (Progress::Read, true) if self.access.contains(AccessFlags::FINAL) => {
                return self.complain(thread, "set after read (as final) in");
            }
            (_, true) => Progress::Set,
            (_, false) => Progress::Read,
        };
        self.class().initialization.strict_statics.0.lock().insert(self.offset, progress);
        Ok(())
    }
}

impl Class {
    pub(in crate::class) fn check_strict_statics(&self, thread: &mut Thread) -> Result<()> {
        let unset = self.fields.iter().find(|field| field.is_watched() && field.progress() == Progress::Unset);
        unset.map_or(Ok(()), |field| field.complain(thread, "unset after initialization of"))
    }
}
