"""An impulse response keeps its level at any rate, until it is normalised on request."""

import re

import numpy as np
import pytest

import sound

RATE_PAIRS = [(48000, 96000), (96000, 48000), (44100, 48000), (48000, 44100), (8000, 192000)]


@pytest.mark.parametrize("ir_rate, rate", RATE_PAIRS)
@pytest.mark.parametrize("at, frames", [(100, 400), (0, 400), (0, 1)])
def test_a_resampled_impulse_is_a_plain_delay(warpfx, ir_rate, rate, at, frames):
    sound.write("ir.wav", sound.impulse(frames, at), ir_rate)
    signal = sound.padded(sound.impulse(1), 20000, delay=10000)
    got = warpfx.render(signal, "convolve ir=ir.wav", rate)

    assert len(got) == len(signal) + max(1, round(frames * rate / ir_rate)) - 1
    for hz in (1000, 0.4 * min(ir_rate, rate)):
        want = np.exp(-2j * np.pi * hz * (10000 / rate + at / ir_rate))
        assert abs(sound.response(got, hz, rate) - want) < 1e-4


@pytest.mark.parametrize("ir_rate, rate", RATE_PAIRS)
@pytest.mark.parametrize("predelay_ms", [0, 10])
def test_a_resampled_ir_stays_aligned_with_the_dry_sound(warpfx, ir_rate, rate, predelay_ms):
    sound.write("ir.wav", sound.impulse(1), ir_rate)
    signal = sound.sine(1000, 8000, rate) * np.hanning(8000)[:, None] ** 2
    got = warpfx.render(signal, f"convolve ir=ir.wav dry=0dB predelay={predelay_ms}ms", rate)
    wet = sound.padded(signal, len(got), delay=rate * predelay_ms // 1000)
    # A predelay has room for all the ringing before the tap; without one it is cut 80 dB down.
    sound.assert_same(got, sound.mix(wet, signal), limit_db=-100 if predelay_ms else -90)


@pytest.mark.parametrize("rate", [48000, 44100, 96000])
@pytest.mark.parametrize("inputs, channels, outputs", [(1, 1, 1), (1, 2, 2), (2, 2, 2), (2, 4, 2)])
def test_energy_is_summed_over_paths_and_averaged_over_outputs(warpfx, rate, inputs, channels,
                                                               outputs):
    ir = sound.write("ir.wav", sound.noise(900, channels) * np.arange(1, channels + 1), rate)
    signal = sound.noise(300, inputs)
    got = warpfx.render(signal, "convolve ir=ir.wav normalize=energy", rate)

    gain = sound.energy(ir, outputs, rate) ** -0.5
    convolve = sound.convolve_matrix if channels == 4 else sound.convolve
    sound.assert_same(got, gain * convolve(signal, ir))
    printed = re.search(r"normalize=energy.* ([-+][\d.]+) dB", warpfx.messages)
    assert float(printed[1]) == pytest.approx(20 * np.log10(gain), abs=0.01)


def test_a_mono_ir_has_the_same_energy_on_any_number_of_channels(warpfx):
    sound.write("ir.wav", [0.375, 0.5])
    sound.assert_same(warpfx.render([[1.0, 1.0, 1.0]], "convolve ir=ir.wav normalize=energy"),
                      [[0.6] * 3, [0.8] * 3])


def test_peak_scales_all_channels_by_the_loudest_frequency(warpfx):
    ir = sound.write("ir.wav", [[0.5, 0.25], [-1.5, 0.25]])  # loudest at half the rate: 2
    sound.assert_same(warpfx.impulse_response("convolve ir=ir.wav normalize=peak"), ir / 2)


@pytest.mark.parametrize("ir", [sound.noise(4096), sound.sine(1001.3, 4096)], ids=["noise", "ring"])
def test_peak_finds_a_resonance_between_bins(warpfx, ir):
    sound.write("ir.wav", ir)
    got = warpfx.impulse_response("convolve ir=ir.wav normalize=peak")
    loudest = abs(np.fft.rfft(got[:, 0], 1 << 21)).max()
    assert 20 * np.log10(loudest) == pytest.approx(0, abs=0.01)


@pytest.mark.parametrize("method", ["energy", "peak"])
def test_normalising_ignores_trailing_zeros(warpfx, method):
    ir = sound.write("short.wav", sound.noise(100))
    sound.write("long.wav", sound.padded(ir, 30000))
    short = warpfx.impulse_response(f"convolve ir=short.wav normalize={method}")
    sound.assert_same(warpfx.impulse_response(f"convolve ir=long.wav normalize={method}")[:100],
                      short)


@pytest.mark.parametrize("method", ["energy", "peak"])
def test_normalising_does_not_depend_on_the_rate_of_the_stream(warpfx, method):
    sound.write("ir.wav", sound.padded(sound.noise(500), 4500, delay=2000))
    levels = [
        sound.level_db(warpfx.impulse_response(f"convolve ir=ir.wav normalize={method}", rate),
                       1000, rate)
        for rate in (16000, 44100, 48000, 96000)
    ]
    assert np.ptp(levels) < 0.001


@pytest.mark.parametrize("gain_db, normalize, warns", [
    (5.9, "none", False), (6.1, "none", True), (25, "none", True), (25, "energy", False),
])
def test_an_ir_that_adds_over_6_db_is_warned_of(warpfx, gain_db, normalize, warns):
    sound.write("ir.wav", np.full(100, sound.factor(gain_db) / 10))
    warpfx.render([0.001], f"convolve ir=ir.wav normalize={normalize} --quiet")
    assert len(warpfx.warnings) == warns
    if warns:
        warpfx.said("ir.wav", f"{gain_db:.1f} dB", "normalize=")


def test_a_silent_ir_is_warned_of_and_cannot_be_normalised(warpfx):
    sound.write("ir.wav", np.zeros(10))
    assert not warpfx.impulse_response("convolve ir=ir.wav").any()
    warpfx.said("warning:", "ir.wav", "silent")
    warpfx.refuses("render in.wav out.wav convolve ir=ir.wav normalize=energy", "ir.wav", "silent")
