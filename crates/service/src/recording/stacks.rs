//! The stack traces of events.

use super::buffer::StackTrace;
use longship_vm::{JavaFrame, MethodHints};
use parking_lot::RwLock;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

pub(super) static MAX_DEPTH: AtomicUsize = AtomicUsize::new(64);

/// The methods that a trace leaves out, each as its class's name with slashes, and its own unless all are meant.
pub(super) type Filter = Vec<(String, Option<String>)>;

/// By their ids.
pub(super) static FILTERS: RwLock<Vec<Filter>> = RwLock::new(Vec::new());

pub(super) fn is_filtered(filter: &Filter, frame: &JavaFrame<'_>) -> bool {
    let method = frame.method;
    filter
        .iter()
        .any(|(class, name)| method.class().name() == **class && name.as_deref().is_none_or(|it| method.name() == it))
}

impl<'m> FromIterator<JavaFrame<'m>> for StackTrace<'m> {
    fn from_iter<T: IntoIterator<Item = JavaFrame<'m>>>(frames: T) -> Self {
        // Readers leave out the hidden ones themselves.
        let mut visible =
            frames.into_iter().filter(|it| it.is_visible() || it.method.hints().contains(MethodHints::HIDDEN));
        let frames = visible.by_ref().take(MAX_DEPTH.load(Relaxed)).collect();
        Self { frames, is_truncated: visible.next().is_some() }
    }
}
