"""An impulse response keeps its level at any rate, until it is normalised on request."""

import re
from pathlib import Path

import numpy as np
import pytest
from scipy.signal import butter, sosfilt

import sound
from loudness import loudness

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


@pytest.mark.parametrize("method", ["energy", "peak", "loudness"])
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


def pink(channels, rate):
    """Three seconds from 20 Hz to 20 kHz. Channels share no frequency, so they are unrelated."""
    hz = np.fft.rfftfreq(3 * rate, 1 / rate)[:, None]
    owned = np.arange(len(hz))[:, None] % channels == np.arange(channels)
    phases = np.exp(2j * np.pi * np.random.default_rng(0).random(hz.shape))
    spectrum = phases * owned * (hz >= 20) * (hz <= 20000) / np.sqrt(np.maximum(hz, 1))
    signal = np.fft.irfft(spectrum, axis=0)
    return 0.1 * signal / abs(signal).max()


def gain_lu(warpfx, words, channels, rate=sound.RATE):
    dry = pink(channels, rate)
    return loudness(warpfx.render(dry, f"{words} --tail none", rate), rate) - loudness(dry, rate)


def cabinet(channels):
    band = butter(2, [90, 4000], "bandpass", fs=44100, output="sos")
    taps = sound.padded(sound.noise(30, channels) * np.arange(1, channels + 1), 2000)
    return sound.write("ir.wav", sosfilt(band, taps, axis=0), 44100)


@pytest.mark.parametrize("inputs, channels, layout, rate", [
    (1, 1, "auto", 8000), (1, 1, "auto", 96000), (2, 1, "auto", 44100), (1, 2, "auto", 48000),
    (2, 2, "auto", 16000), (2, 4, "auto", 48000), (6, 6, "auto", 48000), (2, 2, "matrix", 48000),
    (6, 12, "matrix", 48000),
])
def test_loudness_keeps_pink_noise_as_loud_as_it_was(warpfx, inputs, channels, layout, rate):
    cabinet(channels)
    words = f"convolve ir=ir.wav layout={layout} normalize=loudness"
    assert gain_lu(warpfx, words, inputs, rate) == pytest.approx(0, abs=0.15)


def write_paths(method, *paths):
    rows = ", ".join(f"{{input: {a}, output: {b}, file: {rest}}}" for a, b, rest in paths)
    Path("p.yaml").write_text(
        f"chain: [{{effect: convolve, normalize: {method}, paths: [{rows}]}}]")


def test_loudness_takes_in_the_gains_delays_and_rates_of_paths(warpfx):
    cabinet(2)
    sound.write("wire.wav", [0.5], 96000)
    write_paths("loudness", (1, 1, "ir.wav"), (1, 1, "ir.wav, delay: 0.5ms"),
                (2, 1, "ir.wav, channel: 2, gain: -6dB"), (2, 3, "wire.wav"), (2, 3, "ir.wav"))
    assert gain_lu(warpfx, "--preset p.yaml", 2) == pytest.approx(0, abs=0.15)


@pytest.mark.parametrize("method", ["energy", "peak", "loudness"])
def test_paths_that_join_the_same_pair_are_normalised_as_their_sum(warpfx, method):
    sound.write("a.wav", [0.5])
    sound.write("b.wav", [-0.25])
    write_paths(method, (1, 1, "a.wav"), (1, 1, "b.wav"), (1, 1, "a.wav"))
    sound.assert_same(warpfx.impulse_response("--preset p.yaml"), [1])


@pytest.mark.acoustics
@pytest.mark.parametrize("name", ["cab-80s-uk", "cab-vintage-us", "hall-spokane-stereo"])
def test_real_responses_keep_the_loudness_of_pink_noise(warpfx, recordings, name):
    dry = np.tile(pink(1, sound.RATE), (2, 1))
    wet = warpfx.render(dry, f"convolve ir=audio/ir/{name}-44k.wav normalize=loudness --tail none")
    settled = wet[len(dry) // 2:]
    assert loudness(settled, sound.RATE) == pytest.approx(loudness(dry, sound.RATE), abs=0.15)


@pytest.mark.parametrize("gain_db, normalize, warns", [
    (5.9, "none", False), (6.1, "none", True), (25, "none", True), (25, "energy", False),
])
def test_an_ir_that_adds_over_6_db_is_warned_of(warpfx, gain_db, normalize, warns):
    sound.write("ir.wav", np.full(100, sound.factor(gain_db) / 10))
    warpfx.render([0.001], f"convolve ir=ir.wav normalize={normalize} --quiet")
    assert len(warpfx.warnings) == warns
    if warns:
        warpfx.said("ir.wav", f"{gain_db:.1f} dB", "normalize=loudness")


def test_a_silent_ir_is_warned_of_and_cannot_be_normalised(warpfx):
    sound.write("ir.wav", np.zeros(10))
    assert not warpfx.impulse_response("convolve ir=ir.wav").any()
    warpfx.said("warning:", "ir.wav", "silent")
    warpfx.refuses("render in.wav out.wav convolve ir=ir.wav normalize=energy", "ir.wav", "silent")
