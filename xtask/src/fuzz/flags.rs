//! The flags that optimized runs get.

use super::Options;
use fastrand::Rng;

/// `quiet` keeps compile commands off stdout.
const REQUIRED: [&str; 2] = ["-XX:+AbortVMOnCompilationFailure", "-XX:CompileCommand=quiet"];

const NO_CACHE: &str = "-XX:-UseStartupCache";
const ONLY_GENERATED_CLASSES: &str = "-XX:CompileCommand=compileonly,Fuzz*::*";

/// Each row has a chance in percent, and alternatives of which a run then gets one. `{seed}` is a random number.
const OPTIONAL: &[(u32, &[&str])] = &[
    (90, &["-Xbatch"]),
    (
        100,
        &[
            "-XX:CompileThresholdScaling=0.002",
            "-XX:CompileThresholdScaling=0.005",
            "-XX:CompileThresholdScaling=0.01",
            "-XX:CompileThresholdScaling=0.01",
        ],
    ),
    (12, &["-Xcomp"]),
    (95, &[ONLY_GENERATED_CLASSES]),
    // The methods that the driver calls are then compiled by themselves, knowing nothing of their arguments.
    (85, &["-XX:CompileCommand=exclude,Fuzz*::drive"]),
    (30, &["-XX:+VerifyCompiler"]),
    (25, &["-XX:-Inline", "-XX:CompileCommand=dontinline,Fuzz*::m*", "-XX:CompileCommand=inline,Fuzz*::m*"]),
    // Calls of small methods then stay, and get summaries of their effects.
    (15, &["-XX:CompileCommand=dontinline,Fuzz*::state"]),
    (10, &["-XX:-UseOnStackReplacement"]),
    (20, &["-XX:+DeoptimizeALot"]),
    (25, &["-XX:StressGCInterval=256k", "-XX:StressGCInterval=1m"]),
    (35, &["-XX:+StressConcurrentGC"]),
    (10, &["-XX:+VerifyHeap"]),
    (20, &["-XX:StressReferenceShift=4", "-XX:StressReferenceShift=5"]),
    (10, &["-XX:+StressHeapBase"]),
    (100, &["-XX:StressSeed={seed}"]),
    (30, &["-XX:+StressIGVN"]),
    (30, &["-XX:+StressCCP"]),
    (40, &["-XX:+StressGCM"]),
    (40, &["-XX:+StressLCM"]),
    (30, &["-XX:+StressMacroExpansion"]),
    (20, &["-XX:+StressUnstableIfTraps"]),
    (8, &["-XX:+StressBailout"]),
    (25, &["-XX:+AlwaysIncrementalInline"]),
    (30, &["-XX:+StressIncrementalInlining"]),
    (
        50,
        &["-XX:TypeProfileLevel=222", "-XX:TypeProfileLevel=222", "-XX:TypeProfileLevel=20", "-XX:TypeProfileLevel=0"],
    ),
    (15, &["-XX:TypeProfileWidth=0", "-XX:TypeProfileWidth=1", "-XX:TypeProfileWidth=2"]),
    (10, &["-XX:-TypeProfileCasts"]),
    (10, &["-XX:-DoEscapeAnalysis", "-XX:-EliminateLocks"]),
    (12, &["-XX:PerMethodTrapLimit=0", "-XX:PerMethodTrapLimit=2"]),
    (8, &["-XX:PerMethodSpecTrapLimit=0", "-XX:PerMethodSpecTrapLimit=1"]),
    (50, &["-XX:+CheckAssertionPredicates"]),
    (25, &["-XX:-UseLoopPredicate"]),
    (15, &["-XX:-UseSuperWord", "-XX:-UseSuperWord", "-XX:-RangeCheckElimination", "-XX:-LoopUnswitching"]),
    (25, &["-XX:LoopUnrollLimit=0", "-XX:LoopUnrollLimit=250", "-XX:LoopUnrollLimit=250", "-XX:LoopMaxUnroll=2"]),
    (35, &["-XX:LoopStripMiningIter=1", "-XX:LoopStripMiningIter=3", "-XX:LoopStripMiningIter=0"]),
    (20, &["-XX:UseAVX=0", "-XX:UseAVX=1", "-XX:MaxVectorSize=8"]),
];

/// What javac and the VM need for a program with value classes.
pub const FOR_VALUES: [&str; 3] = [
    "--enable-preview",
    "--add-exports=java.base/jdk.internal.value=ALL-UNNAMED",
    "--add-exports=java.base/jdk.internal.vm.annotation=ALL-UNNAMED",
];

/// What javac and both VMs need for a program that uses the Vector API.
pub const FOR_VECTORS: &str = "--add-modules=jdk.incubator.vector";

const OPTIONAL_FOR_VALUES: &[(u32, &[&str])] = &[
    // Each copy of these helpers is a loop over every layout, and verifying many takes longer than a program may.
    (100, &["-XX:CompileCommand=dontinline,Fuzz*::array"]),
    (100, &["-XX:CompileCommand=dontinline,Fuzz*::digestValues"]),
    (25, &["-XX:+StressCallingConvention"]),
    (15, &["-XX:-InlineTypePassFieldsAsArgs", "-XX:-InlineTypeReturnedAsFields"]),
    (15, &["-XX:-UseFieldFlattening", "-XX:-UseArrayFlattening"]),
];

/// What every run on Longship needs.
pub fn needed(options: &Options) -> Vec<&'static str> {
    let for_values = FOR_VALUES.into_iter().filter(|_| options.values);
    for_values.chain(options.vectors.then_some(FOR_VECTORS)).collect()
}

pub fn random(seed: u64, options: &Options) -> Vec<String> {
    let mut random = Rng::with_seed(seed);
    let needed = needed(options);
    let mut flags = [&REQUIRED, &needed[..]].concat();
    for &(chance, alternatives) in OPTIONAL.iter().chain(OPTIONAL_FOR_VALUES.iter().filter(|_| options.values)) {
        if random.u32(..100) < chance {
            flags.extend(random.choice(alternatives));
        }
    }
    // Compiling all that the JDK runs as it starts would take far longer than the programs do. It runs much more for
    // the options that value classes and vectors need.
    if (!needed.is_empty() || flags.contains(&"-Xcomp")) && !flags.contains(&ONLY_GENERATED_CLASSES) {
        flags.push(ONLY_GENERATED_CLASSES);
    }
    let cache = match options.warm {
        true => format!("-XX:StartupCacheDirectory={}", options.out.join("cache").display()),
        false => NO_CACHE.into(),
    };
    flags.iter().map(|flag| flag.replace("{seed}", &random.u16(1..).to_string())).chain([cache]).collect()
}

/// Whether a failure is worth trying without the flag. The others make runs repeatable or short.
pub fn is_dispensable(flag: &str) -> bool {
    !REQUIRED.contains(&flag)
        && !FOR_VALUES.contains(&flag)
        && !["-Xint", "-Xbatch", ONLY_GENERATED_CLASSES, FOR_VECTORS, NO_CACHE].contains(&flag)
        && !flag.contains("Seed=")
}
