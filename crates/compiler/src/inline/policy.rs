//! Which calls are worth inlining.

use super::replacement::Call;
use super::trial;
use crate::edit::Editor;
use crate::interface::{Dispatch, InlineHint, MethodInfo, Options};
use crate::ir::{Graph, NodeId, Op};
use crate::parse::CallSite;

/// A method of at most this many instructions is no larger than a call to it.
const TRIVIAL_SIZE: usize = 8;
/// One of the library's of at most this many is inlined wherever a forced method that calls it is.
const MAX_GLUE_SIZE: usize = 16;
/// The size after optimization that is inlined at a call which runs once for each entry of the compiled code. The limit
/// grows with the square root of the frequency, and at no frequency reaches `MAX_SIZE`.
const SIZE_AT_UNIT_FREQUENCY: f64 = 120.0;
const MAX_SIZE: f64 = 600.0;
/// How much larger a method may be if inlining it may keep an argument from being allocated.
const NEW_OBJECT_BONUS: f64 = 2.5;
/// A virtual call that inlining binds, and so lets be inlined too, is worth this many saved calls. Only so many of them count.
const BOUND_CALL_WORTH: f64 = 3.0;
const MAX_BOUND_CALLS: f64 = 8.0;
/// A method gets a trial if it has at most this many instructions for each unit of the limit,
const MAX_EXPECTED_SHRINKAGE: f64 = 12.0;
/// and until the trials of a compilation have parsed this many.
const TRIAL_BUDGET: usize = 12_000;
/// The nodes that inlining may add to those of the root method, and how many more that may be for methods that are
/// trivial or must be inlined.
const NODE_BUDGET: usize = 2500;
const FORCED_NODE_BUDGET: usize = 30_000;
/// A call is *specialized* if it leads to this many calls that a context has narrowed, for each entry of the compiled code.
const MIN_NARROWED_CALLS: f64 = 8.0;
/// With this many it has a larger budget.
const MANY_NARROWED_CALLS: f64 = 200.0;
const CONTEXT_NODE_BUDGET: usize = 6000;
/// Beyond either budget, these nodes are kept for methods of at most `SMALL_SIZE` instructions that are called in loops. Without
/// them the last methods to get in would be left calling their accessors.
const RESERVED_NODES: usize = 1500;
const SMALL_SIZE: usize = 60;
const LOOP_FREQUENCY: f64 = 4.0;
/// When inlining sparingly, the size limit is halved by this many added nodes, and falls with their square.
const SPARING_NODES: f64 = 500.0;
/// When inlining generously, sizes may be this many times as large, and budgets this many.
const GENEROUS_SIZES: f64 = 4.0;
const GENEROUS_BUDGETS: usize = 4;
/// Code with this many loops has been measured to get slower with more inlining, so from there on sizes are as usual.
const MAX_GENEROUS_LOOPS: usize = 20;
/// That is worth a second compilation if the calls that have been refused for their size are made this often, for each entry.
const MIN_REFUSED_CALLS: f64 = 0.25;
const NODES_PER_INSTRUCTION: usize = 2;
const MAX_DEPTH: usize = 20;
const MAX_FORCED_DEPTH: usize = 100;
/// How many activations of one method a frame state may have. One of at most `SMALL_SIZE` instructions may have one more,
/// as its calls are much of its cost.
const MAX_RECURSION: usize = 2;

pub(super) fn size(method: &MethodInfo) -> usize {
    method.body.as_ref().map_or(0, |body| body.instructions.len())
}

