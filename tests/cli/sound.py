"""Signals, files and the float64 mathematics that results are held against.

A signal is an array of frames by channels; a flat list stands for a mono one.
"""

import numpy as np
import soundfile
from scipy.signal import fftconvolve

RATE = 48000


def columns(signal):
    signal = np.asarray(signal, dtype=float)
    return signal[:, None] if signal.ndim == 1 else signal


def noise(frames, channels=1, seed=0, peak=0.25):
    """Exact in float32, so that a file holds the very same values."""
    random = np.random.default_rng([seed, frames, channels])
    return columns(random.uniform(-peak, peak, (frames, channels)).astype(np.float32))


def impulse(frames, at=0):
    return columns(np.arange(frames) == at)


def sine(hz, frames, rate=RATE):
    return columns(0.25 * np.sin(2 * np.pi * hz / rate * np.arange(frames)))


def write(path, signal, rate=RATE, subtype="FLOAT"):
    soundfile.write(path, signal, rate, subtype)
    return read(path)


def read(path, dtype="float64"):
    return soundfile.read(path, dtype=dtype, always_2d=True)[0]


def factor(db):
    return 10 ** (db / 20)


def padded(signal, frames, delay=0):
    signal = columns(signal)
    return np.pad(signal, [(delay, frames - delay - len(signal)), (0, 0)])


def convolve(signal, ir):
    """Channel by channel; a mono signal or IR serves every channel of the other."""
    return fftconvolve(columns(signal), columns(ir), axes=0)


def convolve_matrix(signal, ir):
    """IR channel `input * outputs + output` joins an input to an output."""
    rows = np.hsplit(ir, signal.shape[1])
    return sum(convolve(channel, row) for channel, row in zip(signal.T, rows))


def mix(wet, dry):
    return wet + padded(dry, len(wet))


def energy(ir, outputs, rate=RATE):
    """What normalize=energy brings to 1."""
    return np.sum(ir**2) * rate / 48000 / outputs


def response(ir, hz, rate=RATE):
    """The complex gain of each channel at one frequency."""
    return np.exp(-2j * np.pi * hz / rate * np.arange(len(ir))) @ columns(ir)


def level_db(ir, hz, rate=RATE):
    return 20 * np.log10(np.abs(response(ir, hz, rate)))


def residual_db(got, want):
    got, want = columns(got), columns(want)
    assert got.shape == want.shape
    return 20 * np.log10(np.maximum(np.linalg.norm(got - want) / np.linalg.norm(want), 1e-15))


def assert_same(got, want, limit_db=-120):
    assert residual_db(got, want) <= limit_db
