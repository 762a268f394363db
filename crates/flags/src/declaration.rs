//! The form of an entry in the table of flags, and the macro that expands the table.

use crate::{FlagError, FlagValue, Flags};

/// One way to write a flag. Placeholders appear only in the help.
#[derive(Clone, Copy)]
pub(crate) enum Spelling {
    /// `-XX:+Name` or `-XX:-Name`. The value is the sign.
    Switch(&'static str),
    /// `-XX:Name=value`, with a name and a placeholder.
    Setting(&'static str, &'static str),
    /// A whole word, such as `-Xint`. The value is empty.
    Word(&'static str),
    /// A value glued to a prefix, as in `-Xmx1g`, with the prefix and a placeholder.
    Prefix(&'static str, &'static str),
    /// A word that `:value` may follow, as in `-ea:app...`, with the word and a placeholder.
    Scoped(&'static str, &'static str),
}

/// An option that matched a spelling.
#[derive(Clone, Copy)]
pub(crate) struct Given<'a> {
    /// The whole option, for messages.
    pub option: &'a str,
    pub value: &'a str,
}

pub(crate) type Outcome = Result<(), FlagError>;

pub(crate) struct Form {
    pub spelling: Spelling,
    pub apply: fn(&mut Flags, Given<'_>) -> Outcome,
}

pub(crate) struct Declaration {
    pub forms: &'static [Form],
    /// The lines of the field's doc comment.
    pub help: &'static [&'static str],
    pub show: fn(&Flags) -> Option<String>,
    pub value: fn(&Flags) -> Option<FlagValue>,
}

impl Declaration {
    /// Those of its `-XX` forms.
    pub fn names(&self) -> impl Iterator<Item = &'static str> {
        self.forms.iter().filter_map(|form| match form.spelling {
            Spelling::Switch(name) | Spelling::Setting(name, _) => Some(name),
            _ => None,
        })
    }
}

/// Expands entries of the form `/// help` `field: Type = default { spelling => setter, ... }` into
/// `Flags`, its `Default` and `DECLARATIONS`. A setter is a `fn(&mut Type, Given) -> Outcome`.
macro_rules! declare_flags {
    ($(
        $(#[doc = $help:literal])+
        $field:ident: $type:ty = $default:expr, { $($spelling:expr => $setter:expr),+ $(,)? }
    )+) => {
        /// The value of every VM flag.
        #[derive(Clone, Debug, PartialEq)]
        pub struct Flags {
            $($(#[doc = $help])+ pub $field: $type,)+
            /// The VM options as they were given.
            pub arguments: Vec<String>,
            /// What becomes of each of them.
            pub fates: Vec<$crate::Fate>,
            /// The `-XX` flags that options have set. An ignored one has its value here.
            pub(crate) given: std::collections::BTreeMap<&'static str, Option<String>>,
        }

        impl Default for Flags {
            fn default() -> Self {
                Self { $($field: $default,)+ arguments: Vec::new(), fates: Vec::new(), given: Default::default() }
            }
        }

        pub(crate) const DECLARATIONS: &[$crate::declaration::Declaration] = &[$(
            $crate::declaration::Declaration {
                forms: &[$($crate::declaration::Form {
                    spelling: $spelling,
                    apply: |flags, given| {
                        let setter: fn(&mut $type, $crate::declaration::Given<'_>) -> _ = $setter;
                        setter(&mut flags.$field, given)
                    },
                }),+],
                help: &[$($help),+],
                show: |flags| $crate::help::Show::show(&flags.$field),
                value: |flags| $crate::lookup::Field::value(&flags.$field),
            }
        ),+];
    };
}
pub(crate) use declare_flags;
