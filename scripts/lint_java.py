#!/usr/bin/env python3
"""Compiles each Java file in the repository with every javac lint on, and fails on any warning."""

import subprocess
import sys
import tempfile
from pathlib import Path

import java_sources

ROOT = java_sources.SCRIPTS.parent

# `path` reports on the manifests of Debian's jars and `classfile` on their classes, not on our sources.
LINT = ["-Xlint:all,-path,-classfile", "-Werror"]
# No annotation silences the warning about sun.misc.Unsafe, which a case uses on purpose. This option does.
ALLOW_UNSAFE = "-XDignore.symbol.file"
# These sources join two of the JDK's modules, and so are compiled together.
PREVIEW = Path("crates/longship/preview")


def tracked_sources() -> dict[Path, str]:
    names = subprocess.check_output(["git", "ls-files", "-z", "*.java"], cwd=ROOT, text=True).split("\0")[:-1]
    return {Path(name): (ROOT / name).read_text(encoding="utf-8") for name in names}


def needs_value_classes(path: Path, source: str) -> bool:
    """A value-class case has its output on file when it means nothing without `value`, or uses JEP 401's API."""
    return (ROOT / path).with_suffix(".expected").exists() and java_sources.strip_value(source) != source


def javac_arguments(path: Path, source: str, copy: Path) -> list[str]:
    harness = [str(ROOT / "bench/Bench.java")] if path.parent.parent == Path("bench") else []
    class_path = ":".join(map(str, [copy.parent, *java_sources.jars(source)]))
    # The IR test library is the one thing that sources outside their own file may use.
    library = ["-sourcepath", str(ROOT / "java"), "-implicit:none"] if "org.longship.ir" in source else []
    options = [*library, *java_sources.module_options(source), *java_sources.preview_options(source)]
    if "import sun.misc.Unsafe;" in source:
        options.append(ALLOW_UNSAFE)
    return [*LINT, *options, "-proc:none", "-cp", class_path, "-d", str(copy.parent), str(copy), *harness]


def preview_arguments(paths: list[Path], out: Path) -> list[str]:
    patches = [f"--patch-module={module.name}={module}" for module in (ROOT / PREVIEW).iterdir()]
    files = [str(ROOT / path) for path in paths]
    return [*LINT, "-proc:none", *patches, "--module-source-path", str(out), "-d", str(out), *files]


def main() -> int:
    sources = {path: source for path, source in tracked_sources().items() if not needs_value_classes(path, source)}
    packages = {package for source in sources.values() for package in java_sources.header(source, "apt")}
    subprocess.run([java_sources.SCRIPTS / "apt-install", *sorted(packages)], check=True)

    with tempfile.TemporaryDirectory() as scratch:
        jobs = {}
        preview = [path for path in sources if path.is_relative_to(PREVIEW)]
        sources = {path: source for path, source in sources.items() if path not in preview}
        for path, source in sources.items():
            copy = Path(scratch, path, path.name)
            copy.parent.mkdir(parents=True)
            copy.write_text(java_sources.strip_value(source), encoding="utf-8")
            jobs[copy.with_name("log")] = javac_arguments(path, source, copy)
        sources[PREVIEW] = ""
        Path(scratch, PREVIEW).mkdir(parents=True)
        jobs[Path(scratch, PREVIEW, "log")] = preview_arguments(preview, Path(scratch, PREVIEW))
        subprocess.run(java_sources.batch_javac(java_sources.find_jdk(), jobs, Path(scratch)), check=True)
        reports = {path: Path(scratch, path, "log").read_text(encoding="utf-8") for path in sources}
        failed = [path for path, report in reports.items() if report]
        for path in failed:
            print(reports[path].replace(str(Path(scratch, path, path.name)), str(path)))
    print(f"javac -Xlint: {len(sources) - len(failed)} clean, {len(failed)} failed")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
