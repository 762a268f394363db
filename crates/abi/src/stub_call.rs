//! Every way in which generated code enters the VM.

use crate::{ImplicitException, RuntimeCall};

/// Why generated code has entered the VM.
#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub enum StubCall {
    Runtime(RuntimeCall),
    /// Makes and throws an exception, with its details in the thread's arguments.
    Throw(ImplicitException),
    /// In place of a native method.
    Native,
    /// A native method's wrapper, which has a stub's frame of its own. It comes to the VM only if it cannot return by itself,
    /// with these arguments: the state that the thread was in, the result's bits, and whether those are a `jobject`.
    Wrapper,
    /// In place of a method that has no code yet.
    FirstCall,
    /// In place of an interface method whose table has no entry for it.
    SelectMethod,
    /// In place of a method whose receiver is no instance of the class in the thread's first argument.
    WrongReceiver,
    /// In place of a method whose frame does not fit the stack.
    StackOverflow,
    /// Throws the exception in the result register.
    Unwind,
    /// A call has returned to a marked frame. The return address is for the VM to fill in.
    DeoptimizeOnReturn,
    /// Tier 0 needs the link of the current instruction, and takes its value as the result.
    Link,
    /// Tier 0 has counted a method's invocations up to their limit.
    InvocationLimit,
    /// Tier 0 has counted a method's loop iterations up to their limit.
    IterationLimit,
    /// Tier 0's `multianewarray`: the hub is the thread's first argument, and the lengths are on the expression stack.
    NewMultiArray,
    /// Tier 0 is about to lock, unlock or return in a method that is not known to pair its locks.
    CheckLocks,
    /// Tier 0 has constructed the object in the thread's first argument, which may have a finalizer.
    RegisterFinalizer,
    /// In place of the frames of a continuation, which the VM has called.
    EnterContinuation,
    /// The oldest frame that a continuation has thawed has returned. The return address is for the VM to fill in.
    Thaw,
    /// In place of a method that is called by its `Convention`, and has no code for that or is yet to be selected.
    BufferArguments,
    /// In place of a method that a traced profile has no edge to from this call.
    AddEdge,
    /// Tier 0 is about to execute an instruction that a debugger may care for.
    Probe,
    /// The same when it has entered a method, and taken its lock.
    EntryProbe,
}

impl StubCall {
    const OTHERS: [Self; 20] = [
        Self::Native,
        Self::Wrapper,
        Self::FirstCall,
        Self::SelectMethod,
        Self::WrongReceiver,
        Self::StackOverflow,
        Self::Unwind,
        Self::DeoptimizeOnReturn,
        Self::Link,
        Self::InvocationLimit,
        Self::IterationLimit,
        Self::NewMultiArray,
        Self::CheckLocks,
        Self::RegisterFinalizer,
        Self::EnterContinuation,
        Self::Thaw,
        Self::BufferArguments,
        Self::AddEdge,
        Self::Probe,
        Self::EntryProbe,
    ];
    const FIRST_THROW: usize = RuntimeCall::ALL.len();
    const FIRST_OTHER: usize = Self::FIRST_THROW + ImplicitException::ALL.len();
    pub const COUNT: usize = Self::FIRST_OTHER + Self::OTHERS.len();

    #[inline]
    pub fn from_number(number: usize) -> Self {
        match number {
            ..Self::FIRST_THROW => Self::Runtime(RuntimeCall::ALL[number]),
            Self::FIRST_THROW..Self::FIRST_OTHER => Self::Throw(ImplicitException::ALL[number - Self::FIRST_THROW]),
            _ => Self::OTHERS[number - Self::FIRST_OTHER],
        }
    }

    /// Below [`Self::COUNT`].
    #[inline]
    pub fn number(self) -> usize {
        match self {
            Self::Runtime(call) => call as usize,
            Self::Throw(exception) => Self::FIRST_THROW + exception as usize,
            _ => {
                Self::FIRST_OTHER + Self::OTHERS.iter().position(|&other| other == self).expect("the list is complete")
            }
        }
    }
}
