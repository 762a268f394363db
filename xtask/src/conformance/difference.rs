//! Shows where two outputs part.

/// The bytes of a line that are shown on each side of its first difference.
const CONTEXT: usize = 200;

/// The first line that differs, as indented lines to append to a message. Empty if there is none.
pub fn describe(expected: &[u8], actual: &[u8]) -> String {
    if expected == actual {
        return String::new();
    }
    let common = expected.iter().zip(actual).take_while(|(left, right)| left == right).count();
    let is_newline = |&byte: &u8| byte == b'\n';
    let number = expected[..common].split(is_newline).count();
    let line_start = expected[..common].iter().rposition(is_newline).map_or(0, |newline| newline + 1);
    let start = line_start.max(common.saturating_sub(CONTEXT));
    let excerpt = |output: &[u8]| match output[start..].split_inclusive(is_newline).next() {
        Some(line) => format!("{:?}", String::from_utf8_lossy(&line[..line.len().min(2 * CONTEXT)])),
        None => "(end of output)".to_owned(),
    };
    format!("\n  line {number}\n  expected: {}\n  got:      {}", excerpt(expected), excerpt(actual))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_names_the_first_line_that_differs() {
        assert_eq!(describe(b"a\nbc\nd\n", b"a\nbx\n"), "\n  line 2\n  expected: \"bc\\n\"\n  got:      \"bx\\n\"");
        assert_eq!(describe(b"a\n", b"a\nb"), "\n  line 2\n  expected: (end of output)\n  got:      \"b\"");
    }
}
