//! Calls from Java to C functions, through `MethodHandle.linkToNative`.

use super::{Storage, result_registers};
use longship_classfile::{FieldType, Kind, MethodDescriptor};
use longship_vm::{Arguments, CPlace, ClassKey, FieldKey, ForeignCall, Handle, NativeMethod, Result, Thread, Value};
use smallvec::SmallVec;

static ENTRY_POINT: ClassKey = ClassKey::new("jdk/internal/foreign/abi/NativeEntryPoint");
static PLAN: FieldKey<i64> = FieldKey::new(&ENTRY_POINT, "downcallStubAddress");

/// How to make the calls of one shape. The library takes its address for that of a stub.
struct Plan {
    arguments: Box<[Storage]>,
    results: Box<[(CPlace, usize)]>,
    /// A critical function is short and never calls back, so no collection need run meanwhile, and it may be given arrays.
    is_critical: bool,
}

#[expect(clippy::too_many_arguments, reason = "the Java method has them")]
pub(super) fn make(
    thread: &mut Thread,
    _type: Handle,
    _abi: Handle,
    arguments: Handle,
    results: Handle,
    _needs_result_buffer: bool,
    _captured_state: i32,
    needs_transition: bool,
) -> Result<i64> {
    let plan = Plan {
        arguments: Storage::all_of(arguments.get(thread)).collect(),
        results: result_registers(results.get(thread)),
        is_critical: !needs_transition,
    };
    Ok(Box::into_raw(Box::new(plan)).expose_provenance() as i64)
}

pub(super) fn free(_: &mut Thread, plan: i64) -> Result<bool> {
    // SAFETY: the library frees what `make` gave it once, when the entry point that held it is unreachable.
    drop(unsafe { Box::<Plan>::from_raw(std::ptr::with_exposed_provenance_mut(plan as usize)) });
    Ok(true)
}

/// The implementation of `linkToNative` for a descriptor, whose last parameter is a `NativeEntryPoint`.
pub(crate) fn linker(descriptor: MethodDescriptor<'_>) -> NativeMethod {
    let (kinds, result): (Box<[Kind]>, _) =
        (descriptor.parameters().map(FieldType::kind).collect(), descriptor.result().kind());
    Box::leak(Box::new(move |thread: &mut Thread, arguments: &mut Arguments<'_>| {
        // SAFETY: these are the method's own kinds, and taking arguments reaches no safepoint.
        let values: SmallVec<[Value; 12]> = kinds.iter().map(|&kind| unsafe { arguments.take(thread, kind) }).collect();
        let entry_point = values.last().and_then(|last| last.reference()).expect("the library passes an entry point");
        // SAFETY: the field has what `make` gave, and the handle keeps the entry point from being cleaned. That the
        // function fits the plan is what the program has promised by using a restricted method.
        unsafe {
            let plan = &*std::ptr::with_exposed_provenance::<Plan>(PLAN.get(entry_point.get(thread)) as usize);
            Ok(Value::primitive(result, plan.call(thread, &values)))
        }
    }))
}

impl Plan {
    /// Returns the raw bits of a result that takes one register.
    ///
    /// # Safety
    /// The values must be those of a sound call by this plan.
    unsafe fn call(&self, thread: &mut Thread, values: &[Value]) -> u64 {
        let mut words: SmallVec<[(Storage, u64); 12]> = SmallVec::new();
        for (&storage, value) in self.arguments.iter().zip(values) {
            match (storage, words.last_mut()) {
                (Storage::Offset, Some((_, base))) => *base = base.wrapping_add(value.to_bits(thread)),
                _ => words.push((storage, value.to_bits(thread))),
            }
        }
        let address = |wanted| words.iter().find(|&&(storage, _)| storage == wanted).map(|&(_, bits)| bits as usize);
        let placed = words.iter().filter_map(|&(storage, bits)| match storage {
            Storage::Place(place) => Some((place, bits)),
            _ => None,
        });
        let mut call = ForeignCall::new(address(Storage::Function).expect("a call has a function"), placed);
        let captured_state = address(Storage::CapturedState);
        // SAFETY: the caller's contract. Only a critical call has addresses in the heap, and it reaches no safepoint.
        let mut run = || unsafe {
            call.run();
            if let Some(state) = captured_state {
                (state as *mut i32).write_unaligned(*libc::__errno_location());
            }
        };
        if self.is_critical {
            run()
        } else {
            thread.blocking(run)
        }
        let Some(buffer) = address(Storage::ResultBuffer) else {
            return self.results.first().map_or(0, |&(register, _)| call.result(register));
        };
        for &(register, offset) in &self.results {
            // SAFETY: the library has made the buffer for these registers.
            unsafe { ((buffer + offset) as *mut u64).write_unaligned(call.result(register)) };
        }
        0
    }
}
