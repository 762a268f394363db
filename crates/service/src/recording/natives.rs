//! The native methods of `jdk.jfr.internal.JVM`.

use super::buffer::{BUFFER, StackTrace};
use super::encoding::put_utf16;
use super::schema::Type;
use super::stacks::{self, FILTERS};
use super::{
    IS_RECORDING, MODULE, Moment, TICKS_PER_SECOND, event_classes, java_events, periodic, sampler, store, vm_events,
};
use crate::agents;
use crate::management::status_bytes;
use longship_flags::bytes_of_word;
use longship_jdk::natives::builtin::{FALSE, NOTHING, builtin};
use longship_jdk::threads::ThreadFacts;
use longship_vm::lang::{names, string};
use longship_vm::{Class, ClassKey, FieldKey, Handle, NativeMethod, Result, Thread, console, control, vm};
use parking_lot::Mutex;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::time::Duration;

static LOG_TAG: ClassKey = ClassKey::new("jdk/jfr/internal/LogTag");
static TAG_LEVEL: FieldKey<i32> = FieldKey::new(&LOG_TAG, "tagSetLevel");

/// The id of the tag under which a recording that a flag has started is announced.
const STARTUP_TAG: i32 = 16;
const INFO: i32 = 3;
const WARNING: i32 = 4;

static DUMP_PATH: Mutex<String> = Mutex::new(String::new());

fn texts(thread: &Thread, array: Handle) -> Vec<Option<String>> {
    let array = array.get(thread);
    (0..array.length()).map(|index| array.reference_element(index).map(string::to_text)).collect()
}

fn note_change() {
    vm_events::subscribe();
    sampler::wake();
}

/// Changes a type of the VM's. The library keeps the settings of its own types.
fn adjust(id: i64, change: impl FnOnce(&Type)) -> Result<bool> {
    if let Some(kind) = Type::with_id(id) {
        change(kind);
    }
    Ok(true)
}

fn log(thread: &mut Thread, tag: i32, level: i32, message: Handle) -> Result<()> {
    let level = ["trace", "debug", "info", "warning", "error"].get(level as usize - 1).unwrap_or(&"error");
    let (tags, message) =
        (if tag == STARTUP_TAG { "jfr,startup" } else { "jfr" }, string::to_text(message.get(thread)));
    console::print(format_args!("[{:.3}s][{level}][{tags}] {message}", vm().uptime().as_secs_f64()));
    Ok(())
}

fn retransform(thread: &mut Thread, classes: Handle) -> Result<()> {
    let array = classes.get(thread);
    let classes =
        (0..array.length()).filter_map(|index| array.reference_element(index)).map(|it| Class::of_mirror(it).keep());
    let classes = classes.collect();
    agents::retransform(thread, classes).map_err(|reason| thread.throw_new("java/lang/RuntimeException", reason))
}

fn stack_trace_id(thread: &mut Thread, skipped: i32, filter: i64) -> Result<i64> {
    let filters = FILTERS.read();
    let filter = filters.get(filter as usize);
    let frames = thread.java_frames().skip(skipped as usize);
    let stack: StackTrace<'_> =
        frames.filter(|frame| !filter.is_some_and(|it| stacks::is_filtered(it, frame))).collect();
    Ok(BUFFER.lock().stack(&stack) as i64)
}

fn add_stack_filter(thread: &mut Thread, classes: Handle, methods: Handle) -> Result<i64> {
    let classes = texts(thread, classes).into_iter().map(|name| name.unwrap_or_default().replace('.', "/"));
    let mut filters = FILTERS.write();
    filters.push(classes.zip(texts(thread, methods)).collect());
    Ok(filters.len() as i64 - 1)
}

fn add_string(thread: &mut Thread, id: i64, text: Handle) -> Result<bool> {
    let mut value = Vec::new();
    put_utf16(&mut value, &string::to_utf16(text.get(thread)));
    BUFFER.lock().batch.add_constant(Type::named("java.lang.String"), id as u64, &value);
    Ok(true)
}

/// There are two methods of this name, for a class and for the name of one of the schema's types.
fn type_id(thread: &mut Thread, subject: Handle) -> Result<i64> {
    let subject = subject.get(thread);
    Ok(match longship_vm::lang::known::CLASS.has_instance(subject) {
        true => BUFFER.lock().type_id(Class::of_mirror(subject)) as i64,
        false => Type::find(&string::to_text(subject)).map_or(-1, |it| it.id as i64),
    })
}

/// There are two of this name too, for a thread and for a class. No class is excluded.
fn is_excluded(thread: &mut Thread, subject: Handle) -> Result<bool> {
    let subject = subject.get(thread);
    Ok(longship_vm::lang::known::THREAD.has_instance(subject) && super::is_excluded(ThreadFacts(subject).id() as u64))
}

