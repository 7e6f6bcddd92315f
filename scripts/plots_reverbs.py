"""Four views of a reverb's impulse response."""

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy.signal import butter, sosfilt, spectrogram

from plots_common import RATE_HZ, Signal, Warpfx, db, label, label_spectrum, seconds, spectrum


def draw_onset(axes: Axes, response: Signal) -> None:
    onset = response[:RATE_HZ // 5]
    offsets = np.abs(onset).max() * np.array([1.1, -1.1])
    axes.plot(1000 * seconds(len(onset)), onset + offsets, linewidth=0.5)
    axes.set_yticks(offsets, ["left", "right"])
    label(axes, "The first 200 ms", "ms", "")


def draw_response(axes: Axes, response: Signal) -> None:
    hz, magnitude = spectrum(response)
    centres_hz = np.geomspace(20, 20000, 120)
    power = np.array([np.mean(magnitude[(hz > centre / 2**(1 / 6)) & (hz < centre * 2**(1 / 6))]**2,
                              axis=0) for centre in centres_hz])
    axes.plot(centres_hz, db(np.sqrt(power)), label=["left", "right"])
    label_spectrum(axes, "Response, smoothed over 1/3 octave", (-20, 10), "lower center")


def draw_decay(axes: Axes, response: Signal, span_s: float) -> None:
    time_s = seconds(len(response))
    for centre_hz, colour in (125, "C2"), (1000, "C3"), (8000, "C4"):
        octave = butter(4, centre_hz * np.sqrt([0.5, 2]), "bandpass", fs=RATE_HZ, output="sos")
        energy = np.sum(sosfilt(octave, response[::-1], axis=0)**2, axis=1)
        left_db = db(np.sqrt(np.cumsum(energy)[::-1] / energy.sum()))
        fitted = (left_db < -5) & (left_db > -35)
        t30_s = -60 / np.polyfit(time_s[fitted], left_db[fitted], 1)[0]
        axes.plot(time_s, left_db, color=colour, label=f"{centre_hz} Hz: T30 {t30_s:.2f} s")
    axes.set(xlim=(0, span_s), ylim=(-70, 2))
    label(axes, "Decay in octaves (Schroeder's integral)", "s", "dB", "upper right")


def draw_spectrogram(axes: Axes, response: Signal, span_s: float) -> None:
    hz, time_s, power = spectrogram(response.T, RATE_HZ, "hann", 2048, 1024, detrend=False)
    edges_hz = np.geomspace(62.5, 20000, 34)
    bands = np.add.reduceat(power.sum(axis=0), np.searchsorted(hz, edges_hz), axis=0)[:-1]
    density = bands / np.maximum(np.diff(np.searchsorted(hz, edges_hz)), 1)[:, None]
    edges_s = np.append(time_s, time_s[-1] + 1024 / RATE_HZ) - 512 / RATE_HZ
    mesh = axes.pcolormesh(edges_s, edges_hz, db(np.sqrt(density / density.max())), vmin=-70,
                           vmax=0, cmap=colormaps["magma_r"].resampled(14))
    axes.figure.colorbar(mesh, label="dB")
    axes.set(yscale="log", xlim=(0, span_s))
    axes.set_yticks([100, 1000, 10000], ["100", "1k", "10k"])
    axes.grid(False)
    label(axes, "Spectrogram", "s", "Hz")


def draw_reverb(effect: str, figure: Figure, warpfx: Warpfx) -> None:
    words = f"{effect} wet=0dB dry=off"
    response = warpfx.impulse_response(words)
    span_s = 0.8 * len(response) / RATE_HZ
    figure.set_figheight(5.6)
    figure.suptitle(f"{words}, from a mono impulse")
    onset, level, decay, colours = figure.subplots(2, 2).flat
    draw_onset(onset, response)
    draw_response(level, response)
    draw_decay(decay, response, span_s)
    draw_spectrogram(colours, response, span_s)
