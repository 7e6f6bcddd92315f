"""One band from the keys."""

import numpy as np
import pytest

import bands
import sound

KINDS = ["peak", "lowshelf", "highshelf", "lowpass", "highpass", "bandpass", "notch", "allpass"]


@pytest.mark.parametrize("backend", ["cpu", "reference"])
@pytest.mark.parametrize("kind", KINDS)
def test_each_type_has_its_analytic_response(warpfx, kind, backend):
    for freq, gain, q, rate in [(30, 9, 4, 96000), (18000, -15, 0.4, 44100)]:
        words = f"eq type={kind} freq={freq} gain={gain} q={q} --backend {backend}"
        bands.assert_follows(warpfx.impulse_response(words, rate), [(kind, freq, gain, q)], 0, rate)


def test_the_default_q_is_butterworths(warpfx):
    ir = warpfx.impulse_response("eq type=highpass freq=200Hz")
    bands.assert_follows(ir, [("highpass", 200, 0, bands.BUTTERWORTH)])
    assert not warpfx.warnings


def test_a_flat_band_changes_nothing(warpfx):
    signal = sound.noise(500, 3)
    assert np.array_equal(warpfx.render(signal, "eq"), signal)


def test_channels_stay_apart_however_the_calls_are_cut(warpfx):
    signal, words = sound.noise(3000, 3), "eq freq=300 gain=12 q=3"
    got = warpfx.render(signal, words)
    sound.assert_same(got, warpfx.render(signal, f"{words} --backend reference"))
    assert np.array_equal(got, warpfx.render(signal, f"{words} --block 7"))


@pytest.mark.parametrize("words, rate", [
    ("type=lowpass freq=5 q=0.5", 768000),
    ("type=highpass freq=499 q=5", 1000),
    ("freq=5000 gain=60 q=200", 48000),
    ("type=lowshelf freq=8000 gain=-60 q=0.01", 48000),
])
def test_at_the_extremes_the_paths_agree_and_the_tail_holds_all(warpfx, words, rate):
    got = warpfx.impulse_response(f"eq {words}", rate)
    longer = warpfx.render(sound.impulse(len(got) // 4), f"eq {words} --backend reference", rate)
    sound.assert_same(sound.padded(got, len(longer)), longer, -100)


def test_a_tail_of_hours_is_cut_with_a_warning(warpfx):
    assert len(warpfx.impulse_response("eq freq=5 gain=60 q=200", 1000)) == 60001
    warpfx.said("cut after 60")


def test_a_gain_that_does_nothing_is_pointed_out(warpfx):
    warpfx.impulse_response("eq type=lowpass gain=6dB")
    warpfx.said("gain does nothing to type=lowpass")


@pytest.mark.parametrize("freq", [4000, 7500])
@pytest.mark.parametrize("kind, level", [
    ("peak", 0), ("highshelf", 0), ("lowpass", 0), ("notch", 0), ("allpass", 0), ("lowshelf", -6),
])
def test_from_half_the_rate_up_a_band_keeps_its_level_at_0_hz(warpfx, kind, level, freq):
    signal, gain = sound.noise(100, 3), "gain=-6dB" if "shelf" in kind or kind == "peak" else ""
    for backend in ["cpu", "reference"]:
        got = warpfx.render(signal, f"eq type={kind} freq={freq} {gain} --backend {backend}", 8000)
        sound.assert_same(got, signal * sound.factor(level))
        assert warpfx.messages.count("half the rate") == 1 and not warpfx.warnings
        assert ("left out" in warpfx.messages) == (level == 0)


@pytest.mark.parametrize("backend", ["cpu", "reference"])
@pytest.mark.parametrize("kind, order", [("highpass", 2), ("bandpass", 1)])
@pytest.mark.parametrize("freq", [4000, 5000, 20000])
def test_from_half_the_rate_up_a_pass_band_keeps_its_lower_slope(warpfx, kind, order, freq,
                                                                 backend):
    ir = warpfx.impulse_response(f"eq type={kind} freq={freq} --backend {backend}", 8000)
    for hz in [100, 1000, 2000, 3000, 3990]:
        x = hz / freq
        want = (x**4 if order == 2 else 2 * x**2) / (1 + x**4)
        assert sound.level_db(ir, hz, 8000) == pytest.approx(10 * np.log10(want), abs=0.85 * order)
