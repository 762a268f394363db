"""What the conformance runner, the benchmark runner and the Java lint know about our Java sources."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

SCRIPTS = Path(__file__).resolve().parent
JARS = Path("/usr/share/java")

# Comments and literals come first, so that only real declarations fill the two groups.
DECLARATION = re.compile(
    r'//[^\n]*|/\*.*?\*/|"""(?:\\.|[^\\])*?"""|"(?:\\.|[^"\\])*"|\'(?:\\.|[^\'\\])*\''
    r"|\b((?:(?:value|abstract|final|static|sealed|non-sealed|public|private|protected)\s+)+)"
    r"(class|record)(?=\s+\w)",
    re.S,
)


def find_jdk() -> Path:
    """The home of a JDK 25. Without one, exits after find-jdk has said how to get one."""
    finder = subprocess.run([SCRIPTS / "find-jdk"], stdout=subprocess.PIPE, text=True, check=False)
    if finder.returncode != 0:
        sys.exit(1)
    return Path(finder.stdout.strip())


def header_lines(source: str, key: str) -> list[list[str]]:
    """The words of each `// key: ...` or `# key: ...` comment."""
    return [shlex.split(text) for text in re.findall(rf"^(?://|#) {key}:(.*)$", source, re.M)]


def header(source: str, key: str) -> list[str]:
    """The words of all such comments together."""
    return [word for line in header_lines(source, key) for word in line]


def jars(source: str) -> list[Path]:
    return [JARS / name for name in header(source, "jars")]


def module_options(source: str) -> list[str]:
    """The options of a `// java:` comment that javac needs too."""
    options = re.findall(r"--(add-exports|add-modules)[ =](\S+)", " ".join(header(source, "java")))
    return [f"--{name}={value}" for name, value in options]


def preview_options(source: str) -> list[str]:
    """What stock javac needs for a source that runs with --enable-preview."""
    return ["--enable-preview", "-source", "25"] if "--enable-preview" in header(source, "java") else []


def strip_value(source: str) -> str:
    """Turns value classes into ordinary ones, which stock javac can compile. A concrete one stays final."""

    def strip(match: re.Match[str]) -> str:
        modifiers = (match[1] or "").split()
        if "value" not in modifiers:
            return match[0]
        final = match[2] == "class" and not {"abstract", "final"} & set(modifiers)
        return re.sub(r"value *", "final " if final else "", match[1]) + match[2]

    return DECLARATION.sub(strip, source)


def batch_javac(jdk: Path, jobs: dict[Path, list[str]], directory: Path) -> list[str]:
    """Writes javac's arguments for each log file into `directory`; returns the command that runs them all."""
    listing = directory / "jobs"
    listing.write_text("\n".join("\t".join([str(log), *words]) for log, words in jobs.items()), encoding="utf-8")
    tuning = ["-Xss8m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1"]
    return [str(jdk / "bin/java"), *tuning, str(SCRIPTS / "BatchJavac.java"), str(listing)]
