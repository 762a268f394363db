//! A permit that one thread waits for.

use parking_lot::{Condvar, Mutex};
use std::time::Instant;

#[derive(Default)]
pub(super) struct Parker {
    permit: Mutex<bool>,
    given: Condvar,
}

impl Parker {
    /// Takes the permit, waiting for it until `deadline` at most.
    pub fn park(&self, deadline: Option<Instant>) {
        let mut permit = self.permit.lock();
        match deadline {
            Some(deadline) => _ = self.given.wait_while_until(&mut permit, |permit| !*permit, deadline),
            None => self.given.wait_while(&mut permit, |permit| !*permit),
        }
        *permit = false;
    }

    pub fn unpark(&self) {
        *self.permit.lock() = true;
        self.given.notify_one();
    }
}
