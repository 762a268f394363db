//! `Class` and `java.lang.reflect`.

pub(crate) mod arrays;
pub(crate) mod class;
pub(crate) mod constant_pool;
pub(crate) mod members;
pub mod mirror;
pub(crate) mod nesting;
pub(crate) mod reflective_calls;
