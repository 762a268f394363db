//! Where the buffer's contents go: to the chunk that the library has named, or without one to memory, where the oldest are dropped.

use super::Moment;
use super::buffer::{BUFFER, Batch};
use super::chunk::{Chunk, Metadata, Sequel};
use longship_vm::{ClassKey, FieldKey, Thread, console};
use parking_lot::{Mutex, MutexGuard};
use std::io;
use std::path::Path;
use std::sync::LazyLock;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU64, AtomicUsize};

static STRING_POOL: ClassKey = ClassKey::new("jdk/jfr/internal/StringPool");
static GENERATION: FieldKey<i16> = FieldKey::new(&STRING_POOL, "generation");

/// It changes only while the buffer is locked.
static EPOCH: AtomicU64 = AtomicU64::new(0);

/// What a recording without a disk may keep.
pub(super) static MEMORY_SIZE: AtomicUsize = AtomicUsize::new(10 << 20);

#[derive(Default)]
pub(super) struct Store {
    chunk: Option<Chunk>,
    /// The epoch before this one, while there is no chunk.
    earlier: Batch,
    pub metadata: Metadata,
    /// Of the latest chunk, which is also the end of the one before.
    pub start: Moment,
    pub is_ending: bool,
    pub max_chunk_size: u64,
}

pub(super) fn epoch() -> u64 {
    EPOCH.load(Acquire)
}

/// It is taken before the buffer's lock.
pub(super) fn lock(thread: &mut Thread) -> MutexGuard<'static, Store> {
    static STORE: LazyLock<Mutex<Store>> = LazyLock::new(Mutex::default);
    thread.blocking(|| STORE.lock())
}

/// A thread that records faster than the disk takes it waits here, so no event is lost and memory stays bounded.
pub(super) fn relieve(thread: &mut Thread) {
    let is_full = || BUFFER.lock().batch.size() > MEMORY_SIZE.load(Relaxed).min(1 << 27) / 2;
    if is_full() {
        let mut store = lock(thread);
        match store.chunk {
            _ if !is_full() => {}
            Some(_) => store.write(thread, false, |_, _| Ok(())),
            None => store.earlier = take(thread, true),
        }
    }
}

fn take(thread: &Thread, ends_epoch: bool) -> Batch {
    let mut buffer = BUFFER.lock();
    buffer.describe_loaders(thread);
    if ends_epoch {
        buffer.begin_epoch();
        // The library then hands over its pooled strings again. It fails with a negative generation.
        let generation = (EPOCH.load(Relaxed) + 1) as i16 & i16::MAX;
        STRING_POOL.if_loaded().inspect(|pool| GENERATION.set(pool.mirror(thread), generation));
        EPOCH.fetch_add(1, Release);
    }
    std::mem::take(&mut buffer.batch)
}

fn report(error: io::Error) {
    static WARNING: std::sync::Once = std::sync::Once::new();
    WARNING.call_once(|| console::warn(format_args!("the flight recorder loses events, as it cannot write: {error}")));
}

impl Store {
    fn write(
        &mut self,
        thread: &mut Thread,
        ends_epoch: bool,
        then: impl FnOnce(&mut Chunk, &Metadata) -> io::Result<()>,
    ) {
        let Some(chunk) = &mut self.chunk else { return };
        let batches = [std::mem::take(&mut self.earlier), take(thread, ends_epoch)];
        let write = || batches.iter().try_for_each(|batch| chunk.add(batch)).and_then(|()| then(chunk, &self.metadata));
        thread.blocking(write).unwrap_or_else(report);
    }

    pub fn flush(&mut self, thread: &mut Thread) {
        self.write(thread, false, |chunk, metadata| chunk.publish(metadata, Moment::now(), Sequel::More));
    }

    /// Finishes the chunk if there is one, and begins the next if there is a path.
    pub fn rotate(&mut self, thread: &mut Thread, path: Option<&Path>) {
        let (sequel, mut end) = (if self.is_ending { Sequel::Nothing } else { Sequel::NextChunk }, Moment::now());
        self.write(thread, true, |chunk, metadata| {
            end = Moment::now();
            chunk.publish(metadata, end, sequel)
        });
        self.start = end;
        self.chunk = path.and_then(|path| thread.blocking(|| Chunk::create(path, end)).map_err(report).ok());
    }

    pub fn is_chunk_full(&self) -> bool {
        self.chunk.as_ref().is_some_and(|chunk| chunk.size > self.max_chunk_size)
    }

    /// For when no recording is left.
    pub fn close(&mut self, thread: &mut Thread) {
        if self.chunk.is_some() {
            self.rotate(thread, None);
        }
        take(thread, true);
        self.earlier = Batch::default();
    }
}
