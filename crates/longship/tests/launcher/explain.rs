//! `longship explain` and `longship compare`.

use crate::support::{Program, longship, run};
use std::fs;

#[test]
fn the_first_finding_is_the_hidden_cause() {
    let program = Program::compile("Slow");
    for cause in ["allocation", "call", "loop"] {
        let line =
            include_str!("java/Slow.java").lines().position(|line| line.ends_with(&format!("// {cause}"))).unwrap() + 1;
        let command = format!("explain --json out.json --html out.html -Xbatch -cp classes Slow {cause}");
        let outcome = run(longship(&command).current_dir(program.directory())).exits_with(3);
        assert_eq!(outcome.stdout, "<done>\n");
        let first = outcome.stderr.lines().skip_while(|line| !line.starts_with("Missed")).nth(1).unwrap();
        assert!(first.starts_with(&format!("Slow.java:{line}: ")), "{}", outcome.stderr);

        let read = |name| fs::read_to_string(program.directory().join(name)).unwrap();
        let report: serde_json::Value = serde_json::from_str(&read("out.json")).unwrap();
        assert_eq!((&report["findings"][0]["kind"], &report["findings"][0]["line"]), (&cause.into(), &line.into()));
        assert!(
            report["compilations"][0]["instructions"][0]["text"].is_string()
                && report["timeline"][0]["kind"].is_string()
        );
        assert!(read("out.html").contains("Slow::main"));
    }
}

#[test]
fn the_costs_of_values_and_vectors_are_named() {
    let (folder, options) = (tempfile::tempdir().unwrap(), "--enable-preview --add-modules=jdk.incubator.vector");
    let source = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/launcher/java/SlowData.java");
    run(longship(&format!("javac {options} -d .")).arg(source).current_dir(folder.path())).success();
    let explain =
        |cause| run(longship(&format!("explain {options} SlowData {cause}")).current_dir(folder.path())).success();
    for (cause, message) in [
        ("boxed", "this Int128Vector is boxed"),
        ("buffered", "this SlowData$Trade value is buffered"),
        ("copied", "the runtime copies between arrays of different layouts"),
    ] {
        let mut lines = include_str!("java/SlowData.java").lines();
        let line = lines.position(|line| line.ends_with(&format!("// {cause}"))).unwrap() + 1;
        let report = explain(cause).stderr;
        assert!(
            report.contains(&format!("\nSlowData.java:{line}: {message}")) && !report.contains("not vectorized"),
            "{report}"
        );
    }
    let report = explain("chased").stderr;
    assert!(report.contains("SlowData::chased") && !report.contains("not vectorized"), "{report}");
}

#[test]
fn source_text_stays_text_in_the_page() {
    let program = Program::compile("Slow");
    fs::write(program.directory().join("Slow.java"), "<script>alert('&')</script>\r\n".repeat(60)).unwrap();
    run(longship("explain --html out.html -cp classes Slow loop").current_dir(program.directory())).exits_with(3);
    let page = fs::read_to_string(program.directory().join("out.html")).unwrap();
    assert!(page.contains("&lt;script&gt;alert(") && !page.contains("<script"));
}

#[test]
fn a_report_that_cannot_be_written_is_refused_at_once() {
    run(&mut longship("explain --html /absent/out.html -version")).fails_with("/absent/out.html");
    run(&mut longship("explain --json")).fails_with("--json needs a value");
    run(&mut longship("compare --input absent.txt -version")).fails_with("absent.txt");
}

#[test]
fn compare_tells_whether_the_two_agree() {
    let program = Program::compile("Echo");
    let same = run(longship("compare -cp classes Echo one two").current_dir(program.directory())).success().stdout;
    assert!(same.contains("Peak memory") && same.contains("Standard output is the same."), "{same}");
    assert!(!same.contains("identity classes"), "{same}");
    let preview = run(longship("compare --enable-preview -cp classes Echo").current_dir(program.directory())).success();
    assert!(preview.stdout.contains("as identity classes"), "{}", preview.stdout);
    let different = run(&mut longship("compare --version")).exits_with(1).stdout;
    assert!(
        different.contains("Standard output differs from line") && different.contains("Longship: \""),
        "{different}"
    );
}
