//! Why Java code was outside itself when a sample found it.

use crate::jit::report::Place;
use longship_abi::{RuntimeCall, StubCall};
use longship_classfile::{Instruction, Kind, Operands};
use longship_inspect::recording::Cause;

/// Outside Java code a sample starts with one of these two, or with the number of a [`StubCall`]. No code is at such an address.
const IN_KERNEL: u32 = StubCall::COUNT as u32;
const CONVERTING: u32 = IN_KERNEL + 1;

/// The first word of a sample of this thread. `call` is what its stub's frame says, which may be half built.
pub(super) fn mark(call: Option<usize>) -> u32 {
    let call = call.filter(|&number| number < StubCall::COUNT);
    if crate::values::is_converting() { CONVERTING } else { call.map_or(IN_KERNEL, |number| number as u32) }
}

/// Reads a sample's first word. A kernel has no stub, so there only the instruction that has called it can tell.
pub(super) fn of(first: u32, caller: Option<Place>) -> Option<Cause> {
    let by_stub = match first {
        ..IN_KERNEL => of_stub(StubCall::from_number(first as usize)),
        IN_KERNEL => None,
        CONVERTING => Some(Cause::Conversion),
        _ => return None,
    };
    Some(by_stub.or_else(|| of_instruction(caller?)).unwrap_or(Cause::Other))
}

fn of_stub(call: StubCall) -> Option<Cause> {
    use RuntimeCall::*;
    Some(match call {
        StubCall::Runtime(NewInstance | NewArray | NewGroup | NewDeferred | NewMultiArray)
        | StubCall::NewMultiArray => Cause::Allocation,
        StubCall::Runtime(MonitorEnter | MonitorExit | LockNew) | StubCall::CheckLocks => Cause::Lock,
        StubCall::Runtime(CreateException | Rethrow) | StubCall::Throw(_) | StubCall::Unwind => Cause::Exception,
        StubCall::Runtime(LoadFlat) => Cause::FlatAccess,
        StubCall::Runtime(AreSubstitutable) => Cause::ValueComparison,
        StubCall::BufferArguments => Cause::Buffering,
        StubCall::Native | StubCall::Wrapper => return None,
        // Linking, compiling and the like, which end by themselves.
        _ => Cause::Other,
    })
}

fn of_instruction((method, position): Place) -> Option<Cause> {
    Some(match *method.decoded_version().body.instructions.get(position.0 as usize)? {
        Instruction::Invoke { index, .. } => {
            let pool = &method.constants().file.pool;
            let callee = pool.member(index)?;
            Cause::Native(format!("{}::{}", pool.class_name(callee.class)?.dotted(), callee.name))
        }
        Instruction::ArrayLoad(Kind::Reference) | Instruction::GetField { kind: Kind::Reference, .. } => {
            Cause::FlatAccess
        }
        Instruction::ArrayStore(Kind::Reference) | Instruction::PutField { kind: Kind::Reference, .. } => Cause::Store,
        Instruction::If(_, Operands::RefRef, _) => Cause::ValueComparison,
        Instruction::MonitorEnter | Instruction::MonitorExit => Cause::Lock,
        _ => return None,
    })
}
