//! Stack traces. A `Throwable` records a `long[]` with one word for each frame, and most are never looked at again.
//! If a frame's class could be unloaded, it records an `Object[]` of those words and then the mirrors that they need.

use crate::natives::builtin::{builtin, non_null};
use crate::natives::loading::class_loader::CLASS_LOADER;
use crate::natives::loading::modules;
use crate::natives::reflection::mirror;
use longship_classfile::describe_null_fault;
use longship_vm::lang::known::{OBJECT, THROWABLE};
use longship_vm::{
    ClassKey, FieldKey, Handle, JavaFrame, Method, NativeMethod, Obj, Reference, Result, Thread, TraceEntry, vm,
};
use smallvec::SmallVec;
use std::ops::ControlFlow::{Break, Continue};

/// The line numbers that `StackTraceElement` gives a meaning.
const UNKNOWN_LINE: i32 = -1;
const NATIVE_LINE: i32 = -2;

/// Set in the first word of a backtrace if the frame that threw is a hidden one, and so is not that word's.
const THROWN_ABOVE: i64 = 1 << 16;

static BACKTRACE: FieldKey<Reference> = FieldKey::new(&THROWABLE, "backtrace");
static DEPTH: FieldKey<i32> = FieldKey::new(&THROWABLE, "depth");
static LOADER_NAME: FieldKey<Reference> = FieldKey::new(&CLASS_LOADER, "name");

static ELEMENT: ClassKey = ClassKey::new("java/lang/StackTraceElement");
static CLASS_OBJECT: FieldKey<Reference> = FieldKey::new(&ELEMENT, "declaringClassObject");
static CLASS_LOADER_NAME: FieldKey<Reference> = FieldKey::new(&ELEMENT, "classLoaderName");
static MODULE_NAME: FieldKey<Reference> = FieldKey::new(&ELEMENT, "moduleName");
static MODULE_VERSION: FieldKey<Reference> = FieldKey::new(&ELEMENT, "moduleVersion");
static CLASS_NAME: FieldKey<Reference> = FieldKey::new(&ELEMENT, "declaringClass");
static METHOD_NAME: FieldKey<Reference> = FieldKey::new(&ELEMENT, "methodName");
static FILE_NAME: FieldKey<Reference> = FieldKey::new(&ELEMENT, "fileName");
static LINE_NUMBER: FieldKey<i32> = FieldKey::new(&ELEMENT, "lineNumber");

pub(crate) fn find(class: &str, name: &str) -> Option<NativeMethod> {
    Some(match (class, name) {
        ("java/lang/Throwable", "fillInStackTrace") => builtin(fill_in_if_possible),
        ("java/lang/StackTraceElement", "initStackTraceElements") => builtin(describe_backtrace),
        ("java/lang/NullPointerException", "getExtendedNPEMessage") => builtin(null_pointer_message),
        _ => return None,
    })
}

/// The method's offset in the high half, and the bytecode index in the low one.
fn encode(entry: TraceEntry) -> i64 {
    i64::from(entry.method) << 32 | i64::from(entry.bci)
}

/// The most frames that a stack trace has.
pub(crate) fn depth_limit() -> usize {
    match vm().flags.max_java_stack_trace_depth {
        0 => usize::MAX,
        limit => limit,
    }
}

/// Records the current stack, from the frame that is making `throwable`. Runs no Java code.
pub(crate) fn fill_in_stack_trace(thread: &mut Thread, throwable: Handle) -> Result<()> {
    if !vm().flags.stack_trace_in_throwable {
        return Ok(());
    }
    let class = throwable.get(thread).class();
    // The innermost frames are those of the throwable's own methods with these names, in this order.
    let mut own_names = &["fillInStackTrace", "<init>"][..];
    let (mut words, mut unloadable) = (SmallVec::<[i64; 128]>::new(), Vec::new());
    let (mut is_thrown_above, limit) = (false, depth_limit());
    _ = thread.visit_trace(
        thread.own_span(),
        #[inline(always)]
        |entry| {
            // SAFETY: the frame is on this thread's stack.
            let method = unsafe { entry.method() };
            while let [name, later @ ..] = own_names {
                if method.name() == *name && class.is_subtype_of(method.class()) {
                    return Continue(());
                }
                (own_names, is_thrown_above) = (later, !entry.is_visible);
            }
            if entry.is_visible {
                words.push(encode(entry));
                if entry.is_unloadable {
                    unloadable.push(method.class());
                }
            }
            if words.len() < limit { Continue(()) } else { Break(()) }
        },
    );
    unloadable.dedup();
    let mirrors: Vec<_> = unloadable.iter().map(|class| class.mirror_handle(thread)).collect();
    if let Some(first) = words.first_mut().filter(|_| is_thrown_above) {
        *first |= THROWN_ABOVE;
    }
    let mut backtrace = thread.new_array_from(&words)?;
    if !mirrors.is_empty() {
        let elements: Vec<_> = std::iter::once(backtrace).chain(mirrors).collect();
        backtrace = thread.new_reference_array(OBJECT.loaded(), elements, |_, element| Ok(Some(element)))?;
    }
    BACKTRACE.set(throwable.get(thread), backtrace.get(thread));
    DEPTH.set(throwable.get(thread), words.len() as i32);
    Ok(())
}

