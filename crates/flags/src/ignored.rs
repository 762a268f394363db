//! HotSpot's options that start scripts pass and that Longship accepts without acting on them.
//!
//! A pattern is `Name` for the switch `-XX:[+-]Name`, `Name=` for a setting, or a whole option if it starts with a hyphen.
//! A final `*` stands for any rest.

/// Options that are ignored for one reason.
pub struct IgnoredFlags {
    /// What they are about.
    pub topic: &'static str,
    /// Whether they ask for something that a user would miss, so that giving one is worth a warning.
    pub warns: bool,
    patterns: &'static str,
}

/// Every option that is accepted and ignored. The first group that matches decides.
pub const IGNORED_FLAGS: &[IgnoredFlags] = &[
    IgnoredFlags { topic: "Choice of VM", warns: false, patterns: "-server -client -Xdebug UnlockCommercialFeatures" },
    IgnoredFlags {
        topic: "Choice of collector",
        warns: false,
        patterns: "UseG1GC UseParallelGC UseSerialGC ZGenerational",
    },
    IgnoredFlags {
        topic: "Collector tuning",
        warns: false,
        patterns: "-Xmn* -Xminf* -Xmaxf* -Xnoclassgc AdaptiveSizePolicyWeight= AggressiveHeap ClassUnloading \
            ClassUnloadingWithConcurrentMark G1ConcRefinementThreads= \
            G1HeapRegionSize= G1HeapWastePercent= G1MaxNewSizePercent= G1MixedGCCountTarget= \
            G1MixedGCLiveThresholdPercent= G1NewSizePercent= G1PeriodicGCInterval= G1RSetUpdatingPauseTimePercent= \
            G1ReservePercent= G1UseAdaptiveIHOP GCHeapFreeLimit= GCPauseIntervalMillis= GCTimeLimit= GCTimeRatio= \
            InitialSurvivorRatio= InitialTenuringThreshold= InitiatingHeapOccupancyPercent= \
            MaxHeapFreeRatio= MaxNewSize= MaxTenuringThreshold= MinHeapFreeRatio= MinHeapSize= NewRatio= NewSize= \
            ParallelRefProcEnabled ResizePLAB ResizeTLAB ShenandoahGCHeuristics= ShenandoahGCMode= ShrinkHeapInSteps \
            SurvivorRatio= TLABSize= TargetSurvivorRatio= UseAdaptiveSizePolicy UseCondCardMark \
            UseDynamicNumberOfGCThreads UseGCOverheadLimit UseStringDeduplication UseTLAB ZCollectionInterval= \
            ZUncommit ZUncommitDelay=",
    },
    IgnoredFlags {
        topic: "Memory layout",
        warns: false,
        patterns: "CompactStrings CompressedClassSpaceSize= LargePageSizeInBytes= MaxMetaspaceFreeRatio= \
            MetaspaceSize= MinMetaspaceFreeRatio= ObjectAlignmentInBytes= RestrictContended StringTableSize= \
            TrimNativeHeapInterval= UseCompactObjectHeaders UseCompressedClassPointers UseCompressedOops UseLargePages \
            UseNUMA UseTransparentHugePages",
    },
    IgnoredFlags {
        topic: "HotSpot's compilers",
        warns: false,
        patterns: "AutoBoxCacheMax= CICompilerCountPerCPU CompileThreshold= CompilerThreadStackSize= DebugNonSafepoints \
            DontCompileHugeMethods FreqInlineSize= InitialCodeCacheSize= InlineSmallCode= MaxInlineLevel= MaxInlineSize= \
            NonNMethodCodeHeapSize= NonProfiledCodeHeapSize= OmitStackTraceInFastThrow OptimizeStringConcat \
            PerBytecodeRecompilationCutoff= PerMethodRecompilationCutoff= PreserveFramePointer ProfiledCodeHeapSize= \
            SegmentedCodeCache TieredStopAtLevel= UseCodeCacheFlushing UseDynamicNumberOfCompilerThreads",
    },
    IgnoredFlags {
        topic: "Class data sharing",
        warns: false,
        patterns: "-Xshare:auto -Xshare:off -Xshare:on AOTCache= AutoCreateSharedArchive SharedArchiveFile= VerifySharedSpaces",
    },
    IgnoredFlags {
        topic: "Threads and monitoring",
        warns: false,
        patterns: "CreateCoredumpOnCrash DisplayVMOutputToStderr DisplayVMOutputToStdout \
            FlightRecorder FlightRecorderOptions* GuaranteedSafepointInterval= HeapDumpPath= \
            LogFile= MaxFDLimit PerfDisableSharedMem ThreadPriorityPolicy= UsePerfData UseThreadPriorities \
            VMThreadStackSize=",
    },
    IgnoredFlags { topic: "Other collectors", warns: true, patterns: "UseEpsilonGC UseShenandoahGC UseZGC" },
    IgnoredFlags {
        topic: "Heap dumps and recordings",
        warns: true,
        patterns: "-Xshare:dump AOTCacheOutput= ArchiveClassesAtExit= HeapDumpAfterFullGC HeapDumpBeforeFullGC \
            HeapDumpOnOutOfMemoryError NativeMemoryTracking= StartFlightRecording*",
    },
    IgnoredFlags {
        topic: "HotSpot's logs",
        warns: true,
        patterns: "-verbose* LogCompilation LogVMOutput PrintClassHistogram PrintCommandLineFlags \
            PrintConcurrentLocks PrintGCDetails PrintVMOptions",
    },
    IgnoredFlags { topic: "Checks and hooks", warns: true, patterns: "-Xcheck:jni -splash:* OnError=" },
];

impl IgnoredFlags {
    /// The options as a user writes them.
    pub fn spellings(&self) -> impl Iterator<Item = String> {
        self.patterns.split_whitespace().map(|pattern| match pattern {
            _ if pattern.starts_with('-') => pattern.to_owned(),
            _ if pattern.ends_with(['=', '*']) => format!("-XX:{pattern}"),
            _ => format!("-XX:[+-]{pattern}"),
        })
    }

    pub(crate) fn containing(option: &str) -> Option<&'static Self> {
        IGNORED_FLAGS.iter().find(|group| group.patterns.split_whitespace().any(|pattern| matches(pattern, option)))
    }
}

fn matches(pattern: &str, option: &str) -> bool {
    let text = if pattern.starts_with('-') { Some(option) } else { option.strip_prefix("-XX:") };
    text.is_some_and(|text| match pattern.strip_suffix('*') {
        Some(start) => text.starts_with(start),
        None if pattern.starts_with('-') => text == pattern,
        None if pattern.ends_with('=') => text.starts_with(pattern),
        None => text.strip_prefix(['+', '-']) == Some(pattern),
    })
}