fn refuse_if(is_refused: bool, reason: &'static str) -> Result<(), &'static str> {
    if is_refused { Err(reason) } else { Ok(()) }
}

fn is_forced(method: &MethodInfo) -> bool {
    matches!(method.inline_hint, InlineHint::ForcedByAnnotation | InlineHint::ForcedByCommand)
}

fn is_new_object(graph: &Graph, value: NodeId) -> bool {
    let (value, is_new) = (graph.uncast(value), |node| graph.op(graph.uncast(node)).makes_object());
    is_new(value) || graph.op(value) == Op::Phi && graph.operands(value).iter().any(|&input| is_new(input))
}

/// For each time that a call is made, how many calls below it only inlining can make cheaper.
fn narrowed_calls(editor: &Editor, call: &Call, callee: &MethodInfo) -> f64 {
    let is_parsable = call.invoke.dispatch == Dispatch::Direct && callee.body.is_some();
    if is_parsable { editor.vm.narrowed_calls(call.callee_context(editor)).into() } else { 0.0 }
}

pub(super) struct Policy {
    is_enabled: bool,
    is_sparing: bool,
    is_generous: bool,
    /// How often the calls are made that a generous policy might have inlined.
    refused_calls: f64,
    hurries_trivial: bool,
    removes_allocations: bool,
    root_size: usize,
    /// The largest that any call has had.
    largest_budget: usize,
    /// The instructions that trials may still parse.
    trial_budget: usize,
}

impl Policy {
    pub fn new(editor: &Editor, options: &Options) -> Self {
        let hurries_trivial = !options.always_incremental_inline;
        Self {
            is_enabled: options.inline,
            is_sparing: options.inlines_sparingly,
            is_generous: options.inlines_generously,
            refused_calls: 0.0,
            hurries_trivial,
            removes_allocations: options.eliminate_allocations,
            root_size: editor.size(),
            largest_budget: NODE_BUDGET,
            trial_budget: TRIAL_BUDGET * if options.inlines_generously { GENEROUS_BUDGETS } else { 1 },
        }
    }

    pub fn could_inline_more(&self, graph: &Graph) -> bool {
        !self.is_generous && graph.loops().count() < MAX_GENEROUS_LOOPS && self.refused_calls >= MIN_REFUSED_CALLS
    }

    fn scaled(&self, budget: usize) -> usize {
        if self.is_generous { budget * GENEROUS_BUDGETS } else { budget }
    }

    /// The calls saved for each instruction added, roughly. A virtual call is judged by the method that it names.
    pub fn priority(&self, editor: &Editor, site: &CallSite) -> f64 {
        let call = Call::at(editor, site.node);
        let callee = &editor.vm.method(call.invoke.method);
        if self.hurries_trivial && (1..=TRIVIAL_SIZE).contains(&size(callee)) && site.receivers.is_none() {
            return f64::INFINITY;
        }
        let saved = site.frequency * (1.0 + narrowed_calls(editor, &call, callee));
        saved / (TRIVIAL_SIZE + if is_forced(callee) { 0 } else { size(callee) }) as f64
    }

    /// How many nodes the graph may have gained once this call is inlined.
    fn budget(&mut self, site: &CallSite, callee: &MethodInfo, narrowed: f64) -> usize {
        let budget =
            self.scaled(NODE_BUDGET).max(if narrowed >= MANY_NARROWED_CALLS { CONTEXT_NODE_BUDGET } else { 0 });
        self.largest_budget = self.largest_budget.max(budget);
        // Specialized calls come first in the queue, and would leave nothing of a large reserve to the accessors below them.
        let is_entitled =
            if self.is_generous { narrowed < MIN_NARROWED_CALLS } else { site.frequency >= LOOP_FREQUENCY };
        let has_reserve = size(callee) <= SMALL_SIZE && is_entitled;
        if has_reserve { self.largest_budget + self.scaled(RESERVED_NODES) } else { budget }
    }

    /// Why a direct call is to be inlined, or why not.
    pub fn decide(&mut self, editor: &Editor, site: &CallSite, call: &Call) -> Result<&'static str, &'static str> {
        let callee = editor.vm.method(call.invoke.method);
        refuse_if(callee.body.is_none(), "no bytecode")?;
        refuse_if(!self.is_enabled, "inlining is off")?;
        refuse_if(callee.inline_hint == InlineHint::ForbiddenByCommand, "disallowed by CompileCommand")?;
        refuse_if(callee.inline_hint == InlineHint::ForbiddenByAnnotation, "don't inline by annotation")?;
        let is_special =
            callee.is_trusted && super::intrinsics::must_be_called(&editor.vm.class(callee.holder).name, &callee);
        refuse_if(is_special, "the call itself is the effect")?;

        let callers: Vec<_> = editor.frames(call.state).map(|frame| frame.point.method).collect();
        let growth = editor.size().saturating_sub(self.root_size);
        refuse_if(growth + NODES_PER_INSTRUCTION * size(&callee) > FORCED_NODE_BUDGET, "the graph is too large")?;
        refuse_if(callers.len() > MAX_FORCED_DEPTH, "too deep")?;
        // The JDK's forced methods are shared by the links of a method-handle chain, which only looks like recursion.
        if callee.inline_hint == InlineHint::ForcedByAnnotation {
            return Ok("force inline by annotation");
        }
        let activations = callers.iter().filter(|&&caller| caller == call.invoke.method).count();
        // Each activation with narrowed calls has a context of its own, and their tree is finite.
        let narrowed = site.frequency * narrowed_calls(editor, call, &callee);
        let is_specialized = narrowed >= MIN_NARROWED_CALLS;
        let most_activations = MAX_RECURSION + usize::from(size(&callee) <= SMALL_SIZE);
        refuse_if(activations >= most_activations && !is_specialized, "recursive")?;
        if is_forced(&callee) {
            return Ok("force inline by CompileCommand");
        }
        let depth = callers.iter().filter(|&&caller| !is_forced(&editor.vm.method(caller))).count();
        refuse_if(depth > if is_specialized { 2 * MAX_DEPTH } else { MAX_DEPTH }, "too deep")?;
        if size(&callee) <= TRIVIAL_SIZE {
            return Ok("trivial");
        }
        // What is left of a chain of method handles should not depend on the budget, or it would call its own parts.
        if callee.is_trusted && size(&callee) <= MAX_GLUE_SIZE && is_forced(&editor.vm.method(callers[0])) {
            return Ok("a small part of a forced method");
        }
        let saved_calls = if is_specialized { narrowed.max(site.frequency) } else { site.frequency };
        let room = self.budget(site, &callee, narrowed).saturating_sub(growth) / NODES_PER_INSTRUCTION;
        // More of a recursion is only more copies of the same code.
        let is_in_recursion = activations > 0
            || (1..callers.len()).any(|index| {
                callers[index..].contains(&callers[index - 1]) && !is_forced(&editor.vm.method(callers[index - 1]))
            });
        let scale = if self.is_sparing {
            (1.0 + (growth as f64 / SPARING_NODES).powi(2)).recip()
        } else if self.is_generous && !is_in_recursion && editor.loops().count() < MAX_GENEROUS_LOOPS {
            GENEROUS_SIZES
        } else {
            1.0
        };
        let verdict = self.weigh_size(editor, call, saved_calls, scale, room);
        if verdict.is_err()
            && !is_in_recursion
            && size(&callee) as f64 <= MAX_EXPECTED_SHRINKAGE * GENEROUS_SIZES * SIZE_AT_UNIT_FREQUENCY
        {
            self.refused_calls += site.frequency;
        }
        verdict
    }

    /// `scale` applies to the size that the call is worth, and `room` is the instructions that may still be added.
    fn weigh_size(
        &mut self,
        editor: &Editor,
        call: &Call,
        saved_calls: f64,
        scale: f64,
        room: usize,
    ) -> Result<&'static str, &'static str> {
        let callee = editor.vm.method(call.invoke.method);
        let takes_new_object = call.arguments.iter().any(|&argument| is_new_object(editor, argument));
        let bonus = if takes_new_object && self.removes_allocations { NEW_OBJECT_BONUS } else { 1.0 };
        refuse_if(room <= TRIVIAL_SIZE, "the budget is spent")?;
        let limit = |bound_calls: f64| {
            let saved_calls = saved_calls * (1.0 + BOUND_CALL_WORTH * bound_calls.min(MAX_BOUND_CALLS));
            let wanted = (scale * bonus * SIZE_AT_UNIT_FREQUENCY * saved_calls.sqrt()).max(1.0);
            (wanted.recip().hypot((scale.max(1.0) * MAX_SIZE).recip()).recip()).min(room as f64)
        };
        // Optimization only shrinks a method, so one that fits as it is needs no trial.
        let instructions = size(&callee) as f64;
        if instructions <= limit(0.0) {
            return Ok("hot");
        }
        let may_gain = trial::passes_news(editor, call) && instructions <= limit(MAX_BOUND_CALLS);
        let may_shrink = limit(0.0) > TRIVIAL_SIZE as f64 && instructions <= MAX_EXPECTED_SHRINKAGE * limit(0.0);
        refuse_if(!may_gain && !may_shrink, "too large for how often it is called")?;
        refuse_if(size(&callee) > self.trial_budget, "the budget is spent")?;
        let trial = trial::explore(editor, call, 0, &mut self.trial_budget);
        refuse_if(trial.size as f64 > limit(trial.bound_calls), "too large for how often it is called")?;
        Ok(if trial.size as f64 > limit(0.0) { "its arguments bind calls" } else { "small after optimization" })
    }
}
