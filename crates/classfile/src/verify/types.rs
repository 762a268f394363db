//! Verification types, and which may stand for which (JVMS 4.10.1.2).

use rustc_hash::FxHashMap;

use super::{Checked, ClassName, Hierarchy};
use crate::{ClassFile, FieldType, Kind, Name};

/// An interned class name, so that equal types have equal bits.
#[derive(Copy, Clone, PartialEq, Eq, Hash)]
pub(super) struct ClassId(u32);

const OWN: ClassId = ClassId(0);
const OBJECT: ClassId = ClassId(1);
const THROWABLE: ClassId = ClassId(2);

/// What a slot holds. A long or a double is always followed by a `Top` for its second slot.
#[derive(Copy, Clone, PartialEq, Eq)]
pub(super) enum Type {
    Top,
    Int,
    Float,
    Long,
    Double,
    Null,
    UninitializedThis,
    /// Made by the `new` at this bytecode index.
    Uninitialized(u16),
    /// A class, or an array of it with this many dimensions.
    Class(ClassId, u8),
    /// An array with at least one dimension.
    PrimitiveArray(Kind, u8),
}

impl Type {
    pub const OWN: Self = Self::Class(OWN, 0);
    pub const OBJECT: Self = Self::Class(OBJECT, 0);
    pub const THROWABLE: Self = Self::Class(THROWABLE, 0);

    /// For `Kind::Reference` it is `Object`.
    #[inline]
    pub fn of_kind(kind: Kind) -> Self {
        match kind {
            Kind::Long => Self::Long,
            Kind::Float => Self::Float,
            Kind::Double => Self::Double,
            Kind::Reference => Self::OBJECT,
            Kind::Void => Self::Top,
            Kind::Boolean | Kind::Byte | Kind::Char | Kind::Short | Kind::Int => Self::Int,
        }
    }

    #[inline]
    pub fn is_wide(self) -> bool {
        matches!(self, Self::Long | Self::Double)
    }

    /// Whether it is any reference, initialized or not.
    #[inline]
    pub fn is_reference(self) -> bool {
        !matches!(self, Self::Top | Self::Int | Self::Float | Self::Long | Self::Double)
    }

    pub fn is_array(self) -> bool {
        matches!(self, Self::Class(_, 1..) | Self::PrimitiveArray(..))
    }

    /// The components' type, for an array of references.
    pub fn reference_component(self) -> Option<Self> {
        match self {
            Self::Class(class, dimensions @ 1..) => Some(Self::Class(class, dimensions - 1)),
            Self::PrimitiveArray(kind, dimensions @ 2..) => Some(Self::PrimitiveArray(kind, dimensions - 1)),
            _ => None,
        }
    }

    /// An array of this class or array type. The decoder has checked that there is room for a dimension.
    pub fn array(self) -> Self {
        match self {
            Self::Class(class, dimensions) => Self::Class(class, dimensions + 1),
            Self::PrimitiveArray(kind, dimensions) => Self::PrimitiveArray(kind, dimensions + 1),
            _ => unreachable!("a class constant is a class or an array"),
        }
    }
}

/// The types that one class's methods mention, and what has been learned about them.
pub(super) struct Types<'a> {
    class: &'a ClassFile<'a>,
    pub hierarchy: &'a mut dyn Hierarchy,
    names: Vec<Name<'a>>,
    ids: FxHashMap<Name<'a>, ClassId>,
    /// By pool index; `Top` until it is asked for.
    class_constants: Vec<Type>,
    assignable: FxHashMap<(ClassId, ClassId), bool>,
}

impl<'a> Types<'a> {
    pub fn new(class: &'a ClassFile<'a>, hierarchy: &'a mut dyn Hierarchy) -> Self {
        let names = vec![class.name, "java/lang/Object".into(), "java/lang/Throwable".into()];
        let mut ids: FxHashMap<_, _> = [(names[1], OBJECT), (names[2], THROWABLE)].into_iter().collect();
        if !hierarchy.is_hidden() {
            ids.entry(class.name).or_insert(OWN);
        }
        let class_constants = vec![Type::Top; class.pool.len()];
        Self { class, hierarchy, names, ids, class_constants, assignable: FxHashMap::default() }
    }

    /// The class that is being verified. `Object` and `Throwable` keep their usual types.
    pub fn own(&self) -> Type {
        let usual = [OBJECT, THROWABLE].into_iter().find(|&id| self.name(id) == self.class.name);
        usual.map_or(Type::OWN, |id| Type::Class(id, 0))
    }

