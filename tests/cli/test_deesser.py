"""The de-esser, held against the equations of its page."""

import numpy as np
import pytest
from scipy.signal import bilinear, lfilter

import sound

BACKENDS = ["cpu", "reference"]
FRAMES = 9600


def warped(hz, freq):
    return np.tan(np.pi * hz / sound.RATE) / np.tan(np.pi * freq / sound.RATE)


def shelf(signal, gain, freq):
    k = np.tan(np.pi * freq / sound.RATE)
    return lfilter(*bilinear([gain, np.sqrt(2 * gain), 1], [1, np.sqrt(2), 1], 0.5 / k), signal, 0)


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize("threshold, ratio, most", [(-30, 4, 20), (-20, 2, 20), (-60, 100, 9)])
def test_a_sibilant_in_one_channel_sets_a_shelf_in_all(warpfx, backend, threshold, ratio, most):
    hz, freq = 7001, 5000
    heard_db = 20 * np.log10(0.25 * warped(hz, freq)**4 / (1 + warped(hz, freq)**4))
    reduction_db = min((1 - 1 / ratio) * (heard_db - threshold), most)
    faint = sound.noise(FRAMES, peak=1e-3)
    got = warpfx.render(np.hstack([faint, faint, sound.sine(hz, FRAMES)]),
                        f"deesser freq={freq} threshold={threshold} ratio={ratio} range={most} "
                        f"release=1s --tail none --backend {backend}")
    want = shelf(faint, sound.factor(-reduction_db), freq)
    # The tone's abrupt start overshoots, which the long release remembers.
    sound.assert_same(got[FRAMES // 2:, :1], want[FRAMES // 2:], -100 if most == 9 else -40)


@pytest.mark.parametrize("backend", BACKENDS)
def test_a_loud_vowel_and_a_quiet_ess_pass_bit_for_bit(warpfx, backend):
    voice = 3 * sound.sine(900, FRAMES) + 0.05 * sound.sine(7000, FRAMES)
    voice = (voice * np.hanning(FRAMES)[:, None]).astype(np.float32)
    assert (warpfx.render(voice, f"deesser --tail none --backend {backend}") == voice).all()


@pytest.mark.parametrize("backend", BACKENDS)
def test_attack_and_release_are_time_constants(warpfx, backend):
    """The shelf's whole depth is at half the rate, so a faint tone there shows the gain."""
    fastest = (-1.0) ** np.arange(2 * FRAMES)
    signal = np.column_stack([fastest * np.repeat([0.5, 0], FRAMES), fastest * 2**-12])
    got = warpfx.render(signal, "deesser range=6 attack=10ms release=40ms "
                                f"--tail none --backend {backend}")
    reduction = -20 * np.log10(got[:, 1] / signal[:, 1])
    t = np.arange(1, FRAMES + 1) / sound.RATE
    assert reduction[:FRAMES] == pytest.approx(6 * (1 - np.exp(-t / 0.01)), abs=0.01)
    assert reduction[FRAMES:] == pytest.approx(2 * (4 * np.exp(-t / 0.04) - np.exp(-t / 0.01)),
                                               abs=0.03)


@pytest.mark.parametrize("backend", BACKENDS)
def test_listen_gives_what_is_taken_away(warpfx, backend):
    signal = sound.noise(4000, 2)
    taken = warpfx.render(signal, f"deesser listen=on --tail none --backend {backend}")
    assert taken.std() > signal.std() / 4
    kept = warpfx.render(signal, f"deesser --tail none --backend {backend}")
    sound.assert_same(taken + kept, signal)


@pytest.mark.parametrize("rate, freq", [(48000, 1000), (48000, 4500), (8000, 16000)])
def test_the_tail_holds_the_ringing_of_the_shelf(warpfx, rate, freq):
    signal, words = sound.noise(4000), f"deesser freq={freq} threshold=-80 range=40 release=1s"
    got = warpfx.render(signal, words, rate)
    want = warpfx.render(sound.padded(signal, 8000), f"{words} --tail none", rate)
    assert np.abs(got[4000:]).max() > 1e-3 and np.abs(want[len(got):]).max() < 2e-5
    sound.assert_same(got, want[:len(got)])


@pytest.mark.parametrize("rate, block, words", [
    (48000, 1, ""),
    (8000, 441, "freq=16kHz threshold=-80 ratio=100 range=40 attack=0.01 release=1"),
    (768000, 8192, "freq=1kHz range=40 attack=100 release=1s"),
])
def test_the_cpu_agrees_with_the_reference(warpfx, rate, block, words):
    signal = sound.padded(sound.noise(12000, 3, peak=4) * sound.sine(7, 12000), 13000, delay=500)
    want = warpfx.render(signal, f"deesser {words} --backend reference", rate)
    sound.assert_same(warpfx.render(signal, f"deesser {words} --block {block}", rate), want, -110)
