//! Monitors for agents' own use. Any native thread may use them, even while the world is stopped.

use super::calls::{Env, give, try_enter};
use super::status::{Outcome, Status, require};
use longship_jdk::jni::boundary::{Out, Text};
use longship_jdk::threads::{self, ThreadFacts};
use longship_vm::{NATIVE_LOCKS, SharedThread, Thread};
use parking_lot::{Condvar, Mutex, RwLock};
use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::time::{Duration, Instant};

#[derive(Default)]
struct RawMonitor {
    state: Mutex<State>,
    released: Condvar,
    /// For the waiters that cannot be interrupted.
    notified: Condvar,
}

#[derive(Default)]
struct State {
    /// A native thread, and how often it has entered.
    owner: Option<(libc::pthread_t, usize)>,
    waiters: VecDeque<Arc<Waiter>>,
}

struct Waiter {
    is_notified: AtomicBool,
    thread: Option<Arc<SharedThread>>,
}

/// By their addresses, which are their ids.
static ALL: RwLock<BTreeMap<usize, Arc<RawMonitor>>> = RwLock::new(BTreeMap::new());

fn find(id: usize) -> Outcome<Arc<RawMonitor>> {
    ALL.read().get(&id).cloned().ok_or(Status::InvalidMonitor)
}

fn own_id() -> libc::pthread_t {
    // SAFETY: the call has no preconditions.
    unsafe { libc::pthread_self() }
}

impl State {
    fn holds(&mut self) -> Outcome<&mut usize> {
        self.owner
            .as_mut()
            .filter(|(owner, _)| *owner == own_id())
            .map(|(_, holds)| holds)
            .ok_or(Status::NotMonitorOwner)
    }
}

impl RawMonitor {
    /// A debugger must not find the monitor held by a thread that it has suspended before.
    fn take(&self, holds: usize) {
        loop {
            let mut state = self.state.lock();
            self.released.wait_while(&mut state, |state| state.owner.is_some());
            state.owner = Some((own_id(), holds));
            NATIVE_LOCKS.set(NATIVE_LOCKS.get() + 1);
            drop(state);
            if !super::calls::may_enter() || !Thread::current().is_some_and(|thread| thread.is_to_suspend()) {
                return;
            }
            self.release(&mut self.state.lock());
            try_enter(|_| ());
        }
    }

    fn release(&self, state: &mut State) {
        state.owner = None;
        NATIVE_LOCKS.set(NATIVE_LOCKS.get() - 1);
        self.released.notify_one();
    }
}

pub(super) fn create(_: Env, name: Text, result: Out<usize>) -> Outcome {
    name.as_c_str().ok_or(Status::NullPointer)?;
    let monitor = Arc::<RawMonitor>::default();
    give(result, Arc::as_ptr(&monitor).addr())?;
    ALL.write().insert(Arc::as_ptr(&monitor).addr(), monitor);
    Ok(())
}

pub(super) fn destroy(_: Env, id: usize) -> Outcome {
    let monitor = find(id)?;
    let mut state = monitor.state.lock();
    if state.owner.is_some() {
        state.holds()?;
        monitor.release(&mut state);
    }
    drop(state);
    ALL.write().remove(&id);
    Ok(())
}

pub(super) fn enter(_: Env, id: usize) -> Outcome {
    let monitor = find(id)?;
    let is_nested = monitor.state.lock().holds().map(|holds| *holds += 1).is_ok();
    if !is_nested {
        monitor.take(1);
    }
    Ok(())
}

pub(super) fn exit(_: Env, id: usize) -> Outcome {
    let monitor = find(id)?;
    let mut state = monitor.state.lock();
    *state.holds()? -= 1;
    if *state.holds()? == 0 {
        monitor.release(&mut state);
    }
    Ok(())
}

pub(super) fn wait(_: Env, id: usize, milliseconds: i64) -> Outcome {
    let monitor = find(id)?;
    let timeout = u64::try_from(milliseconds).ok().filter(|&it| it > 0).map(Duration::from_millis);
    let deadline = timeout.and_then(|timeout| Instant::now().checked_add(timeout));
    let waiter = Arc::new(Waiter { is_notified: false.into(), thread: Thread::current() });
    let holds = {
        let mut state = monitor.state.lock();
        let holds = *state.holds()?;
        state.waiters.push_back(Arc::clone(&waiter));
        monitor.release(&mut state);
        holds
    };
    let is_over = || waiter.is_notified.load(SeqCst) || deadline.is_some_and(|deadline| deadline <= Instant::now());
    let was_interrupted = try_enter(|thread| {
        while !is_over() {
            if threads::take_interrupt(thread) {
                thread.object().inspect(|&it| ThreadFacts(it).clear_interrupt());
                return true;
            }
            thread.doze(deadline);
        }
        false
    });
    let mut state = monitor.state.lock();
    while was_interrupted.is_none() && !is_over() {
        match deadline {
            Some(deadline) => _ = monitor.notified.wait_until(&mut state, deadline),
            None => monitor.notified.wait(&mut state),
        }
    }
    state.waiters.retain(|other| !Arc::ptr_eq(other, &waiter));
    drop(state);
    monitor.take(holds);
    require(was_interrupted != Some(true), Status::Interrupt)
}

pub(super) fn notify<const MOST: usize>(_: Env, id: usize) -> Outcome {
    let monitor = find(id)?;
    let mut state = monitor.state.lock();
    state.holds()?;
    let count = state.waiters.len().min(MOST);
    for waiter in state.waiters.drain(..count) {
        waiter.is_notified.store(true, SeqCst);
        waiter.thread.as_ref().inspect(|thread| thread.wake());
    }
    monitor.notified.notify_all();
    Ok(())
}
