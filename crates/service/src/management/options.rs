//! The flags as `HotSpotDiagnosticMXBean`, tools and `-XX:+PrintFlagsFinal` show them.

use crate::heap_dump;
use longship_classfile::Kind;
use longship_flags::{Flags, Listing};
use longship_jdk::natives::builtin::{NOTHING, builtin};
use longship_vm::Value;
use longship_vm::lang::string;
use longship_vm::lang::{boxing, names};
use longship_vm::{
    ClassKey, FieldKey, Handle, MethodKey, NativeMethod, Reference, Result, Thread, console, control, vm,
};
use parking_lot::Mutex;
use std::sync::LazyLock;

static FLAG: ClassKey = ClassKey::new("com/sun/management/internal/Flag");
static NEW_FLAG: MethodKey =
    MethodKey::new(&FLAG, "<init>", "(Ljava/lang/String;Ljava/lang/Object;ZZLcom/sun/management/VMOption$Origin;)V");
static ORIGIN: ClassKey = ClassKey::new("com/sun/management/VMOption$Origin");
static DEFAULT: FieldKey<Reference> = FieldKey::new(&ORIGIN, "DEFAULT");
static VM_CREATION: FieldKey<Reference> = FieldKey::new(&ORIGIN, "VM_CREATION");
static MANAGEMENT: FieldKey<Reference> = FieldKey::new(&ORIGIN, "MANAGEMENT");

/// The flags that can be changed while the VM runs. Their users ask [`flag_value`].
const MANAGEABLE: [&str; 3] = ["HeapDumpOnOutOfMemoryError", "HeapDumpPath", "HeapDumpGzipLevel"];

/// The values that they have been given since the start.
static CHANGED: Mutex<[Option<String>; MANAGEABLE.len()]> = Mutex::new([const { None }; _]);

pub(super) fn find(name: &str) -> Option<NativeMethod> {
    Some(match name {
        "initialize" => NOTHING,
        "getInternalFlagCount" => builtin(|_: &mut Thread| Ok(listings().len() as i32)),
        "getFlags" => builtin(describe_flags),
        "setBooleanValue" => {
            builtin(|thread: &mut Thread, name: Handle, value: bool| set_from_bean(thread, name, value))
        }
        "setLongValue" => builtin(|thread: &mut Thread, name: Handle, value: i64| set_from_bean(thread, name, value)),
        "setDoubleValue" => builtin(|thread: &mut Thread, name: Handle, value: f64| set_from_bean(thread, name, value)),
        "setStringValue" => builtin(|thread: &mut Thread, name: Handle, value: Handle| {
            set_from_bean(thread, name, string::to_text(value.get(thread)))
        }),
        "dumpHeap0" => builtin(|thread: &mut Thread, _: Handle, path: Handle, collects_first: bool| {
            let path = &string::to_text(path.get(thread));
            let written = heap_dump::Request { path, collects_first, ..Default::default() }.write(thread);
            written.map(drop).map_err(|error| thread.throw_new("java/io/IOException", error))
        }),
        _ => return None,
    })
}

/// What the VM has made of a flag that it settles by itself. Libraries estimate sizes and choose code by these.
fn value_in_effect(name: &str) -> Option<String> {
    let (heap, flags) = (vm().heap.options(), &vm().flags);
    let number = match name {
        "UseCompressedOops" | "UseCompressedClassPointers" | "UseCompactObjectHeaders" | "CompactStrings" => {
            return Some(true.to_string());
        }
        "UseFMA" => return Some(control::has_cpu_feature("fma").to_string()),
        "UseAVX" => ["avx", "avx2"].into_iter().filter(|name| control::has_cpu_feature(name)).count(),
        "MaxVectorSize" => control::max_vector_size(),
        "ObjectAlignmentInBytes" => vm().heap.alignment() as usize,
        "MaxHeapSize" => heap.max_size,
        "InitialHeapSize" | "MinHeapSize" => heap.initial_size,
        "SoftMaxHeapSize" => heap.soft_max_size,
        "ParallelGCThreads" => heap.parallel_workers,
        "ConcGCThreads" => heap.concurrent_workers,
        "CICompilerCount" => control::compiler_thread_limit(),
        "MaxRAM" => vm().resources.memory,
        "ThreadStackSize" => flags.thread_stack_size as usize >> 10,
        _ => return None,
    };
    Some(number.to_string())
}

fn initial_listings() -> &'static [Listing] {
    static LISTINGS: LazyLock<Vec<Listing>> = LazyLock::new(|| {
        let settle = |flag: Listing| Listing { value: value_in_effect(flag.name).unwrap_or(flag.value), ..flag };
        vm().flags.listings().into_iter().map(settle).collect()
    });
    &LISTINGS
}

fn changed_value(name: &str) -> Option<String> {
    CHANGED.lock()[MANAGEABLE.iter().position(|&it| it == name)?].clone()
}

fn current(flag: &Listing) -> Listing {
    changed_value(flag.name).map_or_else(|| flag.clone(), |value| Listing { value, is_given: true, ..*flag })
}

pub(crate) fn listings() -> Vec<Listing> {
    initial_listings().iter().map(current).collect()
}

fn named(name: &str) -> Option<Listing> {
    initial_listings().iter().find(|flag| flag.name == name).map(current)
}

