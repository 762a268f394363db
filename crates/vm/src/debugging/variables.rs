//! Reading and writing local variables.
//!
//! An optimized frame cannot be changed where it lies. So it is marked, and new values and the objects that had to be made for it wait
//! among its thread's orders until it deoptimizes.

use super::{Entry, FrameError, Stack};
use crate::code::CodeKind;
use crate::frames::{Activation, Frame, described};
use crate::heap::SlotAccess;
use crate::runtime::virtual_objects::Rebuilt;
use crate::thread::orders::Saved;
use crate::{Obj, Thread, Value, Watches, vm};
use longship_classfile::{Kind, SlotKinds};
use longship_compiler::interface::{Constant, Location, Site, Value as Described};

/// What a debugger has left for a frame that is deoptimizing. It is good until the next safepoint.
#[derive(Default)]
pub(crate) struct Deferred {
    pub objects: Option<Vec<u64>>,
    /// The depth within the frame, a slot and its bits.
    pub locals: Vec<(usize, usize, u64)>,
}

impl Deferred {
    /// `frame` is in the youngest segment, and stands for `count` Java frames.
    #[inline]
    pub fn take(thread: &Thread, frame: &Frame, count: usize) -> Self {
        if !thread.is_watched(Watches::DEFERRED) {
            return Self::default();
        }
        let mut frames = thread.frames().within(thread.own_span());
        frames.restart_at(Some(*frame));
        let height = frames.flat_map(Activation::java_frames).count();
        thread.own_orders(|orders| {
            let objects = orders.objects.extract_if(.., |it| it.0 > height - count).find(|it| it.0 == height);
            let locals = orders.locals.extract_if(.., |it| it.0 > height - count).filter(|it| it.0 <= height);
            Self {
                objects: objects.map(|(_, all)| all.iter().map(|it| it.bits(thread)).collect()),
                locals: locals.map(|(own, slot, value)| (height - own, slot, value.bits(thread))).collect(),
            }
        })
    }
}

impl<'s> Stack<'s> {
    /// The frame, if it has a value of this stack kind in the slot.
    fn with_variable(&self, depth: usize, slot: usize, kind: Kind) -> Result<(Entry<'s>, Frame), FrameError> {
        let (entry, frame) = self.generated(depth)?;
        let (body, position) = (&entry.java.method.decoded_version().body, entry.java.position.expect("it has code"));
        match SlotKinds::new(body).at(position).locals.get(slot) {
            Some(&Some(found)) if found == kind => Ok((entry, frame)),
            Some(Some(_)) => Err(FrameError::WrongKind),
            Some(None) | None => Err(FrameError::NoSuchVariable),
        }
    }

    pub fn variable(&self, thread: &Thread, depth: usize, slot: usize, kind: Kind) -> Result<Value, FrameError> {
        let (entry, frame) = self.with_variable(depth, slot, kind)?;
        let bits = match &frame.code.kind {
            CodeKind::Optimized(code) => {
                let is_it = |it: &&(usize, usize, Saved)| (it.0, it.1) == (self.height(depth), slot);
                let changed = self.order(|orders| orders.locals.iter().rfind(is_it).map(|it| it.2.bits(thread)));
                let site = code.site(frame.offset()).unpack();
                changed.unwrap_or_else(|| match site.frames[site.frames.len() - 1 - entry.nesting].slots[slot] {
                    value @ Described::Virtual(_) => {
                        self.rebuild(thread, depth - entry.nesting, &frame, &site).read(value)
                    }
                    value => described::read(&frame, value),
                })
            }
            _ => frame.read(Location::Stack(frame.code.as_baseline().tables.frame.slot(slot as u32))),
        };
        // SAFETY: the variable is of this kind, and no object moves while the stack is looked at.
        Ok(unsafe { Value::from_bits(thread, kind, bits) })
    }

