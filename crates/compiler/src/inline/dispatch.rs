//! Tests for the likely classes of a receiver, each with a direct call. They are the call's inline cache.

use super::replacement::Call;
use crate::edit::{Builder, Editor, Join, Test};
use crate::interface::{Assumption, ClassId, Dispatch, Metadata, MethodId, TrapReason, TypeProfile};
use crate::ir::{Condition, Invoke, NodeId, Op, Probability};
use crate::parse::{CallSite, Exits, share};
use crate::types::{Objects, Type};

/// If some receivers must take the general call anyway, a class is tested for only if it has this share,
const MIN_SHARE: f64 = 0.1;
/// and all such classes together have this.
const MIN_COVERAGE: f64 = 0.6;
/// Classes with one target share a call to it, and so lose their exact types, if it has more instructions than this.
const MAX_REPEATED_SIZE: usize = 30;
/// The method is tested for instead if this many classes have it, and those in the profile have no more than this share.
const MIN_HEIRS: usize = 2;
const MAX_RECORDED_SHARE: f64 = 0.9;

const MAX_MERGED_CLASSES: usize = 4;
/// Stands for the count of a guess that does not come from the profile.
const SURE_COUNT: f64 = 100.0;

/// A receiver class that is worth a test.
struct Guess {
    class: ClassId,
    target: MethodId,
    count: f64,
}

/// A method that most of many receiver classes inherit. One test stands for all of them.
struct Inherited {
    target: MethodId,
    count: f64,
    evidence: Evidence,
}

/// What shows that a receiver has the method.
#[derive(Copy, Clone)]
enum Evidence {
    /// The method is at this index.
    Vtable(u32),
    /// The class hierarchy says that all subclasses of this class have it.
    SubclassOf(ClassId),
}

/// For a receiver that comes from several paths, each with a known class: those classes, as if a profile had seen them. Tests for
/// them are decided on each path, so splitting branches gives each its own call.
fn merged_classes(editor: &Editor, receiver: NodeId) -> Option<TypeProfile> {
    let phi = Some(editor.uncast(receiver)).filter(|&phi| editor.op(phi) == Op::Phi)?;
    let mut profile = TypeProfile::default();
    for &input in editor.operands(phi).iter().filter(|&&input| !editor.is_null(input) && editor.uncast(input) != phi) {
        let row = (editor.ty(input).objects()?.exact_class()?, SURE_COUNT as u32);
        if !profile.classes.contains(&row) {
            profile.classes.push(row);
        }
    }
    (1..=MAX_MERGED_CLASSES).contains(&profile.classes.len()).then_some(profile)
}

pub(super) struct Plan {
    guesses: Vec<Guess>,
    inherited: Option<Inherited>,
    /// How often the receiver has had any other class.
    others: f64,
    /// The speculation that it has no other, and whether that is made.
    pub speculation: (TrapReason, bool),
}

