//! The functions of JVMTI that are about the environment and the VM as a whole.

use super::calls::{Call, Env, Phase, c_string, give, give_list, give_text, hand_over, items, need, try_enter};
use super::capabilities::can;
use super::status::{NAMES, Outcome, Status, require};
use super::{events, threads};
use longship_flags::{bytes_of_word, word_from_bytes};
use longship_jdk::jni::boundary::{Items, Out, Text};
use longship_jdk::jni::{self, Function};
use longship_jdk::threads::ThreadFacts;
use longship_jdk::{boot, properties};
use longship_vm::{Breakpoints, ClassKey, MethodKey, Thread, vm};
use std::ffi::{OsStr, c_char, c_void};
use std::os::unix::ffi::OsStrExt;

static CLASS_LOADER: ClassKey = ClassKey::new("java/lang/ClassLoader");
static SYSTEM_LOADER: MethodKey = MethodKey::new(&CLASS_LOADER, "getSystemClassLoader", "()Ljava/lang/ClassLoader;");

pub(super) fn phase(env: Env, result: Out<i32>) -> Outcome {
    let number = match Phase::of(env) {
        Phase::OnLoad => 1,
        Phase::Primordial | Phase::EarlyStart => 2,
        Phase::Start => 6,
        Phase::Live => 4,
        Phase::Dead => 8,
    };
    give(result, number)
}

pub(super) fn version(_: Env, result: Out<i32>) -> Outcome {
    give(result, 0x3000_0000 | 25 << 16)
}

pub(super) fn dispose(env: Env) -> Outcome {
    let (had_breakpoints, had_watches) = (env.can(can::SET_BREAKPOINTS), env.can(can::WATCH_READS | can::WATCH_WRITES));
    env.dispose();
    try_enter(|thread| {
        if had_breakpoints {
            Breakpoints::clear(thread, |_| true);
        }
        if had_watches {
            Breakpoints::clear_watches(thread);
        }
        if longship_vm::is_debuggable() && Phase::current() == Phase::Live {
            thread.scope(|thread| {
                let all =
                    threads::platform_objects(thread).into_iter().filter_map(|it| ThreadFacts(it).debuggee(thread));
                all.collect::<Vec<_>>().iter().for_each(|debuggee| events::watch(thread, debuggee));
            });
        }
        events::update(thread);
    });
    Ok(())
}

pub(super) fn allocate(_: Env, size: i64, result: Out<*mut c_void>) -> Outcome {
    let size = need(&result).and(usize::try_from(size).map_err(|_| Status::IllegalArgument))?;
    // SAFETY: any size may be asked for.
    let memory = if size == 0 { std::ptr::null_mut() } else { unsafe { libc::malloc(size) } };
    require(size == 0 || !memory.is_null(), Status::OutOfMemory).and(give(result, memory))
}

/// Memory that JVMTI has handed over, or null.
#[repr(transparent)]
pub(super) struct Allocation(*mut c_void);

pub(super) fn deallocate(_: Env, Allocation(memory): Allocation) -> Outcome {
    // SAFETY: JVMTI obliges the caller not to use it again.
    unsafe { libc::free(memory) };
    Ok(())
}

pub(super) fn storage(env: Env, result: Out<usize>) -> Outcome {
    give(result, env.state.lock().storage)
}

pub(super) fn set_storage(env: Env, word: usize) -> Outcome {
    env.state.lock().storage = word;
    Ok(())
}

pub(super) fn error_name(_: Env, number: i32, result: Out<*mut c_char>) -> Outcome {
    let (_, name) = NAMES.iter().find(|(status, _)| *status as i32 == number).ok_or(Status::IllegalArgument)?;
    give_text(result, format!("JVMTI_ERROR_{name}").as_bytes())
}

/// A location is a bytecode index.
pub(super) fn location_format(_: Env, result: Out<i32>) -> Outcome {
    give(result, 1)
}

pub(super) fn processors(_: Env, result: Out<i32>) -> Outcome {
    give(result, vm().resources.processors() as i32)
}

#[repr(C)]
pub(super) struct TimerInfo {
    max: i64,
    may_skip: [bool; 2],
    kind: i32,
    reserved: [i64; 2],
}

pub(super) fn cpu_timer(_: Env, result: Out<TimerInfo>) -> Outcome {
    const TOTAL_CPU: i32 = 31;
    give(result, TimerInfo { max: -1, may_skip: [false; 2], kind: TOTAL_CPU, reserved: [0; 2] })
}

