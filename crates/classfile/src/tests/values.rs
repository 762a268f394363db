//! The format checks of value classes, and the verification of strict fields.

use super::verification::World;
use crate::builder::{ClassBuilder, CodeSpec, words};
use crate::{AccessFlags, ClassFile, Rejection, Version, verify};

const STRICT_FINAL: AccessFlags = AccessFlags::FINAL.union(AccessFlags::STRICT_INIT);

fn value_class() -> ClassBuilder {
    let mut class = ClassBuilder::new("T");
    (class.version, class.access) = (Version::WITH_VALUES, AccessFlags::FINAL);
    class.field(STRICT_FINAL, "x", "I", &[]);
    class
}

#[test]
fn only_a_marked_or_a_later_preview_file_knows_of_values() {
    for (major, minor, is_marked, knows_values) in
        [(72, 0xFFFF, false, true), (69, 0xFFFF, true, true), (69, 0xFFFF, false, false), (69, 0, true, false)]
    {
        let mut class = value_class();
        class.version = Version { major, minor };
        class.attribute(if is_marked { "org.longship.ValueClasses" } else { "Other" }, &[]);
        let bytes = class.finish();
        let file = ClassFile::parse(&bytes).unwrap();
        assert_eq!([file.is_value(), file.fields[0].is_strict()], [knows_values; 2], "{major}.{minor} {is_marked}");
    }
}

#[test]
fn a_malformed_value_class_is_refused() {
    let refusal = |change: &dyn Fn(&mut ClassBuilder)| {
        let mut class = value_class();
        change(&mut class);
        ClassFile::parse(&class.finish()).unwrap_err().message
    };
    assert!(refusal(&|class| class.version.minor = 0).contains("more recent version"));
    assert!(refusal(&|class| class.access = AccessFlags::PUBLIC).contains("Illegal class modifiers"));
    assert!(refusal(&|class| class.field(AccessFlags::FINAL, "y", "I", &[])).contains("final and strict"));
    let locked =
        |class: &mut ClassBuilder| class.method(AccessFlags::SYNCHRONIZED, "m", "()V", CodeSpec::new(0, 1, &[0xB1]));
    assert!(refusal(&locked).contains("not an identity class"));
    let open_member = |class: &mut ClassBuilder| {
        let entries = words(&[1, class.class("T$In"), class.this_class, class.utf8("In"), 8]);
        class.attribute("InnerClasses", &entries);
    };
    assert!(refusal(&open_member).contains("Illegal inner class modifiers"));
    let misspelt = |class: &mut ClassBuilder| {
        let descriptors = words(&[1, class.utf8("Lno")]);
        class.attribute("LoadableDescriptors", &descriptors);
    };
    assert!(refusal(&misspelt).contains("Lno"));
}

/// Verifies a constructor of these steps. `skip` branches over the next step, to a frame that `frame` gives up to its
/// `same` frame, from the constants for `x` and for a field that there is not.
fn construct(steps: &str, frame: impl Fn([u8; 2]) -> Vec<u8>) -> String {
    let mut class = value_class();
    let (field, parent) =
        (class.field_ref("T", "x", "I") as u8, class.method_ref("java/lang/Object", "<init>", "()V") as u8);
    let own = class.method_ref("T", "<init>", "()V") as u8;
    let (mut bytes, mut table) = (Vec::new(), words(&[0]));
    for step in steps.split(' ') {
        bytes.extend(match step {
            "set" => [0x2A, 0x03, 0xB5, 0, field],
            "super" => [0x2A, 0xB7, 0, parent, 0],
            "this" => [0x2A, 0xB7, 0, own, 0],
            "null?" => [0x2A, 0xC6, 0, 4, 0],
            "skip" => {
                let names = ["x", "y"].map(|name| class.name_and_type(name, "I") as u8);
                table = [words(&[1]), frame(names), vec![bytes.len() as u8 + 10]].concat();
                [0, 0x03, 0x99, 0, 8]
            }
            _ => [0; 5],
        });
    }
    bytes.push(0xB1);
    let code = CodeSpec { attributes: &[("StackMapTable", &table)], ..CodeSpec::new(2, 1, &bytes) };
    class.method(AccessFlags::PUBLIC, "<init>", "()V", code);
    match verify(&ClassFile::parse(&class.finish()).unwrap(), &mut World::default()) {
        Err(Rejection::IllTyped(message)) => message,
        other => format!("{other:?}"),
    }
}

#[test]
fn a_strict_field_is_set_before_the_superclass_is_constructed() {
    type Frame = fn([u8; 2]) -> Vec<u8>;
    let (plain, all_set): (Frame, Frame) = (|_| vec![], |_| vec![246, 0, 0]);
    let cases: [(&str, Frame, &str); 13] = [
        ("set super", plain, "Ok"),
        ("this", plain, "Ok"),
        ("skip nop set super", plain, "Ok"),
        ("set skip nop super", all_set, "Ok"),
        ("skip nop set super", |[x, _]| vec![246, 0, 1, 0, x], "Ok"),
        ("super", plain, "All strict final fields must be initialized"),
        ("set skip nop super", plain, "All strict final fields must be initialized"),
        ("skip set super", all_set, "Inconsistent stackmap frames at branch target"),
        ("set super set", plain, "Illegal use of putfield"),
        ("null? set super", plain, "Bad type on operand stack"),
        ("skip nop set super", |_| vec![246, 0, 0, 246, 0, 0], "Early larval frame must be followed"),
        ("skip nop set super", |[_, y]| vec![246, 0, 1, 0, y], "Strict fields not a subset"),
        ("skip nop set super", |_| vec![246, 0, 1, 0, 1], "Invalid constant pool index in early larval"),
    ];
    for (steps, frame, expected) in cases {
        let outcome = construct(steps, frame);
        assert!(outcome.starts_with(expected), "{steps}: {outcome}");
    }
}
