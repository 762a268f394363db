//! Every native method of every module of the JDK links, or `unlinked.txt` says why it does not.

use crate::{find_jdk, output_of};
use longship_classfile::{FieldType, MethodDescriptor};
use longship_jdk::Services;
use longship_jdk::jni::mangling;
use longship_jdk::jvm::missing;
use longship_jdk::natives::find_in_library;
use longship_service::AllServices;
use rustc_hash::FxHashSet;
use std::path::Path;
use std::process::Command;

const PACKAGE: &str = env!("CARGO_MANIFEST_DIR");

/// The functions of libjava that only lead to an `InternalError`.
fn forwarders_to_nothing(jdk: &Path) -> Vec<String> {
    let listing = output_of(Command::new("objdump").arg("-d").arg(jdk.join("lib/libjava.so")));
    let is_forwarder = |function: &&str| missing::NAMES.iter().any(|name| function.contains(&format!("<{name}@")));
    let name = |function: &str| Some(function.split_once('<')?.1.split(['>', '@']).next()?.to_owned());
    listing.split("\n\n").filter(is_forwarder).filter_map(name).collect()
}

fn working_functions(jdk: &Path) -> FxHashSet<String> {
    let files = std::fs::read_dir(jdk.join("lib")).unwrap().map(|entry| entry.unwrap().path());
    let libraries = files.filter(|file| file.extension().is_some_and(|extension| extension == "so"));
    let symbols = output_of(Command::new("nm").args(["-D", "--defined-only"]).args(libraries));
    let names = symbols.lines().filter_map(|line| line.rsplit(' ').next()?.split('@').next());
    // But for the figures about the operating system, these go through a table that Longship does not fill.
    let needs_table = |name: &str| name.contains("sun_management_") && !name.contains("OperatingSystemImpl");
    let mut functions: FxHashSet<_> = names.filter(|name| !needs_table(name)).map(String::from).collect();
    forwarders_to_nothing(jdk).iter().for_each(|name| _ = functions.remove(name));
    functions
}

#[test]
fn every_native_method_links_or_has_a_reason_not_to() {
    let jdk = find_jdk();
    let methods = output_of(Command::new(jdk.join("bin/java")).arg(format!("{PACKAGE}/tests/jdk/ListNatives.java")));
    let functions = working_functions(&jdk);
    let lines = include_str!("unlinked.txt").lines().filter(|line| !line.starts_with('#'));
    let excused: Vec<_> = lines.flat_map(str::split_whitespace).collect();
    let is_unlinked = |method: &&str| {
        let (class, rest) = method.split_once('.').unwrap();
        let (name, descriptor) = rest.split_at(rest.find('(').unwrap());
        let parameters = MethodDescriptor::new(descriptor.into()).parameters().map(FieldType::descriptor);
        find_in_library(class, name).or_else(|| AllServices.find_builtin(class, name, descriptor)).is_none()
            && mangling::symbols(class.into(), name.into(), parameters).iter().all(|it| !functions.contains(it))
    };
    let is_excused = |method: &&str| excused.iter().any(|start| method.starts_with(start));
    let unexplained: Vec<_> = methods.lines().filter(is_unlinked).filter(|method| !is_excused(method)).collect();
    assert!(methods.lines().count() > 1000, "{methods}");
    assert!(unexplained.is_empty(), "these do not link:\n{}", unexplained.join("\n"));
}
