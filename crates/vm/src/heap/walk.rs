//! Visiting every reachable object, outside a collection.

use super::binding::HEAP_END;
use super::{Obj, Slot, scan};
use crate::memory::Region;
use crate::{StoppedWorld, vm};
use longship_abi::REFERENCE_SHIFT;
use std::io;

impl StoppedWorld {
    /// Takes time in proportion to the live objects, and a bit of memory for each word of them.
    pub fn for_each_object<'w>(&'w self, mut visit: impl FnMut(Obj<'w>)) -> io::Result<()> {
        let table = Region::anywhere((HEAP_END >> REFERENCE_SHIFT) / 8)?;
        // SAFETY: the region is zeroed, and nothing else knows of it.
        let seen = unsafe { std::slice::from_raw_parts_mut(table.start() as *mut u8, table.end() - table.start()) };
        let mut reach = |slot: Slot, pending: &mut Vec<Obj<'w>>| {
            let index = slot.get() >> REFERENCE_SHIFT;
            if seen[index / 8] & 1 << (index % 8) == 0 {
                seen[index / 8] |= 1 << (index % 8);
                pending.extend(self.object_in(slot));
            }
        };
        let mut pending = Vec::new();
        let roots = [vm().heap.strong_roots.live_slots(), vm().classes.owners.slots()];
        roots.into_iter().flatten().for_each(|slot| reach(slot, &mut pending));
        vm().threads.for_each_stopped(|thread| thread.visit_roots(&mut |slot| reach(slot, &mut pending)));
        while let Some(object) = pending.pop() {
            visit(object);
            scan::slots(object, &mut |slot| reach(slot, &mut pending));
        }
        Ok(())
    }
}
