"""The compressor, held against its static curve and its time constants."""

import numpy as np
import pytest

import sound

BACKENDS = ["cpu", "reference"]


def decibels(signal):
    return 20 * np.log10(abs(signal))


def curve(level, threshold, ratio, knee):
    over = level - threshold
    bend = level + (1 / ratio - 1) * (over + knee / 2) ** 2 / (2 * knee or 1)
    return np.select([2 * over <= -knee, 2 * over >= knee], [level, threshold + over / ratio], bend)


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize("threshold, ratio, knee, makeup",
                         [(-18, 4, 6, 0), (-30, 1.5, 0, 6), (-40, 100, 40, -3), (-20, 1, 10, 0)])
def test_steady_levels_follow_the_curve(warpfx, backend, threshold, ratio, knee, makeup):
    levels = np.arange(-70, 12, 0.5)
    got = warpfx.render(np.repeat(sound.factor(levels), 20),
                        f"compressor threshold={threshold} ratio={ratio} knee={knee} "
                        f"makeup={makeup} attack=0.01ms --backend {backend}")
    assert decibels(got[19::20, 0]) == pytest.approx(curve(levels, threshold, ratio, knee) + makeup,
                                                     abs=1e-4)


def test_a_tone_follows_the_curve_by_its_peak(warpfx):
    got = warpfx.render(4 * sound.sine(1000, 24000), "compressor")
    assert decibels(got[-480:].max()) == pytest.approx(-18 + 18 / 4, abs=0.05)


@pytest.mark.parametrize("hz, limit_db", [(40, -50), (100, -65)])
def test_by_default_a_bass_note_stays_clean(warpfx, hz, limit_db):
    power = abs(np.fft.rfft(warpfx.render(3.6 * sound.sine(hz, 96000), "compressor")[48000:, 0]))**2
    assert 10 * np.log10(power.sum() / power[hz] - 1) < limit_db


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize("rate", [44100, 96000])
def test_attack_and_release_are_time_constants_that_all_channels_share(warpfx, backend, rate):
    attack, release, frames = 0.005, 0.04, rate // 5
    signal = np.column_stack([np.full(2 * frames, 2**-10), np.repeat([-1.0, 0], frames)])
    got = warpfx.render(signal, f"compressor threshold=-20 ratio=2 attack={attack}s "
                        f"release={release}s --backend {backend}", rate)
    reduction = -decibels(got[:, 0] * 2**10)
    t = np.arange(1, frames + 1) / rate
    assert reduction[:frames] == pytest.approx(10 * (1 - np.exp(-t / attack)), abs=1e-4)
    recovery = (release * np.exp(-t / release) - attack * np.exp(-t / attack)) / (release - attack)
    assert reduction[frames:] == pytest.approx(10 * recovery, abs=0.01)


@pytest.mark.parametrize("rate, block, words", [
    (48000, 1, ""),
    (48000, 441, "threshold=-30 ratio=8 makeup=9"),
    (1000, 64, "threshold=-80 ratio=100 knee=0 attack=0.01 release=1 makeup=48"),
    (768000, 8192, "threshold=0 ratio=100 knee=40 attack=1s release=5s makeup=-24"),
])
def test_the_cpu_agrees_with_the_reference(warpfx, rate, block, words):
    signal = sound.padded(sound.noise(12000, 3, peak=8) * sound.sine(7, 12000), 13000, delay=500)
    want = warpfx.render(signal, f"compressor {words} --backend reference", rate)
    sound.assert_same(warpfx.render(signal, f"compressor {words} --block {block}", rate), want)
