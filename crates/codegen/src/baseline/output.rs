//! What the VM must know about a method's tier-0 code.

use longship_abi::{Site, SiteState};
use longship_classfile::{Body, Instruction, Position};

const SLOT_SIZE: u32 = 8;

/// A tier-0 frame. Upwards from the stack pointer: stack arguments for callees, the locals, the expression stack, the
/// method's lock and the profile base. So the slots are in the order that on-stack replacement takes them in.
#[derive(Copy, Clone, Debug)]
pub struct FrameLayout {
    first_slot: u32,
    locals: u32,
    slots: u32,
    /// Up to the return address.
    pub size: u32,
}

impl FrameLayout {
    pub(super) fn new(body: &Body, argument_registers: usize, is_linked: bool) -> Self {
        let arguments = |instruction: &Instruction| match *instruction {
            Instruction::Invoke { argument_slots, .. } => u32::from(argument_slots),
            _ => 0,
        };
        // One more for an appendix. No call has fewer registers for its arguments than if all were integers.
        let most_arguments = body.instructions.iter().map(arguments).max().unwrap_or(0) + 1;
        let first_slot = most_arguments.saturating_sub(argument_registers as u32) * SLOT_SIZE;
        let slots = u32::from(body.max_locals) + u32::from(body.max_stack);
        // With the return address, a multiple of 16.
        let size = (first_slot + (slots + 2 + u32::from(is_linked)) * SLOT_SIZE) | SLOT_SIZE;
        Self { first_slot, locals: body.max_locals.into(), slots, size }
    }

    /// The offset of a JVM slot, counting the locals and then the expression stack.
    pub fn slot(&self, index: u32) -> u32 {
        self.first_slot + index * SLOT_SIZE
    }

    /// The offset of a slot of the expression stack.
    pub fn operand(&self, index: u32) -> u32 {
        self.slot(self.locals + index)
    }

    /// The offset of the object that a synchronized method has locked.
    pub fn lock(&self) -> u32 {
        self.slot(self.slots)
    }

    /// The offset of an argument in the caller's frame, past the return address.
    pub(super) fn stack_parameter(&self, index: u32) -> u32 {
        self.size + (1 + index) * SLOT_SIZE
    }

    pub fn profile_base(&self) -> u32 {
        self.slot(self.slots + 1)
    }
}

/// How to go on in a frame that is about to execute an instruction.
#[derive(Copy, Clone, Debug)]
#[repr(C, packed(2))]
pub struct Resumption {
    pub offset: u32,
    /// The widths in slots of the values that the code expects in registers, the deeper first; 0 where there is none.
    cached: [u8; 2],
}

impl Resumption {
    /// The slots whose values must also be in registers, the deeper first, when the stack ends below the slot `end`.
    pub fn cached_slots(&self, end: usize) -> impl Iterator<Item = usize> {
        let [first, second] = self.cached.map(usize::from);
        [(first, end - second - first), (second, end - second)]
            .into_iter()
            .filter(|&(width, _)| width > 0)
            .map(|(_, slot)| slot)
    }
}

/// The tables of one method's code. All offsets are from the code's start.
pub struct BaselineCode {
    pub frame: FrameLayout,
    /// Where a frame that holds only its parameters goes on.
    pub entry_poll: u32,
    /// By position, and so by offset too.
    positions: Vec<Resumption>,
    /// By return offset, and so by position too.
    sites: Vec<(u32, Site)>,
    /// For each of the body's handlers.
    handlers: Box<[u32]>,
}

impl BaselineCode {
    pub(super) fn new(frame: FrameLayout, positions: usize) -> Self {
        Self {
            frame,
            entry_poll: 0,
            positions: Vec::with_capacity(positions),
            sites: Vec::new(),
            handlers: Box::default(),
        }
    }

    pub(super) fn add_position(&mut self, offset: u32, cached: [u8; 2]) {
        self.positions.push(Resumption { offset, cached });
    }

    pub(super) fn add_site(&mut self, return_offset: u32, site: Site) {
        self.sites.push((return_offset, site));
    }

    pub(super) fn finish(mut self, labels: &[u32], body: &Body) -> Self {
        self.handlers = body.handlers.iter().map(|handler| labels[handler.target.index()]).collect();
        self.sites.shrink_to_fit();
        self
    }

    /// The instruction whose code has the byte before this offset. The prologue counts as the first one's.
    pub fn position_before(&self, offset: u32) -> Position {
        if offset <= self.positions[0].offset { Position(0) } else { self.site(offset).position }
    }

    /// The site with this return offset. Any other offset just inside or at the end of an instruction's code stands for
    /// that instruction throwing, so faults and the calls that throw need no entries.
    pub fn site(&self, return_offset: u32) -> Site {
        match self.sites.binary_search_by_key(&return_offset, |&(offset, _)| offset) {
            Ok(index) => self.sites[index].1,
            Err(_) => {
                let following = self.positions.partition_point(|position| position.offset < return_offset);
                Site { position: Position(following as u32 - 1), state: SiteState::Throwing }
            }
        }
    }

    /// A return offset that stands for the instruction at `position` throwing.
    pub fn throwing_offset(&self, position: Position) -> u32 {
        self.positions[position.index()].offset + 1
    }

    /// The return offset of the first site at `position` in this state.
    pub fn return_offset(&self, position: Position, state: SiteState) -> u32 {
        let from_position = &self.sites[self.sites.partition_point(|(_, site)| site.position < position)..];
        let found =
            from_position.iter().find(|(_, site)| site.state == state).filter(|(_, site)| site.position == position);
        found.expect("the instruction makes such a call").0
    }

    pub fn resumption(&self, position: Position) -> Resumption {
        self.positions[position.index()]
    }

    /// Where the body's handler with this index starts. It finds the exception in the first slot of the stack.
    pub fn handler(&self, index: usize) -> u32 {
        self.handlers[index]
    }
}