pub(super) fn timer(_: Env, result: Out<TimerInfo>) -> Outcome {
    const ELAPSED: i32 = 32;
    give(result, TimerInfo { max: -1, may_skip: [false; 2], kind: ELAPSED, reserved: [0; 2] })
}

pub(super) fn time(_: Env, result: Out<i64>) -> Outcome {
    give(result, longship_vm::clock::nano_time())
}

pub(super) fn set_verbose(_: Env, flag: i32, is_on: u8) -> Outcome {
    match flag {
        1 => vm().set_prints_collections(is_on != 0),
        2 => vm().set_prints_classes(is_on != 0),
        // There is nothing to print about JNI, or about anything else.
        0 | 4 => {}
        _ => return Err(Status::IllegalArgument),
    }
    Ok(())
}

fn word_of(text: &Text) -> Outcome<String> {
    text.as_c_str().map(|text| word_from_bytes(OsStr::from_bytes(text.to_bytes()))).ok_or(Status::NullPointer)
}

pub(super) fn property_names(_: Env, count: Out<i32>, result: Out<*mut *mut c_char>) -> Outcome {
    let names: std::collections::BTreeSet<_> = properties::properties().into_iter().map(|(name, _)| name).collect();
    let names = names.iter().map(|name| c_string(bytes_of_word(name).as_bytes())).collect::<Outcome<Vec<_>>>()?;
    give_list(&names, count, result)
}

fn value_of(name: &str) -> Option<String> {
    properties::properties().into_iter().rfind(|it| it.0 == name).map(|it| it.1)
}

pub(super) fn property(_: Env, name: Text, result: Out<*mut c_char>) -> Outcome {
    give_text(result, bytes_of_word(&value_of(&word_of(&name)?).ok_or(Status::NotAvailable)?).as_bytes())
}

pub(super) fn set_property(_: Env, name: Text, value: Text) -> Outcome {
    let name = word_of(&name)?;
    require(value_of(&name).is_some() && !name.starts_with("java.vm."), Status::NotAvailable)?;
    // Without a value it only asks whether it could be set.
    _ = word_of(&value).map(|value| properties::replace(name, value));
    Ok(())
}

pub(super) fn set_native_prefix(env: Env, prefix: Text) -> Outcome {
    env.state.lock().native_prefixes = Vec::from_iter(prefix.as_name().map(|prefix| prefix.0.to_vec()));
    Ok(())
}

pub(super) fn set_native_prefixes(env: Env, count: i32, prefixes: Items<Text>) -> Outcome {
    // SAFETY: JVMTI obliges the caller to pass that many.
    let prefixes = unsafe { items(&prefixes, count) }?.iter().filter_map(Text::as_name);
    env.state.lock().native_prefixes = prefixes.map(|prefix| prefix.0.to_vec()).collect();
    Ok(())
}

pub(super) fn add_to_boot_search(_: Env, path: Text) -> Outcome {
    require(boot::image().boot_path().append(&word_of(&path)?, boot::is_booted()), Status::IllegalArgument)
}

pub(super) fn add_to_system_search(thread: &mut Thread, _: &Call, path: Text) -> Outcome {
    const CLASS_PATH: &str = "java.class.path";
    let path = word_of(&path)?;
    if Phase::current() == Phase::OnLoad {
        properties::replace(CLASS_PATH.into(), format!("{}:{path}", value_of(CLASS_PATH).unwrap_or_default()));
        return Ok(());
    }
    let append = |thread: &mut Thread| {
        let loader = SYSTEM_LOADER.call(thread, &[])?.reference().expect("there is a system class loader");
        let class = loader.get(thread).class().keep();
        let method = class.find_method("appendToClassPathForInstrumentation".into(), "(Ljava/lang/String;)V".into());
        let method = method.map_err(|fault| fault.throw(thread))?;
        let path = thread.new_string(&path)?;
        thread.call_virtual(method, &[loader.into(), path.into()]).map(drop)
    };
    append(thread).map_err(|thrown| Status::of_exception(thread, thrown, Status::ClassLoaderUnsupported))
}

pub(super) fn jni_table(_: Env, result: Out<*mut Function>) -> Outcome {
    need(&result).and_then(|()| give(result, hand_over(&jni::functions())?))
}

pub(super) fn set_jni_table(_: Env, table: Option<&jni::Functions>) -> Outcome {
    // SAFETY: JVMTI obliges the caller to pass functions that do what JNI's do.
    table.map(|table| unsafe { jni::replace_functions(table) }).ok_or(Status::NullPointer)
}
