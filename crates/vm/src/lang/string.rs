//! `String` objects, and interning.

use super::known::STRING;
use crate::{FieldKey, Handle, Obj, Reference, Result, Thread, WeakRoot, vm};
use longship_classfile::Name;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::hash::{BuildHasher, RandomState};

static VALUE: FieldKey<Reference> = FieldKey::new(&STRING, "value");
static CODER: FieldKey<i8> = FieldKey::new(&STRING, "coder");

const LATIN1: i8 = 0;
const UTF16: i8 = 1;

/// A string as the library stores it: Latin-1 whenever it can be, so equal strings are stored alike.
struct Encoded {
    coder: i8,
    bytes: Vec<u8>,
}

type Text<'t> = (i8, &'t [u8]);

impl Encoded {
    fn text(&self) -> Text<'_> {
        (self.coder, &self.bytes)
    }

    fn new(units: &[u16]) -> Self {
        match units.iter().map(|&unit| u8::try_from(unit)).collect() {
            Ok(bytes) => Self { coder: LATIN1, bytes },
            Err(_) => Self { coder: UTF16, bytes: units.iter().flat_map(|unit| unit.to_ne_bytes()).collect() },
        }
    }

    fn of_name(name: Name<'_>) -> Self {
        if name.0.is_ascii() {
            Self { coder: LATIN1, bytes: name.0.into() }
        } else {
            Self::new(&name.utf16().collect::<Vec<_>>())
        }
    }

    fn allocate(&self, thread: &mut Thread) -> Result<Handle> {
        let value = thread.new_byte_array(&self.bytes)?;
        let string = thread.new_instance(STRING.loaded())?;
        VALUE.set(string.get(thread), value.get(thread));
        CODER.set(string.get(thread), self.coder);
        Ok(string)
    }
}

/// Shows `look` a string's coder and bytes.
fn with_text<R>(string: Obj<'_>, look: impl FnOnce(Text<'_>) -> R) -> R {
    match VALUE.get(string) {
        Some(value) => value.with_bytes(|bytes| look((CODER.get(string), bytes))),
        None => look((LATIN1, &[])),
    }
}

/// Native code can allocate a string without running a constructor.
pub fn is_constructed(string: Obj<'_>) -> bool {
    VALUE.get(string).is_some()
}

/// The number of UTF-16 units of a `String`.
pub fn length(string: Obj<'_>) -> usize {
    VALUE.get(string).map_or(0, Obj::length) >> CODER.get(string)
}

/// The UTF-16 units of a `String`.
pub fn to_utf16(string: Obj<'_>) -> Vec<u16> {
    utf16_region(string, 0, length(string))
}

/// `count` of them from `start`. Panics if there are not that many.
pub fn utf16_region(string: Obj<'_>, start: usize, count: usize) -> Vec<u16> {
    let coder = CODER.get(string);
    let bytes = VALUE.get(string).map_or_else(Vec::new, |value| value.bytes(start << coder, count << coder));
    match coder {
        LATIN1 => bytes.into_iter().map(u16::from).collect(),
        _ => bytes.as_chunks().0.iter().map(|&pair| u16::from_ne_bytes(pair)).collect(),
    }
}

/// A `String` in the form of a class file's names.
pub fn to_modified_utf8(string: Obj<'_>) -> Vec<u8> {
    longship_classfile::encode_modified_utf8(to_utf16(string).into_iter())
}

/// A `String` as Rust text, with a replacement character for each unpaired surrogate.
pub fn to_text(string: Obj<'_>) -> String {
    String::from_utf16_lossy(&to_utf16(string))
}

/// The interned strings, held weakly. Programs choose the texts, so the hash is one that they cannot predict.
#[derive(Default)]
pub(crate) struct InternTable {
    hasher: RandomState,
    /// Each has a lock of its own, for the hashes that end in its index.
    shards: [Mutex<Buckets>; 32],
}

#[derive(Default)]
struct Buckets {
    strings: FxHashMap<u64, SmallVec<[WeakRoot; 1]>>,
    /// Dead entries are swept when the table has grown to this size.
    sweep_at: usize,
}

impl InternTable {
    /// The interned string with this text. If there is none, `candidate` becomes it.
    fn find_or_add<'t>(&self, thread: &'t Thread, text: Text<'_>, candidate: Option<Obj<'t>>) -> Option<Obj<'t>> {
        let hash = self.hasher.hash_one(text);
        let Buckets { strings, sweep_at } = &mut *self.shards[hash as usize % self.shards.len()].lock();
        let mut same_hash = strings.get(&hash).into_iter().flatten().filter_map(|string| string.get(thread));
        if let Some(found) = same_hash.find(|&string| with_text(string, |other| other == text)) {
            return Some(found);
        }
        let added = WeakRoot::new(candidate?);
        strings.entry(hash).or_default().push(added);
        if strings.len() > *sweep_at {
            strings.retain(|_, bucket| {
                bucket.retain(|string| string.get(thread).is_some());
                !bucket.is_empty()
            });
            *sweep_at = (2 * strings.len()).max(1 << 9);
        }
        candidate
    }
}

impl Thread {
    pub fn new_string(&mut self, text: &str) -> Result<Handle> {
        self.new_string_utf16(&text.encode_utf16().collect::<Vec<_>>())
    }

    pub fn new_string_utf16(&mut self, units: &[u16]) -> Result<Handle> {
        Encoded::new(units).allocate(self)
    }

    /// A new string from modified UTF-8.
    pub fn new_string_from_name(&mut self, name: Name<'_>) -> Result<Handle> {
        Encoded::of_name(name).allocate(self)
    }

    /// `String.intern`.
    pub fn intern(&self, string: Handle) -> Handle {
        self.handle(self.interned(string.get(self)))
    }

    pub(crate) fn interned<'t>(&'t self, string: Obj<'t>) -> Obj<'t> {
        with_text(string, |text| vm().strings.find_or_add(self, text, Some(string))).expect("the candidate stands in")
    }

    pub(crate) fn is_interned(&self, string: Obj<'_>) -> bool {
        with_text(string, |text| vm().strings.find_or_add(self, text, None)) == Some(string)
    }

    /// The interned string for modified UTF-8.
    pub fn intern_name(&mut self, name: Name<'_>) -> Result<Handle> {
        let text = Encoded::of_name(name);
        if let Some(found) = vm().strings.find_or_add(self, text.text(), None) {
            return Ok(self.handle(found));
        }
        let string = text.allocate(self)?;
        Ok(self.handle(
            vm().strings.find_or_add(self, text.text(), Some(string.get(self))).expect("the candidate stands in"),
        ))
    }
}
