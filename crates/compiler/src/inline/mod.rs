//! Incremental inlining. Calls wait in the graph and are taken best first, with the rules applied after each, so what
//! one inlined method reveals binds the next call.

mod binding;
mod intrinsics;
mod policy;
mod replacement;

use crate::edit::Editor;
use crate::findings::Findings;
use crate::interface::{Bailout, Dispatch, Options, RemarkSubject};
use crate::opt;
use crate::parse::{self, CallSite, Scope};
use policy::Policy;
use replacement::Call;
use std::collections::BinaryHeap;

/// How often the calls that cannot be bound yet get another chance after the memory and the tests have been optimized.
const MAX_ROUNDS: u32 = 8;

pub(crate) fn inline_calls(
    editor: &mut Editor,
    findings: &mut Findings,
    options: &Options,
    calls: Vec<CallSite>,
) -> Result<(), Bailout> {
    let policy = Policy::new(editor, options);
    let mut inliner =
        Inliner { editor, findings, policy, queue: BinaryHeap::new(), unbound: Vec::new(), may_wait: true };
    inliner.enqueue(calls, false);
    for round in 1.. {
        inliner.may_wait = round < MAX_ROUNDS;
        while let Some(candidate) = inliner.queue.pop() {
            if !inliner.editor.is_removed(candidate.site.node) {
                inliner.visit(candidate.site, candidate.has_waited);
                opt::simplify(inliner.editor);
                inliner.editor.check_budget()?;
            }
        }
        if !inliner.may_wait || !inliner.retry_unbound() {
            break;
        }
    }
    Ok(())
}

struct Candidate {
    /// The bits of a positive number, which are ordered as it is.
    priority: u64,
    site: CallSite,
    has_waited: bool,
}

impl Ord for Candidate {
    /// Of equally good calls the older comes first.
    fn cmp(&self, other: &Self) -> std::cmp::Ordering {
        self.priority.cmp(&other.priority).then(other.site.node.cmp(&self.site.node))
    }
}

impl PartialOrd for Candidate {
    fn partial_cmp(&self, other: &Self) -> Option<std::cmp::Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Candidate {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Candidate {}

struct Inliner<'i, 'a> {
    editor: &'i mut Editor<'a>,
    findings: &'i mut Findings,
    policy: Policy,
    queue: BinaryHeap<Candidate>,
    /// The calls whose callee is unknown, each with whether its profile is still to be tried.
    unbound: Vec<(CallSite, bool)>,
    may_wait: bool,
}

impl Inliner<'_, '_> {
    fn enqueue(&mut self, calls: Vec<CallSite>, has_waited: bool) {
        for site in calls.into_iter().filter(|site| !self.editor.is_removed(site.node)) {
            let callee = self.editor.vm.method(Call::at(self.editor, site.node).invoke.method);
            self.queue.push(Candidate { priority: policy::priority(&site, &callee).to_bits(), site, has_waited });
        }
    }

    fn visit(&mut self, site: CallSite, has_waited: bool) {
        let call = Call::at(self.editor, site.node);
        self.editor.work_for(site.node);
        if binding::is_linker(self.editor.vm, call.invoke.method) {
            self.bind_linker(site, &call);
        } else if call.invoke.dispatch != Dispatch::Direct || site.receiver_check.is_some() {
            self.bind_by_receiver(site, &call, has_waited);
        } else if !self.editor.instruments.has_fuel() {
            self.findings.remark(
                self.editor,
                call.state,
                RemarkSubject::Inline(call.invoke.method),
                false,
                "out of fuel",
            );
        } else if intrinsics::expand(self.editor, &site, &call) {
            self.editor.burn_fuel("an intrinsic");
            let subject = RemarkSubject::Intrinsic(call.invoke.method);
            self.findings.remark(self.editor, call.state, subject, true, "intrinsic");
        } else {
            let verdict = self.policy.decide(self.editor, &site, &call);
            let (Ok(reason) | Err(reason)) = verdict;
            self.findings.remark(
                self.editor,
                call.state,
                RemarkSubject::Inline(call.invoke.method),
                verdict.is_ok(),
                reason,
            );
            if verdict.is_ok() {
                self.editor.burn_fuel("inlining");
                self.inline(&site, &call);
            }
        }
    }

    fn inline(&mut self, site: &CallSite, call: &Call) {
        let (method, caller) = (call.invoke.method, self.editor.frame(call.state).point);
        let scope = Scope {
            method,
            context: self.editor.vm.context(method, Some((caller.context, caller.position))),
            caller: Some(call.state),
            on_exception: call.invoke.on_exception,
            frequency: site.frequency,
        };
        let calls = call.replace(self.editor, |builder, exits| {
            parse::parse_inlined(builder, self.findings, exits, &scope, &call.arguments);
        });
        self.enqueue(calls, false);
    }

    /// Tells whether there is more to do.
    fn retry_unbound(&mut self) -> bool {
        self.unbound.retain(|(site, _)| !self.editor.is_removed(site.node));
        if self.unbound.iter().any(|(site, _)| binding::may_become_known(self.editor, site.node)) {
            opt::forward_loads(self.editor);
            opt::simplify(self.editor);
        }
        let unbound =
            std::mem::take(&mut self.unbound).into_iter().filter(|(site, _)| !self.editor.is_removed(site.node));
        let (ready, rest): (Vec<_>, _) =
            unbound.partition(|(site, is_waiting)| *is_waiting || binding::is_known(self.editor, site.node));
        self.unbound = rest;
        self.enqueue(ready.into_iter().map(|(site, _)| site).collect(), true);
        !self.queue.is_empty()
    }
}
