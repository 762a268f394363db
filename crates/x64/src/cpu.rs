//! The optional instruction sets that generated code may use.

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
    pub fma: bool,
}

impl Cpu {
    /// Whether generated code may use the instruction set that Linux calls `name`.
    pub fn has_feature(self, name: &str) -> bool {
        let Self { sse41, popcnt, lzcnt, bmi1, bmi2, avx, fma } = self;
        let optional = [
            ("sse4_1", sse41),
            ("popcnt", popcnt),
            ("abm", lzcnt),
            ("bmi1", bmi1),
            ("bmi2", bmi2),
            ("avx", avx),
            ("fma", fma),
        ];
        // HotSpot's tests spell two of them its own way.
        let others = [("sse", true), ("sse2", true), ("sse4.1", sse41), ("lzcnt", lzcnt)];
        optional.into_iter().chain(others).any(|feature| feature == (name, true))
    }

    /// The processor that this process runs on.
    pub fn detect() -> Self {
        Self {
            sse41: is_x86_feature_detected!("sse4.1"),
            popcnt: is_x86_feature_detected!("popcnt"),
            lzcnt: is_x86_feature_detected!("lzcnt"),
            bmi1: is_x86_feature_detected!("bmi1"),
            bmi2: is_x86_feature_detected!("bmi2"),
            avx: is_x86_feature_detected!("avx"),
            fma: is_x86_feature_detected!("fma"),
        }
    }
}
