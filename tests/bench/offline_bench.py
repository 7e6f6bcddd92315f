"""Times warpfx beside its peers, file to file, and prints the figures as Markdown."""

import argparse
import os
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import median

import soundfile

import bench_tools
from bench_jobs import (RATE_HZ, BenchError, Files, Job, Reference, check_shape, make_files,
                        read_frames)
from bench_measure import Command, Times, fastest, peak_memory_mib, race, run
from bench_report import (Headline, Row, hardware, headlines, print_report, progress, simd_name,
                          table)
from bench_tools import Tool

RUNS = 5
CLOSE_RUNS = 21  # of a job whose times vary widely
BRIEF_RUNS = 41  # of a job that is over in milliseconds
LONGER = 10
PEERS = {"sox": bench_tools.sox, "fconvolver": bench_tools.fconvolver,
         "BruteFIR": bench_tools.brutefir}
SPEED_COLUMNS = ["Job", "Program", "Settings", "Wall s (range)", "CPU s", "Residual dB",
                 "Time over warpfx's"]
MEMORY_COLUMNS = ["Job", "Peak MiB", f"With input {LONGER} times as long"]


@dataclass(frozen=True)
class Comparison:
    """Of `own` with the fastest of `rivals`. All are keys of tools."""

    title: str
    rivals: tuple[str, ...]
    own: str = "warpfx"


@dataclass(frozen=True)
class Contest:
    job: Job
    comparisons: Sequence[Comparison]
    measures_memory: bool = False
    runs: int = RUNS


def held_to_avx2(name: str) -> Comparison:
    return Comparison(f"Offline {name}, held to AVX2", ("ffmpeg on AVX2",), "warpfx on AVX2")


def short_ir(taps: int) -> Contest:
    return Contest(Job(f"taps{taps}", 2, 300, taps / RATE_HZ, "shared", "PCM_24"),
                   [Comparison(f"Offline, {taps:,} taps, 24-bit", ("ffmpeg", "sox"))])


CONTESTS = [
    Contest(Job("A", channels=2, input_s=300, ir_s=3),
            [Comparison("Offline A: stereo, 3 s IR", ("ffmpeg",)), held_to_avx2("A")],
            measures_memory=True),
    Contest(Job("B", channels=16, input_s=60, ir_s=10),
            [Comparison("Offline B: 16 channels, 10 s IR", ("ffmpeg",)), held_to_avx2("B"),
             Comparison("Offline B, two threads", ("one thread",), "two threads")],
            measures_memory=True, runs=CLOSE_RUNS),
    short_ir(512),
    short_ir(7520),
    Contest(Job("matrix", channels=8, input_s=30, ir_s=2, layout="matrix"),
            [Comparison("Offline, 8 × 8 matrix of 2 s IRs", ("fconvolver", "BruteFIR"))]),
    Contest(Job("short", channels=2, input_s=2, ir_s=1, layout="shared"),
            [Comparison("A 2 s file, 1 s IR, whole process", ("sox",))], runs=BRIEF_RUNS),
]


@dataclass(frozen=True)
class Result:
    settings: str
    residual_db: float | None
    times: Times

    @property
    def wall_s(self) -> float:
        return median(self.times.wall_s)


def make_tools(warpfx: str, ffmpeg: str | None, without: Sequence[str]) -> dict[str, Tool]:
    """With no AVX-512 to hold back, two keys have one tool, which runs once."""
    wide = simd_name() == "AVX-512"
    tools = {"warpfx": bench_tools.warpfx(warpfx),
             "one thread": bench_tools.warpfx(warpfx, ["--threads", "1"]),
             "two threads": bench_tools.warpfx(warpfx, ["--threads", "2"]),
             **{name: make() for name, make in PEERS.items() if name not in without}}
    tools["warpfx on AVX2"] = bench_tools.warpfx(warpfx, avx2=True) if wide else tools["warpfx"]
    if "ffmpeg" not in without:
        if not ffmpeg:
            raise BenchError("name ffmpeg 9 with --ffmpeg, or leave it out with --without ffmpeg")
        tools["ffmpeg"] = bench_tools.ffmpeg(ffmpeg)
        tools["ffmpeg on AVX2"] = bench_tools.ffmpeg(ffmpeg, avx2=True) if wide else tools["ffmpeg"]
    return tools


def residual_db(tool: Tool, command: Command, reference: Reference) -> float:
    output = reference.files.output
    output.unlink(missing_ok=True)
    run(command)
    if not tool.writes_header:
        frames, _ = soundfile.read(output, dtype="float32", format="RAW", subtype="FLOAT",
                                   samplerate=RATE_HZ, channels=reference.job.channels)
        soundfile.write(output, frames, RATE_HZ, "FLOAT")
    return reference.check(tool.name)


def compete(job: Job, files: Files, tools: Sequence[Tool], runs: int) -> dict[Tool, Result]:
    """No time counts until every output has passed the check."""
    reference = Reference(job, files)
    chosen: dict[str, Command] = {}
    checked = {}
    for tool in tools:
        progress(f"{job}: tuning and checking {tool.name}")
        commands = tool.commands(job, files)
        os.sync()  # or the inputs would be written back during the timing
        settings = fastest(commands, files.output)
        command = chosen[f"{tool.name} {settings}"] = commands[settings]
        checked[tool] = settings, residual_db(tool, command, reference) if tool.convolves else None
    progress(f"{job}: timing")
    times = race(chosen, files.output, runs).values()
    return {tool: Result(*checked[tool], timed) for tool, timed in zip(tools, times)}


