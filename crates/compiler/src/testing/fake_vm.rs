//! Classes, members, objects and profiles that a test declares.

use super::assembler::{self, split_member};
use crate::interface::*;
use longship_abi::{header, hub, object, storage_shift};
use longship_classfile::{AccessFlags, Kind, Position};
use rustc_hash::{FxHashMap, FxHashSet};
use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

pub(super) const OBJECT: &str = "java/lang/Object";
/// Where the made-up addresses of hubs, method cells and root cells start, and how far apart they are.
const HUBS: u32 = 0x10_0000;
const CELLS: u32 = 0x20_0000;
const ROOTS: u32 = 0x30_0000;
const SPACING: u32 = 0x100;

pub(super) struct FakeClass {
    pub info: Rc<ClassInfo>,
    pub interfaces: Vec<ClassId>,
}

pub(super) struct FakeMethod {
    pub info: Rc<MethodInfo>,
    pub labels: FxHashMap<String, Position>,
    pub symbols: FxHashMap<Position, String>,
    pub catch_classes: FxHashMap<u16, String>,
    pub invocations: Option<u32>,
    pub profiles: FxHashMap<Position, Profile>,
    pub traps: FxHashSet<(Position, TrapReason)>,
}

#[derive(Clone)]
pub(super) struct FakeObject {
    pub class: ClassId,
    pub mirrored: Option<ClassId>,
    pub fields: FxHashMap<u32, Constant>,
    pub elements: Vec<Constant>,
}

/// A [`VmView`] of what has been declared. Declarations are modifiers and a name, as in `final A`,
/// `static volatile A.count:I` and `synchronized A.run()V`. What has not been declared is unresolved.
///
/// Classes in `java/` and `jdk/` are trusted. Array classes and mirrors appear when they are asked for.
pub struct FakeVm {
    pub(super) classes: RefCell<Vec<FakeClass>>,
    pub(super) objects: RefCell<Vec<FakeObject>>,
    pub(super) methods: Vec<FakeMethod>,
    pub(super) fields: Vec<Rc<FieldInfo>>,
}

impl Default for FakeVm {
    fn default() -> Self {
        Self::new()
    }
}

fn split_declaration(declaration: &str) -> (impl Fn(&str) -> bool, &str) {
    let (modifiers, name) = declaration.rsplit_once(' ').unwrap_or(("", declaration));
    (move |modifier: &str| modifiers.split(' ').any(|it| it == modifier), name)
}

impl FakeVm {
    /// A VM with `Object`, `Class`, `Thread`, `Throwable` and an empty class `T`.
    pub fn new() -> Self {
        let mut vm =
            Self { classes: RefCell::default(), objects: RefCell::default(), methods: Vec::new(), fields: Vec::new() };
        for class in [OBJECT, "final java/lang/Class", "java/lang/Thread", "java/lang/Throwable", "T"] {
            vm.define_class(class, &[]);
        }
        vm
    }

    /// The modifiers are `interface`, `abstract`, `final` and `uninitialized`.
    pub fn define_class(&mut self, declaration: &str, supertypes: &[&str]) -> ClassId {
        let (has, name) = split_declaration(declaration);
        let supertypes = supertypes.iter().map(|name| self.class_named(name).expect("a supertype is declared"));
        let (interfaces, classes): (Vec<_>, Vec<_>) = supertypes.partition(|&class| self.class(class).is_interface);
        let superclass = classes.first().copied().or(self.class_named(OBJECT));
        let depth = std::iter::successors(superclass, |&class| self.class(class).superclass).count() as u32;
        let info = ClassInfo {
            vector_form: None,
            holds_pairs: false,
            is_plainly_cloneable: false,
            is_value: false,
            value_fields: Vec::new(),
            null_marker: 0,
            packed_element: None,
            spread_stride: None,
            is_null_restricted: false,
            variants: Vec::new(),
            name: name.into(),
            superclass,
            is_interface: has("interface"),
            is_abstract: has("abstract") || has("interface"),
            is_hidden: false,
            is_leaf: has("final"),
            is_initialized: !has("uninitialized"),
            component: None,
            size: superclass.map_or(header::SIZE, |class| self.class(class).size),
            name_hash: 0,
            check_offset: if has("interface") { hub::SELF } else { hub::DISPLAY + 4 * depth },
        };
        self.add_class(info, interfaces)
    }

