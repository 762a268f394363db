//! A log file that is set aside when it is full, as `name.0`, `name.1` and so on in a ring.

use super::local_time;
use longship_flags::bytes_of_word;
use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::io::{self, Write};

pub(super) struct LogFile {
    name: OsString,
    file: File,
    written: u64,
    /// The number of places in the ring. It is 0 for a pipe or a device, which must stay where it is.
    places: u64,
    full_size: u64,
    next_place: u64,
}

impl LogFile {
    pub fn create(pattern: &str, places: u64, full_size: u64) -> io::Result<Self> {
        let name = pattern.replace("%p", &std::process::id().to_string());
        let name = name.replace("%t", &local_time(c"%Y-%m-%d_%H-%M-%S"));
        let name = bytes_of_word(&name);
        let explain = |error| io::Error::other(format!("cannot open the log file '{}': {error}", name.display()));
        let earlier = fs::symlink_metadata(&name).ok();
        let places = if earlier.as_ref().is_none_or(|earlier| earlier.is_file()) { places } else { 0 };
        // A free place has no time, and so comes before the oldest.
        let age = |&place: &u64| fs::metadata(place_name(&name, place, places)).and_then(|it| it.modified()).ok();
        let mut next_place = (0..places).min_by_key(age).unwrap_or(0);
        if earlier.is_some() && places > 0 {
            fs::rename(&name, place_name(&name, next_place, places)).map_err(explain)?;
            next_place += 1;
        }
        let file = File::create(&name).map_err(explain)?;
        Ok(Self { name, file, written: 0, places, full_size, next_place })
    }

    pub fn append(&mut self, line: &str) -> io::Result<()> {
        self.file.write_all(line.as_bytes())?;
        self.written += line.len() as u64;
        if self.places > 0 && (1..=self.written).contains(&self.full_size) {
            self.written = 0;
            // Somebody may have moved the file away, which makes room just as well.
            _ = fs::rename(&self.name, place_name(&self.name, self.next_place % self.places, self.places));
            self.next_place += 1;
            self.file = File::create(&self.name)?;
        }
        Ok(())
    }
}

fn place_name(name: &OsStr, place: u64, places: u64) -> OsString {
    OsString::from_iter([name, format!(".{place:0width$}", width = (places - 1).to_string().len()).as_ref()])
}
