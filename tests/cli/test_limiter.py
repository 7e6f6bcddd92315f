"""The limiter, held against libebur128's true-peak meter."""

import ctypes

import numpy as np
import pytest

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
    assert true_peak_db(got, rate) == pytest.approx(-1, abs=0.1)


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
