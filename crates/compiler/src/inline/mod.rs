//! Incremental inlining. Calls wait in the graph and are taken best first, with the rules applied after each, so what
//! one inlined method reveals binds the next call.

mod binding;
mod concatenation;
mod dispatch;
mod intrinsics;
mod policy;
mod queue;
mod replacement;
mod trial;
mod unread_traces;

pub(crate) use intrinsics::begin_with_intrinsic;
pub use intrinsics::{optional_kernels_of, unmatched_intrinsics};
pub(crate) use unread_traces::Recordings;

use crate::edit::Editor;
use crate::findings::Findings;
use crate::interface::{Bailout, Dispatch, Options, RemarkSubject};
use crate::ir::NodeId;
use crate::parse::{self, CallSite, Scope};
use crate::{escape, opt};
use policy::Policy;
use queue::Queue;
use replacement::Call;

/// How often the calls that wait get another chance after loads have been forwarded.
const MAX_ROUNDS: u32 = 8;
/// Other phases run for the sake of calls that wait if those are made this often, for each entry.
const MIN_WAITING_CALLS: f64 = 1.0;

pub(crate) fn inline_calls(
    editor: &mut Editor,
    findings: &mut Findings,
    options: &Options,
    calls: Vec<CallSite>,
) -> Result<(), Bailout> {
    let policy = Policy::new(editor, options);
    let mut inliner = Inliner {
        editor,
        findings,
        options,
        policy,
        queue: Queue::default(),
        fresh: Vec::new(),
        parked: Vec::new(),
        may_wait: true,
        has_optimized: false,
    };
    inliner.enqueue(calls);
    for _ in 0..MAX_ROUNDS {
        inliner.drain()?;
        if !inliner.wake_parked() && !inliner.wake_by_optimizing() {
            break;
        }
    }
    inliner.may_wait = false;
    inliner.wake_parked();
    inliner.drain()?;
    findings.could_inline_more = inliner.policy.could_inline_more(inliner.editor);
    editor.forget_expectations();
    Ok(())
}

/// What a call is set aside for.
#[derive(Copy, Clone, PartialEq, Eq)]
enum Wait {
    /// The next round, after which it is dealt with in any case.
    Round,
    /// Its callee to become known.
    Callee,
    /// Its arguments to become known well enough for an intrinsic.
    Arguments,
    /// The other calls between a builder's `new` and its `toString` to be inlined.
    Concatenation,
}

struct Inliner<'i, 'a> {
    editor: &'i mut Editor<'a>,
    findings: &'i mut Findings,
    options: &'i Options,
    policy: Policy,
    queue: Queue,
    /// The calls that the current visit has queued.
    fresh: Vec<NodeId>,
    parked: Vec<(CallSite, Wait)>,
    may_wait: bool,
    has_optimized: bool,
}

impl Inliner<'_, '_> {
    fn enqueue(&mut self, calls: impl IntoIterator<Item = CallSite>) {
        for site in calls {
            if self.editor.is_removed(site.node) {
                continue;
            }
            let priority = match self.options.stress.incremental_inlining {
                true => self.editor.instruments.below(1 << 20) as f64,
                false => self.policy.priority(self.editor, &site),
            };
            self.fresh.push(site.node);
            self.queue.push(site, priority);
        }
    }

    fn drain(&mut self) -> Result<(), Bailout> {
        while let Some(site) = self.queue.pop(self.editor) {
            if self.may_wait && self.options.stress.incremental_inlining && self.editor.instruments.below(4) == 0 {
                self.parked.push((site, Wait::Round));
                continue;
            }
            let is_in_vector_api = self.editor.has_vector_api && self.is_in_vector_api(&site);
            self.fresh.clear();
            self.visit(site);
            if is_in_vector_api {
                self.queue.hurry(self.fresh.iter().copied());
            }
            opt::simplify(self.editor);
            self.editor.check_budget()?;
        }
        Ok(())
    }

    /// That API takes many small steps from an operator and a species to the constants that its intrinsics need. Taken depth first and in
    /// their order, each finds what the ones before it have computed, and no call on a dead path is looked at.
    fn is_in_vector_api(&self, site: &CallSite) -> bool {
        let call = Call::at(self.editor, site.node);
        let callers = self.editor.frames(call.state).map(|frame| frame.point.method);
        callers.chain([call.invoke.method]).any(|method| intrinsics::is_of_vector_api(self.editor.vm, method))
    }

