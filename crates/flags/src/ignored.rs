//! HotSpot's options that Longship accepts without acting on them.
//!
//! `hotspot_flags.txt` has the `-XX` flags of each topic. The patterns here add the options that HotSpot takes and does not
//! list. A pattern is `Name` for the switch `-XX:[+-]Name`, `Name=` for a setting, or a whole option if it starts with a
//! hyphen. A final `*` stands for any rest.

use crate::hotspot::{HOTSPOT_FLAGS, HotSpotFlag};

/// Options that are ignored for one reason.
pub struct IgnoredFlags {
    /// What they are about.
    pub topic: &'static str,
    /// Whether they ask for something that a user would miss, so that giving one is worth a warning.
    pub warns: bool,
    patterns: &'static str,
}

const fn silent(topic: &'static str, patterns: &'static str) -> IgnoredFlags {
    IgnoredFlags { topic, warns: false, patterns }
}

const fn missed(topic: &'static str, patterns: &'static str) -> IgnoredFlags {
    IgnoredFlags { topic, warns: true, patterns }
}

/// Every topic of options that are accepted and ignored.
pub const IGNORED_FLAGS: &[IgnoredFlags] = &[
    silent("Choice of VM", "-server -client -native -debug -Xdebug UnlockCommercialFeatures"),
    silent("Choice of collector", "ZGenerational"),
    silent("Collector tuning", "-Xmn* -Xminf* -Xmaxf* ZMarkStackSpaceLimit="),
    silent("Memory layout", "MetaspaceReclaimPolicy="),
    silent("HotSpot's compilers", "-Xmaxjitcodesize*"),
    silent("Class data sharing", "-Xshare:auto -Xshare:off -Xshare:on RequireSharedSpaces UseSharedSpaces"),
    silent("Threads and monitoring", "PerfDataSamplingInterval="),
    missed("Other collectors", ""),
    missed("Other compilers", ""),
    missed("Archives and other dumps", "-Xshare:dump"),
    missed("HotSpot's logs", "-verbose* -Xprof"),
    missed("Behaviour that Longship lacks", "--illegal-access=* -splash:*"),
];

impl IgnoredFlags {
    /// The options as a user writes them.
    pub fn spellings(&self) -> impl Iterator<Item = String> {
        let unlisted = self.patterns.split_whitespace().map(|pattern| match pattern {
            _ if pattern.starts_with('-') => pattern.to_owned(),
            _ if pattern.ends_with(['=', '*']) => format!("-XX:{pattern}"),
            _ => format!("-XX:[+-]{pattern}"),
        });
        let listed = HOTSPOT_FLAGS.iter().filter(|flag| flag.topic == self.topic).map(|flag| match flag.is_switch() {
            true => format!("-XX:[+-]{}", flag.name),
            false => format!("-XX:{}=", flag.name),
        });
        unlisted.chain(listed)
    }

    pub(crate) fn of(flag: &HotSpotFlag) -> &'static Self {
        IGNORED_FLAGS.iter().find(|group| group.topic == flag.topic).expect("a flag that does not act has a topic")
    }

    pub(crate) fn matching(option: &str) -> Option<&'static Self> {
        IGNORED_FLAGS.iter().find(|group| group.patterns.split_whitespace().any(|pattern| matches(pattern, option)))
    }
}

fn matches(pattern: &str, option: &str) -> bool {
    let text = if pattern.starts_with('-') { Some(option) } else { option.strip_prefix("-XX:") };
    text.is_some_and(|text| match pattern.strip_suffix('*') {
        Some(start) => text.starts_with(start),
        None if pattern.starts_with('-') => text == pattern,
        None if pattern.ends_with('=') => text.starts_with(pattern),
        None => text.strip_prefix(['+', '-']) == Some(pattern),
    })
}
