//! VM options that come as one text: in `JAVA_TOOL_OPTIONS`, `_JAVA_OPTIONS` or a file.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use crate::{FlagError, bytes_of_word, word_from_bytes};

/// Splits at white space. Single or double quotes protect it, and there are no escapes. `source` is for messages.
pub fn split_options(text: &str, source: &str) -> Result<Vec<String>, FlagError> {
    let (mut options, mut current, mut open_quote) = (Vec::new(), None::<String>, None);
    for character in text.chars() {
        match open_quote {
            Some(quote) if character == quote => open_quote = None,
            None if matches!(character, '\'' | '"') => open_quote = Some(character),
            None if character.is_ascii_whitespace() => options.extend(current.take()),
            _ => current.get_or_insert_default().push(character),
        }
    }
    options.extend(current);
    if open_quote.is_some() { Err(FlagError::UnmatchedQuote(source.to_owned())) } else { Ok(options) }
}

/// The text of a file that the flag `flag` names.
pub(crate) fn read_file(flag: &'static str, path: &str) -> Result<String, FlagError> {
    let unreadable =
        |error: std::io::Error| FlagError::Unreadable { flag, path: path.into(), reason: error.to_string() };
    let bytes = std::fs::read(bytes_of_word(path)).map_err(unreadable)?;
    Ok(word_from_bytes(OsStr::from_bytes(&bytes)).trim_start_matches('\u{feff}').to_owned())
}
