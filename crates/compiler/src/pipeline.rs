//! The phases, in order.

use crate::edit::{Builder, Editor};
use crate::findings::Findings;
use crate::instruments::Instruments;
use crate::interface::{Bailout, Diagnostics, Options, Request, VmView};
use crate::ir::Op;
use crate::{
    Phase, Scheduled, Target, escape, inline, loops, lower, opt, parse, schedule, snapshot, values, vectors, verify,
};
use std::time::Instant;

/// How often loads and tests are optimized in turn, while each gives the other more to do.
const MAX_SCALAR_ROUNDS: usize = 3;
/// How often escape analysis runs, while what folds after it keeps more from escaping.
const MAX_ESCAPE_ROUNDS: usize = 5;
/// How often loops are peeled, unswitched or unrolled, while what folds after that offers more.
const MAX_SHAPING_ROUNDS: usize = 3;
/// Under `Stress::bailout`, a compilation gives up after about one phase in this many.
const PHASES_PER_FORCED_BAILOUT: usize = 100;

/// Compiles a method that has bytecode up to the point where a back end takes over.
pub fn optimize(vm: &dyn VmView, request: &Request, target: &Target) -> Result<Scheduled, Bailout> {
    let options = &request.options;
    let mut editor = Editor::new(vm, *target);
    let mut findings = Findings::new(options);
    editor.instruments = Instruments::new(options);
    editor.has_values = options.has_values;
    editor.is_debuggable = options.is_debuggable;
    editor.has_vector_api = options.has_vector_api;
    editor.defers_flat_fields = options.eliminate_allocations && options.may_defer_allocations;
    editor.has_window_base = options.has_window_base;
    editor.limits = (options.node_limit, options.memory_limit);
    let mut pipeline = Pipeline { editor, options, diagnostics: Diagnostics::default(), fruitless: Vec::new() };

    let prologue = |builder: &mut Builder, arguments: &[_], state| {
        inline::begin_with_intrinsic(builder, options, arguments, state)
    };
    let (calls, parameters) = pipeline.run(Phase::Parsing, |editor| {
        parse::parse_root(editor, &mut findings, request.method, request.entry, prologue)
    })?;
    assert!(!options.panics, "CICrashAt asks for this panic");
    pipeline.run(Phase::Inlining, |editor| inline::inline_calls(editor, &mut findings, options, calls))??;
    if pipeline.editor.has_identityless() && options.eliminate_allocations && options.may_defer_allocations {
        pipeline.run_optional(Phase::ValueCalls, values::scalarize_calls)?;
    }
    if !options.inlines_sparingly {
        pipeline.run_optional(Phase::CallEffects, opt::summarize_calls)?;
    }
    if pipeline.editor.has_irreducible_loops || pipeline.has_loops() {
        pipeline.run_optional(Phase::LoopNesting, loops::separate_nests)?;
        if options.has_vector_api {
            pipeline.run_optional(Phase::LoopSpecies, loops::speculate_on_species)?;
        }
        pipeline.run_optional(Phase::ConstantPropagation, opt::propagate_constants)?;
    }
    pipeline.optimize_scalars(&mut findings)?;
    if options.eliminate_allocations {
        pipeline.drop_unread_traces(&mut findings)?;
        pipeline.run_optional(Phase::UnreadArrays, opt::remove_unread_arrays)?;
    }
    pipeline.run_optional(Phase::CaseValues, opt::compute_case_values)?;
    pipeline.optimize_loops(&mut findings)?;
    findings.remark_on_allocations(&pipeline.editor, options);
    pipeline.run_optional(Phase::RangeCheckWidening, |editor| opt::widen_range_checks(editor, &mut findings))?;
    pipeline.run_optional(Phase::SharedDivisions, opt::share_divisions)?;
    pipeline.run_optional(Phase::StoreElimination, opt::eliminate_stores)?;
    if options.loops.vectorizes {
        pipeline.run_optional(Phase::StatementGroups, vectors::vectorize_statement_groups)?;
    }
    pipeline.run_optional(Phase::StoreMerging, opt::merge_adjacent_stores)?;
    pipeline.run_optional(Phase::Fences, opt::weaken_fences)?;
    pipeline.run_optional(Phase::Selects, opt::convert_diamonds)?;
    if options.has_values && options.loops.vectorizes {
        pipeline.run_optional(Phase::ValueLanes, values::compute_in_lanes)?;
    }
    pipeline.run_optional(Phase::PollRemoval, |editor| opt::remove_needless_polls(editor, options.keeps_entry_poll))?;
    if options.may_defer_allocations {
        pipeline.run_optional(Phase::AllocationJoining, opt::join_allocations)?;
    }
    pipeline.run(Phase::ControlExpansion, lower::expand_control)?;
    pipeline.run(Phase::ValueExpansion, lower::expand_values)?;

    let Pipeline { mut editor, mut diagnostics, .. } = pipeline;
    let assumptions = std::mem::take(&mut editor.assumptions);
    let mut instruments = editor.instruments.clone();
    let started = Instant::now();
    let mut graph = editor.into_graph();
    let one_sided_fences = schedule::one_sided_fences(&graph);
    let blocks = schedule::schedule(&mut graph, &mut instruments, options.verify);
    diagnostics.phase_times.push((Phase::Scheduling.name(), started.elapsed()));
    diagnostics
        .snapshots
        .extend(options.collect_snapshots.then(|| snapshot::take(&graph, vm, Phase::Scheduling.name(), &blocks)));
    let Findings { remarks, parsed_bytes, could_inline_more, .. } = findings;
    let Instruments { fuel_used, last_rewrite, .. } = instruments;
    let diagnostics = Diagnostics {
        wants_origins: options.collect_snapshots || options.collect_remarks,
        parsed_bytes,
        could_inline_more,
        fuel_used,
        last_rewrite,
        ..diagnostics
    };
    let scheduled = Scheduled { graph, blocks, parameters, one_sided_fences, assumptions, remarks, diagnostics };
    if options.verify {
        verify::verify_schedule(&scheduled);
    }
    Ok(scheduled)
}

