//! The events that `-Xlog` prints.

use super::{Compilation, Event, Listener, Location, Notice, Subscription};
use crate::{Class, Thread, log};
use longship_flags::Subject;
use serde_json::{Value, json};

struct Logs;

/// A program can turn the logs of collections and of classes on and off.
pub static LOGS: Subscription = Subscription::new(&Logs);

/// In HotSpot's words, which scripts search for.
fn origin(class: &Class) -> String {
    match class.module().description() {
        _ if class.is_hidden() => "__JVM_LookupDefineClass__".into(),
        Some(module) => module.location.clone().unwrap_or_else(|| format!("jrt:/{}", module.name)),
        None if class.loader().is_boot() && !crate::vm().library.is_booted() => "jrt:/java.base".into(),
        None => "__JVM_DefineClass__".into(),
    }
}

impl Location<'_> {
    /// Adds the members by which `-Xlog:jit` names a place.
    pub(crate) fn describe_in(self, mut members: Value) -> Value {
        members["method"] = format!("{:?}", self.method).into();
        members["file"] = self.method.constants().file.source_file.map(|name| name.to_string()).into();
        (members["bci"], members["line"]) = (self.bci.into(), self.line().into());
        members
    }
}

impl Listener for Logs {
    fn hear(&self, _: &mut Thread, event: Event<'_>) {
        if let Event::ClassLoad { class, source } = event {
            let source = source.map_or_else(|| origin(class), Into::into);
            log::write(Subject::ClassLoad, format_args!("{class} source: {source}"));
        }
    }

    fn note(&self, notice: Notice<'_>) {
        match notice {
            Notice::Collection(collection) => log::gc(format_args!("{collection}")),
            Notice::ClassUnload(class) => log::write(Subject::ClassUnload, format_args!("unloading class {class}")),
            Notice::Compilation(Compilation { id, method, loop_bci, time, outcome }) => {
                log::jit("compilation", id, || {
                    json!({
                        "method": format!("{method:?}"),
                        "loop_bci": loop_bci,
                        "time_us": time.as_micros() as u64,
                        "code_bytes": outcome.ok().map(|(bytes, _)| bytes),
                        "rewrites": outcome.ok().map(|(_, rewrites)| rewrites),
                        "bailout": outcome.err(),
                    })
                })
            }
            Notice::Deoptimization { id, at, reason, .. } => {
                log::jit("deoptimization", id, || at.describe_in(json!({ "reason": reason.to_string() })))
            }
            _ => {}
        }
    }
}
