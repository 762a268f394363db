//! Tests of the public interface, on class files assembled here.

mod analyses;
mod decoding;
mod mutation;
mod parsing;
mod subroutines;
mod text;
mod values;
mod verification;

use crate::builder::{ClassBuilder, CodeSpec, words};
use crate::{AccessFlags, Body, BytecodeError, ClassFile, ReferenceKind};

fn decode_in(mut class: ClassBuilder, descriptor: &str, code: CodeSpec<'_>) -> Result<Body, BytecodeError> {
    class.method(AccessFlags::STATIC, "m", descriptor, code);
    let bytes = class.finish();
    let class = ClassFile::parse(&bytes).unwrap();
    Body::decode(&class.methods[0], &class.pool)
}

/// Decodes a static method of a class that is old enough to have subroutines.
fn decode(descriptor: &str, code: CodeSpec<'_>) -> Result<Body, BytecodeError> {
    let mut class = ClassBuilder::new("T");
    class.version.major = 49;
    decode_in(class, descriptor, code)
}

/// A valid class with most sorts of constant and attribute.
fn sample_class() -> ClassBuilder {
    let mut class = ClassBuilder::new("p/Sample");
    class.interfaces = vec![class.class("java/lang/Runnable")];
    let value = words(&[class.long(1 << 40)]);
    class.field(AccessFlags::STATIC, "big", "J", &[("ConstantValue", &value)]);

    let bootstrap = class.method_ref("p/Sample", "link", "()V");
    let bootstraps = words(&[1, class.method_handle(ReferenceKind::InvokeStatic, bootstrap), 1, class.string("é")]);
    class.attribute("BootstrapMethods", &bootstraps);
    let call_site = class.dynamic(0, "site", "(J)I") as u8;
    let field = class.field_ref("p/Sample", "big", "J") as u8;
    let error = class.class("java/lang/Error");
    let marker = words(&[1, class.utf8("Lp/Marker;"), 0]);
    let locals = words(&[1, 0, 11, class.utf8("this"), class.utf8("Lp/Sample;"), 0]);
    let code = class.code(CodeSpec {
        handlers: &[[0, 8, 10, error]],
        attributes: &[
            ("LineNumberTable", &words(&[1, 8, 20])),
            ("LineNumberTable", &words(&[1, 3, 10])),
            ("LocalVariableTable", &locals),
        ],
        ..CodeSpec::new(2, 1, &[0xB2, 0, field, 0xBA, 0, call_site, 0, 0, 0x57, 0xB1, 0xBF])
    });
    let attributes = [("Code", &code[..]), ("Exceptions", &words(&[1, error])), ("RuntimeVisibleAnnotations", &marker)];
    class.method_with_attributes(AccessFlags::PUBLIC, "run", "()V", &attributes);

    let (inner, source) = (class.class("p/Sample$In"), class.utf8("Sample.java"));
    let inner_classes = words(&[1, inner, class.this_class, class.utf8("In"), 8]);
    let record = words(&[1, class.utf8("x"), class.utf8("I"), 0]);
    class.attribute("SourceFile", &words(&[source]));
    class.attribute("NestMembers", &words(&[1, inner]));
    class.attribute("InnerClasses", &inner_classes);
    class.attribute("Record", &record);
    class
}
