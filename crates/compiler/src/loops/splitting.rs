//! Splits a loop's iterations between a pre loop, a main loop and the loop itself, which becomes the post loop.
//!
//! ```text
//! while (a conditional check would fail) body            // the pre loop, if there are such checks
//! while (all checks hold) {                              // the strip loop
//!     count = the iterations for which they go on holding, at most a strip
//!     the main loop, unrolled or vectorized, runs most of those without checks and without a poll
//!     if (it did not run a whole strip) break
//!     poll
//! }
//! the loop, with all its checks
//! ```

use super::assertions::assert;
use super::body::{Decisions, Loop, Values, is_assertion};
use super::bounds::{Bound, Check, unsigned_min};
use super::copying::{Copying, Indices};
use super::exits::{Boundary, Exits};
use super::shaping::before;
use super::unrolling::Unrolling;
use super::vector::Vectorization;
use super::{Obstacle, visit_loops};
use crate::edit::{Builder, Editor, Test};
use crate::edit::{OpenLoop, Paths};
use crate::findings::Findings;
use crate::interface::{LoopOptimization, LoopOptions};
use crate::ir::{BinaryOp, Condition, InternalOp, NodeId, Op, Probability, Repr};
use crate::rules::{Verdict, simplify_test};

/// A loop that goes round less often, for each entry or for each call, is not worth the tests and the code.
const MIN_TRIPS: f64 = 4.5;
const MIN_FREQUENCY: f64 = 2.0;
/// Nor is one that does fewer operations for each entry.
const MIN_WORK: f64 = 30.0;
/// A branch within the body is taken for a check if it goes one way this often.
const MIN_BIAS: f64 = 0.9;
/// A check is left out only if this share of the iterations make it.
const MIN_SHARE: f64 = 0.02;
const MAX_STRIP_LENGTH: usize = 1 << 14;
const LIKELY: f64 = 0.99;

pub(crate) fn split(editor: &mut Editor, findings: &mut Findings, options: &LoopOptions) -> bool {
    visit_loops(editor, "splitting a loop", |editor, body| {
        let plan = Plan::new(editor, findings, body, options);
        plan.map(|plan| plan.carry_out(editor, body, options)).is_some()
    })
}

enum MainLoop {
    Scalar(Unrolling),
    Vector(Box<Vectorization>),
}

struct Plan {
    checks: Vec<Check>,
    decided: Decisions,
    /// Those of the checks, and those that the main loop adds.
    bounds: Vec<Bound>,
    main: MainLoop,
    /// Present if the body is to be copied.
    boundary: Option<Boundary>,
    has_pre_loop: bool,
}

impl Plan {
    fn new(editor: &mut Editor, findings: &mut Findings, body: &Loop, options: &LoopOptions) -> Option<Self> {
        let mut remark = |editor: &Editor, optimization, outcome| body.remark(editor, findings, optimization, outcome);
        let (checks, trips) = checks_of(editor, body, options)
            .inspect_err(|&why| remark(editor, LoopOptimization::Vectorization, Err(why)))
            .ok()?;
        let decided: Decisions = checks.iter().map(|check| (check.branch, check.side)).collect();
        let mut bounds: Vec<_> = checks.iter().flat_map(|check| check.bounds.clone()).collect();
        let values = body.entry_values(editor);
        let mut conditional = checks
            .iter()
            .filter(|check| !check.is_unconditional(body) || !check.leaves(editor, body))
            .collect::<Vec<_>>()
            .into_iter();
        let may_fail_at_first = conditional.any(|check| {
            let test = check.bounds[0].test_at(editor, body, &values);
            check.bounds[0].moves() && !matches!(simplify_test(editor, test), Verdict::Known(true))
        });

        let vectorization = Vectorization::plan(editor, body, &decided, trips, options);
        remark(
            editor,
            LoopOptimization::Vectorization,
            vectorization.as_ref().map(Vectorization::description).map_err(|why| *why),
        );
        let boundary = (may_fail_at_first || vectorization.is_err()).then(|| Boundary::of(editor, body)).flatten();
        let main = match vectorization {
            Ok(vectorization) => {
                bounds.extend(vectorization.bounds());
                MainLoop::Vector(Box::new(vectorization))
            }
            Err(_) => {
                let unrolling = Unrolling::plan(editor, body, &decided, trips, options);
                let unrolling =
                    unrolling.and_then(|it| boundary.as_ref().map(|_| it).ok_or("too much depends on it".into()));
                remark(
                    editor,
                    LoopOptimization::Unrolling,
                    unrolling
                        .as_ref()
                        .map(|_| "its main loop has no poll and no check of a counter")
                        .map_err(|why| *why),
                );
                MainLoop::Scalar(unrolling.ok()?)
            }
        };
        let mut seen = Vec::new();
        bounds.retain(|bound| {
            !seen.contains(bound) && {
                seen.push(*bound);
                true
            }
        });
        Some(Self { checks, decided, bounds, main, has_pre_loop: may_fail_at_first && boundary.is_some(), boundary })
    }

