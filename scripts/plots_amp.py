"""The picture of amp, from a small model that is designed here, not trained."""

import json

import numpy as np
from matplotlib.figure import Figure

from plots_common import GUIDE, RATE_HZ, Warpfx, db, label, seconds


def write_model(warpfx: Warpfx) -> None:
    """A biased tanh, which clips one side first as a triode does, and then a low-pass."""
    low_pass = np.hanning(18)[1:-1] / np.hanning(18).sum()
    rechannel, drive, bias, scale = 1, 8, 0.5, 0.3
    array = {"input_size": 1, "condition_size": 1, "channels": 1, "kernel_size": 1,
             "dilations": [1], "activation": "Tanh",
             "head": {"out_channels": 1, "kernel_size": len(low_pass), "bias": True}}
    (warpfx.folder / "model.nam").write_text(json.dumps({
        "version": "0.7.0", "architecture": "WaveNet", "metadata": {"loudness": -18},
        "config": {"layers": [array], "head_scale": scale},
        "weights": [rechannel, drive, bias, 0, 0, 0, *low_pass, -0.3, scale]}))


def draw_amp(figure: Figure, warpfx: Warpfx) -> None:
    write_model(warpfx)
    figure.suptitle("amp, with a model of one biased tanh, and a 200 Hz tone at −20 dBFS")
    wave, harmonics, offset = figure.subplots(1, 3)
    time_s, period = seconds(RATE_HZ), RATE_HZ // 200
    tone = 0.1 * np.sin(2 * np.pi * 200 * time_s)
    orders = np.arange(1, 13)
    for gain_db in -12, 0, 18:
        words = f"input={gain_db}dB"
        end = warpfx.render(tone, f"amp model=model.nam {words} --tail none")[-2 * period:, 0]
        wave.plot(1000 * seconds(len(end)), end)
        harmonics.plot(orders, db(np.fft.rfft(end)[2 * orders] / period), "o-", markersize=3,
                       label=words)
    label(wave, "The wave", "ms", "amplitude")
    harmonics.set(ylim=(-120, 20), xlim=(0.5, 12.5), xticks=orders)
    label(harmonics, "Its harmonics", "harmonic", "dBFS", "upper right")

    burst = np.where((time_s >= 0.1) & (time_s < 0.4), tone, 0)[:RATE_HZ * 7 // 10]
    offset.axvspan(100, 400, color="0.92")
    for words, style in ("raw=on", GUIDE), ("raw=off", {"color": "C2"}):
        out = warpfx.render(burst, f"amp model=model.nam input=18dB {words} --tail none")
        offset.plot(1000 * seconds(len(out))[::period], out.reshape(-1, period).mean(axis=1),
                    label=words, **style)
    label(offset, "DC around a burst, at input=18dB", "ms", "mean of each cycle", "lower right")
