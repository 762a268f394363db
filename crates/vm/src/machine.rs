//! The VM as a whole.

use crate::arch::cpu::Cpu;
use crate::class::Classes;
use crate::code::CodeCache;
use crate::jit::{Jit, Moment, Prefetcher};
use crate::memory::metadata::Space;
use crate::memory::window;
use crate::runtime::wrappers::Wrappers;
use crate::thread::monitors::Monitors;
use crate::{Heap, Library, Resources, StartupCache, Thread, Threads, cache_thread, console, lang, log, runtime};
use longship_abi::StubCall;
use longship_abi::window::{HUBS, METADATA};
use longship_cache::Place;
use longship_codegen::stubs::Stubs;
use longship_flags::{Flags, Subject};
use longship_kernels as kernels;
use std::io;
use std::sync::OnceLock;
use std::time::Instant;

static VM: OnceLock<Vm> = OnceLock::new();

/// The process's VM. Panics before [`Vm::create`].
#[inline]
pub fn vm() -> &'static Vm {
    VM.get().expect("the VM has been created")
}

pub(crate) fn try_vm() -> Option<&'static Vm> {
    VM.get()
}

/// The state that all threads share.
pub struct Vm {
    pub flags: Flags,
    pub resources: Resources,
    pub(crate) cpu: Cpu,
    pub(crate) copy_bytes: kernels::CopyBytes,
    pub classes: Classes,
    pub heap: Heap,
    pub threads: Threads,
    pub(crate) library: &'static dyn Library,
    pub(crate) monitors: Monitors,
    pub(crate) wrappers: Wrappers,
    pub(crate) strings: lang::string::InternTable,
    pub(crate) errors: lang::exceptions::Preallocated,
    pub(crate) code: CodeCache,
    pub(crate) prefetcher: Prefetcher,
    pub(crate) jit: Jit,
    pub cache: StartupCache,
    pub(crate) log: log::Outputs,
    pub(crate) started: Instant,
    stubs: OnceLock<Stubs>,
}

impl Vm {
    /// Makes the VM, with no class loaded. The first thread goes on with [`Classes::bootstrap`].
    pub fn create(flags: Flags, cache: Option<Place>, library: &'static dyn Library) -> io::Result<&'static Self> {
        crate::thread::fence::prepare();
        crate::memory::allocator::prepare_for_boot();
        window::place(flags.stress_window_base)?;
        let hubs = Box::leak(Box::new(Space::reserve("the class space", HUBS)?));
        let metadata = Box::leak(Box::new(Space::reserve("the metadata space", METADATA)?));
        let resources = Resources::new(&flags);
        let cpu = Cpu::detect().limited(flags.use_avx, flags.max_vector_size).with_crypto(flags.use_aes, flags.use_sha);
        let cpu = Cpu { frame_pointer: flags.preserve_frame_pointer, ..cpu };
        let created = Self {
            cpu,
            copy_bytes: kernels::copy_bytes(cpu.for_kernels()),
            started: Instant::now(),
            classes: Classes::new(hubs, metadata),
            heap: Heap::new(&flags, &resources, metadata)?,
            resources,
            threads: Threads::default(),
            library,
            monitors: Monitors::default(),
            wrappers: Wrappers::default(),
            strings: Default::default(),
            errors: Default::default(),
            code: CodeCache::new(flags.reserved_code_cache_size as usize)?,
            prefetcher: Prefetcher::default(),
            jit: Jit::new(&flags, cache.is_some())?,
            cache: StartupCache(cache),
            log: log::Outputs::open(&flags)?,
            stubs: OnceLock::new(),
            flags,
        };
        VM.set(created).map_err(|_| io::Error::other("a process has only one VM"))?;
        crate::crash::install_panic_hook();
        vm().subscribe_logs();
        vm().stubs.get_or_init(runtime::install_stubs);
        crate::signals::install()?;
        crate::process::prepare(&vm().flags)?;
        vm().flags.warnings().iter().for_each(console::warn);
        vm().flags.compile_commands.echo().iter().for_each(console::print);
        vm().flags.sample_file.as_deref().map_or(Ok(()), crate::sampling::start_for_run)?;
        for (option, fate) in vm().flags.arguments.iter().zip(&vm().flags.fates) {
            log::write(Subject::Flags, format_args!("{option} {fate}"));
        }
        log::gc(format_args!("Using Regional"));
        cache_thread::start();
        Ok(vm())
    }

    pub(crate) fn stubs(&self) -> &Stubs {
        self.stubs.get().expect("stubs are made with the VM")
    }

    /// The address of a stub.
    pub(crate) fn stub(&self, call: StubCall) -> usize {
        window::address(self.stubs().entry(call))
    }

    /// Writes `/tmp/perf-PID.map`. No code is freed while the thread runs.
    pub fn write_perf_map(&self, _running: &Thread) -> io::Result<()> {
        self.code.write_perf_map()
    }

    /// Writes what flags ask for at exit, and what the start-up cache keeps.
    pub fn before_exit(&self) {
        crate::sampling::write_samples();
        cache_thread::save(Moment::Exit);
        if self.flags.ci_time {
            console::print(&self.jit.statistics);
        }
        if self.flags.dump_perf_map_at_exit
            && let Err(error) = self.code.write_perf_map()
        {
            console::warn(format_args!("cannot write the perf map: {error}"));
        }
    }
}
