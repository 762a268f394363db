//! The phases, in order.

use crate::edit::Editor;
use crate::findings::Findings;
use crate::interface::{Bailout, Options, Request, VmView};
use crate::ir::{Graph, InternalOp};
use crate::{Scheduled, Target, inline, lower, opt, parse, schedule, verify};

/// The most nodes that a compilation may make, those that it removes again included.
const MAX_NODES: usize = 1_000_000;
/// How often loads and tests are optimized in turn, while each gives the other more to do.
const MAX_SCALAR_ROUNDS: usize = 3;

/// Compiles a method that has bytecode up to the point where a back end takes over.
pub fn optimize(vm: &dyn VmView, request: &Request, target: &Target) -> Result<Scheduled, Bailout> {
    let options = &request.options;
    let (mut editor, mut findings) = (Editor::new(vm, *target), Findings::new(options));

    let (calls, parameters) = phase(&mut editor, options, "parsing", |editor| {
        parse::parse_root(editor, &mut findings, request.method, request.entry)
    })?;
    phase(&mut editor, options, "inlining", |editor| inline::inline_calls(editor, &mut findings, options, calls))??;
    if editor.has_irreducible_loops || !editor.find_all(|op| op == InternalOp::Loop.into()).is_empty() {
        phase(&mut editor, options, "constant propagation", opt::propagate_constants)?;
    }
    for _ in 0..MAX_SCALAR_ROUNDS {
        let has_forwarded = phase(&mut editor, options, "load forwarding", opt::forward_loads)?;
        let has_hoisted = phase(&mut editor, options, "invariant guards", |editor| {
            opt::hoist_invariant_guards(editor, &mut findings)
        })?;
        if !phase(&mut editor, options, "dominated tests", opt::eliminate_dominated_tests)?
            && !has_forwarded
            && !has_hoisted
        {
            break;
        }
    }
    phase(&mut editor, options, "selects", opt::convert_diamonds)?;
    phase(&mut editor, options, "poll removal", opt::remove_needless_polls)?;
    phase(&mut editor, options, "control expansion", lower::expand_control)?;
    phase(&mut editor, options, "value expansion", lower::expand_values)?;

    let mut graph = editor.into_graph();
    let blocks = schedule::schedule(&mut graph);
    let scheduled =
        Scheduled { graph, blocks, parameters, assumptions: findings.assumptions, remarks: findings.remarks };
    if options.verify {
        verify::verify_schedule(&scheduled);
    }
    Ok(scheduled)
}

/// Runs a phase, and leaves the graph with no rule to apply and no node that is not needed.
fn phase<T>(
    editor: &mut Editor,
    options: &Options,
    name: &str,
    run: impl FnOnce(&mut Editor) -> T,
) -> Result<T, Bailout> {
    let result = run(editor);
    check_budget(editor)?;
    while editor.has_work() {
        opt::simplify(editor);
        editor.remove_unused_values();
    }
    if options.verify {
        verify::verify_graph(editor, editor.vm, name);
    }
    Ok(result)
}

pub(crate) fn check_budget(graph: &Graph) -> Result<(), Bailout> {
    if graph.node_count() > MAX_NODES { Err(Bailout("out of nodes".into())) } else { Ok(()) }
}
