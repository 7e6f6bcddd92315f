"""Loudness against ffmpeg, and true peak against libebur128 when it interpolates every sample."""

import re
import subprocess

import numpy as np
import pytest

import sound
from test_limiter import true_peak_db


def ffmpeg(*words):
    return subprocess.run(["ffmpeg", "-nostdin", "-hide_banner", *words], check=True,
                          capture_output=True, text=True).stderr


@pytest.mark.parametrize("channels, rate, layout", [
    (1, 48000, None), (2, 44100, None), (6, 48000, None), (5, 48000, None), (4, 48000, "quad"),
])
def test_loudness_agrees_with_ffmpeg(warpfx, channels, rate, layout):
    """Every channel has a level of its own, and the quiet end falls under the relative gate.

    ffmpeg gives 7.1's backs the weight of its sides, so test_surround.py has that layout.
    """
    signal = sound.noise(2 * rate, channels) * np.linspace(0.3, 1, channels)
    signal[rate:] *= 0.03
    sound.write("plain.wav", signal, rate)
    name = "mapped.wav" if layout else "plain.wav"
    if layout:
        ffmpeg("-i", "plain.wav", "-af", f"channelmap=channel_layout={layout}", name)
    log = ffmpeg("-i", name, "-af", "ebur128=metadata=1,ametadata=print", "-f", "null", "-")
    want = float(re.findall(r"lavfi\.r128\.I=(\S+)", log)[-1])

    with open(name, "rb") as redirected:
        warpfx.finish(warpfx.start(f"compare {name} - --json", stdin=redirected))
    for got in re.findall(rb'"loudness_lufs": ([^,]+)', warpfx.output) or [None]:
        assert float(got) == pytest.approx(want, abs=0.1)


@pytest.mark.parametrize("rate", [44100, 96000])
def test_skipping_smooth_stretches_loses_no_true_peak(warpfx, rate):
    """Each burst peaks between its samples, just above an earlier peak that is on one."""
    n = np.arange(200)
    bursts = [np.hanning(200) * np.cos(2 * np.pi * (n - 99.5) / period) for period in (3, 4, 9, 40)]
    decoy = np.hanning(801)
    for burst, start in zip(bursts, [2000, 2460, 16284, 32668]):
        signal = sound.padded(burst, 33000, start)
        signal[:801, 0] = decoy * 0.999 * sound.factor(true_peak_db(signal, rate))
        signal = sound.write("a.wav", signal, rate)
        found = warpfx.json("compare a.wav a.wav")["a"]
        assert found["true_peak_dbtp"] == pytest.approx(true_peak_db(signal, rate), abs=1e-4)


def test_more_channels_than_the_meter_takes_still_compare(warpfx):
    a = sound.write("a.wav", sound.noise(500, 70), 1000)
    sound.write("b.wav", a * (np.arange(70) != 68), 1000)
    found = warpfx.json("compare a.wav b.wav")
    assert found["a"]["loudness_lufs"] is None and found["worst_channel"] == 69
    assert found["a"]["true_peak_dbtp"] >= 20 * np.log10(abs(a).max())