fn fill_in_if_possible(thread: &mut Thread, this: Handle, _dummy: i32) -> Result<Handle> {
    if let Err(thrown) = fill_in_stack_trace(thread, this) {
        // With no room for a trace, the program still gets the exception that it asked for.
        thread.catch(thrown);
    }
    Ok(this)
}

fn words_of(backtrace: Obj<'_>) -> Vec<i64> {
    let has_mirrors = backtrace.class().component() == Some(OBJECT.loaded());
    if has_mirrors { backtrace.reference_element(0).expect("the words come first") } else { backtrace }
        .elements()
        .collect()
}

fn null_pointer_message(thread: &mut Thread, this: Handle) -> Result<Option<Handle>> {
    let backtrace = BACKTRACE.get(this.get(thread)).filter(|_| vm().flags.show_code_details_in_exception_messages);
    let first =
        backtrace.and_then(|backtrace| words_of(backtrace).first().copied()).filter(|word| word & THROWN_ABOVE == 0);
    let message = first.and_then(|word| {
        // SAFETY: as in `describe_backtrace`.
        let method = unsafe { Method::at((word >> 32) as u32) };
        describe_null_fault(method.info(), method.constants().pool(), word as u16)
    });
    message.map(|message| thread.new_string(&message)).transpose()
}

fn describe_backtrace(thread: &mut Thread, elements: Handle, backtrace: Handle, _depth: i32) -> Result<()> {
    let words = words_of(backtrace.get(thread));
    if words.len() != elements.get(thread).length() {
        return Err(thread.throw_plain("java/lang/IndexOutOfBoundsException"));
    }
    words.into_iter().enumerate().try_for_each(|(index, word)| {
        thread.scope(|thread| {
            let element = thread.nullable_handle(elements.get(thread).reference_element(index));
            let element = non_null(thread, element)?;
            // SAFETY: the library passes only the array that `fill_in_stack_trace` made, which keeps its methods.
            let method = unsafe { Method::at((word >> 32) as u32) };
            describe(thread, element, method, word as u16)
        })
    })
}

/// A `StackTraceElement[]` of the frames that are not hidden.
pub fn stack_trace_elements(thread: &mut Thread, frames: &[JavaFrame<'_>]) -> Result<Handle> {
    let (class, visible) =
        (ELEMENT.initialized(thread)?, frames.iter().copied().filter(JavaFrame::is_visible).collect::<Vec<_>>());
    thread.new_reference_array(class, visible, |thread, frame| {
        let element = thread.new_instance(class)?;
        describe(thread, element, frame.method, frame.bci().unwrap_or(0)).map(|()| Some(element))
    })
}

pub(crate) fn describe(thread: &mut Thread, element: Handle, method: &Method, bci: u16) -> Result<()> {
    let class = method.class();
    let texts = [
        (&CLASS_NAME, Some(mirror::name(thread, class)?)),
        (&METHOD_NAME, Some(method.name_string(thread)?)),
        (&FILE_NAME, method.source_file_string(thread)?),
    ];
    let element = element.get(thread);
    for (key, text) in texts {
        key.set(element, text.map(|text| text.get(thread)));
    }
    let module = mirror::MODULE.get(class.mirror(thread));
    MODULE_NAME.set(element, module.and_then(modules::name_of));
    MODULE_VERSION.set(element, module.and_then(modules::version_of));
    CLASS_OBJECT.set(element, class.mirror(thread));
    CLASS_LOADER_NAME.set(element, class.loader().object(thread).and_then(|loader| LOADER_NAME.get(loader)));
    let line = method.info().code.as_ref().map(|code| code.line_at(bci).map_or(UNKNOWN_LINE, i32::from));
    LINE_NUMBER.set(element, line.unwrap_or(NATIVE_LINE));
    Ok(())
}

pub fn frame_line(frame: &JavaFrame<'_>) -> String {
    format!("\tat {}.{}({})\n", frame.method.class(), frame.method.name(), source_of(frame))
}

fn source_of(frame: &JavaFrame<'_>) -> String {
    let (method, class) = (frame.method, frame.method.class());
    let module = class.module().description().map(|module| match &module.version {
        Some(version) => format!("{}@{version}/", module.name),
        None => format!("{}/", module.name),
    });
    let line = method.info().code.as_ref().zip(frame.bci()).and_then(|(code, bci)| code.line_at(bci));
    let place = match (method.constants().file.source_file, line) {
        _ if method.is_native() => "Native Method".to_owned(),
        (Some(file), Some(line)) => format!("{file}:{line}"),
        (Some(file), None) => file.to_string(),
        (None, _) => "Unknown Source".to_owned(),
    };
    module.unwrap_or_default() + &place
}
