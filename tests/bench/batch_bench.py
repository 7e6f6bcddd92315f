"""Times warpfx batch beside ffmpeg under GNU parallel, and prints the figures as Markdown."""

import os
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median

import numpy as np
import soundfile

import bench_tools
from bench_jobs import RATE_HZ, Files, Job, check_output, check_shape, make_files
from bench_measure import Command, fastest, peak_memory_mib, race, run
from bench_report import Headline, Row, hardware, headlines, print_report, progress, table
from offline_bench import SPEED_COLUMNS, read_options, time_cells

JOB = Job("E", channels=2, input_s=2, ir_s=3)
FILES = 1000
# The peer takes most of a minute, and sums a thousand runs as it is.
OWN_RUNS, PEER_RUNS = 3, 1
CHECKED_FILES = 8
MORE = 10
GROWTH_COLUMNS = ["Files", "CPU s", "Peak MiB"]


@dataclass(frozen=True)
class Folders:
    dry: Path
    ir: Path
    wet: Path

    def files(self, name: str) -> Files:
        return Files(self.dry / name, self.ir, self.wet / name)


def make_folders(job: Job, count: int, folder: Path) -> tuple[Folders, list[str]]:
    """Returns the inputs' names too. Each is noise of its own."""
    folder.mkdir()
    folders = Folders(folder / "dry", make_files(job, folder).ir, folder / "wet")
    folders.dry.mkdir()
    names = [f"{index}.wav" for index in range(count)]
    random = np.random.default_rng(2)
    for name in names:
        noise = random.random((job.input_frames, job.channels), dtype=np.float32) - 0.5
        soundfile.write(folders.dry / name, 0.3 * noise, RATE_HZ, "FLOAT")
    return folders, names


def batch_command(warpfx: str, folders: Folders) -> Command:
    return [warpfx, "batch", "--out-dir", folders.wet, folders.dry, "convolve", f"ir={folders.ir}",
            "--backend", "cpu", "--quiet"]


def under_parallel(command: Command, folders: Folders, names: Sequence[str]) -> Command:
    """A job for each core, of a command that has {} for the name."""
    return ["sh", "-c", 'mkdir "$0" && exec "$@"', folders.wet,
            "parallel", "--plain", "--ungroup", "--quote", "--halt", "now,fail=1",
            "--jobs", str(len(os.sched_getaffinity(0))), *command, ":::", *names]


def tuned_ffmpeg(program: str, job: Job, folders: Folders,
                 names: Sequence[str]) -> tuple[str, str, Command]:
    """Its name, its fastest settings on a few files for each core, and its command for all."""
    tool = bench_tools.ffmpeg(program)
    progress(f"{job}: tuning {tool.name}")
    # With a process on every core, its own threads only get in the way.
    commands = {settings: [command[0], "-filter_complex_threads", "1", *command[1:]]
                for settings, command in tool.commands(job, folders.files("{}")).items()}
    few = names[:2 * len(os.sched_getaffinity(0))]
    best = fastest({settings: under_parallel(command, folders, few)
                    for settings, command in commands.items()}, folders.wet)
    return (f"{tool.name} under GNU parallel", best, under_parallel(commands[best], folders, names))


def check_outputs(job: Job, folders: Folders, names: Sequence[str], maker: str) -> float:
    """The shape of all, and the samples of a few from end to end; returns the worst residual."""
    for name in names:
        check_shape(job, folders.files(name), maker)
    picks = np.linspace(0, len(names) - 1, CHECKED_FILES).astype(int)
    return max(check_output(job, folders.files(names[pick]), maker) for pick in picks)


def speed_rows(job: Job, rivals: Mapping[str, tuple[str, Command]], folders: Folders,
               names: Sequence[str]) -> tuple[list[Row], list[Headline]]:
    """The first rival is warpfx. A time counts only once that run's outputs have passed."""
    rows: list[Row] = []
    judged: list[Headline] = []
    own_s = 0.0
    for rival, (settings, command) in rivals.items():
        progress(f"{job}: timing {rival}")
        os.sync()  # or earlier files would be written back during the timing
        times = race({rival: command}, folders.wet, PEER_RUNS if rows else OWN_RUNS)[rival]
        residual_db = check_outputs(job, folders, names, rival)
        shutil.rmtree(folders.wet)
        own_s = own_s or median(times.wall_s)
        ratio = median(times.wall_s) / own_s
        if rows:
            judged.append(Headline(f"Batch of {len(names):,} files", rival, ratio))
        rows.append([f"{job}, {len(names):,} files", rival, f"`{settings}`", *time_cells(times),
                     f"{residual_db:.1f}", f"{ratio:.2f}"])
    return rows, judged


def growth_row(warpfx: str, job: Job, count: int, folder: Path) -> Row:
    progress(f"{job}: measuring {count} files")
    folders, names = make_folders(job, count, folder)
    command = batch_command(warpfx, folders)
    cpu_s = race({"": command}, folders.wet, 1)[""].cpu_s[0]
    peak_mib = peak_memory_mib(command, folders.wet)
    check_outputs(job, folders, names, "warpfx")
    return [f"{count:,}", f"{cpu_s:.2f}", f"{peak_mib:.1f}"]


def report(job: Job, count: int, warpfx: str, ffmpeg: str | None, folder: Path) -> str:
    folders, names = make_folders(job, count, folder / "speed")
    rivals = {run([warpfx, "--version"]).strip(): ("--backend cpu", batch_command(warpfx, folders))}
    if ffmpeg:
        peer, settings, command = tuned_ffmpeg(ffmpeg, job, folders, names)
        rivals[peer] = (settings, command)
    speed, judged = speed_rows(job, rivals, folders, names)
    short = job.scaled(0.01, 0.01)
    growth = [growth_row(warpfx, short, count * by, folder / str(by)) for by in (1, MORE)]
    return "\n\n".join([
        f"Measured on {hardware()}. Files are 48 kHz float32 WAV in the page cache.\n"
        f"warpfx's time is the median of {OWN_RUNS} runs, with its hashing and its records; the "
        f"peer runs once. The residual is the worst of {CHECKED_FILES} files.",
        table(SPEED_COLUMNS, speed),
        f"How warpfx grows with the number of files ({short}):",
        table(GROWTH_COLUMNS, growth),
        headlines(judged)])


def main() -> None:
    options = read_options(__doc__)
    job, count = (JOB.scaled(0.1, 0.1), 4) if options.quick else (JOB, FILES)
    print_report(lambda folder: report(job, count, options.warpfx, options.ffmpeg, folder),
                 options.scratch)


if __name__ == "__main__":
    main()
