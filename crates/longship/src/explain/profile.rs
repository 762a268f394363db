//! A recording, read back.

use longship_inspect::recording::{Code, Happening, Place, Record, Stack};
use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufRead, BufReader};

#[derive(Default)]
pub struct Profile {
    pub places: Vec<Place>,
    pub code: BTreeMap<u32, Code>,
    pub stacks: Vec<Stack>,
    pub collecting: u64,
    pub lost: u64,
    /// Each with its start and its duration, in milliseconds.
    pub events: Vec<(f64, f64, Happening)>,
}

impl Profile {
    /// A VM that was killed leaves half a line, which ends the recording.
    pub fn read(file: &File) -> io::Result<Self> {
        let mut profile = Self::default();
        for line in BufReader::new(file).split(b'\n') {
            let Ok(record) = serde_json::from_slice(&line?) else { break };
            match record {
                Record::Place(place) => profile.places.push(place),
                Record::Code(code) => _ = profile.code.insert(code.id, code.resolve(&profile.places)),
                Record::Stack(stack) => profile.stacks.push(stack.resolve(&profile.places)),
                Record::Collecting(count) => profile.collecting += count,
                Record::Lost(count) => profile.lost += count,
                Record::Event { end_ms, duration_ms, happening } => {
                    profile.events.push((end_ms - duration_ms, duration_ms, happening))
                }
            }
        }
        Ok(profile)
    }

    pub fn samples(&self) -> u64 {
        self.collecting + self.stacks.iter().map(|stack| stack.count).sum::<u64>()
    }

    /// The stacks that have Java code on them, each with its innermost place.
    pub fn leaves(&self) -> impl Iterator<Item = (&Stack, &Place)> {
        self.stacks.iter().filter_map(|stack| Some((stack, &stack.frames.first()?.places[0])))
    }
}

/// `File.java:12`, or the method where the class has no such attributes.
pub fn short_place(place: &Place) -> String {
    match (&place.path, place.line) {
        (Some(path), Some(line)) => format!("{}:{line}", path.rsplit('/').next().unwrap_or(path)),
        _ => place.method.clone(),
    }
}
