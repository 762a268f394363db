//! Ciphers and their authenticators. No branch and no address in them depends on a key or on the text.

pub(crate) mod aes;
pub(crate) mod aes_modes;
pub(crate) mod chacha20;
pub(crate) mod ghash;
pub(crate) mod poly1305;
mod stream;
