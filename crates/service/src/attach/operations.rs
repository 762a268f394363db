//! What a tool can ask for.

use super::protocol::{Failure, Request, VERSION};
use crate::agents;
use crate::management::{self, commands};
use longship_jdk::boot::describe_exception;
use longship_vm::{Thread, vm};

pub(super) fn perform(thread: &mut Thread, Request { operation, arguments }: &Request) -> Result<String, Failure> {
    let [first, _, third] = arguments.each_ref().map(String::as_str);
    let outcome = match operation.as_str() {
        "getversion" => Ok(VERSION.into()),
        "load" if first != "instrument" => {
            return Err(format!("Longship loads Java agents but no native ones, such as {first}").into());
        }
        "load" if vm().flags.enable_dynamic_agent_loading == Some(false) => {
            return Err("Dynamic agent loading is not enabled. Use -XX:+EnableDynamicAgentLoading".to_owned().into());
        }
        "load" => agents::load_into_running_vm(thread, third).map(|status| format!("return code: {status}\n")),
        "jcmd" => commands::execute(thread, first),
        "properties" => commands::system_properties(thread),
        "agentProperties" => management::remote::agent_properties(thread),
        // `jstack` joins its options, each of which is a letter.
        "threaddump" => Ok(management::thread_dump(thread, first.contains('l'))),
        "datadump" => {
            management::print_thread_dump(thread);
            Ok(String::new())
        }
        "inspectheap" => commands::execute(thread, "GC.class_histogram"),
        "printflag" => Ok(management::spell_flag(first).unwrap_or_else(|| format!("no such flag '{first}'")) + "\n"),
        "setflag" => return Err(format!("flag '{first}' cannot be changed").into()),
        "dumpheap" => return Err("Longship cannot dump its heap".to_owned().into()),
        _ => return Err(format!("Operation {operation} not recognized!").into()),
    };
    outcome.map_err(|thrown| describe_exception(thread, thrown).into())
}
