//! One file of a recording. Other processes read it while it grows: its header says how much of it is whole.

use super::buffer::Batch;
use super::encoding::{put_number, put_record};
use super::schema::Type;
use super::{Moment, TICKS_PER_SECOND};
use std::fs::File;
use std::io;
use std::os::unix::fs::{FileExt, OpenOptionsExt};
use std::path::Path;

const HEADER_SIZE: usize = 68;

/// The byte that is `UPDATING` while the header changes, and then counts the changes until it is `FINISHED`.
const STATE_OFFSET: usize = 64;
const UPDATING: u8 = 255;
const FINISHED: u8 = 0;

const METADATA: u64 = 0;
const CHECKPOINT: u64 = 1;

mod checkpoint {
    pub const PLAIN: u64 = 0;
    /// It ends a flush, and has a copy of the header for those who get the file as a stream.
    pub const FLUSH_WITH_HEADER: u64 = 3;
}

/// The library's description of all types.
#[derive(Default)]
pub(super) struct Metadata {
    pub version: u64,
    pub bytes: Vec<u8>,
}

#[derive(Copy, Clone, PartialEq, Eq)]
pub(super) enum Sequel {
    More,
    NextChunk,
    /// The VM is ending.
    Nothing,
}

pub(super) struct Chunk {
    file: File,
    start: Moment,
    pub size: u64,
    last_checkpoint: u64,
    /// Where the latest is, and its version.
    metadata: (u64, Option<u64>),
    state: u8,
}

impl Chunk {
    pub fn create(path: &Path, start: Moment) -> io::Result<Self> {
        let file = File::options().write(true).create(true).truncate(false).mode(0o600).open(path)?;
        let chunk = Self { file, start, size: HEADER_SIZE as u64, last_checkpoint: 0, metadata: (0, None), state: 1 };
        chunk.file.write_all_at(&chunk.header(chunk.size, start, Sequel::More), 0).map(|()| chunk)
    }

    fn header(&self, size: u64, end: Moment, sequel: Sequel) -> Vec<u8> {
        const HAS_COMPRESSED_NUMBERS: u8 = 1;
        const IS_LAST: u8 = 2;
        let Moment { nanos, ticks } = self.start;
        let times = [nanos, end.nanos - nanos, ticks, TICKS_PER_SECOND].map(|it| it as u64);
        let numbers = [size, self.last_checkpoint, self.metadata.0].into_iter().chain(times).flat_map(u64::to_be_bytes);
        let flags = HAS_COMPRESSED_NUMBERS | if sequel == Sequel::Nothing { IS_LAST } else { 0 };
        b"FLR\0\0\x02\0\x01".iter().copied().chain(numbers).chain([self.state, 0, 0, flags]).collect()
    }

    fn append(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.file.write_all_at(bytes, self.size).map(|()| self.size += bytes.len() as u64)
    }

    /// Begins a checkpoint at the end of the file, and returns its numbers up to those of the first pool.
    fn link_checkpoint(&mut self, now: Moment, kind: u64, pools: usize) -> Vec<u64> {
        let previous = std::mem::replace(&mut self.last_checkpoint, self.size);
        let distance = if previous == 0 { 0 } else { previous.wrapping_sub(self.size) };
        vec![CHECKPOINT, now.ticks as u64, 0, distance, kind, pools as u64]
    }

    /// Readers see it after the next [`Chunk::publish`].
    pub fn add(&mut self, Batch { events, pools }: &Batch) -> io::Result<()> {
        self.append(events)?;
        if pools.is_empty() {
            return Ok(());
        }
        let (mut body, mut record) = (Vec::new(), Vec::new());
        for (&kind, (count, constants)) in pools {
            [kind, *count].into_iter().for_each(|number| put_number(&mut body, number));
            body.extend(constants);
        }
        put_record(&mut record, &self.link_checkpoint(Moment::now(), checkpoint::PLAIN, pools.len()), &body);
        self.append(&record)
    }

    pub fn publish(&mut self, metadata: &Metadata, now: Moment, sequel: Sequel) -> io::Result<()> {
        let mut record = Vec::new();
        if self.metadata.1 != Some(metadata.version) {
            self.metadata = (self.size, Some(metadata.version));
            put_record(&mut record, &[METADATA, now.ticks as u64, 0, metadata.version], &metadata.bytes);
            self.append(&std::mem::take(&mut record))?;
        }
        self.state = if sequel == Sequel::More { self.state % (UPDATING - 1) + 1 } else { FINISHED };
        let mut numbers = self.link_checkpoint(now, checkpoint::FLUSH_WITH_HEADER, 1);
        let (count, id) = (1, 1);
        numbers.extend([Type::named("jdk.types.ChunkHeader").id, count, id, HEADER_SIZE as u64]);
        put_record(&mut record, &numbers, &[0; HEADER_SIZE]);
        let mut header = self.header(self.size + record.len() as u64, now, sequel);
        record.splice(record.len() - HEADER_SIZE.., header.iter().copied());
        self.append(&record)?;

        header[STATE_OFFSET] = UPDATING;
        self.file.write_all_at(&[UPDATING], STATE_OFFSET as u64)?;
        self.file.write_all_at(&header, 0)?;
        self.file.write_all_at(&[self.state], STATE_OFFSET as u64)
    }
}
