//! `checkcast`, `instanceof` and the check of `aastore`.

use super::Parser;
use super::branches::share;
use crate::edit::{Join, Test};
use crate::interface::{ClassId, ImplicitException, Profile, TrapReason, TypeProfile};
use crate::ir::{Alias, Condition, Definition, InternalOp, NodeId, Op, Repr};
use crate::types::{Objects, Type};

impl Parser<'_, '_, '_> {
    /// The record of the current instruction, if anything has reached it.
    fn type_profile(&self) -> Option<TypeProfile> {
        match self.profile() {
            Some(Profile::TypeCheck(profile)) if profile != TypeProfile::default() => Some(profile),
            _ => None,
        }
    }

    /// The class to speculate on, with the reason under which a failure is recorded.
    fn likely_class(&self, value: NodeId, profile: &TypeProfile) -> Option<(ClassId, TrapReason)> {
        let seen = profile.sole_class().filter(|&class| self.builder.may_expect(value, class));
        let expected = self.builder.expected_class(value).filter(|_| !self.has_trapped(TrapReason::SpeculatedClass));
        if let Some(class) = expected.filter(|&class| self.builder.vector_form(class).is_some()) {
            return Some((class, TrapReason::SpeculatedClass));
        }
        let expected = expected.filter(|&class| !profile.rules_out(class));
        seen.map(|class| (class, TrapReason::UnexpectedClass)).or(expected.map(|it| (it, TrapReason::SpeculatedClass)))
    }

    /// `value`, behind speculations on whether it is null and on its class.
    fn narrow_by_profile(&mut self, value: NodeId) -> Option<NodeId> {
        let (Some(profile), Some(_)) = (self.type_profile(), self.builder.ty(value).objects()) else {
            return Some(value);
        };
        let mut narrowed = value;
        if self.builder.ty(value).may_be_null() {
            let null = self.builder.null();
            if profile.classes.is_empty() && profile.others == 0 {
                let is_null = Test::Compare(Condition::Equal, value, null);
                narrowed = if self.speculate(is_null, TrapReason::UnexpectedClass)? { null } else { value };
            } else if !profile.null_seen
                && self.speculate(Test::Compare(Condition::NotEqual, value, null), TrapReason::UnexpectedNull)?
            {
                narrowed = self.builder.cast(value, Type::non_null(Objects::ANY));
            }
        }
        if let Some((class, reason)) = self.likely_class(narrowed, &profile) {
            let is_made = !self.has_trapped(reason);
            self.unless_null(narrowed, |this, hub| {
                let class = this.builder.hub(class);
                this.speculate(Test::Compare(Condition::Equal, hub, class), reason).map(drop)
            })?;
            if is_made {
                narrowed = self.builder.cast_nullable(narrowed, Objects::exactly(class));
            }
        }
        self.refine(value, narrowed);
        Some(narrowed)
    }

    /// Builds `check` for the hub of `value`, and a way around it for null.
    fn unless_null(&mut self, value: NodeId, check: impl FnOnce(&mut Self, NodeId) -> Option<()>) -> Option<()> {
        let (mut join, is_not_null) = (Join::default(), self.builder.is_not_null(value));
        if self.builder.require(is_not_null, 0.9, &mut join, None).is_some() {
            let object = self.builder.cast(value, Type::non_null(Objects::ANY));
            let hub = self.builder.hub_of(object);
            check(self, hub).inspect(|()| join.add(self.builder.place, None));
        }
        self.builder.merge(join).map(drop)
    }

    /// The class that the instruction tests for. If it is unresolved, control goes on only for null, which needs none.
    fn tested_class(&mut self, value: NodeId) -> Option<Option<ClassId>> {
        let class = self.builder.vm.class_at(self.scope.method, self.position);
        if class.is_none() {
            let is_null = Test::Compare(Condition::Equal, value, self.builder.null());
            self.trap_unless(is_null, TrapReason::Unresolved)?;
        }
        Some(class)
    }

    /// Whether every object that `value` may be is an instance of `class`, or none is.
    fn static_answer(&self, value: NodeId, class: ClassId) -> Option<bool> {
        self.builder
            .ty(value)
            .objects()
            .map_or(Some(true), |objects| objects.decide_instance_of(class, self.builder.vm))
    }

    /// Throws unless `value` is null or an instance of the class whose hub is `expected`.
    fn check_subtype(&mut self, value: NodeId, expected: NodeId, exception: ImplicitException) -> Option<()> {
        self.unless_null(value, |this, hub| {
            this.throw_unless(Test::Subtype(hub, expected), exception, &[hub, expected])
        })
    }

    pub(super) fn check_cast(&mut self) -> Option<()> {
        let value = self.operand(0);
        let Some(class) = self.tested_class(value)? else {
            let null = self.builder.null();
            self.refine(value, null);
            return Some(());
        };
        if self.static_answer(value, class) != Some(true) {
            let (value, expected) = (self.narrow_by_profile(value)?, self.builder.hub(class));
            self.check_subtype(value, expected, ImplicitException::ClassCast)?;
            let objects = Objects::instances_of(self.builder.vm, class);
            let cast = self.builder.cast_nullable(value, objects);
            self.refine(value, cast);
        }
        Some(())
    }

    pub(super) fn instance_of(&mut self) -> Option<()> {
        let mut value = self.operand(0);
        let result = if let Some(class) = self.tested_class(value)? {
            if self.static_answer(value, class).is_none() {
                value = self.narrow_by_profile(value)?;
            }
            let probability = self.type_profile().map_or(0.5, |profile| {
                let counts =
                    profile.classes.iter().map(|&(seen, count)| (self.builder.vm.is_subtype(seen, class), count));
                let (hits, all) = counts.fold((0.0, 0.0), |(hits, all), (is_hit, count)| {
                    (if is_hit { hits + f64::from(count) } else { hits }, all + f64::from(count))
                });
                share(hits + f64::from(profile.others) / 2.0, all + f64::from(profile.others))
            });
            let hub = self.builder.hub(class);
            self.builder.instance_of(value, hub, probability)?
        } else {
            self.builder.int(0)
        };
        self.finish(Some(result));
        Some(())
    }

    /// Returns the array with what has been learnt of it. Unless it `may_be_plain`, it is flat or null-restricted.
    pub(super) fn check_store(&mut self, mut array: NodeId, value: NodeId, may_be_plain: bool) -> Option<NodeId> {
        if self.builder.is_null(value) || self.is_element_of(value, array) {
            return Some(array);
        }
        // Most arrays are of just the class that they are declared with, which spares a look at the value.
        let (vm, of_values) = (self.builder.vm, self.value_array_class(array));
        if let Some(objects @ Objects { class: Some(bound), is_exact: false, .. }) = self.builder.ty(array).objects()
            && objects.is_array(vm)
            && of_values.is_none()
            && may_be_plain
        {
            let class = objects.interface.filter(|&it| vm.is_subtype(it, bound)).unwrap_or(bound);
            let has_class = self.builder.has_class(array, class);
            if self.speculate(has_class, TrapReason::UnexpectedClass)? {
                array = self.builder.cast(array, Type::non_null(Objects::exactly(class)));
            }
        }
        // The variants of an array class have its component.
        let hub = if let Some(class) = of_values { self.builder.hub(class) } else { self.builder.hub_of(array) };
        let component = self.builder.make(Definition::new(InternalOp::ComponentOf, Repr::Long, &[hub]));
        let is_open = self.builder.hub_constant(component).is_some_and(|it| self.static_answer(value, it).is_none());
        let value = if is_open { self.narrow_by_profile(value)? } else { value };
        self.check_subtype(value, component, ImplicitException::ArrayStore).map(|()| array)
    }

    fn is_element_of(&self, value: NodeId, array: NodeId) -> bool {
        let load = self.builder.uncast(value);
        matches!(self.builder.op(load), Op::Load(access) if matches!(access.alias, Alias::Element(_)))
            && self.builder.uncast(self.builder.operands(load)[0]) == self.builder.uncast(array)
    }
}
