//! The arithmetic of elliptic curves and lattices. No branch and no address in it depends on an operand.

pub(super) mod lattices;
pub(super) mod p256;
