//! XML for the Ideal Graph Visualizer: a group for each compilation, and in it a graph for each phase.

use crate::Subject;
use longship_compiler::interface::{Category, NodeView, Snapshot};

pub(crate) const BEGINNING: &str = "<?xml version='1.0' encoding='UTF-8'?>\n<graphDocument>\n";
pub(crate) const ENDING: &str = "</graphDocument>\n";

/// XML has no way at all to write most control characters.
fn escape(text: &str) -> String {
    let is_illegal = |it: char| it.is_control() || matches!(it, '\u{fffe}' | '\u{ffff}');
    let text = text.replace(is_illegal, "\u{fffd}").replace('&', "&amp;");
    text.replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;").replace('\'', "&apos;")
}

fn properties(all: &[(&str, &str)]) -> String {
    let present = all.iter().filter(|(_, value)| !value.is_empty());
    let entries: String = present.map(|(name, value)| format!("<p name='{name}'>{}</p>", escape(value))).collect();
    format!("<properties>{entries}</properties>")
}

fn node(subject: &Subject<'_>, node: &NodeView) -> String {
    let category = match node.category {
        Category::Data => "data",
        Category::Control => "control",
        Category::Memory => "memory",
        Category::State => "other",
    };
    let all = [
        ("name", node.kind),
        ("idx", &node.id.to_string()),
        ("category", category),
        ("type", node.value),
        ("bottom_type", &node.ty),
        ("dump_spec", &super::title(node)),
        ("jvms", &node.origin.map(subject.describe).unwrap_or_default()),
    ];
    format!("<node id='{}'>{}</node>\n", node.id, properties(&all))
}

fn edges(node: &NodeView) -> impl Iterator<Item = String> {
    node.inputs
        .iter()
        .enumerate()
        .map(|(index, (_, from))| format!("<edge from='{from}' to='{}' index='{index}'/>\n", node.id))
}

fn graph(subject: &Subject<'_>, snapshot: &Snapshot) -> String {
    let nodes: String = snapshot.nodes.iter().map(|it| node(subject, it)).collect();
    let edges: String = snapshot.nodes.iter().flat_map(edges).collect();
    let blocks = snapshot.blocks.iter().enumerate().map(|(index, block)| {
        let successors: String =
            block.successors.iter().map(|successor| format!("<successor name='{successor}'/>")).collect();
        let members: String = block.nodes.iter().map(|id| format!("<node id='{id}'/>")).collect();
        format!("<block name='{index}'><successors>{successors}</successors><nodes>{members}</nodes></block>\n")
    });
    let control_flow = if snapshot.blocks.is_empty() {
        String::new()
    } else {
        format!("<controlFlow>\n{}</controlFlow>\n", blocks.collect::<String>())
    };
    format!(
        "<graph name='After {}'>\n<nodes>\n{nodes}</nodes>\n<edges>\n{edges}</edges>\n{control_flow}</graph>\n",
        escape(snapshot.phase)
    )
}

pub(crate) fn group(subject: &Subject<'_>, snapshots: &[&Snapshot]) -> String {
    let graphs: String = snapshots.iter().map(|snapshot| graph(subject, snapshot)).collect();
    format!(
        "<group>{}\n{graphs}</group>\n",
        properties(&[("name", &subject.name), ("compilationId", &subject.id.to_string())])
    )
}
