//! Sets of references.

use crate::interface::{ClassId, KnownClass, ObjectId, VmView};
use longship_classfile::Kind;

/// Null, some objects, or both.
#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub(crate) struct References {
    pub may_be_null: bool,
    pub objects: Option<Objects>,
}

/// The objects that have all of these properties.
#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub(crate) struct Objects {
    /// A superclass; absent for an inexact `Object`. Unless it is exact it is no interface or array of interfaces, so
    /// these bounds form a tree and two unrelated ones have no object in common.
    pub class: Option<ClassId>,
    pub is_exact: bool,
    /// An interface, or an array of them, that a check has proven and that `class` does not imply.
    pub interface: Option<ClassId>,
    pub constant: Option<ObjectId>,
    /// The bounds of the length, for those that are arrays.
    pub length: (i32, i32),
}

impl References {
    pub const ANY: Self = Self::nullable(Objects::ANY);
    pub const NULL: Self = Self { may_be_null: true, objects: None };

    pub const fn nullable(objects: Objects) -> Self {
        Self { may_be_null: true, objects: Some(objects) }
    }

    pub fn union(self, other: Self, vm: &dyn VmView) -> Self {
        let objects = match (self.objects, other.objects) {
            (Some(a), Some(b)) => Some(a.union(b, vm)),
            (a, b) => a.or(b),
        };
        Self { may_be_null: self.may_be_null || other.may_be_null, objects }
    }

    pub fn intersection(self, other: Self, vm: &dyn VmView) -> Option<Self> {
        let objects = self.objects.zip(other.objects).and_then(|(a, b)| a.intersection(b, vm));
        let may_be_null = self.may_be_null && other.may_be_null;
        (may_be_null || objects.is_some()).then_some(Self { may_be_null, objects })
    }

    pub fn is_within(self, other: Self, vm: &dyn VmView) -> bool {
        (other.may_be_null || !self.may_be_null)
            && self.objects.is_none_or(|a| other.objects.is_some_and(|b| a.is_within(b, vm)))
    }
}

/// The class of an array's elements, if they are references.
fn component(vm: &dyn VmView, class: ClassId) -> Option<ClassId> {
    vm.class(class).component.filter(|component| component.kind == Kind::Reference)?.class
}

/// `class` with `Object` in place of an interface, also inside arrays; `None` for `Object` itself.
fn erased(vm: &dyn VmView, class: ClassId) -> Option<ClassId> {
    let info = vm.class(class);
    match component(vm, class) {
        Some(component) => array_of(vm, erased(vm, component)),
        None => (!info.is_interface && info.superclass.is_some()).then_some(class),
    }
}

fn array_of(vm: &dyn VmView, component: Option<ClassId>) -> Option<ClassId> {
    vm.array_class(component.unwrap_or_else(|| vm.known_class(KnownClass::Object)))
}

/// The nearest bound of two classes that is no interface or array of interfaces.
fn common_superclass(vm: &dyn VmView, a: ClassId, b: ClassId) -> Option<ClassId> {
    if let (Some(a), Some(b)) = (component(vm, a), component(vm, b)) {
        return array_of(vm, common_superclass(vm, a, b));
    }
    let mut superclasses = std::iter::successors(erased(vm, a), |&class| vm.class(class).superclass);
    erased(vm, superclasses.find(|&class| vm.is_subtype(b, class))?)
}

impl Objects {
    pub const ANY: Self = Self { class: None, is_exact: false, interface: None, constant: None, length: (0, i32::MAX) };

    pub fn exactly(class: ClassId) -> Self {
        Self { class: Some(class), is_exact: true, ..Self::ANY }
    }

    /// The instances of `class` and its subtypes.
    pub fn instances_of(vm: &dyn VmView, class: ClassId) -> Self {
        let info = vm.class(class);
        if info.is_leaf {
            return Self::exactly(class);
        }
        let bound = erased(vm, class);
        let interface = (bound != Some(class) && info.superclass.is_some()).then_some(class);
        Self { class: bound, interface, ..Self::ANY }
    }

    /// The objects that the bytecode verifier lets into a variable of this class.
    pub fn declared(vm: &dyn VmView, class: ClassId) -> Self {
        Some(Self::instances_of(vm, class)).filter(|objects| objects.interface.is_none()).unwrap_or(Self::ANY)
    }

