//! The imports that have no implementation. The JDK's libraries bind every symbol when they load, so each must exist.
//!
//! Most belong to native methods that are builtins, and are never reached. The rest belong to features that are not built.

use longship_vm::lang::names;
use longship_vm::{Thread, fatal};

/// Leaves an `InternalError` pending, and gives the caller zero or null.
///
/// # Safety
/// Only native code may call it.
pub unsafe fn fail(function: &str) -> usize {
    let message = format!("{function} is not implemented in Longship");
    if !Thread::is_attached() {
        fatal(format_args!("{message}"));
    }
    let throw = |thread: &mut Thread| {
        thread.check_exception().and_then(|()| Err::<(), _>(thread.throw_new(names::INTERNAL, message)))
    };
    // SAFETY: on its own threads the VM calls native code only inside `blocking`.
    _ = unsafe { Thread::reenter(throw) };
    0
}

/// A C function may ignore its arguments, so one signature stands in for all.
macro_rules! missing {
    ($($function:ident)*) => {
        pub const NAMES: &[&str] = &[$(stringify!($function)),*];
        $(
            #[unsafe(no_mangle)]
            unsafe extern "C" fn $function() -> usize {
                // SAFETY: nothing in Rust calls this function.
                unsafe { fail(stringify!($function)) }
            }
        )*
    };
}

missing! {
    JVM_AOTEndRecording
    JVM_AddModuleExports JVM_AddModuleExportsToAll JVM_AddModuleExportsToAllUnnamed JVM_AddReadsModule JVM_AreNestMates
    JVM_ArrayCopy JVM_AssertionStatusDirectives JVM_BeforeHalt JVM_CallStackWalk JVM_ConstantPoolGetClassAt
    JVM_ConstantPoolGetClassAtIfLoaded JVM_ConstantPoolGetClassRefIndexAt JVM_ConstantPoolGetDoubleAt
    JVM_ConstantPoolGetFieldAt JVM_ConstantPoolGetFieldAtIfLoaded JVM_ConstantPoolGetFloatAt JVM_ConstantPoolGetIntAt
    JVM_ConstantPoolGetLongAt JVM_ConstantPoolGetMemberRefInfoAt JVM_ConstantPoolGetMethodAt
    JVM_ConstantPoolGetMethodAtIfLoaded JVM_ConstantPoolGetNameAndTypeRefIndexAt
    JVM_ConstantPoolGetNameAndTypeRefInfoAt JVM_ConstantPoolGetSize JVM_ConstantPoolGetStringAt
    JVM_ConstantPoolGetTagAt JVM_ConstantPoolGetUTF8At JVM_CreateThreadSnapshot JVM_CurrentCarrierThread
    JVM_CurrentThread JVM_DefineArchivedModules JVM_DefineClassWithSource JVM_DefineModule JVM_DesiredAssertionStatus
    JVM_DumpClassListToFile JVM_DumpDynamicArchive JVM_DumpThreads JVM_EnsureMaterializedForStackWalk_func
    JVM_ExpandStackFrameInfo JVM_FillInStackTrace JVM_FindClassFromCaller
    JVM_FindLoadedClass JVM_FindPrimitiveClass JVM_FindScopedValueBindings JVM_GC
    JVM_GetAllThreads JVM_GetAndClearReferencePendingList JVM_GetArrayElement JVM_GetArrayLength JVM_GetCDSConfigStatus
    JVM_GetCallerClass JVM_GetClassAccessFlags JVM_GetClassAnnotations
    JVM_GetClassConstantPool JVM_GetClassDeclaredConstructors JVM_GetClassDeclaredFields JVM_GetClassDeclaredMethods
    JVM_GetClassFileVersion JVM_GetClassInterfaces
    JVM_GetClassSignature JVM_GetClassTypeAnnotations JVM_GetDeclaredClasses JVM_GetDeclaringClass
    JVM_GetEnclosingMethodInfo JVM_GetExtendedNPEMessage JVM_GetFieldTypeAnnotations
    JVM_GetMethodParameters JVM_GetMethodTypeAnnotations
    JVM_GetNanoTimeAdjustment JVM_GetNestHost JVM_GetNestMembers JVM_GetNextThreadIdOffset JVM_GetPermittedSubclasses
    JVM_GetPrimitiveArrayElement JVM_GetRandomSeedForDumping JVM_GetRecordComponents JVM_GetSimpleBinaryName
    JVM_GetStackTrace JVM_GetSystemPackage JVM_GetSystemPackages JVM_Halt
    JVM_HasReferencePendingList JVM_HoldsLock JVM_IHashCode JVM_InitClassName
    JVM_InitStackTraceElement JVM_InitStackTraceElementArray JVM_InitializeFromArchive JVM_InternString JVM_Interrupt
    JVM_InvokeMethod JVM_IsContinuationsSupported JVM_IsFinalizationEnabled
    JVM_IsForeignLinkerSupported JVM_IsHiddenClass JVM_IsPreviewEnabled JVM_IsRecord
    JVM_LatestUserDefinedLoader JVM_LogLambdaFormInvoker
    JVM_LookupDefineClass JVM_LookupLambdaProxyClassFromArchive JVM_MaxMemory
    JVM_MoreStackWalk JVM_NeedsClassInitBarrierForCDS JVM_NewArray JVM_NewInstanceFromConstructor JVM_NewMultiArray
    JVM_PhantomReferenceRefersTo JVM_ReferenceClear JVM_ReferenceGet JVM_ReferenceRefersTo
    JVM_RegisterContinuationMethods JVM_RegisterLambdaProxyClassForArchiving
    JVM_ReportFinalizationComplete JVM_ScopedValueCache JVM_SetArrayElement JVM_SetBootLoaderUnnamedModule
    JVM_SetCurrentThread JVM_SetNativeThreadName JVM_SetPrimitiveArrayElement JVM_SetScopedValueCache
    JVM_SetStackWalkContinuation JVM_SetThreadPriority JVM_SleepNanos JVM_StartThread
    JVM_TakeVirtualThreadListToUnblock JVM_VirtualThreadDisableSuspend JVM_VirtualThreadEnd
    JVM_VirtualThreadMount JVM_VirtualThreadPinnedEvent JVM_VirtualThreadStart JVM_VirtualThreadUnmount
    JVM_WaitForReferencePendingList JVM_Yield
}
