"""Times warpfx beside zita-convolver in 64-frame blocks, and prints the figures as Markdown."""

import argparse
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from statistics import median

import numpy as np

from bench_jobs import LIVE_JOBS, Files, Job, check_output, make_files
from bench_measure import cheapest, peak_memory_mib, run
from bench_report import Row, hardware, print_report, progress, table, verdict

RUNS = 5
MAX_CPU_RATIO = 0.7
MAX_GROWTH_MIB = 1
ZITA_SETTINGS = [" ".join(filter(None, words)) for words in product(
    ["2048", "4096", "8192"], ["", "OPT_VECTOR_MODE"], ["", "OPT_FFTW_MEASURE"])]
LIGHT_CHAIN = ["--backend", "cpu", "--channels", "1", "--ir-length", "500ms"]
CPU_COLUMNS = ["Job", "Program", "Settings", "Residual dB", "CPU s per s (range)",
               "Over zita's", "Target"]
PACED_COLUMNS = ["Job", "Program", "Real-time priority", "99.9% µs", "Worst µs", "Late blocks"]
MEMORY_COLUMNS = ["Simulated s", "Peak MiB", "Target"]


@dataclass(frozen=True)
class Trial:
    cpu_s: float
    audio_s: float
    real_time: bool
    late_blocks: int
    callback_ns: list[int]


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

    def residual_db(self, job: Job, files: Files) -> float:
        files.output.unlink(missing_ok=True)
        self.play("render", files)
        return check_output(job, files, self.name)


def loads(convolvers: Sequence[Convolver], files: Files, runs: int) -> dict[Convolver, list[float]]:
    """They take turns, so that a slow spell of the machine falls on all alike."""
    rounds = [[convolver.load(files) for convolver in convolvers] for _ in range(runs)]
    return dict(zip(convolvers, map(list, zip(*rounds))))


def ratio_cells(ratio: float) -> Row:
    return [f"{ratio:.2f}", verdict(f"at most {MAX_CPU_RATIO}", ratio <= MAX_CPU_RATIO)]


def cpu_rows(job: Job, files: Files, ours: Convolver, zita: Convolver, runs: int) -> list[Row]:
    """Neither is timed until both outputs have passed the check."""
    residuals = {convolver: convolver.residual_db(job, files) for convolver in (ours, zita)}
    timed = loads([ours, zita], files, runs)
    ratio = median(timed[ours]) / median(timed[zita])
    return [[str(job), convolver.name, convolver.settings, f"{residuals[convolver]:.1f}",
             f"{median(load):.4f} ({min(load):.4f}-{max(load):.4f})",
             *(ratio_cells(ratio) if convolver == ours else ["", ""])]
            for convolver, load in timed.items()]


def paced_cells(trial: Trial) -> Row:
    callback_us = np.array(trial.callback_ns) / 1000
    return ["yes" if trial.real_time else "no", f"{np.quantile(callback_us, 0.999):.0f}",
            f"{callback_us.max():.0f}", str(trial.late_blocks)]


def soak_mib(warpfx: Path, duration_s: int, folder: Path) -> float:
    progress(f"measuring memory over {duration_s} s of sound")
    return peak_memory_mib([warpfx, "bench", *LIGHT_CHAIN, "--duration", f"{duration_s}s"],
                           folder / "soak")


def memory_rows(peaks_mib: Mapping[int, float]) -> list[Row]:
    (short_s, short_mib), (long_s, long_mib) = peaks_mib.items()
    return [[str(short_s), f"{short_mib:.1f}", ""],
            [str(long_s), f"{long_mib:.1f}",
             verdict(f"at most {MAX_GROWTH_MIB} more", long_mib - short_mib <= MAX_GROWTH_MIB)]]


def report(build: Path, quick: bool, folder: Path) -> str:
    jobs = [job.scaled(0.01, 0.02) for job in LIVE_JOBS] if quick else LIVE_JOBS
    runs = 1 if quick else RUNS
    ours = Convolver(run([build / "warpfx", "--version"]).strip(),
                     build / "tests/bench/live_warpfx")
    zitas = [Convolver("zita-convolver", build / "tests/bench/live_zita", settings)
             for settings in ZITA_SETTINGS[:1 if quick else None]]
    cpu: list[Row] = []
    paced: list[Row] = []
    for job in jobs:
        files = make_files(job, folder)
        progress(f"{job}: tuning zita-convolver")
        zita = cheapest(zitas, lambda rivals, runs: loads(rivals, files, runs))
        progress(f"{job}: checking and timing")
        cpu += cpu_rows(job, files, ours, zita, runs)
        paced += [[str(job), convolver.name, *paced_cells(convolver.play("paced", files))]
                  for convolver in (ours, zita)]
    peaks_mib = {duration_s: soak_mib(build / "warpfx", duration_s, folder)
                 for duration_s in ((1, 2) if quick else (60, 36000))}

    return "\n\n".join([
        f"Measured on {hardware()}, at 48 kHz in blocks of 64 frames with no added latency.\n"
        f"CPU time is that of all threads, flat out, set-up excluded: medians of {runs} "
        "interleaved runs.\nzita-convolver has the cheapest of the longest partitions and options "
        "tried.\nThe residual is the worst channel's, against scipy's float64 convolution.",
        table(CPU_COLUMNS, cpu),
        "Callback times in one run at a sound card's pace, where a block lasts 1333 µs.\n"
        "A block is late if a worker had not finished its share:",
        table(PACED_COLUMNS, paced),
        f"Peak resident memory of `warpfx bench {' '.join(LIGHT_CHAIN)}`:",
        table(MEMORY_COLUMNS, memory_rows(peaks_mib))])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", required=True, type=Path,
                        help="a build of warpfx, live_warpfx and live_zita")
    parser.add_argument("--scratch", help="a folder with room for 200 MB")
    parser.add_argument("--quick", action="store_true", help="tiny jobs, to try the benchmark out")
    options = parser.parse_args()
    print_report(lambda folder: report(options.build, options.quick, folder), options.scratch)


if __name__ == "__main__":
    main()
