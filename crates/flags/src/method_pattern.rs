//! The method patterns of compile commands: `pkg/Class.method` or `pkg.Class::method`, then maybe a descriptor.

use std::fmt;

/// What stands between the parts of a compile command.
pub(crate) const SEPARATORS: [char; 3] = [',', ' ', '\t'];

const MALFORMED: &str = "Could not parse method pattern";

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct MethodPattern {
    class: NamePattern,
    method: NamePattern,
    /// Matches every descriptor that starts with it, so the return type may be left out.
    descriptor: String,
}

impl MethodPattern {
    /// Reads a pattern from the start of `text`, and returns it with what follows.
    pub fn parse(text: &str) -> Result<(Self, &str), &'static str> {
        let (class, rest) = split_class(text)?;
        let (method, rest) = split_before(rest, |c| c == '(' || SEPARATORS.contains(&c));
        let rest = rest.trim_start_matches(SEPARATORS);
        let (descriptor, rest) =
            if rest.starts_with('(') { split_before(rest, |c| SEPARATORS.contains(&c)) } else { ("", rest) };
        if method.contains(['.', '/', ':']) || class.contains(['(', ':']) {
            return Err(MALFORMED);
        }
        if method.contains(['<', '>']) && !matches!(method.trim_matches('*'), "<init>" | "<clinit>") {
            return Err("Chars '<' and '>' only allowed in <init> and <clinit>");
        }
        if descriptor.contains('*') {
            return Err("Wildcard * not allowed in signature");
        }
        let pattern = Self {
            class: NamePattern::parse(&class.replace('.', "/"))?,
            method: NamePattern::parse(method)?,
            descriptor: descriptor.replace('.', "/"),
        };
        Ok((pattern, rest.trim_matches(SEPARATORS)))
    }

    pub fn matches(&self, class: &str, method: &str, descriptor: &str) -> bool {
        self.class.matches(class) && self.method.matches(method) && descriptor.starts_with(&self.descriptor)
    }
}

impl fmt::Display for MethodPattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}{}", self.class.0, self.method.0, self.descriptor)
    }
}

/// Splits off the class, which `::`, the only dot or a separator ends.
fn split_class(text: &str) -> Result<(&str, &str), &'static str> {
    if let Some((class, rest)) = text.split_once("::") {
        return if class.contains('/') { Err("Method pattern uses '/' together with '::'") } else { Ok((class, rest)) };
    }
    let (names, _) = split_before(text, |c| c == '(');
    if names.matches('.').count() > 1 {
        return Err("Method pattern uses multiple '.' in pattern");
    }
    let (class, rest) = text.split_once(|c| c == '.' || SEPARATORS.contains(&c)).ok_or(MALFORMED)?;
    Ok((class, rest.trim_start_matches(SEPARATORS)))
}

fn split_before(text: &str, ends: impl Fn(char) -> bool) -> (&str, &str) {
    text.split_at(text.find(ends).unwrap_or(text.len()))
}

/// A name that may start or end with `*`.
#[derive(Clone, Debug, PartialEq, Eq)]
struct NamePattern(String);

impl NamePattern {
    fn parse(text: &str) -> Result<Self, &'static str> {
        if text.is_empty() {
            Err(MALFORMED)
        } else if text.trim_matches('*').contains('*') {
            Err("Embedded * not allowed")
        } else {
            Ok(Self(text.to_owned()))
        }
    }

    fn matches(&self, name: &str) -> bool {
        let literal = self.0.trim_matches('*');
        match (self.0.starts_with('*'), self.0.ends_with('*')) {
            (false, false) => name == literal,
            (false, true) => name.starts_with(literal),
            (true, false) => name.ends_with(literal),
            (true, true) => name.contains(literal),
        }
    }
}
