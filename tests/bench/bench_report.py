"""What the benchmarks print, and how they end."""

import json
import os
import platform
import re
import signal
import sys
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from statistics import median

from bench_jobs import BenchError

Row = list[str]


@dataclass(frozen=True)
class Headline:
    """A bar of the page's chart. The ratio is the peer's cost over warpfx's."""

    job: str
    peer: str
    ratio: float


def headlines(rows: Sequence[Headline]) -> str:
    """For a part to put in its report. As comments, they stay on the page when others run."""
    return "\n".join(f"<!-- headline {json.dumps(asdict(row), ensure_ascii=False)} -->"
                     for row in rows)


def read_headlines(text: str) -> list[Headline]:
    return [Headline(**json.loads(row))
            for row in re.findall(r"^<!-- headline (.*) -->$", text, re.MULTILINE)]


def progress(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def spread(values: Sequence[float], digits: int) -> str:
    return f"{median(values):.{digits}f} ({min(values):.{digits}f}-{max(values):.{digits}f})"


def table(columns: Row, rows: Sequence[Row]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in [columns, ["---"] * len(columns), *rows])


def simd_name() -> str | None:
    flags = Path("/proc/cpuinfo").read_text().split()
    return "AVX-512" if "avx512bw" in flags else "AVX2" if "avx2" in flags else None


def hardware() -> str:
    model = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    simd = f" with {simd_name()}" if simd_name() else ""
    return (f"{len(os.sched_getaffinity(0))} cores of {model[1] if model else platform.machine()}"
            f"{simd}, {platform.freedesktop_os_release()['PRETTY_NAME']}")


def print_report(measure: Callable[[Path], str], scratch: str | None) -> None:
    """Gives the benchmark a folder of its own, which is removed however it ends."""
    signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(128 + number))
    try:
        with tempfile.TemporaryDirectory(prefix="bench-", dir=scratch) as folder:
            print(measure(Path(folder)), end="\n\n")
    except BenchError as error:
        sys.exit(f"bench: {error}")
