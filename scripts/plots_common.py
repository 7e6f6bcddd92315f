"""What the plots share: rendering through warpfx, a few measures, and the look of the axes."""

import subprocess
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import soundfile
from matplotlib.axes import Axes
from numpy.typing import ArrayLike, NDArray

RATE_HZ = 48000
GUIDE = {"color": "0.45", "linewidth": 0.8, "linestyle": "--"}

# Frames by channels, or one channel alone.
Signal = NDArray[np.float64]


@dataclass(frozen=True)
class Warpfx:
    """Runs in a scratch folder, which is where the files that a chain names belong."""

    program: Path
    folder: Path

    def write(self, name: str, signal: ArrayLike) -> None:
        soundfile.write(self.folder / name, signal, RATE_HZ, "FLOAT")

    def render(self, signal: ArrayLike, words: str) -> Signal:
        self.write("in.wav", signal)
        subprocess.run([str(self.program), "render", "in.wav", "out.wav", *words.split(),
                        "--backend", "cpu", "--quiet"], cwd=self.folder, check=True)
        return np.asarray(soundfile.read(self.folder / "out.wav", always_2d=True)[0])

    def impulse_response(self, words: str) -> Signal:
        # Well under full scale, to draw no warning.
        return 4 * self.render([0.25], words)


def db(amplitude: ArrayLike) -> Signal:
    return np.asarray(20 * np.log10(np.maximum(np.abs(amplitude), 1e-15)))


def seconds(frames: int) -> Signal:
    return np.arange(frames, dtype=np.float64) / RATE_HZ


def spectrum(response: Signal) -> tuple[Signal, Signal]:
    """Frequencies in Hz, at most 1 Hz apart, and the magnitudes there."""
    frames = max(len(response), RATE_HZ)
    frequencies = np.fft.rfftfreq(frames, 1 / RATE_HZ).astype(np.float64)
    return frequencies, np.abs(np.fft.rfft(response, frames, axis=0))


def label(axes: Axes, title: str, x: str, y: str, legend: str = "best") -> None:
    axes.set(title=title, xlabel=x, ylabel=y)
    if axes.get_legend_handles_labels()[0]:
        axes.legend(loc=legend)


def label_spectrum(axes: Axes, title: str, span_db: tuple[int, int], legend: str = "best") -> None:
    axes.set(xscale="log", xlim=(20, 20000), ylim=span_db)
    axes.set_xticks([20, 100, 1000, 10000], ["20", "100", "1k", "10k"])
    label(axes, title, "Hz", "dB", legend)
