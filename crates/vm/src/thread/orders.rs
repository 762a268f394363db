//! What debuggers have asked of each Java thread, and suspension.
//!
//! Orders belong to a thread's id, so a virtual thread takes them from carrier to carrier. The native thread under it has a summary:
//! the word of [`Watches`] that generated code tests, and errands for its polls. It reads that anew whenever it changes identity, and
//! whoever adds an order stops it and does the same.

use super::{Errand, SharedThread, StoppedThreads, Thread, Value};
use crate::heap::SlotAccess;
use crate::{Method, Result, Root};
use longship_abi::watch;
use longship_classfile::Kind;
use parking_lot::{Condvar, Mutex};
use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

bitflags::bitflags! {
    /// See `abi::watch`.
    #[derive(Copy, Clone, Debug, Default, PartialEq, Eq)]
    pub struct Watches: u32 {
        const STEPS = watch::STEPS;
        const CALLS = watch::CALLS;
        const EXITS = watch::EXITS;
        const THROWS = watch::THROWS;
        const ORDERS = watch::ORDERS;
        /// An optimized frame has changes that wait for it to deoptimize.
        const DEFERRED = watch::ORDERS << 1;
        /// With these a thread runs no optimized code.
        const IN_TIER_0 = watch::STEPS | watch::CALLS | watch::ORDERS;
    }
}

/// A platform or a virtual thread.
#[derive(Copy, Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ThreadId {
    pub number: u64,
    pub is_virtual: bool,
}

/// A value that one thread leaves for another.
pub(crate) enum Saved {
    Bits(u64),
    Object(Root),
}

impl Saved {
    pub fn new(thread: &Thread, value: Value) -> Self {
        match value {
            Value::Reference(Some(object)) => Self::Object(Root::new(object.get(thread))),
            value => Self::Bits(value.to_bits(thread)),
        }
    }

    /// As a slot of a frame holds it, until the next safepoint.
    pub fn bits(&self, thread: &Thread) -> u64 {
        match self {
            Self::Bits(bits) => *bits,
            Self::Object(object) => object.get(thread).address() as u64,
        }
    }

    /// Panics if a number is asked for as a reference.
    pub fn value(&self, thread: &Thread, kind: Kind) -> Value {
        match self {
            Self::Object(object) => object.handle(thread).into(),
            Self::Bits(0) if kind == Kind::Reference => Value::Reference(None),
            Self::Bits(bits) => Value::primitive(kind, *bits),
        }
    }
}

/// How a frame is to end before its time.
pub(crate) enum Exit {
    /// Its caller makes the call again.
    Pop,
    Return(Saved),
}

/// A frame is named by its *height*: the number of the thread's Java frames up to and including it.
#[derive(Default)]
pub(crate) struct Orders {
    /// Absent if it goes by the rule for its kind of thread.
    is_suspended: Option<bool>,
    pub watches: Watches,
    /// The height, the offset of the method, and the word of whoever has asked.
    pub frame_pops: Vec<(usize, u32, usize)>,
    pub exit: Option<(usize, Exit)>,
    /// The slots with the arguments of a frame that has been popped.
    pub repeated_call: Option<Vec<Saved>>,
    pub exception: Option<Root>,
    /// For optimized frames: the height, a slot and its new value,
    pub locals: Vec<(usize, usize, Saved)>,
    /// and the height of the innermost inlined frame with the virtual objects that have been made for the debugger.
    pub objects: Vec<(usize, Vec<Saved>)>,
}

impl Orders {
    fn summary(&self) -> Watches {
        let mut watches = self.watches;
        watches.set(Watches::EXITS, !self.frame_pops.is_empty());
        watches.set(Watches::ORDERS, self.exit.is_some() || self.repeated_call.is_some() || self.exception.is_some());
        watches.set(Watches::DEFERRED, !self.locals.is_empty() || !self.objects.is_empty());
        watches
    }
}

