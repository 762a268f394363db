//! Ciphers and their authenticators. No branch and no address in them depends on a key or on the text.

pub(super) mod aes;
pub(super) mod aes_modes;
pub(super) mod chacha20;
pub(super) mod ghash;
pub(super) mod poly1305;
mod stream;