impl Plan {
    /// By the site's profile or, where other callers have added to that, by the receiver's speculative type.
    pub fn new(editor: &Editor, site: &CallSite, call: &Call) -> Self {
        let (vm, receiver, invoke) = (editor.vm, call.arguments[0], call.invoke);
        let holder = vm.method(invoke.method).holder;
        let profile = site.receivers.clone().unwrap_or_default();
        let profile =
            if profile.sole_class().is_some() { profile } else { merged_classes(editor, receiver).unwrap_or(profile) };
        let guess = |&(class, count): &(ClassId, u32)| {
            let is_legal =
                [holder].into_iter().chain(site.receiver_check).all(|required| vm.is_subtype(class, required));
            let select = || {
                if invoke.dispatch == Dispatch::Direct { Some(invoke.method) } else { vm.select(class, invoke.method) }
            };
            Some(Guess { class, target: is_legal.then(select)??, count: count.into() })
        };
        if let Some(class) = editor.expected_class(receiver)
            && (editor.vector_form(class).is_some() || profile.sole_class().is_none() && !profile.rules_out(class))
            && !call.has_trapped(editor, TrapReason::SpeculatedClass)
            && let Some(guess) = guess(&(class, SURE_COUNT as u32))
        {
            let others = if site.can_reexecute { 0.0 } else { 1.0 };
            return Self {
                guesses: vec![guess],
                inherited: None,
                others,
                speculation: (TrapReason::SpeculatedClass, site.can_reexecute),
            };
        }
        // The type rules out some receivers of other callers.
        let objects = editor.ty(receiver).objects().unwrap_or(Objects::ANY);
        let possible =
            profile.classes.iter().filter(|&&(class, _)| objects.intersection(Objects::exactly(class), vm).is_some());
        let total = possible.clone().map(|&(_, count)| f64::from(count)).sum::<f64>() + f64::from(profile.others);
        let mut guesses: Vec<_> = possible.filter_map(guess).collect();
        let covered = |guesses: &[Guess]| guesses.iter().map(|guess| guess.count).sum::<f64>();
        if let Some(inherited) = Inherited::among(editor, site, invoke, &guesses, total) {
            let (others, speculation) = (total - inherited.count, (TrapReason::UnexpectedClass, false));
            return Self { guesses: Vec::new(), inherited: Some(inherited), others, speculation };
        }
        if profile.others != 0 {
            guesses.retain(|guess| guess.count >= MIN_SHARE * total);
            guesses.truncate(if covered(&guesses) >= MIN_COVERAGE * total { usize::MAX } else { 0 });
        }
        if guesses.is_empty()
            && let Some(inherited) = Inherited::of_sole_implementor(editor, site, call)
        {
            let may_trap = site.can_reexecute && !call.has_trapped(editor, TrapReason::UnexpectedClass);
            let (others, speculation) = (if may_trap { 0.0 } else { 1.0 }, (TrapReason::UnexpectedClass, may_trap));
            return Self { guesses, inherited: Some(inherited), others, speculation };
        }
        let others = total - covered(&guesses);
        let may_trap = !guesses.is_empty() && others == 0.0 && !call.has_trapped(editor, TrapReason::UnexpectedClass);
        Self { guesses, inherited: None, others, speculation: (TrapReason::UnexpectedClass, may_trap) }
    }

    pub fn is_empty(&self) -> bool {
        self.guesses.is_empty() && self.inherited.is_none()
    }

    /// Receivers of other classes get the original call, or a trap.
    pub fn build(&self, builder: &mut Builder, exits: &mut Exits, site: &CallSite, call: &Call) {
        let counts = self.guesses.iter().map(|guess| guess.count).chain(self.inherited.as_ref().map(|it| it.count));
        let total = counts.sum::<f64>() + self.others;
        let emit = |builder: &mut Builder, exits: &mut Exits, invoke, ty, count: f64| {
            let mut arguments = call.arguments.clone();
            arguments[0] = builder.cast(arguments[0], ty);
            let node = call.emit(builder, exits, invoke, &arguments);
            let frequency = if self.is_empty() { site.frequency } else { site.frequency * count / total.max(1.0) };
            let (receivers, receiver_check) = (None, None);
            exits.calls.push(CallSite {
                node,
                frequency,
                receivers,
                receiver_check,
                has_waited: true,
                has_plan: true,
                ..*site
            });
        };
        let mut ways = Vec::new();
        if let Some(objects) =
            self.test_classes(builder, &mut ways, call, total).and_then(|()| self.check_others(builder, site, call))
        {
            emit(builder, exits, call.invoke, Type::non_null(objects), self.others);
        }
        for Way { target, paths, ty, count } in ways {
            builder.merge(paths);
            emit(builder, exits, Invoke { method: target, dispatch: Dispatch::Direct, ..call.invoke }, ty, count);
        }
    }

    /// Goes on where the receiver has none of the classes.
    fn test_classes(&self, builder: &mut Builder, ways: &mut Vec<Way>, call: &Call, mut remaining: f64) -> Option<()> {
        if let Some(inherited) = &self.inherited {
            let (test, ty) = inherited.test(builder, call);
            let mut way = Way { target: inherited.target, paths: Join::default(), ty, count: inherited.count };
            let [matches, differs] = builder.branch(
                test,
                if self.speculation.1 { 1.0 - Probability::NEVER } else { share(inherited.count, remaining) },
            );
            matches.inspect(|&place| way.paths.add(place, None));
            ways.extend(matches.map(|_| way));
            builder.enter(differs)?;
        }
        for (index, &Guess { class, target, count }) in self.guesses.iter().enumerate() {
            let is_last_case = self.speculation.1 && index + 1 == self.guesses.len();
            let probability = if is_last_case { 1.0 - Probability::NEVER } else { share(count, remaining) };
            remaining -= count;
            let has_class = builder.has_class(call.arguments[0], class);
            let [matches, differs] = builder.branch(has_class, probability);
            if let Some(place) = matches {
                let is_large = super::policy::size(&builder.vm.method(target)) > MAX_REPEATED_SIZE;
                let shared = ways.iter().position(|way| is_large && way.target == target).unwrap_or_else(|| {
                    ways.push(Way { target, paths: Join::default(), ty: Type::Empty, count: 0.0 });
                    ways.len() - 1
                });
                let way = &mut ways[shared];
                way.paths.add(place, None);
                way.ty = way.ty.union(Type::non_null(Objects::exactly(class)), builder.vm);
                way.count += count;
            }
            builder.enter(differs)?;
        }
        Some(())
    }

