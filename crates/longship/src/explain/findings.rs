//! Weighs the compiler's remarks by the samples that they account for, and puts them in a Java programmer's words.

use super::profile::{Profile, short_place};
use longship_inspect::recording::{Cause, Code, Frame, Happening, Made, Place, Remark, Stack, Topic};
use serde::Serialize;
use std::collections::{BTreeMap, HashMap};

/// The time in a callee with no more code than this would mostly go if it were inlined.
const SMALL_CALLEE_BYTES: usize = 200;
/// Of a larger callee, only the entry counts.
const ENTRY_BYTES: u32 = 24;
/// The shares of a loop's time that vectors, and the removal of its checks, might save.
const VECTOR_SAVING: f64 = 0.5;
const CHECK_SAVING: f64 = 0.1;
const REPEATED_DEOPTIMIZATIONS: usize = 3;
/// A finding with a smaller share of all samples is noise.
const MIN_SHARE: f64 = 0.003;

/// Parts of the reasons for which nobody expects a loop to be vectorized. A call or an allocation has a finding of its own.
const NOT_FOR_VECTORS: [&str; 8] =
    ["another loop", "too few", "a call", "allocates", "no counter", "references", "tests a class", "vectors already"];

#[derive(Serialize)]
pub struct Finding {
    pub place: String,
    pub method: String,
    pub path: Option<String>,
    pub line: Option<u16>,
    pub kind: &'static str,
    pub done: bool,
    /// Of all samples: what might be saved, or for something that was done, what is spent there.
    pub share: f64,
    pub message: String,
}

/// Most costly first.
pub fn of(profile: &Profile) -> Vec<Finding> {
    let mut by_code: HashMap<u32, Vec<&Stack>> = HashMap::new();
    for stack in &profile.stacks {
        let mut ids: Vec<_> = stack.frames.iter().take(2).filter_map(|frame| Some(frame.code?.0)).collect();
        ids.dedup();
        ids.into_iter().for_each(|id| by_code.entry(id).or_default().push(stack));
    }
    let mut weighed = repeated_deoptimizations(profile);
    weighed.extend(runtime_costs(profile));
    for (id, code) in &profile.code {
        let weigher = Weigher { profile, code, stacks: by_code.get(id).map_or(&[], Vec::as_slice) };
        // A method that is inlined twice has each remark twice.
        let distinct: HashMap<_, _> =
            code.remarks.iter().filter_map(|it| Some(((&it.place, kind_and_message(it)?), it))).collect();
        weighed.extend(
            distinct
                .into_iter()
                .map(|((place, (kind, message)), remark)| (place, kind, remark.done, message, weigher.samples(remark))),
        );
    }
    // The collector's time goes to the allocations, in proportion to their own.
    let allocating: f64 = weighed.iter().filter(|it| it.1 == "allocation").map(|it| it.4).sum();
    let (total, mut findings) = (profile.samples().max(1) as f64, BTreeMap::new());
    for (place, kind, done, message, samples) in weighed.into_iter().filter(|it| it.4 > 0.0) {
        let collecting = if kind == "allocation" { profile.collecting as f64 * samples / allocating } else { 0.0 };
        let Place { method, path, line, .. } = place.clone();
        let finding = Finding { place: short_place(place), method, path, line, kind, done, share: 0.0, message };
        findings.entry((finding.method.clone(), line, finding.message.clone())).or_insert(finding).share +=
            (samples + collecting) / total;
    }
    let mut findings: Vec<_> = findings.into_values().filter(|finding| finding.share >= MIN_SHARE).collect();
    findings.sort_by(|a, b| a.done.cmp(&b.done).then(b.share.total_cmp(&a.share)));
    findings
}

type Weighed<'p> = (&'p Place, &'static str, bool, String, f64);

/// They cost the time that their method then spends in tier 0.
fn repeated_deoptimizations(profile: &Profile) -> Vec<Weighed<'_>> {
    let mut by_method: BTreeMap<&str, Vec<&Place>> = BTreeMap::new();
    for (_, _, happening) in &profile.events {
        if let Happening::Deoptimization { place, .. } = happening {
            by_method.entry(&place.method).or_default().push(place);
        }
    }
    let mut in_tier_0: HashMap<&str, u64> = HashMap::new();
    for (stack, place) in profile.leaves().filter(|(stack, _)| stack.frames[0].code.is_none()) {
        *in_tier_0.entry(&place.method).or_default() += stack.count;
    }
    let repeated = by_method.into_iter().filter(|(_, places)| places.len() >= REPEATED_DEOPTIMIZATIONS);
    let weigh = |(method, places): (&str, Vec<_>)| {
        let message = format!(
            "optimized code for {method} was left {} times, last here, because the program did something new",
            places.len()
        );
        (places[places.len() - 1], "deoptimization", false, message, in_tier_0.get(method).copied().unwrap_or(0) as f64)
    };
    repeated.map(weigh).collect()
}

