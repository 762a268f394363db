//! The records that tier 0 fills in.

use super::class_records::ClassRecords;
use crate::memory::metadata::{Arena, low_address};
use crate::{Method, vm};
use longship_abi::profile as layout;
use longship_classfile::{Body, Instruction, InvokeKind, Position};
use longship_codegen::baseline::ClassRecord;
use longship_compiler::interface::{ClassId, Profile, SoleClasses, TrapReason, TypeProfile};
use parking_lot::Mutex;
use rustc_hash::FxHashSet;
use std::cmp::Reverse;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

/// The kind of record that an instruction has. The instruction alone decides it, so none is ever read as another kind.
#[derive(Copy, Clone)]
enum Record {
    Branch,
    Switch { cases: u32 },
    Call { has_receivers: bool },
    TypeCheck,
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
            Instruction::ArrayStore(longship_classfile::Kind::Reference) => Self::TypeCheck,
            _ => return None,
        })
    }

    fn size(self) -> u32 {
        match self {
            Self::Branch => layout::BRANCH_SIZE,
            Self::Switch { cases } => (cases + 1) * layout::COUNT_SIZE,
            Self::Call { has_receivers } => layout::COUNT_SIZE + u32::from(has_receivers) * layout::TYPE_SIZE,
            Self::TypeCheck => layout::TYPE_SIZE,
        }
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
    classes: ClassRecords,
}

