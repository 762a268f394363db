//! A line for each node: `n7 = Add n3 n5  : type  ; source`. A scheduled graph is listed block by block.

use crate::Subject;
use longship_compiler::interface::{Category, NodeView, Snapshot};
use std::collections::BTreeMap;

fn line(subject: &Subject<'_>, node: &NodeView) -> String {
    let input = |&(category, id): &(Category, u32)| match category {
        Category::Data => format!(" n{id}"),
        Category::Control => format!(" control:n{id}"),
        Category::Memory => format!(" memory:n{id}"),
        Category::State => format!(" state:n{id}"),
    };
    let inputs: String = node.inputs.iter().map(input).collect();
    let ty = if node.ty.is_empty() { String::new() } else { format!("  : {}", node.ty) };
    let place = node.origin.map(|origin| format!("  ; {}", (subject.describe)(origin))).unwrap_or_default();
    one_line(&format!("  n{} = {}{inputs}{ty}{place}", node.id, super::title(node)))
}

fn one_line(text: &str) -> String {
    text.replace(char::is_control, "\u{fffd}") + "\n"
}

pub(crate) fn graph(subject: &Subject<'_>, snapshot: &Snapshot) -> String {
    let mut unplaced: BTreeMap<u32, &NodeView> = snapshot.nodes.iter().map(|node| (node.id, node)).collect();
    let mut blocks = String::new();
    for (index, block) in snapshot.blocks.iter().enumerate() {
        let successors: String = block.successors.iter().map(|successor| format!(" -> b{successor}")).collect();
        blocks += &format!("b{index}: frequency {:.3}{successors}\n", block.frequency);
        blocks.extend(block.nodes.iter().filter_map(|id| unplaced.remove(id)).map(|node| line(subject, node)));
    }
    let heading = one_line(&format!("Graph of {} {} after {}", subject.id, subject.name, snapshot.phase));
    std::iter::once(heading).chain(unplaced.into_values().map(|node| line(subject, node))).chain([blocks]).collect()
}
