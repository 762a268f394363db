//! Class path wildcards. The class library knows nothing of them, so the launcher expands them.

use std::fs;
use std::path::Path;

use longship_flags::{bytes_of_word, word_from_bytes};

/// Replaces each entry `*` or `directory/*` with that directory's jars. One that matches nothing is kept.
pub fn expand_wildcards(class_path: &str) -> String {
    let expand = |entry: &str| jars_matching(entry).unwrap_or_else(|| entry.to_owned());
    class_path.split(':').map(expand).collect::<Vec<_>>().join(":")
}

/// The jars stay in the directory's own order, so that duplicate classes resolve as they do under `java`.
fn jars_matching(entry: &str) -> Option<String> {
    let directory = entry.strip_suffix('*').filter(|directory| directory.is_empty() || directory.ends_with('/'))?;
    if Path::new(&bytes_of_word(entry)).exists() {
        return None;
    }
    let jars: Vec<_> = fs::read_dir(Path::new(".").join(bytes_of_word(directory)))
        .ok()?
        .filter_map(|file| Some(word_from_bytes(file.ok()?.file_name())))
        .filter(|name| (name.ends_with(".jar") || name.ends_with(".JAR")) && !name.contains(':'))
        .map(|name| format!("{directory}{name}"))
        .collect();
    (!jars.is_empty()).then(|| jars.join(":"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wildcard_stands_for_the_jars_of_a_directory() {
        let directory = tempfile::tempdir().unwrap();
        for name in ["a.jar", "b.JAR", "c.zip", "d:e.jar"] {
            fs::write(directory.path().join(name), "").unwrap();
        }
        let lib = directory.path().display();
        let expanded = expand_wildcards(&format!("first:{lib}/*:"));
        let either_order = [format!("first:{lib}/a.jar:{lib}/b.JAR:"), format!("first:{lib}/b.JAR:{lib}/a.jar:")];
        assert!(either_order.contains(&expanded), "{expanded}");

        let not_wildcards = format!("{lib}/*.jar:{lib}/a*:{lib}/absent/*");
        assert_eq!(expand_wildcards(&not_wildcards), not_wildcards);
    }
}
