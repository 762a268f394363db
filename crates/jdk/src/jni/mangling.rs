//! The C names of native methods.

use longship_classfile::Name;
use std::fmt::Write;

fn escape(name: Name<'_>, symbol: &mut String) {
    for unit in name.utf16() {
        match u8::try_from(unit) {
            Ok(byte) if byte.is_ascii_alphanumeric() => symbol.push(byte.into()),
            Ok(b'/') => symbol.push('_'),
            Ok(b'_') => symbol.push_str("_1"),
            Ok(b';') => symbol.push_str("_2"),
            Ok(b'[') => symbol.push_str("_3"),
            _ => _ = write!(symbol, "_0{unit:04x}"),
        }
    }
}

/// The short name, and the long one that tells overloads apart.
pub fn symbols<'a>(class: Name<'_>, method: Name<'_>, parameters: impl Iterator<Item = Name<'a>>) -> [String; 2] {
    let mut short = String::from("Java_");
    escape(class, &mut short);
    short.push('_');
    escape(method, &mut short);
    let mut long = format!("{short}__");
    parameters.for_each(|parameter| escape(parameter, &mut long));
    [short, long]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escapes_all_but_ascii_letters_and_digits() {
        let parameters = ["I", "[Ljava/lang/String;"].map(Name::from);
        let [short, long] = symbols("p/Outer$Inner".into(), "caf\u{e9}_0".into(), parameters.into_iter());
        assert_eq!(short, "Java_p_Outer_00024Inner_caf_000e9_10");
        assert_eq!(long, format!("{short}__I_3Ljava_lang_String_2"));
    }
}
