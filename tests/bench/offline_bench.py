"""Times warpfx beside its peers, file to file, and prints the figures as Markdown."""

import argparse
import os
from collections.abc import Sequence
from pathlib import Path
from statistics import median

import bench_tools
from bench_jobs import JOBS, Job, check_output, check_shape, make_files
from bench_measure import Command, Times, fastest, peak_memory_mib, race, run
from bench_report import Row, hardware, print_report, progress, table, verdict
from bench_tools import Tool

RUNS = 7
LONGER = 10
SPEED_COLUMNS = ["Job", "Program", "Settings", "Wall s (range)", "CPU s", "Residual dB",
                 "Time over warpfx's", "Target"]
MEMORY_COLUMNS = ["Job", "Peak MiB", "Target"]


def time_cells(times: Times) -> Row:
    wall_s = times.wall_s
    return [f"{median(wall_s):.3f} ({min(wall_s):.3f}-{max(wall_s):.3f})",
            f"{median(times.cpu_s):.2f}"]


def ratio_cells(ratio: float, target: float | None) -> Row:
    return [f"{ratio:.2f}", verdict(f"at least {target:g}", ratio >= target) if target else ""]


def speed_rows(job: Job, tools: Sequence[Tool], folder: Path) -> list[Row]:
    """The first tool is warpfx. No tool is timed until every output has passed the check."""
    files = make_files(job, folder)
    os.sync()  # or the inputs would be written back during the timing
    chosen: dict[str, Command] = {}
    settings, residuals = {}, {}
    for tool in tools:
        progress(f"{job}: tuning and checking {tool.name}")
        commands = tool.commands(job, files)
        settings[tool.name] = fastest(commands, files.output)
        chosen[tool.name] = commands[settings[tool.name]]
        if tool.convolves:
            files.output.unlink(missing_ok=True)
            run(chosen[tool.name])
            residuals[tool.name] = f"{check_output(job, files, tool.name):.1f}"

    progress(f"{job}: timing")
    times = race(chosen, files.output, RUNS)
    own_s = median(times[tools[0].name].wall_s)
    return [[str(job), tool.name, f"`{settings[tool.name]}`", *time_cells(times[tool.name]),
             residuals.get(tool.name, ""),
             *ratio_cells(median(times[tool.name].wall_s) / own_s, tool.target_ratio)]
            for tool in tools]


def memory_row(job: Job, warpfx: str, folder: Path) -> Row:
    progress(f"{job}: measuring memory")
    files = make_files(job, folder)
    command = bench_tools.render_command(warpfx, files) + ["--threads", "2"]
    peak_mib = peak_memory_mib(command, files.output)
    check_shape(job, files, "warpfx")
    return [str(job), f"{peak_mib:.1f}",
            verdict(f"at most {job.max_memory_mib}", peak_mib <= job.max_memory_mib)]


def report(jobs: Sequence[Job], warpfx: str, ffmpeg: str | None, folder: Path) -> str:
    peers = [bench_tools.ffmpeg(ffmpeg)] if ffmpeg else []
    tools = [bench_tools.warpfx(warpfx), *peers, bench_tools.FILE_COPY]
    speed = [row for job in jobs for row in speed_rows(job, tools, folder)]
    memory = [memory_row(job.scaled(by), warpfx, folder) for job in jobs for by in (1, LONGER)]
    return "\n\n".join([
        f"Measured on {hardware()}. Files are 48 kHz float32 WAV in the page cache.\n"
        f"Times are medians of {RUNS} interleaved runs, each program at the fastest of the "
        "settings tried.\nThe residual is the worst channel's, against scipy's float64 "
        "convolution.",
        table(SPEED_COLUMNS, speed),
        "Peak resident memory of warpfx with `--backend cpu --threads 2`:",
        table(MEMORY_COLUMNS, memory)])


def read_options(description: str | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--warpfx", required=True, help="the program to measure")
    parser.add_argument("--ffmpeg", help="ffmpeg 9; without it, warpfx runs alone")
    parser.add_argument("--scratch", help="a folder with room for 4 GB")
    parser.add_argument("--quick", action="store_true", help="tiny jobs, to try the benchmark out")
    return parser.parse_args()


def main() -> None:
    options = read_options(__doc__)
    jobs = [job.scaled(0.002, 0.01) for job in JOBS] if options.quick else JOBS
    print_report(lambda folder: report(jobs, options.warpfx, options.ffmpeg, folder),
                 options.scratch)


if __name__ == "__main__":
    main()