pub(crate) struct Book {
    by_thread: BTreeMap<ThreadId, Orders>,
    pub everywhere: Watches,
    suspends_virtual_threads: bool,
}

/// No safepoint is reached under the lock.
static BOOK: Mutex<Book> =
    Mutex::new(Book { by_thread: BTreeMap::new(), everywhere: Watches::empty(), suspends_virtual_threads: false });
static RESUMED: Condvar = Condvar::new();
/// While this is false, no thread has anything in its summary that it will not clear by itself.
static HAS_ENTRIES: AtomicBool = AtomicBool::new(false);

impl Book {
    /// No thread learns of what `change` adds before it next reads its orders.
    pub fn change<R>(change: impl FnOnce(&mut Self) -> R) -> R {
        let mut book = BOOK.lock();
        let result = change(&mut book);
        let has_entries = !book.by_thread.is_empty() || !book.everywhere.is_empty() || book.suspends_virtual_threads;
        HAS_ENTRIES.store(has_entries, Relaxed);
        result
    }

    pub fn orders<R>(&mut self, id: ThreadId, change: impl FnOnce(&mut Orders) -> R) -> R {
        let is_suspended_by_rule = id.is_virtual && self.suspends_virtual_threads;
        let orders = self.by_thread.entry(id).or_default();
        let result = change(orders);
        if orders.summary().is_empty() && orders.is_suspended.is_none_or(|it| it == is_suspended_by_rule) {
            self.by_thread.remove(&id);
        }
        result
    }

    fn is_suspended(&self, id: ThreadId) -> bool {
        let own = self.by_thread.get(&id).and_then(|orders| orders.is_suspended);
        own.unwrap_or(id.is_virtual && self.suspends_virtual_threads)
    }

    /// The caller is that thread and running, or has stopped it.
    fn inform(&self, thread: &SharedThread) {
        let id = thread.java_id();
        let watches = self.by_thread.get(&id).map(Orders::summary).unwrap_or_default() | self.everywhere;
        thread.watches.store(watches.bits(), Relaxed);
        thread.set_errand(Errand::LeaveOptimizedCode, watches.intersects(Watches::IN_TIER_0));
        thread.set_errand(Errand::Suspend, self.is_suspended(id));
    }
}

impl ThreadId {
    pub fn is_suspended(self) -> bool {
        HAS_ENTRIES.load(Relaxed) && BOOK.lock().is_suspended(self)
    }

    /// Lets the thread go on. False if it was not suspended.
    pub fn resume(self) -> bool {
        let was_suspended = Book::change(|book| {
            let was_suspended = book.is_suspended(self);
            book.orders(self, |orders| orders.is_suspended = Some(false));
            was_suspended
        });
        RESUMED.notify_all();
        was_suspended
    }
}

impl StoppedThreads {
    /// Changes the orders of threads that are among these, or are not mounted.
    pub(crate) fn give_orders<R>(&self, change: impl FnOnce(&mut Book) -> R) -> R {
        Book::change(|book| {
            let result = change(book);
            self.iter().for_each(|thread| book.inform(thread.shared()));
            result
        })
    }

    /// False if it was suspended already.
    pub fn suspend(&self, id: ThreadId) -> bool {
        self.give_orders(|book| {
            let was_running = !book.is_suspended(id);
            book.orders(id, |orders| orders.is_suspended = Some(true));
            was_running
        })
    }
}

impl super::StoppedWorld {
    /// Suspends or resumes all virtual threads, those that start later included, but for `exceptions`.
    pub fn set_virtual_threads_suspended(&self, are_suspended: bool, exceptions: &[ThreadId]) {
        self.give_orders(|book| {
            let kept: Vec<_> = exceptions.iter().map(|&id| (id, book.is_suspended(id))).collect();
            book.suspends_virtual_threads = are_suspended;
            let known: Vec<_> = book.by_thread.keys().copied().filter(|id| id.is_virtual).collect();
            known.into_iter().for_each(|id| book.orders(id, |orders| orders.is_suspended = None));
            kept.into_iter().for_each(|(id, state)| book.orders(id, |orders| orders.is_suspended = Some(state)));
        });
        RESUMED.notify_all();
    }
}

