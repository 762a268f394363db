//! The flags that HotSpot lists. Each is accepted, and has an answer for those who ask.

use std::sync::LazyLock;

/// A line of `hotspot_flags.txt`.
pub(crate) struct HotSpotFlag {
    pub name: &'static str,
    pub type_name: &'static str,
    pub kind: &'static str,
    pub default: &'static str,
    pub topic: &'static str,
}

/// It is read only if a flag is not Longship's own, or when flags are listed.
pub(crate) static HOTSPOT_FLAGS: LazyLock<Vec<HotSpotFlag>> = LazyLock::new(|| {
    let (mut flags, mut topic) = (Vec::new(), "");
    for line in include_str!("hotspot_flags.txt").lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
        if line.starts_with('[') {
            topic = line.trim_matches(['[', ']']);
        } else {
            let mut words = line.split(' ');
            let [name, type_name, kind, default] = [(); 4].map(|()| words.next().unwrap_or(""));
            flags.push(HotSpotFlag { name, type_name, kind, default, topic });
        }
    }
    flags
});

impl HotSpotFlag {
    pub fn named(name: &str) -> Option<&'static Self> {
        HOTSPOT_FLAGS.iter().find(|flag| flag.name == name)
    }

    /// The flag that `option` sets, and the value in the form in which it is listed.
    pub fn set_by(option: &str) -> Option<(&'static Self, String)> {
        let body = option.strip_prefix("-XX:")?;
        if let Some(name) = body.strip_prefix(['+', '-']) {
            return Some((Self::named(name).filter(|flag| flag.is_switch())?, body.starts_with('+').to_string()));
        }
        let (name, value) = body.split_once('=')?;
        let flag = Self::named(name).filter(|flag| !flag.is_switch())?;
        let size = crate::values::parse_size(value).filter(|_| !flag.type_name.starts_with("ccstr"));
        Some((flag, size.map_or_else(|| value.to_owned(), |size| size.to_string())))
    }

    /// Whether a value from [`Self::set_by`] is of the flag's type.
    pub fn admits(&self, value: &str) -> bool {
        match self.type_name {
            "bool" | "ccstr" | "ccstrlist" => true,
            "double" => value.parse::<f64>().is_ok(),
            "int" | "intx" => crate::values::parse_size(value.strip_prefix('-').unwrap_or(value)).is_some(),
            _ => value.parse::<u64>().is_ok(),
        }
    }

    pub fn is_switch(&self) -> bool {
        self.type_name == "bool"
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Flags, IGNORED_FLAGS};

    #[test]
    fn each_flag_either_acts_or_has_a_topic() {
        for flag in HOTSPOT_FLAGS.iter() {
            let is_ignored = IGNORED_FLAGS.iter().any(|group| group.topic == flag.topic);
            assert_ne!(is_ignored, Flags::names().any(|name| name == flag.name), "{}", flag.name);
        }
    }
}
