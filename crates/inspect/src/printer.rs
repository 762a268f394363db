//! The graphs and the code that flags ask to see.

use crate::assembly;
use crate::graphs::{graphviz, igv, text};
use longship_compiler::interface::{Diagnostics, Origin, Snapshot};
use longship_flags::Flags;
use std::fs::File;
use std::io::{self, Seek, Write};
use std::sync::{Mutex, PoisonError};

/// The compilation that is shown.
pub struct Subject<'a> {
    pub id: u32,
    /// The method with its descriptor.
    pub name: String,
    /// Names an instruction's source line and method.
    pub describe: &'a dyn Fn(Origin) -> String,
}

/// A file that is whole after every compilation, as the VM may end at any moment.
struct GraphFile {
    file: Mutex<File>,
    ending: &'static str,
}

impl GraphFile {
    fn create(path: Option<&str>, beginning: &str, ending: &'static str) -> io::Result<Option<Self>> {
        let Some(path) = path else { return Ok(None) };
        let path = path.replace("%p", &std::process::id().to_string());
        let file = File::create(longship_flags::bytes_of_word(&path))
            .map_err(|error| io::Error::new(error.kind(), format!("cannot write {path}: {error}")))?;
        let created = Self { file: Mutex::new(file), ending };
        created.append(beginning).map(|()| Some(created))
    }

    fn append(&self, text: &str) -> io::Result<()> {
        let mut file = self.file.lock().unwrap_or_else(PoisonError::into_inner);
        file.write_all([text, self.ending].concat().as_bytes())?;
        if self.ending.is_empty() { Ok(()) } else { file.seek_relative(-(self.ending.len() as i64)) }
    }
}

/// Writes to standard output and to the files that the flags name.
pub struct Printer {
    prints_text: bool,
    to_stderr: bool,
    text_phase: Option<String>,
    level: usize,
    xml: Option<GraphFile>,
    graphviz: Option<GraphFile>,
}

impl Printer {
    pub fn new(flags: &Flags) -> io::Result<Self> {
        Ok(Self {
            prints_text: flags.print_ideal || flags.print_ideal_phase.is_some(),
            to_stderr: flags.display_vm_output_to_stderr,
            text_phase: flags.print_ideal_phase.clone(),
            level: flags.print_ideal_graph_level,
            xml: GraphFile::create(flags.print_ideal_graph_file.as_deref(), igv::BEGINNING, igv::ENDING)?,
            graphviz: GraphFile::create(flags.print_graphviz_file.as_deref(), "", "")?,
        })
    }

    fn print(&self, text: &str) -> io::Result<()> {
        if self.to_stderr { io::stderr().write_all(text.as_bytes()) } else { io::stdout().write_all(text.as_bytes()) }
    }

    pub fn graphs(&self, subject: &Subject<'_>, snapshots: &[Snapshot]) -> io::Result<()> {
        let is_last = |index| index + 1 == snapshots.len();
        for (index, snapshot) in snapshots.iter().enumerate().filter(|_| self.prints_text) {
            if self.text_phase.as_ref().map_or(is_last(index), |phase| phase == "all" || phase == snapshot.phase) {
                self.print(&text::graph(subject, snapshot))?;
            }
        }
        let is_chosen = |index| self.level > 1 || self.level == 1 && (index == 0 || is_last(index));
        let chosen: Vec<&Snapshot> =
            (0..).zip(snapshots).filter(|&(index, _)| is_chosen(index)).map(|(_, it)| it).collect();
        if let Some(file) = self.xml.as_ref().filter(|_| !chosen.is_empty()) {
            file.append(&igv::group(subject, &chosen))?;
        }
        if let Some(file) = &self.graphviz {
            file.append(&chosen.iter().map(|snapshot| graphviz::graph(subject, snapshot)).collect::<String>())?;
        }
        Ok(())
    }

    /// Lists `bytes`, which lie at `address`.
    pub fn assembly(
        &self,
        subject: &Subject<'_>,
        bytes: &[u8],
        address: usize,
        diagnostics: &Diagnostics,
    ) -> io::Result<()> {
        self.print(&assembly::listing(subject, bytes, address, &diagnostics.origins))
    }
}
