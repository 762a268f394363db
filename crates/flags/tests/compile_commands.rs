//! `-XX:CompileCommand=`: patterns, echo and errors.

use longship_flags::{Command, CompileCommands, FlagError, Flags};

fn parse(lines: &[&str]) -> Result<CompileCommands, FlagError> {
    Flags::parse(lines.iter().map(|line| format!("-XX:CompileCommand={line}"))).map(|flags| flags.compile_commands)
}

fn excludes_index_of(pattern: &str) -> bool {
    let commands = parse(&[&format!("exclude,{pattern}")]).unwrap();
    commands.matches(Command::Exclude, "java/lang/String", "indexOf", "(Ljava/lang/String;)I")
}

#[test]
fn patterns_that_match() {
    for pattern in [
        "java/lang/String.indexOf",
        "java.lang.String::indexOf",
        "java/lang/String indexOf",
        "java/lang/String,indexOf,true",
        "*.*",
        "*String::index*",
        "java.*::*Of",
        "*lang*.*dex*",
        "*::indexOf(Ljava.lang.String;)I",
        "java.lang.String::indexOf(Ljava/lang/String;)I",
        "*.indexOf (Ljava/lang/String;)",
    ] {
        assert!(excludes_index_of(pattern), "{pattern}");
    }
}

#[test]
fn patterns_that_do_not_match() {
    for pattern in ["String.indexOf", "*.index", "lang*.*", "*lang.*", "*::<init>", "*.indexOf(I)I", "*.*,false"] {
        assert!(!excludes_index_of(pattern), "{pattern}");
    }
}

#[test]
fn commands_are_separate_and_the_latest_match_decides() {
    let commands = parse(&["DontInline A.*", "dontinline,A.small,false"]).unwrap();
    assert!(commands.matches(Command::DontInline, "A", "big", "()V"));
    assert!(!commands.matches(Command::DontInline, "A", "small", "()V"));
    assert!(!commands.matches(Command::Inline, "A", "big", "()V"));
    assert!(commands.has(Command::DontInline) && !commands.has(Command::CompileOnly));
    assert!(!commands.is_empty() && parse(&["quiet"]).unwrap().is_empty());
}

#[test]
fn commands_are_echoed_until_quiet() {
    let commands = parse(&["dontinline,a.B::c(I)V", "quiet", "print,A.b"]).unwrap();
    assert_eq!(commands.echo(), ["CompileCommand: dontinline a/B.c(I)V bool dontinline = true"]);
}

#[test]
fn errors_give_the_reason_and_the_line() {
    for (line, reason) in [
        ("exclude", "Method pattern missing"),
        ("break,A.b", "Option 'break' is not supported"),
        ("exclude,A*B.c", "Embedded * not allowed"),
        ("exclude,java.lang.String.length", "Method pattern uses multiple '.'"),
        ("exclude,a/B::c", "Method pattern uses '/' together with '::'"),
        ("exclude,A", "Could not parse"),
        ("exclude,A.", "Could not parse"),
        ("exclude,.b", "Could not parse"),
        ("exclude,A::b::c", "Could not parse"),
        ("exclude,A.<b>", "Chars '<' and '>'"),
        ("exclude,A.b(*)", "Wildcard * not allowed in signature"),
        ("exclude,A.b,x", "Value cannot be read"),
    ] {
        let error = parse(&[line]).unwrap_err().to_string();
        let start = format!("CompileCommand: An error occurred during parsing\nError: {reason}");
        assert!(error.starts_with(&start) && error.ends_with(&format!("\nLine: '{line}'")), "{error}");
    }
}
