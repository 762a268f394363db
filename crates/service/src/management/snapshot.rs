//! The state of platform threads at one moment: their stacks, what they hold and what they wait for.

use longship_jdk::threads::{PlatformThread, ThreadFacts};
use longship_vm::{
    Activity, ClassKey, Contention, FieldKey, Obj, Reference, Root, SharedThread, StoppedThreads, StoppedWorld, Thread,
    ThreadStatus, Trace, console, vm,
};
use rustc_hash::FxHashMap;
use std::sync::Arc;

static SYNCHRONIZER: ClassKey = ClassKey::new("java/util/concurrent/locks/AbstractOwnableSynchronizer");
static SYNCHRONIZER_OWNER: FieldKey<Reference> = FieldKey::new(&SYNCHRONIZER, "exclusiveOwnerThread");

/// What a thread cannot go on without.
pub(super) struct Awaited {
    pub object: Root,
    /// Otherwise it is what the thread is parked for.
    pub is_monitor: bool,
    /// The id of the thread that holds it.
    pub owner: Option<i64>,
}

pub(super) struct Snapshot {
    pub thread: PlatformThread,
    pub status: ThreadStatus,
    pub status_bits: i32,
    pub contention: Contention,
    /// Without hidden ones.
    pub trace: Trace,
    pub awaited: Option<Awaited>,
    /// Each with the index of the frame that has locked it, unless native code has.
    pub monitors: Vec<(Root, Option<usize>)>,
    pub synchronizers: Vec<Root>,
}

/// Leaves out the threads that have ended. Finding the synchronizers takes a walk over the heap.
pub(super) fn take(caller: &mut Thread, threads: Vec<PlatformThread>, with_synchronizers: bool) -> Vec<Snapshot> {
    if let ([thread], false) = (&threads[..], with_synchronizers) {
        let look = |stopped: &StoppedThreads| look_at(stopped, &threads, &Locks::of_monitors(stopped));
        let snapshots = vm().threads.handshake(caller, std::slice::from_ref(&thread.shared), look);
        // Only the owner's own lock stack may tell who holds a lock.
        let lacks_owner = |it: &Snapshot| {
            it.status == ThreadStatus::Blocked && it.awaited.as_ref().is_none_or(|it| it.owner.is_none())
        };
        if !snapshots.iter().any(lacks_owner) {
            return snapshots;
        }
    }
    vm().threads.inspect(caller, |world| {
        let mut locks = Locks::of_monitors(world);
        if with_synchronizers {
            locks.add_synchronizers(world);
        }
        look_at(world, &threads, &locks)
    })
}

fn look_at(stopped: &StoppedThreads, threads: &[PlatformThread], locks: &Locks<'_>) -> Vec<Snapshot> {
    let key = |shared: &SharedThread| std::ptr::from_ref(shared);
    let ids: FxHashMap<_, _> = threads.iter().map(|thread| (Arc::as_ptr(&thread.shared), thread.id)).collect();
    let mut activities = FxHashMap::default();
    stopped.for_each_activity(
        |shared| ids.contains_key(&key(shared)),
        |shared, activity| _ = activities.insert(ids[&key(shared)], activity),
    );
    let snapshot = |thread: &PlatformThread| {
        Snapshot::new(stopped, thread, activities.remove(&thread.id).unwrap_or_default(), locks)
    };
    threads.iter().filter_map(snapshot).collect()
}

/// Who holds what.
#[derive(Default)]
struct Locks<'w> {
    /// By the object's address.
    monitor_owners: FxHashMap<usize, i64>,
    monitors: FxHashMap<i64, Vec<Obj<'w>>>,
    synchronizers: FxHashMap<i64, Vec<Obj<'w>>>,
}

fn synchronizer_owner(object: Obj<'_>) -> Option<i64> {
    let owner = SYNCHRONIZER.has_instance(object).then(|| SYNCHRONIZER_OWNER.get(object))??;
    Some(ThreadFacts(owner).id())
}

