//! Reads a flag's value by its `-XX` name.

use crate::declaration::Spelling;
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

impl Flags {
    /// The names of all `-XX` flags that act.
    pub fn names() -> impl Iterator<Item = &'static str> {
        DECLARATIONS.iter().flat_map(|declaration| declaration.forms).filter_map(|form| match form.spelling {
            Spelling::Switch(name) | Spelling::Setting(name, _) => Some(name),
            _ => None,
        })
    }

    /// The value of `-XX:name`, or `None` if there is no such flag or no value can express it.
    pub fn value_of(&self, name: &str) -> Option<FlagValue> {
        let is_named = |spelling| matches!(spelling, Spelling::Switch(own) | Spelling::Setting(own, _) if own == name);
        let declaration = DECLARATIONS.iter().find(|it| it.forms.iter().any(|form| is_named(form.spelling)))?;
        (declaration.value)(self)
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
}
