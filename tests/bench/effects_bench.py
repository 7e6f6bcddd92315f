"""Times the three reverbs and measures their ringing, beside Dragonfly Hall. Prints Markdown."""

import argparse
import json
from pathlib import Path
from statistics import median

import numpy as np
import soundfile

from bench_measure import Command, race, run
from bench_report import Headline, Row, hardware, headlines, print_report, progress, table
from bench_ringing import PEER, PEER_WORDS, RATE_HZ, ringing_report

RUNS = 5
SEEDS = 12
EFFECTS = ["reverb", "plate", "room"]
# So short that a tail falls below the least normal float32 well before the silence ends.
SHORT_DECAY = "decay=300ms"
# Few modes turn denormal just as many do, and take less of the benchmark's time.
SILENCE_WORDS = {"plate": ["modes=2000"]}
ONE_CORE = ["--backend", "cpu", "--threads", "1"]


def live_loads(warpfx: Command, duration_s: float, runs: int) -> dict[str, list[float]]:
    """Shares of one core. The chains take turns, so that a slow spell falls on all alike."""
    chains = {PEER: PEER_WORDS} | {effect: [effect] for effect in EFFECTS}
    loads: dict[str, list[float]] = {name: [] for name in chains}
    for _ in range(runs):
        for name, words in chains.items():
            result = run([*warpfx, "bench", *words, *ONE_CORE, "--rate", str(RATE_HZ),
                          "--block", "64", "--duration", f"{duration_s}s", "--json"])
            loads[name].append(json.loads(result)["cpu_seconds_per_second"])
    return loads


def spread(loads: list[float]) -> str:
    return f"{median(loads):.2%} ({min(loads):.2%} to {max(loads):.2%})"


def load_row(name: str, loads: list[float]) -> Row:
    return [name if name == PEER else f"`{name}`", spread(loads)]


def render(warpfx: Command, source: Path, *words: str) -> Command:
    return [*warpfx, "render", source, source.with_name("out.wav"), *words, "--tail", "none"]


def ready_s(warpfx: Command, folder: Path, runs: int) -> float:
    soundfile.write(folder / "frame.wav", [[0.5, 0.5]], RATE_HZ, "FLOAT")
    command = render(warpfx, folder / "frame.wav", "room", "--backend", "cpu")
    return median(race({"room": command}, folder / "out.wav", runs)["room"].wall_s)


def fixed_plate_rows(warpfx: Command, folder: Path, duration_s: float, runs: int) -> list[Row]:
    """With a block size, the plate is played by its modes."""
    source = write_inputs(folder, duration_s)["noise"]
    plate = render(warpfx, source, "plate", *ONE_CORE)
    commands = {"As a convolution": plate, "Mode by mode": [*plate, "--block", "65536"]}
    times = race(commands, source.with_name("out.wav"), min(runs, 3))
    return [[name, f"{median(timed.cpu_s):.2f}", f"{median(timed.cpu_s) / duration_s:.2%}"]
            for name, timed in times.items()]


def write_inputs(folder: Path, duration_s: float) -> dict[str, Path]:
    noise = np.random.default_rng(0).uniform(-0.25, 0.25, (round(duration_s * RATE_HZ), 2))
    impulse = np.zeros_like(noise)
    impulse[0] = 0.5
    paths = {"noise": folder / "noise.wav", "silence": folder / "impulse.wav"}
    for path, signal in zip(paths.values(), [noise, impulse]):
        soundfile.write(path, signal, RATE_HZ, "FLOAT")
    return paths


def silence_row(warpfx: Command, effect: str, inputs: dict[str, Path], runs: int) -> Row:
    words = [effect, *SILENCE_WORDS.get(effect, [])]
    commands = {name: render(warpfx, path, *words, SHORT_DECAY, *ONE_CORE)
                for name, path in inputs.items()}
    times = race(commands, inputs["noise"].with_name("out.wav"), 3 * runs)
    # A shared machine varies by more than the margin, and its interference only ever adds.
    noise_s, silence_s = min(times["noise"].cpu_s), min(times["silence"].cpu_s)
    return [f"`{' '.join(words)}`", f"{noise_s:.3f}", f"{silence_s:.3f}",
            f"{silence_s / noise_s:.2f}"]


def report(program: Path, quick: bool, folder: Path) -> str:
    warpfx: Command = ["env", "WARPFX_SIMD=avx2", program]
    runs, seeds, duration_s = (1, 1, 0.1) if quick else (RUNS, SEEDS, 5)
    progress("reverbs: checking the responses")
    ringing = ringing_report(warpfx, seeds, folder)
    progress("reverbs: timing")
    loads = live_loads(warpfx, duration_s, runs)
    inputs = write_inputs(folder, duration_s)
    silences = [silence_row(warpfx, effect, inputs, runs) for effect in EFFECTS]
    render_s = duration_s if quick else 60
    return "\n\n".join([
        f"Measured on {hardware()}, in stereo at 48 kHz with `WARPFX_SIMD=avx2`: medians of "
        f"{runs} runs.\nEach reverb at its defaults, live on noise in blocks of 64 frames:",
        table(["Effect", "Share of one core (range)"], [load_row(*each) for each in loads.items()]),
        f"{PEER} is hosted as LV2, with the same decay. The default `room` is ready "
        f"{1000 * ready_s(warpfx, folder, runs):.0f} ms after warpfx starts.",
        ringing,
        f"The default `plate`, rendering {render_s} s with no automation:",
        table(["Played", "CPU s", "Share of one core"],
              fixed_plate_rows(warpfx, folder, render_s, runs)),
        f"CPU time to render {duration_s} s with `{SHORT_DECAY}`, where a tail would turn "
        f"denormal; the least of {3 * runs} runs:",
        table(["Effect", "Noise s", "Impulse, then silence s", "Ratio"], silences),
        headlines([Headline("Live, the default `reverb`: CPU time", PEER,
                            median(loads[PEER]) / median(loads["reverb"]))])])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--warpfx", required=True, type=Path)
    parser.add_argument("--scratch", help="a folder with room for 50 MB")
    parser.add_argument("--quick", action="store_true", help="tiny jobs, to try the benchmark out")
    options = parser.parse_args()
    print_report(lambda folder: report(options.warpfx, options.quick, folder), options.scratch)


if __name__ == "__main__":
    main()
