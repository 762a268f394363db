//! `StackWalker`. The library asks for frames in batches, from inside the native method that starts the walk.

use crate::natives::builtin::builtin;
use crate::natives::stack::throwable::describe;
use crate::threads::is_of_scope;
use longship_vm::{
    ClassKey, FieldKey, Handle, Method, MethodHints, MethodKey, NativeMethod, Obj, Reference, Result, StackSpan,
    Thread, Trace, TraceEntry, frozen_frames,
};
use smallvec::SmallVec;
use std::ops::ControlFlow::{Break, Continue};

/// The fields that are added to `StackFrameInfo`.
pub(crate) const FRAME_FIELDS: &[(&str, &str)] = &[("vm$method", "I")];

const WALKER_NAME: &str = "java/lang/StackStreamFactory$AbstractStackWalker";
static WALKER: ClassKey = ClassKey::new(WALKER_NAME);
static CONSUME: MethodKey = MethodKey::new(&WALKER, "doStackWalk", "(JIIII)Ljava/lang/Object;");

static CLASS_FRAME: ClassKey = ClassKey::new("java/lang/ClassFrameInfo");
static CLASS_OR_MEMBER: FieldKey<Reference> = FieldKey::new(&CLASS_FRAME, "classOrMemberName");
static FLAGS: FieldKey<i32> = FieldKey::new(&CLASS_FRAME, "flags");

static FRAME: ClassKey = ClassKey::new("java/lang/StackFrameInfo");
static METHOD: FieldKey<i32> = FieldKey::new(&FRAME, FRAME_FIELDS[0].0);
static BCI: FieldKey<i32> = FieldKey::new(&FRAME, "bci");
static NAME: FieldKey<Reference> = FieldKey::new(&FRAME, "name");
static TYPE: FieldKey<Reference> = FieldKey::new(&FRAME, "type");

static MEMBER: ClassKey = ClassKey::new("java/lang/invoke/ResolvedMethodName");
static MEMBER_CLASS: FieldKey<Reference> = FieldKey::new(&MEMBER, "vmholder");

// The modes of a walk.
const CLASS_ONLY: i32 = 0x2;
const SHOWS_HIDDEN: i32 = 0x20;
const SHOWS_VARIABLES: i32 = 0x100;

// The flags of a frame, besides its method's modifiers.
const CALLER_SENSITIVE: i32 = 1 << 20;
const HIDDEN: i32 = 1 << 22;

pub(crate) fn find(class: &str, name: &str) -> Option<NativeMethod> {
    Some(match (class, name) {
        ("java/lang/StackStreamFactory", "checkStackWalkModes") => builtin(|_: &mut Thread| Ok(true)),
        (WALKER_NAME, "callStackWalk") => builtin(start),
        (WALKER_NAME, "fetchStackFrames") => builtin(fetch),
        (WALKER_NAME, "setContinuation") => builtin(go_on_in),
        ("java/lang/StackFrameInfo", "expandStackFrameInfo") => builtin(expand),
        ("java/lang/StackTraceElement", "initStackTraceElement") => builtin(describe_frame),
        _ => return None,
    })
}

/// A walk that is under way. Its address is the library's `anchor`.
#[derive(Default)]
struct Walk {
    /// The part of the stack to read more from, until its end has been reached.
    span: Option<StackSpan>,
    /// How many frames of that part have been read or passed over.
    read: usize,
    /// The frames to show that have been read last, and how many of them have been handed out.
    batch: SmallVec<[TraceEntry; 16]>,
    taken: usize,
    /// Keeps the classes of frames that are not on the stack.
    frozen: Trace,
}

fn is_shown(entry: &TraceEntry, mode: i32) -> bool {
    entry.is_visible || mode & SHOWS_HIDDEN != 0
}

fn is_walking(method: &Method) -> bool {
    method.class().is_subtype_of(WALKER.loaded()) || method.class().name() == "java/lang/StackWalker"
}

impl Walk {
    fn of_frozen(continuation: Obj<'_>) -> Self {
        let mut walk = Self { frozen: frozen_frames(continuation).into_iter().collect(), ..Self::default() };
        walk.batch.extend(walk.frozen.frames().iter().map(|&frame| TraceEntry::from(frame)));
        walk
    }

    /// # Safety
    /// `anchor` must be that of a walk which [`start`] is making on this thread, and is not using meanwhile.
    unsafe fn at<'a>(anchor: i64) -> &'a mut Self {
        // SAFETY: the caller's contract.
        unsafe { &mut *std::ptr::with_exposed_provenance_mut(anchor as usize) }
    }

    /// Each read starts from the top again and takes at least as many frames as all before it, so the cost stays linear.
    fn read_more(&mut self, thread: &Thread, span: StackSpan, mode: i32, wanted: usize) {
        let (wanted, mut seen) = (wanted.max(self.read), 0);
        self.batch.clear();
        self.taken = 0;
        let flow = thread.visit_trace(span.clone(), |entry| {
            // SAFETY: the frame is on this thread's stack.
            if seen == 0 && is_walking(unsafe { entry.method() }) {
                return Continue(());
            }
            seen += 1;
            if seen > self.read && is_shown(&entry, mode) {
                self.batch.push(entry);
            }
            if self.batch.len() < wanted { Continue(()) } else { Break(()) }
        });
        (self.read, self.span) = (seen, flow.is_break().then_some(span));
    }

