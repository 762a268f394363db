//! How a [`FakeVm`] answers the compiler.

use super::assembler::split_member;
use super::fake_vm::*;
use crate::interface::Layouts;
use crate::interface::*;
use longship_abi::ImplicitException;
use longship_classfile::{AccessFlags, Instruction, InvokeKind, Kind, Position};
use std::rc::Rc;

impl FakeVm {
    fn superclasses(&self, class: ClassId) -> impl Iterator<Item = ClassId> {
        std::iter::successors(Some(class), |&class| self.class(class).superclass)
    }

    fn find_method(&self, class: ClassId, name: &str, descriptor: &str) -> Option<MethodId> {
        self.superclasses(class).find_map(|holder| {
            let matches =
                |it: &FakeMethod| it.info.holder == holder && it.info.name == name && it.info.descriptor == descriptor;
            self.methods.iter().position(matches).map(method_id)
        })
    }

    fn instruction(&self, method: MethodId, at: Position) -> Option<(Instruction, &str)> {
        let method = self.fake_method(method);
        Some((method.info.body.as_ref()?[at], method.symbols.get(&at)?))
    }

    fn object(&self, object: ObjectId) -> FakeObject {
        self.objects.borrow()[object_index(object)].clone()
    }
}

impl VmView for FakeVm {
    fn class(&self, class: ClassId) -> Rc<ClassInfo> {
        self.classes.borrow()[class_index(class)].info.clone()
    }

    fn known_class(&self, class: KnownClass) -> ClassId {
        let name = match class {
            KnownClass::PrimitiveArray(kind) => format!("[{}", char::from(kind.descriptor_byte())),
            _ => format!("java/lang/{class:?}"),
        };
        self.class_named(&name).expect("every VM has it")
    }

    fn is_subtype(&self, sub: ClassId, sup: ClassId) -> bool {
        let component = |class| self.class(class).component?.class;
        if let Some((sub, sup)) = component(sub).zip(component(sup)) {
            return self.is_subtype(sub, sup);
        }
        let interfaces = self.classes.borrow()[class_index(sub)].interfaces.clone();
        sub == sup || self.class(sub).superclass.into_iter().chain(interfaces).any(|it| self.is_subtype(it, sup))
    }

    fn exception_class(&self, _: ImplicitException) -> Option<ClassId> {
        None
    }

    fn array_class(&self, component: ClassId) -> Option<ClassId> {
        let name = &self.class(component).name;
        self.class_named(&if name.starts_with('[') { format!("[{name}") } else { format!("[L{name};") })
    }

    fn method(&self, method: MethodId) -> Rc<MethodInfo> {
        self.fake_method(method).info.clone()
    }

    /// There is no class library.
    fn known_field(&self, _: KnownField) -> Option<Rc<FieldInfo>> {
        None
    }

    fn library_field(&self, _: &'static str, _: &'static str) -> Option<Rc<FieldInfo>> {
        None
    }

    fn box_cache(&self, _: ClassId) -> Option<(ObjectId, i32)> {
        None
    }

    fn field_at_offset(&self, class: ClassId, is_static: bool, offset: u32) -> Option<Rc<FieldInfo>> {
        let is_there =
            |it: &&Rc<FieldInfo>| (it.is_static, it.offset) == (is_static, offset) && self.is_subtype(class, it.holder);
        self.fields.iter().find(is_there).cloned()
    }

    fn array_class_for(&self, mirror: ObjectId) -> Option<ClassId> {
        self.array_class(self.mirrored_class(mirror)?)
    }

    /// No field is a call site's target.
    fn call_site_target(&self, _: ObjectId) -> Option<ObjectId> {
        None
    }

    fn layouts(&self, _: ProfileContext, _: Position) -> Layouts {
        Layouts::default()
    }

    fn parameter_classes(&self, _: ProfileContext) -> SoleClasses {
        SoleClasses::new()
    }

    fn class_at(&self, method: MethodId, at: Position) -> Option<ClassId> {
        let (instruction, name) = self.instruction(method, at)?;
        let class = self.class_named(name)?;
        if matches!(instruction, Instruction::NewReferenceArray(_)) { self.array_class(class) } else { Some(class) }
    }

    fn field_at(&self, method: MethodId, at: Position) -> Option<Rc<FieldInfo>> {
        let (class, name, _) = split_member(self.instruction(method, at)?.1);
        let in_class = |holder| self.fields.iter().find(|field| field.holder == holder && field.name == name).cloned();
        self.superclasses(self.class_named(class)?).find_map(in_class)
    }

