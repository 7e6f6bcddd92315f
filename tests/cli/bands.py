"""The analytic response of an equaliser's bands: analogue prototypes at warped frequencies."""

import numpy as np

import sound

BUTTERWORTH = 0.5**0.5


def response(kind, freq, gain, q, hz, rate=sound.RATE):
    s = 1j * np.tan(np.pi * hz / rate) / np.tan(np.pi * freq / rate)
    a = 10 ** (gain / 40)
    poles = s * s + s / q + 1
    low, high = s * s + a**0.5 / q * s + a, a * s * s + a**0.5 / q * s + 1
    return {
        "peak": (s * s + s * a / q + 1) / (s * s + s / (a * q) + 1),
        "lowshelf": a * low / high,
        "highshelf": a * high / low,
        "lowpass": 1 / poles,
        "highpass": s * s / poles,
        "bandpass": s / q / poles,
        "notch": (s * s + 1) / poles,
        "allpass": (s * s - s / q + 1) / poles,
        "lowpass1": 1 / (s + 1),
        "highpass1": s / (s + 1),
        "allpass1": (1 - s) / (s + 1),
    }[kind]


def assert_follows(ir, bands, preamp=0, rate=sound.RATE):
    """In level and in phase, to 0.01 dB, wherever the level is above -60 dB."""
    size = 1 << max(14, len(ir).bit_length())
    hz, got = np.fft.rfftfreq(size, 1 / rate)[1:-1], np.fft.rfft(ir[:, 0], size)[1:-1]
    some = np.unique(np.geomspace(1, len(hz), 4000).astype(int)) - 1
    hz, got = hz[some], got[some]
    want = sound.factor(preamp) * np.ones_like(got)
    for band in bands:
        want *= response(*band, hz, rate)
    assert np.max(np.abs(got - want) / np.maximum(np.abs(want), 1e-3)) < sound.factor(0.01) - 1
