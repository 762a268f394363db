//! The flight recorder's event classes. The library can only replace the bodies of their methods, so each gets its members from the VM.

use crate::{Class, ClassKey};
use longship_classfile::{AccessFlags, ClassFile, Editor};

/// The superclass of the JDK's own events and of the public one.
pub static BASE: ClassKey = ClassKey::new("jdk/internal/event/Event");
pub const PUBLIC: &str = "jdk/jfr/Event";
pub const CONFIGURATION_FIELD: &str = "eventConfiguration";

const RETURN: &[u8] = &[0xB1];
const RETURN_FALSE: &[u8] = &[0x03, 0xAC];

impl Class {
    /// Whether it is the base of all events or a subclass of it.
    pub fn is_event(&self) -> bool {
        self.ancestry().any(|class| class.name() == BASE.name() && class.loader().is_boot())
    }
}

/// The class file of a concrete event class, with the members that it lacks.
pub fn with_members(bytes: &[u8]) -> Option<Vec<u8>> {
    let mut class = Editor::new(bytes)?;
    let (private, public) =
        (AccessFlags::PRIVATE | AccessFlags::SYNTHETIC, AccessFlags::PUBLIC | AccessFlags::SYNTHETIC);
    class.add_field(private | AccessFlags::STATIC, CONFIGURATION_FIELD, "Ljava/lang/Object;");
    for name in ["startTime", "duration"] {
        class.add_field(private | AccessFlags::TRANSIENT, name, "J");
    }
    for name in ["begin", "end", "commit"] {
        class.add_method(public, name, "()V", RETURN);
    }
    for name in ["isEnabled", "shouldCommit"] {
        class.add_method(public, name, "()Z", RETURN_FALSE);
    }
    class.finish()
}

/// What to define instead of a subclass of [`BASE`], if anything.
pub(crate) fn complete(file: &ClassFile<'_>, bytes: &[u8]) -> Option<Vec<u8>> {
    if file.name == PUBLIC {
        let mut class = Editor::new(bytes)?;
        class.let_methods_be_overridden();
        return class.finish();
    }
    with_members(bytes).filter(|_| !file.access.contains(AccessFlags::ABSTRACT))
}
