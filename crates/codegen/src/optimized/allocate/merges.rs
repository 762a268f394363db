//! What the registers hold where paths meet, and the moves on the edges that lead there.

use super::assignment::{Destination, Held, Move, Moves, Walk};
use super::problem::ValueId;
use super::registers::{Register, RegisterSet};
use crate::machine::BlockId;
use smallvec::SmallVec;

/// A use within this many steps is taken to find its value still in a register, and a further one less and less so.
const HORIZON: f32 = 32.0;
/// A loop is walked again if the moves on its back edges run this often, relative to its entries.
const COSTLY_SHARE: f32 = 1.0;

/// A value that is to be in a register at the start of a merge.
struct Candidate {
    value: ValueId,
    distance: f32,
    is_stored: bool,
    /// Its register on the likeliest edge on which it has one, after the rank of that edge.
    found: Option<(usize, Register)>,
}

impl Walk<'_> {
    /// Fills the registers for the start of a merge, by what they hold on these edges.
    pub fn merge(&mut self, id: BlockId, mut edges: SmallVec<[BlockId; 4]>) {
        let blocks = &self.problem.blocks;
        edges.sort_by(|&a, &b| blocks[b].frequency.total_cmp(&blocks[a].frequency));
        let mut candidates: Vec<_> =
            blocks[id].live_in.iter().filter_map(|&live| self.candidate(id, &edges, live)).collect();
        candidates.sort_by(|a, b| a.distance.total_cmp(&b.distance));
        let mut room = self.problem.allocatable.map(RegisterSet::len);
        candidates.retain(|candidate| {
            let room = &mut room[usize::from(self.problem.value(candidate.value).is_float)];
            room.checked_sub(1).map(|left| *room = left).is_some()
        });
        // A value that lives on beside the phi that it is passed to keeps its register.
        candidates.sort_by_key(|it| {
            (it.found.map_or(usize::MAX, |(rank, _)| rank), self.problem.parameter_index(it.value, id).is_some())
        });
        let take = |walk: &mut Self, candidate: &Candidate, register| {
            walk.put(candidate.value, register);
            walk.settle(candidate.value, register);
            let state = walk.state_mut(candidate.value);
            (state.next_use, state.is_stored) = (Some(candidate.distance), candidate.is_stored);
        };
        candidates.retain(|candidate| {
            let found = candidate.found.filter(|&(_, register)| !self.occupied.contains(register));
            found.map(|(_, register)| take(self, candidate, register)).is_none()
        });
        for candidate in &candidates {
            let free = self.problem.class_of(candidate.value) - self.occupied;
            let register = self.choose(candidate.value, free, RegisterSet::NONE, true).expect("the candidates fit");
            take(self, candidate, register);
        }
    }

    fn held_at_exit(&self, block: BlockId, value: ValueId) -> impl Iterator<Item = &Held> + Clone {
        self.blocks[block].exit.iter().filter(move |held| held.value == value)
    }

    /// Keeping a value costs a reload on each edge that lacks it. Dropping it costs one at its next use, and perhaps a store.
    fn candidate(&self, id: BlockId, edges: &[BlockId], (value, distance): (ValueId, f32)) -> Option<Candidate> {
        let (mut present, mut absent, mut unstored, mut found) = (0.0, 0.0, 0.0, None);
        for (rank, &edge) in edges.iter().enumerate() {
            let frequency = self.problem.blocks[edge].frequency;
            match self.held_at_exit(edge, self.problem.before_edge(value, edge, id)).next() {
                Some(held) => {
                    present += frequency;
                    unstored += if held.is_stored { 0.0 } else { frequency };
                    found = found.or(Some((rank, held.register)));
                }
                None => absent += frequency,
            }
        }
        let is_phi = self.problem.parameter_index(value, id).is_some();
        let store = if is_phi {
            // A phi that a call will evict anyway saves its own store by arriving in its slot.
            if self.is_free_to_evict(value, false) { unstored - (present + absent) } else { unstored }
        } else if self.is_free_to_evict(value, unstored == 0.0) {
            0.0
        } else {
            let at_definition = self.problem.definition_frequency(value);
            (at_definition.min(unstored) - at_definition.min(absent)).max(0.0)
        };
        let reload = (present + absent) * (HORIZON / distance).min(1.0);
        let is_kept = found.is_some() && absent <= reload + store;
        is_kept.then_some(Candidate { value, distance, is_stored: !is_phi && unstored == 0.0, found })
    }

    /// What must be moved at the end of `from` for the merge `id`.
    fn edge_moves(&self, from: BlockId, id: BlockId) -> SmallVec<[Move; 2]> {
        let mut moves = SmallVec::new();
        for &(wanted, _) in &self.problem.blocks[id].live_in {
            let (value, is_phi) =
                (self.problem.before_edge(wanted, from, id), self.problem.parameter_index(wanted, id).is_some());
            let (mut places, target) =
                (self.held_at_exit(from, value), self.blocks[id].entry.iter().find(|held| held.value == wanted));
            let (from, is_stored) =
                places.clone().next().map_or((None, true), |held| (Some(held.register), held.is_stored));
            if let Some(target) = target.filter(|target| !places.any(|held| held.register == target.register)) {
                moves.push(Move { value, from, to: Destination::Register(target.register), is_stored });
            }
            if target.is_none_or(|target| target.is_stored) && (!is_stored || is_phi && value != wanted) {
                moves.push(Move { value, from, to: Destination::Slot(wanted), is_stored });
            }
        }
        moves
    }

    /// Whether the loop would gain from starting with what it ends with.
    pub fn has_costly_back_edges(&self, header: BlockId) -> bool {
        let (mut entries, mut cost) = (0.0, 0.0);
        for &from in &self.problem.blocks[header].predecessors {
            let frequency = self.problem.blocks[from].frequency;
            if from < header {
                entries += frequency;
                continue;
            }
            let is_reloaded = |held: &&Held| {
                let is_live = self.problem.blocks[header].live_in.iter().any(|&(value, _)| value == held.value);
                is_live && self.blocks[header].entry.iter().all(|other| other.value != held.value)
            };
            cost += frequency
                * (self.edge_moves(from, header).len() + self.blocks[from].exit.iter().filter(is_reloaded).count())
                    as f32;
        }
        let frequency = self.problem.blocks[header].frequency;
        cost > COSTLY_SHARE * entries && frequency > 2.0 * entries
    }

    pub fn connect_edges(&mut self) {
        for id in (0..self.blocks.len()).filter(|&id| self.problem.is_merge(id)) {
            for &from in &self.problem.blocks[id].predecessors {
                assert!(self.problem.blocks[from].successors.len() == 1, "no edge is critical");
                let moves = self.edge_moves(from, id);
                let busy =
                    self.blocks[from].exit.iter().chain(&self.blocks[id].entry).map(|held| held.register).collect();
                let jump = self.problem.blocks[from].steps.end - 1;
                self.blocks[from].moves.extend((!moves.is_empty()).then_some(Moves { step: jump, moves, busy }));
            }
        }
    }
}
