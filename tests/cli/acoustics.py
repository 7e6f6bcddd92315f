"""Measures of room acoustics, taken from impulse responses (frames by channels, as in sound.py)."""

import numpy as np
from scipy.ndimage import uniform_filter1d
from scipy.signal import butter, correlate, sosfilt
from scipy.special import erfc
from sound import RATE, columns, padded


def octave(signal, hz, rate=RATE):
    """Filtered backwards in time, so that a steep filter's own ringing lengthens no decay."""
    sections = butter(6, [hz / 2**0.5, hz * 2**0.5], "bandpass", fs=rate, output="sos")
    return sosfilt(sections, columns(signal)[::-1], axis=0)[::-1]


def t30(responses, hz, rate=RATE):
    """Seconds to fall by 60 dB in one octave: the slope of Schroeder's integral from -5 to -35 dB.

    The energy is summed over a list of responses and their channels, as one short decay is random.
    """
    energies = [np.sum(octave(ir, hz, rate) ** 2, axis=1) for ir in responses]
    energy = sum(padded(each, max(map(len, energies)))[:, 0] for each in energies)
    remaining = np.cumsum(energy[::-1])[::-1] / energy.sum()
    frames = np.flatnonzero((remaining <= 10**-0.5) & (remaining >= 10**-3.5))
    return -60 / np.polyfit(frames / rate, 10 * np.log10(remaining[frames]), 1)[0]


def echo_density(ir, seconds, rate=RATE):
    """Abel and Huang's measure in a 20 ms Hann window centred there, averaged over the channels.

    It is the share of samples beyond one standard deviation, scaled so that Gaussian noise gives 1.
    """
    half, centre = round(0.01 * rate), round(seconds * rate)
    window = np.hanning(2 * half + 1) / half
    power = columns(ir)[centre - half:centre + half + 1] ** 2
    return np.mean(window @ (power > window @ power)) / erfc(0.5**0.5)


def correlation(ir, rate=RATE):
    """The greatest magnitude of the first two channels' normalised correlation within 1 ms."""
    left, right = ir[:, 0], ir[:, 1]
    lags = len(ir) - 1 + np.arange(-(rate // 1000), rate // 1000 + 1)
    products = correlate(left, right, method="fft")[lags]
    return np.max(np.abs(products)) / (np.linalg.norm(left) * np.linalg.norm(right))


def pink_gain_db(ir, rate=RATE):
    """The power gain for pink noise from 20 Hz to 20 kHz, averaged over the channels."""
    frames = max(len(ir), rate)
    power = np.mean(np.abs(np.fft.rfft(columns(ir), frames, axis=0)) ** 2, axis=1)
    hz = np.fft.rfftfreq(frames, 1 / rate)
    heard = (hz >= 20) & (hz <= 20000)
    return 10 * np.log10(np.average(power[heard], weights=1 / hz[heard]))


def ringing_db(ir, decay, rate=RATE):
    """The highest periodogram peak over the mean of the 200 Hz around it, from 200 Hz to 8 kHz.

    It is taken over half the decay from 100 ms, with the decay undone, and averaged over the
    channels. The one `decay` serves every frequency. Noise that decays in 2 s gives about 9.7 dB.
    """
    frames = np.arange(round(0.1 * rate), round((0.1 + decay / 2) * rate))
    level = columns(ir)[frames] * columns(10 ** (3 * frames / (decay * rate)))
    power = np.abs(np.fft.rfft(level, axis=0)) ** 2
    hz = np.fft.rfftfreq(len(frames), 1 / rate)
    ratio = power / uniform_filter1d(power, round(200 / hz[1]), axis=0)
    return np.mean(10 * np.log10(ratio[(hz >= 200) & (hz <= 8000)].max(axis=0)))
