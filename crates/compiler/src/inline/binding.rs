//! Finds out which method a call runs: from the receiver's type, the class hierarchy, the profile or a constant method
//! handle.

use super::Inliner;
use super::replacement::Call;
use crate::edit::{Builder, Editor};
use crate::interface::{Assumption, ClassId, Dispatch, MethodId, RemarkSubject, TrapReason, VmView};
use crate::ir::{InternalOp, Invoke, NodeId, Op, Probability};
use crate::parse::{CallSite, Exits, share};
use crate::types::{Objects, Type};
use smallvec::SmallVec;

/// The most receiver classes that a call tests for, if they are all that it has seen.
const MAX_GUARDED_CLASSES: usize = 2;
/// Among more classes, one is tested for if it has this share.
const DOMINANT_SHARE: f64 = 0.8;

/// Whether the method is one of the natives through which method handles call.
pub(super) fn is_linker(vm: &dyn VmView, method: MethodId) -> bool {
    let info = vm.method(method);
    let names = ["invokeBasic", "linkToStatic", "linkToSpecial", "linkToVirtual", "linkToInterface"];
    info.is_trusted
        && names.contains(&info.name.as_str())
        && vm.class(info.holder).name == "java/lang/invoke/MethodHandle"
}

/// Whether the callee is named by the last argument and not found through the first.
fn takes_member_name(vm: &dyn VmView, method: MethodId) -> bool {
    is_linker(vm, method) && vm.method(method).name != "invokeBasic"
}

/// The argument that decides which method a call runs.
fn selector(editor: &Editor, call: &Call) -> NodeId {
    call.arguments[if takes_member_name(editor.vm, call.invoke.method) { call.arguments.len() - 1 } else { 0 }]
}

/// Whether the graph now says which method an unbound call runs.
pub(super) fn is_known(editor: &Editor, node: NodeId) -> bool {
    let call = Call::at(editor, node);
    let objects = editor.ty(selector(editor, &call)).objects();
    objects.is_some_and(|it| if is_linker(editor.vm, call.invoke.method) { it.constant.is_some() } else { it.is_exact })
}

/// Whether the selector is read from an object that this code has made, so that forwarding loads may reveal it.
pub(super) fn may_become_known(editor: &Editor, node: NodeId) -> bool {
    let base =
        |&value: &NodeId| matches!(editor.op(value), Op::Load(_)).then(|| editor.uncast(editor.operands(value)[0]));
    let selector = editor.uncast(selector(editor, &Call::at(editor, node)));
    std::iter::successors(Some(selector), base).take(4).skip(1).any(|base| editor.is_allocation(base))
}

/// A receiver class that is worth a test.
struct Guess {
    class: ClassId,
    target: MethodId,
    count: f64,
}

impl Inliner<'_, '_> {
    pub(super) fn bind_linker(&mut self, site: CallSite, call: &Call) {
        let vm = self.editor.vm;
        let handle = self.editor.object_constant(selector(self.editor, call));
        let Some((method, dispatch)) = handle.and_then(|handle| vm.handle_target(handle)) else {
            if handle.is_none() {
                self.unbound.push((site, false));
            }
            return;
        };
        let takes_member = takes_member_name(vm, call.invoke.method);
        let arguments = &call.arguments[..call.arguments.len() - usize::from(takes_member)];
        let has_receiver = !vm.method(method).access.contains(longship_classfile::AccessFlags::STATIC);
        let calls = call.replace(self.editor, |builder, exits| {
            let mut arguments = SmallVec::<[NodeId; 8]>::from_slice(arguments);
            if has_receiver && builder.ty(arguments[0]).may_be_null() {
                // The linker itself throws for a null receiver.
                let is_not_null = builder.is_not_null(arguments[0]);
                let [is_object, is_null] = builder.branch(is_not_null, 1.0 - Probability::NEVER);
                if builder.enter(is_null).is_some() {
                    call.emit(builder, exits, call.invoke, &call.arguments);
                }
                let Some(()) = builder.enter(is_object) else { return };
                arguments[0] = builder.cast(arguments[0], Type::non_null(Objects::ANY));
            }
            let node = call.emit(builder, exits, Invoke { method, dispatch, ..call.invoke }, &arguments);
            exits.calls.push(CallSite { node, receivers: None, can_reexecute: false, ..site });
        });
        self.enqueue(calls, false);
    }

    pub(super) fn bind_by_receiver(&mut self, mut site: CallSite, call: &Call, has_waited: bool) {
        let vm = self.editor.vm;
        let objects = self.editor.ty(call.arguments[0]).objects().unwrap_or(Objects::ANY);
        site.receiver_check = site.receiver_check.filter(|&class| !objects.are_instances_of(class, vm));
        if site.receiver_check.is_none()
            && let Some(method) = self.proven_target(call.invoke, objects)
        {
            self.editor
                .set_op(call.node, InternalOp::Invoke(Invoke { method, dispatch: Dispatch::Direct, ..call.invoke }));
            return self.enqueue(vec![site], false);
        }
        if self.may_wait && !has_waited && may_become_known(self.editor, call.node) {
            return self.unbound.push((site, true));
        }
        let (guesses, others) = guesses(vm, &site, call.invoke, objects);
        // The lookup of an interface method checks for its holder.
        let is_implied = |&class: &ClassId| {
            call.invoke.dispatch == Dispatch::Interface && vm.method(call.invoke.method).holder == class
        };
        site.receiver_check = site.receiver_check.filter(|class| !is_implied(class));
        if guesses.is_empty() && site.receiver_check.is_none() {
            let subject = RemarkSubject::Inline(call.invoke.method);
            self.findings.remark(self.editor, call.state, subject, false, "no likely receiver");
            self.unbound.extend((!objects.is_exact).then_some((site, false)));
            return;
        }
        let may_trap =
            !guesses.is_empty() && others == 0.0 && !call.has_trapped(self.editor, TrapReason::UnexpectedClass);
        if !guesses.is_empty() {
            let subject = RemarkSubject::Speculation(TrapReason::UnexpectedClass);
            let reason = if may_trap { "the profile has no other receiver" } else { "there are other receivers" };
            self.findings.remark(self.editor, call.state, subject, may_trap, reason);
        }
        let calls = call.replace(self.editor, |builder, exits| {
            dispatch_by_class(builder, exits, &site, call, &guesses, (!may_trap).then_some(others));
        });
        self.enqueue(calls, true);
    }

