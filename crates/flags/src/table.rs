//! The table of flags. A doc comment here is also the flag's text in `--help` and in `docs/flags.md`.

use crate::declaration::Spelling::{Prefix, Scoped, Setting, Switch, Word};
use crate::declaration::declare_flags;
use crate::values::{
    DEFAULT_THREAD_STACK_SIZE, MIB, code_cache_size, count, count_up_to, factor, initial_heap_size, max_heap_size,
    names, optional_count, optional_size, path, percentage, phase, phases, positive_count, profile_level, property,
    reference_shift, repeated, set, size, size_unless_zero, stack_size, stack_size_in_kib, switch, text,
    text_unless_empty, thread_count,
};
use crate::{Agent, Assertions, CompileCommands, Logs};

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

/// Which classes are verified.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verification {
    /// None: the user vouches for all.
    None,
    /// All but the boot loader's.
    Remote,
    /// The boot loader's too.
    All,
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

    /// Folders of modules, and modules, separated by colons. -p is short for it.
    module_path: Option<String> = None, { Prefix("--module-path=", "<path>") => path }

    /// Modules that replace upgradeable ones of the JDK.
    upgrade_module_path: Option<String> = None, { Prefix("--upgrade-module-path=", "<path>") => path }

    /// Modules to resolve beside the main one, or ALL-DEFAULT, ALL-SYSTEM or ALL-MODULE-PATH. May be repeated.
    add_modules: Vec<String> = Vec::new(), { Prefix("--add-modules=", "<module>,...") => repeated }

    /// Hides every module but these and what they require.
    limit_modules: Option<String> = None, { Prefix("--limit-modules=", "<module>,...") => text }

    /// Makes a module read others, or ALL-UNNAMED. May be repeated.
    add_reads: Vec<String> = Vec::new(), { Prefix("--add-reads=", "<module>=<target>,...") => repeated }

    /// Exports a package to other modules, or to ALL-UNNAMED. May be repeated.
    add_exports: Vec<String> = Vec::new(), { Prefix("--add-exports=", "<module>/<package>=<target>,...") => repeated }

    /// Opens a package to reflection from other modules, or from ALL-UNNAMED. May be repeated.
    add_opens: Vec<String> = Vec::new(), { Prefix("--add-opens=", "<module>/<package>=<target>,...") => repeated }

    /// Looks for a module's classes and resources in these folders and jars first. May be repeated.
    patch_modules: Vec<String> = Vec::new(), { Prefix("--patch-module=", "<module>=<path>") => repeated }

    /// Folders and jars in which the boot loader looks for what no module of its own has. May be repeated.
    boot_class_path: Vec<String> = Vec::new(), { Prefix("-Xbootclasspath/a:", "<path>") => repeated }

    /// Starts an agent before the program: the premain method in a jar, or a native library by its name or its path. The debugger's is
    /// -agentlib:jdwp. May be repeated.
    agents: Vec<Agent> = Vec::new(), {
        Prefix("-javaagent:", "<jar>[=<options>]") => |all, given| Agent::add(all, "instrument", given.value, false),
        Prefix("-agentlib:", "<name>[=<options>]") => |all, given| Agent::split(all, given, '=', false),
        Prefix("-agentpath:", "<file>[=<options>]") => |all, given| Agent::split(all, given, '=', true),
        Prefix("-Xrun", "<name>[:<options>]") => |all, given| Agent::split(all, given, ':', false),
    }

    /// Lets programs and tools use the flight recorder.
    flight_recorder: bool = true, { Switch("FlightRecorder") => switch }

    /// Starts a flight recording, with the options of jcmd's JFR.start, separated by commas. May be repeated.
    flight_recordings: Vec<String> = Vec::new(), {
        Word("-XX:StartFlightRecording") => repeated,
        Prefix("-XX:StartFlightRecording:", "<options>") => repeated,
        Setting("StartFlightRecording", "<options>") => repeated,
    }

    /// Configures the flight recorder, with the options of jcmd's JFR.configure, separated by commas.
    flight_recorder_options: Vec<String> = Vec::new(), {
        Prefix("-XX:FlightRecorderOptions:", "<options>") => repeated,
        Setting("FlightRecorderOptions", "<options>") => repeated,
    }

    /// Keeps the file in /tmp/hsperfdata_USER from which jps and jstat read.
    use_perf_data: bool = true, { Switch("UsePerfData") => switch }

    /// Keeps no such file, whatever UsePerfData says.
    perf_disable_shared_mem: bool = false, { Switch("PerfDisableSharedMem") => switch }

    /// Keeps jcmd, jstack and other tools from attaching to the running VM.
    disable_attach_mechanism: bool = false, { Switch("DisableAttachMechanism") => switch }

    /// Starts the JDK's JMX agent, as any property that begins with com.sun.management does.
    management_server: bool = false, { Switch("ManagementServer") => switch }

    /// Opens the socket for such tools at the start, and not when the first one asks. -Xrs implies it.
    start_attach_listener: bool = false, { Switch("StartAttachListener") => switch }

    /// Whether a tool may load an agent into the running VM. Without it, it may, and the JDK prints a warning.
    enable_dynamic_agent_loading: Option<bool> = None, {
        Switch("EnableDynamicAgentLoading") => |enabled, given| switch(enabled.insert(false), given),
    }

    /// Lets these modules, or ALL-UNNAMED, call restricted methods without a warning. May be repeated.
    enable_native_access: Vec<String> = Vec::new(), { Prefix("--enable-native-access=", "<module>,...") => repeated }

    /// What happens when other modules do: allow, warn or deny.
    illegal_native_access: Option<String> = None, { Prefix("--illegal-native-access=", "<mode>") => text }

    /// What happens at a memory access through sun.misc.Unsafe: allow, warn, debug or deny.
    unsafe_memory_access: Option<String> = None, { Prefix("--sun-misc-unsafe-memory-access=", "<mode>") => text }

    /// Lets classes use the preview features of Java 25, and value classes.
    enable_preview: bool = false, { Word("--enable-preview") => |enabled, _| set(enabled, true) }

    /// Whether finalize methods run.
    finalization: bool = true, {
        Word("--finalization=enabled") => |enabled, _| set(enabled, true),
        Word("--finalization=disabled") => |enabled, _| set(enabled, false),
    }

    /// The most that the heap may grow to, from 2m to 120g. Without it, MaxRAMPercentage decides.
    max_heap_size: Option<u64> = None, {
        Prefix("-Xmx", "<size>") => max_heap_size,
        Prefix("-mx", "<size>") => max_heap_size,
        Setting("MaxHeapSize", "<size>") => max_heap_size,
    }

    /// The size that the heap starts with. Without it, or with 0, the VM chooses.
    initial_heap_size: Option<u64> = None, {
        Prefix("-Xms", "<size>") => initial_heap_size,
        Prefix("-ms", "<size>") => initial_heap_size,
        Setting("InitialHeapSize", "<size>") => initial_heap_size,
    }

    /// The size that the collector works to stay below, while the live objects allow it.
    soft_max_heap_size: Option<u64> = None, { Setting("SoftMaxHeapSize", "<size>") => size_unless_zero }

    /// Makes the heap's memory resident when it is taken from the system, and that of -Xms at the start.
    always_pre_touch: bool = false, { Switch("AlwaysPreTouch") => switch }

    /// The most that classes may take outside the heap.
    max_metaspace_size: Option<u64> = None, { Setting("MaxMetaspaceSize", "<size>") => optional_size }

    /// The memory that the percentages refer to. Without it, the machine's, or the container's limit if that is less.
    max_ram: Option<u64> = None, { Setting("MaxRAM", "<size>") => optional_size }

    /// The share of memory that the heap may grow to. Without it 25. No share gives more than 30656m, as a larger heap
    /// takes more memory for each object.
    max_ram_percentage: Option<f64> = None, {
        Setting("MaxRAMPercentage", "<percent>") => |share, given| percentage(share.insert(0.0), given),
    }

    /// The most that a share of memory may give the heap.
    ergo_heap_size_limit: Option<u64> = None, { Setting("ErgoHeapSizeLimit", "<size>") => size_unless_zero }

    /// Makes the heap half of memory, unless -Xmx is given.
    aggressive_heap: bool = false, { Switch("AggressiveHeap") => switch }

    /// The share that the heap may grow to instead, where that share is under 128m.
    min_ram_percentage: f64 = 50.0, { Setting("MinRAMPercentage", "<percent>") => percentage }

    /// The share of memory that the heap starts with, unless -Xms is given.
    initial_ram_percentage: f64 = 0.0, { Setting("InitialRAMPercentage", "<percent>") => percentage }

    /// The most that direct buffers may hold together. Without it, as much as the heap.
    max_direct_memory_size: Option<u64> = None, { Setting("MaxDirectMemorySize", "<size>") => optional_size }

    /// Takes the limits on memory and processors from the process's control group.
    use_container_support: bool = true, { Switch("UseContainerSupport") => switch }

    /// The number of processors that the VM and the program plan for. Without it, those that the process may use.
    active_processor_count: Option<usize> = None, { Setting("ActiveProcessorCount", "<count>") => thread_count }

    /// The most threads that work in a pause. Without it, one for each processor up to 8, and five for every eight more.
    parallel_gc_threads: Option<usize> = None, { Setting("ParallelGCThreads", "<count>") => thread_count }

    /// The most threads that collect while the program runs. Without it, a quarter of ParallelGCThreads.
    conc_gc_threads: Option<usize> = None, { Setting("ConcGCThreads", "<count>") => thread_count }

    /// The longest pause that the collector plans for, in milliseconds. It keeps pauses much shorter where that costs little.
    max_gc_pause_millis: usize = 200, { Setting("MaxGCPauseMillis", "<count>") => positive_count }

    /// The most compiler threads. Without it, one for every two processors, up to 4.
    ci_compiler_count: Option<usize> = None, { Setting("CICompilerCount", "<count>") => thread_count }

    /// Makes System.gc() do nothing.
    disable_explicit_gc: bool = false, { Switch("DisableExplicitGC") => switch }

    /// Makes System.gc() wait for a concurrent marking, instead of compacting the heap in one pause.
    explicit_gc_invokes_concurrent: bool = false, { Switch("ExplicitGCInvokesConcurrent") => switch }

    /// A soft reference is kept for this many milliseconds after its last use, for each free megabyte of the heap.
    soft_ref_lru_policy_ms_per_mb: usize = 1000, { Setting("SoftRefLRUPolicyMSPerMB", "<count>") => count }

    /// Shell commands that run when the heap or MaxMetaspaceSize is first exhausted. %p stands for the process id. May be
    /// repeated.
    on_out_of_memory_error: Vec<String> = Vec::new(), { Setting("OnOutOfMemoryError", "<command>") => repeated }

    /// Dumps the heap when it or MaxMetaspaceSize is first exhausted.
    heap_dump_on_out_of_memory_error: bool = false, { Switch("HeapDumpOnOutOfMemoryError") => switch }

    /// The file for that dump, or a folder for java_pidPID.hprof. %p stands for the process id.
    heap_dump_path: Option<String> = None, { Setting("HeapDumpPath", "<path>") => text_unless_empty }

    /// Compresses that dump with gzip, at a level from 1 to 9.
    heap_dump_gzip_level: usize = 0, { Setting("HeapDumpGzipLevel", "<level>") => count_up_to::<9> }

    /// Ends the VM with status 3 when the heap or MaxMetaspaceSize is exhausted.
    exit_on_out_of_memory_error: bool = false, { Switch("ExitOnOutOfMemoryError") => switch }

    /// Ends the VM with a crash report when the heap or MaxMetaspaceSize is exhausted.
    crash_on_out_of_memory_error: bool = false, { Switch("CrashOnOutOfMemoryError") => switch }

    /// Leaves SIGHUP, SIGINT, SIGTERM and SIGQUIT alone, so they run no shutdown hook and print no thread dump.
    reduce_signal_usage: bool = false, {
        Switch("ReduceSignalUsage") => switch,
        Word("-Xrs") => |reduced, _| set(reduced, true),
    }

    /// Hands the faults that are not the VM's to the handler that was there before it, or that libjsig has put aside.
    use_signal_chaining: bool = true, { Switch("UseSignalChaining") => switch }

    /// Leaves in place the handlers of faults that are there before the VM. They must call JVM_handle_linux_signal.
    allow_user_signal_handlers: bool = false, { Switch("AllowUserSignalHandlers") => switch }

    /// Raises the soft limit on open files to the hard one.
    max_fd_limit: bool = true, { Switch("MaxFDLimit") => switch }

    /// Ends the VM with status 255 after this many minutes. 0 turns it off.
    self_destruct_timer: f64 = 0.0, { Setting("SelfDestructTimer", "<minutes>") => factor }

    /// Warns when a thread has not reached a safepoint within SafepointTimeoutDelay.
    safepoint_timeout: bool = false, { Switch("SafepointTimeout") => switch }

    /// That delay, in milliseconds.
    safepoint_timeout_delay: f64 = 10000.0, { Setting("SafepointTimeoutDelay", "<time>") => factor }

    /// Ends the VM with a crash report after that warning.
    abort_vm_on_safepoint_timeout: bool = false, { Switch("AbortVMOnSafepointTimeout") => switch }

    /// Checks how native code uses JNI, and reports mistakes.
    check_jni_calls: bool = false, {
        Switch("CheckJNICalls") => switch,
        Word("-Xcheck:jni") => |checks, _| set(checks, true),
    }

    /// The most local references that native code may ask to be sure of. 0 sets no limit.
    max_jni_local_capacity: usize = 65536, { Setting("MaxJNILocalCapacity", "<count>") => count }

    /// Puts Java's floating-point mode back after each call of a native method.
    restore_mxcsr_on_jni_calls: bool = false, { Switch("RestoreMXCSROnJNICalls") => switch }

    /// The stack size of a Java thread, from 144k to 1g. 0 stands for the default.
    thread_stack_size: u64 = DEFAULT_THREAD_STACK_SIZE, {
        Prefix("-Xss", "<size>") => stack_size,
        Prefix("-ss", "<size>") => stack_size,
        Setting("ThreadStackSize", "<KiB>") => stack_size_in_kib,
    }

    /// How far a method with @ReservedStackAccess may go past the end of its stack, in steps of 16k, from 0 to 11. More than
    /// 3 counts as 3.
    stack_reserved_pages: usize = 1, { Setting("StackReservedPages", "<count>") => count_up_to::<11> }

    /// Heeds that annotation only in the JDK's classes.
    restrict_reserved_stack: bool = true, { Switch("RestrictReservedStack") => switch }

    /// Pads the fields and classes that have @Contended.
    enable_contended: bool = true, { Switch("EnableContended") => switch }

    /// Heeds that annotation only in the JDK's classes.
    restrict_contended: bool = true, { Switch("RestrictContended") => switch }

    /// The bytes of that padding, from 0 to 8192.
    contended_padding_width: usize = 128, { Setting("ContendedPaddingWidth", "<bytes>") => count_up_to::<8192> }

    /// The greatest value for which Integer.valueOf hands out the same object again. Without it, 127.
    auto_box_cache_max: Option<usize> = None, { Setting("AutoBoxCacheMax", "<number>") => optional_count }

    /// How identity hashes are chosen: 2 makes each one 1, 3 counts up, and any other number draws them at random.
    hash_code: usize = 5, { Setting("hashCode", "<number>") => count }

    /// Unloads the classes that nothing can use any more. -Xnoclassgc turns this off.
    class_unloading: bool = true, {
        Switch("ClassUnloading") => switch,
        Word("-Xnoclassgc") => |unloads, _| set(unloads, false),
        Word("-noclassgc") => |unloads, _| set(unloads, false),
    }

    /// When a parallel capable loader defines a class twice, it gets the first one instead of a LinkageError.
    allow_parallel_define_class: bool = false, { Switch("AllowParallelDefineClass") => switch }

    /// Records a stack trace in each exception.
    stack_trace_in_throwable: bool = true, { Switch("StackTraceInThrowable") => switch }

    /// Lets optimized code throw a shared exception, with no message and no stack trace, where an instruction has failed often.
    omit_stack_trace_in_fast_throw: bool = false, { Switch("OmitStackTraceInFastThrow") => switch }

    /// Shows the frames of lambda forms and hidden classes in stack traces.
    show_hidden_frames: bool = false, { Switch("ShowHiddenFrames") => switch }

    /// The most frames that an exception's stack trace records. 0 records them all.
    max_java_stack_trace_depth: usize = 1024, { Setting("MaxJavaStackTraceDepth", "<count>") => count }

    /// Which classes are verified: all but the boot loader's (remote, the default), all, or none. Unverified code that breaks the
    /// rules can crash the VM.
    verification: Verification = Verification::Remote, {
        Word("-Xverify:remote") => |which, _| set(which, Verification::Remote),
        Word("-verifyremote") => |which, _| set(which, Verification::Remote),
        Word("-Xverify:all") => |which, _| set(which, Verification::All),
        Word("-Xverify") => |which, _| set(which, Verification::All),
        Word("-verify") => |which, _| set(which, Verification::All),
        Word("-Xfuture") => |which, _| set(which, Verification::All),
        Word("-Xverify:none") => |which, _| set(which, Verification::None),
        Word("-noverify") => |which, _| set(which, Verification::None),
    }

    /// On, it is the same as -Xverify:all.
    bytecode_verification_local: bool = false, { Switch("BytecodeVerificationLocal") => switch }

    /// Off, it is the same as -Xverify:none.
    bytecode_verification_remote: bool = true, { Switch("BytecodeVerificationRemote") => switch }

    /// Has a NullPointerException say what could not be done and which expression was null.
    show_code_details_in_exception_messages: bool = true, { Switch("ShowCodeDetailsInExceptionMessages") => switch }

    /// The most that optimized code may take, from 64k to 2g. More than 384m counts as 384m.
    reserved_code_cache_size: u64 = 240 * MIB, { Setting("ReservedCodeCacheSize", "<size>") => code_cache_size }

    /// When that is reached, throws away the optimized code that is not being called.
    use_code_cache_flushing: bool = true, { Switch("UseCodeCacheFlushing") => switch }

    /// Off, it is the same as -Xint.
    use_compiler: bool = true, { Switch("UseCompiler") => switch }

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

    /// Off, a method is optimized after four times as many calls, as on HotSpot. Tier 0 runs and profiles either way.
    tiered_compilation: bool = true, { Switch("TieredCompilation") => switch }

    /// Shows the compiler the classes that reach checkcast, instanceof and aastore. Off, it sees only whether null did.
    type_profile_casts: bool = true, { Switch("TypeProfileCasts") => switch }

    /// Which classes are recorded for parameters, results and arguments, as three digits in that order: 0 none, 1 those
    /// of method handles and invokedynamic, 2 all.
    type_profile_level: usize = 111, { Setting("TypeProfileLevel", "<digits>") => profile_level }

    /// How many classes the compiler sees at a call or a type test, from 0 to 8. At most 4 are recorded.
    type_profile_width: usize = 4, { Setting("TypeProfileWidth", "<count>") => count_up_to::<8> }

    /// Gives shared code a profile for each hot caller, where its calls have had several targets.
    use_context_profiles: bool = true, { Switch("UseContextProfiles") => switch }

    /// Keeps the boot layer, verdicts, profiles and optimized code for later runs, and uses what earlier ones have kept.
    use_startup_cache: bool = true, { Switch("UseStartupCache") => switch }

    /// The folder of that cache. Without it, longship/code under XDG_CACHE_HOME or ~/.cache.
    startup_cache_directory: Option<String> = None, { Setting("StartupCacheDirectory", "<folder>") => text_unless_empty }

    /// The most that the cache may take. One file gets a quarter of it.
    startup_cache_size: u64 = 1024 * MIB, { Setting("StartupCacheSize", "<size>") => size }

    /// Compiles the code in which samples often find a thread once more, with a larger budget for inlining.
    recompile_hot_code: bool = true, { Switch("RecompileHotCode") => switch }

    /// A method in which this many speculations have failed makes no more on its profile.
    per_method_trap_limit: usize = 100, { Setting("PerMethodTrapLimit", "<count>") => count }

    /// The same for speculations on the classes of parameters, results and arguments.
    per_method_spec_trap_limit: usize = 5000, { Setting("PerMethodSpecTrapLimit", "<count>") => count }

    /// Finds out where objects escape, for the next two flags.
    do_escape_analysis: bool = true, { Switch("DoEscapeAnalysis") => switch }

    /// Keeps an object in registers up to where it escapes.
    eliminate_allocations: bool = true, { Switch("EliminateAllocations") => switch }

    /// Drops the locks on such objects, and merges nested and adjacent locks on any.
    eliminate_locks: bool = true, { Switch("EliminateLocks") => switch }

    /// Lets a thread that locks one object over and over do so with no atomic instruction, until another thread wants it.
    reserve_locks: bool = true, { Switch("ReserveLocks") => switch }

    /// Makes the result of a chain of `StringBuilder` calls in one step, with no builder.
    optimize_string_concat: bool = true, { Switch("OptimizeStringConcat") => switch }

    /// Replaces a loop's checks by tests before it.
    use_loop_predicate: bool = true, { Switch("UseLoopPredicate") => switch }

    /// Runs the iterations whose remaining checks cannot fail in a loop without them.
    range_check_elimination: bool = true, { Switch("RangeCheckElimination") => switch }

    /// Makes a copy of a loop for each outcome of a test that it does not change.
    loop_unswitching: bool = true, { Switch("LoopUnswitching") => switch }

    /// The most operations in the body of an unrolled loop.
    loop_unroll_limit: usize = 60, { Setting("LoopUnrollLimit", "<count>") => count }

    /// The most copies of the body in an unrolled loop.
    loop_max_unroll: usize = 16, { Setting("LoopMaxUnroll", "<count>") => count }

    /// How often an unrolled or vectorized loop goes round between two safepoint polls. 0, or more than 16384, means 16384.
    loop_strip_mining_iter: usize = 1000, { Setting("LoopStripMiningIter", "<count>") => count }

    /// Vectorizes loops.
    use_super_word: bool = true, { Switch("UseSuperWord") => switch }

    /// Still makes the checks that were removed from loops, and crashes if one fails.
    check_assertion_predicates: bool = false, { Switch("CheckAssertionPredicates") => switch }

    /// Keeps value objects inside the fields that hold them, where they fit.
    use_field_flattening: bool = true, { Switch("UseFieldFlattening") => switch }

    /// Keeps value objects inside the arrays of their class, where they fit.
    use_array_flattening: bool = true, { Switch("UseArrayFlattening") => switch }

    /// Lets optimized code pass a value object as its fields.
    inline_type_pass_fields_as_args: bool = true, { Switch("InlineTypePassFieldsAsArgs") => switch }

    /// Lets optimized code return a value object as its fields.
    inline_type_returned_as_fields: bool = true, { Switch("InlineTypeReturnedAsFields") => switch }

    /// Leaves the methods with these names, such as arraycopy or String.equals, to their own code. May be repeated.
    disabled_intrinsics: Vec<String> = Vec::new(), { Setting("DisableIntrinsic", "<method>,...") => names }

    /// The highest level of AVX that generated code may use, from 0 to 3. Only intrinsics use AVX-512, which is level 3.
    use_avx: usize = 3, { Setting("UseAVX", "<level>") => count_up_to::<3> }

    /// Lets intrinsics use the processor's AES instructions.
    use_aes: bool = true, { Switch("UseAES") => switch }

    /// Lets intrinsics use the processor's SHA-1 and SHA-256 instructions.
    use_sha: bool = true, { Switch("UseSHA") => switch }

    /// The most bytes in a vector of generated code, from 0 to 64.
    max_vector_size: usize = 32, { Setting("MaxVectorSize", "<bytes>") => count_up_to::<64> }

    /// Applies exclude, compileonly, inline, dontinline, blackhole, print or DumpReplay to the methods that match a pattern
    /// such as java.lang.String::index*. May be repeated. Commands are echoed on stdout until the command quiet.
    compile_commands: CompileCommands = CompileCommands::default(), {
        Setting("CompileCommand", "<command>,<pattern>") => |commands, given| commands.add(given.value),
    }

    /// A file with a compile command on each line. A line that starts with # is a comment.
    compile_command_file: Option<String> = None, { Setting("CompileCommandFile", "<file>") => text_unless_empty }

    /// A file of VM options, separated by white space, which take this option's place.
    vm_options_file: Option<String> = None, { Setting("VMOptionsFile", "<file>") => text }

    /// A file of -XX options without that prefix, in which # begins a comment. All other options win over them.
    flags_file: Option<String> = None, { Setting("Flags", "<file>") => text }

    /// Passes over options that do not exist, wherever they stand.
    ignore_unrecognized_vm_options: bool = false, { Switch("IgnoreUnrecognizedVMOptions") => switch }

    /// Prints a warning on stderr for each option that asks for something that Longship does not have.
    print_warnings: bool = true, { Switch("PrintWarnings") => switch }

    /// Off, the VM prints nothing of its own but the logs of -Xlog and crash reports.
    display_vm_output: bool = true, { Switch("DisplayVMOutput") => switch }

    /// Sends to stderr what the VM would print on stdout, such as a thread dump. -Xlog names its own outputs.
    display_vm_output_to_stderr: bool = false, { Switch("DisplayVMOutputToStderr") => switch }

    /// Sends the VM's warnings to stdout.
    display_vm_output_to_stdout: bool = false, { Switch("DisplayVMOutputToStdout") => switch }

    /// Prints every flag with its type, its value and where that came from.
    print_flags_final: bool = false, { Switch("PrintFlagsFinal") => switch }

    /// Prints every flag with its default, and exits.
    print_flags_initial: bool = false, { Switch("PrintFlagsInitial") => switch }

    /// Prints the flags that were given, and the sizes of the heap, as options on one line.
    print_command_line_flags: bool = false, { Switch("PrintCommandLineFlags") => switch }

    /// Prints a line for each -XX option.
    print_vm_options: bool = false, { Switch("PrintVMOptions") => switch }

    /// Adds the locks of java.util.concurrent to the thread dump of SIGQUIT.
    print_concurrent_locks: bool = false, { Switch("PrintConcurrentLocks") => switch }

    /// Adds the size of the heap to it.
    print_heap_at_sigbreak: bool = true, { Switch("PrintHeapAtSIGBREAK") => switch }

    /// Adds a count of the objects of each class to it.
    print_class_histogram: bool = false, { Switch("PrintClassHistogram") => switch }

    /// Logs gc (each collection), jit (a line of JSON for each compilation, remark and deoptimization) or flags (which options
    /// act and which are ignored), on stdout, on stderr or in a file. May be repeated.
    logs: Logs = Logs::default(), {
        Scoped("-Xlog", "<what>[:<output>[:<decorators>[:<options>]]]") => Logs::add,
        Prefix("-Xloggc:", "<file>") => Logs::add_gc_file,
    }

    /// Prints a line on stdout for each class that is loaded or unloaded.
    log_classes: bool = false, {
        Word("-verbose:class") => |log, _| set(log, true),
        Word("-verbose") => |log, _| set(log, true),
    }

    /// Prints a line on stdout for each garbage collection.
    log_gc: bool = false, {
        Word("-verbose:gc") => |log, _| set(log, true),
        Switch("PrintGC") => switch,
    }

    /// Prints a line on stdout for each flat field and each class of flat arrays.
    print_inline_layout: bool = false, { Switch("PrintInlineLayout") => switch }

    /// Prints a line on stdout for each compilation. Optimized code is tier 4.
    print_compilation: bool = false, { Switch("PrintCompilation") => switch }

    /// Prints each inlining decision on stdout.
    print_inlining: bool = false, { Switch("PrintInlining") => switch }

    /// Prints the machine code of each optimized method on stdout.
    print_assembly: bool = false, { Switch("PrintAssembly") => switch }

    /// Prints the graph of each optimized method on stdout, as text, after the phase that PrintIdealPhase names.
    print_ideal: bool = false, { Switch("PrintIdeal") => switch }

    /// The phase after which PrintIdeal prints, or all. Giving it implies PrintIdeal. Without it, the last phase.
    print_ideal_phase: Option<String> = None, { Setting("PrintIdealPhase", "<phase>") => phase }

    /// Writes graphs to this file as XML for the Ideal Graph Visualizer.
    print_ideal_graph_file: Option<String> = None, { Setting("PrintIdealGraphFile", "<file>") => text }

    /// Writes graphs to this file for Graphviz.
    print_graphviz_file: Option<String> = None, { Setting("PrintGraphvizFile", "<file>") => text }

    /// Which graphs go to those files: 0 none, 1 the first and the last of each compilation, 2 or more all.
    print_ideal_graph_level: usize = 1, { Setting("PrintIdealGraphLevel", "<level>") => count }

    /// Prints at exit how much was compiled, how fast, and the time of each phase.
    ci_time: bool = false, { Switch("CITime") => switch }

    /// Samples the program into this file, whose format is private to longship explain.
    sample_file: Option<String> = None, { Setting("SampleFile", "<file>") => text }

    /// Links the frames of Java code through the frame pointer, so that `perf record -g` finds whole stacks.
    preserve_frame_pointer: bool = false, { Switch("PreserveFramePointer") => switch }

    /// Writes /tmp/perf-PID.map at exit, from which Linux perf names generated code.
    dump_perf_map_at_exit: bool = false, { Switch("DumpPerfMapAtExit") => switch }

    /// Ends the VM when the compiler panics or bails out, unless a flag forced the bail-out.
    abort_vm_on_compilation_failure: bool = false, { Switch("AbortVMOnCompilationFailure") => switch }

    /// A compilation bails out once it has made this many nodes.
    max_node_limit: usize = 1_000_000, { Setting("MaxNodeLimit", "<count>") => count }

    /// A compilation bails out once its graph takes this much memory.
    compiler_memory_limit: u64 = 1024 * MIB, { Setting("CompilerMemoryLimit", "<size>") => size }

    /// Where a crash report goes. %p stands for the process id. Without it, hs_err_pid%p.log.
    error_file: Option<String> = None, { Setting("ErrorFile", "<file>") => text_unless_empty }

    /// Writes the crash report on stdout instead.
    error_file_to_stdout: bool = false, { Switch("ErrorFileToStdout") => switch }

    /// Writes it on stderr instead.
    error_file_to_stderr: bool = false, { Switch("ErrorFileToStderr") => switch }

    /// Writes none.
    suppress_fatal_error_message: bool = false, { Switch("SuppressFatalErrorMessage") => switch }

    /// The seconds after which a crash report that hangs is given up. 0 sets no limit.
    error_log_timeout: usize = 120, { Setting("ErrorLogTimeout", "<count>") => count }

    /// Shell commands that run after a crash report. %p stands for the process id. May be repeated.
    on_error: Vec<String> = Vec::new(), { Setting("OnError", "<command>") => repeated }

    /// Ends a crashed VM with SIGABRT, and so with a core file if the system writes those. Off, the status is 1.
    create_coredump_on_crash: bool = true, {
        Switch("CreateCoredumpOnCrash") => switch,
        Switch("CreateMinidumpOnCrash") => switch,
    }

    /// Where a replay file goes. %p stands for the process id and %c for the compilation's. Without it,
    /// replay_pid%p_compid%c.log.
    replay_data_file: Option<String> = None, { Setting("ReplayDataFile", "<file>") => text_unless_empty }

    /// Checks the graph after every phase, the schedule, the register allocation and the reference maps. It never
    /// changes the generated code.
    verify_compiler: bool = false, { Switch("VerifyCompiler") => switch }

    /// Checks the roots, every reachable object, the marks and the remembered sets before and after each collection.
    verify_heap: bool = false, { Switch("VerifyHeap") => switch }

    /// The same as VerifyHeap.
    verify_before_gc: bool = false, { Switch("VerifyBeforeGC") => switch }

    /// The same as VerifyHeap.
    verify_after_gc: bool = false, { Switch("VerifyAfterGC") => switch }

    /// The seed of the stress flags. With the same seed a method gets the same random choices.
    stress_seed: usize = 0, { Setting("StressSeed", "<number>") => count }

    /// For testing: value numbering takes its work in random order.
    stress_igvn: bool = false, { Switch("StressIGVN") => switch }

    /// For testing: constant propagation takes its work in random order.
    stress_ccp: bool = false, { Switch("StressCCP") => switch }

    /// For testing: nodes go to random legal blocks.
    stress_gcm: bool = false, { Switch("StressGCM") => switch }

    /// For testing: the nodes of a block go in a random legal order.
    stress_lcm: bool = false, { Switch("StressLCM") => switch }

    /// For testing: macros are expanded in random order.
    stress_macro_expansion: bool = false, { Switch("StressMacroExpansion") => switch }

    /// For testing: even the smallest methods wait for their turn to be inlined.
    always_incremental_inline: bool = false, { Switch("AlwaysIncrementalInline") => switch }

    /// For testing: calls are bound and inlined in random order, and some are put off to a later round.
    stress_incremental_inlining: bool = false, { Switch("StressIncrementalInlining") => switch }

    /// For testing: the traps of pruned branches are now and then taken although the branch is not.
    stress_unstable_if_traps: bool = false, { Switch("StressUnstableIfTraps") => switch }

    /// For testing: some calls pass no value as its fields, and some are made to give that up.
    stress_calling_convention: bool = false, { Switch("StressCallingConvention") => switch }

    /// For testing: some compilations bail out at a random point.
    stress_bailout: bool = false, { Switch("StressBailout") => switch }

    /// For testing: each compilation makes at most this many optional rewrites, and names the last one that it makes.
    compiler_fuel: Option<usize> = None, { Setting("CompilerFuel", "<count>") => optional_count }

    /// For testing: leaves out these optional phases of the optimizing compiler. May be repeated.
    disabled_phases: Vec<String> = Vec::new(), { Setting("DisablePhases", "<phase>,...") => phases }

    /// For testing: the compilation with this number panics.
    ci_crash_at: Option<usize> = None, { Setting("CICrashAt", "<number>") => optional_count }

    /// For testing: deoptimizes running code far more often than is needed.
    deoptimize_a_lot: bool = false, { Switch("DeoptimizeALot") => switch }

    /// For testing: collects garbage after about this much allocation. 0 turns it off.
    stress_gc_interval: u64 = 0, { Setting("StressGCInterval", "<size>") => size }

    /// For testing: marks and evacuates the whole old generation over and over.
    stress_concurrent_gc: bool = false, { Switch("StressConcurrentGC") => switch }

    /// For testing: shifts references by at least this much, from 3 to 5, as a large heap would.
    stress_reference_shift: usize = 3, { Setting("StressReferenceShift", "<count>") => reference_shift }

    /// For testing: gives references a base, as if the heap could not lie at low addresses.
    stress_heap_base: bool = false, { Switch("StressHeapBase") => switch }

    /// For testing: puts code and metadata at high addresses, as if something else lay at the low ones.
    stress_window_base: bool = false, { Switch("StressWindowBase") => switch }

    /// Adds HotSpot's diagnostic flags to what PrintFlagsFinal lists. No flag needs it.
    unlock_diagnostic_vm_options: bool = false, { Switch("UnlockDiagnosticVMOptions") => switch }

    /// The same for its experimental flags.
    unlock_experimental_vm_options: bool = false, { Switch("UnlockExperimentalVMOptions") => switch }
}
