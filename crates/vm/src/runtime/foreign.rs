//! The code behind foreign calls in both directions.

use crate::arch::stubs::{self, IncomingHandler, OutgoingCall};
use crate::{Method, NativeMethod, Thread, vm};
use longship_abi::StubCall;
use longship_classfile::Name;

pub use crate::arch::stubs::{CPlace, IncomingCall};

impl Method {
    /// This `linkToNative` for calls with one descriptor, as an ordinary native method.
    pub fn new_native_linker(&self, descriptor: Name<'_>, native: NativeMethod) -> &Method {
        let method = self.specialize(descriptor, vm().stub(StubCall::Native));
        method.bind_native(Some(native));
        method
    }
}

/// A call of a C function whose arguments have been given their places already.
pub struct ForeignCall(OutgoingCall);

impl ForeignCall {
    pub fn new(function: usize, arguments: impl Iterator<Item = (CPlace, u64)>) -> Self {
        Self(OutgoingCall::placed(function, arguments))
    }

    /// Makes the call. Outside [`Thread::blocking`] it holds up safepoints.
    ///
    /// # Safety
    /// The function must be sound to call with these arguments.
    pub unsafe fn run(&mut self) {
        // SAFETY: the caller's contract. C has no use for the thread register.
        unsafe { self.0.run(vm().stubs(), 0) }
    }

    /// The raw bits of a register that carries the result, or a part of it.
    pub fn result(&mut self, register: CPlace) -> u64 {
        self.0.result_in(register)
    }
}

/// Makes C functions whose calls all go to one handler.
pub struct FunctionFactory(usize);

impl FunctionFactory {
    /// `None` if the code cache is full, as for [`FunctionFactory::make`].
    pub fn new(handler: IncomingHandler) -> Option<Self> {
        let stub = vm().code.install_stub("upcall stub", stubs::incoming_stub(handler))?;
        Some(Self(stub.start()))
    }

    /// The address of a new function, which passes `word` to the handler.
    pub fn make(&self, _running: &Thread, word: usize) -> Option<usize> {
        let bytes = stubs::incoming_function(self.0, word);
        vm().code.install_stub("upcall function", bytes).map(|code| code.start())
    }

    /// # Safety
    /// `function` must come from [`FunctionFactory::make`], and never be called or freed again.
    pub unsafe fn free(&self, _running: &Thread, function: usize) {
        vm().code.retire(vm().code.find(function).expect("the function is in the cache"));
    }
}