    /// The next frame to show, of `wanted` that are about to be asked for.
    fn next(&mut self, thread: &Thread, mode: i32, wanted: usize) -> Option<TraceEntry> {
        if let Some(span) = self.span.take_if(|_| self.taken == self.batch.len()) {
            self.read_more(thread, span, mode, wanted);
        }
        self.taken += self.batch[self.taken..].iter().position(|entry| is_shown(entry, mode))? + 1;
        Some(self.batch[self.taken - 1])
    }

    /// Describes the next frames in the elements of `buffer` from `start` to `end`, and returns how many there were.
    fn fill(&mut self, thread: &mut Thread, mode: i32, buffer: Handle, start: i32, end: i32) -> Result<i32> {
        for index in start..end {
            let Some(entry) = self.next(thread, mode, (end - index) as usize) else { return Ok(index - start) };
            thread.scope(|thread| {
                let member = (mode & CLASS_ONLY == 0).then(|| MEMBER.allocate(thread)).transpose()?;
                let info = buffer.get(thread).reference_element(index as usize).expect("the library fills the buffer");
                record(thread, entry, info, member);
                Ok(())
            })?;
        }
        Ok(end - start)
    }
}

fn record(thread: &Thread, entry: TraceEntry, info: Obj<'_>, member: Option<Handle>) {
    // SAFETY: the frame lies under the walk on its stack, or the walk keeps its class.
    let method = unsafe { entry.method() };
    let mirror = method.class().mirror(thread);
    let sensitivity = if method.hints().contains(MethodHints::CALLER_SENSITIVE) { CALLER_SENSITIVE } else { 0 };
    let visibility = if entry.is_visible { 0 } else { HIDDEN };
    FLAGS.set(info, FLAGS.get(info) | i32::from(method.access().bits()) | sensitivity | visibility);
    let Some(member) = member.map(|member| member.get(thread)) else { return CLASS_OR_MEMBER.set(info, mirror) };
    MEMBER_CLASS.set(member, mirror);
    CLASS_OR_MEMBER.set(info, member);
    METHOD.set(info, method.offset() as i32);
    BCI.set(info, entry.bci.into());
}

#[expect(clippy::too_many_arguments, reason = "the Java method has them")]
fn start(
    thread: &mut Thread,
    walker: Handle,
    mode: i32,
    skipped: i32,
    scope: Option<Handle>,
    continuation: Option<Handle>,
    end: i32,
    start: i32,
    buffer: Handle,
) -> Result<Option<Handle>> {
    if mode & SHOWS_VARIABLES != 0 {
        let message = "Longship does not show the variables of frames (LiveStackFrame)";
        return Err(thread.throw_new("java/lang/UnsupportedOperationException", message));
    }
    let mut walk = match continuation {
        Some(continuation) => Walk::of_frozen(continuation.get(thread)),
        None => {
            let span = thread.stack_span(|mounted| is_of_scope(mounted, scope.map(|scope| scope.get(thread))));
            Walk { span: Some(span), ..Walk::default() }
        }
    };
    let count = walk.fill(thread, mode, buffer, start, end)?;
    let anchor = (&raw mut walk).expose_provenance() as i64;
    let arguments = [walker.into(), anchor.into(), skipped.into(), count.into(), start.into(), (start + count).into()];
    Ok(CONSUME.call(thread, &arguments)?.reference())
}

#[expect(clippy::too_many_arguments, reason = "the Java method has them")]
fn fetch(
    thread: &mut Thread,
    _walker: Handle,
    mode: i32,
    anchor: i64,
    _last_count: i32,
    end: i32,
    start: i32,
    buffer: Handle,
) -> Result<i32> {
    // SAFETY: the library uses an anchor only on its own thread, and only while the walk is open.
    unsafe { Walk::at(anchor) }.fill(thread, mode, buffer, start, end)
}

fn go_on_in(thread: &mut Thread, _walker: Handle, anchor: i64, _buffer: Handle, continuation: Handle) -> Result<()> {
    // SAFETY: as in `fetch`.
    *unsafe { Walk::at(anchor) } = Walk::of_frozen(continuation.get(thread));
    Ok(())
}

fn method_of(info: Obj<'_>) -> &Method {
    // SAFETY: the library shows only frames that `record` has filled in, and each keeps its method's class alive.
    unsafe { Method::at(METHOD.get(info) as u32) }
}

fn expand(thread: &mut Thread, info: Handle) -> Result<()> {
    let method = method_of(info.get(thread)).keep();
    let (name, descriptor) = (method.name_string(thread)?, thread.new_string_from_name(method.info().descriptor)?);
    for (field, text) in [(&NAME, name), (&TYPE, descriptor)] {
        if field.get(info.get(thread)).is_none() {
            field.set(info.get(thread), text.get(thread));
        }
    }
    Ok(())
}

fn describe_frame(thread: &mut Thread, element: Handle, info: Handle) -> Result<()> {
    let method = method_of(info.get(thread)).keep();
    describe(thread, element, &method, BCI.get(info.get(thread)) as u16)
}
