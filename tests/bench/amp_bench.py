"""Times amp models live, beside one core's measured peak, and over a folder. Prints Markdown."""

import argparse
import json
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median

import numpy as np
import soundfile

from bench_jobs import RATE_HZ, BenchError, read_frames
from bench_measure import Command, race, run
from bench_report import Row, hardware, print_report, progress, simd_name, table

sys.path.append(str(Path(__file__).parents[1] / "cli"))
import amp_models  # noqa: E402

MODELS = {"a2-full": "A2 full", "a1-standard": "A1 standard", "a2-lite": "A2 lite"}
MAX_RESIDUAL_DB = -100
LIVE_COLUMNS = ["Model", "Multiply-adds a frame", "Kernels", "Residual dB", "Share of one core",
                "Share of peak (range)"]
FILE_COLUMNS = ["Model", "Folder: times real time", "One file: times real time"]


@dataclass(frozen=True)
class Method:
    runs: int
    live_s: float
    peak_ms: int
    files: int
    file_s: float


FULL = Method(runs=15, live_s=5, peak_ms=100, files=40, file_s=30)
QUICK = Method(runs=1, live_s=0.05, peak_ms=1, files=2, file_s=0.1)


def multiply_adds(arrays: Sequence[amp_models.Array]) -> int:
    """Those that reach the output: the last layer's update of u does not."""
    widths = [1, *(array.channels for array in arrays), 1]
    count = -arrays[-1].channels ** 2
    for array, inputs, outputs in zip(arrays, widths, widths[2:]):
        taps = sum(array.taps[i % len(array.taps)] + 1 for i in range(len(array.dilations)))
        count += array.channels * (inputs + taps * array.channels + len(array.dilations)
                                   + outputs * array.head_taps)
    return count


def write_noise(path: Path, seconds: float, seed: int) -> None:
    noise = np.random.default_rng(seed).uniform(-0.25, 0.25, round(seconds * RATE_HZ))
    soundfile.write(path, noise, RATE_HZ, "FLOAT")


def residual_db(warpfx: Command, model: Path) -> float:
    dry, wet = model.with_name("check.wav"), model.with_name("checked.wav")
    write_noise(dry, 0.2, 0)
    outputs = []
    for options in ["--backend", "reference"], ["--backend", "cpu", "--block", "64"]:
        run([*warpfx, "render", dry, wet, "amp", f"model={model}", "--tail", "none", *options])
        outputs.append(read_frames(wet))
    want, got = outputs
    level_db = float(20 * np.log10(np.linalg.norm(got - want) / np.linalg.norm(want)))
    if not level_db <= MAX_RESIDUAL_DB:  # NaN fails too
        raise BenchError(f"{model.stem} is {level_db:.1f} dB from the float64 reference; the limit "
                         f"is {MAX_RESIDUAL_DB} dB")
    return level_db


def live_row(build: Path, simd: str, model: Path, method: Method) -> Row:
    """The peak is measured before each run, so that a slow spell falls on both alike."""
    held: Command = ["env", f"WARPFX_SIMD={simd}"]
    count = multiply_adds(amp_models.WAVENETS[model.stem])
    level_db = residual_db([*held, build / "warpfx"], model)
    peaks, loads = [], []
    for _ in range(method.runs):
        fma = json.loads(run([*held, build / "tests/bench/peaks", str(method.peak_ms), "fma"]))
        peaks.append(fma["flops"] / fma["call_s"])
        loads.append(json.loads(run([
            *held, build / "warpfx", "bench", "amp", f"model={model}", "--backend", "cpu",
            "--threads", "1", "--channels", "1", "--rate", str(RATE_HZ), "--block", "64",
            "--duration", f"{method.live_s}s", "--json"]))["cpu_seconds_per_second"])
    flops = 2 * count * RATE_HZ
    shares = [flops / load / peak for load, peak in zip(loads, peaks)]
    return [MODELS[model.stem], f"{count:,}", f"`{fma['simd']}`", f"{level_db:.1f}",
            f"{median(loads):.2%}",
            f"{median(shares):.0%} ({min(shares):.0%} to {max(shares):.0%})"]


def file_row(warpfx: Path, model: Path, method: Method) -> Row:
    folder = model.parent
    words = ["amp", f"model={model}", "--backend", "cpu", "--quiet"]
    jobs: dict[Path, Command] = {
        folder / "wet": [warpfx, "batch", "--out-dir", folder / "wet", folder / "dry", *words],
        folder / "wet.wav": [warpfx, "render", folder / "long.wav", folder / "wet.wav", *words]}
    walls_s = [median(race({"": command}, output, min(method.runs, 3))[""].wall_s)
               for output, command in jobs.items()]
    return [MODELS[model.stem],
            *(f"{method.files * method.file_s / wall_s:,.0f}" for wall_s in walls_s)]


def report(build: Path, method: Method, folder: Path) -> str:
    models = [folder / f"{shape}.nam" for shape in MODELS]
    for model in models:
        amp_models.write(model, amp_models.make(model.stem))
    progress("amp: checking and timing live")
    levels = ["avx2", "avx512"] if simd_name() == "AVX-512" else ["avx2"]
    live = [live_row(build, simd, model, method) for simd in levels for model in models]

    progress("amp: timing files")
    (folder / "dry").mkdir()
    for index in range(method.files):
        write_noise(folder / f"dry/{index}.wav", method.file_s, index)
    write_noise(folder / "long.wav", method.files * method.file_s, 0)
    return "\n\n".join([
        f"Measured on {hardware()}. The models have the usual shapes, and random weights.\n"
        f"Live, in mono at 48 kHz and 64 frames on one core: medians of {method.runs} runs, each "
        "beside the peak of a loop of multiply-adds.\nActivations and the last layer's unused "
        "update are not counted as work. The residual is against `reference`.",
        table(LIVE_COLUMNS, live),
        f"`batch` on {method.files} mono files of {method.file_s:g} s, and `render` on one as long "
        "as all of them, with all cores:",
        table(FILE_COLUMNS, [file_row(build / "warpfx", model, method) for model in models])])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", required=True, type=Path, help="a build of warpfx and peaks")
    parser.add_argument("--scratch", help="a folder with room for 1 GB")
    parser.add_argument("--quick", action="store_true", help="tiny jobs, to try the benchmark out")
    options = parser.parse_args()
    method = QUICK if options.quick else FULL
    print_report(lambda folder: report(options.build, method, folder), options.scratch)


if __name__ == "__main__":
    main()
