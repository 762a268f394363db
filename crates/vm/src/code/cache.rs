//! The code cache: one range of addresses, in which nothing moves.
//!
//! There is no interpreter to fall back on, so `ReservedCodeCacheSize` bounds only optimized code, and tier 0 has the rest.

use super::districts::{District, Districts};
use super::{Code, CodeKind};
use crate::events::Notice;
use crate::memory::window::{self, Part};
use crate::{SpaceUsage, console};
use longship_abi::window::CODE;
use longship_gc::Mapping;
use parking_lot::Mutex;
use std::io::{self, Write};
use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU64, AtomicUsize, Ordering, Ordering::Relaxed};

/// Code starts at a multiple of this, and takes whole segments.
const SEGMENT: usize = 64;

/// The most that optimized code may take, whatever the flag says.
const MAX_OPTIMIZED_SIZE: usize = 384 << 20;
/// Kept for deoptimization, and for the library's code that reports a full cache.
const RESERVE: usize = 32 << 20;

pub(crate) struct CodeCache {
    used: AtomicUsize,
    /// The part of `used` that is optimized code, and the most that it may be.
    optimized: AtomicUsize,
    optimized_limit: usize,
    /// Set from when optimized code finds no room until some is freed.
    is_full: AtomicBool,
    /// The bytes retired since the last collection.
    newly_retired: AtomicUsize,
    /// The numbers of the last marking that has begun and of the last that has ended. Each meets every frozen frame that is alive.
    markings: [AtomicU64; 2],
    memory: Part,
    /// For each segment, a pointer to the code in it. Reading it takes no lock, so a signal handler may.
    owners: Mapping,
    free: Mutex<Districts>,
    /// Code that no call can enter any more.
    retired: Mutex<Vec<&'static Code>>,
}

impl CodeCache {
    pub fn new(optimized_limit: usize) -> io::Result<Self> {
        let memory = Part::new("the code cache", CODE, true)?;
        let range = memory.range();
        Ok(Self {
            used: AtomicUsize::new(0),
            optimized: AtomicUsize::new(0),
            optimized_limit: optimized_limit.min(MAX_OPTIMIZED_SIZE),
            is_full: AtomicBool::new(false),
            newly_retired: AtomicUsize::new(0),
            owners: Mapping::anywhere(range.len() / SEGMENT * size_of::<usize>())
                .map_err(|error| crate::memory::refusal(format_args!("the table of the code cache"), &error))?,
            free: Mutex::new(Districts::new(range)),
            markings: Default::default(),
            memory,
            retired: Mutex::default(),
        })
    }

    fn owner(&self, address: usize) -> Option<&AtomicPtr<Code>> {
        let distance = address.wrapping_sub(window::address(CODE.start));
        let index = (distance < CODE.len()).then_some(distance / SEGMENT)?;
        // SAFETY: the table has a pointer for each segment, null at first.
        Some(unsafe { &*(self.owners.start() as *const AtomicPtr<Code>).add(index) })
    }

    fn set_owner(&self, range: Range<usize>, code: *const Code) {
        for address in range.step_by(SEGMENT) {
            self.owner(address).expect("the range is in the cache").store(code.cast_mut(), Ordering::Release);
        }
    }

