//! The compiled code that takes a call site's target for a constant.

use super::{Compiled, invalidate_with_frames};
use crate::{ClassKey, FieldKey, Handle, Obj, Reference, Thread, vm};
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use std::sync::atomic::{Ordering, fence};
use std::sync::{Arc, Weak};

static CALL_SITE: ClassKey = ClassKey::new("java/lang/invoke/CallSite");
static TARGET: FieldKey<Reference> = FieldKey::new(&CALL_SITE, "target");

/// After it has invalidated code this often, a site's target is loaded at each call.
const MAX_INVALIDATIONS: u32 = 12;

#[derive(Default)]
struct Dependents {
    code: Vec<Weak<Compiled>>,
    invalidations: u32,
}

/// By the site's identity hash, which keeps no site alive. Sites that share one only invalidate more than they must.
#[derive(Default)]
pub(super) struct CallSites(Mutex<FxHashMap<i32, Dependents>>);

impl CallSites {
    /// The site's target, unless it changes too often to be relied on.
    pub fn steady_target<'t>(&self, thread: &Thread, site: Obj<'t>) -> Option<Obj<'t>> {
        let invalidations = self.0.lock().get(&site.identity_hash(thread)).map_or(0, |it| it.invalidations);
        (invalidations < MAX_INVALIDATIONS && CALL_SITE.has_instance(site)).then(|| TARGET.get(site))?
    }

    /// Records that `code` relies on the site's target, or returns false if that has changed.
    pub fn depend(&self, thread: &Thread, site: Obj<'_>, target: Obj<'_>, code: &Arc<Compiled>) -> bool {
        let mut sites = self.0.lock();
        if sites.len() == sites.capacity() {
            sites.retain(|_, dependents| {
                dependents.code.iter().any(|code| code.strong_count() > 0) || dependents.invalidations > 1
            });
        }
        let (dependents, holds) =
            (sites.entry(site.identity_hash(thread)).or_default(), TARGET.get(site) == Some(target));
        dependents.code.retain(|code| code.strong_count() > 0);
        dependents.code.extend(holds.then(|| Arc::downgrade(code)));
        dependents.invalidations += u32::from(!holds);
        holds
    }
}

impl Thread {
    /// When this returns, no thread calls the site's old target through it any more.
    pub fn set_call_site_target(&mut self, site: Handle, target: Handle) {
        let (all, hash) = (&vm().jit.call_sites.0, site.get(self).identity_hash(self));
        let wrong: Vec<_> = {
            let sites = all.lock();
            let is_new = TARGET.get(site.get(self)) != Some(target.get(self));
            fence(Ordering::Release);
            TARGET.set(site.get(self), target.get(self));
            fence(Ordering::SeqCst);
            sites.get(&hash).filter(|_| is_new).into_iter().flat_map(|it| &it.code).filter_map(Weak::upgrade).collect()
        };
        // They stay listed until their frames are marked, so that a thread which sets another target waits for that too.
        invalidate_with_frames(self, &wrong);
        if !wrong.is_empty()
            && let Some(dependents) = all.lock().get_mut(&hash)
        {
            dependents.code.retain(|code| wrong.iter().all(|other| Arc::as_ptr(other) != code.as_ptr()));
            dependents.invalidations += 1;
        }
    }
}
