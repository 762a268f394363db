//! The value classes that a program may have, and the helpers that hide how HotSpot's copy of the program differs.

use super::{ClassName, Type};

/// Between them they have every flat layout.
#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub enum ValueName {
    Tiny,
    Trio,
    Shorts,
    Bytes,
    Ints,
    Pair,
    /// Loosely consistent, as is `Loose`.
    Wide,
    Named,
    Tagged,
    Loose,
    /// Its last component is null-restricted.
    Nest,
}

/// Which VM a source is for.
#[derive(Copy, Clone, PartialEq, Eq)]
pub enum Dialect {
    Longship,
    /// Identity classes, with code that does what value classes would.
    Stock,
}

impl ValueName {
    pub const ALL: [Self; 11] = [
        Self::Tiny,
        Self::Trio,
        Self::Shorts,
        Self::Bytes,
        Self::Ints,
        Self::Pair,
        Self::Wide,
        Self::Named,
        Self::Tagged,
        Self::Loose,
        Self::Nest,
    ];

    /// They are called `c0`, `c1` and so on.
    pub fn components(self) -> &'static [Type] {
        use Type::*;
        match self {
            Self::Tiny => &[Byte, Boolean],
            Self::Trio => &[Short, Char, Short],
            Self::Shorts => &[Short, Short, Short],
            Self::Bytes => &[Byte, Byte, Byte],
            Self::Ints => &[Int, Int],
            Self::Pair => &[Int, Float],
            Self::Wide => &[Long, Double],
            Self::Named => &[Instance(ClassName::Base)],
            Self::Tagged => &[Int, Instance(ClassName::Base), Instance(ClassName::Base)],
            Self::Loose => &[Long, Instance(ClassName::Base), Value(Self::Tiny), Short],
            Self::Nest => &[Value(Self::Trio), Value(Self::Named), Value(Self::Wide)],
        }
    }

    /// These, and the value classes that their components are of.
    pub fn with_their_parts(names: &[Self]) -> Vec<Self> {
        let has_part = |name: Self| names.iter().any(|it| it.components().contains(&Type::Value(name)));
        Self::ALL.into_iter().filter(|&name| names.contains(&name) || has_part(name)).collect()
    }

    pub fn array(self) -> Type {
        use Type::Value;
        const ELEMENTS: &[Type] = &[
            Value(ValueName::Tiny),
            Value(ValueName::Trio),
            Value(ValueName::Shorts),
            Value(ValueName::Bytes),
            Value(ValueName::Ints),
            Value(ValueName::Pair),
            Value(ValueName::Wide),
            Value(ValueName::Named),
            Value(ValueName::Tagged),
            Value(ValueName::Loose),
            Value(ValueName::Nest),
        ];
        Type::Array(&ELEMENTS[self as usize])
    }

    /// The record, and a holder of a null-restricted field of it.
    pub(super) fn declaration(self, dialect: Dialect) -> String {
        let only = |wanted, text| if dialect == wanted { text } else { "" };
        let restricted = only(Dialect::Longship, "@jdk.internal.vm.annotation.NullRestricted ");
        let list = |separator, item: &dyn Fn(usize, Type) -> String| {
            self.components().iter().enumerate().map(|(index, &ty)| item(index, ty)).collect::<Vec<_>>().join(separator)
        };
        let is_restricted = |index| self == Self::Nest && index + 1 == self.components().len();
        let header = list(", ", &|at, ty| format!("{}{ty} c{at}", if is_restricted(at) { restricted } else { "" }));
        // Every NaN becomes the same one, so that `==` agrees with a record's `equals`.
        let checks = list("", &|at, ty| match ty {
            _ if ty.is_floating() => format!("c{at} = c{at} != c{at} ? ({ty}) Double.NaN : c{at};\n"),
            _ if is_restricted(at) && dialect == Dialect::Stock => format!("c{at}.getClass();\n"),
            _ => String::new(),
        });
        let seeded = list(", ", &|at, ty| match ty {
            Type::Boolean => "seed > 0".into(),
            Type::Instance(_) => "null".into(),
            Type::Value(_) => format!("{ty}.of(seed + {at})"),
            _ => format!("({ty}) (seed * {})", 2 * at + 1),
        });
        let mixed = list(", ", &|at, _| format!("{}c{at}", if at % 2 == 0 { "other." } else { "" }));
        // Objects form cycles, so of one that has identity only the class counts.
        let state = list(" + ", &|at, ty| {
            let bits = match ty {
                Type::Instance(_) => format!("(c{at} == null ? 0 : c{at} instanceof Left ? 1 : 2)"),
                _ => format!("({})", super::source::bits(super::Expr::leaf(ty, format!("c{at}")))),
            };
            format!("{}L * {bits}", 2 * at + 3)
        });
        let is_loose = matches!(self, Self::Wide | Self::Loose);
        let loose =
            only(Dialect::Longship, if is_loose { "@jdk.internal.vm.annotation.LooselyConsistentValue\n" } else { "" });
        let (value, refusal) = (only(Dialect::Longship, "value "), only(Dialect::Stock, "value.getClass(); "));
        let element_refusal = only(Dialect::Stock, "check(array, index, value); ");
        format!(
            "\n{loose}{value}record {self:?}({header}) implements Valued {{
{self:?} {{\n{checks}}}
static {self:?} of(int seed) {{ return new {self:?}({seeded}); }}
static void store({self:?}[] array, int index, {self:?} value) {{ {element_refusal}array[index] = value; }}
{self:?} mix({self:?} other) {{ return other == null ? this : new {self:?}({mixed}); }}
public long state() {{ return {state}; }}
}}

