#!/usr/bin/env python3
"""Shows how the optimizing compiler's time and memory grow with the size of one method. Needs a release build."""

import os
import re
import subprocess
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
ROUNDS = 5
# A statement, and how many of it come close to the 64 kB limit of a method.
SHAPES = {
    "branches": ("if (a[i] > {k}) s += a[i + 1]; else s ^= {k};", 2400),
    "calls": ("s += opaque(s, {k}); o.field = s;", 4000),
    "loops": ("for (int j = 0; j < i; j++) s += a[j] * {k};", 2400),
    "handlers": ("try {{ s += a[{k}] / i; }} catch (RuntimeException e) {{ s++; }}", 3400),
}
SOURCE = """class Big {{
    int field;
    static native int opaque(int a, int b);
    static int big(int[] a, int i, Big o) {{ int s = 0; {body} return s; }}
}}"""


def compile_once(classes: str) -> tuple[float, float, int]:
    """The milliseconds of compilation, the peak megabytes of the process, and the bytes of bytecode."""
    command = [str(ROOT / "target/release/longship"), "ctw", "-XX:+CITime", classes]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as vm:
        assert vm.stdout is not None
        report = vm.stdout.read()
        _, status, usage = os.wait4(vm.pid, 0)
    figures = re.search(r"Total compilation time *: *([\d.]+) s.*Bytecode parsed *: *(\d+)", report, re.DOTALL)
    if status != 0 or figures is None:
        raise SystemExit(report)
    return float(figures[1]) * 1000, usage.ru_maxrss / 1024, int(figures[2])


def main() -> None:
    jdk = subprocess.check_output([ROOT / "scripts/find-jdk"], text=True).strip()
    for name, (statement, most) in SHAPES.items():
        for count in (most // 4, most):
            with tempfile.TemporaryDirectory() as folder:
                source = Path(folder, "Big.java")
                body = "\n".join(statement.format(k=k + 200) for k in range(count))
                source.write_text(SOURCE.format(body=body))
                subprocess.run([f"{jdk}/bin/javac", source], check=True)
                milliseconds, megabytes, size = min(compile_once(folder) for _ in range(ROUNDS))
            print(f"{name:9} {size / 1000:3.0f} kB {milliseconds:5.0f} ms {megabytes:4.0f} MB")


if __name__ == "__main__":
    main()
