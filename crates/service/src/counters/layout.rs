//! Version 2 of the format of HotSpot's performance data: a prologue, and entries that each have a name and a value.

const PROLOGUE_SIZE: usize = 32;
const ENTRY_HEAD_SIZE: usize = 20;

/// What a tool takes a number for.
#[derive(Copy, Clone)]
pub(super) enum Unit {
    None = 1,
    Bytes,
    Ticks,
    Events,
    Text,
    Hertz,
}

/// Tools find an entry once and then read its place again, so each update must add the same entries in the same order.
#[derive(Default)]
pub(super) struct Counters {
    entries: Vec<u8>,
    count: u32,
}

impl Counters {
    fn add(&mut self, name: &str, unit: Unit, value: &[u8]) {
        const VARIABLE: u8 = 3;
        let (kind, elements) = if let Unit::Text = unit { (b'B', value.len()) } else { (b'J', 0) };
        let is_supported = name.starts_with("java.");
        let value_offset = (ENTRY_HEAD_SIZE + name.len() + 1).next_multiple_of(8);
        let (start, length) = (self.entries.len(), value_offset + value.len().next_multiple_of(8));
        self.entries.extend([length, ENTRY_HEAD_SIZE, elements].into_iter().flat_map(|it| (it as u32).to_le_bytes()));
        self.entries.extend([kind, is_supported.into(), unit as u8, VARIABLE]);
        self.entries.extend((value_offset as u32).to_le_bytes().into_iter().chain(name.bytes()));
        self.entries.resize(start + value_offset, 0);
        self.entries.extend(value);
        self.entries.resize(start + length, 0);
        self.count += 1;
    }

    pub fn number(&mut self, name: &str, unit: Unit, value: usize) {
        self.add(name, unit, &(value as u64).to_le_bytes());
    }

    /// `room` is the most bytes that it will ever have.
    pub fn text(&mut self, name: &str, value: &str, room: usize) {
        let mut bytes = value.as_bytes().to_vec();
        bytes.resize(room, 0);
        bytes.push(0);
        self.add(name, Unit::Text, &bytes);
    }

    pub fn finish(self) -> Vec<u8> {
        let (is_little_endian, version, is_ready) = (1, [2, 0], 1);
        let (used, overflow, modified) = ((PROLOGUE_SIZE + self.entries.len()) as u32, 0, [0, 0]);
        let numbers = [used, overflow, modified[0], modified[1], PROLOGUE_SIZE as u32, self.count];
        let head = [0xCA, 0xFE, 0xC0, 0xC0, is_little_endian, version[0], version[1], is_ready];
        let mut bytes: Vec<u8> =
            head.into_iter().chain(numbers.into_iter().flat_map(u32::to_le_bytes)).chain(self.entries).collect();
        // HotSpot refuses to map a file that is not whole pages.
        bytes.resize(bytes.len().next_multiple_of(64 << 10), 0);
        bytes
    }
}
