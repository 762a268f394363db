//! The framing of an HPROF file. Another thread compresses and writes it, so the walk of the heap does not wait for the disk.

use flate2::Compression;
use flate2::write::GzEncoder;
use std::fs::File;
use std::io::{self, Write};
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::thread::JoinHandle;

/// What is handed to the writing thread at a time.
pub(super) const BLOCK: usize = 1 << 20;
const BLOCKS_IN_FLIGHT: usize = 4;

const SEGMENT: u8 = 0x1C;
const END: u8 = 0x2C;

pub(super) struct Output {
    pub bytes: Vec<u8>,
    /// Where the body of the open segment starts, whose length is not known yet.
    segment: Option<usize>,
    full: SyncSender<Vec<u8>>,
    emptied: Receiver<Vec<u8>>,
    writer: JoinHandle<io::Result<()>>,
}

impl Output {
    /// A `level` of 0 is for no compression.
    pub fn new(mut file: File, level: u32) -> io::Result<Self> {
        let ((full, blocks), (returns, emptied)) =
            (sync_channel::<Vec<u8>>(BLOCKS_IN_FLIGHT), sync_channel(BLOCKS_IN_FLIGHT));
        let copy = move |sink: &mut dyn Write| {
            blocks.iter().try_for_each(|block| sink.write_all(&block).map(|()| _ = returns.try_send(block)))
        };
        let write = move || {
            if level == 0 {
                return copy(&mut file);
            }
            let mut encoder = GzEncoder::new(file, Compression::new(level));
            copy(&mut encoder).and_then(|()| encoder.try_finish())
        };
        let writer = std::thread::Builder::new().name("Heap Dump".into()).spawn(write)?;
        Ok(Self { bytes: Vec::new(), segment: None, full, emptied, writer })
    }

    #[inline]
    pub fn u8(&mut self, value: u8) -> &mut Self {
        self.bytes.push(value);
        self
    }

    #[inline]
    pub fn u16(&mut self, value: u16) -> &mut Self {
        self.bytes.extend_from_slice(&value.to_be_bytes());
        self
    }

    #[inline]
    pub fn u32(&mut self, value: u32) -> &mut Self {
        self.bytes.extend_from_slice(&value.to_be_bytes());
        self
    }

    #[inline]
    pub fn id(&mut self, value: usize) -> &mut Self {
        self.bytes.extend_from_slice(&value.to_be_bytes());
        self
    }

    fn close_segment(&mut self) {
        if let Some(start) = self.segment.take() {
            let length = (self.bytes.len() - start) as u32;
            self.bytes[start - size_of::<u32>()..start].copy_from_slice(&length.to_be_bytes());
        }
    }

    fn ship(&mut self) {
        self.close_segment();
        let mut next = self.emptied.try_recv().unwrap_or_default();
        next.clear();
        // `finish` reports why the writer has gone.
        _ = self.full.send(std::mem::replace(&mut self.bytes, next));
    }

    /// For between the parts of a long entry, and before a record.
    #[inline]
    pub fn ship_if_full(&mut self) {
        if self.bytes.len() >= BLOCK {
            self.ship();
        }
    }

    /// Begins a record at the top level.
    pub fn record(&mut self, tag: u8, length: usize) -> &mut Self {
        self.close_segment();
        self.ship_if_full();
        self.u8(tag).u32(0).u32(length as u32)
    }

    /// Begins an entry of a segment, which is written in one go.
    #[inline]
    pub fn entry(&mut self, tag: u8) -> &mut Self {
        if self.segment.is_none() || self.bytes.len() >= BLOCK {
            self.record(SEGMENT, 0);
            self.segment = Some(self.bytes.len());
        }
        self.u8(tag)
    }

    /// Begins an entry of this length with a segment to itself, so that it can be shipped in parts.
    pub fn long_entry(&mut self, tag: u8, length: usize) -> &mut Self {
        self.record(SEGMENT, length).u8(tag)
    }

    pub fn finish(mut self) -> io::Result<()> {
        self.record(END, 0).ship();
        drop(self.full);
        self.writer.join().expect("writing does not panic")
    }
}