impl<'w> Locks<'w> {
    fn of_monitors(stopped: &'w StoppedThreads) -> Self {
        let mut locks = Self::default();
        for (object, owner) in stopped.locked_objects() {
            if locks.monitor_owners.insert(object.address(), owner as i64).is_none() {
                locks.monitors.entry(owner as i64).or_default().push(object);
            }
        }
        locks
    }

    fn add_synchronizers(&mut self, world: &'w StoppedWorld) {
        let note = |object| {
            if let Some(owner) = synchronizer_owner(object) {
                self.synchronizers.entry(owner).or_default().push(object);
            }
        };
        if let Err(error) = world.for_each_object(note) {
            console::warn(format_args!("cannot search the heap for synchronizers: {error}"));
        }
    }
}

impl Snapshot {
    fn new(
        stopped: &StoppedThreads,
        thread: &PlatformThread,
        activity: Activity<'_>,
        locks: &Locks<'_>,
    ) -> Option<Self> {
        let facts = ThreadFacts(stopped.object(&thread.object));
        let status = facts.status()?;
        let owner_of = |object: Obj<'_>| locks.monitor_owners.get(&object.address()).copied();
        let awaited = match (activity.awaited, facts.park_blocker()) {
            _ if status == ThreadStatus::Runnable => None,
            (Some(object), _) => Some(Awaited { object: Root::new(object), is_monitor: true, owner: owner_of(object) }),
            (None, blocker) => blocker.map(|object| Awaited {
                object: Root::new(object),
                is_monitor: false,
                owner: synchronizer_owner(object),
            }),
        };

        let (frames, locked): (Vec<_>, Vec<_>) = activity.frames.into_iter().filter(|(it, _)| it.is_visible()).unzip();
        let by_frames =
            locked.iter().enumerate().flat_map(|(index, objects)| objects.iter().map(move |&it| (it, Some(index))));
        let by_frames = by_frames.filter(|&(object, _)| owner_of(object) == Some(thread.id));
        let owned = locks.monitors.get(&thread.id).into_iter().flatten();
        let by_others = owned.filter(|object| !locked.iter().flatten().any(|it| it.address() == object.address()));
        let monitors = by_frames.map(|(object, frame)| (Root::new(object), frame));
        let monitors = monitors.chain(by_others.map(|&object| (Root::new(object), None))).collect();
        let synchronizers =
            locks.synchronizers.get(&thread.id).into_iter().flatten().map(|&it| Root::new(it)).collect();
        let (status_bits, contention) = (facts.status_bits(), thread.shared.statistics.contention());
        let trace = frames.into_iter().collect();
        let thread = PlatformThread { object: Root::new(facts.0), shared: Arc::clone(&thread.shared), ..*thread };
        Some(Self { thread, status, status_bits, contention, trace, awaited, monitors, synchronizers })
    }
}

/// The cycles of threads in which each waits for a lock that the next one holds.
pub(super) fn deadlocks(snapshots: &[Snapshot], through_synchronizers: bool) -> Vec<Vec<&Snapshot>> {
    let indices: FxHashMap<i64, usize> =
        snapshots.iter().enumerate().map(|(index, it)| (it.thread.id, index)).collect();
    let holder = |index: usize| {
        let Snapshot { awaited, status, .. } = &snapshots[index];
        let awaited = awaited.as_ref()?;
        let counts = if awaited.is_monitor { *status == ThreadStatus::Blocked } else { through_synchronizers };
        // A thread that has just been given a monitor is its owner for a moment before it stops being blocked.
        let holder = indices.get(&awaited.owner?).copied();
        holder.filter(|&holder| counts && (holder != index || !awaited.is_monitor))
    };
    let (mut is_visited, mut cycles) = (vec![false; snapshots.len()], Vec::new());
    for first in 0..snapshots.len() {
        let (mut path, mut next) = (Vec::new(), Some(first));
        while let Some(index) = next.filter(|&index| !std::mem::replace(&mut is_visited[index], true)) {
            path.push(index);
            next = holder(index);
        }
        if let Some(start) = path.iter().position(|&index| Some(index) == next) {
            cycles.push(path[start..].iter().map(|&index| &snapshots[index]).collect());
        }
    }
    cycles
}
