"""Times the three reverbs against their targets, and prints the figures as Markdown."""

import argparse
import json
from pathlib import Path
from statistics import median

import numpy as np
import soundfile

from bench_measure import Command, race, run
from bench_report import Row, hardware, print_report, progress, table, verdict

RATE_HZ = 48000
RUNS = 5
MAX_LOAD = {"reverb": 0.02, "plate": 0.5, "room": None}
MAX_READY_S = 1
MAX_SILENCE_RATIO = 1.1
# So short that a tail falls below the least normal float32 in the first quarter of the silence.
SHORT_DECAY = "decay=300ms"
ONE_CORE = ["--backend", "cpu", "--threads", "1"]


def load_row(warpfx: Command, effect: str, duration_s: float, runs: int) -> Row:
    command = [*warpfx, "bench", effect, *ONE_CORE, "--rate", str(RATE_HZ), "--block", "64",
               "--duration", f"{duration_s}s", "--json"]
    loads = [json.loads(run(command))["cpu_seconds_per_second"] for _ in range(runs)]
    load, most = median(loads), MAX_LOAD[effect]
    return [f"`{effect}`", f"{load:.1%} ({min(loads):.1%} to {max(loads):.1%})",
            verdict(f"at most {most:.0%}", load <= most) if most else ""]


def render(warpfx: Command, source: Path, *words: str) -> Command:
    return [*warpfx, "render", source, source.with_name("out.wav"), *words, "--tail", "none"]


def ready_row(warpfx: Command, folder: Path, runs: int) -> Row:
    soundfile.write(folder / "frame.wav", [[0.5, 0.5]], RATE_HZ, "FLOAT")
    command = render(warpfx, folder / "frame.wav", "room", "--backend", "cpu")
    times = race({"room": command}, folder / "out.wav", runs)["room"]
    wall_s = median(times.wall_s)
    return [f"{wall_s:.3f}", f"{median(times.cpu_s):.3f}",
            verdict(f"within {MAX_READY_S} s", wall_s <= MAX_READY_S)]


def write_inputs(folder: Path, duration_s: float) -> dict[str, Path]:
    noise = np.random.default_rng(0).uniform(-0.25, 0.25, (round(duration_s * RATE_HZ), 2))
    impulse = np.zeros_like(noise)
    impulse[0] = 0.5
    paths = {"noise": folder / "noise.wav", "silence": folder / "impulse.wav"}
    for path, signal in zip(paths.values(), [noise, impulse]):
        soundfile.write(path, signal, RATE_HZ, "FLOAT")
    return paths


def silence_row(warpfx: Command, effect: str, inputs: dict[str, Path], runs: int) -> Row:
    commands = {name: render(warpfx, path, effect, SHORT_DECAY, *ONE_CORE)
                for name, path in inputs.items()}
    times = race(commands, inputs["noise"].with_name("out.wav"), 3 * runs)
    # A shared machine varies by more than the margin, and its interference only ever adds.
    noise_s, silence_s = min(times["noise"].cpu_s), min(times["silence"].cpu_s)
    return [f"`{effect}`", f"{noise_s:.3f}", f"{silence_s:.3f}", f"{silence_s / noise_s:.2f}",
            verdict(f"at most {MAX_SILENCE_RATIO}", silence_s <= MAX_SILENCE_RATIO * noise_s)]


def report(program: Path, quick: bool, folder: Path) -> str:
    warpfx: Command = ["env", "WARPFX_SIMD=avx2", program]
    runs, noise_s, silence_s = (1, 0.1, 0.1) if quick else (RUNS, 5, 5)
    inputs = write_inputs(folder, silence_s)
    loads, silences = [], []
    for effect in MAX_LOAD:
        progress(f"{effect}: timing")
        loads.append(load_row(warpfx, effect, noise_s, runs))
        silences.append(silence_row(warpfx, effect, inputs, runs))
    return "\n\n".join([
        f"Measured on {hardware()}, in stereo at 48 kHz with `WARPFX_SIMD=avx2`: medians of "
        f"{runs} runs.\nEach reverb at its defaults, live on noise in blocks of 64 frames:",
        table(["Effect", "Share of one core (range)", "Target"], loads),
        "The default `room`, from the start of warpfx until it has rendered one frame:",
        table(["Wall s", "CPU s", "Target"], [ready_row(warpfx, folder, runs)]),
        f"CPU time to render {silence_s} s with `{SHORT_DECAY}`, where a tail would turn denormal; "
        f"the least of {3 * runs} runs:",
        table(["Effect", "Noise s", "Impulse, then silence s", "Ratio", "Target"], silences)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--warpfx", required=True, type=Path)
    parser.add_argument("--scratch", help="a folder with room for 30 MB")
    parser.add_argument("--quick", action="store_true", help="tiny jobs, to try the benchmark out")
    options = parser.parse_args()
    print_report(lambda folder: report(options.warpfx, options.quick, folder), options.scratch)


if __name__ == "__main__":
    main()
