"""Wall time, CPU time and peak memory of a command that writes one file or folder."""

import os
import random
import resource
import shutil
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median
from typing import TypeVar

from bench_jobs import BenchError

Command = list[str | Path]
Rival = TypeVar("Rival")


@dataclass
class Times:
    wall_s: list[float] = field(default_factory=list)
    cpu_s: list[float] = field(default_factory=list)


def run(command: Command) -> str:
    """Returns what the command printed."""
    try:
        done = subprocess.run(command, capture_output=True, text=True, errors="replace")
    except OSError as error:
        raise BenchError(f"cannot run {command[0]}: {error.strerror}") from error
    if done.returncode:
        raise BenchError(f"{' '.join(map(str, command))} failed: {done.stderr.strip()}")
    return done.stdout


def remove(output: Path) -> None:
    if output.is_dir():
        shutil.rmtree(output)
    else:
        output.unlink(missing_ok=True)


def children_cpu_s() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def race(commands: Mapping[str, Command], output: Path, runs: int) -> dict[str, Times]:
    """The commands take turns, so that a slow spell of the machine falls on all alike. Their order
    varies, because each leaves the caches and the free memory to the next."""
    times = {name: Times() for name in commands}
    for seed in range(runs):
        for name, command in random.Random(seed).sample(list(commands.items()), len(commands)):
            remove(output)
            cpu_start_s, start_s = children_cpu_s(), time.perf_counter()
            run(command)
            times[name].wall_s.append(time.perf_counter() - start_s)
            times[name].cpu_s.append(children_cpu_s() - cpu_start_s)
    return times


def cheapest(rivals: Sequence[Rival],
             costs: Callable[[Sequence[Rival], int], Mapping[Rival, list[float]]]) -> Rival:
    """One run of each, then three of the best three."""
    for runs, kept in (1, 3), (3, 1):
        if len(rivals) > kept:
            measured = costs(rivals, runs)
            rivals = sorted(rivals, key=lambda rival: median(measured[rival]))[:kept]
    return rivals[0]


def fastest(commands: Mapping[str, Command], output: Path) -> str:
    def wall_s(names: Sequence[str], runs: int) -> dict[str, list[float]]:
        times = race({name: commands[name] for name in names}, output, runs)
        return {name: times[name].wall_s for name in names}

    return cheapest(list(commands), wall_s)


def resident_mib(pid: int) -> float:
    pages = int(Path(f"/proc/{pid}/statm").read_text().split()[1])
    return pages * os.sysconf("SC_PAGE_SIZE") / 2**20


def peak_memory_mib(command: Command, output: Path) -> float:
    # A child's ru_maxrss starts at its parent's size, so the parent must be small: GNU time.
    remove(output)
    report = output.with_suffix(".kib")
    run(["/usr/bin/time", "--format=%M", f"--output={report}", *command])
    return int(report.read_text()) / 1024
