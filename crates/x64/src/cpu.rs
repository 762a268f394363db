//! The optional instruction sets that generated code may use.

use longship_kernels::{Features, Level};

/// What the processor offers beyond SSE2, which every x86-64 processor has. The default is nothing.
#[derive(Copy, Clone, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(default)]
pub struct Cpu {
    pub sse41: bool,
    pub popcnt: bool,
    pub lzcnt: bool,
    pub bmi1: bool,
    pub bmi2: bool,
    /// Set only if the operating system saves the wide registers too.
    pub avx: bool,
    pub avx2: bool,
    pub fma: bool,
    pub f16c: bool,
    /// The most bytes in a vector.
    pub vector_bytes: u32,
    /// Whether `rbp` is set aside to link the frames, for profilers.
    pub frame_pointer: bool,
    /// AES-NI. Only kernels use this feature and those below it.
    pub aes: bool,
    /// PCLMULQDQ, with SSE4.2.
    pub clmul: bool,
    /// SHA-NI.
    pub sha: bool,
    /// VAES and VPCLMULQDQ.
    pub vaes: bool,
    /// AVX-512 as Ice Lake and Zen 4 have it. Earlier processors lack parts of it, and lower their clock for the rest.
    pub avx512: bool,
}

impl Cpu {
    /// Whether generated code may use the instruction set that Linux calls `name`.
    pub fn has_feature(self, name: &str) -> bool {
        let Self { sse41, popcnt, lzcnt, bmi1, bmi2, avx, avx2, fma, f16c, aes, clmul, sha, .. } = self;
        let optional = [
            ("sse4_1", sse41),
            ("popcnt", popcnt),
            ("abm", lzcnt),
            ("bmi1", bmi1),
            ("bmi2", bmi2),
            ("avx", avx),
            ("avx2", avx2),
            ("fma", fma),
            ("f16c", f16c),
            ("aes", aes),
        ];
        // HotSpot's tests spell some of them its own way.
        let others =
            [("sse", true), ("sse2", true), ("sse4.1", sse41), ("lzcnt", lzcnt), ("clmul", clmul), ("sha", sha)];
        optional.into_iter().chain(others).any(|feature| feature == (name, true))
    }

    /// The processor that this process runs on.
    pub fn detect() -> Self {
        Self {
            frame_pointer: false,
            sse41: is_x86_feature_detected!("sse4.1"),
            popcnt: is_x86_feature_detected!("popcnt"),
            lzcnt: is_x86_feature_detected!("lzcnt"),
            bmi1: is_x86_feature_detected!("bmi1"),
            bmi2: is_x86_feature_detected!("bmi2"),
            avx: is_x86_feature_detected!("avx"),
            avx2: is_x86_feature_detected!("avx2"),
            fma: is_x86_feature_detected!("fma"),
            f16c: is_x86_feature_detected!("f16c"),
            vector_bytes: if is_x86_feature_detected!("avx2") { 32 } else { 16 },
            aes: is_x86_feature_detected!("aes"),
            clmul: is_x86_feature_detected!("pclmulqdq") && is_x86_feature_detected!("sse4.2"),
            sha: is_x86_feature_detected!("sha"),
            vaes: is_x86_feature_detected!("vaes") && is_x86_feature_detected!("vpclmulqdq"),
            avx512: is_x86_feature_detected!("avx512f")
                && is_x86_feature_detected!("avx512bw")
                && is_x86_feature_detected!("avx512dq")
                && is_x86_feature_detected!("avx512vl")
                && is_x86_feature_detected!("avx512vbmi")
                && is_x86_feature_detected!("avx512ifma"),
        }
    }

    /// What is left under `-XX:UseAVX` and `-XX:MaxVectorSize`. Level 0 rules out every instruction with a VEX prefix.
    pub fn limited(self, avx_level: usize, max_vector_bytes: usize) -> Self {
        let (has_vex, avx2) = (avx_level >= 1, self.avx2 && avx_level >= 2);
        Self {
            bmi1: self.bmi1 && has_vex,
            bmi2: self.bmi2 && has_vex,
            avx: self.avx && has_vex,
            avx2,
            fma: self.fma && has_vex,
            f16c: self.f16c && has_vex,
            vector_bytes: max_vector_bytes.checked_ilog2().map_or(0, |log| 1 << log).min(if avx2 { 32 } else { 16 }),
            vaes: self.vaes && avx2,
            avx512: self.avx512 && avx_level >= 3,
            ..self
        }
    }

    /// Whether one access can read or write 16 aligned bytes atomically.
    pub fn has_atomic_pairs(self) -> bool {
        self.avx
    }

    pub fn for_kernels(self) -> Features {
        let has_bmi = self.avx2 && self.bmi1 && self.bmi2;
        let level = match self {
            Self { clmul: false, .. } => Level::Sse2,
            _ if !has_bmi || !self.popcnt => Level::Sse4,
            Self { vaes: false, .. } => Level::Avx2,
            Self { avx512: false, .. } => Level::Vaes,
            _ => Level::Avx512,
        };
        Features { level, is_wide: self.vector_bytes >= 32 && has_bmi, aes: self.aes, sha: self.sha }
    }

    /// What is left under `-XX:-UseAES` and `-XX:-UseSHA`.
    pub fn with_crypto(self, use_aes: bool, use_sha: bool) -> Self {
        Self { aes: self.aes && use_aes, sha: self.sha && use_sha, ..self }
    }
}
