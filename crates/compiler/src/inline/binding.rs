//! Finds out which method a call runs: from the receiver's type, the class hierarchy, the profile or a constant method
//! handle.

use super::dispatch::Plan;
use super::replacement::Call;
use super::{Inliner, Wait};
use crate::edit::Editor;
use crate::interface::{Assumption, ClassId, Dispatch, KnownClass, MethodId, RemarkSubject, VmView};
use crate::ir::{InternalOp, Invoke, NodeId, Op, Probability};
use crate::parse::CallSite;
use crate::types::{Objects, Type};
use smallvec::SmallVec;

/// Whether the method is one of the natives through which method handles call.
pub(super) fn is_linker(vm: &dyn VmView, method: MethodId) -> bool {
    let info = vm.method(method);
    info.is_trusted && super::intrinsics::is_linker(&vm.class(info.holder).name, &info)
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

pub(super) fn has_merged_selector(editor: &Editor, node: NodeId) -> bool {
    editor.op(editor.uncast(selector(editor, &Call::at(editor, node)))) == Op::Phi
}

/// Whether the value is read from an object that this code has made, so that forwarding loads may reveal it.
pub(super) fn may_become_known(editor: &Editor, value: NodeId) -> bool {
    let base =
        |&value: &NodeId| matches!(editor.op(value), Op::Load(_)).then(|| editor.uncast(editor.operands(value)[0]));
    std::iter::successors(Some(editor.uncast(value)), base).take(4).skip(1).any(|base| editor.is_allocation(base))
}

pub(super) fn may_be_bound_later(editor: &Editor, call: &Call) -> bool {
    !call.arguments.is_empty() && may_become_known(editor, selector(editor, call))
}

impl Inliner<'_, '_> {
    pub(super) fn bind_linker(&mut self, site: CallSite, call: &Call) {
        let vm = self.editor.vm;
        let handle = self.editor.object_constant(selector(self.editor, call));
        let Some((method, dispatch)) = handle.and_then(|handle| vm.handle_target(handle)) else {
            if handle.is_none() {
                self.parked.push((site, Wait::Callee));
            }
            return;
        };
        // The member of a special call may have been resolved for a virtual one.
        let dispatch = if vm.method(call.invoke.method).name == "linkToSpecial" { Dispatch::Direct } else { dispatch };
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
        self.enqueue(calls);
    }

    pub(super) fn bind_by_receiver(&mut self, mut site: CallSite, call: &Call) {
        let vm = self.editor.vm;
        let objects = self.editor.ty(call.arguments[0]).objects().unwrap_or(Objects::ANY);
        site.receiver_check = site.receiver_check.filter(|&class| !objects.are_instances_of(class, vm));
        if site.receiver_check.is_none()
            && let Some(method) = self.proven_target(call.invoke, objects)
        {
            self.editor
                .set_op(call.node, InternalOp::Invoke(Invoke { method, dispatch: Dispatch::Direct, ..call.invoke }));
            return self.enqueue([site]);
        }
        if self.may_wait && !site.has_waited && may_be_bound_later(self.editor, call) {
            return self.parked.push((site, Wait::Round));
        }
        let plan = (!site.has_plan).then(|| Plan::new(self.editor, &site, call));
        // The lookup of an interface method checks for its holder.
        let is_implied = |&class: &ClassId| {
            call.invoke.dispatch == Dispatch::Interface && vm.method(call.invoke.method).holder == class
        };
        site.receiver_check = site.receiver_check.filter(|class| !is_implied(class));
        let Some(plan) = plan.filter(|plan| !plan.is_empty() || site.receiver_check.is_some()) else {
            let subject = RemarkSubject::Inline(call.invoke.method);
            self.findings.remark(self.editor, call.state, subject, false, "no likely receiver");
            return self.parked.extend((!objects.is_exact).then_some((site, Wait::Callee)));
        };
        if !plan.is_empty() {
            let (reason, is_made) = plan.speculation;
            let why = if is_made { "the profile has no other receiver" } else { "there are other receivers" };
            self.findings.remark(self.editor, call.state, RemarkSubject::Speculation(reason), is_made, why);
        }
        let calls = call.replace(self.editor, |builder, exits| plan.build(builder, exits, &site, call));
        self.enqueue(calls);
    }

    /// The callee, if the receiver's type and the loaded classes allow only one.
    fn proven_target(&mut self, invoke: Invoke, objects: Objects) -> Option<MethodId> {
        let (vm, method) = (self.editor.vm, invoke.method);
        let holder = vm.method(method).holder;
        // An array overrides nothing.
        let is_inherited = objects.is_array(vm) && holder == vm.known_class(KnownClass::Object);
        if invoke.dispatch == Dispatch::Direct || is_inherited {
            return Some(method);
        }
        if let Some(class) = objects.exact_class() {
            return vm.is_subtype(class, holder).then(|| vm.select(class, method))?;
        }
        let bound = objects.class.filter(|&class| vm.is_subtype(class, holder));
        let receiver = bound.or((!vm.class(holder).is_interface).then_some(holder))?;
        let target = vm.unique_target(receiver, method)?;
        self.editor.assume(Assumption::UniqueTarget { receiver, method, target });
        Some(target)
    }
}
