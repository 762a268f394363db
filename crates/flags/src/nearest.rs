//! The flag that a misspelt one was meant to be.

use crate::{IGNORED_FLAGS, help};

/// Below this likeness, from 0 to 1, a suggestion would only mislead.
const LEAST_LIKENESS: f64 = 0.65;

/// An option without its sign and its value, in lower case.
fn bare_name(option: &str) -> String {
    let name = option.strip_prefix("-XX:").map_or(option, |rest| rest.trim_start_matches(['[', '+', '-', ']']));
    let name = name.split(['=', '<', '[', '*']).next().unwrap_or(name);
    name.trim_end_matches(|c: char| c.is_ascii_digit()).to_ascii_lowercase()
}

/// The one of `spellings` that is most like `option`, if any is like it.
pub fn nearest(option: &str, spellings: impl IntoIterator<Item = String>) -> Option<String> {
    let name = bare_name(option);
    let likeness = |spelling: &str| strsim::normalized_damerau_levenshtein(&name, &bare_name(spelling));
    let scored = spellings.into_iter().map(|spelling| (likeness(&spelling), spelling));
    let best = scored.min_by(|first, second| second.0.total_cmp(&first.0));
    best.filter(|&(likeness, _)| likeness >= LEAST_LIKENESS).map(|(_, spelling)| spelling)
}

/// The spellings of all VM options, whether they act or not.
pub fn all_spellings() -> impl Iterator<Item = String> {
    help().into_iter().flat_map(|flag| flag.spellings).chain(IGNORED_FLAGS.iter().flat_map(|group| group.spellings()))
}
