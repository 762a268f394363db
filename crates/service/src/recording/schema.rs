//! The types of the VM's events and constants. The library has them in a file, so ids and the order of fields are always its own.

use longship_jdk::boot;
use rustc_hash::FxHashMap;
use std::sync::LazyLock;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicI64};

pub(super) struct Field {
    pub name: String,
    pub type_name: String,
    /// It holds the id of a constant.
    pub is_pooled: bool,
    pub is_array: bool,
}

#[derive(Default)]
pub(super) struct Type {
    pub id: u64,
    pub name: String,
    /// An event's come after its start time and those of the next three that it has.
    pub fields: Vec<Field>,
    pub has_duration: bool,
    pub has_thread: bool,
    pub has_stack: bool,
    pub is_enabled: AtomicBool,
    pub wants_stack: AtomicBool,
    /// In ticks.
    pub threshold: AtomicI64,
}

struct Input<'a>(&'a [u8]);

impl Input<'_> {
    fn take<const N: usize>(&mut self) -> Option<[u8; N]> {
        self.0.split_off(..N)?.try_into().ok()
    }

    fn flag(&mut self) -> Option<bool> {
        self.take().map(|[byte]| byte != 0)
    }

    fn text(&mut self) -> Option<String> {
        let length = usize::from(u16::from_be_bytes(self.take()?));
        Some(String::from_utf8_lossy(self.0.split_off(..length)?).into_owned())
    }

    fn list<T>(&mut self, read: impl Fn(&mut Self) -> Option<T>) -> Option<Vec<T>> {
        (0..u32::from_be_bytes(self.take()?)).map(|_| read(self)).collect()
    }

    fn field(&mut self) -> Option<Field> {
        let (name, type_name, _label, _description) = (self.text()?, self.text()?, self.text()?, self.text()?);
        let (is_pooled, is_array, _is_unsigned) = (self.flag()?, self.flag()?, self.flag()?);
        let (_annotations, _transition, _relation, _is_experimental) =
            (self.text()?, self.text()?, self.text()?, self.flag()?);
        Some(Field { name, type_name, is_pooled, is_array })
    }

    fn definition(&mut self) -> Option<Type> {
        let fields = self.list(Self::field)?;
        let (name, _label, _description, _category) = (self.text()?, self.text()?, self.text()?, self.text()?);
        let (has_thread, has_stack, has_start) = (self.flag()?, self.flag()?, self.flag()?);
        let (is_periodic, has_cutoff, _is_throttled) = (!self.text()?.is_empty(), self.flag()?, self.flag()?);
        let (_level, _is_experimental, _is_internal) = (self.text()?, self.flag()?, self.flag()?);
        let (id, _is_event, _is_relation) = (u64::from_be_bytes(self.take()?), self.flag()?, self.flag()?);
        let (has_duration, has_stack) = (has_start && !is_periodic || has_cutoff, has_stack && !is_periodic);
        Some(Type { id, name, fields, has_duration, has_thread, has_stack, ..Type::default() })
    }
}

static TYPES: LazyLock<FxHashMap<String, Type>> = LazyLock::new(|| {
    let bytes = boot::image().resource(super::MODULE, c"jdk/jfr/internal/types/metadata.bin", |size| vec![0; size]);
    let types = bytes.and_then(|bytes| Input(&bytes).list(Input::definition));
    types.expect("JDK 25's recorder describes its types").into_iter().map(|it| (it.name.clone(), it)).collect()
});

impl Type {
    pub fn find(name: &str) -> Option<&'static Self> {
        TYPES.get(name)
    }

    pub fn named(name: &str) -> &'static Self {
        Self::find(name).unwrap_or_else(|| panic!("JDK 25's recorder has the type {name}"))
    }

    pub fn with_id(id: i64) -> Option<&'static Self> {
        TYPES.values().find(|it| it.id as i64 == id)
    }

    /// The event type, if a recording wants it.
    pub fn wanted(name: &str) -> Option<&'static Self> {
        Some(Self::named(name)).filter(|it| it.is_enabled.load(Relaxed) && super::is_recording())
    }
}