def judge(comparison: Comparison, tools: Mapping[str, Tool],
          results: Mapping[Tool, Result]) -> Headline:
    key = min(comparison.rivals, key=lambda key: results[tools[key]].wall_s)
    rival, own = tools[key], tools[comparison.own]
    repeats = comparison.own != "warpfx" and own == tools["warpfx"]
    return Headline(comparison.title + (" (same run)" if repeats else ""),
                    key if rival.name == own.name else rival.name,
                    results[rival].wall_s / results[own].wall_s)


def time_cells(times: Times) -> Row:
    wall_s = times.wall_s
    return [f"{median(wall_s):#.3g} ({min(wall_s):#.3g}-{max(wall_s):#.3g})",
            f"{median(times.cpu_s):#.3g}"]


def speed_rows(job: Job, results: Mapping[Tool, Result]) -> list[Row]:
    """The first result is warpfx's."""
    own_s = next(iter(results.values())).wall_s
    rows: list[Row] = []
    for tool, result in results.items():
        wall, cpu = time_cells(result.times)
        rows.append(["" if rows else str(job), tool.name, f"`{result.settings}`", wall,
                     cpu if tool.awaits_workers else "",
                     f"{result.residual_db:.1f}" if tool.convolves else "",
                     f"{result.wall_s / own_s:.2f}"])
    return rows


def memory_row(job: Job, files: Files, warpfx: str) -> Row:
    """Leaves the input lengthened."""
    progress(f"{job}: measuring memory")
    command = bench_tools.render_command(warpfx, job, files) + ["--threads", "2"]
    peaks_mib = [peak_memory_mib(command, files.output)]
    frames = read_frames(files.input)
    with soundfile.SoundFile(files.input, "w", RATE_HZ, job.channels, job.subtype) as sound:
        for _ in range(LONGER):
            sound.write(frames)
    peaks_mib.append(peak_memory_mib(command, files.output))
    check_shape(job.scaled(LONGER), files, "warpfx")
    return [str(job), *(f"{mib:.1f}" for mib in peaks_mib)]


def method(unjudged: Sequence[str]) -> str:
    lines = [
        f"Measured on {hardware()}.",
        "Files are 48 kHz WAV in the page cache, and float32 unless marked.",
        f"Times are medians of {RUNS} interleaved runs ({CLOSE_RUNS} for B, {BRIEF_RUNS} for "
        "`short`)."]
    if simd_name() != "AVX-512":
        lines.append("This processor has no AVX-512, so holding the programs to AVX2 changes "
                     "nothing, and one run serves both.")
    if unjudged:
        lines.append(f"Not compared, because a peer was left out: {'; '.join(unjudged)}.")
    return "\n".join(lines)


def report(contests: Sequence[Contest], tools: Mapping[str, Tool], warpfx: str,
           folder: Path) -> str:
    speed: list[Row] = []
    memory: list[Row] = []
    judged: list[Headline] = []
    unjudged = []
    for contest in contests:
        job = contest.job
        keys = [key for comparison in contest.comparisons
                for key in (comparison.own, *comparison.rivals)]
        entrants = [*dict.fromkeys(tools[key] for key in keys if key in tools),
                    bench_tools.FILE_COPY]
        with tempfile.TemporaryDirectory(dir=folder) as own_folder:
            files = make_files(job, Path(own_folder))
            results = compete(job, files, entrants, contest.runs)
            if contest.measures_memory:
                memory.append(memory_row(job, files, warpfx))
        speed += speed_rows(job, results)
        for comparison in contest.comparisons:
            if tools.keys() >= set(comparison.rivals):
                judged.append(judge(comparison, tools, results))
            else:
                unjudged.append(comparison.title)

    blocks = [method(unjudged), table(SPEED_COLUMNS, speed)]
    if memory:
        blocks += ["Peak resident memory of warpfx with `--backend cpu --threads 2`:",
                   table(MEMORY_COLUMNS, memory)]
    return "\n\n".join([*blocks, headlines(judged)])


def read_options(description: str | None, *more: argparse.ArgumentParser) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=description, parents=more)
    parser.add_argument("--warpfx", required=True, help="the program to measure")
    parser.add_argument("--ffmpeg", help="ffmpeg 9")
    parser.add_argument("--scratch", help="a folder with room for 4 GB")
    parser.add_argument("--quick", action="store_true", help="tiny jobs, to try the benchmark out")
    return parser.parse_args()


def main() -> None:
    choices = argparse.ArgumentParser(add_help=False)
    choices.add_argument("--without", nargs="+", default=[], choices=["ffmpeg", *PEERS],
                         help="peers to leave out; any other that is missing is an error")
    choices.add_argument("--job", choices=[contest.job.name for contest in CONTESTS],
                         help="only this job's speed")
    options = read_options(__doc__, choices)
    contests = CONTESTS
    if options.job:
        contests = [replace(contest, measures_memory=False) for contest in contests
                    if contest.job.name == options.job]
    if options.quick:
        contests = [replace(contest, job=contest.job.scaled(0.002, 0.01), runs=1)
                    for contest in contests]
    print_report(
        lambda folder: report(contests, make_tools(options.warpfx, options.ffmpeg, options.without),
                              options.warpfx, folder),
        options.scratch)


if __name__ == "__main__":
    main()
