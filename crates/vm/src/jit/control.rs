//! Steering the optimizing compiler by hand, for IR tests and for compiling the world.

use super::view::Profiles;
use super::{Symbols, Task, invalidate_with_frames, report};
use crate::class::unbound;
use crate::lang::{known::THROWABLE, names};
use crate::{Class, Method, Thread, vm};
use crate::{Engine, Execution};
use longship_compiler::interface::{Bailout, Entry, Origin, Snapshot};
use rustc_hash::FxHashMap;
use std::sync::LazyLock;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::channel;
use std::time::{Duration, Instant};

const MAX_COMPILER_THREADS: usize = 4;
const COMPILER_STACK_SIZE: usize = 16 << 20;

/// An order about one method, on top of the command line's.
#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub enum Directive {
    ForceInline,
    DontInline,
    /// Neither compiled by itself nor inlined. [`compile`] still does as it is told.
    DontCompile,
}

/// Gives the order from now on. It means nothing to a method without code.
pub fn direct(method: &Method, directive: Directive) {
    if let Ok(version) = method.latest().version() {
        version.tiering.direct(directive);
    }
}

/// # Safety
/// The caller must keep the method for as long as the task lives.
unsafe fn task_for(method: &Method) -> Result<Task, Bailout> {
    // SAFETY: the caller's contract.
    let method = unsafe { unbound(method) };
    method.latest().version().map(|version| Task::new(version, Entry::Method)).map_err(|fault| Bailout(fault.message))
}

/// Half of the processors are left to the program.
pub fn compiler_thread_limit() -> usize {
    static LIMIT: LazyLock<usize> = LazyLock::new(|| (vm().resources.processors() / 2).clamp(1, MAX_COMPILER_THREADS));
    vm().flags.ci_compiler_count.unwrap_or_else(|| *LIMIT)
}

/// Runs `work` on a new thread that has the stack that the compiler needs.
pub fn spawn_compiler(work: impl FnOnce(&mut Thread) + Send + 'static) -> std::io::Result<()> {
    Thread::spawn("Compiler Thread", COMPILER_STACK_SIZE, |thread| {
        crate::memory::allocator::expect_large_allocations();
        work(thread)
    })
    .map(drop)
}

/// The graph after each phase of a compilation.
pub struct Phases {
    pub snapshots: Vec<Snapshot>,
    /// For the origin of each node: `File.java:12`.
    pub places: FxHashMap<Origin, String>,
}

/// Compiles the method now, with its profile so far, and installs the code.
pub fn compile(thread: &mut Thread, method: &Method) -> Result<Phases, Bailout> {
    // SAFETY: the task is over before this returns.
    let task = unsafe { task_for(method) }?;
    let (sender, receiver) = channel();
    let describe = |(snapshots, symbols): (Vec<Snapshot>, Symbols)| {
        let origins = snapshots.iter().flat_map(|snapshot| &snapshot.nodes).filter_map(|node| node.origin);
        let places = origins.map(|origin| (origin, report::source_place(symbols.locate(origin)))).collect();
        Phases { snapshots, places }
    };
    spawn_compiler(move |thread| _ = sender.send(task.run(thread, true).map(describe)))
        .map_err(|error| Bailout(error.to_string()))?;
    thread.blocking(|| receiver.recv()).expect("the compiler thread always answers")
}

/// Whether calls of the method go to optimized code.
pub fn is_compiled(method: &Method) -> bool {
    method.latest().version.get().is_some_and(|version| version.tiering.installed(Entry::Method).is_some())
}

/// Sends the method's calls and frames back to tier 0.
pub fn deoptimize(thread: &mut Thread, method: &Method) {
    let installed = |entry| method.latest().version.get()?.tiering.installed(entry);
    invalidate_with_frames(
        thread,
        &Vec::from_iter([Entry::Method, Entry::Scalarized].into_iter().filter_map(installed)),
    );
}

/// Whether generated code may use this instruction set, by the name that Linux gives it.
pub fn has_cpu_feature(name: &str) -> bool {
    vm().cpu.has_feature(name)
}

/// The most bytes in a vector.
pub fn max_vector_size() -> usize {
    vm().flags.max_vector_size.min(if has_cpu_feature("avx2") { 32 } else { 16 })
}

/// Loads and links all that the methods of `class` name, so that compiling them meets no unresolved constant. That runs
/// bootstrap methods but initializes nothing by itself. What cannot be resolved stays unresolved.
pub fn resolve_everything(thread: &mut Thread, class: &Class) {
    let mut attempt = |step: &mut dyn FnMut(&mut Thread) -> crate::Result<()>| {
        thread.scope(|thread| _ = step(thread).map_err(|thrown| thread.catch(thrown)));
    };
    for field in class.fields() {
        attempt(&mut |thread| class.loader().load_type(thread, field.field_type()).map(drop));
    }
    for method in class.methods() {
        for named in method.descriptor().parameters().chain([method.descriptor().result()]) {
            attempt(&mut |thread| class.loader().load_type(thread, named).map(drop));
        }
        let Some(version) = method.info().code.as_ref().and_then(|_| method.version().ok()) else { continue };
        for at in version.body.positions().filter(|&at| version.has_constant(at)) {
            attempt(&mut |thread| version.resolve(thread, at).map(drop));
        }
        for index in version.body.handlers.iter().filter_map(|handler| handler.catch_type) {
            attempt(&mut |thread| method.constants().resolve_class(thread, index).map(drop));
        }
    }
}

/// What a compilation took.
#[derive(Copy, Clone, Debug)]
pub struct Effort {
    /// With the inlined methods'.
    pub parsed_bytes: u64,
    pub time: Duration,
}

/// Compiles the method as if it had never run, so that every path counts as reachable, and throws the code away. The
/// thread must come from [`spawn_compiler`]. `None` if `-XX:+StressBailout` has stopped the compilation.
pub fn compile_and_discard(thread: &mut Thread, method: &Method) -> Result<Option<Effort>, Bailout> {
    // SAFETY: the task is over before this returns.
    let task = unsafe { task_for(method) }?;
    let started = Instant::now();
    match task.compile(thread, Profiles::Ignored, false) {
        Ok(product) => {
            let effort = Effort { parsed_bytes: product.code.diagnostics.parsed_bytes, time: started.elapsed() };
            report::assembly(task, &product.names.symbols, &product.code.bytes, 0, &product.code.diagnostics);
            Ok(Some(effort))
        }
        Err(Bailout(reason)) if reason == Bailout::FORCED => Ok(None),
        Err(bailout) => Err(bailout),
    }
}

/// Whether `-XX:CompileCommand` lets the method be compiled.
pub fn is_selected(method: &Method) -> bool {
    super::is_selected(method)
}

static MAY_TRACE_THROWABLES: AtomicBool = AtomicBool::new(false);

pub(super) fn may_trace_throwables() -> bool {
    MAY_TRACE_THROWABLES.load(Relaxed)
}

/// For before the flight recorder sets `Throwable.jfrTracing`, which optimized code takes for a constant until then.
pub fn allow_tracing_throwables(thread: &mut Thread) {
    MAY_TRACE_THROWABLES.store(true, Relaxed);
    let error = vm().classes.boot_loader().find_loaded(names::ERROR.into());
    let methods = error.into_iter().chain([THROWABLE.loaded()]).flat_map(Class::methods);
    let constructors: Vec<_> = methods.filter(|method| method.is_constructor()).collect();
    Engine::without_compilations(thread, |thread| Engine::invalidate_code_of(thread, &constructors));
}
