"""The benchmark's jobs: their sound files, and the check that an output is right."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

import numpy as np
import soundfile
from numpy.typing import NDArray
from scipy.fft import set_workers
from scipy.signal import oaconvolve

RATE_HZ = 48000
MAX_RESIDUAL_DB = -120
# The RMS error of a program that truncates, which is twice that of one that rounds.
ROUNDING_RMS = {"FLOAT": 0, "PCM_24": 2**-23 / np.sqrt(3)}


class BenchError(Exception):
    """A reason to report no figures."""


@dataclass(frozen=True)
class Job:
    """Noise through an IR for each channel, one for all, or one from each input to each output."""

    name: str
    channels: int
    input_s: float
    ir_s: float
    layout: Literal["paired", "shared", "matrix"] = "paired"
    subtype: str = "FLOAT"  # of the input and the output

    def __str__(self) -> str:
        channels = f"{self.channels}" + (f" × {self.channels}" if self.layout == "matrix" else "")
        ir = f"{self.ir_s:g} s" if self.ir_s >= 1 else f"{self.ir_frames:,}-tap"
        return (f"{self.name}: {self.input_s:g} s, {channels} channels, {ir} IR"
                + (", 24-bit" if self.subtype == "PCM_24" else ""))

    @property
    def input_frames(self) -> int:
        return round(self.input_s * RATE_HZ)

    @property
    def ir_frames(self) -> int:
        return round(self.ir_s * RATE_HZ)

    @property
    def output_frames(self) -> int:
        return self.input_frames + self.ir_frames - 1

    @property
    def paths(self) -> list[tuple[int, int, int]]:
        """The input, output and IR channel of each."""
        channels = range(self.channels)
        if self.layout == "matrix":
            return [(i, o, i * self.channels + o) for i in channels for o in channels]
        return [(c, c, c if self.layout == "paired" else 0) for c in channels]

    def scaled(self, input_by: float, ir_by: float = 1) -> "Job":
        return replace(self, input_s=self.input_s * input_by, ir_s=self.ir_s * ir_by)


@dataclass(frozen=True)
class Files:
    input: Path
    ir: Path
    output: Path


def make_files(job: Job, folder: Path) -> Files:
    """Gaussian noise of RMS 0.1, and noise IRs that decay by 60 dB and keep that level."""
    files = Files(folder / "in.wav", folder / "ir.wav", folder / "out.wav")

    ir_channels = len({response for _, _, response in job.paths})
    decay = np.logspace(0, -3, job.ir_frames)[:, np.newaxis]
    ir = np.random.default_rng(0).standard_normal((job.ir_frames, ir_channels)) * decay
    ir /= np.linalg.norm(ir, axis=0) * np.sqrt(len(job.paths) / job.channels)
    soundfile.write(files.ir, ir, RATE_HZ, "FLOAT")

    random = np.random.default_rng(1)
    with soundfile.SoundFile(files.input, "w", RATE_HZ, job.channels, job.subtype) as sound:
        for start in range(0, job.input_frames, RATE_HZ):
            frames = min(RATE_HZ, job.input_frames - start)
            sound.write(0.1 * random.standard_normal((frames, job.channels), dtype=np.float32))
    return files


def read_frames(path: Path) -> NDArray[np.float32]:
    """Frames by channels. Float32 holds 24-bit samples exactly."""
    return np.asarray(soundfile.read(path, dtype="float32", always_2d=True)[0])


def check_shape(job: Job, files: Files, maker: str) -> None:
    try:
        info = soundfile.info(files.output)
    except RuntimeError as error:
        raise BenchError(f"{maker} wrote no readable output: {error}") from error
    got = (info.frames, info.channels, info.samplerate, info.subtype)
    want = (job.output_frames, job.channels, RATE_HZ, job.subtype)
    if got != want:
        raise BenchError(f"{maker} wrote (frames, channels, rate, format) {got}, not {want}")


class Reference:
    """A job's output by scipy's float64 convolution, worked out once for all the programs."""

    def __init__(self, job: Job, files: Files) -> None:
        self.job, self.files = job, files
        dry, ir = read_frames(files.input).T, read_frames(files.ir).T
        self.channels = np.zeros((job.channels, job.output_frames))
        with set_workers(-1):
            for source, output, response in job.paths:
                self.channels[output] += oaconvolve(dry[source].astype(np.float64),
                                                    ir[response].astype(np.float64))

    def check(self, maker: str) -> float:
        """Returns the residual of the output file's worst channel, in dB."""
        check_shape(self.job, self.files, maker)
        sizes = np.array([np.linalg.norm(want) for want in self.channels])
        errors = np.array([np.linalg.norm(got - want) for got, want
                           in zip(read_frames(self.files.output).T, self.channels)])
        residual_db = float(20 * np.log10(np.max(errors / sizes)))
        rounding = ROUNDING_RMS[self.job.subtype] * np.sqrt(self.job.output_frames) / sizes.min()
        limit_db = 20 * np.log10(np.hypot(10**(MAX_RESIDUAL_DB / 20), rounding))
        if not residual_db <= limit_db:  # NaN fails too
            raise BenchError(f"{maker}'s output is {residual_db:.1f} dB from scipy's float64 "
                             f"convolution; the limit is {limit_db:.1f} dB")
        return residual_db


def check_output(job: Job, files: Files, maker: str) -> float:
    return Reference(job, files).check(maker)
