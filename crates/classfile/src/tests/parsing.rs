use super::sample_class;
use crate::builder::{ClassBuilder, CodeSpec, words};
use crate::*;

#[test]
fn members_and_attributes_are_exposed() {
    let bytes = sample_class().finish();
    for class in [ClassFile::parse(&bytes).unwrap(), ClassFile::parse_trusted(&bytes).unwrap()] {
        assert_eq!(class.name, "p/Sample");
        assert_eq!(class.interfaces, ["java/lang/Runnable"]);
        assert_eq!(class.source_file.unwrap(), "Sample.java");
        assert_eq!(class.nest_members.to_vec(), [class.inner_classes[0].inner]);
        assert_eq!(class.record_components.unwrap()[0].name, "x");
        assert_eq!(class.pool.string(class.bootstrap_methods[0].arguments.to_vec()[0]).unwrap(), "é");
        let value = class.fields[0].constant_value.unwrap();
        assert_eq!(class.pool.get(value), Some(Constant::Long(1 << 40)));
        assert_eq!([class.pool.get(0), class.pool.get(value + 1)], [Some(Constant::Unusable); 2]);
        assert_eq!(class.pool.get(class.pool.len() as u16), None);

        let method = &class.methods[0];
        assert!(annotation_types(method.details().annotations.unwrap(), &class.pool).eq(["Lp/Marker;"]));
        let code = method.code.as_ref().unwrap();
        assert_eq!([0, 3, 7, 9].map(|bci| code.line_at(bci)), [None, Some(10), Some(10), Some(20)]);
        assert_eq!(code.handlers().next().unwrap().catch_type, method.details().exceptions.iter().next());
        assert_eq!(code.local_variables().len(), 1);
    }
}

#[track_caller]
fn refused(expected: &str, damage: impl FnOnce(&mut ClassBuilder)) {
    let mut class = sample_class();
    damage(&mut class);
    let error = ClassFile::parse(&class.finish()).unwrap_err();
    assert_eq!(error.kind, FormatErrorKind::ClassFormat);
    assert!(error.message.contains(expected), "{error}");
}

#[test]
fn bad_constants_are_refused() {
    refused("Unknown constant tag 2", |c| _ = c.constant(2, &[]));
    refused("Illegal UTF8", |c| _ = c.constant(1, &[0, 1, 0]));
    refused("Illegal class name", |c| _ = c.class("a.b"));
    refused("Invalid constant pool index 999", |c| _ = c.constant(8, &words(&[999])));
    refused("illegal signature", |c| _ = c.field_ref("A", "f", "()V"));
    refused("illegal signature", |c| _ = c.method_ref("A", "<init>", "()I"));
    refused("Bad method handle", |c| _ = c.method_handle(ReferenceKind::GetField, 1));
    refused("Missing bootstrap", |c| _ = c.dynamic(1, "c", "I"));
}

#[test]
fn bad_members_and_attributes_are_refused() {
    let plain = AccessFlags::empty();
    refused("Illegal class modifiers", |c| c.access |= AccessFlags::FINAL | AccessFlags::ABSTRACT);
    refused("Invalid superclass", |c| c.super_class = 0);
    refused("Duplicate interface", |c| c.interfaces.push(c.interfaces[0]));
    refused("Duplicate field", |c| c.field(plain, "big", "J", &[]));
    refused("illegal modifiers", |c| c.field(AccessFlags::PUBLIC | AccessFlags::PRIVATE, "f", "I", &[]));
    refused("Inconsistent constant", |c| c.field(AccessFlags::STATIC, "f", "I", &[("ConstantValue", &[0, 1])]));
    refused("Duplicate method", |c| c.method_with_attributes(AccessFlags::NATIVE, "run", "()V", &[]));
    refused("Absent Code", |c| c.method_with_attributes(plain, "m", "()V", &[]));
    refused("can't fit", |c| c.method(plain, "m", "(J)V", CodeSpec::new(0, 2, &[0xB1])));
    refused("Too many", |c| c.method(plain, "m", &format!("({})V", "I".repeat(255)), CodeSpec::new(0, 256, &[0xB1])));
    refused("Multiple SourceFile", |c| c.attribute("SourceFile", &[0, 1]));
    refused("Wrong Signature", |c| c.attribute("Signature", &[0, 1, 0]));
}

#[test]
fn length_must_be_exact() {
    let mut bytes = sample_class().finish();
    for length in 0..bytes.len() {
        assert_eq!(ClassFile::parse(&bytes[..length]).unwrap_err().message, "Truncated class file");
    }
    bytes.push(0);
    assert_eq!(ClassFile::parse(&bytes).unwrap_err().message_for("T"), "Extra bytes at the end in class file T");
}

#[test]
fn versions_45_to_69_are_supported() {
    let is_preview = |(major, minor)| {
        let mut class = ClassBuilder::new("T");
        class.version = Version { major, minor };
        ClassFile::parse(&class.finish()).map(|class| class.version.is_preview()).map_err(|error| error.kind)
    };
    assert_eq!([(45, 3), (55, 0xFFFF), (69, 0), (69, 0xFFFF)].map(is_preview), [false, false, false, true].map(Ok));
    let unsupported = [(44, 0), (70, 0), (68, 0xFFFF), (69, 1)];
    assert_eq!(unsupported.map(is_preview), [Err(FormatErrorKind::UnsupportedClassVersion); 4]);
}
