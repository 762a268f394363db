//! What the IR test framework in `java/` asks of the VM. Its bridge class lies on the class path.

use super::builtin::builtin;
use crate::natives::reflection::members::method_of;
use longship_compiler::Phase;
use longship_compiler::interface::{Category, Snapshot};
use longship_flags::FlagValue;
use longship_vm::control::{self, Directive, Phases};
use longship_vm::lang::string;
use longship_vm::{Class, Handle, Method, NativeMethod, Result, Thread, vm};
use rustc_hash::FxHashMap;

const BRIDGE: &str = "org/longship/ir/internal/Vm";
const ILLEGAL_STATE: &str = "java/lang/IllegalStateException";

/// Any loader may define a class of the bridge's name, so the descriptors must vouch for the arguments' classes.
pub(crate) fn find(class: &str, name: &str, descriptor: &str) -> Option<NativeMethod> {
    if class != BRIDGE {
        return None;
    }
    let directing = |directive| {
        builtin(move |thread: &mut Thread, executable: Handle| {
            control::direct(method_of(executable.get(thread)), directive);
            Ok(())
        })
    };
    Some(match (name, descriptor) {
        ("compile", "(Ljava/lang/reflect/Executable;)Ljava/lang/String;") => builtin(compile_and_describe),
        ("compileInitializer", "(Ljava/lang/Class;)Z") => builtin(compile_initializer),
        ("isCompiled", "(Ljava/lang/reflect/Executable;)Z") => builtin(is_compiled),
        ("deoptimize", "(Ljava/lang/reflect/Executable;)V") => builtin(deoptimize),
        ("forceInline", "(Ljava/lang/reflect/Executable;)V") => directing(Directive::ForceInline),
        ("dontInline", "(Ljava/lang/reflect/Executable;)V") => directing(Directive::DontInline),
        ("dontCompile", "(Ljava/lang/reflect/Executable;)V") => directing(Directive::DontCompile),
        ("flag", "(Ljava/lang/String;)Ljava/lang/String;") => builtin(flag),
        ("hasCpuFeature", "(Ljava/lang/String;)Z") => builtin(has_cpu_feature),
        ("options", "()Ljava/lang/String;") => builtin(|thread: &mut Thread| fields(thread, &vm().flags.arguments)),
        ("phases", "()Ljava/lang/String;") => {
            builtin(|thread: &mut Thread| fields(thread, Phase::ALL.iter().map(|phase| phase.name())))
        }
        _ => return None,
    })
}

/// One string in which a NUL ends each field.
fn fields(thread: &mut Thread, fields: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Handle> {
    let text: String = fields.into_iter().map(|field| field.as_ref().replace('\0', "\\0") + "\0").collect();
    thread.new_string(&text)
}

fn compile(thread: &mut Thread, method: &Method) -> Result<Phases> {
    control::compile(thread, method).map_err(|bailout| {
        thread.throw_new(ILLEGAL_STATE, format!("the compiler gave up on {method:?}: {}", bailout.0))
    })
}

fn compile_and_describe(thread: &mut Thread, executable: Handle) -> Result<Handle> {
    let method = &*method_of(executable.get(thread)).keep();
    let phases = compile(thread, method)?;
    fields(thread, phases.snapshots.iter().flat_map(|snapshot| describe(&phases, snapshot)))
}

/// The fields that the classes `Compilation` and `Node` read.
fn describe(phases: &Phases, snapshot: &Snapshot) -> Vec<String> {
    let values: FxHashMap<_, _> = snapshot.nodes.iter().map(|node| (node.id, node.value)).collect();
    let mut fields = vec![snapshot.phase.to_owned(), snapshot.nodes.len().to_string()];
    for node in &snapshot.nodes {
        let first_operand = node.inputs.iter().find(|(category, _)| *category == Category::Data);
        let operand = first_operand.and_then(|(_, id)| values.get(id).copied()).unwrap_or_default();
        let place = node.origin.map(|origin| phases.places[&origin].clone()).unwrap_or_default();
        fields.extend(
            [&node.id.to_string(), node.kind, node.value, operand, node.storage, &node.subject, &place]
                .map(String::from),
        );
    }
    fields
}

fn compile_initializer(thread: &mut Thread, class: &Class) -> Result<bool> {
    let initializer = class.methods().iter().find(|method| method.name().0 == b"<clinit>");
    initializer.map_or(Ok(false), |initializer| compile(thread, initializer).map(|_| true))
}

fn is_compiled(thread: &mut Thread, executable: Handle) -> Result<bool> {
    Ok(control::is_compiled(method_of(executable.get(thread))))
}

fn deoptimize(thread: &mut Thread, executable: Handle) -> Result<()> {
    let method = &*method_of(executable.get(thread)).keep();
    control::deoptimize(thread, method);
    Ok(())
}

/// The kind of the flag's value, a colon and the value.
fn flag(thread: &mut Thread, name: Handle) -> Result<Option<Handle>> {
    let text = vm().flags.value_of(&string::to_text(name.get(thread))).map(|value| match value {
        FlagValue::Switch(is_on) => format!("switch:{is_on}"),
        FlagValue::Number(number) => format!("number:{}", number.map(|it| it.to_string()).unwrap_or_default()),
        FlagValue::Text(text) => format!("text:{text}"),
        FlagValue::List(items) => format!("list:{}", items.join(",")),
    });
    text.map(|text| thread.new_string(&text)).transpose()
}

fn has_cpu_feature(thread: &mut Thread, name: Handle) -> Result<bool> {
    Ok(control::has_cpu_feature(&string::to_text(name.get(thread))))
}
