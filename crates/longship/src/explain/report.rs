//! All that `explain` has to say. Its JSON is a format that scripts rely on: members may be added, but none may change.

use super::findings::{self, Finding};
use super::profile::{Profile, short_place};
use super::sources::{self, Source};
use longship_inspect::recording::{Code, Happening, Topic};
use serde::Serialize;
use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::PathBuf;

const MAX_METHODS: usize = 50;
const MAX_COMPILATIONS: usize = 10;
/// The stacks of a flame graph end here, which also bounds the nesting of its JSON.
const MAX_FLAME_DEPTH: usize = 60;

#[derive(Serialize)]
pub struct Report {
    pub version: u32,
    pub samples: Samples,
    pub methods: Vec<Method>,
    pub findings: Vec<Finding>,
    pub flame: Flame,
    pub sources: Vec<Source>,
    pub compilations: Vec<Compilation>,
    pub timeline: Vec<Event>,
}

#[derive(Default, Serialize)]
pub struct Samples {
    pub total: u64,
    pub optimized: u64,
    pub tier_0: u64,
    /// In the VM or in native code, on behalf of Java code.
    pub runtime: u64,
    pub collector: u64,
    /// The compiler's threads, and start-up.
    pub other: u64,
    pub lost: u64,
}

#[derive(Default, Serialize)]
pub struct Method {
    pub name: String,
    pub own: u64,
    pub with_callees: u64,
}

#[derive(Default, Serialize)]
pub struct Flame {
    pub samples: u64,
    pub callees: BTreeMap<String, Flame>,
}

#[derive(Serialize)]
pub struct Compilation {
    pub method: String,
    pub samples: u64,
    pub calls: Vec<Call>,
    pub instructions: Vec<Instruction>,
}

#[derive(Serialize)]
pub struct Call {
    pub place: String,
    pub callee: String,
    pub depth: u32,
    pub inlined: bool,
    pub reason: String,
}

#[derive(Serialize)]
pub struct Instruction {
    pub offset: u32,
    pub text: String,
    pub place: Option<String>,
    pub samples: u64,
}

#[derive(Serialize)]
pub struct Event {
    pub kind: &'static str,
    pub start_ms: f64,
    pub duration_ms: f64,
    pub subject: String,
}

impl Report {
    pub fn new(profile: &Profile, roots: &[PathBuf]) -> Self {
        Self {
            version: 1,
            samples: samples(profile),
            methods: methods(profile),
            findings: findings::of(profile),
            flame: flame(profile),
            sources: sources::of(profile, roots),
            compilations: compilations(profile),
            timeline: profile.events.iter().map(event).collect(),
        }
    }

    pub fn percent(&self, samples: u64) -> f64 {
        100.0 * samples as f64 / self.samples.total.max(1) as f64
    }
}

fn samples(profile: &Profile) -> Samples {
    let mut samples =
        Samples { total: profile.samples(), collector: profile.collecting, lost: profile.lost, ..Samples::default() };
    for stack in &profile.stacks {
        *match stack.frames.first() {
            None => &mut samples.other,
            Some(_) if stack.outside.is_some() => &mut samples.runtime,
            Some(frame) if frame.code.is_some() => &mut samples.optimized,
            Some(_) => &mut samples.tier_0,
        } += stack.count;
    }
    samples
}

fn methods(profile: &Profile) -> Vec<Method> {
    let mut methods: BTreeMap<&str, Method> = BTreeMap::new();
    for (stack, leaf) in profile.leaves() {
        methods.entry(&leaf.method).or_default().own += stack.count;
        let active: HashSet<_> =
            stack.frames.iter().flat_map(|frame| &frame.places).map(|place| &place.method).collect();
        active.into_iter().for_each(|name| methods.entry(name).or_default().with_callees += stack.count);
    }
    let mut methods: Vec<_> = methods
        .into_iter()
        .map(|(name, method)| Method { name: name.into(), ..method })
        .filter(|it| it.own > 0)
        .collect();
    methods.sort_by_key(|method| Reverse(method.own));
    methods.truncate(MAX_METHODS);
    methods
}

fn flame(profile: &Profile) -> Flame {
    let mut root = Flame::default();
    for (stack, _) in profile.leaves() {
        root.samples += stack.count;
        let mut node = &mut root;
        for place in stack.frames.iter().flat_map(|frame| &frame.places).rev().take(MAX_FLAME_DEPTH) {
            node = node.callees.entry(place.method.clone()).or_default();
            node.samples += stack.count;
        }
    }
    root
}

fn compilations(profile: &Profile) -> Vec<Compilation> {
    let mut hits: BTreeMap<u32, BTreeMap<u32, u64>> = BTreeMap::new();
    for (stack, _) in profile.leaves() {
        stack.frames[0]
            .code
            .inspect(|&(id, offset)| *hits.entry(id).or_default().entry(offset).or_default() += stack.count);
    }
    let mut hits: Vec<_> = hits.into_iter().collect();
    hits.sort_by_key(|(_, offsets)| Reverse(offsets.values().sum::<u64>()));
    hits.iter().take(MAX_COMPILATIONS).map(|(id, offsets)| compilation(profile, &profile.code[id], offsets)).collect()
}

fn compilation(profile: &Profile, code: &Code, hits: &BTreeMap<u32, u64>) -> Compilation {
    let places: HashMap<_, _> =
        code.places.iter().map(|(offset, id)| (*offset, short_place(&profile.places[id.0]))).collect();
    let instructions = code.instructions();
    let ends = instructions.iter().skip(1).map(|(offset, _)| *offset).chain([u32::MAX]);
    let instruction = |((offset, text), end): (&(u32, String), u32)| Instruction {
        offset: *offset,
        text: text.clone(),
        place: places.get(offset).cloned(),
        samples: hits.range(*offset..end).map(|(_, count)| count).sum(),
    };
    let (mut calls, mut is_listed) = (Vec::new(), vec![false; code.remarks.len()]);
    list_calls(code, &code.method, 0, &mut is_listed, &mut calls);
    Compilation {
        method: code.method.clone(),
        samples: hits.values().sum(),
        calls,
        instructions: instructions.iter().zip(ends).map(instruction).collect(),
    }
}

/// The compiler inlines best first. This puts each call under one that has inlined its caller.
fn list_calls(code: &Code, caller: &str, level: u32, is_listed: &mut [bool], calls: &mut Vec<Call>) {
    let mut own = BTreeMap::new();
    for (index, remark) in
        code.remarks.iter().enumerate().filter(|&(index, it)| !is_listed[index] && it.place.method == caller)
    {
        if let Topic::Call { callee, depth } = &remark.topic
            && *depth == level
        {
            own.entry((remark.place.bci, callee)).or_insert(index);
        }
    }
    for ((_, callee), index) in own {
        let remark = &code.remarks[index];
        is_listed[index] = true;
        calls.push(Call {
            place: short_place(&remark.place),
            callee: callee.clone(),
            depth: level,
            inlined: remark.done,
            reason: remark.reason.clone(),
        });
        if remark.done {
            list_calls(code, callee, level + 1, is_listed, calls);
        }
    }
}

fn event((start_ms, duration_ms, happening): &(f64, f64, Happening)) -> Event {
    let (kind, subject) = match happening {
        Happening::Compilation { method } => ("compilation", method.clone()),
        Happening::Deoptimization { place, reason } => {
            ("deoptimization", format!("{} {}: {reason}", short_place(place), place.method))
        }
        Happening::Collection { is_full } => ("collection", if *is_full { "full" } else { "young" }.into()),
    };
    Event { kind, start_ms: *start_ms, duration_ms: *duration_ms, subject }
}
