//! The calling convention and the frame shape that both tiers share.
//!
//! - `r15` holds the thread and `rsp` the stack. A Java call destroys every other register.
//! - Arguments go as in System V: [`INTEGER_ARGUMENTS`] and `xmm0` to `xmm7` in order, and the rest in 8-byte slots at
//!   `[rsp]`, `[rsp + 8]`… of the caller. The callee reads those before its first safepoint and never writes them, so
//!   no reference map covers them. The result is in `rax` or `xmm0`.
//! - A `boolean`, `byte`, `char` or `short` is extended to 32 bits. The high half of a 32-bit value is undefined.
//! - A call has the callee's method cell in `rax`, zero-extended, and goes to the cell's entry. The caller has checked
//!   that a receiver is not null.
//! - A call that follows a method's `Convention` for value objects has more arguments, and goes to the cell's other entry.
//!   The fields of its result are at [`result_field_places`].
//! - A frame is one `sub rsp, frame_size`, which leaves `rsp` a multiple of 16, and it holds no stack address. Every
//!   call, to Java code or to a stub, is made with `rsp` there.
//! - A poll is `cmp rsp, [r15 + POLL_LIMIT]` and `jb` to a slow path. Every method that calls Java code polls at its
//!   entry, which is also the stack check.
//! - An exception reaches a handler in `rax`, with `rsp` at the handler's frame.

use longship_abi::Encoding;
use longship_classfile::Kind;
use longship_compiler::interface::{Convention, Kernel, Location, RuntimeCall};

/// The thread register, `r15`.
pub const THREAD: u8 = 15;
/// `rdi`, `rsi`, `rdx`, `rcx`, `r8` and `r9`.
pub const INTEGER_ARGUMENTS: [u8; 6] = [7, 6, 2, 1, 8, 9];
/// The general registers that a kernel destroys. It destroys every `xmm` register too.
pub const KERNEL_SCRATCH: [u8; 9] = [0, 1, 2, 6, 7, 8, 9, 10, 11];
/// The number of `xmm` registers that carry arguments.
pub const FLOAT_ARGUMENTS: u8 = 8;

/// `rdi`, `rsi`, `rcx`, and `r8` to `r12`. A call that catches gets its exception in `rdx`.
const INTEGER_RESULT_FIELDS: [u8; Convention::MAX_FIELDS] = [7, 6, 1, 8, 9, 10, 11, 12];

/// Gives out the register of each field of a result in turn, by whether it is a floating-point number.
pub fn result_field_places() -> impl FnMut(bool) -> Location {
    let (mut integers, mut floats) = (INTEGER_RESULT_FIELDS.into_iter(), 0..FLOAT_ARGUMENTS);
    move |is_float| {
        let place =
            if is_float { floats.next().map(Location::FloatRegister) } else { integers.next().map(Location::Register) };
        place.expect("a larger value is not returned as fields")
    }
}

/// Where one argument travels.
#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub enum ArgumentPlace {
    Register(u8),
    FloatRegister(u8),
    /// The index of an 8-byte slot at the bottom of the caller's frame.
    Stack(u32),
}

/// Gives out the places of a call's arguments, in order.
#[derive(Clone, Debug, Default)]
pub struct ArgumentPlaces {
    integers: u8,
    floats: u8,
    stack_slots: u32,
}

impl ArgumentPlaces {
    /// The place of the next argument.
    pub fn next(&mut self, kind: Kind) -> ArgumentPlace {
        if kind.is_float() {
            if self.floats < FLOAT_ARGUMENTS {
                self.floats += 1;
                return ArgumentPlace::FloatRegister(self.floats - 1);
            }
        } else if let Some(&register) = INTEGER_ARGUMENTS.get(usize::from(self.integers)) {
            self.integers += 1;
            return ArgumentPlace::Register(register);
        }
        self.stack_slots += 1;
        ArgumentPlace::Stack(self.stack_slots - 1)
    }

    /// The stack slots that the arguments so far take.
    pub fn stack_slots(&self) -> u32 {
        self.stack_slots
    }
}

/// The addresses of the shared stubs that optimized code uses.
#[derive(Clone, Debug, Default)]
pub struct SharedStubs {
    /// To call, by `RuntimeCall as usize`.
    pub runtime_calls: [u32; RuntimeCall::ALL.len()],
    /// To call like a method, with an interface method's cell in `rax`: goes on to the receiver's implementation.
    pub invoke_interface: u32,
    /// The same for a call that follows the method's `Convention`.
    pub invoke_interface_scalarized: u32,
    /// To jump to in place of `ret`, with an exception in `rax`: throws it in the caller.
    pub unwind: u32,
    /// A slot for each kernel: a jump that serves as a method's entry, and then the address that it goes to.
    pub kernels: u32,
    /// How the stubs, and so all code, compress references.
    pub encoding: Encoding,
}

impl SharedStubs {
    pub(crate) const KERNEL_SLOT: u32 = 16;
    /// The offset of the address in a slot.
    pub const KERNEL_ADDRESS: u32 = 8;

    /// Code that is a whole method, for a kernel that takes and gives just what the method does.
    pub fn kernel(&self, kernel: Kernel) -> u32 {
        self.kernels + Self::KERNEL_SLOT * kernel as u32
    }
}

/// The start of a no-op that may follow a call, and that nothing else uses. Its other four bytes are the distance from its
/// end to the call's handler, so that an exception gets there without the VM.
pub(crate) const HANDLER_MARK: [u8; 4] = [0x41, 0x0f, 0x1f, 0x87];

/// Moves code that was assembled for address 0 to `address`. Each relocation is the offset of a `rel32` field whose
/// target is outside the code.
pub fn relocate(bytes: &mut [u8], relocations: &[u32], address: u32) {
    for &offset in relocations {
        let field = bytes[offset as usize..].first_chunk_mut::<4>().expect("a relocation lies inside the code");
        *field = u32::from_le_bytes(*field).wrapping_sub(address).to_le_bytes();
    }
}
