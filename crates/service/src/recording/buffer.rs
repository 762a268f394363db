//! What has been recorded and is not in a file yet: events, and the constants that they name by id.
//!
//! A chunk must hold every constant that its events name. So an *epoch* lasts as long as a chunk, and a constant is written once in each.
//! An id never changes its meaning, as readers keep constants from one chunk to the next.

use super::encoding::{Datum, Fields, fields, put_number, put_record, put_text};
use super::schema::Type;
use longship_jdk::natives::reflection::mirror::modifiers;
use longship_jdk::threads::ThreadFacts;
use longship_vm::lang::string;
use longship_vm::{Class, ClassKey, FieldKey, JavaFrame, Kept, Method, MethodHints, Obj, Reference, Thread};
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::LazyLock;

static LOADER: ClassKey = ClassKey::new("java/lang/ClassLoader");
static LOADER_NAME: FieldKey<Reference> = FieldKey::new(&LOADER, "name");
static GROUP: ClassKey = ClassKey::new("java/lang/ThreadGroup");
static GROUP_NAME: FieldKey<Reference> = FieldKey::new(&GROUP, "name");
static GROUP_PARENT: FieldKey<Reference> = FieldKey::new(&GROUP, "parent");

/// Those below are the schema's.
const FIRST_ID: u64 = 500;

/// Its holder reaches no safepoint, so it can be taken during a pause.
pub(super) static BUFFER: LazyLock<Mutex<Buffer>> = LazyLock::new(Mutex::default);

#[derive(Default)]
pub(super) struct Batch {
    pub events: Vec<u8>,
    /// By the id of a type, how many constants there are, and their bytes.
    pub pools: BTreeMap<u64, (u64, Vec<u8>)>,
}

impl Batch {
    pub fn size(&self) -> usize {
        self.events.len() + self.pools.values().map(|pool| pool.1.len()).sum::<usize>()
    }

    pub fn add_constant(&mut self, kind: &Type, id: u64, value: &[u8]) {
        let (count, bytes) = self.pools.entry(kind.id).or_default();
        *count += 1;
        put_number(bytes, id);
        bytes.extend(value);
    }
}

/// What tells a constant from the others. Classes, methods, loaders and modules go by their addresses.
#[derive(PartialEq, Eq, Hash)]
enum Key {
    Text(u64, String),
    Thread(i64),
    Group(u64, Option<String>),
    Class(usize),
    Method(usize),
    Loader(usize),
    Module(usize),
    Package(usize, Vec<u8>),
    Stack(Vec<(usize, Option<u16>)>, bool),
}

fn address<T>(it: &T) -> usize {
    std::ptr::from_ref(it).addr()
}

/// The frames of an event, youngest first.
pub(super) struct StackTrace<'m> {
    pub frames: Vec<JavaFrame<'m>>,
    pub is_truncated: bool,
}

#[derive(Default)]
pub(super) struct Buffer {
    pub batch: Batch,
    written: FxHashMap<Key, u64>,
    /// Whether an address among those may have come to mean something else.
    has_lost_classes: bool,
    /// They outlast epochs, as an event class's is the id of its type.
    class_ids: FxHashMap<usize, u64>,
    ids_given: u64,
    /// The ids of loaders, each with one of its classes. Describing one takes the heap, which not every recorder of an event may read.
    undescribed_loaders: Vec<(u64, Kept<Class>)>,
}

impl Buffer {
    fn new_id(&mut self) -> u64 {
        self.ids_given += 1;
        FIRST_ID + self.ids_given
    }

    pub fn begin_epoch(&mut self) {
        self.written = FxHashMap::default();
    }

    pub fn forget_class(&mut self, class: &Class) {
        self.class_ids.remove(&address(class));
        self.has_lost_classes = true;
    }

