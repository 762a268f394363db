//! Which calls are worth inlining.

use super::replacement::Call;
use crate::edit::Editor;
use crate::interface::{InlineHint, MethodInfo, Options};
use crate::parse::CallSite;

/// A method of at most this many instructions is no larger than a call to it.
const TRIVIAL_SIZE: usize = 8;
/// The size that is inlined at a call which runs once for each entry of the compiled code. The limit grows with the
/// square root of the frequency, up to `MAX_SIZE`.
const SIZE_AT_UNIT_FREQUENCY: f64 = 150.0;
const MAX_SIZE: f64 = 400.0;
/// The nodes that inlining may add to those of the root method, and how many more that may be for methods that are
/// trivial or must be inlined.
const NODE_BUDGET: usize = 2500;
const FORCED_NODE_BUDGET: usize = 30_000;
const NODES_PER_INSTRUCTION: usize = 2;
const MAX_DEPTH: usize = 20;
const MAX_FORCED_DEPTH: usize = 100;
/// How many activations of one method a frame state may have.
const MAX_RECURSION: usize = 2;

/// The methods whose effect is that they are called.
const MUST_BE_CALLED: [(&str, &str); 5] = [
    ("java/lang/ref/Reference", "reachabilityFence"),
    ("java/lang/ref/Reference", "get0"),
    ("java/lang/ref/Reference", "refersTo0"),
    ("jdk/internal/reflect/Reflection", "getCallerClass"),
    ("java/lang/Thread", "ensureMaterializedForStackWalk"),
];

fn size(method: &MethodInfo) -> usize {
    method.body.as_ref().map_or(0, |body| body.instructions.len())
}

fn is_forced(method: &MethodInfo) -> bool {
    matches!(method.inline_hint, InlineHint::ForcedByAnnotation | InlineHint::ForcedByCommand)
}

/// The calls saved for each instruction added, roughly. A virtual call is judged by the method that it names.
pub(super) fn priority(site: &CallSite, callee: &MethodInfo) -> f64 {
    site.frequency / (TRIVIAL_SIZE + if is_forced(callee) { 0 } else { size(callee) }) as f64
}

pub(super) struct Policy {
    is_enabled: bool,
    root_size: usize,
}

impl Policy {
    pub fn new(editor: &Editor, options: &Options) -> Self {
        Self { is_enabled: options.inline, root_size: editor.size() }
    }

    /// Why a direct call is to be inlined, or why not.
    pub fn decide(&self, editor: &Editor, site: &CallSite, call: &Call) -> Result<&'static str, &'static str> {
        let callee = editor.vm.method(call.invoke.method);
        let refuse_if = |is_refused: bool, reason| if is_refused { Err(reason) } else { Ok(()) };
        refuse_if(callee.body.is_none(), "no bytecode")?;
        refuse_if(!self.is_enabled, "inlining is off")?;
        refuse_if(callee.inline_hint == InlineHint::ForbiddenByCommand, "disallowed by CompileCommand")?;
        refuse_if(callee.inline_hint == InlineHint::ForbiddenByAnnotation, "don't inline by annotation")?;
        let is_named =
            |&(class, name): &(&str, &str)| name == callee.name && class == editor.vm.class(callee.holder).name;
        refuse_if(callee.is_trusted && MUST_BE_CALLED.iter().any(is_named), "the call itself is the effect")?;

        let callers: Vec<_> = editor.frames(call.state).map(|frame| frame.point.method).collect();
        let growth = (editor.size() + NODES_PER_INSTRUCTION * size(&callee)).saturating_sub(self.root_size);
        refuse_if(growth > FORCED_NODE_BUDGET, "the graph is too large")?;
        refuse_if(callers.len() > MAX_FORCED_DEPTH, "too deep")?;
        // The JDK's forced methods are shared by the links of a method-handle chain, which only looks like recursion.
        if callee.inline_hint == InlineHint::ForcedByAnnotation {
            return Ok("force inline by annotation");
        }
        let activations = callers.iter().filter(|&&caller| caller == call.invoke.method).count();
        refuse_if(activations >= MAX_RECURSION, "recursive")?;
        if is_forced(&callee) {
            return Ok("force inline by CompileCommand");
        }
        let depth = callers.iter().filter(|&&caller| !is_forced(&editor.vm.method(caller))).count();
        refuse_if(depth > MAX_DEPTH, "too deep")?;
        if size(&callee) <= TRIVIAL_SIZE {
            return Ok("trivial");
        }
        let limit = MAX_SIZE.min(SIZE_AT_UNIT_FREQUENCY * site.frequency.sqrt());
        refuse_if(size(&callee) as f64 > limit, "too large for how often it is called")?;
        refuse_if(growth > NODE_BUDGET, "the budget is spent")?;
        Ok("hot")
    }
}
