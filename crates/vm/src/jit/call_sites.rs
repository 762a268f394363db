//! The compiled code that takes a call site's target for a constant.

use super::{Compiled, invalidate_with_frames};
use crate::{ClassKey, FieldKey, Handle, Obj, Reference, Thread, vm};
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use std::sync::atomic::{Ordering, fence};
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

static CALL_SITE: ClassKey = ClassKey::new("java/lang/invoke/CallSite");
static TARGET: FieldKey<Reference> = FieldKey::new(&CALL_SITE, "target");

/// After it has invalidated code this often, a site is *restless*: its target is loaded at each call until it has settled.
const MAX_INVALIDATIONS: u32 = 12;
/// A restless site has settled once it has kept a target for this long. Each further invalidation doubles that, up to a minute or
/// so, which keeps compiling a small part of any program's time.
const SETTLING_TIME: Duration = Duration::from_millis(50);
const MAX_DOUBLINGS: u32 = 10;

#[derive(Default)]
struct Dependents {
    code: Vec<Weak<Compiled>>,
    invalidations: u32,
    /// While it is restless, when it will have settled.
    settles_at: Option<Instant>,
}

impl Dependents {
    fn note_change(&mut self) {
        let doublings = self.invalidations.checked_sub(MAX_INVALIDATIONS);
        self.settles_at = doublings.map(|it| Instant::now() + SETTLING_TIME * (1 << it.min(MAX_DOUBLINGS)));
    }

    fn note_invalidation(&mut self) {
        self.invalidations += 1;
        self.note_change();
    }
}

/// A site, by its identity hash, which keeps no site alive. Sites that share one only invalidate more than they must.
pub(crate) type SiteKey = i32;

#[derive(Default)]
pub(super) struct CallSites {
    sites: Mutex<FxHashMap<SiteKey, Dependents>>,
    /// Code that loads the target of a restless site.
    provisional: Mutex<Vec<(SiteKey, Weak<Compiled>)>>,
}

impl CallSites {
    /// When the site will have settled, unless it has.
    fn settles_at(&self, site: SiteKey) -> Option<Instant> {
        self.sites.lock().get(&site)?.settles_at.filter(|&time| time > Instant::now())
    }

    /// The site's target. A restless site is added to `restless` instead.
    pub fn steady_target<'t>(&self, thread: &Thread, site: Obj<'t>, restless: &mut Vec<SiteKey>) -> Option<Obj<'t>> {
        let key = site.identity_hash(thread);
        if self.settles_at(key).is_some() {
            restless.push(key);
            return None;
        }
        CALL_SITE.has_instance(site).then(|| TARGET.get(site))?
    }

    /// Has `code` compiled again when one of these sites has settled.
    pub fn add_provisional(&self, restless: &[SiteKey], code: &Arc<Compiled>) {
        self.provisional.lock().extend(restless.iter().map(|&site| (site, Arc::downgrade(code))));
    }

    /// Throws away the code whose site has settled, and tells when to do that again.
    pub fn review(&self, thread: &mut Thread) -> Option<Instant> {
        let (mut outdated, mut next) = (Vec::new(), None::<Instant>);
        self.provisional.lock().retain(|(site, code)| {
            let Some(code) = code.upgrade().filter(|code| !code.is_invalidated()) else { return false };
            let settles_at = self.settles_at(*site);
            next = next.into_iter().chain(settles_at).min();
            outdated.extend(settles_at.is_none().then_some(code));
            settles_at.is_some()
        });
        invalidate_with_frames(thread, &outdated);
        next
    }

    /// Records that `code` relies on the site's target, or returns false if that has changed.
    pub fn depend(&self, thread: &Thread, site: Obj<'_>, target: Obj<'_>, code: &Arc<Compiled>) -> bool {
        let mut sites = self.sites.lock();
        if sites.len() == sites.capacity() {
            sites.retain(|_, dependents| {
                dependents.code.iter().any(|code| code.strong_count() > 0) || dependents.invalidations > 1
            });
        }
        let (dependents, holds) =
            (sites.entry(site.identity_hash(thread)).or_default(), TARGET.get(site) == Some(target));
        dependents.code.retain(|code| code.strong_count() > 0);
        dependents.code.extend(holds.then(|| Arc::downgrade(code)));
        if !holds {
            dependents.note_invalidation();
        }
        holds
    }
}

impl Thread {
    /// When this returns, no thread calls the site's old target through it any more.
    pub fn set_call_site_target(&mut self, site: Handle, target: Handle) {
        let (all, hash) = (&vm().jit.call_sites.sites, site.get(self).identity_hash(self));
        let wrong: Vec<_> = {
            let mut sites = all.lock();
            let is_new = TARGET.get(site.get(self)) != Some(target.get(self));
            fence(Ordering::Release);
            TARGET.set(site.get(self), target.get(self));
            fence(Ordering::SeqCst);
            let Some(dependents) = sites.get_mut(&hash).filter(|_| is_new) else { return };
            dependents.note_change();
            dependents.code.iter().filter_map(Weak::upgrade).collect()
        };
        // They stay listed until their frames are marked, so that a thread which sets another target waits for that too.
        invalidate_with_frames(self, &wrong);
        if !wrong.is_empty()
            && let Some(dependents) = all.lock().get_mut(&hash)
        {
            dependents.code.retain(|code| wrong.iter().all(|other| Arc::as_ptr(other) != code.as_ptr()));
            dependents.note_invalidation();
        }
    }
}
