//! `StackWalker`. The library asks for frames in batches, from inside the native method that starts the walk.

use crate::natives::builtin::builtin;
use crate::natives::stack::throwable::{describe, is_visible};
use crate::threads::is_of_scope;
use longship_vm::{
    ClassKey, FieldKey, Handle, JavaFrame, Method, MethodHints, MethodKey, NativeMethod, Obj, Reference, Result,
    StackSpan, Thread, Trace, frozen_frames,
};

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

/// How many frames are read from the stack at first.
const FIRST_READ: usize = 8;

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
struct Walk {
    /// The part of the stack to read more from, until its end has been reached.
    span: Option<StackSpan>,
    read: usize,
    /// The frames that have been read last, and how many of them have been handed out.
    batch: Trace,
    taken: usize,
}

impl Walk {
    fn of_frozen(continuation: Obj<'_>) -> Self {
        Self { span: None, read: 0, batch: frozen_frames(continuation).into_iter().collect(), taken: 0 }
    }

    /// # Safety
    /// `anchor` must be that of a walk which [`start`] is making on this thread, and is not using meanwhile.
    unsafe fn at<'a>(anchor: i64) -> &'a mut Self {
        // SAFETY: the caller's contract.
        unsafe { &mut *std::ptr::with_exposed_provenance_mut(anchor as usize) }
    }

    /// Each read starts from the top again and takes as many frames as all before it, so the cost stays linear.
    fn next(&mut self, thread: &Thread) -> Option<JavaFrame<'_>> {
        if let Some(span) = self.span.take_if(|_| self.taken == self.batch.frames().len()) {
            let is_walking = |frame: &JavaFrame| {
                let class = frame.method.class();
                class.is_subtype_of(WALKER.loaded()) || class.name() == "java/lang/StackWalker"
            };
            let (frames, wanted) = (thread.java_frames_in(span.clone()), self.read.max(FIRST_READ));
            self.batch = frames.skip_while(is_walking).skip(self.read).take(wanted).collect();
            self.taken = 0;
            self.read += wanted;
            self.span = (self.batch.frames().len() == wanted).then_some(span);
        }
        self.batch.frames().get(self.taken).copied().inspect(|_| self.taken += 1)
    }

    /// Describes the next frames in the elements of `buffer` from `start` to `end`, and returns how many there were.
    fn fill(&mut self, thread: &mut Thread, mode: i32, buffer: Handle, start: i32, end: i32) -> Result<i32> {
        for index in start..end {
            let frame = loop {
                match self.next(thread) {
                    Some(frame) if mode & SHOWS_HIDDEN != 0 || is_visible(&frame) => break frame,
                    Some(_) => {}
                    None => return Ok(index - start),
                }
            };
            thread.scope(|thread| {
                let member = (mode & CLASS_ONLY == 0).then(|| MEMBER.allocate(thread)).transpose()?;
                let info = buffer.get(thread).reference_element(index as usize).expect("the library fills the buffer");
                record(thread, frame, info, member);
                Ok(())
            })?;
        }
        Ok(end - start)
    }
}

fn record(thread: &Thread, frame: JavaFrame<'_>, info: Obj<'_>, member: Option<Handle>) {
    let (method, mirror) = (frame.method, frame.method.class().mirror(thread));
    let sensitivity = if method.hints().contains(MethodHints::CALLER_SENSITIVE) { CALLER_SENSITIVE } else { 0 };
    let visibility = if is_visible(&frame) { 0 } else { HIDDEN };
    FLAGS.set(info, FLAGS.get(info) | i32::from(method.access().bits()) | sensitivity | visibility);
    let Some(member) = member.map(|member| member.get(thread)) else { return CLASS_OR_MEMBER.set(info, mirror) };
    MEMBER_CLASS.set(member, mirror);
    CLASS_OR_MEMBER.set(info, member);
    METHOD.set(info, method.offset() as i32);
    BCI.set(info, frame.bci().unwrap_or(0).into());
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
            Walk { span: Some(span), read: 0, batch: Trace::default(), taken: 0 }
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
