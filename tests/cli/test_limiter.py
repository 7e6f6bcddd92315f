"""The limiter, held against libebur128's true-peak meter and two that oversample 16 times."""

import ctypes

import numpy as np
import pytest
from scipy.fft import next_fast_len
from scipy.signal import butter, fftconvolve, firwin, resample, resample_poly, sosfilt

import sound

TRUE_PEAK_MODE = 0b110001


def true_peak_db(signal, rate):
    library = ctypes.CDLL("libebur128.so.1")
    library.ebur128_init.restype = ctypes.c_void_p
    # Silence flushes the meter's filter.
    samples = np.ascontiguousarray(sound.padded(signal, len(signal) + 64))
    meter = ctypes.c_void_p(library.ebur128_init(samples.shape[1], ctypes.c_ulong(rate),
                                                 TRUE_PEAK_MODE))
    assert not library.ebur128_add_frames_double(meter, ctypes.c_void_p(samples.ctypes.data),
                                                 ctypes.c_size_t(len(samples)))
    peaks = [ctypes.c_double() for _ in samples.T]
    for channel, peak in enumerate(peaks):
        assert not library.ebur128_true_peak(meter, channel, ctypes.byref(peak))
    library.ebur128_destroy(ctypes.byref(meter))
    return 20 * np.log10(max(peak.value for peak in peaks))


def ideal_peak_db(signal):
    fine = resample(sound.padded(signal, next_fast_len(len(signal) + 1000)),
                    16 * next_fast_len(len(signal) + 1000))
    return 20 * np.log10(abs(fine).max())


def filtered_peak_db(signal):
    """By a meter of 64 taps to a point, which is flat to 0.45 of the rate."""
    taps = firwin(64 * 16 + 1, 1 / 16, window=("kaiser", 9))
    fine = resample_poly(sound.padded(signal, len(signal) + 64, 32), 16, 1, window=taps)
    return 20 * np.log10(abs(fine).max())


def band_limited(signal):
    """To 0.45 of the rate."""
    taps = firwin(801, 0.89, window=("kaiser", 12))
    return fftconvolve(sound.columns(signal), taps[:, None], axes=0)


def bright_signals():
    n = np.arange(12000)
    noise = sound.noise(len(n), peak=10)[:, 0]
    vowel = sosfilt(butter(1, [0.2, 0.3], "bandpass", output="sos"), (n % 131 == 0) + noise / 100)
    return {
        "noise": noise,
        "binary noise": 5 * np.sign(noise),
        "clipped voice": 4 * np.clip(100 * vowel, -1, 1),
        "drums": 3 * noise * np.exp(-(n % 1500) / 60),
    }