impl SharedThread {
    /// That of `Thread.currentThread()`.
    pub(crate) fn java_id(&self) -> ThreadId {
        let is_virtual = self.current_thread.slot().get() != self.carrier_thread.slot().get();
        ThreadId { number: self.current_id.load(Relaxed), is_virtual }
    }

    #[inline]
    pub(crate) fn is_watched(&self, watches: Watches) -> bool {
        self.watches.load(Relaxed) & watches.bits() != 0
    }

    /// Whether it would wait in [`Thread::heed_suspension`].
    #[inline]
    pub fn is_to_suspend(&self) -> bool {
        self.has_errand(Errand::Suspend)
    }
}

impl Thread {
    pub fn java_id(&self) -> ThreadId {
        self.shared.java_id()
    }

    #[inline]
    pub(crate) fn is_watched(&self, watches: Watches) -> bool {
        self.shared.is_watched(watches)
    }

    /// For when the thread has taken another identity.
    #[inline]
    pub(super) fn read_orders(&self) {
        if HAS_ENTRIES.load(Relaxed) || self.is_watched(Watches::all()) {
            BOOK.lock().inform(self.shared);
        }
    }

    pub(crate) fn own_orders<R>(&self, change: impl FnOnce(&mut Orders) -> R) -> R {
        Book::change(|book| {
            let result = book.orders(self.java_id(), change);
            book.inform(self.shared);
            result
        })
    }

    /// For the end of the current Java thread.
    pub fn forget_orders(&self) {
        if HAS_ENTRIES.load(Relaxed) {
            self.own_orders(|orders| *orders = Orders::default());
        }
    }

    /// Waits for as long as the thread is suspended. The VM calls this only where it holds no lock of its own.
    #[inline]
    pub fn heed_suspension(&mut self) {
        while self.shared.is_to_suspend() {
            self.wait_until_resumed();
        }
    }

    #[cold]
    fn wait_until_resumed(&mut self) {
        let id = self.java_id();
        self.blocking(|| RESUMED.wait_while(&mut BOOK.lock(), |book| book.is_suspended(id)));
        BOOK.lock().inform(self.shared);
    }

    /// Throws what a debugger has asked the thread to.
    #[inline]
    pub(crate) fn throw_ordered_exception(&self) -> Result<()> {
        let exception = self.is_watched(Watches::ORDERS).then(|| self.own_orders(|orders| orders.exception.take()));
        exception.flatten().map_or(Ok(()), |exception| Err(self.throw(exception.handle(self))))
    }

    /// Runs work of the VM's own, such as resolution, which a debugger does not step into.
    pub(crate) fn without_steps<R>(&mut self, work: impl FnOnce(&mut Self) -> R) -> R {
        let was_hiding = self.local().hides_steps.replace(true);
        let result = work(self);
        self.local().hides_steps.set(was_hiding);
        result
    }
}

impl Method {
    /// Whether it may run while a virtual thread is half mounted, where a debugger must neither see nor disturb it.
    pub(crate) fn moves_continuations(&self) -> bool {
        let class = self.class();
        class.loader().is_boot()
            && match class.name().0 {
                b"jdk/internal/vm/Continuation" | b"java/lang/VirtualThread$VThreadContinuation$1" => true,
                b"java/lang/VirtualThread" => {
                    matches!(self.name().0, b"mount" | b"unmount" | b"yieldContinuation")
                        || self.name().0.starts_with(b"notifyJvmti")
                }
                b"java/lang/Thread" => self.name() == "setCurrentThread",
                _ => false,
            }
    }
}
