//! Where in the window the code lies that all methods share.
//!
//! The registers that are named here are those of [`Register`](crate::assembler::Register).

use longship_abi::{Dispatch, Encoding, StubCall};
use longship_compiler::interface::{Kernel, Stub};

#[derive(Clone, Debug)]
pub struct Stubs {
    /// How the stubs, and so all code, compress references.
    pub encoding: Encoding,
    pub window_base: usize,
    /// These two fill the receiver's interface cache.
    pub invoke_interface: u32,
    pub invoke_interface_scalarized: u32,
    pub unwind: u32,
    /// A slot for each kernel: a jump that serves as a method's entry, and then the address that it goes to.
    pub kernels: u32,
    pub dispatchers: Dispatchers,
    /// For tier 0 alone: they go to the entry that the caller's profile names.
    pub baseline_dispatchers: Dispatchers,
    pub baseline: BaselineHelpers,
    /// The traced entry of a method.
    pub follow_edge: u32,
    pub endings: Endings,
    /// A whole method: the square root of a `double`.
    pub square_root: u32,
    /// Through this the VM calls Java methods and C functions.
    pub outgoing_call: u32,
    /// By [`StubCall::number`].
    pub entries: [u32; StubCall::COUNT],
}

impl Stubs {
    pub const KERNEL_SLOT_SIZE: u32 = 16;
    /// The offset of the address in a slot.
    pub const KERNEL_ADDRESS: u32 = 8;

    /// Code that is a whole method, for a kernel that takes and gives just what the method does.
    pub fn kernel(&self, kernel: Kernel) -> u32 {
        self.kernels + Self::KERNEL_SLOT_SIZE * kernel as u32
    }

    /// A stub that optimized code names.
    pub fn named(&self, stub: Stub) -> u32 {
        match stub {
            Stub::Runtime(call) => self.entry(StubCall::Runtime(call)),
            Stub::InvokeInterface => self.invoke_interface,
            Stub::InvokeInterfaceScalarized => self.invoke_interface_scalarized,
            Stub::Unwind => self.unwind,
        }
    }

    /// The stub to call, or to jump to with a return address on the stack.
    pub fn entry(&self, call: StubCall) -> u32 {
        self.entries[call.number()]
    }
}

/// The entries for calls whose dispatch is known only at run time. They take the method cell in `First`, and in `Record` the hub
/// of an interface that the receiver must implement, or 0. All but the first check the receiver for null.
#[derive(Copy, Clone, Debug, Default)]
pub struct Dispatchers {
    pub without_receiver: u32,
    pub direct: u32,
    pub by_vtable: u32,
    pub by_interface: u32,
    /// The rest of that, for a receiver that needs no check.
    pub by_interface_unchecked: u32,
}

impl Dispatchers {
    /// The entry for a callee that is found in this way.
    pub fn entry(&self, dispatch: Dispatch, has_receiver: bool) -> u32 {
        match dispatch {
            Dispatch::Direct if has_receiver => self.direct,
            Dispatch::Direct => self.without_receiver,
            Dispatch::Virtual(_) => self.by_vtable,
            Dispatch::Interface => self.by_interface,
        }
    }
}

/// The parts of tier 0's templates that are too long to repeat. Unless noted they may destroy `Spare`, `Supertype`, `Record` and
/// `Class`. One that *answers* does so for [`Test::Answer`](crate::assembler::Test::Answer).
#[derive(Copy, Clone, Debug, Default)]
pub struct BaselineHelpers {
    /// Enters the reference in `Class` in the type record at `Record`, and replaces it by its hub, or 0 for null. Destroys
    /// nothing else.
    pub profile_type: u32,
    /// Enters the reference in `Class` in the class record at `Record`, and destroys only `Class`.
    pub profile_class: u32,
    /// Answers whether the hub in `Class` is a subtype of the one in `Supertype`, and keeps both.
    pub is_subtype: u32,
    /// Answers whether the references in `First` and `Second` are `==`, although they may be value objects.
    pub are_same: u32,
    /// Throws for the array in `First` and the index in `Second`.
    pub throw_out_of_bounds: u32,
    /// These two throw for the hubs that `is_subtype` has refused.
    pub throw_class_cast: u32,
    pub throw_array_store: u32,
}

/// The addresses at which a call of the VM can be made to end, on another stack than it began on.
#[derive(Copy, Clone, Debug)]
pub struct Endings {
    /// With the stack pointer at a stub's frame.
    pub restore_and_return: u32,
    /// With the stack pointer at a return address.
    pub only_return: u32,
}

/// The offsets of the fields that lead from a method handle to code.
#[derive(Copy, Clone, Debug)]
pub struct LinkerOffsets {
    /// In a `MethodHandle`, its `LambdaForm`.
    pub form: u32,
    /// In a `LambdaForm`, its `MemberName`.
    pub form_entry: u32,
    /// In a `MemberName`, an `int` with the offset of a method cell.
    pub target: u32,
    /// In a `MemberName`, an `int` with the offset of one of the [`Dispatchers`].
    pub dispatcher: u32,
}
