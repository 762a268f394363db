//! What the verifier asks of its hierarchy, and its limits. The conformance cases compare its rules with HotSpot's.

use crate::builder::{ClassBuilder, CodeSpec, words};
use crate::{AccessFlags, ClassFile, ClassName, Hierarchy, LoadFailed, Name, Rejection, verify};

/// `Face` is an interface, `Sub` extends `Base`, and `Missing` cannot be loaded.
#[derive(Default)]
pub(super) struct World {
    loaded: Vec<String>,
}

impl World {
    fn load(&mut self, class: ClassName<'_>) -> Result<String, LoadFailed> {
        let ClassName::Other(name) = class else { return Ok("T".into()) };
        self.loaded.push(name.to_string());
        if name == "Missing" { Err(LoadFailed) } else { Ok(name.to_string()) }
    }
}

impl Hierarchy for World {
    fn is_hidden(&self) -> bool {
        false
    }

    fn is_interface(&mut self, class: ClassName<'_>) -> Result<bool, LoadFailed> {
        Ok(self.load(class)? == "Face")
    }

    fn is_subclass(&mut self, class: ClassName<'_>, ancestor: ClassName<'_>) -> Result<bool, LoadFailed> {
        Ok(self.load(class)? == "Sub" && ancestor == ClassName::Other("Base".into()))
    }

    fn is_protected_elsewhere(&self, _: Name<'_>, _: Name<'_>, _: Name<'_>) -> bool {
        false
    }
}

fn check(descriptor: &str, code: CodeSpec<'_>) -> (Result<(), Rejection>, Vec<String>) {
    let (mut class, mut world) = (ClassBuilder::new("T"), World::default());
    class.method(AccessFlags::STATIC, "m", descriptor, code);
    (verify(&ClassFile::parse(&class.finish()).unwrap(), &mut world), world.loaded)
}

const RETURN_ARGUMENT: [u8; 2] = [0x2A, 0xB0];

#[test]
fn classes_are_loaded_only_when_the_answer_depends_on_them() {
    for (descriptor, outcome, loaded) in [
        ("(LMissing;)LMissing;", Ok(()), ""),
        ("([LMissing;)[Ljava/lang/Object;", Ok(()), ""),
        ("(LMissing;)LFace;", Ok(()), "Face"),
        ("([[LSub;)[[LBase;", Ok(()), "Base Sub"),
        ("(LMissing;)LBase;", Err(Rejection::LoadFailed), "Base Missing"),
    ] {
        let found = check(descriptor, CodeSpec::new(1, 1, &RETURN_ARGUMENT));
        assert_eq!((found.0, found.1.join(" ")), (outcome, loaded.into()), "{descriptor}");
    }
}

#[test]
fn a_message_names_the_place_and_the_types() {
    let (Err(Rejection::IllTyped(message)), _) = check("(LBase;)LSub;", CodeSpec::new(1, 1, &RETURN_ARGUMENT)) else {
        panic!("a Base passes for a Sub");
    };
    let reason = "Type 'Base' (current frame, stack[0]) is not assignable to 'Sub' (from method signature)";
    assert!(message.starts_with("Bad return type\n") && message.contains(reason), "{message}");
    assert!(message.contains("T.m(LBase;)LSub; @1: areturn"), "{message}");
}

#[test]
fn stack_maps_that_expand_without_bound_are_refused() {
    const FRAMES: u16 = 1000;
    // One frame with 60,000 unset locals, and then frames that take one off and put one on in turn.
    let mut table = [words(&[FRAMES + 1]), vec![255], words(&[0, 60_000]), vec![0; 60_002]].concat();
    table.extend([250, 0, 0, 252, 0, 0, 0].repeat(usize::from(FRAMES / 2)));
    let bytes = vec![0xB1; usize::from(FRAMES) + 1];
    let code = CodeSpec { attributes: &[("StackMapTable", &table)], ..CodeSpec::new(0, 60_000, &bytes) };
    assert!(
        matches!(check("()V", code).0, Err(Rejection::IllTyped(message)) if message.starts_with("Method is too complex"))
    );
}
