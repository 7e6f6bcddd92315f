"""The presets crossfeed and virtual-surround."""

import numpy as np
import pytest

import sound


def test_crossfeed_gives_the_far_ear_the_bass_weaker_and_later(warpfx):
    got = warpfx.render(sound.impulse(100) * [0.25, 0], "--preset crossfeed")
    near, far = sound.response(got, 100)
    assert 20 * np.log10(abs(far / near)) == pytest.approx(-5.8, abs=0.5)
    assert 200e-6 < np.angle(near / far) / (2 * np.pi * 100) < 500e-6
    assert np.diff(sound.level_db(got, 8000)) < -20


def test_crossfeed_leaves_the_centre_its_tone(warpfx):
    signal = sound.noise(1000) * [1, 1]
    got = warpfx.render(signal, "--preset crossfeed --tail none")
    sound.assert_same(got, signal * sound.factor(-1.5))


def test_virtual_surround_is_binaural_with_headroom(warpfx):
    signal = sound.noise(2000, 6) / 10
    want = warpfx.render(signal, "binaural --tail none") * sound.factor(-6)
    sound.assert_same(warpfx.render(signal, "--preset virtual-surround --tail none"), want)


@pytest.mark.parametrize("rate, channels", [
    (8000, 1), (48000, 6), pytest.param(44100, 2, marks=pytest.mark.extended),
    pytest.param(192000, 8, marks=pytest.mark.extended)])
@pytest.mark.parametrize("name", ["crossfeed", "virtual-surround"])
def test_full_scale_in_every_channel_does_not_clip(warpfx, name, rate, channels):
    square = np.sign(sound.sine(110, rate // 20, rate)) * np.ones(channels)
    signal = np.vstack([square, np.sign(sound.noise(rate // 20, channels))])
    got = warpfx.render(signal, f"--preset {name}", rate)
    assert got.shape[1] == 2 and 0.4 < abs(got).max() < 1 and not warpfx.warnings