    /// The code at `pc`. It stays valid as long as a frame is in it, or until the next safepoint.
    #[inline]
    pub fn find(&self, pc: usize) -> Option<&'static Code> {
        // SAFETY: an entry is cleared before its code is freed.
        unsafe { self.owner(pc)?.load(Ordering::Acquire).as_ref() }
    }

    fn take(&self, size: usize, kind: &CodeKind) -> Option<Range<usize>> {
        let mut free = self.free.lock();
        let is_optimized = matches!(kind, CodeKind::Optimized(_));
        let is_allowed = !is_optimized || self.optimized.load(Relaxed) + size <= self.optimized_limit && !self.is_low();
        let Some(range) = is_allowed.then(|| free.take(District::of(kind), size)).flatten() else {
            self.note_full();
            return None;
        };
        self.memory.map_up_to(range.end);
        self.used.fetch_add(size, Relaxed);
        self.optimized.fetch_add(if is_optimized { size } else { 0 }, Relaxed);
        Some(range)
    }

    fn give_back(&self, code: &Code) {
        Notice::CodeFreed(code.start()).send();
        self.set_owner(code.range.clone(), std::ptr::null());
        self.free.lock().give_back(District::of(&code.kind), code.range.clone());
        self.used.fetch_sub(code.range.len(), Relaxed);
        if let CodeKind::Optimized(_) = code.kind {
            self.optimized.fetch_sub(code.range.len(), Relaxed);
        }
        self.is_full.store(false, Relaxed);
    }

    fn note_full(&self) {
        static WARNING: std::sync::Once = std::sync::Once::new();
        self.is_full.store(true, Relaxed);
        WARNING.call_once(|| {
            console::warn(
                "the code cache is full, so hot code may be slow for a while; raise -XX:ReservedCodeCacheSize",
            )
        });
    }

    /// Whether nothing but the reserve is left.
    pub fn is_low(&self) -> bool {
        self.used.load(Relaxed) + RESERVE > CODE.len()
    }

    pub fn is_full(&self) -> bool {
        self.is_full.load(Relaxed)
    }

    /// Whether a collection would free a good part of the cache.
    pub fn has_much_retired(&self) -> bool {
        self.newly_retired.load(Relaxed) > self.optimized_limit / 8
    }

    pub fn usage(&self) -> SpaceUsage {
        SpaceUsage { used: self.used.load(Relaxed), max: Some(CODE.len()) }
    }

    /// Takes `size` bytes and fills them with what `assemble` makes for their address. `None` if the cache is full.
    pub fn install_with(
        &self,
        size: usize,
        kind: CodeKind,
        assemble: impl FnOnce(usize) -> Vec<u8>,
    ) -> Option<&'static Code> {
        let range = self.take(size.next_multiple_of(SEGMENT), &kind)?;
        let bytes = assemble(range.start);
        assert!(bytes.len() <= size);
        // SAFETY: the range was free, so nothing runs in it.
        unsafe { std::ptr::copy_nonoverlapping(bytes.as_ptr(), range.start as *mut u8, bytes.len()) };
        crate::arch::relocation::publish(range.start..range.start + bytes.len());
        let code = Box::leak(Box::new(Code::new(range.clone(), kind)));
        self.set_owner(range, code);
        Notice::CodeInstalled(&code.blob()).send();
        Some(code)
    }

    /// Installs code that can lie anywhere.
    pub fn install_stub(&self, name: &'static str, bytes: Vec<u8>) -> Option<&'static Code> {
        self.install(bytes, CodeKind::Stub(name), |_, _| ())
    }

    /// Installs code once `relocate` has fitted it to its offset in the window.
    pub fn install(
        &self,
        mut bytes: Vec<u8>,
        kind: CodeKind,
        relocate: impl FnOnce(&mut [u8], u32),
    ) -> Option<&'static Code> {
        // The address after the last instruction may be a return address, and must find this code.
        self.install_with(bytes.len() + 1, kind, |address| {
            relocate(&mut bytes, address as u32);
            bytes
        })
    }

    /// The first `length` bytes of installed code.
    pub fn bytes(&self, code: &Code, length: usize) -> &[u8] {
        // SAFETY: installed code is readable and does not change.
        unsafe { std::slice::from_raw_parts(code.start() as *const u8, length.min(code.range.len())) }
    }

    /// Has code freed once a collection finds no frame in it. No call may be able to enter it.
    pub fn retire(&self, code: &'static Code) {
        self.newly_retired.fetch_add(code.range.len(), Relaxed);
        self.retired.lock().push(code);
    }

    pub fn begin_marking(&self) {
        self.markings[0].fetch_add(1, Relaxed);
    }

    pub fn end_marking(&self) {
        self.markings[1].store(self.markings_begun(), Relaxed);
    }

    pub fn markings_begun(&self) -> u64 {
        self.markings[0].load(Relaxed)
    }

    pub fn markings_ended(&self) -> u64 {
        self.markings[1].load(Relaxed)
    }

    /// For the end of a collection, which has walked every stack. It uses up the marks of that walk, so it must run only once.
    pub fn free_unused(&self) {
        self.newly_retired.store(0, Relaxed);
        self.retired.lock().retain(|&code| {
            let is_active = matches!(&code.kind, CodeKind::Optimized(compiled) if compiled.take_active_mark());
            if !is_active {
                self.give_back(code);
                // SAFETY: `install_with` leaked the box. No frame is in the code, and a thread keeps no other reference
                // to retired code across a safepoint.
                drop(unsafe { Box::from_raw(std::ptr::from_ref(code).cast_mut()) });
            }
            is_active
        });
    }

    /// The caller is running, so no code is freed meanwhile.
    pub fn all(&self) -> impl Iterator<Item = &'static Code> {
        let segments = self.memory.mapped().step_by(SEGMENT);
        segments.filter_map(|address| self.find(address).filter(|code| code.start() == address))
    }

    /// Writes the file from which `perf` names generated code. The caller is running, so no code is freed meanwhile.
    pub fn write_perf_map(&self) -> io::Result<()> {
        let mut file = io::BufWriter::new(std::fs::File::create(format!("/tmp/perf-{}.map", std::process::id()))?);
        for code in self.all() {
            let name = code.to_string().replace(['\n', '\r'], " ");
            writeln!(file, "{:#018x} {:#018x} {name}", code.start(), code.range.len())?;
        }
        file.flush()
    }
}
