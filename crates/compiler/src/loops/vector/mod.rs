//! The vector main loop. Each lane does one iteration.
//!
//! The body is first translated into a [`Program`], which says nothing of how many lanes there are. Whatever it cannot
//! express keeps the loop scalar. A branch becomes a mask. A lane that would leave the loop ends the vector code before any
//! effect of that vector, and the scalar loop does those iterations again.

mod accesses;
mod alignment;
mod costs;
mod dependences;
mod emit;
mod interleaving;
mod masks;
mod program;
mod reductions;
mod rerolling;
mod streams;
mod translate;
mod values;

use super::Obstacle;
use super::body::{Decisions, Loop};
use super::bounds::Bound;
use super::promotion::PromotedStores;
use crate::edit::Editor;
use crate::interface::LoopOptions;
use crate::ir::Lane;
use dependences::Separation;
use program::Program;
use streams::Form;
use translate::Translator;

/// The most operations in a body that is looked at.
const MAX_SIZE: usize = 200;
/// The most vectors that one trip of the main loop does.
const MAX_UNROLL: u32 = 4;
/// Vectors must save this share of the scalar loop's cost.
const MIN_SAVING: f64 = 0.2;
/// Where lanes must be sorted or gathered they must save more, as fewer units of the processor can do that.
const MIN_SAVING_IF_SORTED: f64 = 0.35;
/// A shorter reduction is done sooner by scalar code than the lanes of its vector are joined.
const MIN_REDUCED_TRIPS: f64 = 13.0;

pub(super) struct Vectorization {
    program: Program,
    promoted: PromotedStores,
    separations: Vec<Separation>,
    /// The lanes of a full vector.
    lanes: u32,
    unroll: u32,
    /// Whether each access is made for all the vectors of a trip before the next.
    is_joint: bool,
    /// Those of a shorter one for what is left, if there is such a loop.
    tail_lanes: Option<u32>,
    aligned_stream: Option<usize>,
    trips: f64,
}

impl Vectorization {
    pub fn plan(
        editor: &mut Editor,
        body: &Loop,
        decided: &Decisions,
        trips: f64,
        options: &LoopOptions,
    ) -> Result<Self, Obstacle> {
        let vectors = editor.target.vectors.filter(|_| options.vectorizes).ok_or("vectors are switched off")?;
        let size = Some(body.size(editor, decided)).filter(|&size| size <= MAX_SIZE).ok_or("it is too large")?;
        let promoted = PromotedStores::of(editor, body, decided);
        let vector_bytes = editor.target.vector_bytes;

        // Narrow lanes do more at once, but changing between widths costs too.
        let mut best: Option<(f64, u32, Program)> = None;
        for floor in [Lane::I32, Lane::I16, Lane::I8] {
            let program = Translator::new(editor, body, decided, vectors, floor).translate(&promoted)?;
            let lanes = vector_bytes / program.widest_lane();
            let cost = f64::from(program.cost(lanes) * program.group) / f64::from(lanes.max(1));
            let has_narrow_lanes = program.narrowest_access() < 4;
            if program.fits(lanes) && best.as_ref().is_none_or(|(least, ..)| cost < *least) {
                best = Some((cost, lanes, program));
            }
            if !has_narrow_lanes {
                break;
            }
        }
        let (cost, mut lanes, program) = best.ok_or("vectors are too short for its types")?;
        let saving =
            if program.streams.iter().all(|it| it.form == Form::Adjacent) { MIN_SAVING } else { MIN_SAVING_IF_SORTED };
        if cost > (1.0 - saving) * costs::of_scalar_iteration(editor, body, decided, size) {
            return Err("vectors would cost more than they save".into());
        }
        let elements = trips * f64::from(program.group);
        if !program.reductions.is_empty() && trips < MIN_REDUCED_TRIPS && program.group == 1 {
            return Err("it goes round too few times to pay for joining the lanes".into());
        }
        while lanes > 4 && elements < f64::from(lanes) && program.fits(lanes / 2) {
            lanes /= 2;
        }
        let mut separations = dependences::separations(editor, body, &program, &mut lanes)?;

        let most = (elements / f64::from(4 * lanes)) as u32;
        let most =
            most.min((2 * options.unroll_limit) as u32 / program.cost(lanes).max(1)).min(options.max_unroll as u32);
        let unroll =
            if program.exit.is_some() && !program.only_searches() { 1 } else { 1 << most.clamp(1, MAX_UNROLL).ilog2() };
        let joint = dependences::joint_separations(editor, body, &program, lanes, unroll);
        let is_joint = joint.map(|wider| separations = wider).is_some();
        let tail_lanes = [lanes / 4, lanes / 2].into_iter().find(|&tail| tail >= 4 && program.fits(tail));
        let tail_lanes = tail_lanes.filter(|_| program.exit.is_none() && elements < f64::from(32 * lanes));
        let aligned_stream = alignment::choose(&program, lanes, trips);
        Ok(Self { program, promoted, separations, lanes, unroll, is_joint, tail_lanes, aligned_stream, trips })
    }

    pub fn description(&self) -> &'static str {
        match (&self.program.exit, self.separations.is_empty()) {
            (Some(_), _) => "it tests for its early exit a vector at a time",
            (None, true) => "its iterations are independent",
            (None, false) => "its iterations are independent unless its arrays overlap, which is tested",
        }
    }

    /// What keeps the lanes that the scalar loop might not have run within their arrays.
    pub fn bounds(&self) -> impl Iterator<Item = Bound> {
        self.program.bounds.iter().copied()
    }

    /// The fewest iterations that it takes, and those of its longest trip.
    pub fn iterations_per_trip(&self) -> (u32, u32) {
        let least = self.tail_lanes.unwrap_or(self.lanes) + self.aligned_stream.map_or(0, |_| self.lanes - 1);
        (least / self.program.group, self.lanes * self.unroll / self.program.group)
    }

    /// Whether it may leave many iterations to the scalar loop although the loop's own checks hold.
    pub fn may_decline(&self) -> bool {
        !self.separations.is_empty() || !self.program.bounds.is_empty()
    }
}
