//! Tags on objects, and the other functions about a single object.

use super::calls::{Call, give, hand_over, items, need};
use super::status::{Outcome, Status, require};
use longship_jdk::jni::boundary::{Items, Out, Ref};
use longship_vm::{Cause, Obj, Thread, WeakRoot, vm};
use rustc_hash::{FxHashMap, FxHashSet};

/// By identity hash, which unlike an address stays when the object moves.
#[derive(Default)]
pub(super) struct Tags(FxHashMap<i32, Vec<(WeakRoot, i64)>>);

impl Tags {
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// 0 if it has none.
    pub fn get(&self, thread: &Thread, object: Obj<'_>) -> i64 {
        let mut entries = object.existing_hash().and_then(|hash| self.0.get(&hash)).into_iter().flatten();
        entries.find(|it| it.0.get(thread) == Some(object)).map_or(0, |it| it.1)
    }

    pub fn set(&mut self, thread: &Thread, object: Obj<'_>, tag: i64) {
        let hash = object.identity_hash(thread);
        let mut entries = self.0.remove(&hash).unwrap_or_default();
        entries.retain(|it| it.0.get(thread) != Some(object));
        entries.extend((tag != 0).then(|| (WeakRoot::new(object), tag)));
        self.0.extend((!entries.is_empty()).then_some((hash, entries)));
    }

    pub fn objects<'t>(&self, thread: &'t Thread) -> impl Iterator<Item = (Obj<'t>, i64)> {
        self.0.values().flatten().filter_map(|(object, tag)| Some((object.get(thread)?, *tag)))
    }

    pub fn take_freed(&mut self, thread: &Thread) -> Vec<i64> {
        let mut freed = Vec::new();
        self.0.retain(|_, entries| {
            freed.extend(entries.extract_if(.., |it| it.0.get(thread).is_none()).map(|it| it.1));
            !entries.is_empty()
        });
        freed
    }
}

fn object_of(thread: &Thread, object: Ref) -> Outcome<Obj<'_>> {
    object.object(thread).ok_or(Status::InvalidObject)
}

pub(super) fn get(thread: &mut Thread, call: &Call, object: Ref, result: Out<i64>) -> Outcome {
    give(result, call.env.tags.lock().get(thread, object_of(thread, object)?))
}

pub(super) fn set(thread: &mut Thread, call: &Call, object: Ref, tag: i64) -> Outcome {
    let was_empty = call.env.tags.lock().len() == 0;
    call.env.tags.lock().set(thread, object_of(thread, object)?, tag);
    if was_empty {
        super::events::update(thread);
    }
    Ok(())
}

pub(super) fn objects_with(
    thread: &mut Thread,
    call: &Call,
    tag_count: i32,
    wanted: Items<i64>,
    count: Out<i32>,
    objects: Out<*mut Ref>,
    tags: Out<*mut i64>,
) -> Outcome {
    // SAFETY: JVMTI obliges the caller to pass that many.
    let wanted: FxHashSet<_> = unsafe { items(&wanted, tag_count) }?.iter().copied().collect();
    require(!wanted.contains(&0), Status::IllegalArgument).and(need(&count))?;
    let found: (Vec<_>, Vec<_>) = call.env.tags.lock().objects(thread).filter(|it| wanted.contains(&it.1)).unzip();
    if need(&objects).is_ok() {
        objects.set(call.objects(thread, &found.0)?);
    }
    if need(&tags).is_ok() {
        tags.set(hand_over(&found.1)?);
    }
    give(count, found.1.len() as i32)
}

pub(super) fn size(thread: &mut Thread, _: &Call, object: Ref, result: Out<i64>) -> Outcome {
    give(result, object_of(thread, object)?.size() as i64)
}

pub(super) fn hash_code(thread: &mut Thread, _: &Call, object: Ref, result: Out<i32>) -> Outcome {
    give(result, object_of(thread, object)?.identity_hash(thread))
}

pub(super) fn collect(thread: &mut Thread, _: &Call) -> Outcome {
    vm().heap.collect(thread, Cause::Explicit);
    Ok(())
}

pub(super) fn set_sampling_interval(thread: &mut Thread, _: &Call, bytes: i32) -> Outcome {
    Thread::set_sampling_interval(bytes.try_into().map_err(|_| Status::IllegalArgument)?);
    thread.draw_next_sampled_byte();
    Ok(())
}
