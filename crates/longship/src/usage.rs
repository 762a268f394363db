//! The text of `--help`.

const WIDTH: usize = 80;
const INDENT: &str = "        ";

const LAUNCHER: &str = "\
Usage: longship [options] <main class> [arguments...]
       longship [options] -jar <jar file> [arguments...]
       longship [options] -m <module>[/<main class>] [arguments...]
       longship [options] <source file> [arguments...]
       longship explain [--html <file>] [--json <file>] [--sources <path>]
                <java's arguments> | --pid <process id> [--for <time>]
       longship compare [--input <file>] <java's arguments>
       longship javac [javac's options] <file.java>...
       longship home <folder>
       longship cache [clear]
       longship irtest [options] <file.java>...
       longship ctw [options] <modules:name,... | jar | folder>...
       longship replay [options] <replay file>

Longship runs Java programs on the class library of a stock JDK 25. It takes the
one at LONGSHIP_JDK, else JAVA_HOME, else one in the system's JVM folders, else
the one that scripts/setup installed.

explain samples a program and says, by source line, what the compiler missed.
compare runs a program on the JDK's HotSpot and on Longship, side by side.
javac is the JDK's compiler, which with --enable-preview takes value classes.
home makes a folder that serves as JAVA_HOME, in which every tool is Longship.
cache shows or clears the optimized code that runs have left for later ones.
irtest compiles and runs tests that assert on the optimizing compiler's graph.
ctw optimizes every method of its targets without running them. replay repeats
a recorded compilation, and needs neither the program nor a JDK.

Launcher options:
  -cp <path>, -classpath <path>, --class-path <path>
        Directories and jars to load classes from, separated by colons. dir/*
        stands for every jar in dir. Default: CLASSPATH, else the working
        directory.
  @<file>
        Stands for the words in the file. --disable-@files ends that.
  --source <release>
        Runs a source file of any name, written for that release of Java.
  --dry-run
        Loads the main class, and exits.
  --list-modules, -d <module>, --describe-module <module>, --validate-modules
        Lists, describes or checks the modules that can be found, and exits.
  --show-module-resolution
        Prints why each module is resolved.
  -XshowSettings[:all|locale|properties|security|system|vm]
        Prints settings on stderr, and goes on.
  -version, --version, -fullversion, --full-version
        Prints the version, on stderr or (--) on stdout, and exits.
  -showversion, --show-version
        Prints the version, and goes on.
  -help, -h, -?, --help
        Prints this text, on stderr or (--help) on stdout, and exits.

JAVA_TOOL_OPTIONS and then JDK_JAVA_OPTIONS come before the options, and
_JAVA_OPTIONS after them. Many of HotSpot's tuning flags are accepted and
ignored. The value of a module option may also be the next word.

VM options (a size is in bytes, and may end in k, m, g or t):
";

pub fn text() -> String {
    let mut text = LAUNCHER.to_owned();
    for flag in longship_flags::help() {
        let default = flag.default.map(|value| format!(" Default: {value}.")).unwrap_or_default();
        text += &wrap(&flag.spellings.join(", "), "  ");
        text += &wrap(&(flag.description + &default), INDENT);
    }
    text
}

fn wrap(paragraph: &str, indent: &str) -> String {
    let mut lines: Vec<String> = Vec::new();
    for word in paragraph.split_whitespace() {
        match lines.last_mut() {
            Some(line) if line.len() + 1 + word.len() <= WIDTH => line.extend([" ", word]),
            _ => lines.push(format!("{indent}{word}")),
        }
    }
    lines.join("\n") + "\n"
}