    fn add_class(&self, info: ClassInfo, interfaces: Vec<ClassId>) -> ClassId {
        let mut classes = self.classes.borrow_mut();
        classes.push(FakeClass { info: Rc::new(info), interfaces });
        ClassId(HUBS + SPACING * (classes.len() as u32 - 1))
    }

    pub fn class_named(&self, name: &str) -> Option<ClassId> {
        let known = self.class_ids().find(|&class| self.class(class).name == name);
        known.or_else(|| {
            let component = self.declared_type(name.strip_prefix('[')?);
            let element = component.class.map(|class| self.class(class));
            let info = ClassInfo {
                vector_form: None,
                holds_pairs: false,
                is_plainly_cloneable: false,
                is_value: false,
                value_fields: Vec::new(),
                null_marker: 0,
                packed_element: None,
                spread_stride: None,
                is_null_restricted: false,
                variants: Vec::new(),
                name: name.into(),
                superclass: self.class_named(OBJECT),
                is_interface: false,
                is_abstract: false,
                is_hidden: false,
                is_leaf: element.as_ref().is_none_or(|element| element.is_leaf),
                is_initialized: true,
                component: Some(component),
                size: object::array_base(component.kind),
                name_hash: 0,
                check_offset: element
                    .as_ref()
                    .map_or(hub::DISPLAY + 4, |it| it.check_offset + 4 * u32::from(it.check_offset != hub::SELF)),
            };
            (component.kind != Kind::Reference || element.is_some()).then(|| self.add_class(info, Vec::new()))
        })
    }

    fn declared_type(&self, descriptor: &str) -> DeclaredType {
        let kind = Kind::from_descriptor_byte(descriptor.as_bytes()[0]).expect("a descriptor starts with a kind");
        let name = descriptor.strip_prefix('L').map_or(descriptor, |name| name.trim_end_matches(';'));
        DeclaredType { kind, class: (kind == Kind::Reference).then(|| self.class_named(name)).flatten() }
    }

    /// The modifiers are `static`, `volatile`, `final` and `stable`. A class gets its fields before its subclasses.
    pub fn define_field(&mut self, declaration: &str) -> Rc<FieldInfo> {
        let (has, member) = split_declaration(declaration);
        let (class, name, descriptor) = split_member(member);
        let (holder, declared) =
            (self.class_named(class).expect("the holder is declared"), self.declared_type(descriptor));
        let is_static = has("static");
        let siblings = self.fields.iter().filter(|field| field.holder == holder && field.is_static == is_static);
        let end = siblings.map(|field| field.offset + (1 << storage_shift(field.declared.kind))).max();
        let offset = end.unwrap_or(self.class(holder).size).next_multiple_of(1 << storage_shift(declared.kind));
        if !is_static {
            Rc::make_mut(&mut self.classes.get_mut()[class_index(holder)].info).size = (offset + 1).next_multiple_of(8);
        }
        let (is_volatile, is_constant, is_stable) = (has("volatile"), has("final"), has("stable"));
        let field = Rc::new(FieldInfo {
            is_unchanging: false,
            is_call_site_target: false,
            flat: None,
            is_null_restricted: false,
            holder,
            name: name.into(),
            offset,
            declared,
            is_static,
            is_volatile,
            is_constant,
            is_stable,
        });
        self.fields.push(field.clone());
        field
    }