    fn carry_out(mut self, editor: &mut Editor, body: &Loop, options: &LoopOptions) {
        // Then the main loop stops only where the post loop is about to end.
        let ends_loop =
            |check: &Check| check.is_unconditional(body) && check.leaves(editor, body) && check.bounds.len() == 1;
        let is_post_loop_short = self.checks.iter().all(ends_loop)
            && self.bounds.iter().all(|bound| bound.is_exact(editor) || !bound.moves())
            && !matches!(&self.main, MainLoop::Vector(vectorization) if vectorization.may_decline());
        let exits = self.boundary.take().map_or_else(Exits::default, |boundary| boundary.close(editor, body));
        let mut values = body.entry_values(editor);
        before(editor, body, |builder| {
            if self.has_pre_loop {
                values = self.pre_loop(builder, body, &exits, &values);
            }
            self.strip_loop(builder, body, &exits, &values, options)
        });
        if is_post_loop_short {
            editor.bypass(body.poll);
        }
    }

    fn pre_loop(&self, builder: &mut Builder, body: &Loop, exits: &Exits, values: &[NodeId]) -> Values {
        let (pre, mut not_yet) = (OpenLoop::begin(builder, values, &body.phis), Paths::default());
        poll(builder, body, &pre.phis);
        for bound in self.checks.iter().map(|check| check.bounds[0]).filter(Bound::moves) {
            let test = bound.test_at(builder, body, &pre.phis);
            not_yet.require(builder, test, 0.9, &[]);
        }
        let ready = builder.place;
        not_yet.merge(builder);
        let copying = Copying { body, exits, decided: &Decisions::default(), omitted: &[body.poll] };
        let next = copying.iteration(builder, &pre.phis, &mut Indices::default());
        pre.repeat(builder, &next);
        builder.place = ready;
        pre.phis
    }

    fn strip_loop(
        &self,
        builder: &mut Builder,
        body: &Loop,
        exits: &Exits,
        values: &[NodeId],
        options: &LoopOptions,
    ) -> Values {
        let (least, width) = match &self.main {
            MainLoop::Scalar(unrolling) => (unrolling.copies, unrolling.copies),
            MainLoop::Vector(vectorization) => vectorization.iterations_per_trip(),
        };
        let trips = Some(options.strip_length).filter(|&trips| trips > 0).unwrap_or(usize::MAX).min(MAX_STRIP_LENGTH);
        let strip_length = i64::from(width) * trips as i64;

        let fits_one_strip = body.most_trips(builder).is_some_and(|most| most <= strip_length as u64);
        let strip = (!fits_one_strip).then(|| OpenLoop::begin(builder, values, &body.phis));
        let (values, mut to_post) = (strip.as_ref().map_or(values, |strip| &strip.phis), Paths::default());
        for bound in &self.bounds {
            bound
                .conditions(builder, body, values)
                .into_iter()
                .for_each(|test| to_post.require(builder, test, LIKELY, values));
        }
        let mut last = builder.long(strip_length - 1);
        for bound in &self.bounds {
            last = bound.last_iteration(builder, body, values).map_or(last, |own| unsigned_min(builder, own, last));
        }
        let count = builder.binary_by(BinaryOp::Add, last, 1);
        let is_enough = builder.compare_with(Condition::GreaterOrEqual, count, least.into());
        to_post.require(builder, is_enough, 0.9, values);
        self.assert_checks(builder, body, values, last);

        let (next, done) = match &self.main {
            MainLoop::Scalar(unrolling) => {
                (unrolling.build(builder, body, (exits, &self.decided), values, count), count)
            }
            MainLoop::Vector(vectorization) => {
                vectorization.build(builder, (body, &self.decided), values, count, &mut to_post)
            }
        };
        if let Some(strip) = &strip {
            let is_whole_strip = builder.compare_with(Condition::Equal, done, strip_length);
            to_post.require(builder, is_whole_strip, 10.0 * Probability::RARE, &next);
            poll(builder, body, &next);
            strip.repeat(builder, &next);
        } else {
            to_post.add(builder.place, &next);
        }
        to_post.merge(builder)
    }

