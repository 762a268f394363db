//! The long-lived graph that a program may have, and the threads that change it beside the program.

/// The length of the array `kept`, which outlives the rounds. It is a power of two, and large enough to have cards.
pub const KEPT_LENGTH: u32 = 8192;

/// A thread that hangs objects of its own on those in `kept`, and moves them about. It adds nothing to the hash, so that does not
/// depend on the schedule. It ends the process if one of its objects is damaged.
#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub enum Visitor {
    Platform,
    /// It yields while only its frames hold an object.
    Virtual,
}

pub(super) fn declarations() -> String {
    format!(
        "
static final Base[] kept = new Base[{KEPT_LENGTH}];
static {{
for (int i = 0; i < kept.length; i++) kept[i] = new Base(i);
}}"
    )
}

pub(super) const VISITOR: &str = "
record Guest(long stamp, long[] luggage, Guest companion) {
Guest(long stamp, Guest companion) {
this(stamp, new long[] {~stamp, companion == null ? 0 : companion.stamp}, companion);
}

static Guest checked(Guest first) {
for (Guest it = first; it != null; it = it.companion) {
if (it.luggage[0] != ~it.stamp || it.luggage[1] != (it.companion == null ? 0 : it.companion.stamp)) {
Runtime.getRuntime().halt(3);
}
}
return first;
}
}

record Visitor(long seed) implements Runnable {
public void run() {
long state = seed;
for (int step = 0; step < 20_000; step++) {
state = state * 6364136223846793005L + 1442695040888963407L;
Base from = kept[(int) (state >>> 40) & (kept.length - 1)], to = kept[(int) (state >>> 20) & (kept.length - 1)];
if (from == null || to == null) continue;
Guest held = Guest.checked(from.guest);
from.guest = null;
if (step % 256 == 0) Thread.yield();
to.guest = state < 0 ? new Guest(state, held) : Guest.checked(held);
}
}
}";

impl Visitor {
    /// The expression that starts it.
    pub(super) fn start(self, seed: usize) -> String {
        format!("Thread.of{self:?}().start(new Visitor({seed}))")
    }
}
