"""Echoes, against their difference equation."""

import numpy as np
import pytest
from scipy.signal import lfilter

import sound

BACKENDS = pytest.mark.parametrize("backend", ["cpu", "cpu --block 7", "reference"])
WET = "wet=0dB dry=off"


def echoes(signal, frames, feedback, pole):
    zeros, poles = np.zeros((2, frames + 2))
    zeros[frames] = 1 - pole
    poles[:2] = 1, -pole
    poles[frames] -= feedback * (1 - pole)
    return lfilter(zeros, poles, signal, axis=0)


def test_by_default_quiet_echoes_follow_the_dry_sound(warpfx):
    ir = warpfx.impulse_response("delay")[:, 0]
    assert list(np.flatnonzero(ir)) == list(range(0, 120001, 12000))
    assert ir[::12000] == pytest.approx([1, *sound.factor(-12) * 0.3 ** np.arange(10)])


def test_without_feedback_it_is_a_plain_delay(warpfx):
    signal = sound.noise(500, 2)
    got = warpfx.render(signal, f"delay time=2ms feedback=0 {WET}")
    assert np.array_equal(got, sound.padded(signal, 596, 96))


@BACKENDS
@pytest.mark.parametrize("frames, feedback, damping, rate", [
    (144, 0.6, 3000, 48000), (48, -0.99, 20000, 48000), (1, 0.99, 100, 1000),
    (192, 0.5, 100, 192000),
])
def test_the_echoes_are_all_there(warpfx, backend, frames, feedback, damping, rate):
    signal = sound.noise(400, 3)
    got = warpfx.render(signal, f"delay time={frames / rate}s feedback={feedback} "
                        f"damping={damping} {WET} --backend {backend}", rate)
    length, pole = len(got) * 3 // 2, np.exp(-2 * np.pi * damping / rate)
    want = echoes(sound.padded(signal, length), frames, feedback, pole)
    sound.assert_same(got, want[:len(got)])
    sound.assert_same(sound.padded(got, length), want, -90)


@BACKENDS
@pytest.mark.parametrize("frame", [[0.5], [0.75, 0.25]])
def test_pingpong_starts_on_the_left(warpfx, backend, frame):
    words = f"delay time=1ms feedback=0.5 pingpong=on {WET} --backend {backend}"
    got = warpfx.render([frame], words)
    want = np.zeros((16 * 48 + 1, 2))
    for echo in range(1, 17):
        want[48 * echo, (echo - 1) % 2] = 0.5**echo
    assert np.array_equal(got, want)


@BACKENDS
@pytest.mark.parametrize("ms, rate", [(0.11, 48000), (0.004, 44100), (0.99, 96000)])
def test_a_time_below_1_ms_is_exact_up_to_045_of_the_rate(warpfx, backend, ms, rate):
    words = f"delay time={ms}ms feedback=0 {WET} --backend {backend}"
    ir = warpfx.render(sound.impulse(41, at=40), words, rate)[:, 0]
    cycles = np.fft.rfftfreq(1000)[:451]
    want = np.exp(-2j * np.pi * cycles * (40 + ms * rate / 1000))
    assert abs(np.fft.rfft(ir, 1000)[:451] - want).max() < sound.factor(-90)


@pytest.mark.parametrize("ms, frames", [(0, 0), (0.5, 24), (1.01, 48)])
def test_whole_frames_are_copied_exactly(warpfx, ms, frames):
    signal = sound.noise(500, 2)
    got = warpfx.render(signal, f"delay time={ms}ms feedback=0 {WET}")
    assert np.array_equal(got, sound.padded(signal, 500 + frames, frames))


@BACKENDS
@pytest.mark.parametrize("ms, top", [(0, 0.45), (0.01, 0.45), (0.05, 0.02), (0.21, 0.3),
                                     (0.9, 0.45)])
def test_repeats_come_at_the_exact_time_but_at_least_a_frame_apart(warpfx, backend, ms, top):
    words = f"delay time={ms}ms feedback=-0.7 {WET} --backend {backend}"
    ir = warpfx.render(sound.impulse(41, at=40), words)[:, 0]
    turns = -2j * np.pi * np.fft.rfftfreq(4000)[:int(4000 * top)]
    want = np.exp(turns * (40 + 48 * ms)) / (1 + 0.7 * np.exp(turns * max(1, 48 * ms)))
    assert np.fft.rfft(ir, 4000)[:len(turns)] == pytest.approx(want, rel=1e-3)


def test_pingpong_needs_a_pair(warpfx):
    sound.write("in.wav", sound.noise(10, 3))
    warpfx.refuses("render in.wav out.wav delay pingpong=on", "1 or 2 channels", "on=1,2")