    /// For an instance method. That of a native one is at hand only in `Object.wait`, and while its entry or exit is reported.
    pub fn receiver(&self, thread: &Thread, depth: usize) -> Result<Option<crate::Handle>, FrameError> {
        match self.entry(depth)?.activation {
            Activation::Native(method) if method.name() == "wait0" => Ok(thread.nullable_handle(self.awaited)),
            Activation::Native(_) if depth == 0 => {
                let slot =
                    self.host.as_ref().and_then(|host| host.local().native_receiver.get()).ok_or(FrameError::Opaque)?;
                Ok(thread.nullable_handle(self.stopped.object_in(slot)))
            }
            _ => self.variable(thread, depth, 0, Kind::Reference).map(Value::reference),
        }
    }

    /// Makes the virtual objects of an optimized frame, once, so that each has one identity.
    pub(super) fn rebuild<'f>(&self, thread: &Thread, depth: usize, frame: &'f Frame, site: &Site) -> Rebuilt<'f> {
        let height = self.height(depth);
        let earlier = self.order(|orders| {
            let (_, objects) = orders.objects.iter().find(|it| it.0 == height)?;
            Some(objects.iter().map(|it| it.bits(thread)).collect::<Vec<_>>())
        });
        let is_new = earlier.is_none();
        let rebuilt = Rebuilt::new(thread, frame, site, earlier);
        if is_new {
            let save = |&address: &u64| self.stopped.object_at(address as usize).map(crate::Root::new);
            let objects = rebuilt.addresses.iter().map(|it| save(it).map_or(Saved::Bits(0), Saved::Object)).collect();
            self.order(|orders| orders.objects.push((height, objects)));
            self.deoptimize(depth..depth + 1);
        }
        rebuilt
    }

    /// The caller vouches for the class of a reference.
    pub fn set_variable(&self, thread: &Thread, depth: usize, slot: usize, value: Value) -> Result<(), FrameError> {
        let (_, frame) = self.with_variable(depth, slot, value.kind())?;
        match &frame.code.kind {
            _ if vm().heap.is_managed(frame.sp) => return Err(FrameError::Opaque),
            CodeKind::Baseline(code) => {
                let address = frame.address_of(Location::Stack(code.tables.frame.slot(slot as u32)));
                // SAFETY: the slot is on the stack of a thread that is stopped, and has a value of the same kind.
                unsafe { (address as *mut u64).write(value.to_bits(thread)) };
            }
            _ => {
                self.order(|orders| orders.locals.push((self.height(depth), slot, Saved::new(thread, value))));
                self.deoptimize(depth..depth + 1);
            }
        }
        Ok(())
    }

    /// Every object that a frame holds, with the frame's depth and, if it is in one, the JVM slot.
    pub fn references(&self) -> Vec<(Obj<'s>, usize, Option<usize>)> {
        let mut found = Vec::new();
        for (depth, activation) in self.activations() {
            let Activation::Generated(frame) = activation else { continue };
            let start = found.len();
            if let CodeKind::Baseline(code) = &frame.code.kind {
                code.visit_references(frame.offset(), |offset| {
                    let slot = (offset - code.tables.frame.slot(0)) as usize / size_of::<u64>();
                    found.push((frame.read(Location::Stack(offset)) as usize, depth, Some(slot)));
                });
                continue;
            }
            for (depth, java) in
                (depth..).zip(described::compiled(&frame).site(frame.offset()).unpack().frames.iter().rev())
            {
                for (slot, &value) in java.slots.iter().enumerate() {
                    if let Described::Reference(_) | Described::Constant(Constant::Object(_)) = value {
                        found.push((described::read(&frame, value) as usize, depth, Some(slot)));
                    }
                }
            }
            // These are fields of virtual objects, and what the code holds for itself.
            activation.visit_references(&mut |slot| {
                let address = slot.get();
                if found[start..].iter().all(|known| known.0 != address) {
                    found.push((address, depth, None));
                }
            });
        }
        found
            .into_iter()
            .filter_map(|(address, depth, slot)| Some((self.stopped.object_at(address)?, depth, slot)))
            .collect()
    }
}
