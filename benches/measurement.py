"""Subprocess execution, interleaved timing and Markdown tables."""

import re
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

# A child's peak memory starts from its parent's, and this process has DuckDB loaded.
# So a bare interpreter spawns each build and prints its wall time in milliseconds and its peak memory in bytes.
LAUNCHER = """
import os, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
unit = 1 if sys.platform == "darwin" else 1024
print("\\n", (time.perf_counter() - start) * 1000, usage.ru_maxrss * unit)
sys.exit(status != 0)
"""

T = TypeVar("T")


@dataclass(frozen=True)
class BuildResult:
    ms: float
    peak_bytes: int
    size_bytes: int


def run_command(
    *command: str | Path, cwd: Path | None = None, stdin: str = "", stdout: int = subprocess.PIPE
) -> subprocess.CompletedProcess[str]:
    """Runs `command`, and exits with its standard error if it fails."""
    result = subprocess.run(command, cwd=cwd, input=stdin, stdout=stdout, stderr=subprocess.PIPE, text=True)
    if result.returncode != 0:
        command_line = " ".join(str(argument) for argument in command if argument != LAUNCHER)
        sys.exit(f"exit status {result.returncode}: {command_line}\n{result.stderr}")
    return result


def extract_match(pattern: str, output: str) -> str:
    """Returns the first capture group of `pattern` in `output`."""
    match = re.search(pattern, output)
    if match is None:
        sys.exit(f"expected {pattern} in this output:\n{output[:1000]}")
    return match[1]


def measure_wall_ms(job: Callable[[], object]) -> float:
    start = time.perf_counter()
    job()
    return (time.perf_counter() - start) * 1000


def measure_build(output: Path, *command: str | Path) -> BuildResult:
    """Runs `command`, which writes the file or directory `output`."""
    result = run_command(sys.executable, "-S", "-c", LAUNCHER, *command, cwd=output.parent)
    ms, peak_bytes = result.stdout.split()[-2:]
    files = [path for path in (output, *output.rglob("*")) if path.is_file()]
    return BuildResult(float(ms), int(peak_bytes), sum(path.stat().st_size for path in files))


def run_interleaved(jobs: Mapping[str, Callable[[], T]], run_count: int) -> dict[str, list[T]]:
    """Runs `jobs` round-robin `run_count` times, after one warm-up round."""
    rounds = [{name: job() for name, job in jobs.items()} for _ in range(1 + run_count)]
    return {name: [results[name] for results in rounds[1:]] for name in jobs}


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """Prints a Markdown table whose first column is left-aligned and whose other columns are right-aligned."""
    lines = [header, *rows]
    name_width, *value_widths = (max(map(len, column)) for column in zip(*lines, strict=True))
    lines.insert(1, ["-" * name_width, *(":".rjust(width, "-") for width in value_widths)])
    for name, *cells in lines:
        print("|", " | ".join([name.ljust(name_width), *map(str.rjust, cells, value_widths)]), "|")
    print()