    fn call_at(&self, method: MethodId, at: Position) -> Option<CallTarget> {
        let (Instruction::Invoke { kind, .. }, member) = self.instruction(method, at)? else { return None };
        let (class, name, descriptor) = split_member(member);
        let class = self.class_named(class)?;
        let method = self.find_method(class, name, descriptor)?;
        let dispatch = match kind {
            InvokeKind::Interface => Dispatch::Interface,
            InvokeKind::Virtual if !self.method(method).access.contains(AccessFlags::FINAL) => {
                Dispatch::Virtual(method_index(method) as u32)
            }
            _ => Dispatch::Direct,
        };
        Some(CallTarget {
            method,
            dispatch,
            appendix: None,
            receiver_check: (kind == InvokeKind::Interface).then_some(class),
        })
    }

    /// The assembly language has only numbers, which need no resolving.
    fn constant_at(&self, _: MethodId, _: Position) -> Option<Constant> {
        None
    }

    fn convention(&self, _: MethodId) -> Option<crate::interface::Convention> {
        None
    }

    fn value_locals(&self, _: MethodId, _: Position) -> Vec<(u16, ClassId)> {
        Vec::new()
    }

    fn catch_class(&self, method: MethodId, index: u16) -> Option<ClassId> {
        self.class_named(&self.fake_method(method).catch_classes[&index])
    }

    fn select(&self, receiver: ClassId, method: MethodId) -> Option<MethodId> {
        let info = self.method(method);
        self.find_method(receiver, &info.name, &info.descriptor)
    }

    fn unique_target(&self, receiver: ClassId, method: MethodId) -> Option<MethodId> {
        let classes =
            self.class_ids().filter(|&class| self.is_subtype(class, receiver) && !self.class(class).is_abstract);
        let mut targets = classes.map(|class| self.select(class, method));
        let first = targets.next()?;
        first.filter(|_| targets.all(|target| target == first))
    }

    fn sole_implementor(&self, _: ClassId) -> Option<ClassId> {
        None
    }

    fn mirror(&self, class: ClassId) -> ObjectId {
        let known = self.objects.borrow().iter().position(|object| object.mirrored == Some(class));
        known.map(object_id).unwrap_or_else(|| {
            let (fields, elements) = Default::default();
            self.add_object(FakeObject {
                class: self.known_class(KnownClass::Class),
                mirrored: Some(class),
                fields,
                elements,
            })
        })
    }

    fn mirrored_class(&self, object: ObjectId) -> Option<ClassId> {
        self.object(object).mirrored
    }

    fn object_class(&self, object: ObjectId) -> ClassId {
        self.object(object).class
    }

    fn array_length(&self, array: ObjectId) -> i32 {
        self.object(array).elements.len() as i32
    }

    fn read_field(&self, object: ObjectId, field: &FieldInfo) -> Option<Constant> {
        let default = match field.declared.kind {
            Kind::Long => Constant::Long(0),
            Kind::Float => Constant::Float(0),
            Kind::Double => Constant::Double(0),
            Kind::Reference => Constant::Null,
            _ => Constant::Int(0),
        };
        let object = self.object(object);
        let has_field = if field.is_static {
            object.mirrored == Some(field.holder)
        } else {
            self.is_subtype(object.class, field.holder)
        };
        has_field.then(|| object.fields.get(&field.offset).copied().unwrap_or(default))
    }

    fn read_element(&self, array: ObjectId, index: i32) -> Option<Constant> {
        self.object(array).elements.get(usize::try_from(index).ok()?).copied()
    }

    /// A stand-in for a handle or a member name has its target's id as its only element.
    fn handle_target(&self, handle_or_member: ObjectId) -> Option<(MethodId, Dispatch)> {
        let [Constant::Int(method)] = self.object(handle_or_member).elements[..] else { return None };
        Some((MethodId(method as u32), Dispatch::Direct))
    }

    fn context(&self, method: MethodId, _: Option<(ProfileContext, Position)>) -> ProfileContext {
        ProfileContext(method.0)
    }

    fn narrowed_calls(&self, _: ProfileContext) -> f32 {
        0.0
    }

    fn invocations(&self, context: ProfileContext) -> Option<u32> {
        self.fake_method(MethodId(context.0)).invocations
    }

    fn profile(&self, context: ProfileContext, at: Position) -> Option<Profile> {
        self.fake_method(MethodId(context.0)).profiles.get(&at).cloned()
    }

    fn has_trapped(&self, context: ProfileContext, at: Position, reason: TrapReason) -> bool {
        self.fake_method(MethodId(context.0)).traps.contains(&(at, reason))
    }
}