    fn put(&mut self, out: &mut Vec<u8>, type_name: &str, is_pooled: bool, datum: Datum<'_>) {
        match datum {
            Datum::Text(text) if is_pooled => put_number(out, self.text(Type::named(type_name), &text)),
            Datum::Text(text) => put_text(out, &text),
            Datum::Ratio(ratio) => out.extend(ratio.to_be_bytes()),
            Datum::Struct(fields) => self.put_fields(out, Type::named(type_name), fields),
            Datum::List(items) => {
                put_number(out, items.len() as u64);
                items.into_iter().for_each(|item| self.put(out, type_name, is_pooled, item));
            }
            Datum::Number(number) if type_name == "int" => put_number(out, (number as u32).into()),
            Datum::Number(number) => put_number(out, number as u64),
        }
    }

    fn put_fields(&mut self, out: &mut Vec<u8>, kind: &Type, mut given: Fields<'_>) {
        for field in &kind.fields {
            let is_struct = || !field.is_pooled && !field.is_array && field.type_name.starts_with("jdk.types.");
            let datum = match given.iter().position(|it| it.0 == field.name) {
                Some(index) => given.swap_remove(index).1,
                None if field.type_name == "float" => Datum::Ratio(0.0),
                None if is_struct() => Datum::Struct(Vec::new()),
                None => Datum::Number(0),
            };
            self.put(out, &field.type_name, field.is_pooled, datum);
        }
        debug_assert!(given.is_empty(), "{} has no field {}", kind.name, given[0].0);
    }

    /// `thread` and `stack` are ids, or 0.
    pub fn add_event(&mut self, kind: &Type, ticks: Range<i64>, thread: u64, stack: u64, fields: Fields<'_>) {
        let implicit =
            [(kind.has_duration, (ticks.end - ticks.start) as u64), (kind.has_thread, thread), (kind.has_stack, stack)];
        let mut body = Vec::new();
        implicit.into_iter().filter(|it| it.0).for_each(|(_, number)| put_number(&mut body, number));
        self.put_fields(&mut body, kind, fields);
        put_record(&mut self.batch.events, &[kind.id, ticks.start as u64], &body);
    }

    fn add_constant(&mut self, type_name: &str, id: u64, fields: Fields<'_>) {
        let (kind, mut value) = (Type::named(type_name), Vec::new());
        self.put_fields(&mut value, kind, fields);
        self.batch.add_constant(kind, id, &value);
    }

    /// The constant's id. If it is new in this epoch it gets `id` or a fresh one, and `describe` is called.
    fn intern(&mut self, key: Key, id: Option<u64>, describe: impl FnOnce(&mut Self, u64)) -> u64 {
        if std::mem::take(&mut self.has_lost_classes) {
            self.written.retain(|key, _| matches!(key, Key::Text(..) | Key::Thread(_) | Key::Group(..)));
        }
        if let Some(&id) = self.written.get(&key) {
            return id;
        }
        let id = id.unwrap_or_else(|| self.new_id());
        self.written.insert(key, id);
        describe(self, id);
        id
    }

    fn text(&mut self, kind: &Type, text: &str) -> u64 {
        self.intern(Key::Text(kind.id, text.into()), None, |buffer, id| {
            let mut value = Vec::new();
            put_text(&mut value, text);
            buffer.batch.add_constant(kind, id, &value);
        })
    }

    pub fn type_id(&mut self, class: &Class) -> u64 {
        let id = self.class_ids.get(&address(class)).copied().unwrap_or_else(|| self.new_id());
        *self.class_ids.entry(address(class)).or_insert(id)
    }

    pub fn class(&mut self, class: &Class) -> u64 {
        let id = self.type_id(class);
        self.intern(Key::Class(address(class)), Some(id), |buffer, id| {
            let name = if class.is_hidden() { class.to_string() } else { class.name().to_string() };
            let fields = fields! {
                "classLoader" => buffer.loader_of(class), "name" => name, "package" => buffer.package_of(class.element_type()),
                "modifiers" => modifiers(class).bits(), "hidden" => class.is_hidden(),
            };
            buffer.add_constant("java.lang.Class", id, fields);
        })
    }

    pub fn loader_of(&mut self, class: &Class) -> u64 {
        self.intern(Key::Loader(address(class.loader())), None, |buffer, id| {
            buffer.undescribed_loaders.push((id, class.keep()))
        })
    }

