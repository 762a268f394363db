//! A `digraph` for each phase. Control is red, memory blue and frame states grey.

use crate::Subject;
use longship_compiler::interface::{Category, Snapshot};

/// Graphviz reads HTML entities even in a quoted string.
fn quoted(text: &str) -> String {
    format!(
        "\"{}\"",
        text.replace(char::is_control, "\u{fffd}").replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;")
    )
}

fn colour(category: Category) -> &'static str {
    match category {
        Category::Data => "black",
        Category::Control => "red",
        Category::Memory => "blue",
        Category::State => "grey",
    }
}

pub(crate) fn graph(subject: &Subject<'_>, snapshot: &Snapshot) -> String {
    let title = quoted(&format!("{} {} after {}", subject.id, subject.name, snapshot.phase));
    let mut text = format!("digraph {{\n  label={title}; labelloc=t; node [shape=box];\n");
    for node in &snapshot.nodes {
        let label = quoted(&format!("{}: {}", node.id, super::title(node)));
        let place = quoted(&node.origin.map(subject.describe).unwrap_or_default());
        text += &format!("  n{} [label={label}, tooltip={place}, color={}];\n", node.id, colour(node.category));
        text.extend(
            node.inputs
                .iter()
                .map(|&(category, from)| format!("  n{from} -> n{} [color={}];\n", node.id, colour(category))),
        );
    }
    for (index, block) in snapshot.blocks.iter().enumerate() {
        let members: String = block.nodes.iter().map(|id| format!(" n{id};")).collect();
        text += &format!("  subgraph cluster_{index} {{ label=\"b{index}\";{members} }}\n");
    }
    text + "}\n"
}