    pub fn name(&self, class: ClassId) -> Name<'a> {
        self.names[class.0 as usize]
    }

    fn intern(&mut self, name: Name<'a>) -> ClassId {
        *self.ids.entry(name).or_insert_with(|| {
            self.names.push(name);
            ClassId(self.names.len() as u32 - 1)
        })
    }

    pub fn named(&mut self, name: Name<'a>) -> Type {
        Type::Class(self.intern(name), 0)
    }

    /// `Top` for `void`.
    pub fn of_descriptor(&mut self, field_type: FieldType<'a>) -> Type {
        let dimensions = field_type.dimensions();
        let element = FieldType::new(Name(&field_type.descriptor().0[dimensions..]));
        match element.class_name() {
            Some(name) => Type::Class(self.intern(name), dimensions as u8),
            None if dimensions > 0 => Type::PrimitiveArray(element.kind(), dimensions as u8),
            None => Type::of_kind(element.kind()),
        }
    }

    /// `None` if the entry is no class.
    #[inline]
    pub fn of_constant(&mut self, index: u16) -> Option<Type> {
        if *self.class_constants.get(usize::from(index))? == Type::Top {
            self.class_constants[usize::from(index)] = match self.class.pool.class_name(index)? {
                name if name == self.class.name => self.own(),
                name if name.0.starts_with(b"[") => self.of_descriptor(FieldType::new(name)),
                name => self.named(name),
            };
        }
        Some(self.class_constants[usize::from(index)])
    }

    fn class_name(&self, class: ClassId) -> ClassName<'a> {
        if class == OWN { ClassName::Own } else { ClassName::Other(self.name(class)) }
    }

    pub fn is_interface(&mut self, of: Type) -> Checked<bool> {
        let Type::Class(class, 0) = of else { return Ok(false) };
        Ok(self.hierarchy.is_interface(self.class_name(class))?)
    }

    #[inline]
    pub fn is_assignable(&mut self, from: Type, to: Type) -> Checked<bool> {
        if from == to || to == Type::Top { Ok(true) } else { self.is_reference_assignable(from, to) }
    }

    fn is_reference_assignable(&mut self, from: Type, to: Type) -> Checked<bool> {
        Ok(match (from, to) {
            (Type::Null, Type::Class(..) | Type::PrimitiveArray(..)) => true,
            (Type::Class(..) | Type::PrimitiveArray(..), Type::OBJECT) => true,
            (Type::Class(from, 0), Type::Class(to, 0)) => self.is_class_assignable(from, to)?,
            (Type::Class(..) | Type::PrimitiveArray(..), Type::Class(to, 0)) => {
                to != OWN && (self.name(to) == "java/lang/Cloneable" || self.name(to) == "java/io/Serializable")
            }
            _ => match from.reference_component().zip(to.reference_component()) {
                Some((from, to)) => self.is_assignable(from, to)?,
                None => false,
            },
        })
    }

    /// Any class may stand for an interface: a call checks its receiver when it runs.
    fn is_class_assignable(&mut self, from: ClassId, to: ClassId) -> Checked<bool> {
        if let Some(&known) = self.assignable.get(&(from, to)) {
            return Ok(known);
        }
        let (class, ancestor) = (self.class_name(from), self.class_name(to));
        let holds = self.hierarchy.is_interface(ancestor)? || self.hierarchy.is_subclass(class, ancestor)?;
        self.assignable.insert((from, to), holds);
        Ok(holds)
    }

    /// The type as HotSpot's messages spell it.
    pub fn describe(&self, described: Type) -> String {
        let brackets = |dimensions: u8| "[".repeat(dimensions.into());
        match described {
            Type::Top => "top".into(),
            Type::Int => "integer".into(),
            Type::Float => "float".into(),
            Type::Long => "long".into(),
            Type::Double => "double".into(),
            Type::Null => "null".into(),
            Type::UninitializedThis => "uninitializedThis".into(),
            Type::Uninitialized(bci) => format!("uninitialized {bci}"),
            Type::Class(class, 0) => format!("'{}'", self.name(class)),
            Type::Class(class, dimensions) => format!("'{}L{};'", brackets(dimensions), self.name(class)),
            Type::PrimitiveArray(kind, dimensions) => {
                format!("'{}{}'", brackets(dimensions), char::from(kind.descriptor_byte()))
            }
        }
    }
}

/// Adds the one or two slots of a value.
#[inline]
pub(super) fn push_slots(slots: &mut Vec<Type>, value: Type) {
    slots.push(value);
    if value.is_wide() {
        slots.push(Type::Top);
    }
}
