//! A method's tier-0 code, and what its frames hold.

use super::links::Operand;
use super::{Code, CodeKind, Version};
use crate::arch::{Buffer, relocation};
use crate::memory::window;
use crate::{Method, Result, Thread, vm};
use longship_abi::{LinkRecord, Site, SiteState};
use longship_classfile::{Instruction, InvokeKind, Kind, MethodDescriptor, Position, SlotKinds};
use longship_codegen::baseline::{Assembled, BaselineCode, ClassRecord, Link, Linker, MethodLock, Source};
use once_cell::race::OnceBox;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use std::sync::atomic::Ordering::{Relaxed, Release};

type ReferenceMaps = Mutex<FxHashMap<u32, Box<[u32]>>>;

pub(crate) struct Baseline {
    pub version: &'static Version,
    pub tables: BaselineCode,
    /// The links that were not known at translation, sorted by position.
    links: Box<[(Position, &'static LinkRecord)]>,
    /// The frame offsets of the references at each return offset that a collection has met.
    reference_maps: OnceBox<ReferenceMaps>,
}

struct Links {
    version: &'static Version,
    records: Vec<(Position, &'static LinkRecord)>,
}

impl Linker for Links {
    fn link(&mut self, at: Position) -> Link {
        let version = self.version;
        match version.peek(at).filter(|&operand| version.awaited_class(at, operand).is_none()) {
            Some(operand) => Link::Known(version.link_value(operand)),
            None => {
                let record = version.method.class().metadata().put(LinkRecord::default());
                self.records.push((at, record));
                Link::Later(window::offset_of(record))
            }
        }
    }

    fn descriptor(&self, index: u16) -> MethodDescriptor<'static> {
        super::class_records::call_descriptor(self.version.method, index)
    }

    fn takes_appendix(&self, at: Position) -> bool {
        match self.version.body[at] {
            Instruction::Invoke { kind: InvokeKind::Virtual, index, .. } => {
                self.version.method.constants().call_takes_appendix(index)
            }
            instruction => matches!(instruction, Instruction::Invoke { kind: InvokeKind::Dynamic, .. }),
        }
    }

    fn profile_record(&self, at: Position) -> u32 {
        self.version.profile.record_offset(at)
    }

    fn class_records(&self, at: Option<Position>) -> &[ClassRecord] {
        self.version.profile.class_records(at)
    }

    fn boolean_array_hub(&self) -> u32 {
        vm().classes.primitive_array(Kind::Boolean).hub().offset()
    }
}

pub(super) fn translate(version: &'static Version) -> &'static Code {
    let method = version.method;
    let mirror = MethodLock::Mirror(window::offset_of(&method.class().hub().mirror));
    let source = Source {
        body: &version.body,
        result: method.descriptor().result().kind(),
        lock: method.is_synchronized().then_some(if method.is_static() { mirror } else { MethodLock::Receiver }),
        pairs_its_locks: version.pairs_its_locks,
        is_constructor: method.is_constructor(),
        has_values: vm().flags.enable_preview,
        finalizer_check: method.finalizer_check(),
        profile_base: version.profile.base(),
        links_frame: vm().cpu.frame_pointer,
        probes: version.probes.first().map(window::offset_of),
    };
    let mut links = Links { version, records: Vec::new() };
    let (tables, Assembled { bytes, relocations }) =
        longship_codegen::baseline::translate::<Buffer>(&source, &mut links, vm().stubs());
    let code = Baseline { version, tables, links: links.records.into(), reference_maps: OnceBox::new() };
    vm().code
        .install(bytes, CodeKind::Baseline(code), |bytes, start| relocation::move_code(bytes, &relocations, start))
        .unwrap_or_else(|| crate::fatal(format_args!("the code cache has no room for {method}")))
}

impl Baseline {
    pub fn method(&self) -> &'static Method {
        self.version.method
    }

    pub fn site(&self, return_offset: u32) -> Site {
        self.tables.site(return_offset)
    }

    /// Serves `StubCall::Link`: resolves the instruction, initializes the class that it needs, and returns the value.
    pub fn link(&self, thread: &mut Thread, at: Position) -> Result<u32> {
        let version = self.version;
        let operand = thread.without_steps(|thread| version.resolve(thread, at))?;
        version.awaited_class(at, operand).map_or(Ok(()), |class| class.initialize(thread))?;
        if let Operand::Field(field) = operand
            && field.is_watched()
        {
            field.note_early_access(thread, matches!(version.body[at], Instruction::PutStatic { .. }))?;
        }
        let index =
            self.links.binary_search_by_key(&at, |&(position, _)| position).expect("the instruction has a link");
        let (record, link) = (self.links[index].1, version.link_value(operand));
        record.extra.store(link.extra, Relaxed);
        if let Operand::Call(call) = operand {
            record.dispatcher.store(
                window::address(vm().stubs().baseline_dispatchers.entry(call.dispatch, !call.method.is_static()))
                    as u64,
                Relaxed,
            );
        }
        // While this thread is still initializing the class, others must come here and wait.
        if version.awaited_class(at, operand).is_none() {
            record.value.store(link.value, Release);
        }
        Ok(link.value)
    }

    /// Visits the frame offset of each live reference.
    pub fn visit_references(&self, return_offset: u32, visit: impl FnMut(u32)) {
        let mut maps = self.reference_maps.get_or_init(Box::default).lock();
        maps.entry(return_offset)
            .or_insert_with(|| self.reference_map(self.site(return_offset)))
            .iter()
            .copied()
            .for_each(visit);
    }

    fn reference_map(&self, Site { position, state }: Site) -> Box<[u32]> {
        let (body, frame) = (&*self.version.body, &self.tables.frame);
        if state == SiteState::Entry {
            let slots = body
                .entry_kinds
                .iter()
                .scan(0, |next, kind| Some((std::mem::replace(next, *next + kind.slots()), *kind)));
            return slots
                .filter(|&(_, kind)| kind == Kind::Reference)
                .map(|(slot, _)| frame.slot(slot.into()))
                .collect();
        }
        let kinds = SlotKinds::new(body).at(position);
        let stack_depth = match state {
            SiteState::Before => kinds.stack.len(),
            SiteState::During => kinds.stack.len() - usize::from(body[position].stack_effect().0),
            SiteState::Entry | SiteState::Throwing => 0,
        };
        let is_reference = |kind: Option<Kind>| kind == Some(Kind::Reference);
        // Dead variables count too, as in HotSpot's interpreter: a `main` may hold a lock file or a logger in nothing else.
        let locals = (0..kinds.locals.len())
            .filter(|&local| is_reference(kinds.locals[local]))
            .map(|local| frame.slot(local as u32));
        let stack =
            (0..stack_depth).filter(|&slot| is_reference(kinds.stack[slot])).map(|slot| frame.operand(slot as u32));
        locals.chain(stack).chain(self.method().is_synchronized().then(|| frame.lock())).collect()
    }
}
