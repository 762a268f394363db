//! Which objects are finalized. One is handed to the library when `Object`'s constructor runs for it (JLS 12.6.1), or when
//! it is cloned.
//!
//! Tier 0's code for that constructor does it. Optimized code calls that code unless it knows the object to need nothing.

use crate::lang::known::OBJECT;
use crate::{Class, ClassKey, Dispatch, Handle, Method, MethodKey, Result, Thread, vm};
use longship_abi::hub;
use longship_codegen::baseline::FinalizerCheck;
use std::sync::LazyLock;

const RETURN: u8 = 0xB1;

static FINALIZER: ClassKey = ClassKey::new("java/lang/ref/Finalizer");
static REGISTER: MethodKey = MethodKey::new(&FINALIZER, "register", "(Ljava/lang/Object;)V");
static FINALIZE: LazyLock<&'static Method> =
    LazyLock::new(|| OBJECT.loaded().declared_method("finalize".into(), "()V".into()).expect("Object has it"));

impl Method {
    /// If this is the constructor that registers objects: the method by whose overriders it tells them.
    pub(crate) fn finalizer_to_check(&self) -> Option<&Method> {
        (self.class().superclass().is_none() && self.is_constructor() && vm().flags.finalization).then(|| *FINALIZE)
    }

    pub(crate) fn finalizer_check(&self) -> Option<FinalizerCheck> {
        let finalize = self.finalizer_to_check()?;
        let Dispatch::Virtual(index) = finalize.dispatch() else { unreachable!("finalize can be overridden") };
        Some(FinalizerCheck { offset: hub::VTABLE + index * size_of::<u32>() as u32, inherited: finalize.offset() })
    }
}

impl Class {
    /// An empty `finalize` does not count.
    pub(crate) fn has_finalizer(&self) -> bool {
        let is_empty =
            |method: &Method| method.latest().info().code.as_ref().is_some_and(|code| code.bytes == [RETURN]);
        vm().flags.finalization
            && self.select(*FINALIZE).is_ok_and(|method| !is_empty(method) && !method.class().is_value())
    }
}

impl Thread {
    /// Does nothing unless the object has a finalizer.
    pub(crate) fn register_for_finalization(&mut self, object: Handle) -> Result<()> {
        if object.get(self).class().has_finalizer() {
            REGISTER.call(self, &[object.into()])?;
        }
        Ok(())
    }
}
