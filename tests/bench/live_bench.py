"""Times warpfx beside zita-convolver in 64-frame blocks, and prints the figures as Markdown."""

import argparse
import json
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import median
from typing import TypeVar

import numpy as np
import soundfile

from bench_jobs import RATE_HZ, Files, Job, Reference, make_files, read_frames
from bench_measure import cheapest, run
from bench_report import Headline, Row, hardware, headlines, print_report, progress, spread, table

JOBS = [
    Job("C", channels=2, input_s=30, ir_s=3),
    Job("D", channels=16, input_s=20, ir_s=10),
]
CPU_COLUMNS = ["Job", "Program", "Settings", "Residual dB", "CPU s per s (range)"]
PACED_COLUMNS = ["Job", "Program", "Real-time priority", "99.9% µs (range)", "Worst µs",
                 "Late blocks"]

Figure = TypeVar("Figure")


@dataclass(frozen=True)
class Method:
    flat_runs: int
    paced_runs: int
    paced_s: float
    zita_settings: Sequence[str]


FULL = Method(flat_runs=5, paced_runs=15, paced_s=5, zita_settings=[
    f"{longest} OPT_VECTOR_MODE OPT_FFTW_MEASURE" for longest in (2048, 4096, 8192)])
QUICK = Method(flat_runs=1, paced_runs=1, paced_s=0.05, zita_settings=["2048"])


@dataclass(frozen=True)
class Trial:
    cpu_s: float
    audio_s: float
    real_time: bool
    late_blocks: int
    callback_ns: list[int]

    @property
    def slow_callback_us(self) -> float:
        return float(np.quantile(self.callback_ns, 0.999)) / 1000


@dataclass(frozen=True)
class Convolver:
    """A program built on live_harness.c."""

    name: str
    program: Path
    settings: str = ""

    def play(self, mode: str, files: Files) -> Trial:
        return Trial(**json.loads(run([self.program, mode, files.input, files.ir, files.output,
                                       *self.settings.split()])))

    def load(self, files: Files) -> float:
        """CPU seconds per second of sound."""
        trial = self.play("flat", files)
        return trial.cpu_s / trial.audio_s

    def residual_db(self, reference: Reference) -> float:
        reference.files.output.unlink(missing_ok=True)
        self.play("render", reference.files)
        return reference.check(self.name)


def take_turns(convolvers: Sequence[Convolver], measure: Callable[[Convolver], Figure],
               runs: int) -> dict[Convolver, list[Figure]]:
    """So that a slow spell of the machine falls on all alike."""
    rounds = [[measure(convolver) for convolver in convolvers] for _ in range(runs)]
    return dict(zip(convolvers, map(list, zip(*rounds))))


def loads(convolvers: Sequence[Convolver], files: Files, runs: int) -> dict[Convolver, list[float]]:
    return take_turns(convolvers, lambda convolver: convolver.load(files), runs)


def title(job: Job) -> str:
    return f"Live, {job.channels} channels, {job.ir_s:g} s IR"


def cpu_rows(job: Job, files: Files, ours: Convolver, zita: Convolver,
             runs: int) -> tuple[list[Row], Headline]:
    """Neither is timed until both outputs have passed the check."""
    reference = Reference(job, files)
    residuals = {convolver: convolver.residual_db(reference) for convolver in (ours, zita)}
    timed = loads([ours, zita], files, runs)
    return ([[str(job), convolver.name, convolver.settings, f"{residuals[convolver]:.1f}",
              spread(load, 4)] for convolver, load in timed.items()],
            Headline(f"{title(job)}: CPU time", zita.name,
                     median(timed[zita]) / median(timed[ours])))


def paced_rows(job: Job, trials: Mapping[Convolver, list[Trial]]) -> tuple[list[Row], Headline]:
    """The first convolver is warpfx."""
    ours, zita = trials
    slow_us = {convolver: [trial.slow_callback_us for trial in runs]
               for convolver, runs in trials.items()}
    return ([[job.name, convolver.name, "yes" if all(trial.real_time for trial in runs) else "no",
              spread(slow_us[convolver], 0),
              f"{max(max(trial.callback_ns) for trial in runs) / 1000:.0f}",
              str(sum(trial.late_blocks for trial in runs))] for convolver, runs in trials.items()],
            Headline(f"{title(job)}: 99.9% callback", zita.name,
                     median(slow_us[zita]) / median(slow_us[ours])))


def play_paced(convolvers: Sequence[Convolver], files: Files,
               method: Method) -> dict[Convolver, list[Trial]]:
    brief = replace(files, input=files.input.with_name("paced.wav"))
    frames = read_frames(files.input)[:round(method.paced_s * RATE_HZ)]
    soundfile.write(brief.input, frames, RATE_HZ, "FLOAT")
    os.sync()  # or the files would be written back among the callbacks
    return take_turns(convolvers, lambda convolver: convolver.play("paced", brief),
                      method.paced_runs)


def report(build: Path, jobs: Sequence[Job], method: Method, folder: Path) -> str:
    ours = Convolver(run([build / "warpfx", "--version"]).strip(),
                     build / "tests/bench/live_warpfx")
    zitas = [Convolver("zita-convolver", build / "tests/bench/live_zita", settings)
             for settings in method.zita_settings]
    cpu: list[Row] = []
    paced: list[Row] = []
    judged: list[Headline] = []
    for job in jobs:
        files = make_files(job, folder)
        progress(f"{job}: tuning zita-convolver")
        zita = cheapest(zitas, lambda rivals, runs: loads(rivals, files, runs))
        progress(f"{job}: checking and timing")
        flat_out, cpu_time = cpu_rows(job, files, ours, zita, method.flat_runs)
        at_pace, callback_time = paced_rows(job, play_paced([ours, zita], files, method))
        cpu += flat_out
        paced += at_pace
        judged += [cpu_time, callback_time]

    return "\n\n".join([
        f"Measured on {hardware()}, at 48 kHz in blocks of 64 frames with no added latency.\n"
        "warpfx is held to AVX2. CPU time is that of all threads, flat out, set-up excluded: "
        f"medians of {method.flat_runs} interleaved runs.",
        table(CPU_COLUMNS, cpu),
        f"Callback times in {method.paced_runs} interleaved runs of {method.paced_s:g} s at a "
        "sound card's pace, where a block lasts 1,333 µs.\nThe percentile is the median run's. "
        "A block is late if a worker had not finished its share:",
        table(PACED_COLUMNS, paced),
        headlines(judged)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", required=True, type=Path,
                        help="a build of warpfx, live_warpfx and live_zita")
    parser.add_argument("--job", choices=[job.name for job in JOBS], help="only this job's speed")
    parser.add_argument("--scratch", help="a folder with room for 200 MB")
    parser.add_argument("--quick", action="store_true", help="tiny jobs, to try the benchmark out")
    options = parser.parse_args()
    jobs = [job.scaled(0.01, 0.02) if options.quick else job
            for job in JOBS if options.job in (None, job.name)]
    method = QUICK if options.quick else FULL
    print_report(lambda folder: report(options.build, jobs, method, folder), options.scratch)


if __name__ == "__main__":
    main()