struct Pipeline<'a> {
    editor: Editor<'a>,
    options: &'a Options,
    diagnostics: Diagnostics,
    /// The latest runs of phases, each with a variant and the revision of the graph that it started on.
    fruitless: Vec<(Phase, bool, u64)>,
}

impl Pipeline<'_> {
    /// Runs a phase, and leaves the graph with no rule to apply and no node that is not needed.
    fn run<T>(&mut self, phase: Phase, body: impl FnOnce(&mut Editor) -> T) -> Result<T, Bailout> {
        let name = phase.name();
        let editor = &mut self.editor;
        let started = Instant::now();
        let result = body(editor);
        editor.check_budget()?;
        while editor.has_work() {
            opt::simplify(editor);
            editor.remove_unused_cycles();
        }
        self.diagnostics.phase_times.push((name, started.elapsed()));
        if self.options.collect_snapshots {
            self.diagnostics.snapshots.push(snapshot::take(editor, editor.vm, name, &[]));
        }
        if self.options.verify {
            verify::verify_graph(editor, editor.vm, name);
            verify::verify_fixed_point(editor, name);
        }
        if self.options.stress.bailout && editor.instruments.below(PHASES_PER_FORCED_BAILOUT) == 0 {
            return Err(Bailout(Bailout::FORCED.into()));
        }
        Ok(result)
    }

    fn expand_value_comparisons(&mut self) -> Result<(), Bailout> {
        if self.options.has_values && values::has_known_comparison(&self.editor) {
            self.run_optional(Phase::ValueComparisons, values::expand_known_comparisons)?;
        }
        Ok(())
    }

    fn has_loops(&self) -> bool {
        self.editor.loops().next().is_some()
    }

    fn remove_allocations(&mut self, findings: &mut Findings) -> Result<(), Bailout> {
        let options = self.options;
        self.expand_value_comparisons()?;
        for _ in 0..MAX_ESCAPE_ROUNDS {
            if !options.eliminate_allocations || self.editor.find_all(Op::makes_object).is_empty() {
                break;
            }
            self.run_scalar_round(findings, false)?;
            self.expand_value_comparisons()?;
            if !self.run_optional(Phase::EscapeAnalysis, |editor| escape::analyze_escapes(editor, findings, options))? {
                break;
            }
        }
        self.expand_value_comparisons()
    }

    fn optimize_scalars(&mut self, findings: &mut Findings) -> Result<(), Bailout> {
        self.remove_allocations(findings)?;
        if self.options.has_values && !self.editor.deferred_accesses().is_empty() {
            self.run(Phase::FlatFields, values::expand_flat_fields)?;
            self.remove_allocations(findings)?;
        }
        if self.options.eliminate_locks {
            self.run_optional(Phase::LockMerging, opt::merge_locks)?;
        }
        for _ in 0..MAX_SCALAR_ROUNDS {
            if !self.run_scalar_round(findings, true)? {
                break;
            }
        }
        Ok(())
    }

    fn drop_unread_traces(&mut self, findings: &mut Findings) -> Result<(), Bailout> {
        let Some(recordings) = inline::Recordings::find(&self.editor) else { return Ok(()) };
        let (with_traces, snapshots) = ((self.editor.clone(), findings.clone()), self.diagnostics.snapshots.len());
        self.run_optional(Phase::UnreadTraces, |editor| recordings.remove(editor))?;
        self.optimize_scalars(findings)?;
        if !recordings.were_unread(&self.editor) {
            (self.editor, *findings) = with_traces;
            self.diagnostics.snapshots.truncate(snapshots);
            self.fruitless.clear();
        }
        Ok(())
    }

    fn optimize_loops(&mut self, findings: &mut Findings) -> Result<(), Bailout> {
        if self.editor.has_irreducible_loops || !self.has_loops() {
            return Ok(());
        }
        let options = &self.options.loops;
        let mut shaper = loops::Shaper::new(options);
        for _ in 0..MAX_SHAPING_ROUNDS {
            if !self.run_optional(Phase::LoopShaping, |editor| shaper.run(editor, findings))? {
                break;
            }
            self.optimize_scalars(findings)?;
        }
        let has_predicated = options.predicates
            && self.run_optional(Phase::LoopPredication, |editor| loops::predicate(editor, findings))?;
        if self.run_optional(Phase::LoopSplitting, |editor| loops::split(editor, findings, options))? || has_predicated
        {
            self.run_optional(Phase::DominatedTests, opt::eliminate_dominated_tests)?;
            self.run(Phase::AssertionExpansion, |editor| loops::expand_assertions(editor, options))?;
        }
        Ok(())
    }

    /// Tells whether anything has changed.
    fn run_scalar_round(&mut self, findings: &mut Findings, through_regions: bool) -> Result<bool, Bailout> {
        let has_forwarded = self.run_unless_fruitless(Phase::LoadForwarding, through_regions, |editor| {
            opt::forward_loads(editor, through_regions)
        })?;
        let has_hoisted = self.run_unless_fruitless(Phase::InvariantGuards, false, |editor| {
            opt::hoist_invariant_guards(editor, findings)
        })?;
        let has_decided = self.run_unless_fruitless(Phase::DominatedTests, false, opt::eliminate_dominated_tests)?;
        Ok(self.run_unless_fruitless(Phase::SplitBranches, false, opt::split_branches)?
            || has_forwarded
            || has_hoisted
            || has_decided)
    }

    fn run_unless_fruitless(
        &mut self,
        phase: Phase,
        variant: bool,
        body: impl FnOnce(&mut Editor) -> bool,
    ) -> Result<bool, Bailout> {
        let attempt = (phase, variant, self.editor.revision());
        if self.fruitless.contains(&attempt) {
            return Ok(false);
        }
        self.fruitless.retain(|&(.., revision)| revision == attempt.2);
        self.fruitless.push(attempt);
        self.run_optional(phase, body)
    }

    /// A phase that is left out counts as one that has found nothing to do.
    fn run_optional<T: Default>(&mut self, phase: Phase, body: impl FnOnce(&mut Editor) -> T) -> Result<T, Bailout> {
        debug_assert!(phase.is_optional());
        if self.options.disabled_phases.iter().any(|disabled| disabled == phase.name()) {
            Ok(T::default())
        } else {
            self.run(phase, body)
        }
    }
}
