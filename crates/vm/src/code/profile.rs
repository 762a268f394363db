//! The records that tier 0 fills in.

use super::class_records::ClassRecords;
use crate::class::Hub;
use crate::memory::metadata::Arena;
use crate::memory::window;
use crate::{Class, Method, Thread, vm};
use longship_abi::profile as layout;
use longship_classfile::{Body, Instruction, InvokeKind, Kind, Position};
use longship_codegen::baseline::ClassRecord;
use longship_compiler::interface::{ClassId, Layouts, Profile, SoleClasses, TrapReason, TypeProfile};
use once_cell::race::OnceBox;
use parking_lot::Mutex;
use rustc_hash::FxHashSet;
use smallvec::SmallVec;
use std::cmp::Reverse;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

type Rows = SmallVec<[(&'static Class, u32); layout::TYPE_ROW_COUNT as usize]>;

/// Gives a class its id in a compilation.
type Namer<'a> = &'a dyn Fn(&'static Class) -> ClassId;

/// The kind of record that an instruction has. The instruction alone decides it, so none is ever read as another kind.
#[derive(Copy, Clone)]
enum Record {
    Branch,
    Switch {
        cases: u32,
    },
    Call {
        has_receivers: bool,
    },
    TypeCheck,
    /// `aaload` or `aastore`. The type record of a stored value comes last.
    Element {
        has_layouts: bool,
        is_store: bool,
    },
}

impl Record {
    fn of(body: &Body, at: Position) -> Option<Self> {
        Some(match body[at] {
            Instruction::If(..) => Self::Branch,
            Instruction::Switch(index) => Self::Switch { cases: body.switches[index as usize].cases.len() as u32 },
            Instruction::Invoke { kind, .. } => {
                Self::Call { has_receivers: matches!(kind, InvokeKind::Virtual | InvokeKind::Interface) }
            }
            Instruction::CheckCast(_) | Instruction::InstanceOf(_) => Self::TypeCheck,
            Instruction::ArrayLoad(Kind::Reference) | Instruction::ArrayStore(Kind::Reference) => Self::Element {
                has_layouts: vm().flags.enable_preview,
                is_store: matches!(body[at], Instruction::ArrayStore(_)),
            },
            _ => return None,
        })
    }

    fn size(self) -> u32 {
        match self {
            Self::Branch => layout::BRANCH_SIZE,
            Self::Switch { cases } => (cases + 1) * layout::COUNT_SIZE,
            Self::Call { has_receivers } => layout::COUNT_SIZE + u32::from(has_receivers) * layout::TYPE_SIZE,
            Self::TypeCheck => layout::TYPE_SIZE,
            Self::Element { has_layouts, is_store } => {
                u32::from(has_layouts) * layout::LAYOUTS_SIZE + u32::from(is_store) * layout::TYPE_SIZE
            }
        }
    }

    /// Where in it the type record of the instruction's operand is.
    fn operand_types(self) -> Option<u32> {
        let has_one =
            matches!(self, Self::Call { has_receivers: true } | Self::TypeCheck | Self::Element { is_store: true, .. });
        has_one.then(|| self.size() - layout::TYPE_SIZE)
    }

    /// The same for all its type records.
    fn type_records(self) -> impl Iterator<Item = u32> {
        let has_layouts = matches!(self, Self::Element { has_layouts: true, .. });
        self.operand_types().into_iter().chain(has_layouts.then_some(layout::LAYOUTS_SPECIAL))
    }
}

/// One of the two counts that drive tiering.
#[derive(Copy, Clone)]
pub(crate) enum Counter {
    Invocations = layout::INVOCATIONS as isize,
    LoopIterations = layout::LOOP_ITERATIONS as isize,
}

/// Where the records lie in every profile of one method.
struct Layout {
    /// The offset of each position's record.
    records: Box<[u32]>,
    classes: Option<Box<ClassRecords>>,
}

impl Layout {
    fn class_records(&self, place: Option<Position>) -> (&[ClassRecord], &[u8]) {
        self.classes.as_ref().map(|classes| classes.at(place)).unwrap_or_default()
    }
}

/// Each pruned branch that is taken costs a compilation of the whole method. Once those add up to this many instructions, no branch
/// is pruned.
const RECOMPILED_INSTRUCTIONS: usize = 80_000;

/// One set of records for a method.
pub(crate) struct MethodProfile {
    words: &'static [AtomicU32],
    layout: Arc<Layout>,
    traps: OnceBox<Mutex<FxHashSet<(Position, TrapReason)>>>,
    /// The bits of an `f32`; see `VmView::narrowed_calls`.
    narrowed_calls: AtomicU32,
}

impl MethodProfile {
    pub(super) fn new(method: &Method, body: &Body) -> Self {
        let mut end = layout::HEADER_SIZE;
        let place = |at| {
            let start = end;
            end += Record::of(body, at).map_or(0, Record::size);
            start
        };
        let records = body.positions().map(place).collect();
        let layout = Arc::new(Layout { records, classes: ClassRecords::new(method, body, &mut end) });
        Self::empty(method.class().metadata().words(end as usize / size_of::<u32>()), layout)
    }

    /// An empty profile of the same method.
    pub(super) fn another(&self, arena: &Arena) -> Self {
        Self::empty(arena.words(self.words.len()), Arc::clone(&self.layout))
    }

    fn empty(words: &'static [AtomicU32], layout: Arc<Layout>) -> Self {
        Self { words, layout, traps: OnceBox::new(), narrowed_calls: AtomicU32::new(0) }
    }

    pub fn base(&self) -> u32 {
        window::offset_of(self.words)
    }

    pub fn record_offset(&self, at: Position) -> u32 {
        self.layout.records[at.index()]
    }

    pub fn class_records(&self, at: Option<Position>) -> &[ClassRecord] {
        self.layout.class_records(at).0
    }

    /// The class in a row or a class record, if there is just one. A profile keeps no class alive, so the thread must be running.
    fn class_at(&self, _running: &Thread, offset: u32) -> Option<&'static Class> {
        // SAFETY: a record holds the offsets of hubs, and loses those of dead classes before they are freed.
        Some(self.read(offset)).filter(|&hub| hub > layout::MANY_CLASSES).map(|hub| unsafe { Hub::at(hub) }.class())
    }

    /// Of a call's arguments, or else of the method's parameters.
    pub fn sole_classes(&self, thread: &Thread, at: Option<Position>, name: Namer<'_>) -> SoleClasses {
        let (records, indices) = self.layout.class_records(at);
        let arguments = records.iter().zip(indices).filter(|(record, _)| record.slot.is_some());
        arguments.filter_map(|(record, &index)| Some((index, name(self.class_at(thread, record.offset)?)))).collect()
    }

    pub(super) fn word(&self, offset: u32) -> &AtomicU32 {
        &self.words[offset as usize / size_of::<u32>()]
    }

    fn read(&self, offset: u32) -> u32 {
        self.word(offset).load(Relaxed)
    }

    pub fn count(&self, counter: Counter) -> u32 {
        self.read(counter as u32)
    }

    /// The calls and the loop iterations.
    pub fn events(&self) -> u32 {
        self.count(Counter::Invocations).saturating_add(self.count(Counter::LoopIterations))
    }

    /// How often the call at `at` is made for each entry of the method.
    pub(super) fn call_frequency(&self, at: Position) -> f32 {
        self.read(self.record_offset(at)) as f32 / self.count(Counter::Invocations).max(1) as f32
    }

    /// Of the virtual or interface call at `at`: the classes with their counts, and the count of all others.
    pub(super) fn receivers(&self, thread: &Thread, at: Position) -> (Rows, u32) {
        let record = self.record_offset(at) + layout::COUNT_SIZE;
        (self.rows(thread, record), self.read(record + layout::TYPE_OTHERS))
    }

    pub fn narrowed_calls(&self) -> f32 {
        f32::from_bits(self.narrowed_calls.load(Relaxed))
    }

    pub(super) fn set_narrowed_calls(&self, calls: f32) {
        self.narrowed_calls.store(calls.to_bits(), Relaxed);
    }

    /// Has tier 0 call the runtime after this many more events.
    pub fn notify_after(&self, counter: Counter, events: u32) {
        self.word(counter as u32 + layout::COUNTER_LIMIT).store(self.count(counter).saturating_add(events), Relaxed);
    }

    /// Those of a type record, the most frequent first.
    fn rows(&self, thread: &Thread, record: u32) -> Rows {
        let mut rows = Rows::new();
        for row in (0..layout::TYPE_ROW_COUNT).map(|row| record + layout::TYPE_ROWS + 8 * row) {
            let Some(class) = self.class_at(thread, row) else { continue };
            let count = self.read(row + layout::COUNT_SIZE);
            // Racing threads can put one class in two rows.
            match rows.iter_mut().find(|(seen, _)| *seen == class) {
                Some((_, total)) => *total = total.saturating_add(count),
                None => rows.push((class, count)),
            }
        }
        rows.sort_by_key(|&(_, count)| Reverse(count));
        rows
    }

    /// A type record, of whose classes only the `width` most frequent are told apart.
    fn types(&self, thread: &Thread, record: u32, width: usize, name: Namer<'_>) -> TypeProfile {
        let rows = self.rows(thread, record);
        let (told_apart, rest) = rows.split_at(width.min(rows.len()));
        let others = self.read(record + layout::TYPE_OTHERS);
        TypeProfile {
            null_seen: self.read(record + layout::TYPE_NULL_SEEN) != 0,
            classes: told_apart.iter().map(|&(class, count)| (name(class), count)).collect(),
            others: rest.iter().fold(others, |others, &(_, count)| others.saturating_add(count.max(1))),
        }
    }

    /// A copy of the instruction's record as it is now.
    pub fn snapshot(&self, thread: &Thread, body: &Body, at: Position, name: Namer<'_>) -> Option<Profile> {
        let record = self.record_offset(at);
        let count = |index: u32| self.read(record + index * layout::COUNT_SIZE);
        let (width, shows_casts) = (vm().flags.type_profile_width, vm().flags.type_profile_casts);
        let kind = Record::of(body, at)?;
        Some(match kind {
            Record::Branch => Profile::Branch {
                taken: self.read(record + layout::BRANCH_TAKEN),
                not_taken: self.read(record + layout::BRANCH_NOT_TAKEN),
            },
            Record::Switch { cases } => {
                Profile::Switch { cases: (0..cases).map(count).collect(), default: count(cases) }
            }
            Record::Call { has_receivers } => Profile::Call {
                count: count(0),
                receivers: has_receivers.then(|| self.types(thread, record + layout::COUNT_SIZE, width, name)),
                arguments: self.sole_classes(thread, Some(at), name),
                result: self
                    .class_records(Some(at))
                    .iter()
                    .find(|it| it.slot.is_none())
                    .and_then(|it| self.class_at(thread, it.offset))
                    .map(name),
            },
            Record::TypeCheck | Record::Element { .. } => Profile::TypeCheck(self.types(
                thread,
                record + kind.operand_types()?,
                if shows_casts { width } else { 0 },
                name,
            )),
        })
    }

    /// The arrays that an `aaload` or an `aastore` has met.
    pub fn layouts(&self, thread: &Thread, body: &Body, at: Position, name: Namer<'_>) -> Layouts {
        let record = self.record_offset(at);
        if !matches!(Record::of(body, at), Some(Record::Element { has_layouts: true, .. })) {
            return Layouts::default();
        }
        let TypeProfile { classes, others, .. } =
            self.types(thread, record + layout::LAYOUTS_SPECIAL, usize::MAX, name);
        Layouts { plain: self.read(record + layout::LAYOUTS_PLAIN), classes, others }
    }

    /// Lets the branches and classes that are counted from now on outweigh the earlier ones. What has been seen stays seen.
    pub fn age(&self, body: &Body) {
        const FACTOR: u32 = 64;
        let shrink = |offset: u32| self.word(offset).store(self.read(offset).div_ceil(FACTOR), Relaxed);
        let shrink_types = |record: u32| {
            shrink(record + layout::TYPE_OTHERS);
            (0..layout::TYPE_ROW_COUNT)
                .for_each(|row| shrink(record + layout::TYPE_ROWS + 8 * row + layout::COUNT_SIZE));
        };
        for (at, kind) in body.positions().filter_map(|at| Some((at, Record::of(body, at)?))) {
            let record = self.record_offset(at);
            match kind {
                Record::Branch | Record::Switch { .. } => {
                    (record..record + kind.size()).step_by(layout::COUNT_SIZE as usize).for_each(shrink)
                }
                Record::Element { has_layouts: true, .. } => shrink(record + layout::LAYOUTS_PLAIN),
                _ => {}
            }
            kind.type_records().for_each(|offset| shrink_types(record + offset));
        }
    }

    /// Takes the hubs that are about to be freed out of the records. The world must be stopped.
    pub fn forget_classes(&self, body: &Body, is_dead: impl Fn(u32) -> bool) {
        let forget = |offset| {
            let is_dead = self.read(offset) > layout::MANY_CLASSES && is_dead(self.read(offset));
            is_dead.then(|| self.word(offset).store(0, Relaxed)).is_some()
        };
        let type_records = |at| {
            Record::of(body, at).into_iter().flat_map(Record::type_records).map(move |it| self.record_offset(at) + it)
        };
        for record in body.positions().flat_map(type_records) {
            for row in
                (0..layout::TYPE_ROW_COUNT).map(|row| record + layout::TYPE_ROWS + 8 * row).filter(|&row| forget(row))
            {
                self.word(row + layout::COUNT_SIZE).store(0, Relaxed);
            }
        }
        self.layout.classes.iter().flat_map(|classes| classes.all()).for_each(|record| _ = forget(record.offset));
    }

    pub fn record_trap(&self, at: Position, reason: TrapReason) {
        self.traps.get_or_init(Box::default).lock().insert((at, reason));
    }

    pub fn traps(&self) -> Vec<(Position, TrapReason)> {
        self.traps.get().map(|traps| traps.lock().iter().copied().collect()).unwrap_or_default()
    }

    /// Past a limit every speculation counts as failed. An unresolved constant is no speculation: its trap must go on invalidating.
    pub fn has_trapped(&self, at: Position, reason: TrapReason) -> bool {
        let (traps, flags) = (self.traps.get().map(Mutex::lock), &vm().flags);
        let all = || traps.iter().flat_map(|traps| traps.iter());
        let count = || all().filter(|trap| trap.1 == reason).count();
        let is_past_limit = match reason {
            TrapReason::Unresolved => false,
            TrapReason::SpeculatedClass => count() >= flags.per_method_spec_trap_limit,
            TrapReason::Unreached if count() * self.layout.records.len() > RECOMPILED_INSTRUCTIONS => true,
            _ => all().count() >= flags.per_method_trap_limit,
        };
        is_past_limit || traps.as_ref().is_some_and(|traps| traps.contains(&(at, reason)))
    }
}