def hard_signals(rate):
    frames = rate // 2
    n = np.arange(frames)
    return {
        "noise": sound.noise(frames, 2, peak=10),
        "bursts": sound.noise(frames, peak=10) * sound.columns((n % 3001 < 40) * n / frames),
        "square": np.where(n * 997 % rate < rate / 2, 10.0, -10.0),
        "low square": np.where(n * 50 % rate < rate / 2, 10.0, -10.0),
        "quarter rate": 10 * np.sin(np.pi / 2 * n + np.pi / 4),
        "impulses": np.where(n % (frames // 3) == 0, 10.0, 0),
        "sweep": 10 * np.sin(np.pi / 2 * n**2 / frames),
    }


@pytest.mark.parametrize("rate", [44100, 48000, 96000])
@pytest.mark.parametrize("name", hard_signals(1000))
def test_hard_signals_reach_the_ceiling_and_stay_under_it(warpfx, rate, name):
    got = warpfx.render(hard_signals(rate)[name], "limiter", rate)
    assert true_peak_db(got, rate) < -0.99
    # That meter reads the highest sounds too low.
    assert ideal_peak_db(got) > -1.2


@pytest.mark.parametrize("rate", [16000, 48000, 192000])
@pytest.mark.parametrize("name", bright_signals())
def test_sound_below_045_of_the_rate_peaks_at_the_ceiling(warpfx, rate, name):
    got = warpfx.render(band_limited(bright_signals()[name]), "limiter", rate)
    assert ideal_peak_db(got) == pytest.approx(-1, abs=0.1)


@pytest.mark.parametrize("name", bright_signals())
def test_sound_up_to_half_the_rate_stays_near_the_ceiling(warpfx, name):
    got = warpfx.render(bright_signals()[name], "limiter", 16000)
    assert filtered_peak_db(got) < -0.8
    assert -1.2 < ideal_peak_db(got) < 0


@pytest.mark.parametrize("rate", [8000, 48000])
def test_the_worst_tone_under_the_steepest_gain(warpfx, rate):
    """Every crest is halfway between two of the limiter's points, and clicks of 80 dB duck it."""
    n = np.arange(12000)
    tone = 3 * np.cos(2 * np.pi * 4 / 9 * (n - 1 / 16))
    tone *= np.minimum(1, np.minimum(n, n[::-1]) / 1000)
    clicks = 1e4 * (n % (rate // 40 + 101) == 0)
    got = warpfx.render(np.c_[tone, clicks], "limiter release=1ms", rate)
    assert -1 < ideal_peak_db(got[:, 0]) < -0.8


@pytest.mark.parametrize("name", bright_signals())
def test_sound_just_under_the_ceiling_is_untouched(warpfx, name):
    signal = band_limited(bright_signals()[name])
    signal = (signal * sound.factor(-1.15 - ideal_peak_db(signal))).astype(np.float32)
    assert np.array_equal(warpfx.render(signal, "limiter"), signal)


@pytest.mark.parametrize("rate", [1000, 48000, 768000])
@pytest.mark.parametrize("ceiling, release", [(-60, "1ms"), (0, "5s")])
def test_the_extremes_hold_the_ceiling(warpfx, rate, ceiling, release):
    signal = sound.noise(20000, 2, peak=1) * sound.factor(sound.noise(20000, peak=80))
    got = warpfx.render(signal, f"limiter ceiling={ceiling}dB release={release}", rate)
    assert ceiling - 1 < true_peak_db(got, rate) < ceiling + 0.1


@pytest.mark.parametrize("backend", ["cpu", "reference"])
def test_quiet_sound_comes_out_exactly_as_it_went_in(warpfx, backend):
    signal = sound.noise(3000, 2)
    assert np.array_equal(warpfx.render(signal, f"limiter --backend {backend}"), signal)


def test_all_channels_get_one_gain_which_holds_and_then_recovers(warpfx):
    signal = np.hstack([4 * sound.impulse(9000, at=1000), np.full((9000, 1), 0.125)])
    got = warpfx.render(signal, "limiter ceiling=0dB release=50ms")
    reduction = -np.log(got[:, 1] / 0.125)
    assert not reduction[:900].any()
    assert got[1000, 0] == pytest.approx(1)
    assert reduction[1000:1650] == pytest.approx(np.log(4))
    assert reduction[3000 + 2400] / reduction[3000] == pytest.approx(1 / np.e, rel=1e-4)


def test_a_bass_note_is_turned_down_without_distortion(warpfx):
    signal = 20 * sound.sine(40, 24000)
    got = warpfx.render(signal, "limiter")
    steady = got[4800:-4800]
    assert steady.max() == pytest.approx(sound.factor(-1), rel=0.002)
    sound.assert_same(steady, signal[4800:-4800] / 5 * steady.max(), -100)


@pytest.mark.parametrize("block, simd", [(1, "baseline"), (441, "avx2"), (8192, "baseline")])
def test_the_cpu_agrees_with_the_reference(warpfx, block, simd):
    signal = sound.noise(12000, 3, peak=8) * sound.sine(7, 12000)
    want = warpfx.render(signal, "limiter release=20ms --backend reference")
    warpfx.env["WARPFX_SIMD"] = simd
    sound.assert_same(warpfx.render(signal, f"limiter release=20ms --block {block}"), want)
