"""Sounds with time last, and the float64 mathematics that results are held against."""

import numpy as np
from scipy.signal import fftconvolve


def noise(*shape, seed=0, peak=0.25):
    return np.random.default_rng([seed, *shape]).uniform(-peak, peak, shape).astype(np.float32)


def room(*shape, seed=1):
    """An IR of about unity gain."""
    return noise(*shape, seed=seed, peak=shape[-1]**-0.5)


def convolved(sound, ir):
    sound, ir = np.asarray(sound, float), np.asarray(ir, float)
    axes = max(sound.ndim, ir.ndim)
    return fftconvolve(np.array(sound, ndmin=axes), np.array(ir, ndmin=axes), axes=-1)


def padded(sound, frames):
    return np.pad(sound, [(0, 0)] * (sound.ndim - 1) + [(0, frames - sound.shape[-1])])


def assert_same(got, want, limit_db=-120):
    """Of each channel of each clip."""
    assert got.shape == want.shape
    error = np.linalg.norm(np.asarray(got, float) - want, axis=-1)
    assert np.all(error <= 10**(limit_db / 20) * np.linalg.norm(want, axis=-1))
