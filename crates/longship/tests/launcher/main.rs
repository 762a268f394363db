//! Runs the `longship` executable as a user does.

mod before_boot;
mod cache;
mod explain;
mod failures;
mod heap;
mod home;
mod jmh;
mod logs;
mod looking_inside;
mod operations;
mod phases;
mod programs;
mod support;
mod values;
mod vm_flags;
