//! The forms in which a snapshot of the graph is written. Names come from class files, so each form escapes them.

pub(crate) mod graphviz;
pub(crate) mod igv;
pub(crate) mod text;

use longship_compiler::interface::NodeView;

/// The operation with what it is about.
fn title(node: &NodeView) -> String {
    if node.subject.is_empty() || node.label.contains(&node.subject) {
        node.label.clone()
    } else {
        format!("{} {}", node.label, node.subject)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Subject;
    use longship_classfile::Position;
    use longship_compiler::interface::{BlockView, Category, MethodId, Origin, Snapshot};

    const HOSTILE: &str = "a\"]<b>&'\\\n\u{1}";

    fn sample<R>(write: impl FnOnce(&Subject<'_>, &Snapshot) -> R) -> R {
        let node = |id, kind: &'static str, subject: &str, inputs| NodeView {
            id,
            kind,
            value: "Int",
            storage: "",
            subject: subject.into(),
            label: kind.into(),
            ty: "int".into(),
            category: Category::Data,
            inputs,
            origin: (id == 2).then_some(Origin { method: MethodId(8), position: Position(0) }),
        };
        let nodes = vec![node(1, "Parameter", "", vec![]), node(2, "Load", HOSTILE, vec![(Category::Data, 1)])];
        let blocks = vec![BlockView { nodes: vec![2], successors: vec![], frequency: 1.0 }];
        write(
            &Subject { id: 7, name: HOSTILE.into(), describe: &|_| "A.java:3".into() },
            &Snapshot { phase: "parsing", nodes, blocks },
        )
    }

    #[test]
    fn text_has_a_line_for_each_node() {
        let lines: Vec<String> = sample(text::graph).lines().map(String::from).collect();
        assert_eq!(lines.len(), 4);
        assert_eq!(lines[1..3], ["  n1 = Parameter  : int", "b0: frequency 1.000"]);
        assert!(lines[3].starts_with("  n2 = Load a") && lines[3].ends_with(" n1  : int  ; A.java:3"), "{}", lines[3]);
    }

    #[test]
    fn names_stay_text_in_xml() {
        let xml = sample(|subject, snapshot| igv::group(subject, &[snapshot]));
        assert!(xml.contains("<p name='name'>a&quot;]&lt;b&gt;&amp;&apos;\\\u{fffd}\u{fffd}</p>"), "{xml}");
        assert!(xml.contains("<edge from='1' to='2' index='0'/>") && !xml.contains("<b>"));
    }

    #[test]
    fn names_stay_text_in_graphviz() {
        let dot = sample(graphviz::graph);
        assert!(dot.contains(r#"n2 [label="2: Load a\"]<b>&amp;'\\"#) && dot.contains("n1 -> n2"), "{dot}");
    }
}
