//! Why a class file or a method's code was refused.

use std::fmt::Display;

/// Which Java error a [`FormatError`] stands for.
#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub enum FormatErrorKind {
    /// `java.lang.ClassFormatError`
    ClassFormat,
    /// `java.lang.UnsupportedClassVersionError`
    UnsupportedClassVersion,
}

/// A class file that cannot be loaded.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct FormatError {
    pub kind: FormatErrorKind,
    /// What is wrong. It does not name the class, since parsing may stop before the name.
    pub message: String,
}

impl FormatError {
    #[cold]
    pub(crate) fn new(message: impl Display) -> Self {
        FormatError { kind: FormatErrorKind::ClassFormat, message: message.to_string() }
    }

    /// The internal name of the Java error to throw.
    pub fn java_class(&self) -> &'static str {
        match self.kind {
            FormatErrorKind::ClassFormat => "java/lang/ClassFormatError",
            FormatErrorKind::UnsupportedClassVersion => "java/lang/UnsupportedClassVersionError",
        }
    }

    /// The Java error's message, given the name of the class that was being loaded.
    pub fn message_for(&self, class: impl Display) -> String {
        match self.kind {
            FormatErrorKind::ClassFormat => format!("{} in class file {class}", self.message),
            FormatErrorKind::UnsupportedClassVersion => format!("{class} {}", self.message),
        }
    }
}

/// Returns a `ClassFormatError` with the formatted message unless the condition holds.
macro_rules! require {
    ($condition:expr, $($message:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            return Err($crate::FormatError::new(format_args!($($message)+)));
        }
    };
}
pub(crate) use require;

/// Code that cannot be run. It stands for a `java.lang.VerifyError`.
#[derive(Copy, Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message} at bytecode index {bci}")]
pub struct BytecodeError {
    /// The offending instruction, or 0 if the fault lies with the whole method.
    pub bci: u16,
    pub message: &'static str,
}
