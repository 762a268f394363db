//! The objects that optimized code allocates late, or leaves to deoptimization.
//!
//! Neither can stop for a collection or throw, so they take a little more than the heap's budget until the next poll. When the heap is
//! nearly full such code is thrown away, and an `OutOfMemoryError` again comes at the `new` that meets it.

use super::stub::Stub;
use crate::code::CodeKind;
use crate::frames::described::{read, symbols};
use crate::frames::{Activation, Frame};
use crate::lang::{boxing, vectors};
use crate::{Obj, Thread, vm};
use longship_abi::object;
use longship_compiler::interface::{ObjectForm, Site, Value, VirtualObject};
use longship_compiler::ir::Storage;

/// For `RuntimeCall::NewDeferred`.
pub(super) fn check_budget(thread: &Thread, stub: Stub) {
    if vm().heap.is_nearly_full()
        && let CodeKind::Optimized(code) = &stub.caller(thread).code.kind
    {
        code.invalidate("the heap is nearly full");
        thread.local().has_exceeded_budget.set(true);
    }
}

/// Has the frames that could go on exceeding the budget deoptimize. For every runtime call that may.
#[inline]
pub(super) fn stop_exceeding_budget(thread: &Thread) {
    if thread.local().has_exceeded_budget.take() {
        for activation in thread.frames() {
            if let Activation::Generated(frame) = activation
                && matches!(&frame.code.kind, CodeKind::Optimized(code) if code.defers_allocations)
            {
                frame.mark(thread.local());
            }
        }
    }
}

fn box_vector<'t>(thread: &'t Thread, frame: &Frame, object: &VirtualObject) -> Obj<'t> {
    let Value::Primitive(location) = object.fields[0].2 else { unreachable!("the code has saved the vector") };
    let bytes = frame.address_of(location) as *const u8;
    // SAFETY: the frame has the whole vector there.
    vectors::box_at_once(thread, symbols(frame).class(object.class), |index| unsafe { bytes.add(index).read() })
}

/// An optimized frame whose virtual objects exist. No safepoint may pass while it is in use.
pub(crate) struct Rebuilt<'f> {
    frame: &'f Frame,
    /// By the index of the virtual object.
    pub addresses: Vec<u64>,
}

impl<'f> Rebuilt<'f> {
    /// Makes the objects, unless that has been done `earlier` for a debugger.
    pub fn new(thread: &Thread, frame: &'f Frame, site: &Site, earlier: Option<Vec<u64>>) -> Self {
        if let Some(addresses) = earlier {
            return Self { frame, addresses };
        }
        let is_present = |object: &VirtualObject| read(frame, object.presence) as u32 != 0;
        // What an object has escaped as may be virtual in turn, after another round of the analysis. Both are then one object.
        let successor = |object: &VirtualObject| match object.existing {
            Value::Virtual(index) if is_present(object) && is_present(&site.objects[index as usize]) => {
                Some(index as usize)
            }
            _ => None,
        };
        let find = |object: &VirtualObject| {
            let cached = || {
                boxing::cached(
                    thread,
                    symbols(frame).class(object.class),
                    object.fields[0].1,
                    read(frame, object.fields[0].2),
                )
            };
            if !is_present(object) || successor(object).is_some() {
                return Some(0);
            }
            let existing = Some(object.existing).filter(|existing| !matches!(existing, Value::Virtual(_)));
            let existing = existing.map(|existing| read(frame, existing)).filter(|&address| address != 0);
            let whole = || match object.form {
                ObjectForm::Box => cached(),
                ObjectForm::Vector => Some(box_vector(thread, frame, object)),
                ObjectForm::Instance | ObjectForm::Array(_) => None,
            };
            existing.or_else(|| whole().map(|it| it.address() as u64))
        };
        let found: Vec<_> = site.objects.iter().map(find).collect();
        let make = |object: &VirtualObject| {
            let length = if let ObjectForm::Array(length) = object.form { length } else { 0 };
            thread.new_object_at_once(symbols(frame).class(object.class), length).address() as u64
        };
        let own: Vec<_> =
            site.objects.iter().zip(&found).map(|(object, found)| found.unwrap_or_else(|| make(object))).collect();
        let last_of = |first| std::iter::successors(Some(first), |&index| successor(&site.objects[index])).last();
        let addresses = (0..own.len()).filter_map(last_of).map(|index| own[index]).collect();
        let rebuilt = Self { frame, addresses };
        let mut flat_fields = Vec::new();
        for (index, object) in (0..).zip(&site.objects).filter(|&(index, _)| found[index as usize].is_none()) {
            let made = rebuilt.object(thread, Value::Virtual(index)).expect("it has just been made");
            for &(offset, storage, value) in &object.fields {
                match storage {
                    Storage::Flat => flat_fields.push((made, offset, value)),
                    // SAFETY: the object is new, and the compiler has described its own fields.
                    _ => unsafe { made.initialize(offset, storage, rebuilt.read(value)) },
                }
            }
        }
        // Only now are all values complete.
        for (holder, offset, value) in flat_fields {
            let place = holder.value_place((offset | object::VALUE_FIELD) as usize).expect("the field is flat");
            rebuilt.object(thread, value).inspect(|&value| place.store(holder, Some(value)));
        }
        rebuilt
    }

    pub fn take_elided_locks(&self, thread: &Thread, site: &Site) {
        for &lock in &site.elided_locks {
            thread.lock_uncontended(self.object(thread, lock).expect("null has no lock"));
        }
    }

    /// The bits of a slot of a tier-0 frame.
    pub fn read(&self, value: Value) -> u64 {
        if let Value::Virtual(index) = value { self.addresses[index as usize] } else { read(self.frame, value) }
    }

    /// A value that is a reference, or dead.
    pub fn object<'t>(&self, _running: &'t Thread, value: Value) -> Option<Obj<'t>> {
        assert!(!matches!(value, Value::Primitive(_)));
        // SAFETY: the frame's map covers the reference, and no safepoint has passed.
        unsafe { Obj::from_address(self.read(value) as usize) }
    }
}
