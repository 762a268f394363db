//! Order, dominators and loops of any flow graph, be it of bytecode or of nodes.

use smallvec::SmallVec;

/// The blocks that a block leads to, or comes from.
pub(crate) type Edges = SmallVec<[usize; 2]>;

/// The reachable blocks of a flow graph, numbered in reverse postorder.
#[derive(Debug)]
pub(crate) struct Flow {
    pub successors: Vec<Edges>,
    pub predecessors: Vec<Edges>,
    /// The entry is its own.
    pub dominator: Vec<usize>,
    /// The header of the innermost natural loop that each block belongs to; a header belongs to its own.
    pub loop_header: Vec<Option<usize>>,
    /// The same, but for a header that of the next loop out.
    pub outer_loop: Vec<Option<usize>>,
    pub is_irreducible: bool,
    /// The positions of each block's subtree in a preorder of the dominator tree.
    subtree: Vec<std::ops::Range<usize>>,
}

impl Flow {
    /// Explores the graph from `entry`, and returns it with what each number stands for. Where the order is free, an
    /// earlier successor comes first.
    pub fn explore<K: Copy + Eq + std::hash::Hash>(
        entry: K,
        expected_blocks: usize,
        mut successors_of: impl FnMut(K) -> SmallVec<[K; 2]>,
    ) -> (Self, Vec<K>) {
        let mut numbers = rustc_hash::FxHashMap::with_capacity_and_hasher(expected_blocks, Default::default());
        numbers.insert(entry, 0u32);
        let mut postorder = Vec::with_capacity(expected_blocks);
        let mut open = |key| {
            let successors = successors_of(key);
            (key, successors.len(), successors)
        };
        let mut stack = vec![open(entry)];
        while let Some((key, unvisited, successors)) = stack.last_mut() {
            if let Some(index) = unvisited.checked_sub(1) {
                *unvisited = index;
                let successor = successors[index];
                if numbers.insert(successor, 0).is_none() {
                    stack.push(open(successor));
                }
            } else {
                postorder.push((*key, std::mem::take(successors)));
                stack.pop();
            }
        }
        postorder.reverse();
        numbers.extend(postorder.iter().enumerate().map(|(number, (key, _))| (*key, number as u32)));
        let successors = postorder.iter().map(|(_, keys)| keys.iter().map(|key| numbers[key] as usize).collect());
        (Self::new(successors.collect()), postorder.into_iter().map(|(key, _)| key).collect())
    }

    fn new(successors: Vec<Edges>) -> Self {
        let count = successors.len();
        let mut predecessors = vec![Edges::new(); count];
        for (block, successors) in successors.iter().enumerate() {
            successors.iter().for_each(|&successor| predecessors[successor].push(block));
        }
        let mut flow = Self {
            successors,
            predecessors,
            dominator: vec![0; count],
            loop_header: vec![None; count],
            outer_loop: vec![None; count],
            is_irreducible: false,
            subtree: Vec::new(),
        };
        // Back edges do not matter to dominance, so one pass over the forward edges is enough for a reducible graph.
        flow.refine_dominators(false);
        flow.is_irreducible =
            flow.blocks().any(|block| flow.retreating_edges(block).any(|source| !flow.dominates(block, source)));
        while flow.is_irreducible && flow.refine_dominators(true) {}
        flow.find_loops();
        flow
    }

    pub fn blocks(&self) -> std::ops::Range<usize> {
        0..self.successors.len()
    }

    /// The predecessors that do not come before the block.
    pub fn retreating_edges(&self, block: usize) -> impl Iterator<Item = usize> {
        self.predecessors[block].iter().copied().filter(move |&source| source >= block)
    }

    /// Tells whether any dominator changed.
    fn refine_dominators(&mut self, with_retreating_edges: bool) -> bool {
        let mut changed = false;
        for block in self.blocks().skip(1) {
            let sources = self.predecessors[block].iter().copied().filter(|&it| with_retreating_edges || it < block);
            let common = sources.rev().reduce(|mut a, mut b| {
                while a != b {
                    (a, b) = (self.dominator[a.max(b)], a.min(b));
                }
                a
            });
            let common = common.expect("a block was reached from an earlier one");
            changed |= std::mem::replace(&mut self.dominator[block], common) != common;
        }
        let mut sizes = vec![1; self.dominator.len()];
        self.blocks().skip(1).rev().for_each(|block| sizes[self.dominator[block]] += sizes[block]);
        self.subtree = vec![0..1; sizes.len()];
        for block in self.blocks().skip(1) {
            // Until all its children are placed, the end of a range is where the next one goes.
            let parent = &mut self.subtree[self.dominator[block]];
            let start = parent.end;
            parent.end += sizes[block];
            self.subtree[block] = start..start + 1;
        }
        changed
    }

    /// Inner loops come later in the order, so going backwards finds them first.
    fn find_loops(&mut self) {
        // The outermost loop found so far around each block, by links that are shortened as they are followed.
        let mut enclosing: Vec<usize> = self.blocks().collect();
        for header in self.blocks().rev() {
            let mut pending: Vec<_> = self.retreating_edges(header).filter(|&it| self.dominates(header, it)).collect();
            if !pending.is_empty() {
                self.loop_header[header] = Some(header);
            }
            while let Some(mut block) = pending.pop() {
                while enclosing[block] != block {
                    enclosing[block] = enclosing[enclosing[block]];
                    block = enclosing[block];
                }
                if block != header {
                    enclosing[block] = header;
                    self.outer_loop[block] = Some(header);
                    self.loop_header[block].get_or_insert(header);
                    pending.extend_from_slice(&self.predecessors[block]);
                }
            }
        }
    }

    /// Every block dominates itself.
    pub fn dominates(&self, a: usize, b: usize) -> bool {
        self.subtree[a].contains(&self.subtree[b].start)
    }

    /// The nearest block that dominates both.
    pub fn common_dominator(&self, mut a: usize, b: usize) -> usize {
        while !self.dominates(a, b) {
            a = self.dominator[a];
        }
        a
    }

    /// The blocks in a preorder of the dominator tree.
    pub fn dominator_preorder(&self) -> Vec<usize> {
        let mut order = vec![0; self.subtree.len()];
        self.blocks().for_each(|block| order[self.subtree[block].start] = block);
        order
    }

    pub fn is_loop_header(&self, block: usize) -> bool {
        self.loop_header[block] == Some(block)
    }

    /// The headers of the loops that a block belongs to, innermost first.
    pub fn loops_around(&self, block: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(self.loop_header[block], |&header| self.outer_loop[header])
    }

    /// A reverse postorder in which each natural loop is contiguous.
    pub fn loop_order(&self) -> Vec<usize> {
        let mut members = vec![Vec::new(); self.successors.len()];
        let mut pending = Vec::new();
        for block in self.blocks().rev() {
            self.outer_loop[block].map_or(&mut pending, |header| &mut members[header]).push(block);
        }
        let mut order = Vec::with_capacity(members.len());
        while let Some(block) = pending.pop() {
            order.push(block);
            pending.append(&mut members[block]);
        }
        order
    }
}
