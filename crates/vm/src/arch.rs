//! The processor. This is the only module that names one.

#[cfg(target_arch = "aarch64")]
use longship_aarch64 as processor;
use longship_codegen::baseline::MacroAssembler;
#[cfg(target_arch = "x86_64")]
use longship_x64 as processor;

pub use processor::float_mode;
pub(crate) use processor::{Buffer, cpu, optimized, pairs, relocation, signal};

/// The offset in a method's tier-0 code at which it takes the caller's profile base in place of its own.
pub(crate) const ENTRY_WITH_PROFILE: u32 = Buffer::ENTRY_WITH_PROFILE;

pub(crate) mod convention {
    pub(crate) use super::processor::convention::Registers;
    pub use super::processor::convention::STACK_STORAGE;

    pub(crate) type ArgumentPlaces = longship_codegen::arguments::ArgumentPlaces<Registers>;
}

pub(crate) mod stubs {
    use super::convention::Registers;
    pub(crate) use super::processor::stubs::{SIZE, generate};
    pub(crate) use longship_codegen::stubs::{
        Handlers, IncomingHandler, NativeCall, Outcome, incoming_function, incoming_stub, invoke_basic, link_to_member,
        link_to_native, wrapper,
    };

    pub(crate) type StubFrame = longship_codegen::stubs::StubFrame<Registers>;
    pub(crate) type OutgoingCall = longship_codegen::stubs::OutgoingCall<Registers>;
}
