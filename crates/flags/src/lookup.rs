//! Reads a flag's value by its `-XX` name.

use std::collections::BTreeSet;

use crate::declaration::Declaration;
use crate::hotspot::{HOTSPOT_FLAGS, HotSpotFlag};
use crate::table::DECLARATIONS;
use crate::{Assertions, CompileCommands, Flags, Logs, Mode, Verification};

/// The value of a flag, whatever the type of its field.
#[derive(Clone, Debug, PartialEq)]
pub enum FlagValue {
    /// `-XX:+Name` or `-XX:-Name`.
    Switch(bool),
    /// A count, a factor or a size in bytes, if it is set.
    Number(Option<f64>),
    /// A name, which is empty unless it is set.
    Text(String),
    /// The items of a flag that may be repeated.
    List(Vec<String>),
}

/// A flag as `-XX:+PrintFlagsFinal` and the management interface show it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Listing {
    /// Without `-XX:`.
    pub name: &'static str,
    /// HotSpot's name for its type, such as `bool`, `size_t` or `ccstr`.
    pub type_name: &'static str,
    /// `product`, `diagnostic` or `experimental`.
    pub kind: &'static str,
    /// Its value as text.
    pub value: String,
    /// Whether an option has set it.
    pub is_given: bool,
}

impl Flags {
    /// The names of all `-XX` flags that act.
    pub fn names() -> impl Iterator<Item = &'static str> {
        DECLARATIONS.iter().flat_map(Declaration::names)
    }

    /// The value of `-XX:name`, or `None` if there is no such flag or no value can express it.
    pub fn value_of(&self, name: &str) -> Option<FlagValue> {
        (DECLARATIONS.iter().find(|declaration| declaration.names().any(|own| own == name))?.value)(self)
    }

    /// Every flag of Longship and of HotSpot, by name.
    pub fn listings(&self) -> Vec<Listing> {
        let names: BTreeSet<_> = Self::names().chain(HOTSPOT_FLAGS.iter().map(|flag| flag.name)).collect();
        names.into_iter().map(|name| self.listing(name)).collect()
    }

    fn listing(&self, name: &'static str) -> Listing {
        let (known, given) = (HotSpotFlag::named(name), self.given.get(name));
        let unset = known.map_or("", |flag| flag.default);
        let (own_type, value) = match self.value_of(name) {
            Some(FlagValue::Switch(is_on)) => ("bool", is_on.to_string()),
            Some(FlagValue::Number(Some(number))) if known.is_some_and(|flag| flag.type_name == "double") => {
                ("double", format!("{number:?}"))
            }
            Some(FlagValue::Number(Some(number))) => ("uintx", (number as u64).to_string()),
            Some(FlagValue::Number(None)) => ("uintx", if unset.is_empty() { "0" } else { unset }.to_owned()),
            Some(FlagValue::Text(text)) => ("ccstr", text),
            Some(FlagValue::List(items)) => ("ccstrlist", items.join("\n")),
            None => ("ccstr", given.cloned().flatten().unwrap_or_else(|| unset.to_owned())),
        };
        let (type_name, kind) = known.map_or((own_type, "product"), |flag| (flag.type_name, flag.kind));
        Listing { name, type_name, kind, value, is_given: given.is_some() }
    }
}

/// The types of the table's fields.
pub(crate) trait Field {
    fn value(&self) -> Option<FlagValue> {
        None
    }
}

impl Field for Assertions {}
impl Field for CompileCommands {}
impl Field for Logs {}
impl Field for Mode {}
impl Field for Vec<crate::Agent> {}
impl Field for Verification {}
impl Field for Vec<(String, String)> {}

macro_rules! fields {
    ($($type:ty => |$field:ident| $value:expr,)+) => {$(
        impl Field for $type {
            fn value(&self) -> Option<FlagValue> {
                let $field = self;
                Some($value)
            }
        }
    )+};
}

fields! {
    bool => |switch| FlagValue::Switch(*switch),
    Option<bool> => |switch| FlagValue::Switch(switch.unwrap_or(true)),
    f64 => |factor| FlagValue::Number(Some(*factor)),
    u64 => |size| FlagValue::Number(Some(*size as f64)),
    usize => |count| FlagValue::Number(Some(*count as f64)),
    Option<u64> => |size| FlagValue::Number(size.map(|size| size as f64)),
    Option<f64> => |factor| FlagValue::Number(*factor),
    Option<usize> => |count| FlagValue::Number(count.map(|count| count as f64)),
    Option<String> => |text| FlagValue::Text(text.clone().unwrap_or_default()),
    Vec<String> => |items| FlagValue::List(items.clone()),
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_flag_is_found_by_its_name_however_it_was_set() {
        let flags = Flags::parse(["-Xbatch", "-Xmx4m", "-XX:DisablePhases=selects"]).unwrap();
        assert_eq!(flags.value_of("BackgroundCompilation"), Some(FlagValue::Switch(false)));
        assert_eq!(flags.value_of("MaxHeapSize"), Some(FlagValue::Number(Some(4_194_304.0))));
        assert_eq!(flags.value_of("CompilerFuel"), Some(FlagValue::Number(None)));
        assert_eq!(flags.value_of("DisablePhases"), Some(FlagValue::List(vec!["selects".to_owned()])));
        assert_eq!(flags.value_of("NoSuchFlag"), None);
    }

    #[test]
    fn every_flag_is_listed_with_what_was_given() {
        let flags = Flags::parse(["-Xmx4m", "-XX:+UseG1GC", "-XX:NewSize=1k", "-XX:MaxRAMPercentage=50"]).unwrap();
        let listings = flags.listings();
        for (name, type_name, value, is_given) in [
            ("MaxHeapSize", "size_t", "4194304", true),
            ("UseG1GC", "bool", "true", true),
            ("NewSize", "size_t", "1024", true),
            ("MaxRAMPercentage", "double", "50.0", true),
            ("ActiveProcessorCount", "int", "-1", false),
            ("NewRatio", "uintx", "2", false),
            ("VerifyHeap", "bool", "false", false),
        ] {
            let listing = listings.iter().find(|listing| listing.name == name).unwrap();
            assert_eq!((listing.type_name, listing.value.as_str(), listing.is_given), (type_name, value, is_given));
        }
    }
}
