//! The optional instruction sets that generated code may use.

/// What the processor offers beyond ARMv8.0 with NEON. The default is nothing.
#[derive(Copy, Clone, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(default)]
pub struct Cpu {
    /// The atomic instructions of ARMv8.1.
    pub lse: bool,
    /// Whether `ldp` and `stp` are atomic at a multiple of 16.
    pub lse2: bool,
    /// The most bytes in a vector.
    pub vector_bytes: u32,
    /// Whether `x29` is set aside to link the frames, for profilers.
    pub frame_pointer: bool,
    /// Only kernels use this feature and those below it.
    pub aes: bool,
    /// The instructions for AES, carry-less multiplication and CRCs, whether they may be used for AES or not.
    pub crypto: bool,
    /// SHA-1 and SHA-256.
    pub sha: bool,
}

impl Cpu {
    /// Whether generated code may use the instruction set that Linux calls `name`.
    pub fn has_feature(self, name: &str) -> bool {
        match name {
            // The VM asks for the last by its name on x86.
            "fp" | "asimd" | "fma" => true,
            "atomics" | "lse" => self.lse,
            "uscat" => self.lse2,
            "aes" => self.aes,
            "pmull" | "crc32" => self.crypto,
            "sha1" | "sha2" | "sha256" => self.sha,
            _ => false,
        }
    }

    /// What is left under `-XX:MaxVectorSize`. `-XX:UseAVX` means nothing here.
    pub fn limited(self, _avx_level: usize, max_vector_bytes: usize) -> Self {
        Self { vector_bytes: max_vector_bytes.checked_ilog2().map_or(0, |log| 1 << log.min(4)), ..self }
    }

    /// Whether one access can read or write 16 aligned bytes atomically.
    pub fn has_atomic_pairs(self) -> bool {
        self.lse && self.lse2
    }

    /// What is left under `-XX:-UseAES` and `-XX:-UseSHA`.
    pub fn with_crypto(self, use_aes: bool, use_sha: bool) -> Self {
        Self { aes: self.aes && use_aes, sha: self.sha && use_sha, ..self }
    }
}

#[cfg(target_arch = "aarch64")]
impl Cpu {
    /// The processor that this process runs on.
    pub fn detect() -> Self {
        use std::arch::is_aarch64_feature_detected as has;
        Self {
            lse: has!("lse"),
            lse2: has!("lse2"),
            vector_bytes: 16,
            frame_pointer: false,
            aes: has!("aes"),
            crypto: has!("aes") && has!("pmull") && has!("crc"),
            sha: has!("sha2"),
        }
    }

    pub fn for_kernels(self) -> longship_kernels::Features {
        use longship_kernels::{Features, Level};
        Features {
            level: if self.crypto { Level::Crypto } else { Level::Neon },
            is_wide: false,
            aes: self.aes,
            sha: self.sha,
        }
    }
}
