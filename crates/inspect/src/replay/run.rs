//! `longship replay`.

use super::questions::{Replayer, Unanswerable};
use super::{BodyPlace, FORMAT, Heading, ReplayFile, VERSION};
use crate::{Printer, Subject, check_phase_names, options_from, panic_message};
use base64::prelude::{BASE64_STANDARD, Engine};
use longship_classfile::{Body, ClassFile, MethodInfo};
use longship_compiler::interface::{Bailout, CompiledCode, MethodId, Options, Origin};
use longship_flags::Flags;
use std::collections::BTreeMap;
use std::io::{self, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::sync::Arc;

/// Larger files are refused before they are read.
const MAX_FILE_SIZE: u64 = 1 << 30;

#[derive(Debug, thiserror::Error)]
pub enum ReplayError {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error("{0}")]
    Flag(String),
    #[error("it is not a Longship replay file ({0})")]
    NotReplay(String),
    #[error("it has format version {0}, and this Longship reads up to {VERSION}")]
    TooNew(u32),
    #[error("it is damaged: {0}")]
    Damaged(String),
}

fn damaged(reason: impl ToString) -> ReplayError {
    ReplayError::Damaged(reason.to_string())
}

fn read(path: &Path) -> Result<ReplayFile, ReplayError> {
    if std::fs::metadata(path)?.len() > MAX_FILE_SIZE {
        return Err(ReplayError::NotReplay(format!("it is larger than {} MB", MAX_FILE_SIZE >> 20)));
    }
    let text = std::fs::read_to_string(path)?;
    let text = text.trim_start_matches('\u{feff}');
    let heading: Heading = serde_json::from_str(text).map_err(|error| ReplayError::NotReplay(error.to_string()))?;
    match heading {
        Heading { format, .. } if format != FORMAT => Err(ReplayError::NotReplay(format!("its format is {format:?}"))),
        Heading { version, .. } if version > VERSION => Err(ReplayError::TooNew(version)),
        _ => serde_json::from_str(text).map_err(damaged),
    }
}

/// The recorded options, with what the flags add for looking inside and for bisecting.
fn adjust(recorded: Options, flags: &Flags) -> Options {
    let asked = options_from(flags);
    Options {
        verify: recorded.verify || asked.verify,
        inline: recorded.inline && asked.inline,
        collect_snapshots: asked.collect_snapshots,
        fuel: asked.fuel.or(recorded.fuel),
        disabled_phases: [recorded.disabled_phases.clone(), asked.disabled_phases].concat(),
        ..recorded
    }
}

/// A method with code.
struct Source<'a> {
    class: &'a ClassFile<'a>,
    method: &'a MethodInfo<'a>,
    body: Arc<Body>,
}

impl<'a> Source<'a> {
    fn find(classes: &'a [ClassFile<'a>], place: BodyPlace) -> Result<Self, ReplayError> {
        let class = classes.get(place.class_file).ok_or_else(|| damaged("a class file is missing"))?;
        let method = class.methods.get(place.method).filter(|method| method.code.is_some());
        let method = method.ok_or_else(|| damaged(format!("a method of {} is missing", class.name)))?;
        let body = Body::decode(method, &class.pool).map_err(|error| damaged(error.message))?;
        Ok(Self { class, method, body: Arc::new(body) })
    }

    fn name(&self) -> String {
        format!("{}::{}", self.class.name.dotted(), self.method.name)
    }

    fn describe(&self, origin: Origin) -> String {
        let line = self.method.code.as_ref().and_then(|code| code.line_at(self.body.bci(origin.position)));
        format!("{} {}", self.class.source_place(line), self.name())
    }
}

/// Repeats the compilation in a replay file, and says on standard output how it ends. Returns whether it gave code.
pub fn run(path: &Path, flags: &Flags) -> Result<bool, ReplayError> {
    check_phase_names(flags).map_err(ReplayError::Flag)?;
    let ReplayFile { mut request, cpu, answers, bodies, class_files, outcome, .. } = read(path)?;
    let bytes: Vec<Vec<u8>> =
        class_files.iter().map(|text| BASE64_STANDARD.decode(text).map_err(damaged)).collect::<Result<_, _>>()?;
    let classes: Vec<_> = bytes
        .iter()
        .map(|bytes| ClassFile::parse(bytes).map_err(|error| damaged(error.message)))
        .collect::<Result<_, _>>()?;
    let sources = bodies.into_iter().map(|(id, place)| Ok((id, Source::find(&classes, place)?)));
    let sources: BTreeMap<MethodId, Source<'_>> = sources.collect::<Result<_, ReplayError>>()?;
    let root = sources.get(&request.method).ok_or_else(|| damaged("the compiled method is missing"))?;
    let describe =
        |origin: Origin| sources.get(&origin.method).map(|source| source.describe(origin)).unwrap_or_default();
    let subject = Subject { id: 0, name: format!("{}{}", root.name(), root.method.descriptor), describe: &describe };
    let printer = Printer::new(flags)?;
    let mut out = io::stdout();
    writeln!(out, "Replaying {}\nRecorded: {outcome}", subject.name)?;

    request.options = adjust(request.options, flags);
    let bodies = sources.iter().map(|(&id, source)| (id, Arc::clone(&source.body))).collect();
    let view = Replayer { answers, bodies, unknown: Default::default() };
    let result =
        catch_unwind(AssertUnwindSafe(|| crate::arch::optimized::compile(&view, &request, Default::default(), cpu)));
    for (question, problem) in view.unknown.take() {
        writeln!(out, "{problem}, so answered \"unknown\": {question}")?;
    }
    let verdict = match &result {
        Ok(Ok(code)) => show(&printer, &subject, code, flags)?,
        Ok(Err(Bailout(reason))) => format!("bailed out: {reason}"),
        Err(payload) if payload.is::<Unanswerable>() => {
            "stopped, as the compiler cannot go on without that answer".into()
        }
        Err(payload) => format!("panicked: {}", panic_message(&**payload).lines().next().unwrap_or_default()),
    };
    writeln!(out, "Replayed: {verdict}")?;
    Ok(matches!(result, Ok(Ok(_))))
}

fn show(printer: &Printer, subject: &Subject<'_>, code: &CompiledCode, flags: &Flags) -> io::Result<String> {
    printer.graphs(subject, &code.diagnostics.snapshots)?;
    if flags.print_assembly {
        printer.assembly(subject, &code.bytes, 0, &code.diagnostics)?;
    }
    let fuel = code.diagnostics.last_rewrite.as_ref().map(|rewrite| format!("; the fuel ran out after {rewrite}"));
    Ok(format!("{} bytes of code{}", code.bytes.len(), fuel.unwrap_or_default()))
}
