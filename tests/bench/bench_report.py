"""What the benchmarks print, and how they end."""

import os
import platform
import re
import signal
import sys
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

from bench_jobs import BenchError

Row = list[str]


def progress(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def verdict(target: str, met: bool) -> str:
    return f"{target}: {'met' if met else '**MISSED**'}"


def table(columns: Row, rows: Sequence[Row]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in [columns, ["---"] * len(columns), *rows])


def hardware() -> str:
    cpu = Path("/proc/cpuinfo").read_text()
    model = re.search(r"^model name\s*: (.*)", cpu, re.MULTILINE)
    simd = [f" with {name}" for flag, name in [("avx512bw", "AVX-512"), ("avx2", "AVX2")]
            if flag in cpu.split()]
    return (f"{len(os.sched_getaffinity(0))} cores of {model[1] if model else platform.machine()}"
            f"{''.join(simd[:1])}, {platform.freedesktop_os_release()['PRETTY_NAME']}")


def print_report(measure: Callable[[Path], str], scratch: str | None) -> None:
    """Gives the benchmark a folder of its own, which is removed however it ends."""
    signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(128 + number))
    try:
        with tempfile.TemporaryDirectory(prefix="bench-", dir=scratch) as folder:
            print(measure(Path(folder)), end="\n\n")
    except BenchError as error:
        sys.exit(f"bench: {error}")
