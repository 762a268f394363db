//! The flags as `HotSpotDiagnosticMXBean`, tools and `-XX:+PrintFlagsFinal` show them. None can be changed.

use longship_flags::{Flags, Listing};
use longship_jdk::natives::builtin::{NOTHING, builtin};
use longship_vm::lang::string;
use longship_vm::{
    ClassKey, FieldKey, Handle, MethodKey, NativeMethod, Reference, Result, Thread, console, control, vm,
};
use std::sync::LazyLock;

static FLAG: ClassKey = ClassKey::new("com/sun/management/internal/Flag");
static NEW_FLAG: MethodKey =
    MethodKey::new(&FLAG, "<init>", "(Ljava/lang/String;Ljava/lang/Object;ZZLcom/sun/management/VMOption$Origin;)V");
static ORIGIN: ClassKey = ClassKey::new("com/sun/management/VMOption$Origin");
static DEFAULT: FieldKey<Reference> = FieldKey::new(&ORIGIN, "DEFAULT");
static VM_CREATION: FieldKey<Reference> = FieldKey::new(&ORIGIN, "VM_CREATION");

pub(super) fn find(name: &str) -> Option<NativeMethod> {
    Some(match name {
        "initialize" => NOTHING,
        "getInternalFlagCount" => builtin(|_: &mut Thread| Ok(listings().len() as i32)),
        "getFlags" => builtin(describe_flags),
        "dumpHeap0" => &|thread, _| {
            Err(thread.throw_new("java/lang/UnsupportedOperationException", "Longship cannot dump its heap"))
        },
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

fn listings() -> &'static [Listing] {
    static LISTINGS: LazyLock<Vec<Listing>> = LazyLock::new(|| {
        let settle = |flag: Listing| Listing { value: value_in_effect(flag.name).unwrap_or(flag.value), ..flag };
        vm().flags.listings().into_iter().map(settle).collect()
    });
    &LISTINGS
}

fn named(name: &str) -> Option<&'static Listing> {
    listings().iter().find(|flag| flag.name == name)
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
    named(name).map(as_option)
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
        console::print(table(listings()));
    }
}

/// Fills `flags` with those of `names` that exist, or with all, and returns how many there are.
fn describe_flags(thread: &mut Thread, names: Option<Handle>, flags: Handle, _count: i32) -> Result<i32> {
    let found: Vec<&Listing> = match names.map(|names| names.get(thread)) {
        Some(names) => {
            (0..names.length()).filter_map(|index| named(&string::to_text(names.reference_element(index)?))).collect()
        }
        None => listings().iter().collect(),
    };
    let origins = ORIGIN.initialized(thread)?;
    for (index, flag) in found.iter().enumerate() {
        let origin = if flag.is_given { &VM_CREATION } else { &DEFAULT };
        let origin = thread.nullable_handle(origin.get(origins.mirror(thread)));
        let (name, value) = (thread.new_string(flag.name)?, thread.new_string(&flag.value)?);
        let flag =
            NEW_FLAG.construct(thread, &[name.into(), value.into(), false.into(), true.into(), origin.into()])?;
        flags.get(thread).set_element(index, Some(flag.get(thread)));
    }
    Ok(found.len() as i32)
}
