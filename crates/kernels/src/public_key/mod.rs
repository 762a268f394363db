//! The arithmetic of RSA, elliptic curves and lattices. No branch and no address in it depends on the value of an operand.

pub(crate) mod curve25519;
pub(crate) mod lattices;
pub(crate) mod p256;