    pub fn constant(vm: &dyn VmView, object: ObjectId) -> Self {
        let class = vm.object_class(object);
        let length = vm.class(class).component.map(|_| vm.array_length(object));
        Self { constant: Some(object), length: length.map_or(Self::ANY.length, |n| (n, n)), ..Self::exactly(class) }
    }

    pub fn exact_class(self) -> Option<ClassId> {
        self.class.filter(|_| self.is_exact)
    }

    pub fn is_array(self, vm: &dyn VmView) -> bool {
        self.class.is_some_and(|class| vm.class(class).component.is_some())
    }

    /// What the elements are, if these are arrays of references. Stores into arrays do check interfaces.
    pub fn elements(self, vm: &dyn VmView) -> Self {
        let component = [self.interface, self.class].into_iter().flatten().find_map(|class| component(vm, class));
        component.map_or(Self::ANY, |component| Self::instances_of(vm, component))
    }

    /// Whether all of them provably are instances of `class`.
    pub fn are_instances_of(self, class: ClassId, vm: &dyn VmView) -> bool {
        let bound = self.class.unwrap_or_else(|| vm.known_class(KnownClass::Object));
        vm.is_subtype(bound, class) || self.interface.is_some_and(|interface| vm.is_subtype(interface, class))
    }

    /// Whether they are instances of `class`, if that is the same for all.
    pub fn decide_instance_of(self, class: ClassId, vm: &dyn VmView) -> Option<bool> {
        if self.are_instances_of(class, vm) {
            return Some(true);
        }
        self.intersection(Self::instances_of(vm, class), vm).is_none().then_some(false)
    }

    pub fn is_within(self, other: Self, vm: &dyn VmView) -> bool {
        self == other
            || (other.constant.is_none_or(|object| self.constant == Some(object))
                && (!other.is_exact || self.exact_class() == other.class)
                && (other.length.0 <= self.length.0 && self.length.1 <= other.length.1)
                && [other.class, other.interface].into_iter().flatten().all(|class| self.are_instances_of(class, vm)))
    }

    fn union(self, other: Self, vm: &dyn VmView) -> Self {
        let is_exact = self.is_exact && self.exact_class() == other.exact_class();
        let class = match (self.class, other.class) {
            _ if is_exact => self.class,
            (Some(a), Some(b)) => common_superclass(vm, a, b),
            _ => None,
        };
        let mut interfaces = [self.interface, other.interface].into_iter().flatten();
        Self {
            class,
            is_exact,
            interface: interfaces.find(|&it| self.are_instances_of(it, vm) && other.are_instances_of(it, vm)),
            constant: self.constant.filter(|_| self.constant == other.constant),
            length: (self.length.0.min(other.length.0), self.length.1.max(other.length.1)),
        }
    }

    pub fn intersection(self, other: Self, vm: &dyn VmView) -> Option<Self> {
        let length = (self.length.0.max(other.length.0), self.length.1.min(other.length.1));
        let constant = self.constant.or(other.constant);
        if length.0 > length.1 || other.constant.is_some_and(|object| constant != Some(object)) {
            return None;
        }
        if self.is_exact || other.is_exact {
            let (exact, rest) = if self.is_exact { (self, other) } else { (other, self) };
            let fits = exact.is_within(Self { constant: None, length: exact.length, ..rest }, vm);
            return fits.then_some(Self { constant, length, ..exact });
        }
        let class = match (self.class, other.class) {
            (Some(a), Some(b)) if vm.is_subtype(a, b) => Some(a),
            (Some(a), Some(b)) if vm.is_subtype(b, a) => Some(b),
            (Some(_), Some(_)) => return None,
            (a, b) => a.or(b),
        };
        let is_news = |&interface: &ClassId| class.is_none_or(|class| !vm.is_subtype(class, interface));
        let interface = match (self.interface.filter(is_news), other.interface.filter(is_news)) {
            (Some(a), Some(b)) if vm.is_subtype(b, a) => Some(b),
            (a, b) => a.or(b),
        };
        Some(Self { class, is_exact: false, interface, constant, length })
    }
}
