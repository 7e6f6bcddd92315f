"""The programs that are timed, each with the settings that are worth trying."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from itertools import product

from bench_jobs import BenchError, Files, Job
from bench_measure import Command, run

FFMPEG_MAJOR = "9"


@dataclass(frozen=True)
class Tool:
    name: str
    # Commands by a label of their settings. The fastest stands for the tool.
    commands: Callable[[Job, Files], dict[str, Command]]
    convolves: bool = True
    # How many times faster than this peer warpfx should be.
    target_ratio: float | None = None


def render_command(program: str, files: Files) -> Command:
    return [program, "render", files.input, files.output, "convolve", f"ir={files.ir}",
            "--backend", "cpu", "--quiet"]


def warpfx(program: str) -> Tool:
    return Tool(run([program, "--version"]).strip(),
                lambda job, files: {"--backend cpu": render_command(program, files)})


def ffmpeg(program: str) -> Tool:
    version = re.match(r"ffmpeg version n?((\d+)[\d.]*)", run([program, "-version"]))
    if not version or version[2] != FFMPEG_MAJOR:
        raise BenchError(f"{program} is not ffmpeg {FFMPEG_MAJOR}; "
                         "set WARPFX_FFMPEG to one that is, or unset it to have one installed")

    def commands(job: Job, files: Files) -> dict[str, Command]:
        # afir stops where its input does, and normalises the IR unless told not to.
        pad = f"[0]apad=pad_len={job.ir_frames - 1}[padded]"
        return {
            f"-max_size {packet_bytes}, minp=maxp={partition}": [
                program, "-nostdin", "-v", "error", "-max_size", str(packet_bytes),
                "-i", files.input, "-i", files.ir, "-filter_complex",
                f"{pad};[padded][1]afir=irnorm=-1:minp={partition}:maxp={partition}",
                "-c:a", "pcm_f32le", files.output]
            for packet_bytes, partition in product([2**16, 2**18, 2**20, 2**22],
                                                   [2**13, 2**14, 2**15, 2**16])}

    return Tool(f"ffmpeg {version[1]}", commands, target_ratio=2)


FILE_COPY = Tool(
    "file copy",
    lambda job, files: {"cp --reflink=never": ["cp", "--reflink=never", files.input, files.output]},
    convolves=False)