/// They are placed in the program's own code, where it is on the stack, because that is what a reader can change.
fn runtime_costs(profile: &Profile) -> impl Iterator<Item = Weighed<'_>> {
    profile.leaves().filter_map(|(stack, innermost)| {
        let (kind, what) = match stack.outside.as_ref()? {
            // Optimized code has a remark for the one, and the other has nothing to tell.
            Cause::Allocation | Cause::Other => return None,
            Cause::Buffering => ("allocation", "buffers the values that this call passes".into()),
            Cause::Exception => ("runtime", "throws an exception".into()),
            Cause::FlatAccess => {
                ("runtime", "reads a flat value of a layout that the code does not know, and buffers it".into())
            }
            Cause::Lock => ("runtime", "takes or releases a lock that is contended".into()),
            Cause::Conversion => {
                ("runtime", "copies between arrays of different layouts, and buffers or flattens each value".into())
            }
            Cause::Native(method) => ("runtime", format!("runs {method}")),
            Cause::Store => {
                ("runtime", "stores a flat value of a layout that the code does not know, or records a store".into())
            }
            Cause::ValueComparison => ("runtime", "compares two values field by field".into()),
        };
        let is_library = |place: &Place| ["java.", "jdk.", "sun."].iter().any(|it| place.method.starts_with(it));
        let place = stack.frames.iter().flat_map(|frame| &frame.places).find(|it| !is_library(it)).unwrap_or(innermost);
        let within = if place == innermost { String::new() } else { format!(" (in {})", innermost.method) };
        Some((place, kind, false, format!("the runtime {what}{within}"), stack.count as f64))
    })
}

/// Returns nothing for a remark that is not worth a reader's time.
fn kind_and_message(Remark { topic, done, reason, place }: &Remark) -> Option<(&'static str, String)> {
    let at = |other: &Option<Place>| {
        other
            .as_ref()
            .map(short_place)
            .filter(|other| *other != short_place(place))
            .map_or(String::new(), |it| format!(" (at {it})"))
    };
    Some(match (topic, done) {
        (Topic::Call { callee, .. }, false) => {
            let reason = match reason.as_str() {
                "no bytecode" | "the call itself is the effect" => return None,
                "no likely receiver" => "it meets objects of many classes, and none is common",
                "the budget is spent" | "the graph is too large" => "its caller has grown too large",
                "too large for how often it is called" => "it is too large for how often it is called",
                "too deep" => "too many calls round it are inlined already",
                "recursive" => "it is recursive",
                other => other,
            };
            ("call", format!("the call of {callee} is not inlined: {reason}"))
        }
        (Topic::Allocation { class, made, escape }, false) => {
            let what = match made {
                Made::Object if class.starts_with('[') => "this array is allocated".into(),
                Made::Object => format!("this {class} is allocated"),
                Made::Value => format!("this {class} value is buffered in a new object"),
                Made::Vector => format!("this {} is boxed", class.trim_start_matches("jdk.incubator.vector.")),
            };
            ("allocation", format!("{what}: {reason}{}", at(escape)))
        }
        (Topic::Loop { optimization, obstacle, .. }, _) => match (optimization.as_str(), done) {
            ("Vectorization", true) => ("loop", format!("this loop is vectorized: {reason}")),
            ("Vectorization", false) if NOT_FOR_VECTORS.iter().any(|it| reason.contains(it)) => return None,
            ("Vectorization", false) => ("loop", format!("this loop is not vectorized: {reason}{}", at(obstacle))),
            ("Predication", false) => (
                "range check",
                "this loop keeps its range checks: it has once been entered with indices that would go out of range"
                    .into(),
            ),
            ("Unrolling", true) => ("loop", "this loop is unrolled, and checks no counter".into()),
            _ => return None,
        },
        _ => return None,
    })
}

struct Weigher<'w> {
    profile: &'w Profile,
    code: &'w Code,
    /// Those that have the code in one of their two innermost frames.
    stacks: &'w [&'w Stack],
}

impl Weigher<'_> {
    fn samples(&self, remark: &Remark) -> f64 {
        let is_own = |frame: &Frame| frame.code.is_some_and(|(id, _)| id == self.code.id);
        let is_here = |place: &Place| (&place.method, place.line) == (&remark.place.method, remark.place.line);
        let count = |counts: &dyn Fn(&[Frame]) -> bool| {
            self.stacks.iter().filter(|stack| counts(&stack.frames)).map(|stack| stack.count as f64).sum::<f64>()
        };
        match &remark.topic {
            Topic::Allocation { .. } => {
                // The slow path of a vector's box has the frames of the library's methods that it is made in.
                let counts = |stack: &&&Stack| match &stack.outside {
                    None => is_own(&stack.frames[0]) && is_here(&stack.frames[0].places[0]),
                    Some(Cause::Allocation) => is_own(&stack.frames[0]) && stack.frames[0].places.iter().any(is_here),
                    Some(_) => false,
                };
                self.stacks.iter().filter(counts).map(|stack| stack.count as f64).sum()
            }
            Topic::Call { .. } => {
                let is_overhead = |frame: &Frame| {
                    frame.code.is_some_and(|(id, offset)| {
                        offset < ENTRY_BYTES || self.profile.code[&id].bytes.len() <= SMALL_CALLEE_BYTES
                    })
                };
                let is_call = |frame: &Frame| is_own(frame) && frame.places[0] == remark.place;
                count(&|frames| is_call(&frames[0]) || frames.get(1).is_some_and(is_call) && is_overhead(&frames[0]))
            }
            Topic::Loop { optimization, last_bci, .. } => {
                let is_inside = |place: &Place| {
                    place.method == remark.place.method && (remark.place.bci..=*last_bci).contains(&place.bci)
                };
                let saving = if remark.done {
                    1.0
                } else if optimization == "Vectorization" {
                    VECTOR_SAVING
                } else {
                    CHECK_SAVING
                };
                saving * count(&|frames| is_own(&frames[0]) && frames[0].places.iter().any(is_inside))
            }
        }
    }
}
