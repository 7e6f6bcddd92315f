"""Simulated rooms, speakers and recorders for `warpfx measure`, and the error of what it finds."""

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.signal import butter, resample, resample_poly, sosfilt

from sound import RATE, columns, convolve_matrix

# How the tests keep a measurement short.
BRIEF = "--duration 2s --pause 0.5s"


def room(t60=0.2, seed=0, delay=0, rate=RATE):
    """A direct sound, and then noise that decays by 100 dB, with more bass than treble."""
    frames = np.arange(round(t60 * 5 / 3 * rate))
    tail = np.random.default_rng(seed).standard_normal(len(frames))
    tail += 4 * sosfilt(butter(1, 500, fs=rate, output="sos"), tail)
    tail *= 10 ** (-3 * frames / (t60 * rate)) * (frames > rate // 500)
    return columns(np.pad(0.3 * (frames == 0) + 0.5 * tail / np.linalg.norm(tail), (delay, 0)))


def side_by_side(*responses):
    frames = max(map(len, responses))
    return np.hstack([np.pad(each, [(0, frames - len(each)), (0, 0)]) for each in responses])


def bend(signal, peak):
    """A speaker with 5% of second harmonic and 2.5% of third at this peak, and unity gain there."""
    x = signal / peak
    return peak * (x + 0.1 * x**2 + 0.1 * (x**3 - 0.75 * x))


def distort(signal, peak):
    """At four times the rate, since a speaker's harmonics do not alias."""
    fast = resample_poly(signal, 4, 1, axis=0)
    return signal + resample_poly(bend(fast, peak) - fast, 1, 4, axis=0)


def on_clock(signal, ppm):
    """As a recorder takes it whose clock is fast by a multiple of 100 ppm."""
    frames = -(-len(signal) // 10000) * 10000
    return resample(np.pad(signal, [(0, frames - len(signal)), (0, 0)]),
                    frames + frames // 10000 * ppm // 100)


def hiss(shape, level_db, seed=1):
    return 10 ** (level_db / 20) * np.random.default_rng(seed).standard_normal(shape)


def record(sweep, ir, before=4321):
    """IR channel `output * inputs + input` is the path between them."""
    return np.pad(convolve_matrix(sweep, ir), [(before, 0), (0, 0)])


def error_db(got, want, rate=RATE):
    """From 40 Hz to 16 kHz, after the one delay that suits all channels best. No gain is fitted."""
    frames = 2 * max(len(got), len(want), rate // 2)
    hz = np.fft.rfftfreq(frames, 1 / rate)
    band = (hz >= 40) & (hz <= 16000)
    ours, true = (np.fft.rfft(each, frames, axis=0) * band[:, None] for each in (got, want))
    lag = np.argmax(np.fft.irfft(np.sum(ours * true.conj(), axis=1)))
    ours = ours * np.exp(2j * np.pi * hz / rate * lag)[:, None]

    def error(fraction):
        return np.sum(np.abs(ours * np.exp(2j * np.pi * hz / rate * fraction)[:, None] - true) ** 2)

    least = minimize_scalar(error, bounds=(-1, 1), method="bounded", options={"xatol": 1e-6}).fun
    return 10 * np.log10(least / np.sum(np.abs(true) ** 2))
