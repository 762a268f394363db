//! `-XX:+VerifyHeap`: a plain walk over all that is reachable, which shares no bookkeeping with the collector.

use super::slot::reference_at;
use super::{Obj, Slot, scan};
use crate::vm;
use longship_abi::{header, hub, object};
use rustc_hash::FxHashSet;
use std::sync::atomic::Ordering::Relaxed;

/// When the heap is checked.
#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub(super) enum Moment {
    BeforeCollection,
    AfterCollection,
}

/// The object at `address`, or why there is none.
fn object_at<'a>(address: usize) -> Result<Obj<'a>, &'static str> {
    let reference =
        reference_at(address).filter(|_| address.is_multiple_of(object::ALIGNMENT as usize)).ok_or("is not aligned")?;
    if !(super::binding::HEAP_START..super::binding::HEAP_END).contains(&address)
        || !reference.to_raw_address().is_mapped()
    {
        return Err("is outside the heap");
    }
    // SAFETY: the address is mapped heap memory, the world is stopped, and nothing but the header is read before that has
    // been seen to name a class.
    let candidate = unsafe { Obj::from_address(address) }.ok_or("is null")?;
    let word = candidate.header().load(Relaxed);
    if word & header::FORWARDING != 0 {
        return Err("has been forwarded");
    }
    let names_class = vm().classes.owners.has_hub_at(((word >> header::CLASS_SHIFT) as u32) << hub::ALIGN_SHIFT);
    if names_class { Ok(candidate) } else { Err("has no class") }
}

fn is_old(object: Obj<'_>) -> bool {
    object.header().load(Relaxed) & header::NEEDS_BARRIER != 0
}

struct Walk {
    moment: Moment,
    /// The old objects that the barrier has taken their bit from.
    remembered: FxHashSet<usize>,
    seen: FxHashSet<usize>,
    pending: Vec<usize>,
}

impl Walk {
    fn check(&mut self, holder: Option<Obj<'_>>, slot: Slot) -> Result<(), &'static str> {
        if slot.get() == 0 {
            return Ok(());
        }
        let target = object_at(slot.get())?;
        let is_young = !is_old(target) && !self.remembered.contains(&target.address());
        if is_young && self.moment == Moment::AfterCollection {
            return Err("is still young");
        }
        if let Some(holder) = holder {
            if is_young && is_old(holder) && !vm().heap.remembered.has_card_of(holder, slot) {
                return Err("is young, and the write barrier has missed the store");
            }
            let component = holder.class().component().filter(|_| !holder.class().is_flat_array());
            if component.is_some_and(|component| !target.is_instance_of(component)) {
                return Err("does not fit the array's type");
            }
        }
        if self.seen.insert(target.address()) {
            self.pending.push(target.address());
        }
        Ok(())
    }

    fn visit(&mut self, holder: Option<Obj<'_>>, slot: Slot) {
        if let Err(fault) = self.check(holder, slot) {
            let place =
                holder.map_or("a root".into(), |holder| format!("a {} at {:#x}", holder.class(), holder.address()));
            crate::fatal(format_args!(
                "VerifyHeap, {:?}: the reference {:#x} in {place} {fault}",
                self.moment,
                slot.get()
            ));
        }
    }
}

/// Checks the heap if the flag asks for it. The world must be stopped, with no collector at work.
pub(super) fn verify(moment: Moment) {
    if !vm().flags.verify_heap {
        return;
    }
    let heap = &vm().heap;
    let mut walk =
        Walk { moment, remembered: heap.remembered.objects(), seen: FxHashSet::default(), pending: Vec::new() };
    let mut roots =
        [heap.strong_roots.live_slots(), heap.weak_roots.live_slots(), vec![heap.references.pending.slot()]].concat();
    roots.extend(vm().classes.owners.slots());
    vm().threads.for_each_stopped(|thread| thread.visit_roots(&mut |slot| roots.push(slot)));
    roots.into_iter().for_each(|slot| walk.visit(None, slot));
    while let Some(address) = walk.pending.pop() {
        let holder = object_at(address).expect("it was checked when it was found");
        scan::slots(holder, &mut |slot| walk.visit(Some(holder), slot));
    }
}
