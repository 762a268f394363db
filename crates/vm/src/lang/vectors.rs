//! The classes of the Vector API, whose instances optimized code keeps in registers.

use crate::{Class, ClassKey, Field, Obj, Thread, vm};
use longship_abi::{object, storage_shift};
use longship_classfile::Name;
use longship_compiler::ir::{Lane, Lanes, Storage, VectorForm};

/// The superclass of vectors, masks and shuffles.
pub(crate) static PAYLOAD_HOLDER: ClassKey = ClassKey::new("jdk/internal/vm/vector/VectorSupport$VectorPayload");
pub(crate) const PACKAGE: &str = "jdk/incubator/vector/";

const LANES: [(&str, Lane); 6] = [
    ("Byte", Lane::I8),
    ("Short", Lane::I16),
    ("Int", Lane::I32),
    ("Long", Lane::I64),
    ("Float", Lane::F32),
    ("Double", Lane::F64),
];

/// The size of the API's preferred and largest vectors.
pub fn preferred_bytes() -> u32 {
    vm().cpu.vector_bytes.max(8)
}

/// The lane that a class of the API is named after, as its name and itself, and the rest of the class's name.
fn lane_of(class: &Class) -> Option<(&'static str, Lane, &str)> {
    let name = class.name().0.strip_prefix(PACKAGE.as_bytes()).filter(|_| class.loader().is_boot())?;
    let name = str::from_utf8(name).ok()?;
    LANES.into_iter().find_map(|(prefix, lane)| Some((prefix, lane, name.strip_prefix(prefix)?)))
}

/// For the likes of `Int256Vector`, `Int256Vector$Int256Mask` and `IntMaxVector$IntMaxShuffle`.
pub(crate) fn form_of(class: &Class) -> Option<VectorForm> {
    let (_, lane, rest) = lane_of(class)?;
    let (bits, nested) = rest.split_once("Vector")?;
    let bytes = if bits == "Max" { preferred_bytes() } else { bits.parse::<u32>().ok()? / u8::BITS };
    let is_mask = nested.ends_with("Mask");
    let lane =
        if nested.is_empty() { lane } else { (is_mask || nested.ends_with("Shuffle")).then(|| lane.as_integer())? };
    Some(VectorForm { lanes: Lanes { lane, count: (bytes / lane.size()) as u8 }, is_mask })
}

/// For the likes of `IntVector`: the class of its preferred species, or `Some(None)` until that is loaded.
pub(crate) fn preferred_class(declared: &Class) -> Option<Option<&'static Class>> {
    let (prefix, ..) = lane_of(declared).filter(|(.., rest)| *rest == "Vector")?;
    let name = format!("{PACKAGE}{prefix}{}Vector", u8::BITS * preferred_bytes());
    Some(vm().classes.boot_loader().find_loaded(Name(name.as_bytes())))
}

pub(crate) fn payload_field() -> Option<&'static Field> {
    PAYLOAD_HOLDER.if_loaded()?.fields().first()
}

/// An instance of such a class for the bytes of a register. It reaches no safepoint.
pub(crate) fn box_at_once<'t>(thread: &'t Thread, class: &Class, register: impl Fn(usize) -> u8) -> Obj<'t> {
    let form = form_of(class).expect("only such a class has its instances in registers");
    let (kind, lane_size) = (form.payload_kind(), form.lanes.lane.size() as usize);
    let array = thread.new_object_at_once(vm().classes.primitive_array(kind), form.lanes.count.into());
    for index in 0..usize::from(form.lanes.count) << storage_shift(kind) {
        let byte = if form.is_mask { register(index * lane_size) & 1 } else { register(index) };
        // SAFETY: the array is new, and has this byte among its elements.
        unsafe { array.initialize(object::array_base(kind) + index as u32, Storage::U8, byte.into()) };
    }
    let (made, field) = (thread.new_object_at_once(class, 0), payload_field().expect("the class extends its holder"));
    // SAFETY: the object is new, and has inherited the field.
    unsafe { made.initialize(field.offset(), Storage::Compressed, array.address() as u64) };
    made
}
