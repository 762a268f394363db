//! The optimizations of loops.
//!
//! A loop is analysed whole, and all that replaces it is made at once from that plan. The loop itself always stays, to run
//! whatever iterations the faster code in front of it has left, so exceptions and odd counts need no code of their own.

mod assertions;
mod body;
mod bounds;
mod copying;
mod exits;
mod induction;
mod nesting;
mod predication;
mod promotion;
mod shaping;
mod species;
mod splitting;
mod sum;
mod unrolling;
mod vector;

pub(crate) use assertions::expand_assertions;
pub(crate) use nesting::separate_nests;
pub(crate) use predication::predicate;
pub(crate) use shaping::Shaper;
pub(crate) use species::speculate_on_species;
pub(crate) use splitting::split;

use crate::analysis::Cfg;
use crate::edit::Editor;
use crate::findings::Findings;
use crate::interface::{LoopOptimization, Origin, RemarkSubject};
use crate::ir::InternalOp;
use body::Loop;

/// The most loops that one phase changes. Each change costs an analysis of the whole graph.
const MAX_CHANGED_LOOPS: usize = 24;

/// Why a loop is left as it is.
#[derive(Copy, Clone, Debug)]
struct Obstacle {
    at: Option<Origin>,
    reason: &'static str,
}

impl Obstacle {
    const HAS_VECTORS: &str = "it works on vectors already";
}

impl From<&'static str> for Obstacle {
    fn from(reason: &'static str) -> Self {
        Self { at: None, reason }
    }
}

/// Gives the loops to `visit`, hottest first, which tells whether it has changed one. Tells whether any was.
fn visit_loops(editor: &mut Editor, name: &str, mut visit: impl FnMut(&mut Editor, &Loop) -> bool) -> bool {
    let mut pending = editor.find_all(|op| op == InternalOp::Loop.into());
    let mut changes = 0;
    while changes < MAX_CHANGED_LOOPS && editor.instruments.has_fuel() {
        pending.retain(|&header| editor.is(header, InternalOp::Loop));
        if pending.is_empty() {
            break;
        }
        let cfg = Cfg::new(editor);
        let frequencies = cfg.frequencies(editor);
        pending.sort_by(|&a, &b| frequencies[cfg.block(a)].total_cmp(&frequencies[cfg.block(b)]));
        while let Some(header) = pending.pop() {
            editor.work_for(header);
            if Loop::new(editor, &cfg, &frequencies, header).is_some_and(|body| visit(editor, &body)) {
                editor.burn_fuel(name);
                changes += 1;
                crate::opt::simplify(editor);
                editor.remove_unused_values();
                break;
            }
        }
    }
    changes > 0
}

impl Loop<'_> {
    fn remark(
        &self,
        editor: &Editor,
        findings: &mut Findings,
        optimization: LoopOptimization,
        outcome: Result<&'static str, Obstacle>,
    ) {
        let subject =
            RemarkSubject::Loop { optimization, prevented_at: outcome.err().and_then(|obstacle| obstacle.at) };
        findings.remark(
            editor,
            self.state,
            subject,
            outcome.is_ok(),
            outcome.unwrap_or_else(|obstacle| obstacle.reason),
        );
    }
}
