//! Whether a method's `monitorenter` and `monitorexit` instructions come in pairs (JVMS 2.11.10).

use crate::{Body, Handler, Instruction, Position};

impl Body {
    /// Whether the method can neither release more locks than it has taken nor end while it holds one. Only their number
    /// is followed, not their objects. `catches_all` tells whether a handler takes every exception.
    pub fn pairs_its_locks(&self, catches_all: impl Fn(&Handler) -> bool) -> bool {
        use Instruction::{MonitorEnter, MonitorExit, Return};
        if !self.instructions.iter().any(|instruction| matches!(instruction, MonitorEnter | MonitorExit)) {
            return true;
        }
        let mut held_at = vec![None; self.instructions.len()];
        let mut pending = vec![(Position(0), 0_u32)];
        while let Some((position, held)) = pending.pop() {
            match held_at[position.index()].replace(held) {
                Some(known) if known == held => continue,
                Some(_) => return false,
                None => {}
            }
            let instruction = self[position];
            // A paired `monitorexit` does not throw, and compilers count on that.
            if instruction.can_throw() && !matches!(instruction, MonitorExit) {
                let is_caught = self.handlers_at(position).any(|handler| {
                    if held_at[handler.target.index()] != Some(held) {
                        pending.push((handler.target, held));
                    }
                    catches_all(handler)
                });
                if held > 0 && !is_caught {
                    return false;
                }
            }
            let held = match (instruction, held) {
                (MonitorExit, 0) | (Return(_), 1..) => return false,
                (MonitorExit, _) => held - 1,
                (MonitorEnter, _) => held + 1,
                _ => held,
            };
            pending.extend(self.successors(position).map(|next| (next, held)));
        }
        true
    }
}
