//! Internal to Longship: classes, heap, threads, stack walking and tiering.
//!
//! There is one VM in a process, reached through [`vm`]. What it needs from the class library is behind [`Library`].
#![deny(clippy::print_stdout, clippy::print_stderr, reason = "they panic if the stream fails; use `console`")]

mod arch;
mod cache_thread;
mod class;
pub mod clock;
mod code;
pub mod console;
mod crash;
mod debugging;
mod engine;
pub mod events;
mod execution;
mod frames;
mod heap;
mod jit;
pub mod lang;
mod library;
mod log;
mod machine;
mod memory;
mod monitoring;
mod process;
mod resources;
mod runtime;
mod sampling;
mod signals;
mod startup_cache;
mod thread;
mod values;

use engine::Engine;
use execution::Execution;

pub use arch::convention::STACK_STORAGE;
pub use arch::float_mode;
pub use class::{
    Audience, Call, Class, Classes, Constants, Definition, Fault, Field, Held, Kept, Linked, Loader, Method,
    MethodHints, Module, ModuleDescription, Modules, Redefinition, Refusal, StoredModules, Strength, redefine,
};
pub use code::{Breakpoints, FieldUse, is_debuggable, make_debuggable};
pub use crash::{abort, fatal};
pub use debugging::{Debuggee, FrameError, Stack, ThreadBody};
pub use frames::stack_chunk::CONTINUATION;
pub use frames::{Activity, JavaFrame, StackSpan, Trace, TraceEntry};
pub use heap::{Access, ArrayCopyError, Heap, Obj, Primitive, Root, Storable, WeakRoot};
pub use heap::{Archive, Cause, Collection, Collector, Occupancy, Packing};
pub use heap::{Datum, FieldReader, GlobalRoot, Instance};
pub use jit::control;
pub use lang::keys::{ClassKey, FieldKey, MethodKey, Reference};
pub use library::{Library, ThreadStatus, Transformed};
pub use log::local_time;
pub use longship_codegen::stubs::{CPlace, IncomingCall, NativeCall, Role, Source};
pub use longship_compiler::interface::Dispatch;
pub use longship_gc::page_size;
pub use machine::{Vm, vm};
pub use memory::SpaceUsage;
pub use memory::allocator::{Allocator, expect_many_allocations};
pub use process::{HostHooks, exit};
pub use resources::Resources;
pub use runtime::continuation::{NATIVE_LOCKS, Pinned, frozen_frames};
pub use runtime::foreign::FunctionFactory;
pub use runtime::linkers::LinkerOffsets;
pub use runtime::wrappers::wrapper_for;
pub use sampling::{record_samples, walk_interrupted_stack};
pub use signals::handle_signal;
pub use startup_cache::{Document, Sharing, StartupCache};
pub use thread::{
    Arguments, Binding, Contention, Departure, IS_TIMING_WAITS, NativeMethod, Parker, StoppedThreads, StoppedWorld,
    Value,
};
pub use thread::{Handle, HandleMark, SharedThread, Thread, Threads, set_native_thread_name};
pub use thread::{MonitorUsage, ThreadId, Watches};
pub use values::{ArrayLayout, ValuePlace};

/// Proof that an exception is pending on the current thread. [`Thread::catch`] takes the exception.
#[derive(Debug)]
#[must_use]
pub struct Thrown(());

/// The result of something that may throw a Java exception.
pub type Result<T> = std::result::Result<T, Thrown>;
