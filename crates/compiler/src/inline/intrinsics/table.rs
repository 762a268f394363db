//! The intrinsics: the method that each stands for, and when it applies. Those of optional kernels are in `kernel_table.rs`.

use super::arrays::{self, Operation as Array};
use super::classes::{self, Operation as Class};
use super::hints::{self, Operation as Hint};
use super::kernels::{BYTES, CHARS, Operation as Call, READS, elementary_function};
use super::numbers::{self, Operation as Number};
use super::objects::{self, Operation as Object};
use super::optional_kernels::KernelCall;
use super::strings::Operation as Text;
use super::unsafe_access::{self as raw, Operation as Unsafe};
use super::vector_memory::{self, Transfer};
use super::vectors::{self, Operation as Vector, Step};
use super::{Candidate, Kind, kernel_table, optional_kernels};
use crate::interface::{Kernel, MethodId, MethodInfo, VmView};
use crate::ir::{AtomicOp, BinaryOp, Condition, Fence, UnaryOp};
use longship_abi::thread;
use longship_classfile::Kind as Element;

/// A method's name, with its descriptor if only one overload is meant. A `*` stands for the name of a type, as in `getIntAcquire`.
///
/// The function says what a call becomes. If it gives `None`, later rows are tried, and then the call stays.
type Row = (&'static str, fn(&Candidate) -> Option<Kind>);

fn always(operation: impl Into<Kind>) -> Option<Kind> {
    Some(operation.into())
}

fn when(applies: bool, operation: impl Into<Kind>) -> Option<Kind> {
    applies.then(|| operation.into())
}

/// Classes, and the rows that each of them has.
#[rustfmt::skip]
const TABLE: &[(&[&str], &[Row])] = &[
    (&["java/lang/Object"], &[
        ("<init>", objects::construct),
        ("clone", arrays::clone),
        ("clone", objects::clone),
        ("getClass", |_| always(Object::GetClass)),
        ("hashCode", objects::identity_hash),
    ]),
    (&["java/lang/System"], &[
        ("arraycopy", arrays::copy),
        ("identityHashCode", objects::identity_hash),
        ("currentTimeMillis", |_| always(Call::Total(Kernel::CurrentTimeMillis))),
        ("nanoTime", |_| always(Call::Total(Kernel::NanoTime))),
    ]),
    (&["jdk/internal/misc/VM"], &[
        ("getNanoTimeAdjustment", |_| always(Call::Total(Kernel::NanosSince))),
    ]),
    // These only tell a debugger.
    (&["java/lang/VirtualThread"], &[
        ("notifyJvmtiStart", |_| always(Hint::Nothing)),
        ("notifyJvmtiEnd", |_| always(Hint::Nothing)),
        ("notifyJvmtiMount", |_| always(Hint::Nothing)),
        ("notifyJvmtiUnmount", |_| always(Hint::Nothing)),
        ("notifyJvmtiDisableSuspend", |_| always(Hint::Nothing)),
    ]),
    (&["java/lang/Class"], &[
        ("cast", |call| when(call.may_trap && classes::can_read_hubs(call), Class::Cast)),
        ("getSuperclass", |call| when(classes::can_read_hubs(call), Class::Superclass)),
        ("isAssignableFrom", |call| when(classes::can_read_hubs(call), Class::IsAssignableFrom)),
        ("isHidden", |call| when(classes::can_read_hubs(call), Class::IsHidden)),
        ("isInstance", |call| when(classes::can_read_hubs(call), Class::IsInstance)),
    ]),
    (&["jdk/internal/misc/ValueObjects"], &[
        ("isValue", |call| when(classes::can_read_hubs(call), Class::IsValue)),
    ]),
    (&["java/lang/Thread"], &[
        ("currentCarrierThread", |_| always(Object::CurrentThread(thread::CARRIER_THREAD))),
        ("currentThread", |_| always(Object::CurrentThread(thread::CURRENT_THREAD))),
        ("ensureMaterializedForStackWalk", |_| always(Hint::Consume)),
        ("scopedValueCache", objects::scoped_value_cache),
        ("setScopedValueCache", objects::scoped_value_cache),
        ("setCurrentThread", objects::set_current_thread),
        ("onSpinWait", |_| always(Hint::SpinWait)),
    ]),
    (&["java/lang/ref/Reference"], &[
        ("get", |call| always(Object::Referent(objects::referent(call)?))),
        ("reachabilityFence", |_| always(Hint::Consume)),
    ]),
    (&["java/lang/ref/Reference", "java/lang/ref/PhantomReference"], &[
        ("clear0", |call| always(Object::ClearReferent(objects::referent(call)?))),
        ("refersTo0", |call| always(Object::RefersTo(objects::referent(call)?))),
    ]),
    (&["jdk/internal/reflect/Reflection"], &[
        ("getCallerClass", objects::caller_class),
    ]),
    (&["java/lang/invoke/MethodHandleImpl"], &[
        ("isCompileConstant", |call| always(Hint::Answer(call.is_constant(0)))),
        ("profileBoolean", hints::profile_boolean),
    ]),
    (&["java/lang/Byte", "java/lang/Character", "java/lang/Short", "java/lang/Integer", "java/lang/Long"], &[
        ("valueOf", objects::make_box),
    ]),

    (&["java/lang/Math", "java/lang/StrictMath"], &[
        ("abs", |call| always(if call.result().is_float() { Number::Unary(UnaryOp::Abs) } else { Number::IntegerAbs })),
        ("min", |call| numbers::extreme(call, BinaryOp::Min, Condition::Less)),
        ("max", |call| numbers::extreme(call, BinaryOp::Max, Condition::Greater)),
        ("sqrt", |_| always(Number::Unary(UnaryOp::SquareRoot))),
        ("floor", |call| when(call.target().has_rounding, Number::Unary(UnaryOp::Floor))),
        ("ceil", |call| when(call.target().has_rounding, Number::Unary(UnaryOp::Ceiling))),
        ("rint", |call| when(call.target().has_rounding, Number::Unary(UnaryOp::RoundToEven))),
        ("fma", |call| when(call.target().has_fma, Number::FusedMultiplyAdd)),
        ("multiplyHigh", |_| always(Number::Binary(BinaryOp::MultiplyHigh))),
        ("unsignedMultiplyHigh", |_| always(Number::Binary(BinaryOp::UnsignedMultiplyHigh))),
        ("addExact", |call| when(call.may_trap, Number::Exact(BinaryOp::Add, None))),
        ("subtractExact", |call| when(call.may_trap, Number::Exact(BinaryOp::Subtract, None))),
        ("multiplyExact(II)I", |call| when(call.may_trap, Number::Exact(BinaryOp::Multiply, None))),
        ("multiplyExact(JJ)J", |call| when(call.may_trap, Number::Exact(BinaryOp::Multiply, None))),
        ("incrementExact", |call| when(call.may_trap, Number::Exact(BinaryOp::Add, Some(1)))),
        ("decrementExact", |call| when(call.may_trap, Number::Exact(BinaryOp::Subtract, Some(1)))),
        ("negateExact", |call| when(call.may_trap, Number::NegateExact)),
    ]),
    (&["java/lang/Math"], &[
        ("sin", elementary_function),
        ("cos", elementary_function),
        ("tan", elementary_function),
        ("exp", elementary_function),
        ("log", elementary_function),
        ("pow", elementary_function),
        ("fma", elementary_function),
    ]),
    (&["java/lang/Integer", "java/lang/Long"], &[
        ("bitCount", |call| when(call.target().has_bit_counts, Number::Unary(UnaryOp::BitCount))),
        ("numberOfLeadingZeros", |call| when(call.target().has_bit_counts, Number::Unary(UnaryOp::LeadingZeros))),
        ("numberOfTrailingZeros", |call| when(call.target().has_bit_counts, Number::Unary(UnaryOp::TrailingZeros))),
        ("compress", |call| when(call.target().has_bit_gathering, Number::Binary(BinaryOp::ExtractBits))),
        ("expand", |call| when(call.target().has_bit_gathering, Number::Binary(BinaryOp::DepositBits))),
        ("reverseBytes", |_| always(Number::Unary(UnaryOp::ReverseBytes))),
        ("rotateLeft", |_| always(Number::Binary(BinaryOp::RotateLeft))),
        ("rotateRight", |_| always(Number::RotateRight)),
        // For a constant divisor the method's own code comes down to a multiplication.
        ("divideUnsigned", |call| when(!call.is_constant(1), Number::UnsignedDivision { wants_remainder: false })),
        ("remainderUnsigned", |call| when(!call.is_constant(1), Number::UnsignedDivision { wants_remainder: true })),
    ]),
    (&["java/lang/Float"], &[
        // For a constant the method's own code folds.
        ("float16ToFloat", |call| when(call.target().has_float16 && !call.is_constant(0), Number::FromFloat16)),
        ("floatToFloat16", |call| when(call.target().has_float16 && !call.is_constant(0), Number::ToFloat16)),
        ("floatToRawIntBits", |call| always(Number::Bits(call.result()))),
        ("intBitsToFloat", |call| always(Number::Bits(call.result()))),
    ]),
    (&["java/lang/Double"], &[
        ("doubleToRawLongBits", |call| always(Number::Bits(call.result()))),
        ("longBitsToDouble", |call| always(Number::Bits(call.result()))),
    ]),

    (&["java/lang/reflect/Array"], &[
        ("getLength", |call| when(call.element_kind(0).is_some(), Array::Length)),
        ("newArray", arrays::new),
    ]),
    (&["java/util/Arrays"], &[
        ("equals([B[B)Z", |call| when(call.has_vectors(), Text::Equals(Element::Byte))),
        ("equals([C[C)Z", |call| when(call.has_vectors(), Text::Equals(Element::Char))),
        ("fill", arrays::fill),
    ]),
    (&["jdk/internal/util/ArraysSupport"], &[
        ("vectorizedHashCode", |call| when(call.has_vectors(), Call::Arrays(Kernel::Hash, READS, None))),
        ("vectorizedMismatch", |call| when(call.has_vectors(), Array::Mismatch)),
    ]),
    (&["jdk/internal/util/Preconditions"], &[
        ("checkIndex", |call| when(call.may_trap, Number::CheckIndex)),
    ]),

    (&["java/lang/StringLatin1"], &[
        ("compareToUTF16Values", |call| when(call.has_vectors(), Text::Compare(Element::Byte))),
        ("equals", |call| when(call.has_vectors(), Text::Equals(Element::Byte))),
        ("indexOf([BI[BII)I", |call| when(call.has_vectors(), Call::Arrays(Kernel::SearchBytes, READS, None))),
        ("indexOfChar", |call| when(call.has_vectors(), Call::Arrays(Kernel::IndexOfByte, READS, None))),
        ("inflate([BI[BII)V", |call| when(call.has_vectors(), Call::Arrays(Kernel::Inflate, BYTES, None))),
        ("inflate([BI[CII)V", |call| when(call.has_vectors(), Call::Arrays(Kernel::Inflate, CHARS, None))),
    ]),
    (&["java/lang/StringUTF16"], &[
        ("compareValues", |call| when(call.has_vectors(), Text::Compare(Element::Char))),
        ("toBytes([CII)[B", |call| when(call.can_reexecute, Text::ToBytes)),
        ("getChar", |_| always(Text::GetChar)),
        ("putChar", |_| always(Text::PutChar)),
        ("getChars", |_| always(Text::GetChars)),
        ("compress([BI[BII)I", compress_to_latin1),
        ("compress([CI[BII)I", compress_to_latin1),
        ("indexOfChar", |call| when(call.has_vectors(), Call::Arrays(Kernel::IndexOfChar, READS, None))),
        ("indexOfUnsafe", |call| when(call.has_vectors(), Call::Arrays(Kernel::SearchChars, READS, None))),
        ("indexOfLatin1Unsafe", |call| when(call.has_vectors(), Call::Arrays(Kernel::SearchBytesInChars, READS, None))),
    ]),
    (&["java/lang/StringCoding"], &[
        ("countPositives([BII)I", |call| when(call.has_vectors(), Call::Arrays(Kernel::CountPositives, READS, None))),
        ("implEncodeAsciiArray", |call| when(call.has_vectors(), Call::Arrays(Kernel::Compress, BYTES, Some(0x7f)))),
    ]),
    (&["java/lang/StringCoding", "sun/nio/cs/ISO_8859_1$Encoder"], &[
        ("implEncodeISOArray", compress_to_latin1),
    ]),

    (&["jdk/internal/vm/vector/VectorSupport"], &[
        ("maybeRebox", |_| always(Vector::Itself)),
        ("fromBitsCoerced", vectors::from_bits),
        ("indexPartiallyInUpperRange", |call| vectors::plain(call, 0, Step::Prefix)),
        ("indexVector", |call| vectors::plain(call, 0, Step::AddIndex)),
        ("reductionCoerced", vectors::reduction),
        ("extract", |call| vectors::with_lane(call, Step::Extract)),
        ("insert", |call| vectors::with_lane(call, Step::Insert)),
        ("unaryOp", vectors::unary),
        ("binaryOp", vectors::binary),
        ("ternaryOp", vectors::ternary),
        ("broadcastInt", vectors::shift),
        ("libraryUnaryOp", |call| vectors::plain(call, 1, Step::Library)),
        ("libraryBinaryOp", |call| vectors::plain(call, 1, Step::Library)),
        ("test", vectors::test),
        ("compare", vectors::compare),
        ("blend", |call| vectors::plain(call, 0, Step::Blend)),
        ("rearrangeOp", |call| vectors::plain(call, 0, Step::Rearrange)),
        ("selectFromOp", |call| vectors::plain(call, 0, Step::SelectFrom)),
        ("selectFromTwoVectorOp", |call| vectors::plain(call, 0, Step::SelectFromTwo)),
        ("convert", vectors::convert),
        ("compressExpandOp", vectors::compress_or_expand),
        ("maskReductionCoerced", vectors::mask_reduction),
        ("load", |call| vector_memory::plan(call, Transfer::Load)),
        ("loadMasked", |call| vector_memory::plan(call, Transfer::MaskedLoad)),
        ("loadWithMap", |call| vector_memory::plan(call, Transfer::Gather)),
        ("store", |call| vector_memory::plan(call, Transfer::Store)),
        ("storeMasked", |call| vector_memory::plan(call, Transfer::MaskedStore)),
        ("storeWithMap", |call| vector_memory::plan(call, Transfer::Scatter)),
    ]),

    (&["jdk/internal/misc/Unsafe"], &[
        ("allocateInstance", objects::allocate),
        ("allocateInstance", objects::allocate_any),
        ("copyMemory0", |_| always(Array::CopyMemory)),
        ("setMemory0", |_| always(Array::SetMemory)),
        ("loadFence", |_| always(Unsafe::Fence(Fence::Loads))),
        ("storeFence", |_| always(Unsafe::Fence(Fence::Stores))),
        ("storeStoreFence", |_| always(Unsafe::Fence(Fence::StoreStore))),
        ("fullFence", |_| always(Unsafe::Fence(Fence::Full))),
        ("get*", |call| raw::get(call, false)),
        ("get*Unaligned", |call| raw::get(call, false)),
        ("get*Opaque", |call| raw::get(call, true)),
        ("get*Acquire", |call| raw::get(call, true)),
        ("get*Volatile", |call| raw::get(call, true)),
        ("put*", |call| raw::put(call, [None, None])),
        ("put*Unaligned", |call| raw::put(call, [None, None])),
        ("put*Opaque", |call| raw::put(call, [None, None])),
        ("put*Release", |call| raw::put(call, [Some(Fence::Release), None])),
        ("put*Volatile", |call| raw::put(call, [Some(Fence::Release), Some(Fence::StoreLoad)])),
        ("compareAndSet*", |call| always(Unsafe::CompareAndSet(raw::atomic_kind(call, 2)?))),
        ("compareAndExchange*", |call| always(Unsafe::Atomic(raw::atomic_kind(call, 2)?, AtomicOp::CompareExchange))),
        ("getAndSet*", |call| always(Unsafe::Atomic(raw::atomic_kind(call, 1)?, AtomicOp::Exchange))),
        ("getAndAdd*", |call| always(Unsafe::Atomic(raw::atomic_kind(call, 1)?, AtomicOp::Add))),
    ]),
];

/// A class, and patterns for some of its methods.
type Methods = (&'static str, &'static [&'static str]);

/// Their bytecode must not run, even if their intrinsic is not used.
const NEVER_INLINED: Methods = ("java/lang/ref/Reference", &["get", "reachabilityFence"]);

/// The natives through which method handles call.
const LINKERS: Methods = (
    "java/lang/invoke/MethodHandle",
    &["invokeBasic", "linkToStatic", "linkToSpecial", "linkToVirtual", "linkToInterface"],
);

fn is_among((holder, patterns): Methods, class: &str, method: &MethodInfo) -> bool {
    class == holder && patterns.iter().any(|pattern| matches(pattern, &method.name, &method.descriptor))
}

pub(in crate::inline) fn is_linker(class: &str, method: &MethodInfo) -> bool {
    is_among(LINKERS, class, method)
}

pub(in crate::inline) fn is_of_vector_api(vm: &dyn VmView, method: MethodId) -> bool {
    const PACKAGES: [&str; 2] = ["jdk/incubator/vector/", "jdk/internal/vm/vector/"];
    let method = vm.method(method);
    method.is_trusted && PACKAGES.iter().any(|package| vm.class(method.holder).name.starts_with(package))
}

/// Whether a method of this class of the boot loader must not be inlined.
pub(in crate::inline) fn must_be_called(class: &str, method: &MethodInfo) -> bool {
    match class {
        "java/lang/Object" => method.finalizer.is_some(),
        "java/lang/Math" => Kernel::for_math(&method.name, &method.descriptor).is_some(),
        _ => is_among(NEVER_INLINED, class, method),
    }
}

fn compress_to_latin1(call: &Candidate) -> Option<Kind> {
    when(call.has_vectors(), Call::Arrays(Kernel::Compress, BYTES, Some(0xff)))
}

/// What a call of a method of this class becomes, if anything.
pub(super) fn look_up(class: &str, call: &Candidate) -> Option<Kind> {
    let MethodInfo { name, descriptor, .. } = call.method;
    let rows = TABLE.iter().filter(|(classes, _)| classes.contains(&class)).flat_map(|(_, rows)| *rows);
    let planned = rows.filter(|(pattern, _)| matches(pattern, name, descriptor)).find_map(|(_, plan)| plan(call));
    planned.or_else(|| optional_kernels::plan(call, kernel_calls([class, name, descriptor].map(str::as_bytes))?))
}

fn kernel_calls([class, name, descriptor]: [&[u8]; 3]) -> Option<&'static [KernelCall]> {
    let (_, rows) = kernel_table::TABLE.iter().find(|(holder, _)| holder.as_bytes() == class)?;
    let (name, descriptor) = (str::from_utf8(name).ok()?, str::from_utf8(descriptor).ok()?);
    rows.iter().find(|(pattern, _)| matches(pattern, name, descriptor)).map(|&(_, calls)| calls)
}

/// The optional kernels that can stand for a method of the boot loader.
pub fn optional_kernels_of(names: [&[u8]; 3]) -> impl Iterator<Item = Kernel> {
    kernel_calls(names).unwrap_or_default().iter().map(|call| call.kernel)
}

fn matches(pattern: &str, name: &str, descriptor: &str) -> bool {
    const TYPES: [&str; 9] = ["Boolean", "Byte", "Char", "Short", "Int", "Long", "Float", "Double", "Reference"];
    match pattern.split_once('*') {
        Some((verb, ordering)) => {
            name.strip_prefix(verb).and_then(|rest| rest.strip_suffix(ordering)).is_some_and(|it| TYPES.contains(&it))
        }
        None => pattern.strip_prefix(name).is_some_and(|rest| rest.is_empty() || rest == descriptor),
    }
}

/// The rows that match no method, as `class.pattern`. `methods_of` gives the name and the descriptor of each that a class declares.
pub fn unmatched_intrinsics(mut methods_of: impl FnMut(&str) -> Vec<(String, String)>) -> Vec<String> {
    let mut unmatched = Vec::new();
    let mut check = |class: &str, patterns: Vec<&str>| {
        let methods = methods_of(class);
        let is_declared = |pattern| methods.iter().any(|(name, descriptor)| matches(pattern, name, descriptor));
        unmatched.extend(patterns.into_iter().filter(|it| !is_declared(it)).map(|it| format!("{class}.{it}")));
    };
    for (classes, rows) in TABLE {
        for class in *classes {
            check(class, rows.iter().map(|row| row.0).collect());
        }
    }
    for (class, patterns) in [NEVER_INLINED, LINKERS] {
        check(class, patterns.to_vec());
    }
    for (class, rows) in kernel_table::TABLE {
        check(class, rows.iter().map(|row| row.0).collect());
    }
    unmatched
}