static final class {self:?}Cell {{
static final {self:?}Cell SHARED = new {self:?}Cell();
{restricted}{self:?} held = {self:?}.of(1);
{self:?}Cell set({self:?} value) {{ {refusal}held = value; return this; }}
}}"
        )
    }
}

/// Only a null-restricted array has an odd length, which is how the stock dialect tells one.
pub(super) fn helpers(dialect: Dialect) -> String {
    let own = match dialect {
        Dialect::Longship => LONGSHIP_HELPERS,
        Dialect::Stock => STOCK_HELPERS,
    };
    format!("{COMMON_HELPERS}\n{own}")
}

const COMMON_HELPERS: &str = "
interface Valued {
long state();
}

static long digestValue(Valued value) { return value == null ? -1 : value.state(); }
static Object element(Object[] array, int index) { return array[index]; }
static Object mask(Object value) { return value; }

static long digestValues(Object[] array) {
if (array == null) return -1;
long sum = array.length + (array.getClass() == array.getClass().getComponentType().arrayType() ? 0 : 1);
for (Object element : array) sum = sum * 31 + digestValue((Valued) element);
return sum;
}";

const LONGSHIP_HELPERS: &str = "static volatile Object published;
static boolean same(Object one, Object other) { return one == other; }
static void store(Object[] array, int index, Object value) { array[index] = value; }
static void copy(Object[] source, Object[] target, int to) { System.arraycopy(source, 1, target, to, 4); }

static boolean keepsHash(Object value) {
int hash = System.identityHashCode(value);
published = value;
return hash == System.identityHashCode(published);
}

static Object[] array(Object first, int layout, int more) {
Class<?> type = first.getClass();
Object[] array = switch (layout) {
case 0 -> jdk.internal.value.ValueClass.newNullRestrictedAtomicArray(type, 9 + more, first);
case 1 -> jdk.internal.value.ValueClass.newNullRestrictedNonAtomicArray(type, 11 + more, first);
case 2 -> jdk.internal.value.ValueClass.newReferenceArray(type, 8 + more);
default -> jdk.internal.value.ValueClass.newNullableAtomicArray(type, 14 + more);
};
java.util.Arrays.fill(array, first);
return array;
}";

const STOCK_HELPERS: &str =
    "static boolean same(Object one, Object other) { return java.util.Objects.equals(one, other); }
static void store(Object[] array, int index, Object value) { check(array, index, value); array[index] = value; }
static boolean keepsHash(Object value) { return true; }

static void check(Object[] array, int index, Object value) {
Object inBounds = array[index];
if (value == null && array.length % 2 == 1) throw new NullPointerException();
}

static void copy(Object[] source, Object[] target, int to) {
Object[] values = java.util.Arrays.copyOfRange(source, 1, 5);
for (int i = 0; i < 4; i++) store(target, to + i, values[i]);
}

static Object[] array(Object first, int layout, int more) {
int length = layout == 0 ? 9 : layout == 1 ? 11 : layout == 2 ? 8 : 14;
Object[] array = (Object[]) java.lang.reflect.Array.newInstance(first.getClass(), length + more);
java.util.Arrays.fill(array, first);
return array;
}";
