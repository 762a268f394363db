//! Finds out what the calls that are left may write, so that what is known of other memory survives them.
//!
//! A callee can deoptimize and take paths that its profile has never seen, so a summary covers all its bytecode that can lead to
//! a return. It would not hold for the callee's graph, which has its throwing paths too, so this comes after all inlining.

use crate::analysis::Cfg;
use crate::edit::Editor;
use crate::interface::{Assumption, ClassId, Dispatch, FieldInfo, MethodId};
use crate::ir::{Access, Alias, Effects, InternalOp, Invoke, Op};
use longship_classfile::{AccessFlags, Body, Instruction, InvokeKind, Kind, Position};
use rustc_hash::FxHashMap;
use std::rc::Rc;

/// A call gets a summary only if it is made this often for each entry of the code,
const MIN_FREQUENCY: f64 = 0.5;
/// and all that it can run has no more instructions than this.
const MAX_INSTRUCTIONS: usize = 800;
/// Closing a shared arena relies on optimized code reading this class's fields anew after each call.
const MEMORY_SESSION: &str = "jdk/internal/foreign/MemorySessionImpl";

pub(crate) fn summarize_calls(editor: &mut Editor) {
    let calls = editor.find_all(|op| matches!(op, Op::Internal(InternalOp::Invoke(_))));
    if calls.is_empty() {
        return;
    }
    let (vm, cfg) = (editor.vm, Cfg::of(editor));
    let frequencies = cfg.frequencies(editor);
    let has_session =
        (0..editor.field_count()).any(|it| vm.class(editor.field(it as u32).holder).name == MEMORY_SESSION);
    let mut summaries = FxHashMap::default();
    for call in calls {
        let Op::Internal(InternalOp::Invoke(invoke)) = editor.op(call) else { continue };
        // Native code and the linkers of method handles can call a constructor on an object that this code has made.
        let callee = vm.method(invoke.method);
        if callee.name == "<init>" || callee.access.contains(AccessFlags::NATIVE) {
            continue;
        }
        let is_wanted =
            invoke.dispatch == Dispatch::Direct && !has_session && frequencies[cfg.block(call)] >= MIN_FREQUENCY;
        editor.work_for(call);
        editor.with_fuel("summarizing a call", |editor| {
            let listed =
                is_wanted.then(|| *summaries.entry(invoke.method).or_insert_with(|| summarize(editor, invoke.method)));
            let effects = listed.flatten().unwrap_or(Effects::Mutable);
            editor.set_op(call, InternalOp::Invoke(Invoke { effects, ..invoke }));
            Some(())
        });
    }
}

#[derive(Default)]
struct Summary {
    /// The callee, and all that it has been found to call.
    methods: Vec<MethodId>,
    fields: Vec<Rc<FieldInfo>>,
    elements: Vec<Alias>,
    assumptions: Vec<Assumption>,
}

/// `None` if the method may do anything.
fn summarize(editor: &mut Editor, method: MethodId) -> Option<Effects> {
    let mut summary = Summary { methods: vec![method], ..Summary::default() };
    let (mut visited, mut instructions) = (0, 0);
    while let Some(&method) = summary.methods.get(visited) {
        let info = editor.vm.method(method);
        let body = info
            .body
            .as_ref()
            .filter(|it| it.handlers.is_empty() && !info.access.contains(AccessFlags::SYNCHRONIZED))?;
        (visited, instructions) = (visited + 1, instructions + body.instructions.len());
        (instructions <= MAX_INSTRUCTIONS).then_some(())?;
        returning_positions(body).try_for_each(|at| summary.add(editor, method, at, body[at]))?;
    }
    let Summary { fields, mut elements, assumptions, .. } = summary;
    assumptions.into_iter().for_each(|assumption| editor.assume(assumption));
    elements.extend(fields.iter().map(|field| editor.field_alias(field)));
    Some(editor.list_effects(elements))
}

/// Those from which a method without handlers can still return.
fn returning_positions(body: &Body) -> impl Iterator<Item = Position> {
    let mut can_return = vec![false; body.instructions.len()];
    let mut has_changed = true;
    while std::mem::take(&mut has_changed) {
        for at in body.positions().rev() {
            let returns =
                matches!(body[at], Instruction::Return(_)) || body.successors(at).any(|next| can_return[next.index()]);
            has_changed |= std::mem::replace(&mut can_return[at.index()], returns) != returns;
        }
    }
    body.positions().filter(move |at| can_return[at.index()])
}

impl Summary {
    /// `None` if the instruction may synchronize, or run code that is not known.
    fn add(&mut self, editor: &Editor, method: MethodId, at: Position, instruction: Instruction) -> Option<()> {
        use Instruction::*;
        let vm = editor.vm;
        let initialized = |class: ClassId| vm.class(class).is_initialized.then_some(());
        match instruction {
            GetField { .. } | GetStatic { .. } | PutField { .. } | PutStatic { .. } => {
                let field = vm.field_at(method, at).filter(|it| !it.is_volatile && it.flat.is_none())?;
                initialized(field.holder)?;
                self.fields.extend(matches!(instruction, PutField { .. } | PutStatic { .. }).then_some(field));
            }
            ArrayStore(Kind::Reference) if editor.has_values => return None,
            ArrayStore(kind) => self.elements.push(Access::element(kind).alias),
            New(_) => initialized(vm.class_at(method, at)?)?,
            NewReferenceArray(_) | NewMultiArray { .. } | CheckCast(_) | InstanceOf(_) => {
                _ = vm.class_at(method, at)?
            }
            Constant { .. } => _ = vm.constant_at(method, at)?,
            MonitorEnter | MonitorExit | Invoke { kind: InvokeKind::Interface | InvokeKind::Dynamic, .. } => {
                return None;
            }
            Invoke { .. } => {
                let call = vm.call_at(method, at)?;
                let receiver = vm.method(call.method).holder;
                initialized(receiver)?;
                let mut target = call.method;
                if call.dispatch != Dispatch::Direct {
                    target = vm.unique_target(receiver, call.method)?;
                    self.assumptions.push(Assumption::UniqueTarget { receiver, method: call.method, target });
                }
                if !self.methods.contains(&target) {
                    self.methods.push(target);
                }
            }
            _ => {}
        }
        Some(())
    }
}
