//! A thread's operations on the heap, each of which is also made in a shadow heap that nothing collects.

use super::host::{
    self, BASE, Class, Model, ROOTS, Running, class_of, id_of, length_of, reference_indices, slot_of, word_at,
};
use crate::{Heap, Host, Object, Options, PAIR_ALIGNMENT, PauseKind, Slot};
use longship_abi::header::{CLASS_SHIFT, NEEDS_BARRIER};
use parking_lot::Mutex;
use rustc_hash::{FxHashMap, FxHashSet};
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed, Ordering::Release};

pub struct World {
    pub heap: Heap<Model>,
    /// The id that each word should lead to, by the id of its object and its index. Each store is made under the lock.
    shadow: Mutex<FxHashMap<(u32, usize), u32>>,
    last_id: AtomicU32,
}

impl World {
    pub fn new(options: Options) -> &'static Self {
        // A fault on the control thread would leave the world stopped, and the test hanging.
        static ABORTING: std::sync::Once = std::sync::Once::new();
        ABORTING.call_once(|| {
            let report = std::panic::take_hook();
            std::panic::set_hook(Box::new(move |panic| {
                report(panic);
                if std::thread::current().name().is_some_and(|name| name.starts_with("GC")) {
                    std::process::abort();
                }
            }));
        });
        let heap = Heap::new(Model::default(), options).unwrap();
        Box::leak(Box::new(Self { heap, shadow: Mutex::default(), last_id: AtomicU32::new(0) }))
    }

    pub fn pauses_of(&self, kind: PauseKind) -> usize {
        self.heap.host().pauses.lock().iter().filter(|&&other| other == kind).count()
    }
}

/// An object is valid until the next call that takes `&mut self`.
pub struct Program {
    pub world: &'static World,
    pub running: Running,
    root_ids: [u32; ROOTS],
}

fn id_or_zero(object: Option<Object>) -> u32 {
    object.map_or(0, id_of)
}

impl Program {
    pub fn new(world: &'static World) -> Self {
        let (host, thread) = (world.heap.host(), Arc::new(host::Thread::default()));
        let share = Some(host.world.read());
        host.threads.lock().push(Arc::clone(&thread));
        Self { world, running: Running { thread, host, share }, root_ids: [0; ROOTS] }
    }

    pub fn blocking<R>(&mut self, body: impl FnOnce() -> R) -> R {
        Model::blocking(&mut self.running, body)
    }

    pub fn load(&self, slot: Slot) -> Option<Object> {
        slot.load(self.world.heap.encoding())
    }

    pub fn root(&self, index: usize) -> Option<Object> {
        self.load(self.running.thread.root(index))
    }

    pub fn set_root(&mut self, index: usize, object: Option<Object>) {
        self.root_ids[index] = id_or_zero(object);
        self.running.thread.root(index).store(object, self.world.heap.encoding());
    }

    pub fn try_allocate(&mut self, class: Class, length: usize) -> Option<Object> {
        let heap = &self.world.heap;
        let slack = if class == Class::Pairs { 8 } else { 0 };
        // SAFETY: the header and the length are written at once.
        let room = unsafe { heap.allocate(&mut self.running, heap.encoding().align(BASE + 4 * length + slack)) }?;
        let address = if class == Class::Pairs { room.next_multiple_of(PAIR_ALIGNMENT) } else { room };
        let id = self.world.last_id.fetch_add(1, Relaxed) + 1;
        word_at(address + 8).store(id, Relaxed);
        word_at(address + 12).store(length as u32, Relaxed);
        if class == Class::Bytes {
            for index in sampled(length) {
                assert_eq!(word_at(address + BASE + 4 * index).swap(id, Relaxed), 0, "new memory is zero");
            }
        }
        // SAFETY: it is an object now.
        let object = unsafe { Object::at(address) }?;
        object.header().store((class as u64 + 1) << CLASS_SHIFT, Release);
        Some(object)
    }

    pub fn allocate(&mut self, class: Class, length: usize) -> Object {
        self.try_allocate(class, length).expect("the heap has room")
    }

    /// Like generated code, it needs no barrier for null.
    pub fn store(&self, holder: Object, index: usize, value: Option<Object>) {
        let (heap, slot) = (&self.world.heap, slot_of(holder, index));
        let mut shadow = self.world.shadow.lock();
        shadow.insert((id_of(holder), index), id_or_zero(value));
        slot.store(value, heap.encoding());
        drop(shadow);
        if value.is_some() && holder.header().load(Relaxed) & NEEDS_BARRIER != 0 {
            heap.note_store(&self.running.thread.mutator, holder, slot.address()..slot.address() + 4);
        }
    }

    /// Gives a frozen stack new contents, with its references in the other words. Only one thread may use a stack.
    pub fn refreeze(&self, frames: Object, mut values: impl FnMut() -> Option<Object>) {
        self.world.heap.claim_frames(&self.running.thread.mutator, frames);
        word_at(frames.address() + BASE).fetch_xor(1, Relaxed);
        (1..length_of(frames)).for_each(|index| word_at(slot_of(frames, index).address()).store(u32::MAX, Relaxed));
        let mut shadow = self.world.shadow.lock();
        for index in reference_indices(frames) {
            let value = values();
            shadow.insert((id_of(frames), index), id_or_zero(value));
            slot_of(frames, index).store(value, self.world.heap.encoding());
        }
    }

    /// Compares all that this thread reaches with the shadow, and returns the ids of what it reaches strongly. `may_read` tells the
    /// frozen stacks that no other thread changes.
    pub fn check(&self, may_read: impl Fn(Object) -> bool) -> FxHashSet<u32> {
        let shadow = self.world.shadow.lock();
        let expected = |holder, index| shadow.get(&(id_of(holder), index)).copied().unwrap_or(0);
        assert_eq!(std::array::from_fn(|index| id_or_zero(self.root(index))), self.root_ids);
        let mut pending: Vec<_> = (0..ROOTS).filter_map(|index| self.root(index)).collect();
        let (mut seen, mut cleared) = (FxHashSet::default(), Vec::new());
        while let Some(object) = pending.pop() {
            if !seen.insert(id_of(object)) || class_of(object) == Class::Frames && !may_read(object) {
                continue;
            }
            for index in reference_indices(object) {
                let target = self.load(slot_of(object, index));
                assert_eq!(id_or_zero(target), expected(object, index));
                pending.extend(target);
            }
            match (class_of(object), slot_of(object, 0)) {
                (Class::Bytes, _) => {
                    assert!(
                        sampled(length_of(object))
                            .all(|it| word_at(slot_of(object, it).address()).load(Relaxed) == id_of(object))
                    );
                }
                (Class::Weak, referent) => match self.load(referent) {
                    Some(referent) => assert_eq!(id_of(referent), expected(object, 0)),
                    None => cleared.push(expected(object, 0)),
                },
                _ => {}
            }
        }
        assert!(cleared.iter().all(|id| !seen.contains(id)), "a reference to a live object has been cleared");
        seen
    }
}

/// Some indices of an array, the last one included.
fn sampled(length: usize) -> impl Iterator<Item = usize> {
    (0..length).rev().step_by(61)
}

impl Drop for Program {
    fn drop(&mut self) {
        let Running { thread, host, .. } = &self.running;
        self.world.heap.retire(&thread.mutator);
        host.threads.lock().retain(|other| !Arc::ptr_eq(other, thread));
    }
}
