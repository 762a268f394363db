//! The source files in which time is spent.

use super::profile::Profile;
use serde::Serialize;
use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};

const USUAL_ROOTS: [&str; 4] = [".", "src", "src/main/java", "src/test/java"];
const MAX_FILES: usize = 20;

#[derive(Serialize)]
pub struct Source {
    pub path: String,
    /// Absent if the file was not found.
    pub text: Option<String>,
    /// By line number.
    pub samples: BTreeMap<u16, u64>,
}

/// Hottest first.
pub fn of(profile: &Profile, roots: &[PathBuf]) -> Vec<Source> {
    let mut files: BTreeMap<&str, BTreeMap<u16, u64>> = BTreeMap::new();
    for (stack, place) in profile.leaves() {
        if let (Some(path), Some(line)) = (&place.path, place.line) {
            *files.entry(path).or_default().entry(line).or_default() += stack.count;
        }
    }
    let mut files: Vec<_> = files.into_iter().collect();
    files.sort_by_key(|(_, lines)| std::cmp::Reverse(lines.values().sum::<u64>()));
    files
        .into_iter()
        .take(MAX_FILES)
        .map(|(path, samples)| Source { path: path.into(), text: read(path.as_ref(), roots), samples })
        .collect()
}

/// The path comes from a class file, so it may not lead out of a root or to anything but a source.
fn read(path: &Path, roots: &[PathBuf]) -> Option<String> {
    let is_source =
        path.extension().is_some_and(|it| ["java", "kt", "scala", "clj", "groovy"].iter().any(|known| it == *known));
    (is_source && path.components().all(|part| matches!(part, Component::Normal(_)))).then_some(())?;
    let given = roots.iter().flat_map(|root| [root.join(path), root.join(path.file_name().unwrap_or_default())]);
    let bytes =
        given.chain(USUAL_ROOTS.map(|root| Path::new(root).join(path))).find_map(|file| std::fs::read(file).ok())?;
    Some(String::from_utf8_lossy(&bytes).into())
}
