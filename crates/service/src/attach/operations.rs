//! What a tool can ask for.

use super::protocol::{Failure, Request, VERSION};
use crate::agents;
use crate::management::{self, commands};
use longship_flags::Agent;
use longship_jdk::boot::describe_exception;
use longship_vm::Thread;

pub(super) fn perform(thread: &mut Thread, Request { operation, arguments }: &Request) -> Result<String, Failure> {
    let [first, second, third] = arguments.each_ref().map(String::as_str);
    let outcome = match operation.as_str() {
        "getversion" => Ok(VERSION.into()),
        "load" => {
            let options = Some(third.into()).filter(|_| !third.is_empty());
            agents::load_into_running_vm(thread, &Agent { library: first.into(), is_path: second == "true", options })
        }
        "jcmd" => commands::execute(thread, first),
        "properties" => commands::system_properties(thread),
        "agentProperties" => management::remote::agent_properties(thread),
        // `jstack` joins its options, each of which is a letter.
        "threaddump" => Ok(management::thread_dump(thread, first.contains('l'))),
        "datadump" => {
            management::print_thread_dump(thread);
            agents::request_data_dump(thread);
            Ok(String::new())
        }
        "inspectheap" => commands::execute(thread, "GC.class_histogram"),
        "printflag" => Ok(management::spell_flag(first).unwrap_or_else(|| format!("no such flag '{first}'")) + "\n"),
        "setflag" => Ok(management::set_flag(first, second).map(|()| String::new())?),
        "dumpheap" => {
            commands::dump_heap(thread, first, second != "-all", false, Some(third).filter(|it| !it.is_empty()))
        }
        _ => return Err(format!("Operation {operation} not recognized!").into()),
    };
    outcome.map_err(|thrown| describe_exception(thread, thrown).into())
}
