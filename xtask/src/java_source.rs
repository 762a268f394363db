//! What the runners and the Java lint know about our Java sources and shell cases.

use anyhow::{Context, Result};
use regex_lite::{Captures, Regex};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

/// Where Debian installs jars.
const JARS: &str = "/usr/share/java";

/// Comments and literals come first, so that only real declarations fill the groups.
static DECLARATION: LazyLock<Regex> = LazyLock::new(|| {
    let comments = r"//[^\n]*|/\*.*?\*/";
    let literals = r#""""(?:\\.|[^\\])*?"""|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'"#;
    let modifiers = r"(?:(?:value|abstract|final|static|sealed|non-sealed|public|private|protected)\s+)+";
    Regex::new(&format!(r"(?s){comments}|{literals}|\b({modifiers})((?:class|record)\s+\w)")).expect("it is valid")
});

pub struct Source {
    pub path: PathBuf,
    pub text: String,
}

impl Source {
    pub fn read(path: &Path) -> Result<Self> {
        let text = std::fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))?;
        Ok(Self { path: path.to_owned(), text })
    }

    /// The main class's name.
    pub fn name(&self) -> &str {
        self.path.file_stem().and_then(|stem| stem.to_str()).expect("a source has a name")
    }

    /// The name of its folder.
    pub fn group(&self) -> &str {
        self.path.parent().and_then(|folder| folder.file_name()?.to_str()).expect("a source is in a folder")
    }

    /// `group/Name`.
    pub fn id(&self) -> String {
        format!("{}/{}", self.group(), self.name())
    }

    /// The words of each `// key: ...` or `# key: ...` comment.
    pub fn header_lines(&self, key: &str) -> Vec<Vec<String>> {
        let comments = self.text.lines().filter_map(|line| line.strip_prefix("// ").or(line.strip_prefix("# ")));
        let values = comments.filter_map(|comment| comment.strip_prefix(key)?.strip_prefix(':'));
        values.map(|value| shlex::split(value).unwrap_or_else(|| panic!("{}: unmatched quote", self.id()))).collect()
    }

    /// The words of all such comments together.
    pub fn header(&self, key: &str) -> Vec<String> {
        self.header_lines(key).concat()
    }

    pub fn jars(&self) -> Vec<PathBuf> {
        self.header("jars").iter().map(|name| Path::new(JARS).join(name)).collect()
    }

    /// Fails with the command that installs them.
    pub fn require_jars(&self) -> Result<()> {
        let are_present = self.jars().iter().all(|jar| jar.exists());
        anyhow::ensure!(are_present, "a jar is missing: apt-get install {}", self.header("apt").join(" "));
        Ok(())
    }

    /// The folder of its classes, and then its jars.
    pub fn class_path(&self, classes: &Path) -> String {
        self.jars().iter().fold(classes.display().to_string(), |path, jar| format!("{path}:{}", jar.display()))
    }

    /// The options of a `// java:` comment that javac needs too.
    pub fn module_options(&self) -> Vec<String> {
        let mut words = self.header("java").into_iter();
        let mut options = Vec::new();
        while let Some(word) = words.next() {
            if word.starts_with("--add-exports") || word.starts_with("--add-modules") {
                let value = if word.contains('=') { None } else { words.next() };
                options.push(word);
                options.extend(value);
            }
        }
        options
    }

    /// The same for stock javac, which also has to be told the release of the preview features.
    pub fn stock_javac_options(&self) -> Vec<String> {
        let mut options = self.module_options();
        if self.header("java").iter().any(|word| word == "--enable-preview") {
            options.extend(["--enable-preview", "-source", "25"].map(String::from));
        }
        options
    }

    /// The text with ordinary classes in place of value classes, which stock javac can compile. A concrete one stays final.
    pub fn without_values(&self) -> String {
        let strip = |found: &Captures<'_>| {
            let modifiers = found.get(1).map_or("", |modifiers| modifiers.as_str());
            let has = |wanted: &str| modifiers.split_whitespace().any(|modifier| modifier == wanted);
            if !has("value") {
                return found[0].to_owned();
            }
            let becomes_final = found[2].starts_with("class") && !has("abstract") && !has("final");
            modifiers.replace("value", if becomes_final { "final" } else { "" }) + &found[2]
        };
        DECLARATION.replace_all(&self.text, strip).into_owned()
    }

    pub fn has_values(&self) -> bool {
        !self.is_script() && self.without_values() != self.text
    }

    pub fn is_script(&self) -> bool {
        self.path.extension().is_some_and(|extension| extension == "sh")
    }

    /// The file that holds its output, in place of what HotSpot prints.
    pub fn expected_output(&self) -> Option<PathBuf> {
        Some(self.path.with_extension("expected")).filter(|path| path.exists())
    }

    /// A case with value classes has its output on file when it means nothing without them, or uses JEP 401's API.
    pub fn needs_values(&self) -> bool {
        self.expected_output().is_some() && self.has_values()
    }

    /// Writes [`Self::without_values`] into `folder`, and returns the file.
    pub fn copy_without_values(&self, folder: &Path) -> Result<PathBuf> {
        let copy = folder.join(self.name()).with_extension("java");
        std::fs::write(&copy, self.without_values())?;
        Ok(copy)
    }
}

/// The sources in the folders of `corpus` that `names` ask for as `group` or `group/Name`, or all of them.
pub fn select(corpus: &Path, names: &[String]) -> Result<Vec<Source>> {
    let corpus = corpus.canonicalize().with_context(|| format!("no folder {}", corpus.display()))?;
    let mut all = Vec::new();
    for entry in walkdir::WalkDir::new(&corpus).min_depth(2).max_depth(2).sort_by_file_name() {
        let path = entry?.into_path();
        if path.extension().is_some_and(|extension| extension == "java" || extension == "sh") {
            all.push(Source::read(&path)?);
        }
    }
    let is_named = |source: &Source, name: &str| {
        let name = name.trim_end_matches('/').trim_end_matches(".java").trim_end_matches(".sh");
        name == source.group() || name == source.id()
    };
    if let Some(name) = names.iter().find(|name| !all.iter().any(|source| is_named(source, name))) {
        anyhow::bail!("nothing in {} is called {name}", corpus.display());
    }
    all.retain(|source| names.is_empty() || names.iter().any(|name| is_named(source, name)));
    anyhow::ensure!(!all.is_empty(), "{} has no folders of sources", corpus.display());
    Ok(all)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn source(text: &str) -> Source {
        Source { path: "group/Name.java".into(), text: text.into() }
    }

    #[test]
    fn only_declarations_lose_their_value_modifier() {
        for (text, stripped) in [
            ("static value class A {}", "static final class A {}"),
            ("abstract value class A {} value record B() {}", "abstract  class A {}  record B() {}"),
            ("// value class A\nString s = \"value class B\";", "// value class A\nString s = \"value class B\";"),
        ] {
            assert_eq!(source(text).without_values(), stripped);
        }
    }

    #[test]
    fn headers_are_split_as_a_shell_would() {
        let source = source("// run:\n// run: -Xint 'a b'\n// java: -Xmx8m --add-exports m/p=X --add-modules=n\n");
        assert_eq!(source.header_lines("run"), [vec![], vec!["-Xint", "a b"]]);
        assert_eq!(source.module_options(), ["--add-exports", "m/p=X", "--add-modules=n"]);
    }
}