/// One set of records for a method.
pub(crate) struct MethodProfile {
    words: &'static [AtomicU32],
    layout: Arc<Layout>,
    traps: Mutex<FxHashSet<(Position, TrapReason)>>,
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
        Self::empty(method.address(), method.class().metadata().words(end as usize / size_of::<u32>()), layout)
    }

    /// An empty profile of the same method.
    pub(super) fn another(&self, arena: &Arena) -> Self {
        Self::empty(self.read(layout::METHOD), arena.words(self.words.len()), Arc::clone(&self.layout))
    }

    fn empty(method: u32, words: &'static [AtomicU32], layout: Arc<Layout>) -> Self {
        let profile = Self { words, layout, traps: Mutex::default(), narrowed_calls: AtomicU32::new(0) };
        profile.word(layout::METHOD).store(method, Relaxed);
        profile
    }

    /// The method whose profile has this base.
    ///
    /// # Safety
    /// `base` must come from [`MethodProfile::base`].
    pub unsafe fn method_at(base: u32) -> &'static Method {
        // SAFETY: `new` has stored the method's address there.
        unsafe { Method::at(((base + layout::METHOD) as usize as *const u32).read()) }
    }

    pub fn base(&self) -> u32 {
        low_address(self.words)
    }

    pub fn record_offset(&self, at: Position) -> u32 {
        self.layout.records[at.index()]
    }

    pub fn class_records(&self, at: Option<Position>) -> &[ClassRecord] {
        self.layout.classes.at(at).0
    }

    fn sole_class(&self, record: &ClassRecord) -> Option<ClassId> {
        Some(self.read(record.offset)).filter(|&hub| hub > layout::MANY_CLASSES).map(ClassId)
    }

    /// Of a call's arguments, or else of the method's parameters.
    pub fn sole_classes(&self, at: Option<Position>) -> SoleClasses {
        let (records, indices) = self.layout.classes.at(at);
        let arguments = records.iter().zip(indices).filter(|(record, _)| record.slot.is_some());
        arguments.filter_map(|(record, &index)| Some((index, self.sole_class(record)?))).collect()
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

    /// How often the call at `at` is made for each entry of the method.
    pub(super) fn call_frequency(&self, at: Position) -> f32 {
        self.read(self.record_offset(at)) as f32 / self.count(Counter::Invocations).max(1) as f32
    }

    /// Of the virtual or interface call at `at`.
    pub(super) fn receivers(&self, at: Position) -> TypeProfile {
        self.types(self.record_offset(at) + layout::COUNT_SIZE, usize::MAX)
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

    /// A type record, of whose classes only the `width` most frequent are told apart.
    fn types(&self, record: u32, width: usize) -> TypeProfile {
        let rows = (0..layout::TYPE_ROW_COUNT).map(|row| record + layout::TYPE_ROWS + 8 * row);
        let mut profile = TypeProfile {
            null_seen: self.read(record + layout::TYPE_NULL_SEEN) != 0,
            classes: Default::default(),
            others: self.read(record + layout::TYPE_OTHERS),
        };
        for (class, count) in
            rows.map(|row| (ClassId(self.read(row)), self.read(row + 4))).filter(|(class, _)| class.0 != 0)
        {
            // Racing threads can put one class in two rows.
            match profile.classes.iter_mut().find(|(seen, _)| *seen == class) {
                Some((_, total)) => *total = total.saturating_add(count),
                None => profile.classes.push((class, count)),
            }
        }
        profile.classes.sort_by_key(|&(_, count)| Reverse(count));
        let rest = profile.classes.drain(width.min(profile.classes.len())..);
        profile.others = rest.fold(profile.others, |others, (_, count)| others.saturating_add(count.max(1)));
        profile
    }

    /// A copy of the instruction's record as it is now.
    pub fn snapshot(&self, body: &Body, at: Position) -> Option<Profile> {
        let record = self.record_offset(at);
        let count = |index: u32| self.read(record + index * layout::COUNT_SIZE);
        let (width, shows_casts) = (vm().flags.type_profile_width, vm().flags.type_profile_casts);
        Some(match Record::of(body, at)? {
            Record::Branch => Profile::Branch {
                taken: self.read(record + layout::BRANCH_TAKEN),
                not_taken: self.read(record + layout::BRANCH_NOT_TAKEN),
            },
            Record::Switch { cases } => {
                Profile::Switch { cases: (0..cases).map(count).collect(), default: count(cases) }
            }
            Record::Call { has_receivers } => Profile::Call {
                count: count(0),
                receivers: has_receivers.then(|| self.types(record + layout::COUNT_SIZE, width)),
                arguments: self.sole_classes(Some(at)),
                result: self
                    .class_records(Some(at))
                    .iter()
                    .find(|it| it.slot.is_none())
                    .and_then(|it| self.sole_class(it)),
            },
            Record::TypeCheck => Profile::TypeCheck(self.types(record, if shows_casts { width } else { 0 })),
        })
    }

    /// Takes the hubs that are about to be freed out of the records. The world must be stopped.
    pub fn forget_classes(&self, body: &Body, is_dead: impl Fn(u32) -> bool) {
        let forget = |offset| {
            let is_dead = self.read(offset) > layout::MANY_CLASSES && is_dead(self.read(offset));
            is_dead.then(|| self.word(offset).store(0, Relaxed)).is_some()
        };
        for at in body.positions() {
            let record = match Record::of(body, at) {
                Some(Record::Call { has_receivers: true }) => self.record_offset(at) + layout::COUNT_SIZE,
                Some(Record::TypeCheck) => self.record_offset(at),
                _ => continue,
            };
            for row in
                (0..layout::TYPE_ROW_COUNT).map(|row| record + layout::TYPE_ROWS + 8 * row).filter(|&row| forget(row))
            {
                self.word(row + layout::COUNT_SIZE).store(0, Relaxed);
            }
        }
        self.layout.classes.all().iter().for_each(|record| _ = forget(record.offset));
    }

    pub fn record_trap(&self, at: Position, reason: TrapReason) {
        self.traps.lock().insert((at, reason));
    }

    /// Past a limit every speculation counts as failed. An unresolved constant is no speculation: its trap must go on invalidating.
    pub fn has_trapped(&self, at: Position, reason: TrapReason) -> bool {
        let (traps, flags) = (self.traps.lock(), &vm().flags);
        let is_past_limit = match reason {
            TrapReason::Unresolved => false,
            TrapReason::SpeculatedClass => {
                traps.iter().filter(|trap| trap.1 == reason).count() >= flags.per_method_spec_trap_limit
            }
            _ => traps.len() >= flags.per_method_trap_limit,
        };
        is_past_limit || traps.contains(&(at, reason))
    }
}