fn set_excluded<const IS_EXCLUDED: bool>(thread: &mut Thread, target: Handle) -> Result<()> {
    super::set_excluded(ThreadFacts(target.get(thread)).id() as u64, IS_EXCLUDED);
    Ok(())
}

fn set_recording<const IS_ON: bool>(thread: &mut Thread) -> Result<()> {
    IS_RECORDING.store(IS_ON, SeqCst);
    note_change();
    if IS_ON {
        sampler::start()
    } else {
        store::lock(thread).close(thread)
    }
    Ok(())
}

fn set_output(thread: &mut Thread, path: Option<Handle>) -> Result<()> {
    let path = path.map(|path| bytes_of_word(&string::to_text(path.get(thread))));
    store::lock(thread).rotate(thread, path.as_ref().map(AsRef::as_ref));
    Ok(())
}

fn refuse_method_tracing(
    thread: &mut Thread,
    classes: Handle,
    _: Handle,
    _: Handle,
    _: Handle,
) -> Result<Option<Handle>> {
    if classes.get(thread).length() > 0 {
        console::warn("the flight recorder of Longship has no jdk.MethodTiming and jdk.MethodTrace events");
    }
    thread.new_array_from::<i64>(&[]).map(Some)
}

macro_rules! getter {
    ($value:expr) => {
        builtin(|_: &mut Thread| Ok($value))
    };
}

