//! What the optimizer may know about the processor.

use crate::interface::KernelSet;

/// The optional operations that a back end offers. The default is none.
#[derive(Copy, Clone, Debug, Default, PartialEq, Eq)]
pub struct Target {
    /// `UnaryOp::LeadingZeros`, `TrailingZeros` and `BitCount`.
    pub has_bit_counts: bool,
    /// `UnaryOp::Floor`, `Ceiling` and `RoundToEven`.
    pub has_rounding: bool,
    /// `Op::FusedMultiplyAdd`.
    pub has_fma: bool,
    /// `BinaryOp::ExtractBits` and `DepositBits`.
    pub has_bit_gathering: bool,
    /// `Conversion::FromFloat16` and `ToFloat16`, and the same in vectors.
    pub has_float16: bool,
    /// The most bytes in a vector.
    pub vector_bytes: u32,
    /// `Op::Vector`.
    pub vectors: Option<Vectors>,
    /// The optional kernels that are built for this processor.
    pub kernels: KernelSet,
}

/// The vector operations that are optional.
#[derive(Copy, Clone, Debug, Default, PartialEq, Eq)]
pub struct Vectors {
    pub has_masked_accesses: bool,
    /// Shifts of `I32` and `I64` with a count for each lane.
    pub has_lane_shifts: bool,
    /// `Greater`, `Min` and `Max` of `I64`.
    pub has_long_order: bool,
}
