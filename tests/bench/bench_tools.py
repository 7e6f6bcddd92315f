"""The programs that are timed, each with the settings that are worth trying."""

import os
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import product
from math import ceil, log2
from pathlib import Path

import numpy as np
import soundfile

from bench_jobs import RATE_HZ, BenchError, Files, Job, read_frames
from bench_measure import Command, run

FFMPEG_MAJOR = "9"
FFMPEG_CODECS = {"FLOAT": "pcm_f32le", "PCM_24": "pcm_s24le"}
SOX_ENCODINGS = {"FLOAT": ["-e", "float", "-b", "32"], "PCM_24": ["-e", "signed", "-b", "24"]}


@dataclass(frozen=True)
class Tool:
    name: str
    # Commands by a label of their settings. The fastest stands for the tool. Files that the tool
    # needs in a form of its own are written here, and so are not timed.
    commands: Callable[[Job, Files], dict[str, Command]]
    convolves: bool = True
    writes_header: bool = True
    # If it does not, its workers' CPU time cannot be read.
    awaits_workers: bool = True


def render_command(program: str, job: Job, files: Files) -> Command:
    return [program, "render", files.input, files.output, "convolve", f"ir={files.ir}",
            *(["layout=matrix"] if job.layout == "matrix" else []), "--backend", "cpu", "--quiet"]


def warpfx(program: str, options: Sequence[str] = (), avx2: bool = False) -> Tool:
    cap = ["env", "WARPFX_SIMD=avx2"] if avx2 else []
    label = " ".join([*cap[1:], "--backend cpu", *options])
    return Tool(run([program, "--version"]).strip(),
                lambda job, files: {label: [*cap, *render_command(program, job, files), *options]})


def ffmpeg(program: str, avx2: bool = False) -> Tool:
    version = re.match(r"ffmpeg version n?((\d+)[\d.]*)", run([program, "-version"]))
    if not version or version[2] != FFMPEG_MAJOR:
        raise BenchError(f"{program} is not ffmpeg {FFMPEG_MAJOR}; "
                         "set WARPFX_FFMPEG to one that is, or unset it to have one installed")
    cap = ["-cpuflags", "-avx512-avx512icl"] if avx2 else []

    def commands(job: Job, files: Files) -> dict[str, Command]:
        # afir stops where its input does, and normalises the IR unless told not to.
        graph = (f"[0]apad=pad_len={job.ir_frames - 1}[padded];[padded][1]afir=irnorm=-1"
                 f":irfmt={'mono' if job.layout == 'shared' else 'input'}")
        # The best partition grows as the root of the IR's length.
        middle = 2**min(max(round(log2(job.ir_frames) / 2 + 5.5), 10), 15)
        # Small partitions may not repay their threads, and large ones may want larger packets.
        other = ("-filter_complex_threads 1 -max_size 262144" if middle <= 4096
                 else "-max_size 1048576")
        return {
            " ".join([*cap, f"{options}, minp=maxp={partition}"]): [
                program, *cap, "-nostdin", "-v", "error", *options.split(),
                "-i", files.input, "-i", files.ir,
                "-filter_complex", f"{graph}:minp={partition}:maxp={partition}",
                "-c:a", FFMPEG_CODECS[job.subtype], files.output]
            for options, partition in product(["-max_size 262144", other],
                                              [middle // 2, middle, middle * 2])}

    return Tool(f"ffmpeg {version[1]}", commands)


def sox() -> Tool:
    """It has one filter for all channels, so its jobs have a shared IR."""
    def commands(job: Job, files: Files) -> dict[str, Command]:
        taps = files.ir.with_suffix(".txt")
        np.savetxt(taps, read_frames(files.ir), "%.9g")
        # fir takes its filter to be centred, and keeps the input's length.
        effects = ["pad", f"{(job.ir_frames - 1) // 2}s", f"{job.ir_frames // 2}s", "fir"]
        return {
            settings: ["sox", "-V1", "--no-dither", *settings.split(), files.input,
                       *SOX_ENCODINGS[job.subtype], files.output, *effects, taps]
            for settings in ["--single-threaded --buffer 8192", "--single-threaded --buffer 32768",
                             "--multi-threaded --buffer 131072",
                             "--multi-threaded --buffer 1048576"]}

    return Tool(f"sox {run(['sox', '--version']).split('v')[-1].strip()}", commands)


def padded_input(job: Job, files: Files, suffix: str) -> Path:
    """For a program that loses the tail."""
    path = files.input.with_name(f"padded{suffix}")
    frames = np.pad(read_frames(files.input), [(0, job.ir_frames - 1), (0, 0)])
    soundfile.write(path, frames, RATE_HZ, "FLOAT")
    return path


def fconvolver() -> Tool:
    def commands(job: Job, files: Files) -> dict[str, Command]:
        config = files.ir.with_name("fconvolver.conf")
        density = len(job.paths) / job.channels**2
        config.write_text("".join([
            f"/convolver/new {job.channels} {job.channels} 8192 {job.ir_frames} {density}\n",
            *(f'/impulse/read {source + 1} {output + 1} 1 0 0 0 {response + 1} "{files.ir}"\n'
              for source, output, response in job.paths)]))
        return {"-V, partitions of 8192": [
            "fconvolver", "-V", "-T", config, padded_input(job, files, ".wav"), files.output]}

    return Tool("fconvolver", commands)


def brutefir_routes(job: Job, files: Files) -> str:
    """All of a configuration but the filter length. An output's filters must share a process."""
    lines = []
    for index, taps in enumerate(read_frames(files.ir).T):
        path = files.ir.with_name(f"ir{index}.raw")
        taps.astype("<f4").tofile(path)
        lines.append(f'coeff {index} {{ filename: "{path}"; format: "FLOAT_LE"; }};')
    channels = ",".join(map(str, range(job.channels)))
    for side, path in ("input", padded_input(job, files, ".raw")), ("output", files.output):
        lines.append(f'{side} {channels} {{ device: "file" {{ path: "{path}"; }}; '
                     f'sample: "FLOAT_LE"; channels: {job.channels}; }};')
    cores = len(os.sched_getaffinity(0))
    lines += [f"filter {index} {{ from_inputs: {source}; to_outputs: {output}; coeff: {response}; "
              f"process: {output % cores}; }};"
              for index, (source, output, response) in enumerate(job.paths)]
    return "\n".join(lines)


def brutefir() -> Tool:
    def commands(job: Job, files: Files) -> dict[str, Command]:
        routes = brutefir_routes(job, files)
        result: dict[str, Command] = {}
        longest = 2**int(log2(job.ir_frames / 2))
        for partition in longest // 2, longest:
            length = f"filter_length: {partition},{ceil(job.ir_frames / partition)}"
            config = files.ir.with_name(f"brutefir{partition}.conf")
            # The first run at each size plans its FFTs, and later ones read the plans.
            config.write_text(
                f"{length}; float_bits: 32; sampling_rate: {RATE_HZ}; safety_limit: 0;\n"
                "overflow_warnings: false; show_progress: false; lock_memory: false;\n"
                f'modules_path: "/usr/lib/brutefir"; convolver_config: "{config}.wisdom";\n'
                f"{routes}\n")
            result[length] = ["brutefir", "-nodefault", "-quiet", config]
        return result

    return Tool("BruteFIR", commands, writes_header=False, awaits_workers=False)


FILE_COPY = Tool(
    "file copy",
    lambda job, files: {"cp --reflink=never": ["cp", "--reflink=never", files.input, files.output]},
    convolves=False)