    /// Asserts what the main loop leaves out, for its first and its last iteration.
    fn assert_checks(&self, builder: &mut Builder, body: &Loop, values: &[NodeId], last: NodeId) {
        let mut bounds: Vec<_> = self.checks.iter().map(|check| check.bounds[0]).collect();
        for node in body.fixed_nodes().filter(|&node| is_assertion(builder, node)).collect::<Vec<_>>() {
            if let (Op::Internal(InternalOp::Assert(condition)), &[left, right]) =
                (builder.op(node), builder.operands(node))
            {
                // Otherwise the last iteration may be one that the loop does not get to.
                let is_reached = body.open_exits(builder, &self.decided).is_empty();
                bounds.extend(
                    Bound::all_for(builder, body, condition, [left, right]).filter(|_| is_reached).map(|all| all[0]),
                );
            }
        }
        let last_values = body.advanced(builder, values, last);
        for bound in bounds.iter().filter(|bound| bound.moves()) {
            for values in [values, &last_values] {
                let test: Test = bound.test_at(builder, body, values);
                assert(builder, test);
            }
        }
    }
}

fn poll(builder: &mut Builder, body: &Loop, values: &[NodeId]) {
    let state = body.state_at(builder, values).expect("the plan has made sure of it");
    builder.append(Op::Poll, Repr::None, &[], Some(state));
}

/// The checks that a main loop can leave out, and the iterations that are expected.
fn checks_of(editor: &mut Editor, body: &Loop, options: &LoopOptions) -> Result<(Vec<Check>, f64), Obstacle> {
    if !body.is_innermost {
        return Err("it has another loop in it".into());
    }
    if body.trips() < MIN_TRIPS || body.frequency() < MIN_FREQUENCY {
        return Err("it goes round too few times".into());
    }
    let mut checks = Check::of_exits(editor, body);
    let ending = Check::ending(editor, body, &checks).ok_or("no counter decides when it ends")?.clone();
    body.state_at(editor, &body.phis).ok_or("its state is computed from its counters")?;
    if options.eliminates_range_checks {
        let is_likely = |&side: &NodeId| editor.successor_edge(side).is_some_and(|(_, it)| it.value() >= MIN_BIAS);
        let within = body
            .block_ends()
            .filter(|&end| matches!(editor.op(end), Op::If(_)) && body.staying_side(editor, end).is_none());
        let sides: Vec<_> = within.flat_map(|branch| editor.successors(branch)).filter(is_likely).collect();
        checks.extend(sides.into_iter().filter_map(|side| Check::of(editor, body, side)));
        // A check on a rare path would end the main loop for the sake of iterations that do not make it.
        checks.retain(|check| {
            check.is_unconditional(body)
                || body.frequencies[body.cfg.block(check.branch)] >= MIN_SHARE * body.frequency()
        });
    } else {
        checks = vec![ending];
    }
    let trips = body.most_trips(editor).map_or(body.trips(), |most| body.trips().min(most as f64));
    if trips < MIN_TRIPS || trips * (body.size(editor, &Decisions::default()) as f64) < MIN_WORK {
        Err("it goes round too few times".into())
    } else {
        Ok((checks, trips))
    }
}