    /// What the other receivers are, if they do not trap.
    fn check_others(&self, builder: &mut Builder, site: &CallSite, call: &Call) -> Option<Objects> {
        if let (reason, true) = self.speculation {
            call.trap(builder, reason);
            return None;
        }
        let Some(class) = site.receiver_check else { return Some(Objects::ANY) };
        let is_instance = builder.is_instance(call.arguments[0], class);
        call.trap_unless(builder, is_instance, TrapReason::ClassCast)?;
        Some(Objects::instances_of(builder.vm, class))
    }
}

impl Inherited {
    /// For a call with more receiver classes than the profile has room for. Those that it has are taken for a sample of the rest.
    fn among(editor: &Editor, site: &CallSite, invoke: Invoke, guesses: &[Guess], total: f64) -> Option<Self> {
        let (vm, recorded) = (editor.vm, guesses.iter().map(|guess| guess.count).sum::<f64>());
        let target = guesses.first().filter(|_| total > recorded && invoke.dispatch != Dispatch::Direct)?.target;
        let heirs = || guesses.iter().filter(|guess| guess.target == target);
        let share = heirs().map(|guess| guess.count).sum::<f64>() / recorded.max(1.0);
        // An exact class tells more, so a test for the method must catch receivers that those for classes would miss.
        let leaves_much = recorded < MAX_RECORDED_SHARE * total;
        let (holder, body) = (vm.method(target).holder, vm.method(target).body.clone());
        let mut required = [vm.method(invoke.method).holder].into_iter().chain(site.receiver_check);
        let is_legal = !vm.class(holder).is_interface && required.all(|class| vm.is_subtype(holder, class));
        (heirs().count() >= MIN_HEIRS && share >= MIN_COVERAGE && leaves_much && is_legal && body.is_some())
            .then_some(())?;
        let evidence = match invoke.dispatch {
            Dispatch::Virtual(index) => Evidence::Vtable(index),
            _ => (vm.unique_target(holder, invoke.method)? == target).then_some(Evidence::SubclassOf(holder))?,
        };
        Some(Self { target, count: total * share.min(MAX_RECORDED_SHARE), evidence })
    }

    /// The one implementation of an interface's method that has been loaded.
    fn of_sole_implementor(editor: &Editor, site: &CallSite, call: &Call) -> Option<Self> {
        let (vm, method) = (editor.vm, call.invoke.method);
        let holder = Some(vm.method(method).holder).filter(|_| call.invoke.dispatch == Dispatch::Interface)?;
        let implementor = vm.sole_implementor(site.receiver_check.unwrap_or(holder))?;
        let target = vm.is_subtype(implementor, holder).then(|| vm.unique_target(implementor, method))??;
        Some(Self { target, count: SURE_COUNT, evidence: Evidence::SubclassOf(implementor) })
    }

    /// The test, and the receivers that pass it.
    fn test(&self, builder: &mut Builder, call: &Call) -> (Test, Type) {
        let (receiver, target) = (call.arguments[0], self.target);
        let (test, class) = match self.evidence {
            Evidence::Vtable(index) => {
                let place = builder.place;
                let entry = builder.vtable_entry(place, receiver, index);
                let cell = builder.metadata(Metadata::MethodCell(target));
                (Test::Compare(Condition::Equal, entry, cell), builder.vm.method(target).holder)
            }
            Evidence::SubclassOf(class) => {
                builder.assume(Assumption::UniqueTarget { receiver: class, method: call.invoke.method, target });
                (builder.is_instance(receiver, class), class)
            }
        };
        (test, Type::non_null(Objects::instances_of(builder.vm, class)))
    }
}

/// The paths to one direct call.
struct Way {
    target: MethodId,
    paths: Join,
    ty: Type,
    count: f64,
}