    /// The modifiers are `static`, `synchronized`, `final`, `forced` and `uninlined`. Without code the method is native
    /// or abstract; `assembler` has the language.
    pub fn define_method(&mut self, declaration: &str, code: &str) -> MethodId {
        let (has, member) = split_declaration(declaration);
        let (class, name, descriptor) = split_member(member);
        let holder = self.class_named(class).expect("the holder is declared");
        let flags = [
            ("static", AccessFlags::STATIC),
            ("synchronized", AccessFlags::SYNCHRONIZED),
            ("final", AccessFlags::FINAL),
        ];
        let access = flags.into_iter().filter(|(modifier, _)| has(modifier)).map(|(_, flag)| flag).collect();
        let receiver = (!has("static")).then_some(DeclaredType { kind: Kind::Reference, class: Some(holder) });
        let types = assembler::types_in(descriptor).into_iter().map(|it| self.declared_type(it));
        let mut parameters: Vec<_> = receiver.into_iter().chain(types).collect();
        let hints = [("forced", InlineHint::ForcedByAnnotation), ("uninlined", InlineHint::ForbiddenByAnnotation)];
        let assembly = (!code.is_empty()).then(|| assembler::assemble(access, descriptor, code));
        let info = MethodInfo {
            is_blackhole: false,
            is_redefined: false,
            holder,
            name: name.into(),
            descriptor: descriptor.into(),
            access,
            result: parameters.pop().expect("a descriptor ends with the result"),
            parameters,
            body: assembly.as_ref().map(|assembly| Arc::new(assembly.body.clone())),
            inline_hint: hints
                .into_iter()
                .find(|(modifier, _)| has(modifier))
                .map_or(InlineHint::None, |(_, hint)| hint),
            is_trusted: class.starts_with("java/") || class.starts_with("jdk/"),
            finalizer: None,
            needs_constructor_fence: name == "<init>"
                && self.fields.iter().any(|it| it.holder == holder && it.is_constant),
        };
        let (labels, symbols, catch_classes) =
            assembly.map(|it| (it.labels, it.symbols, it.catch_classes)).unwrap_or_default();
        let (profiles, traps) = Default::default();
        self.methods.push(FakeMethod {
            info: Rc::new(info),
            labels,
            symbols,
            catch_classes,
            invocations: None,
            profiles,
            traps,
        });
        method_id(self.methods.len() - 1)
    }

    /// An instance, or an array with these elements.
    pub fn define_object(&mut self, class: &str, elements: &[Constant]) -> ObjectId {
        let class = self.class_named(class).expect("the class is declared");
        self.add_object(FakeObject { class, mirrored: None, fields: FxHashMap::default(), elements: elements.to_vec() })
    }

    pub(super) fn add_object(&self, object: FakeObject) -> ObjectId {
        let mut objects = self.objects.borrow_mut();
        objects.push(object);
        object_id(objects.len() - 1)
    }

    /// `object` is ignored for a static field.
    pub fn set_field(&mut self, object: Option<ObjectId>, field: &FieldInfo, value: Constant) {
        let object = object.filter(|_| !field.is_static).unwrap_or_else(|| self.mirror(field.holder));
        self.objects.get_mut()[object_index(object)].fields.insert(field.offset, value);
    }

    pub fn position(&self, method: MethodId, label: &str) -> Position {
        self.fake_method(method).labels[label]
    }

    /// Gives the instruction at a label a record, and the method a profile that is trusted.
    pub fn set_profile(&mut self, method: MethodId, label: &str, profile: Profile) {
        let method = &mut self.methods[method_index(method)];
        method.invocations = Some(1000);
        method.profiles.insert(method.labels[label], profile);
    }

    pub fn record_trap(&mut self, method: MethodId, label: &str, reason: TrapReason) {
        let method = &mut self.methods[method_index(method)];
        method.traps.insert((method.labels[label], reason));
    }

    pub(super) fn class_ids(&self) -> impl Iterator<Item = ClassId> + use<> {
        (0..self.classes.borrow().len() as u32).map(|index| ClassId(HUBS + SPACING * index))
    }

    pub(super) fn fake_method(&self, method: MethodId) -> &FakeMethod {
        &self.methods[method_index(method)]
    }
}

pub(super) fn class_index(class: ClassId) -> usize {
    ((class.0 - HUBS) / SPACING) as usize
}

pub(super) fn method_id(index: usize) -> MethodId {
    MethodId(CELLS + SPACING * index as u32)
}

pub(super) fn method_index(method: MethodId) -> usize {
    ((method.0 - CELLS) / SPACING) as usize
}

pub(super) fn object_id(index: usize) -> ObjectId {
    ObjectId(ROOTS + 8 * index as u32)
}

pub(super) fn object_index(object: ObjectId) -> usize {
    ((object.0 - ROOTS) / 8) as usize
}
