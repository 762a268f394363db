//! C functions that call the VM.

use crate::arch::Buffer;
use crate::arch::stubs::{self, IncomingHandler};
use crate::{Thread, vm};

/// Makes C functions whose calls all go to one handler.
pub struct FunctionFactory(usize);

impl FunctionFactory {
    /// `None` if the code cache is full, as for [`FunctionFactory::make`].
    pub fn new(handler: IncomingHandler) -> Option<Self> {
        let stub = vm().code.install_stub("upcall stub", stubs::incoming_stub::<Buffer>(handler))?;
        Some(Self(stub.start()))
    }

    /// The address of a new function, which passes `word` to the handler.
    pub fn make(&self, _running: &Thread, word: usize) -> Option<usize> {
        let bytes = stubs::incoming_function::<Buffer>(self.0, word);
        vm().code.install_stub("upcall function", bytes).map(|code| code.start())
    }

    /// # Safety
    /// `function` must come from [`FunctionFactory::make`], and never be called or freed again.
    pub unsafe fn free(&self, _running: &Thread, function: usize) {
        vm().code.retire(vm().code.find(function).expect("the function is in the cache"));
    }
}
