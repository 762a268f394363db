//! The methods that carry a call through a method handle to its target. They have no frames.

use crate::arch::convention::ArgumentPlaces;
use crate::arch::{Buffer, stubs};
use crate::{Call, Method, vm};
use longship_classfile::{MethodDescriptor, Name};
use longship_codegen::arguments::ArgumentPlace;

pub use longship_codegen::stubs::LinkerOffsets;

fn place_of_last_parameter(descriptor: Name<'_>) -> ArgumentPlace {
    let (mut places, parameters) = (ArgumentPlaces::default(), MethodDescriptor::new(descriptor).parameters());
    let all: Vec<_> = parameters.map(|parameter| places.next(parameter.kind())).collect();
    *all.last().expect("a linker is told what to call")
}

impl Method {
    /// This `invokeBasic` or `linkTo…` method for calls with one descriptor. The caller keeps it for all such calls.
    pub fn new_linker(&self, descriptor: Name<'_>, offsets: LinkerOffsets) -> &Method {
        let bytes = if self.is_static() {
            // The library makes a special call's member from a virtual one's without telling the VM.
            let direct =
                (self.name() == "linkToSpecial").then(|| vm().stubs().dispatchers.entry(crate::Dispatch::Direct, true));
            stubs::link_to_member::<Buffer>(offsets, place_of_last_parameter(descriptor), direct, vm().stubs())
        } else {
            stubs::invoke_basic::<Buffer>(offsets, vm().stubs())
        };
        self.with_linker_code(descriptor, bytes)
    }

    /// The same for `linkToNative`, whose last argument has the address of a wrapper at this offset.
    pub fn new_native_linker(&self, descriptor: Name<'_>, wrapper_offset: u32) -> &Method {
        self.with_linker_code(
            descriptor,
            stubs::link_to_native::<Buffer>(place_of_last_parameter(descriptor), wrapper_offset),
        )
    }

    fn with_linker_code(&self, descriptor: Name<'_>, bytes: Vec<u8>) -> &Method {
        let code = vm().code.install_stub("method handle linker", bytes);
        let code = code
            .unwrap_or_else(|| crate::fatal(format_args!("the code cache is full; raise -XX:ReservedCodeCacheSize")));
        self.specialize(descriptor, code.start())
    }
}

impl<'m> Call<'m> {
    /// The code that a `linkTo…` method goes to for this call; see `LinkerOffsets::dispatcher`.
    pub fn dispatcher(&self) -> u32 {
        vm().stubs().dispatchers.entry(self.dispatch, !self.method.is_static())
    }

    /// The call that [`Call::dispatcher`] gave this offset for.
    #[inline]
    pub fn from_dispatcher(method: &'m Method, dispatcher: u32) -> Self {
        let direct = Self { method, dispatch: crate::Dispatch::Direct, receiver_check: None, appendix: None };
        if direct.dispatcher() == dispatcher { direct } else { Self { dispatch: method.dispatch(), ..direct } }
    }
}
