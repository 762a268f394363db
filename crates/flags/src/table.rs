//! The table of flags. A doc comment here is also the flag's text in `--help` and in `docs/flags.md`.

use crate::declaration::Spelling::{Prefix, Scoped, Setting, Switch, Word};
use crate::declaration::declare_flags;
use crate::values::{
    DEFAULT_THREAD_STACK_SIZE, MIB, code_cache_size, count, factor, initial_heap_size, max_heap_size, property, set,
    size, stack_size, stack_size_in_kib, switch,
};
use crate::{Assertions, CompileCommands};

/// Which tiers run code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// Methods start in tier 0, and hot ones are optimized.
    Mixed,
    /// Everything stays in tier 0.
    Interpreted,
    /// Methods are optimized on their first call.
    Compiled,
}

declare_flags! {
    /// Sets a system property. The last value given for a name wins.
    properties: Vec<(String, String)> = Vec::new(), { Prefix("-D", "<name>=<value>") => property }

    /// Turns assertions on (-ea) or off (-da): in all application classes, in one class, or in a package
    /// and those below it when the scope ends in three dots. -esa and -dsa do so for the system classes.
    assertions: Assertions = Assertions::default(), {
        Scoped("-ea", "<scope>") => |all, given| all.set_scope(given.value, true),
        Scoped("-enableassertions", "<scope>") => |all, given| all.set_scope(given.value, true),
        Scoped("-da", "<scope>") => |all, given| all.set_scope(given.value, false),
        Scoped("-disableassertions", "<scope>") => |all, given| all.set_scope(given.value, false),
        Word("-esa") => |all, _| set(&mut all.system_default, true),
        Word("-enablesystemassertions") => |all, _| set(&mut all.system_default, true),
        Word("-dsa") => |all, _| set(&mut all.system_default, false),
        Word("-disablesystemassertions") => |all, _| set(&mut all.system_default, false),
    }

    /// The most that the heap may grow to, at least 2m. Without it the limit follows the machine's memory.
    max_heap_size: Option<u64> = None, {
        Prefix("-Xmx", "<size>") => max_heap_size,
        Setting("MaxHeapSize", "<size>") => max_heap_size,
    }

    /// The size that the heap starts with. Without it, or with 0, the VM chooses.
    initial_heap_size: Option<u64> = None, {
        Prefix("-Xms", "<size>") => initial_heap_size,
        Setting("InitialHeapSize", "<size>") => initial_heap_size,
    }

    /// The stack size of a Java thread, from 144k to 1g. 0 stands for the default.
    thread_stack_size: u64 = DEFAULT_THREAD_STACK_SIZE, {
        Prefix("-Xss", "<size>") => stack_size,
        Setting("ThreadStackSize", "<KiB>") => stack_size_in_kib,
    }

    /// The most frames that an exception's stack trace records. 0 records them all.
    max_java_stack_trace_depth: usize = 1024, { Setting("MaxJavaStackTraceDepth", "<count>") => count }

    /// The address space reserved for machine code, from 2m to 512m.
    reserved_code_cache_size: u64 = 240 * MIB, { Setting("ReservedCodeCacheSize", "<size>") => code_cache_size }

    /// -Xmixed optimizes hot methods. -Xint keeps every method in tier 0. -Xcomp optimizes each method on
    /// its first call, and implies -Xbatch.
    mode: Mode = Mode::Mixed, {
        Word("-Xmixed") => |mode, _| set(mode, Mode::Mixed),
        Word("-Xint") => |mode, _| set(mode, Mode::Interpreted),
        Word("-Xcomp") => |mode, _| set(mode, Mode::Compiled),
    }

    /// Lets a thread run on while its method is being optimized. -Xbatch turns this off.
    background_compilation: bool = true, {
        Switch("BackgroundCompilation") => switch,
        Word("-Xbatch") => |background, _| set(background, false),
    }

    /// Multiplies the call and loop counts at which a method is optimized. 0 is the same as -Xint.
    compile_threshold_scaling: f64 = 1.0, { Setting("CompileThresholdScaling", "<factor>") => factor }

    /// Moves a running method into optimized code at a hot loop.
    use_on_stack_replacement: bool = true, { Switch("UseOnStackReplacement") => switch }

    /// Lets the optimizing compiler inline calls.
    inline: bool = true, { Switch("Inline") => switch }

    /// Applies exclude, compileonly, inline, dontinline or print to the methods that match a pattern such as
    /// java.lang.String::index*. May be repeated. Commands are echoed on stdout until the command quiet.
    compile_commands: CompileCommands = CompileCommands::default(), {
        Setting("CompileCommand", "<command>,<pattern>") => |commands, given| commands.add(given.value),
    }

    /// Prints a line on stdout for each garbage collection.
    log_gc: bool = false, {
        Word("-Xlog:gc") => |log, _| set(log, true),
        Word("-verbose:gc") => |log, _| set(log, true),
    }

    /// Prints a line on stdout for each compilation. Optimized code is tier 4.
    print_compilation: bool = false, { Switch("PrintCompilation") => switch }

    /// Prints each inlining decision on stdout.
    print_inlining: bool = false, { Switch("PrintInlining") => switch }

    /// Prints the machine code of each optimized method on stdout.
    print_assembly: bool = false, { Switch("PrintAssembly") => switch }

    /// Writes /tmp/perf-PID.map at exit, from which Linux perf names generated code.
    dump_perf_map_at_exit: bool = false, { Switch("DumpPerfMapAtExit") => switch }

    /// Ends the VM when the compiler panics or bails out, unless a flag forced the bail-out.
    abort_vm_on_compilation_failure: bool = false, { Switch("AbortVMOnCompilationFailure") => switch }

    /// Checks the compiler's graph between phases. It never changes the generated code.
    verify_compiler: bool = false, { Switch("VerifyCompiler") => switch }

    /// For testing: deoptimizes running code far more often than is needed.
    deoptimize_a_lot: bool = false, { Switch("DeoptimizeALot") => switch }

    /// For testing: collects garbage after about this much allocation. 0 turns it off.
    stress_gc_interval: u64 = 0, { Setting("StressGCInterval", "<size>") => size }

    /// Accepted for HotSpot's sake. No flag needs it.
    unlock_diagnostic_vm_options: bool = false, { Switch("UnlockDiagnosticVMOptions") => switch }

    /// Accepted for HotSpot's sake. No flag needs it.
    unlock_experimental_vm_options: bool = false, { Switch("UnlockExperimentalVMOptions") => switch }
}
