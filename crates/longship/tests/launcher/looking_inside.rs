//! The flags and tools that show what the optimizing compiler does.

use std::fs;

use crate::support::{Program, longship, run};

const ONLY_HOT: &str = "-Xbatch -XX:CompileCommand=quiet -XX:CompileCommand=compileonly,Hot::*";

fn output_of_hot(flags: &str) -> String {
    Program::compile("Hot").run(&format!("{ONLY_HOT} {flags} Hot")).success().stdout
}

#[test]
fn the_graph_is_printed_after_the_chosen_phase() {
    let text = output_of_hot("-XX:PrintIdealPhase=parsing");
    assert!(text.contains("Hot::mix(I)I after parsing") && !text.contains("after scheduling"), "{text}");
    assert!(
        text.lines().any(|line| line.contains("UnsignedShiftRight") && line.ends_with("Hot.java:4 Hot::mix")),
        "{text}"
    );
    run(&mut longship("-XX:PrintIdealPhase=parsnip -version")).fails_with("parsnip");
}

#[test]
fn graph_files_are_whole_and_follow_the_level() {
    let program = Program::compile("Hot");
    let graphs_at = |level| {
        let files = "-XX:PrintIdealGraphFile=g.xml -XX:PrintGraphvizFile=g.dot";
        program.run(&format!("{ONLY_HOT} {files} -XX:PrintIdealGraphLevel={level} Hot")).success();
        let [xml, dot] = ["g.xml", "g.dot"].map(|name| fs::read_to_string(program.directory().join(name)).unwrap());
        assert!(xml.ends_with("</graphDocument>\n") && xml.matches("</graphDocument>").count() == 1);
        assert_eq!(xml.matches("<graph ").count(), dot.matches("digraph {").count());
        (xml.matches("<group>").count(), xml.matches("<graph ").count())
    };
    let ((groups, ends), (_, all)) = (graphs_at(1), graphs_at(2));
    assert!(groups > 0 && ends == 2 * groups && all > ends && graphs_at(0) == (0, 0));
    program.run("-XX:PrintIdealGraphFile=absent/g.xml Hot").fails_with("absent/g.xml");
}

#[test]
fn machine_code_comes_with_its_source_lines() {
    let text = output_of_hot("-XX:+PrintAssembly");
    assert!(text.contains("  ; Hot.java:4 Hot::mix\n") && text.contains("shr "), "{text}");
}

#[test]
fn the_jit_log_is_a_json_object_on_each_line() {
    let text = output_of_hot("-Xlog:jit");
    let events: Vec<serde_json::Value> =
        text.lines().filter(|line| line.starts_with('{')).map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!(events.len() + 1, text.lines().count());
    assert!(
        events
            .iter()
            .any(|it| it["event"] == "compilation" && it["method"] == "Hot::mix(I)I" && it["code_bytes"].is_u64())
    );
    let is_inlined =
        |it: &serde_json::Value| it["kind"] == "inline" && it["target"] == "Hot::mix(I)I" && it["done"] == true;
    assert!(events.iter().any(|it| is_inlined(it) && it["file"] == "Hot.java" && it["line"] == 13), "{text}");
}

#[test]
fn remarks_name_the_line_that_is_in_the_way() {
    let flags = "-Xbatch -Xlog:jit -XX:CompileCommand=compileonly,Remarks::work";
    let text = Program::compile("Remarks").run(&format!("{flags} Remarks")).success().stdout;
    let events: Vec<serde_json::Value> = text.lines().filter_map(|line| serde_json::from_str(line).ok()).collect();
    let remark = |target: &str, line: u32| {
        let found = events.iter().rfind(|it| it["target"] == target && it["line"] == line);
        found.unwrap_or_else(|| panic!("no remark on {target} at {line} in {text}"))
    };
    assert_eq!(remark("Vectorization", 6)["done"], true);
    assert_eq!(remark("Vectorization", 9)["reason"], "it divides integers");
    assert_eq!(remark("Vectorization", 9)["obstacle"]["line"], 10);
    assert_eq!(remark("[I", 12)["escape"]["line"], 13);
}

#[test]
fn compile_times_are_printed_at_exit() {
    let text = output_of_hot("-XX:+CITime");
    assert!(text.contains("    parsing") && text.contains("Compiled methods       : 2, and 1 for on-stack"), "{text}");
}

#[test]
fn the_world_is_compiled_from_folders_jars_and_modules() {
    let program = Program::compile("Hot");
    program.jdk_tool("jar", &["-cf", "hot.jar", "-C", "classes", "."]);
    let ctw = |line: &str| run(longship(&format!("ctw {line}")).current_dir(program.directory()));
    std::fs::create_dir(program.directory().join("resources")).unwrap();
    for target in ["classes", "hot.jar", "resources hot.jar"] {
        let text = ctw(&format!("-XX:+VerifyCompiler {target}")).success().stdout;
        assert!(text.starts_with("Done (1 classes, 4 methods, ") && text.contains("\n0 failures, "), "{text}");
    }
    let slice = ctw("-DCompileTheWorldStartAt=11 -DCompileTheWorldStopAt=15 modules:java.sql").success().stdout;
    assert!(slice.starts_with("Done (5 classes, "), "{slice}");
    let failed = ctw("-XX:MaxNodeLimit=1 classes").exits_with(1).stdout;
    assert!(failed.contains("FAILED Hot::mix(I)I") && failed.contains("\n4 failures"), "{failed}");

    ctw("").fails_with("needs a target");
    ctw("modules:java.nothing").fails_with("no module java.nothing");
    ctw("resources").fails_with("no classes in resources");
    ctw("absent.jar").fails_with("absent.jar");
    ctw("classes/Hot.class").fails_with("ZipException");
}
