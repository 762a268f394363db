//! `HotSpotDiagnosticMXBean`, through which libraries read flags. None can be changed.

use crate::natives::builtin::{NOTHING, builtin};
use longship_flags::{FlagValue, Flags};
use longship_vm::lang::string;
use longship_vm::{ClassKey, FieldKey, Handle, MethodKey, NativeMethod, Reference, Result, Thread, vm};

static FLAG: ClassKey = ClassKey::new("com/sun/management/internal/Flag");
static NEW_FLAG: MethodKey =
    MethodKey::new(&FLAG, "<init>", "(Ljava/lang/String;Ljava/lang/Object;ZZLcom/sun/management/VMOption$Origin;)V");
static ORIGIN: ClassKey = ClassKey::new("com/sun/management/VMOption$Origin");
static DEFAULT: FieldKey<Reference> = FieldKey::new(&ORIGIN, "DEFAULT");
static VM_CREATION: FieldKey<Reference> = FieldKey::new(&ORIGIN, "VM_CREATION");

/// The layout of objects, which libraries that estimate sizes ask about in HotSpot's terms.
const FIXED: [(&str, &str); 4] = [
    ("UseCompressedOops", "true"),
    ("UseCompressedClassPointers", "true"),
    ("UseCompactObjectHeaders", "true"),
    ("CompactStrings", "true"),
];
const ALIGNMENT: &str = "ObjectAlignmentInBytes";

pub(super) fn find(name: &str) -> Option<NativeMethod> {
    Some(match name {
        "initialize" => NOTHING,
        "getInternalFlagCount" => builtin(|_: &mut Thread| Ok(all_names().count() as i32)),
        "getFlags" => builtin(describe_flags),
        "dumpHeap0" => &|thread, _| {
            Err(thread.throw_new("java/lang/UnsupportedOperationException", "Longship cannot dump its heap"))
        },
        _ => return None,
    })
}

fn all_names() -> impl Iterator<Item = &'static str> {
    Flags::names().chain(FIXED.map(|(name, _)| name)).chain([ALIGNMENT])
}

fn value_of(name: &str) -> Option<String> {
    if let Some((_, value)) = FIXED.into_iter().find(|&(fixed, _)| fixed == name) {
        return Some(value.into());
    } else if name == ALIGNMENT {
        return Some(vm().heap.alignment().to_string());
    }
    Some(match (name, vm().flags.value_of(name)?) {
        ("MaxHeapSize", _) => vm().heap.max_bytes().to_string(),
        ("InitialHeapSize", _) => vm().heap.initial_bytes().to_string(),
        ("ThreadStackSize", _) => (vm().flags.thread_stack_size >> 10).to_string(),
        (_, FlagValue::Switch(is_on)) => is_on.to_string(),
        (_, FlagValue::Number(number)) => number.unwrap_or(0.0).to_string(),
        (_, FlagValue::Text(text)) => text,
        (_, FlagValue::List(items)) => items.join("\n"),
    })
}

/// The option that would give the flag its value.
pub(crate) fn spell_flag(name: &str) -> Option<String> {
    Some(match value_of(name)?.as_str() {
        "true" => format!("-XX:+{name}"),
        "false" => format!("-XX:-{name}"),
        value => format!("-XX:{name}={value}"),
    })
}

/// Every flag on a line of its own, or on one line the size of the heap and the flags that differ from their defaults.
pub(super) fn spell_flags(wants_all: bool) -> String {
    let defaults = Flags::default();
    let is_notable = |name| name == "MaxHeapSize" || vm().flags.value_of(name) != defaults.value_of(name);
    let mut names: Vec<_> = all_names().filter(|&name| wants_all || is_notable(name)).collect();
    names.sort_unstable();
    names.into_iter().filter_map(spell_flag).collect::<Vec<_>>().join(if wants_all { "\n" } else { " " }) + "\n"
}

/// Fills `flags` with those of `names` that exist, or with all, and returns how many there are.
fn describe_flags(thread: &mut Thread, names: Option<Handle>, flags: Handle, _count: i32) -> Result<i32> {
    let names: Vec<String> = match names.map(|names| names.get(thread)) {
        Some(names) => {
            (0..names.length()).filter_map(|index| names.reference_element(index)).map(string::to_text).collect()
        }
        None => all_names().map(String::from).collect(),
    };
    let found: Vec<_> = names.iter().filter_map(|name| Some((name, value_of(name)?))).collect();
    let (origins, defaults) = (ORIGIN.initialized(thread)?, Flags::default());
    for (index, (name, value)) in found.iter().enumerate() {
        let origin = if vm().flags.value_of(name) == defaults.value_of(name) { &DEFAULT } else { &VM_CREATION };
        let origin = thread.nullable_handle(origin.get(origins.mirror(thread)));
        let (name, value) = (thread.new_string(name)?, thread.new_string(value)?);
        let flag =
            NEW_FLAG.construct(thread, &[name.into(), value.into(), false.into(), true.into(), origin.into()])?;
        flags.get(thread).set_element(index, Some(flag.get(thread)));
    }
    Ok(found.len() as i32)
}
