"""Times --loudness beside ffmpeg's two-pass loudnorm, and prints the figures as Markdown."""

import sys
from collections.abc import Mapping
from pathlib import Path
from statistics import median

import soundfile

from bench_jobs import RATE_HZ, BenchError
from bench_measure import Command, peak_memory_mib, race, run
from bench_report import Headline, Row, hardware, headlines, print_report, progress, table
from offline_bench import read_options, time_cells

sys.path.append(str(Path(__file__).parents[1] / "cli"))
import delivery  # noqa: E402

LUFS, CEILING_DB = -16, -1
SECONDS, RUNS = 120, 3
# loudnorm limits by riding the gain, and then lands less near.
OWN_TOLERANCE_LU, PEER_TOLERANCE_LU = 0.2, 2
PODCAST = "`--preset podcast`"
COLUMNS = ["Tool", "Wall s (range)", "CPU s", "LUFS", "True peak dB", "Times as fast as loudnorm"]

# As loudnorm's author gives it, with the rate that the filter would otherwise leave at 192 kHz.
TWO_PASSES = rf'''set -e
filter=loudnorm=I={LUFS}:TP={CEILING_DB}:LRA=20
found=$("$0" -nostdin -i "$1" -af $filter:print_format=json -f null - 2>&1 |
    sed -nE 's/.*"input_(i|tp|lra|thresh)" : "(.*)".*/:measured_\1=\2/p
             s/.*"target_offset" : "(.*)".*/:offset=\1/p' | tr -d '\n')
test "$found"
exec "$0" -nostdin -v error -i "$1" -af $filter$found:linear=true -ar {RATE_HZ} "$2"'''


def own_command(warpfx: str, source: Path, output: Path, *words: str) -> Command:
    return [warpfx, "render", source, output, *words, "--loudness", f"{LUFS}LUFS", "--quiet"]


def checked_levels(name: str, command: Command, output: Path, ffmpeg: str,
                   is_own: bool) -> tuple[float, float]:
    output.unlink(missing_ok=True)
    run(command)
    lufs, peak_db = delivery.meter(output, ffmpeg)
    if (abs(lufs - LUFS) > (OWN_TOLERANCE_LU if is_own else PEER_TOLERANCE_LU)
            or (is_own and peak_db >= CEILING_DB)):
        raise BenchError(f"{name} gave {lufs:.2f} LUFS with a true peak of {peak_db:.2f} dB")
    return lufs, peak_db


def speed_rows(own: Mapping[str, Command], source: Path, output: Path, ffmpeg: str,
               runs: int) -> tuple[str, list[Row], dict[str, float]]:
    """The peer's name, a row for each command and for the peer, and the ratios."""
    peer = " ".join(run([ffmpeg, "-version"]).split()[:3:2])
    commands: dict[str, Command] = {**own, peer: ["sh", "-c", TWO_PASSES, ffmpeg, source, output]}
    progress("loudness: checking the outputs")
    levels = {name: checked_levels(name, command, output, ffmpeg, name in own)
              for name, command in commands.items()}
    progress("loudness: timing")
    times = race(commands, output, runs)
    ratios = {name: median(times[peer].wall_s) / median(times[name].wall_s) for name in commands}
    return peer, [[name, *time_cells(times[name]), *(f"{level:.2f}" for level in levels[name]),
                   f"{ratios[name]:.1f}"] for name in commands], ratios


def report(warpfx: str, ffmpeg: str, seconds: float, runs: int, folder: Path) -> str:
    source, output = folder / "speech.wav", folder / "out.wav"
    soundfile.write(source, delivery.speech(seconds, RATE_HZ, 2), RATE_HZ, "PCM_16")
    own = {f"warpfx, {PODCAST}": own_command(warpfx, source, output, "--preset", "podcast"),
           "warpfx, no chain": own_command(warpfx, source, output)}
    with_preset = next(iter(own))
    peer, rows, ratios = speed_rows(own, source, output, ffmpeg, runs)
    return "\n\n".join([
        f"Measured on {hardware()}: medians of {runs} runs.\n{seconds:g} s of synthetic speech, "
        f"16-bit stereo WAV at 48 kHz, to {LUFS} LUFS under {CEILING_DB} dBTP. ffmpeg runs the two "
        "passes of `loudnorm`, and no other filter. The levels are by its `ebur128`.",
        table(COLUMNS, rows),
        f"With the preset, warpfx peaks at {peak_memory_mib(own[with_preset], output):.0f} MiB.",
        headlines([Headline(f"{PODCAST} to a loudness", f"{peer} loudnorm", ratios[with_preset])])])


def main() -> None:
    options = read_options(__doc__)
    seconds, runs = (4, 1) if options.quick else (SECONDS, RUNS)
    print_report(lambda folder: report(options.warpfx, options.ffmpeg or "ffmpeg", seconds, runs,
                                       folder), options.scratch)


if __name__ == "__main__":
    main()
