//! The back end of the optimizing compiler.
