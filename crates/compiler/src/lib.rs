//! Internal to Longship: the sea-of-nodes optimizing compiler.
#![forbid(unsafe_code)]

pub mod interface;
