//! Exceptions that are made and caught in one piece of code, and whose stack trace nothing can see.
//!
//! The native call that records a trace lets its exception escape. Whether the exception would be virtual without that call shows only
//! after escape analysis, so the pipeline tries it on a copy of the graph.

use super::replacement::Call;
use crate::edit::Editor;
use crate::interface::{ClassId, KnownClass, RuntimeCall};
use crate::ir::{Alias, Graph, InternalOp, NodeId, Op};

/// How many casts and phis of an exception are searched for a use that is sure to let it escape.
const MAX_ALIASES: usize = 16;

/// The calls that record traces which may be unread, and the classes of their exceptions.
pub(crate) struct Recordings(Vec<(NodeId, ClassId)>);

impl Recordings {
    pub fn find(editor: &Editor) -> Option<Self> {
        let recording = |call: NodeId| {
            let exception = editor.uncast(*editor.operands(call).first()?);
            let Op::NewInstance { class, .. } = editor.op(exception) else { return None };
            (records_trace(editor, call) && may_stay_local(editor, exception)).then_some((call, class))
        };
        let recordings: Vec<_> = editor.find_all(Op::is_java_call).into_iter().filter_map(recording).collect();
        (!recordings.is_empty() && !reads_trace(editor)).then_some(Self(recordings))
    }

    /// The method returns its receiver.
    pub fn remove(&self, editor: &mut Editor) {
        for &(node, _) in &self.0 {
            if !editor.is_removed(node) {
                let call = Call::at(editor, node);
                call.replace(editor, |builder, exits| exits.returns.add(builder.place, Some(call.arguments[0])));
            }
        }
    }

    /// Whether no object of those classes is made any more, not even by a deoptimization.
    pub fn were_unread(&self, graph: &Graph) -> bool {
        let made_class = |node| match graph.op(node) {
            Op::NewInstance { class, .. } => Some(class),
            Op::VirtualObject { shape, .. } => Some(graph.shape(shape).class),
            _ => None,
        };
        graph.ids().filter_map(made_class).all(|class| self.0.iter().all(|&(_, other)| other != class))
    }
}

fn records_trace(editor: &Editor, call: NodeId) -> bool {
    let Op::Internal(InternalOp::Invoke(invoke)) = editor.op(call) else { return false };
    let method = editor.vm.method(invoke.method);
    method.body.is_none()
        && method.name == "fillInStackTrace"
        && method.holder == editor.vm.known_class(KnownClass::Throwable)
}

/// Whether the code loads a field that the recording writes.
fn reads_trace(editor: &Editor) -> bool {
    editor.ids().any(|node| match editor.op(node) {
        Op::Load(access) | Op::Internal(InternalOp::FixedLoad(access)) => {
            matches!(access.alias, Alias::Field(number) if ["backtrace", "depth"].contains(&&*editor.field(number).name)
                && editor.field(number).holder == editor.vm.known_class(KnownClass::Throwable))
        }
        _ => false,
    })
}

fn may_stay_local(editor: &Editor, exception: NodeId) -> bool {
    let (mut aliases, mut searched) = (vec![exception], 0);
    while let Some(&alias) = aliases.get(searched).filter(|_| searched < MAX_ALIASES) {
        searched += 1;
        for &user in editor.uses(alias).iter().filter(|&&user| editor.operands(user).contains(&alias)) {
            match editor.op(user) {
                Op::Unwind | Op::Return | Op::Runtime(RuntimeCall::Rethrow) => return false,
                op if op.is_java_call() && !records_trace(editor, user) => return false,
                Op::Phi | Op::Internal(InternalOp::Cast) if !aliases.contains(&user) => aliases.push(user),
                _ => {}
            }
        }
    }
    true
}