    pub fn describe_loaders(&mut self, thread: &Thread) {
        while let Some((id, class)) = self.undescribed_loaders.pop() {
            let fields = match class.loader().object(thread) {
                Some(it) => {
                    fields! { "type" => self.class(it.class()), "name" => LOADER_NAME.get(it).map(string::to_text) }
                }
                None => fields! { "name" => "bootstrap" },
            };
            self.add_constant("jdk.types.ClassLoader", id, fields);
        }
    }

    fn package_of(&mut self, class: &Class) -> Option<u64> {
        let name = Some(class.package()).filter(|name| !name.0.is_empty())?;
        Some(self.intern(Key::Package(address(class.loader()), name.0.into()), None, |buffer, id| {
            let is_exported = class.loader().modules.is_exported_to_all(name);
            let fields =
                fields! { "name" => name.to_string(), "module" => buffer.module_of(class), "exported" => is_exported };
            buffer.add_constant("jdk.types.Package", id, fields);
        }))
    }

    fn module_of(&mut self, class: &Class) -> u64 {
        let module = class.module();
        self.intern(Key::Module(address(&*module)), None, |buffer, id| {
            let mut fields = fields! { "classLoader" => buffer.loader_of(class) };
            if let Some(it) = module.description() {
                fields.extend(fields! { "name" => &*it.name, "version" => it.version.as_deref(), "location" => it.location.as_deref() });
            }
            buffer.add_constant("jdk.types.Module", id, fields);
        })
    }

    pub fn method(&mut self, method: &Method) -> u64 {
        self.intern(Key::Method(address(method)), None, |buffer, id| {
            let fields = fields! {
                "type" => buffer.class(method.class()), "name" => method.name().to_string(),
                "descriptor" => method.info().descriptor.to_string(), "modifiers" => method.access().bits(),
                "hidden" => method.hints().contains(MethodHints::HIDDEN),
            };
            buffer.add_constant("jdk.types.Method", id, fields);
        })
    }

    pub fn stack(&mut self, StackTrace { frames, is_truncated }: &StackTrace<'_>) -> u64 {
        let key = Key::Stack(frames.iter().map(|frame| (address(frame.method), frame.bci())).collect(), *is_truncated);
        self.intern(key, None, |buffer, id| {
            // Tier 0 is generated code too.
            let describe = |frame: &JavaFrame<'_>| {
                Datum::Struct(fields! {
                    "method" => buffer.method(frame.method), "lineNumber" => frame.location().line().map_or(-1, i32::from),
                    "bytecodeIndex" => frame.bci(), "type" => if frame.method.is_native() { "Native" } else { "JIT compiled" },
                })
            };
            let fields = fields! { "truncated" => *is_truncated, "frames" => Datum::List(frames.iter().map(describe).collect()) };
            buffer.add_constant("jdk.types.StackTrace", id, fields);
        })
    }

    fn group(&mut self, group: Obj<'_>) -> u64 {
        let lineage: Vec<_> = std::iter::successors(Some(group), |&it| GROUP_PARENT.get(it)).collect();
        lineage.into_iter().rev().fold(0, |parent, it| self.group_in(parent, GROUP_NAME.get(it).map(string::to_text)))
    }

    fn group_in(&mut self, parent: u64, name: Option<String>) -> u64 {
        self.intern(Key::Group(parent, name.clone()), None, |buffer, id| {
            buffer.add_constant("jdk.types.ThreadGroup", id, fields! { "parent" => parent, "name" => name });
        })
    }

    /// Its id is the thread's own.
    pub fn thread(&mut self, object: Obj<'_>) -> u64 {
        let facts = ThreadFacts(object);
        self.intern(Key::Thread(facts.id()), Some(facts.id() as u64), |buffer, id| {
            let mut fields = fields! { "javaName" => facts.name(), "javaThreadId" => id, "virtual" => facts.is_virtual() };
            fields.extend(match facts.is_virtual() {
                true => fields! { "group" => buffer.group_in(0, Some("VirtualThreads".into())) },
                false => fields! {
                    "osName" => facts.name(), "osThreadId" => facts.native_id(), "group" => facts.group().map(|it| buffer.group(it)),
                },
            });
            buffer.add_constant("java.lang.Thread", id, fields);
        })
    }
}
