//! Executable memory, and stubs that hand control back to Rust at every call. All `unsafe` of these tests is here.
//!
//! Each thread has its own mappings. Generated code has a stack of its own and runs like a coroutine: whenever it calls
//! out, returns or faults, [`Memory::resume`] returns with its registers.

use dynasmrt::x64::X64Relocation;
use dynasmrt::{DynasmApi, VecAssembler, dynasm};
use longship_abi::{header, hub};
use longship_compiler::interface::{Kernel, RuntimeCall};
use longship_compiler::interface::{Metadata, Stub, Symbol};
use std::cell::Cell;
use std::sync::Once;

// The layout of the low mapping.
const REGISTERS: u64 = 0;
const FLOAT_REGISTERS: u64 = 128;
const HOST_STACK: u64 = 256;
const THREAD: u64 = 512;
const METHOD_CELL: u64 = 1024;
const ROOT_CELL: u64 = 1088;
const KERNELS: u64 = 3072;
const STUBS: u64 = 4096;
const STUB_SIZE: u64 = 32;
const SWITCH: u64 = 8192;
const STACK_TOP: u64 = 128 << 10;
const CODE: u64 = STACK_TOP + 4096;
const LOW_SIZE: u64 = 2 << 20;
/// Room for two heaps.
const HIGH_SIZE: u64 = 16 << 10;

/// Why generated code stopped.
#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub enum Exit {
    Runtime(RuntimeCall),
    Java,
    Interface,
    Return,
    Unwind,
    Fault,
}

fn exits() -> impl Iterator<Item = Exit> {
    let others = [Exit::Java, Exit::Interface, Exit::Return, Exit::Unwind, Exit::Fault];
    RuntimeCall::ALL.map(Exit::Runtime).into_iter().chain(others)
}

#[derive(Copy, Clone)]
pub struct Memory {
    low: u64,
    /// Between 4 and 32 GiB, where references can be compressed.
    pub high: u64,
}

thread_local! {
    static MEMORY: Memory = Memory::map();
    /// The range of the running code and the stub for its faults. Readable in a signal handler.
    static FAULTS: Cell<(u64, u64, u64)> = const { Cell::new((0, 0, 0)) };
    static FAULT_ADDRESS: Cell<u64> = const { Cell::new(0) };
}

fn map(address: u64, size: u64, flags: i32) -> Option<u64> {
    let protection = libc::PROT_READ | libc::PROT_WRITE | libc::PROT_EXEC;
    let flags = flags | libc::MAP_PRIVATE | libc::MAP_ANONYMOUS;
    // SAFETY: no caller passes `MAP_FIXED`, so nothing that is already mapped is replaced.
    let start = unsafe { libc::mmap(address as _, size as usize, protection, flags, -1, 0) };
    (start != libc::MAP_FAILED).then_some(start as u64)
}

extern "C" fn on_fault(signal: i32, _: *mut libc::siginfo_t, context: *mut libc::c_void) {
    // SAFETY: the handler is installed with `SA_SIGINFO`, so the kernel passes the thread's context.
    let pc = unsafe { &mut (*context.cast::<libc::ucontext_t>()).uc_mcontext.gregs[libc::REG_RIP as usize] };
    let (start, end, stub) = FAULTS.get();
    if (start..end).contains(&(*pc as u64)) {
        FAULT_ADDRESS.set(std::mem::replace(pc, stub as i64) as u64);
    } else {
        // SAFETY: restoring the default action has no precondition. The fault repeats and ends the process.
        unsafe { libc::signal(signal, libc::SIG_DFL) };
    }
}

/// The one kernel that these tests call.
extern "C" fn remainder(dividend: f64, divisor: f64) -> f64 {
    dividend % divisor
}

fn install_fault_handler() {
    // SAFETY: all-zero bytes are a valid `sigaction`, and `on_fault` has the signature that `SA_SIGINFO` asks for.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        action.sa_sigaction = on_fault as *const () as usize;
        action.sa_flags = libc::SA_SIGINFO;
        libc::sigaction(libc::SIGSEGV, &action, std::ptr::null_mut());
    }
}

impl Memory {
    pub fn current() -> Self {
        MEMORY.with(|memory| *memory)
    }

    fn map() -> Self {
        static HANDLER: Once = Once::new();
        HANDLER.call_once(install_fault_handler);
        let low = map(0, LOW_SIZE, libc::MAP_32BIT).expect("there is room below 2 GiB");
        // From 16 GiB on, a compressed reference has its sign bit set.
        let mut starts = (20 << 30..32 << 30).step_by(1 << 20);
        let high = starts
            .find_map(|start| map(start, HIGH_SIZE, libc::MAP_FIXED_NOREPLACE))
            .expect("there is room for a heap");
        let memory = Self { low, high };
        memory.write_stubs();
        memory.set_word(memory.method_cell(), memory.stub(Exit::Java));
        memory.set_word(memory.value_of(Symbol::Kernel(Kernel::RemainderDouble)), remainder as *const () as u64);
        memory
    }