pub(crate) fn find(name: &str, takes_arguments: bool) -> Option<NativeMethod> {
    Some(match name {
        "registerNatives" => builtin(|_: &mut Thread| {
            vm_events::subscribe();
            Ok(())
        }),
        "isAvailable" => getter!(vm().flags.flight_recorder),
        "isProduct" | "getAllowedToDoEventRetransforms" => getter!(true),
        "createJFR" => builtin(|thread: &mut Thread, is_to_fail: bool| {
            if is_to_fail || !vm().flags.flight_recorder {
                return Err(thread.throw_new(names::ILLEGAL_STATE, format_args!("Unable to start {MODULE}")));
            }
            control::allow_tracing_throwables(thread);
            Ok(true)
        }),
        "destroyJFR" => getter!(true),
        "beginRecording" => builtin(set_recording::<true>),
        "endRecording" => builtin(set_recording::<false>),
        "isRecording" => getter!(super::is_recording()),
        "abort" => builtin(|thread: &mut Thread, reason: Handle| -> Result<()> {
            longship_vm::fatal(format_args!("{}", string::to_text(reason.get(thread))))
        }),
        "uncaughtException" => builtin(|thread: &mut Thread, _: Handle, exception: Handle| {
            let thrown = thread.throw(exception);
            console::warn(format_args!(
                "in the flight recorder: {}",
                longship_jdk::boot::describe_exception(thread, thrown)
            ));
            Ok(())
        }),
        "subscribeLogLevel" => builtin(|thread: &mut Thread, tag: Handle, id: i32| {
            TAG_LEVEL.set(
                tag.get(thread),
                if id == STARTUP_TAG && !vm().flags.logs.hides_recordings { INFO } else { WARNING },
            );
            Ok(())
        }),
        "log" => builtin(log),

        "counterTime" => getter!(super::ticks()),
        "nanosNow" => getter!(Moment::now().nanos),
        "getTicksFrequency" => getter!(TICKS_PER_SECOND),
        "getTimeConversionFactor" => getter!(1.0_f64),
        "getPid" => builtin(|thread: &mut Thread| thread.new_string(&std::process::id().to_string())),
        "isContainerized" => getter!(vm().resources.is_containerized()),
        "hostTotalMemory" => getter!(status_bytes("/proc/meminfo", "MemTotal") as i64),
        "hostTotalSwapMemory" => getter!(status_bytes("/proc/meminfo", "SwapTotal") as i64),

        "setOutput" => builtin(set_output),
        // The one with parameters is a writer's call for more room.
        "flush" if takes_arguments => builtin(java_events::make_room),
        "flush" => builtin(|thread: &mut Thread| {
            store::lock(thread).flush(thread);
            Ok(())
        }),
        "getChunkStartNanos" => builtin(|thread: &mut Thread| Ok(store::lock(thread).start.nanos)),
        "shouldRotateDisk" => builtin(|thread: &mut Thread| Ok(store::lock(thread).is_chunk_full())),
        "setFileNotification" => builtin(|thread: &mut Thread, size: i64| {
            store::lock(thread).max_chunk_size = size as u64;
            Ok(())
        }),
        "markChunkFinal" => builtin(|thread: &mut Thread| {
            store::lock(thread).is_ending = true;
            Ok(())
        }),
        "storeMetadataDescriptor" => builtin(|thread: &mut Thread, bytes: Handle| {
            let metadata = &mut store::lock(thread).metadata;
            (metadata.version, metadata.bytes) =
                (metadata.version + 1, bytes.get(thread).bytes(0, bytes.get(thread).length()));
            Ok(())
        }),
        "setMemorySize" => builtin(|_: &mut Thread, size: i64| {
            store::MEMORY_SIZE.store((size as usize).max(1 << 20), Relaxed);
            Ok(())
        }),
        "setStackDepth" => builtin(|_: &mut Thread, depth: i32| {
            stacks::MAX_DEPTH.store(depth.clamp(1, 2048) as usize, Relaxed);
            Ok(())
        }),
        "getDumpPath" => builtin(|thread: &mut Thread| {
            let path = DUMP_PATH.lock().clone();
            thread.new_string(&path)
        }),
        "setDumpPath" => builtin(|thread: &mut Thread, path: Option<Handle>| {
            *DUMP_PATH.lock() = path.map(|it| string::to_text(it.get(thread))).unwrap_or_default();
            Ok(())
        }),

        "setEnabled" => builtin(|_: &mut Thread, id: i64, is_on: bool| {
            adjust(id, |kind| kind.is_enabled.store(is_on, Relaxed)).map(|_| note_change())
        }),
        "setStackTraceEnabled" => builtin(|_: &mut Thread, id: i64, is_on: bool| {
            adjust(id, |kind| kind.wants_stack.store(is_on, Relaxed)).map(drop)
        }),
        "setThreshold" => {
            builtin(|_: &mut Thread, id: i64, ticks: i64| adjust(id, |kind| kind.threshold.store(ticks, Relaxed)))
        }
        "setMethodSamplingPeriod" => builtin(|_: &mut Thread, id: i64, millis: i64| {
            // The library never calls `setEnabled` for these types.
            let change = |kind: &Type| {
                kind.is_enabled.store(millis > 0, Relaxed);
                sampler::set_period(kind, Some(Duration::from_millis(millis as u64)));
            };
            adjust(id, change).map(drop)
        }),
        // A negative count means no limit.
        "setThrottle" => builtin(|_: &mut Thread, id: i64, count: i64, millis: i64| {
            let period =
                Duration::from_millis(millis.max(0) as u64).checked_div(u32::try_from(count).unwrap_or(u32::MAX));
            adjust(id, |kind| sampler::set_period(kind, period))
        }),
        "emitEvent" => builtin(|thread: &mut Thread, id: i64, ticks: i64, _when: i64| {
            adjust(id, |kind| periodic::emit(thread, kind, ticks))
        }),

        "getEventWriter" | "newEventWriter" => builtin(java_events::writer),
        "commit" => builtin(java_events::commit),
        "addStringConstant" => builtin(add_string),
        "getStackTraceId" => builtin(stack_trace_id),
        "getClassId" => builtin(|_: &mut Thread, class: &Class| Ok(BUFFER.lock().class(class) as i64)),
        "getThreadId" => {
            builtin(|thread: &mut Thread, other: Handle| Ok(BUFFER.lock().thread(other.get(thread)) as i64))
        }
        "getTypeId" => builtin(type_id),
        "registerStackFilter" => builtin(add_stack_filter),
        "unregisterStackFilter" => builtin(|_: &mut Thread, id: i64| {
            FILTERS.write().get_mut(id as usize).map(std::mem::take);
            Ok(())
        }),
        "exclude" => builtin(set_excluded::<true>),
        "include" => builtin(set_excluded::<false>),
        "isExcluded" => builtin(is_excluded),

        "getAllEventClasses" => builtin(event_classes::all),
        "getConfiguration" => builtin(event_classes::configuration),
        "setConfiguration" => builtin(event_classes::set_configuration),
        "retransformClasses" => builtin(retransform),
        // The library only looks for a change.
        "getUnloadedEventClassCount" => getter!(vm().classes.counts().1 as i64),
        // Every event class is instrumented by a retransformation, when it is first enabled.
        "isInstrumented" => FALSE,

        "setMethodTraceFilters" => builtin(refuse_method_tracing),
        "drainStaleMethodTracerIds" => getter!(None::<Handle>),
        // These are about HotSpot's buffers, logs and emergency dumps, or about events that `docs/tools.md` lists as not recorded.
        "setGlobalBufferCount"
        | "setGlobalBufferSize"
        | "setThreadBufferSize"
        | "setCompressedIntegers"
        | "setForceInstrumentation"
        | "setRepositoryLocation"
        | "logEvent"
        | "setCPURate"
        | "setCPUPeriod"
        | "setMiscellaneous"
        | "emitOldObjectSamples"
        | "emitDataLoss" => NOTHING,
        "setCutoff" => FALSE,
        _ => return None,
    })
}
