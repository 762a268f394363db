//! The JDK's JMX agent, which lets other processes at the platform's beans.

use super::commands::{VM_SUPPORT, text_from};
use crate::agents;
use longship_flags::Flags;
use longship_jdk::boot;
use longship_jdk::jni::boundary::{Env, Ref};
use longship_jdk::properties::command_of;
use longship_vm::{ClassKey, MethodKey, Result, Thread, vm};

pub(crate) const MODULE: &str = "jdk.management.agent";

static AGENT: ClassKey = ClassKey::new("jdk/internal/agent/Agent");
static START: MethodKey = MethodKey::new(&AGENT, "startAgent", "()V");
static START_LOCAL: MethodKey = MethodKey::new(&AGENT, "startLocalManagementAgent", "()V");
static AGENT_PROPERTIES: MethodKey = MethodKey::new(&VM_SUPPORT, "serializeAgentPropertiesToByteArray", "()[B");
static PROPERTIES: ClassKey = ClassKey::new("java/util/Properties");
static PUT: MethodKey = MethodKey::new(&PROPERTIES, "put", "(Ljava/lang/Object;Ljava/lang/Object;)Ljava/lang/Object;");

pub(crate) fn is_asked_for(flags: &Flags) -> bool {
    flags.management_server || flags.properties.iter().any(|(name, _)| name.starts_with("com.sun.management"))
}

/// Opens the connectors that the system properties describe, if any do.
pub(crate) fn start(thread: &mut Thread) -> Result<()> {
    if is_asked_for(&vm().flags) { START.call(thread, &[]).map(drop) } else { Ok(()) }
}

pub(super) fn start_local(thread: &mut Thread) -> Result<()> {
    agents::load_module(thread, MODULE)?;
    START_LOCAL.call(thread, &[]).map(drop)
}

/// What agents have published for tools, such as the address of the local connector.
pub(crate) fn agent_properties(thread: &mut Thread) -> Result<String> {
    text_from(thread, &AGENT_PROPERTIES, &[])
}

#[unsafe(no_mangle)]
extern "C" fn JVM_InitAgentProperties(env: Env, properties: Ref) -> Ref {
    let (command, arguments) = (command_of(&boot::launch().job), vm().flags.arguments.join(" "));
    env.enter_for_value(|thread| {
        let properties = properties.handle(thread)?;
        for (name, value) in [("sun.java.command", &*command), ("sun.jvm.args", &arguments), ("sun.jvm.flags", "")] {
            let (name, value) = (thread.new_string(name)?, thread.new_string(value)?);
            PUT.call_virtual(thread, &[properties.into(), name.into(), value.into()])?;
        }
        Ok(properties)
    })
}