    #[expect(clippy::useless_conversion, reason = "`dynasm!` converts every register number")]
    fn write_stubs(self) {
        let at = |offset: u64| (self.low + offset) as i32;
        let mut code = VecAssembler::<X64Relocation>::new(0);
        dynasm!(code; .arch x64; push rbx; push rbp; push r12; push r13; push r14; push r15; mov [at(HOST_STACK)], rsp);
        for number in 0..16u8 {
            let offset = u64::from(number) * 8;
            dynasm!(code; .arch x64; mov Rq(number), [at(REGISTERS + offset)]);
            dynasm!(code; .arch x64; movq Rx(number), QWORD [at(FLOAT_REGISTERS + offset)]);
        }
        dynasm!(code; .arch x64; ret);
        let leave = self.low + SWITCH + code.offset().0 as u64;
        for number in 0..16u8 {
            let offset = u64::from(number) * 8;
            dynasm!(code; .arch x64; mov [at(REGISTERS + offset)], Rq(number));
            dynasm!(code; .arch x64; movq QWORD [at(FLOAT_REGISTERS + offset)], Rx(number));
        }
        dynasm!(code; .arch x64; mov rsp, [at(HOST_STACK)]; pop r15; pop r14; pop r13; pop r12; pop rbp; pop rbx; ret);
        self.write(self.low + SWITCH, &code.finalize().unwrap());

        for (exit, index) in exits().zip(0..) {
            let mut code = VecAssembler::<X64Relocation>::new(0);
            dynasm!(code; .arch x64; mov DWORD [at(HOST_STACK + 8)], index; push DWORD leave as i32; ret);
            self.write(self.stub(exit), &code.finalize().unwrap());
        }
    }

    pub fn stub(self, exit: Exit) -> u64 {
        self.low + STUBS + exits().position(|other| other == exit).unwrap() as u64 * STUB_SIZE
    }

    /// The ids of these tests are addresses.
    pub fn value_of(self, symbol: Symbol) -> u64 {
        match symbol {
            Symbol::Metadata(Metadata::Hub(class)) => class.0.into(),
            Symbol::Metadata(Metadata::ClassIndex(class)) => (class.0 >> hub::ALIGN_SHIFT).into(),
            Symbol::Metadata(Metadata::MethodCell(method)) => method.0.into(),
            Symbol::InterfaceCacheEntry(method) => hub::interface_cache_entry(method.0) as u64,
            Symbol::Header(class) => header::initial(class.0),
            Symbol::RootCell(object) => object.0.into(),
            Symbol::Kernel(kernel) => self.low + KERNELS + 8 * kernel as u64,
            Symbol::Stub(Stub::Runtime(call)) => self.stub(Exit::Runtime(call)),
            Symbol::Stub(Stub::InvokeInterface | Stub::InvokeInterfaceScalarized) => self.stub(Exit::Interface),
            Symbol::Stub(Stub::Unwind) => self.stub(Exit::Unwind),
        }
    }

    pub fn thread(self) -> u64 {
        self.low + THREAD
    }

    pub fn method_cell(self) -> u64 {
        self.low + METHOD_CELL
    }

    pub fn root_cell(self) -> u64 {
        self.low + ROOT_CELL
    }

    pub fn code(self) -> u64 {
        self.low + CODE
    }

    /// Stack arguments go above it.
    pub fn stack_top(self) -> u64 {
        self.low + STACK_TOP
    }

    /// Where a register is kept while the code is stopped.
    pub fn register(self, number: u8) -> u64 {
        self.low + REGISTERS + u64::from(number) * 8
    }

    pub fn float_register(self, number: u8) -> u64 {
        self.low + FLOAT_REGISTERS + u64::from(number) * 8
    }

    fn pointer(self, address: u64, length: usize) -> *mut u8 {
        let is_in = |start: u64, size: u64| start <= address && address + length as u64 <= start + size;
        assert!(is_in(self.low, LOW_SIZE) || is_in(self.high, HIGH_SIZE), "{address:#x} is not mapped");
        address as *mut u8
    }

    pub fn read(self, address: u64, length: usize) -> Vec<u8> {
        // SAFETY: `pointer` has checked that the range lies in this thread's mappings, which are never unmapped.
        unsafe { std::slice::from_raw_parts(self.pointer(address, length), length).to_vec() }
    }

    pub fn write(self, address: u64, bytes: &[u8]) {
        // SAFETY: as in `read`, and no Rust reference points into the mappings.
        unsafe { self.pointer(address, bytes.len()).copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) }
    }

    pub fn word(self, address: u64) -> u64 {
        u64::from_le_bytes(self.read(address, 8).try_into().unwrap())
    }

    pub fn set_word(self, address: u64, value: u64) {
        self.write(address, &value.to_le_bytes());
    }

    /// Loads all registers and returns to the address on top of their stack. Runs until the next exit.
    pub fn resume(self) -> Exit {
        FAULTS.set((self.code(), self.low + LOW_SIZE, self.stub(Exit::Fault)));
        // SAFETY: `write_stubs` has put a function there that gives back the stack and the callee-saved registers as
        // it found them. The code under test is trusted to touch only the mappings.
        unsafe { std::mem::transmute::<u64, extern "C" fn()>(self.low + SWITCH)() };
        exits().nth(self.word(self.low + HOST_STACK + 8) as usize).unwrap()
    }

    /// The instruction of the last `Exit::Fault`.
    pub fn faulting_instruction(self) -> u64 {
        FAULT_ADDRESS.get()
    }
}
