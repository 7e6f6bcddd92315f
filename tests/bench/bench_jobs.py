"""The benchmark's jobs: their sound files, and the check that an output is right."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import soundfile
from scipy.signal import oaconvolve

RATE_HZ = 48000
MAX_RESIDUAL_DB = -120


class BenchError(Exception):
    """A reason to report no figures."""


@dataclass(frozen=True)
class Job:
    """Noise, each channel of it through an IR of its own."""

    name: str
    channels: int
    input_s: float
    ir_s: float
    max_memory_mib: int = 0  # offline only

    def __str__(self) -> str:
        return f"{self.name}: {self.input_s:g} s, {self.channels} channels, {self.ir_s:g} s IR"

    @property
    def input_frames(self) -> int:
        return round(self.input_s * RATE_HZ)

    @property
    def ir_frames(self) -> int:
        return round(self.ir_s * RATE_HZ)

    @property
    def output_frames(self) -> int:
        return self.input_frames + self.ir_frames - 1

    def scaled(self, input_by: float, ir_by: float = 1) -> "Job":
        return replace(self, input_s=self.input_s * input_by, ir_s=self.ir_s * ir_by)


JOBS = [
    Job("A", channels=2, input_s=300, ir_s=3, max_memory_mib=64),
    Job("B", channels=16, input_s=60, ir_s=10, max_memory_mib=320),
]
LIVE_JOBS = [
    Job("C", channels=2, input_s=30, ir_s=3),
    Job("D", channels=16, input_s=20, ir_s=10),
]


@dataclass(frozen=True)
class Files:
    input: Path
    ir: Path
    output: Path


def make_files(job: Job, folder: Path) -> Files:
    """Float32 Gaussian noise of RMS 0.1, and noise IRs of unit energy that decay by 60 dB."""
    files = Files(folder / "in.wav", folder / "ir.wav", folder / "out.wav")
    random = np.random.default_rng(1)

    decay = np.logspace(0, -3, job.ir_frames)[:, np.newaxis]
    ir = random.standard_normal((job.ir_frames, job.channels)) * decay
    soundfile.write(files.ir, ir / np.linalg.norm(ir, axis=0), RATE_HZ, "FLOAT")

    with soundfile.SoundFile(files.input, "w", RATE_HZ, job.channels, "FLOAT") as sound:
        for start in range(0, job.input_frames, RATE_HZ):
            frames = min(RATE_HZ, job.input_frames - start)
            sound.write(0.1 * random.standard_normal((frames, job.channels), dtype=np.float32))
    return files


def check_shape(job: Job, files: Files, maker: str) -> None:
    try:
        info = soundfile.info(files.output)
    except RuntimeError as error:
        raise BenchError(f"{maker} wrote no readable output: {error}") from error
    got = (info.frames, info.channels, info.samplerate, info.subtype)
    want = (job.output_frames, job.channels, RATE_HZ, "FLOAT")
    if got != want:
        raise BenchError(f"{maker} wrote (frames, channels, rate, format) {got}, not {want}")


def check_output(job: Job, files: Files, maker: str) -> float:
    """Returns the worst channel's residual against scipy's float64 convolution, in dB."""
    check_shape(job, files, maker)
    dry, ir, output = (soundfile.read(path, dtype="float32", always_2d=True)[0].T
                       for path in (files.input, files.ir, files.output))
    residuals = []
    for channel, taps, got in zip(dry, ir, output):
        want = oaconvolve(channel.astype(np.float64), taps.astype(np.float64))
        residuals.append(np.linalg.norm(got - want) / np.linalg.norm(want))
    residual_db = float(20 * np.log10(np.max(residuals)))
    if not residual_db <= MAX_RESIDUAL_DB:  # NaN fails too
        raise BenchError(f"{maker}'s output is {residual_db:.1f} dB from scipy's float64 "
                         f"convolution; the limit is {MAX_RESIDUAL_DB} dB")
    return residual_db
