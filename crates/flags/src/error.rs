//! Why VM options were refused. First lines are worded as HotSpot's, because tools look for them.

/// A VM option that cannot be accepted. The message names it.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs, reason = "the messages document the variants")]
pub enum FlagError {
    #[error("Unrecognized option: {option}{}", suggest(.nearest))]
    UnknownOption { option: String, nearest: Option<String> },
    #[error("Unrecognized VM option '{name}'{}", suggest(.nearest))]
    UnknownVmOption { name: String, nearest: Option<String> },
    #[error("Unmatched quote in {0}")]
    UnmatchedQuote(String),
    #[error("Cannot read the file '{path}' of -XX:{flag}: {reason}")]
    Unreadable { flag: &'static str, path: String, reason: String },
    #[error("Missing +/- setting for VM option '{0}'")]
    MissingSign(String),
    #[error("Unexpected +/- setting in VM option '{0}'")]
    UnexpectedSign(String),
    #[error("Improperly specified VM option '{option}'\n{reason}")]
    BadValue { option: String, reason: String },
    #[error("Invalid {what}: {option}\n{reason}")]
    BadSize { what: &'static str, option: String, reason: String },
    #[error("Initial heap size (-Xms{initial}) set to a larger value than the maximum heap size (-Xmx{maximum})")]
    InitialHeapAboveMaximum { initial: String, maximum: String },
    #[error("{0} is not supported. Use the class path or --upgrade-module-path instead.")]
    RemovedProperty(String),
    #[error("CompileCommand: An error occurred during parsing\nError: {reason}\nLine: '{line}'")]
    BadCompileCommand { line: String, reason: String },
}

fn suggest(nearest: &Option<String>) -> String {
    nearest.as_ref().map(|spelling| format!("\nDid you mean '{spelling}'?")).unwrap_or_default()
}