    /// The callee, if the receiver's type and the loaded classes allow only one.
    fn proven_target(&mut self, invoke: Invoke, objects: Objects) -> Option<MethodId> {
        let (vm, method) = (self.editor.vm, invoke.method);
        let holder = vm.method(method).holder;
        if invoke.dispatch == Dispatch::Direct {
            return Some(method);
        }
        if let Some(class) = objects.exact_class() {
            return vm.is_subtype(class, holder).then(|| vm.select(class, method))?;
        }
        let bound = objects.class.filter(|&class| vm.is_subtype(class, holder));
        let receiver = bound.or((!vm.class(holder).is_interface).then_some(holder))?;
        let target = vm.unique_target(receiver, method)?;
        self.findings.assume(Assumption::UniqueTarget { receiver, method, target });
        Some(target)
    }
}

/// The classes to test for, and how often the receiver has had any other.
fn guesses(vm: &dyn VmView, site: &CallSite, invoke: Invoke, objects: Objects) -> (Vec<Guess>, f64) {
    let Some(profile) = &site.receivers else { return (Vec::new(), 0.0) };
    let holder = vm.method(invoke.method).holder;
    // The profile also counts the receivers of other callers, some of which the type rules out here.
    let possible =
        profile.classes.iter().filter(|&&(class, _)| objects.intersection(Objects::exactly(class), vm).is_some());
    let total = possible.clone().map(|&(_, count)| f64::from(count)).sum::<f64>() + f64::from(profile.others);
    let guess = |&(class, count): &(ClassId, u32)| {
        let is_legal = [holder].into_iter().chain(site.receiver_check).all(|required| vm.is_subtype(class, required));
        let select =
            || if invoke.dispatch == Dispatch::Direct { Some(invoke.method) } else { vm.select(class, invoke.method) };
        Some(Guess { class, target: is_legal.then(select)??, count: count.into() })
    };
    let mut guesses: Vec<_> = possible.filter_map(guess).collect();
    if guesses.len() > MAX_GUARDED_CLASSES || profile.others != 0 {
        guesses.retain(|guess| guess.count >= DOMINANT_SHARE * total);
    }
    let others = total - guesses.iter().map(|guess| guess.count).sum::<f64>();
    (guesses, others)
}

/// Tests for each guess and calls its target directly. Other receivers, of which `others` have been seen, get the
/// original call, or a trap if it is `None`.
fn dispatch_by_class(
    builder: &mut Builder,
    exits: &mut Exits,
    site: &CallSite,
    call: &Call,
    guesses: &[Guess],
    others: Option<f64>,
) -> Option<()> {
    let total = guesses.iter().map(|guess| guess.count).sum::<f64>() + others.unwrap_or(0.0);
    let (receiver, mut remaining) = (call.arguments[0], total);
    let emit = |builder: &mut Builder, exits: &mut Exits, invoke, objects, count: f64| {
        let mut arguments = call.arguments.clone();
        arguments[0] = builder.cast(receiver, Type::non_null(objects));
        let node = call.emit(builder, exits, invoke, &arguments);
        let frequency = if guesses.is_empty() { site.frequency } else { site.frequency * count / total.max(1.0) };
        exits.calls.push(CallSite { node, frequency, receivers: None, receiver_check: None, ..*site });
    };
    for (index, guess) in guesses.iter().enumerate() {
        let is_last_way = others.is_none() && index + 1 == guesses.len();
        let probability = if is_last_way { 1.0 - Probability::NEVER } else { share(guess.count, remaining) };
        remaining -= guess.count;
        let has_class = builder.has_class(receiver, guess.class);
        let [matches, differs] = builder.branch(has_class, probability);
        if builder.enter(matches).is_some() {
            let direct = Invoke { method: guess.target, dispatch: Dispatch::Direct, ..call.invoke };
            emit(builder, exits, direct, Objects::exactly(guess.class), guess.count);
        }
        builder.enter(differs)?;
    }
    let Some(others) = others else {
        call.trap(builder, TrapReason::UnexpectedClass);
        return None;
    };
    if let Some(class) = site.receiver_check {
        let is_instance = builder.is_instance(receiver, class);
        call.trap_unless(builder, is_instance, TrapReason::ClassCast)?;
    }
    let objects = site.receiver_check.map_or(Objects::ANY, |class| Objects::instances_of(builder.vm, class));
    emit(builder, exits, call.invoke, objects, others);
    None
}
