use crate::builder::{ClassBuilder, words};
use crate::*;

#[test]
fn modified_utf8_round_trips() {
    let units = [0x41, 0, 0xE9, 0x20AC, 0xD83D, 0xDE00, 0xD800];
    let bytes = encode_modified_utf8(units.into_iter());
    assert_eq!(bytes[..3], [0x41, 0xC0, 0x80]);
    assert!(Name(&bytes).is_well_formed(false));
    assert!(Name(&bytes).utf16().eq(units));
    assert_eq!(Name(&bytes).to_string(), "A\0é€😀\u{FFFD}");
    assert_eq!(Name::from("a/b/C").dotted(), "a.b.C");
    for bad in [&b"\0"[..], b"\x80", b"\xC3", b"\xC1\x81", "😀".as_bytes()] {
        assert!(!Name(bad).is_well_formed(false), "{bad:?}");
    }
}

#[test]
fn descriptors_are_split_into_types() {
    let method = MethodDescriptor::parse("(J[[DLa)b;Z)[La/B;".into()).unwrap();
    assert!(method.parameters().map(FieldType::kind).eq([Kind::Long, Kind::Reference, Kind::Reference, Kind::Boolean]));
    assert_eq!(method.parameter_slots(), 5);
    assert_eq!(method.result().class_name().unwrap(), "[La/B;");
    assert_eq!(method.result().component().unwrap().class_name().unwrap(), "a/B");
}

#[test]
fn malformed_descriptors_are_refused() {
    for bad in ["", "V", "[", "[V", "II", "L;", "La", "La.b;", "La//b;", &("[".repeat(256) + "I")] {
        assert_eq!(FieldType::parse(bad.into()), None);
    }
    for bad in ["", "()", "(V)V", "([)V", "(La)V", "()VV", "I)V"] {
        assert_eq!(MethodDescriptor::parse(bad.into()), None);
    }
}

#[test]
fn annotation_values_are_skipped_to_a_bounded_depth() {
    let mut class = ClassBuilder::new("T");
    let (a, b) = (class.utf8("LA;"), class.utf8("LB;"));
    let bytes = class.finish();
    let pool = ClassFile::parse(&bytes).unwrap().pool;
    let types = |depth| {
        let raw = [words(&[2, a, 1, a]), b"[\0\x01".repeat(depth), b"I\0\0".to_vec(), words(&[b, 0])].concat();
        annotation_types(&raw, &pool).collect::<Vec<_>>()
    };
    assert_eq!(types(3), ["LA;", "LB;"]);
    assert!(types(100_000).is_empty());
}
