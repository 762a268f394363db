//! The crate's modules stand in the layers that `docs/architecture.md` shows, and none uses what is above it.

use regex::Regex;
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

const PACKAGE: &str = env!("CARGO_MANIFEST_DIR");

/// Every module may name these: the VM's root, and the type behind the traits that lead upward.
const FREE_NAMES: [&str; 6] = ["vm", "try_vm", "Vm", "Engine", "Result", "Thrown"];

/// Methods of the libraries' types have these names too.
const LIBRARY_METHODS: [&str; 5] = ["entry", "inspect", "lock", "name", "spawn"];

/// The layer of each module, from the map's table, whose rows start with the layer's number.
fn layers() -> BTreeMap<String, u32> {
    let map = std::fs::read_to_string(format!("{PACKAGE}/../../docs/architecture.md")).unwrap();
    let row = Regex::new(r"(?m)^\| (\d) \|([^|]*)\|").unwrap();
    let name = Regex::new(r"`(\w+)`").unwrap();
    let mut layers = BTreeMap::new();
    for row in row.captures_iter(&map) {
        layers.extend(name.captures_iter(&row[2]).map(|name| (name[1].to_owned(), row[1].parse().unwrap())));
    }
    layers
}

struct Source {
    path: String,
    module: String,
    /// Without comments.
    code: String,
}

fn sources() -> Vec<Source> {
    let root = Path::new(PACKAGE).join("src");
    let comment = Regex::new("//.*").unwrap();
    let files =
        walkdir::WalkDir::new(&root).into_iter().map(Result::unwrap).filter(|entry| entry.file_type().is_file());
    let read = |entry: walkdir::DirEntry| {
        let path = entry.path().strip_prefix(&root).unwrap().to_str().unwrap().to_owned();
        let module = path.split(['/', '.']).next().unwrap().to_owned();
        let code = comment.replace_all(&std::fs::read_to_string(entry.path()).unwrap(), "").into_owned();
        Source { path, module, code }
    };
    files.map(read).collect()
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|it: char| !it.is_alphanumeric() && it != '_').filter(|word| !word.is_empty())
}

/// The module behind each name that follows `crate::` or `vm().`: a module's own, those that `lib.rs` exports, and the VM's parts.
fn homes(sources: &[Source], layers: &BTreeMap<String, u32>) -> BTreeMap<String, String> {
    let mut homes: BTreeMap<_, _> = layers.keys().map(|module| (module.clone(), module.clone())).collect();
    let root = &sources.iter().find(|source| source.module == "lib").unwrap().code;
    for export in Regex::new(r"use (\w+)::(?:\w+::)*([^;]*);").unwrap().captures_iter(root) {
        homes.extend(words(&export[2]).map(|name| (name.to_owned(), export[1].to_owned())));
    }
    let parts =
        [("classes", "class"), ("threads", "thread"), ("monitors", "thread"), ("strings", "lang"), ("errors", "lang")];
    homes.extend(parts.map(|(part, module)| (part.to_owned(), module.to_owned())));
    homes.retain(|name, module| layers.contains_key(module) && !FREE_NAMES.contains(&name.as_str()));
    homes
}

/// The methods that only one module defines. An `impl` block may add them to a type of a lower layer, which then needs no import.
fn methods_with_one_home(sources: &[Source]) -> BTreeMap<String, String> {
    let inherent_impl =
        Regex::new(r"(?ms)^impl(?:<[^>]*>)? (?:Thread|Threads|StoppedThread|Class|Method|Obj|Vm)(?:<[^>]*>)? \{.*?^\}")
            .unwrap();
    let function = Regex::new(r"fn (\w+)").unwrap();
    let mut modules = BTreeMap::<_, BTreeSet<_>>::new();
    let mut methods = BTreeMap::new();
    for source in sources {
        for name in function.captures_iter(&source.code) {
            modules.entry(name[1].to_owned()).or_default().insert(&source.module);
        }
        for block in inherent_impl.find_iter(&source.code) {
            methods
                .extend(function.captures_iter(block.as_str()).map(|name| (name[1].to_owned(), source.module.clone())));
        }
    }
    methods.retain(|name, module| {
        modules[name].len() == 1 && module != "machine" && !LIBRARY_METHODS.contains(&name.as_str())
    });
    methods
}

#[test]
fn no_module_uses_a_higher_layer() {
    let layers = layers();
    let sources = sources();
    let homes = homes(&sources, &layers);
    let methods = methods_with_one_home(&sources);
    let path = Regex::new(r"crate::(?:machine::)?(\{[^;]*|\w+)|vm\(\)\s*\.(\w+)").unwrap();
    let call = Regex::new(r"\.(\w+)\(").unwrap();
    let mut upward = BTreeSet::new();
    for source in sources.iter().filter(|source| source.module != "lib") {
        let layer = layers.get(&source.module).unwrap_or_else(|| panic!("the map gives `{}` no layer", source.module));
        let named = path.captures_iter(&source.code).flat_map(|it| words(it.get(1).or(it.get(2)).unwrap().as_str()));
        let called = call.captures_iter(&source.code).map(|it| it.get(1).unwrap().as_str());
        let used = named
            .filter_map(|name| homes.get_key_value(name))
            .chain(called.filter_map(|name| methods.get_key_value(name)));
        for (name, module) in used.filter(|(_, module)| layers[*module] > *layer) {
            upward.insert(format!("{} uses `{name}` of `{module}`", source.path));
        }
    }
    assert!(upward.is_empty(), "{upward:#?}");
}
