//! What an agent must ask for before it may use it.

use super::calls::{Env, Phase, give};
use super::environment::Environment;
use super::status::{Outcome, Status, require};
use longship_jdk::jni::boundary::Out;

/// The bits of the first word of a `jvmtiCapabilities`.
pub(super) mod can {
    pub const TAG_OBJECTS: u64 = 1;
    pub const WATCH_WRITES: u64 = 1 << 1;
    pub const WATCH_READS: u64 = 1 << 2;
    pub const GET_BYTECODES: u64 = 1 << 3;
    pub const GET_SYNTHETIC: u64 = 1 << 4;
    pub const GET_OWNED_MONITORS: u64 = 1 << 5;
    pub const GET_CONTENDED_MONITOR: u64 = 1 << 6;
    pub const GET_MONITOR_USAGE: u64 = 1 << 7;
    pub const POP_FRAMES: u64 = 1 << 8;
    pub const REDEFINE: u64 = 1 << 9;
    pub const SIGNAL_THREADS: u64 = 1 << 10;
    pub const GET_SOURCE_FILE: u64 = 1 << 11;
    pub const GET_LINES: u64 = 1 << 12;
    pub const GET_DEBUG_EXTENSION: u64 = 1 << 13;
    pub const ACCESS_LOCALS: u64 = 1 << 14;
    pub const SINGLE_STEP: u64 = 1 << 16;
    pub const HEAR_EXCEPTIONS: u64 = 1 << 17;
    pub const HEAR_FRAME_POPS: u64 = 1 << 18;
    pub const SET_BREAKPOINTS: u64 = 1 << 19;
    pub const SUSPEND: u64 = 1 << 20;
    pub const GET_OWN_CPU_TIME: u64 = 1 << 22;
    pub const GET_CPU_TIME: u64 = 1 << 23;
    pub const HEAR_ENTRIES: u64 = 1 << 24;
    pub const HEAR_EXITS: u64 = 1 << 25;
    pub const HOOK_ALL_CLASSES: u64 = 1 << 26;
    pub const HEAR_CODE: u64 = 1 << 27;
    pub const HEAR_MONITORS: u64 = 1 << 28;
    pub const HEAR_NATIVE_ALLOCATIONS: u64 = 1 << 29;
    pub const HEAR_NATIVE_BINDINGS: u64 = 1 << 30;
    pub const HEAR_COLLECTIONS: u64 = 1 << 31;
    pub const HEAR_FREES: u64 = 1 << 32;
    pub const FORCE_RETURNS: u64 = 1 << 33;
    pub const GET_MONITOR_DEPTHS: u64 = 1 << 34;
    pub const GET_CONSTANT_POOL: u64 = 1 << 35;
    pub const SET_NATIVE_PREFIX: u64 = 1 << 36;
    pub const RETRANSFORM: u64 = 1 << 37;
    pub const START_EARLY: u64 = 1 << 41;
    pub const HOOK_EARLY_CLASSES: u64 = 1 << 42;
    pub const SAMPLE_OBJECTS: u64 = 1 << 43;
    pub const SUPPORT_VIRTUAL_THREADS: u64 = 1 << 44;
}

const ALL: u64 = 2 * can::SUPPORT_VIRTUAL_THREADS - 1;
/// These need code that has been made for a debugger, so some agent must have asked for one of them before the VM has run any.
const NEED_PROBES: u64 = can::WATCH_WRITES
    | can::WATCH_READS
    | can::POP_FRAMES
    | can::ACCESS_LOCALS
    | can::SINGLE_STEP
    | can::HEAR_EXCEPTIONS
    | can::HEAR_FRAME_POPS
    | can::SET_BREAKPOINTS
    | can::HEAR_ENTRIES
    | can::HEAR_EXITS
    | can::FORCE_RETURNS;
const ONLY_AT_LOAD: u64 = can::START_EARLY | can::HOOK_EARLY_CLASSES;
/// Only one environment at a time has each of these.
const SOLO: u64 = can::WATCH_WRITES | can::WATCH_READS | can::SET_BREAKPOINTS | can::SUSPEND | can::SAMPLE_OBJECTS;

type Spelled = [u32; 4];

fn spell(capabilities: u64) -> Spelled {
    [capabilities as u32, (capabilities >> 32) as u32, 0, 0]
}

fn read(spelled: Option<&Spelled>) -> Outcome<u64> {
    spelled.map(|words| (u64::from(words[0]) | u64::from(words[1]) << 32) & ALL).ok_or(Status::NullPointer)
}

fn within_reach(env: Env) -> u64 {
    let taken = Environment::all().iter().fold(0, |all, other| all | other.state.lock().capabilities) & SOLO;
    let too_late = match Phase::current() {
        Phase::OnLoad => 0,
        _ if longship_vm::is_debuggable() => ONLY_AT_LOAD,
        _ => ONLY_AT_LOAD | NEED_PROBES,
    };
    ALL & !taken & !too_late | env.state.lock().capabilities
}

pub(super) fn potential(env: Env, result: Out<Spelled>) -> Outcome {
    give(result, spell(within_reach(env)))
}

pub(super) fn current(env: Env, result: Out<Spelled>) -> Outcome {
    give(result, spell(env.state.lock().capabilities))
}

pub(super) fn add(env: Env, wanted: Option<&Spelled>) -> Outcome {
    let wanted = read(wanted)?;
    require(wanted & !within_reach(env) == 0, Status::NotAvailable)?;
    if wanted & NEED_PROBES != 0 {
        longship_vm::make_debuggable();
    }
    env.state.lock().capabilities |= wanted;
    Ok(())
}

pub(super) fn relinquish(env: Env, unwanted: Option<&Spelled>) -> Outcome {
    env.state.lock().capabilities &= !read(unwanted)?;
    Ok(())
}
