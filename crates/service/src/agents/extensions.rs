//! The extension functions that tools expect of a VM with virtual threads. There are no extension events.

use super::calls::{Call, Entry, Env, LIVE, c_string, give_list, hand_over};
use super::capabilities::can;
use super::status::{Outcome, Status, require};
use super::threads::{alive, object_of};
use longship_jdk::jni::Function;
use longship_jdk::jni::boundary::{Out, Ref};
use longship_jdk::threads::ThreadFacts;
use longship_vm::{Thread, ThreadBody};
use std::ffi::c_char;

const KIND_IN: i32 = 91;
const KIND_OUT: i32 = 96;
const TYPE_THREAD: i32 = 110;

#[derive(Copy, Clone)]
#[repr(C)]
struct Parameter {
    name: *mut c_char,
    kind: i32,
    base_type: i32,
    may_be_null: bool,
}

#[derive(Copy, Clone)]
#[repr(C)]
pub(super) struct FunctionInfo {
    function: Function,
    id: *mut c_char,
    description: *mut c_char,
    parameter_count: i32,
    parameters: *mut Parameter,
    error_count: i32,
    errors: *mut Status,
}

fn mounted_on(thread: &mut Thread, call: &Call, carrier: Ref, result: Out<Ref>) -> Outcome {
    let ThreadBody::Platform(shared) = alive(thread, carrier)?.body else { return Err(Status::InvalidThread) };
    call.give_object(thread, result, shared.current_object(thread).filter(|&it| ThreadFacts(it).is_virtual()))
}

fn carrier_of(thread: &mut Thread, call: &Call, target: Ref, result: Out<Ref>) -> Outcome {
    let facts = ThreadFacts(object_of(thread, target)?);
    require(facts.is_virtual(), Status::InvalidThread)?;
    call.give_object(thread, result, facts.carrier().map(|it| it.0))
}

fn describe(function: Function, name: &str, description: &str) -> Outcome<FunctionInfo> {
    let parameter = |name: &[u8], kind| {
        c_string(name).map(|name| Parameter { name, kind, base_type: TYPE_THREAD, may_be_null: false })
    };
    Ok(FunctionInfo {
        function,
        // Tools search for HotSpot's names.
        id: c_string(format!("com.sun.hotspot.functions.{name}").as_bytes())?,
        description: c_string(description.as_bytes())?,
        parameter_count: 2,
        parameters: hand_over(&[parameter(b"thread", KIND_IN)?, parameter(b"result", KIND_OUT)?])?,
        error_count: 2,
        errors: hand_over(&[Status::MustPossessCapability, Status::InvalidThread])?,
    })
}

pub(super) fn functions(_: Env, count: Out<i32>, result: Out<*mut FunctionInfo>) -> Outcome {
    const NEEDED: u64 = can::SUPPORT_VIRTUAL_THREADS;
    let all = [
        describe(
            mounted_on.entry::<LIVE, NEEDED>(),
            "GetVirtualThread",
            "The virtual thread that is mounted on a carrier",
        )?,
        describe(carrier_of.entry::<LIVE, NEEDED>(), "GetCarrierThread", "The carrier of a virtual thread")?,
    ];
    give_list(&all, count, result)
}

pub(super) fn events(_: Env, count: Out<i32>, result: Out<*mut usize>) -> Outcome {
    give_list(&[], count, result)
}

pub(super) fn set_callback(_: Env, _index: i32, _callback: usize) -> Outcome {
    Err(Status::IllegalArgument)
}
