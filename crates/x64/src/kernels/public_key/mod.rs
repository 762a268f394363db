//! The arithmetic of RSA, elliptic curves and lattices. No branch and no address in it depends on the value of an operand.

pub(super) mod curve25519;
pub(super) mod lattices;
pub(super) mod montgomery;
pub(super) mod p256;