pub(crate) fn flag_value(name: &str) -> String {
    named(name).expect("the table has the flag").value
}

/// The error says why not.
pub(crate) fn set_flag(name: &str, value: &str) -> std::result::Result<(), String> {
    let flag = named(name).ok_or_else(|| format!("flag {name} does not exist"))?;
    let index =
        MANAGEABLE.iter().position(|&it| it == name).ok_or_else(|| format!("flag '{name}' cannot be changed"))?;
    let value = match (flag.type_name, value) {
        ("bool", "1" | "true") => "true",
        ("bool", "0" | "false") => "false",
        ("bool", _) => return Err("flag value must be a boolean (1/0 or true/false)".into()),
        _ => Flags::parse([format!("-XX:{name}={value}")]).map(|_| value).map_err(|it| it.to_string())?,
    };
    CHANGED.lock()[index] = Some(value.into());
    Ok(())
}

fn set_from_bean(thread: &mut Thread, name: Handle, value: impl ToString) -> Result<()> {
    let outcome = set_flag(&string::to_text(name.get(thread)), &value.to_string());
    outcome.map_err(|reason| thread.throw_new(names::ILLEGAL_ARGUMENT, reason))
}

fn as_option(Listing { name, type_name, value, .. }: &Listing) -> String {
    match (*type_name, value.as_str()) {
        ("bool", "true") => format!("-XX:+{name}"),
        ("bool", _) => format!("-XX:-{name}"),
        _ => format!("-XX:{name}={value}"),
    }
}

/// The option that would give the flag its value.
pub(crate) fn spell_flag(name: &str) -> Option<String> {
    named(name).as_ref().map(as_option)
}

/// The flags that were given and the sizes of the heap, as options on one line.
pub(super) fn notable_options() -> String {
    let is_notable = |flag: &&Listing| flag.is_given || matches!(flag.name, "MaxHeapSize" | "InitialHeapSize");
    listings().iter().filter(is_notable).map(as_option).collect::<Vec<_>>().join(" ")
}

/// Every flag as an option, each on a line.
pub(super) fn all_options() -> String {
    listings().iter().map(as_option).collect::<Vec<_>>().join("\n")
}

fn table(listings: &[Listing]) -> String {
    let is_unlocked = |flag: &&Listing| match flag.kind {
        "diagnostic" => flag.is_given || vm().flags.unlock_diagnostic_vm_options,
        "experimental" => flag.is_given || vm().flags.unlock_experimental_vm_options,
        _ => true,
    };
    let row = |Listing { name, type_name, kind, value, is_given }: &Listing| {
        let (value, kind) = (value.replace('\n', ";"), format!("{{{kind}}}"));
        let origin = if *is_given { "command line" } else { "default" };
        format!("\n{type_name:>9} {name:<40} = {value:<30} {kind:>20} {{{origin}}}")
    };
    listings.iter().filter(is_unlocked).map(row).fold("[Global flags]".to_owned(), |table, row| table + &row)
}

/// Prints what flags ask to know of the flags.
pub(crate) fn print_flags() {
    let flags = &vm().flags;
    for option in flags.arguments.iter().filter(|_| flags.print_vm_options).filter_map(|it| it.strip_prefix("-XX:")) {
        console::print(format_args!("VM option '{option}'"));
    }
    if flags.print_flags_initial {
        console::print(table(&Flags::default().listings()));
        std::process::exit(0);
    }
    if flags.print_command_line_flags {
        console::print(notable_options());
    }
    if flags.print_flags_final {
        console::print(table(&listings()));
    }
}

/// Fills `flags` with those of `names` that exist, or with all, and returns how many there are.
fn describe_flags(thread: &mut Thread, names: Option<Handle>, flags: Handle, _count: i32) -> Result<i32> {
    let found: Vec<Listing> = match names.map(|names| names.get(thread)) {
        Some(names) => {
            (0..names.length()).filter_map(|index| named(&string::to_text(names.reference_element(index)?))).collect()
        }
        None => listings(),
    };
    let origins = ORIGIN.initialized(thread)?;
    for (index, flag) in found.iter().enumerate() {
        let given = if flag.is_given { &VM_CREATION } else { &DEFAULT };
        let origin = if changed_value(flag.name).is_some() { &MANAGEMENT } else { given };
        let origin = thread.nullable_handle(origin.get(origins.mirror(thread)));
        let (name, is_writable) = (thread.new_string(flag.name)?, MANAGEABLE.contains(&flag.name));
        // The library goes by the value's class when it is asked to set the flag.
        let value = match (flag.type_name, flag.value.parse::<i64>()) {
            ("bool", _) => boxing::to_object(thread, Kind::Boolean, (flag.value == "true").into())?,
            (type_name, Ok(number)) if !type_name.starts_with("ccstr") => {
                boxing::to_object(thread, Kind::Long, number.into())?
            }
            _ => Some(thread.new_string(&flag.value)?),
        };
        let arguments: [Value; _] = [name.into(), value.into(), is_writable.into(), true.into(), origin.into()];
        let flag = NEW_FLAG.construct(thread, &arguments)?;
        flags.get(thread).set_element(index, Some(flag.get(thread)));
    }
    Ok(found.len() as i32)
}