    fn visit(&mut self, site: CallSite) {
        let call = Call::at(self.editor, site.node);
        let (callee, subject) = (self.editor.vm.method(call.invoke.method), RemarkSubject::Inline(call.invoke.method));
        self.editor.work_for(site.node);
        if binding::is_linker(self.editor.vm, call.invoke.method) {
            self.bind_linker(site, &call);
        } else if call.invoke.dispatch != Dispatch::Direct || site.receiver_check.is_some() {
            self.bind_by_receiver(site, &call);
        } else if !self.editor.instruments.has_fuel() {
            self.findings.remark(self.editor, call.state, subject, false, "out of fuel");
        } else if self.may_wait
            && !site.has_waited
            && self.options.fuses_concatenations
            && concatenation::prepare(self.editor, &call)
        {
            self.parked.push((site, Wait::Concatenation));
        } else if let Some(intrinsic) = self.intrinsic(&site) {
            self.findings.remark(
                self.editor,
                call.state,
                RemarkSubject::Intrinsic(call.invoke.method),
                true,
                "intrinsic",
            );
            self.editor.burn_fuel("an intrinsic");
            intrinsic.expand(self.editor, &call);
        } else if self.may_wait && callee.is_trusted && callee.body.is_none() {
            self.parked.push((site, Wait::Arguments));
        } else {
            let verdict = self.policy.decide(self.editor, &site, &call);
            let (Ok(reason) | Err(reason)) = verdict;
            self.findings.remark(self.editor, call.state, subject, verdict.is_ok(), reason);
            if verdict.is_ok() {
                self.editor.burn_fuel("inlining");
                self.inline(&site, &call);
            }
        }
    }

    fn intrinsic(&self, site: &CallSite) -> Option<intrinsics::Intrinsic> {
        let call = Call::at(self.editor, site.node);
        intrinsics::recognize(self.editor, site.can_reexecute, &call, &self.options.disabled_intrinsics, !self.may_wait)
    }

    fn inline(&mut self, site: &CallSite, call: &Call) {
        let scope = Scope {
            method: call.invoke.method,
            context: call.callee_context(self.editor),
            caller: Some(call.state),
            on_exception: call.invoke.on_exception,
            frequency: site.frequency,
        };
        let calls = call.replace(self.editor, |builder, exits| {
            parse::parse_inlined(builder, self.findings, exits, &scope, &call.arguments);
        });
        self.enqueue(calls);
    }

    /// Whether some parked call waits for a value that is read from a new object.
    fn has_hope(&self) -> bool {
        let is_hopeful = |(site, wait): &(CallSite, Wait)| {
            let call = Call::at(self.editor, site.node);
            match wait {
                Wait::Arguments => call.arguments.iter().any(|&it| binding::may_become_known(self.editor, it)),
                Wait::Round | Wait::Callee => binding::may_be_bound_later(self.editor, &call),
                Wait::Concatenation => false,
            }
        };
        self.may_wait && self.parked.iter().filter(|(site, _)| !self.editor.is_removed(site.node)).any(is_hopeful)
    }

    /// Runs the phases that can reveal a receiver's class, once, if frequent calls wait for one that comes out of a merge.
    fn wake_by_optimizing(&mut self) -> bool {
        let editor = &mut *self.editor;
        let may_be_revealed = |(site, wait): &&(CallSite, Wait)| {
            *wait == Wait::Callee && !editor.is_removed(site.node) && binding::has_merged_selector(editor, site.node)
        };
        let waiting: f64 = self.parked.iter().filter(may_be_revealed).map(|(site, _)| site.frequency).sum();
        if waiting < MIN_WAITING_CALLS
            || self.options.inlines_sparingly
            || std::mem::replace(&mut self.has_optimized, true)
        {
            return false;
        }
        let phases: [fn(&mut Editor); 4] = [
            |editor| _ = opt::forward_loads(editor, false),
            |editor| _ = opt::eliminate_dominated_tests(editor),
            |editor| _ = opt::split_branches(editor),
            opt::propagate_constants,
        ];
        for phase in phases {
            editor.remove_unused_cycles();
            phase(editor);
            opt::simplify(editor);
        }
        self.wake_parked()
    }

    /// Queues the calls whose wait is over, and tells whether there is more to do.
    fn wake_parked(&mut self) -> bool {
        for (site, _) in self.parked.iter().filter(|(_, wait)| *wait == Wait::Concatenation) {
            concatenation::fuse(self.editor, self.findings, site.node);
        }
        opt::simplify(self.editor);
        if self.has_hope() {
            opt::forward_loads(self.editor, false);
            opt::simplify(self.editor);
        }
        // Unlike forwarding, this follows an object's fields past calls and merges.
        if self.has_hope() && escape::analyze_escapes(self.editor, self.findings, self.options) {
            opt::simplify(self.editor);
        }
        for (site, wait) in std::mem::take(&mut self.parked) {
            let is_over = || match wait {
                Wait::Round | Wait::Concatenation => true,
                Wait::Callee => binding::is_known(self.editor, site.node),
                Wait::Arguments => !self.may_wait || self.intrinsic(&site).is_some(),
            };
            if self.editor.is_removed(site.node) || is_over() {
                self.enqueue([CallSite { has_waited: true, ..site }]);
            } else {
                self.parked.push((site, wait));
            }
        }
        !self.queue.is_empty()
    }
}
