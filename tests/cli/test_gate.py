"""The gate, held against its thresholds and its times."""

import numpy as np
import pytest

import sound

BACKENDS = ["cpu", "reference"]
FAST = "attack=0.01ms release=1ms hold=0ms"


def gains(warpfx, detected, words, rate=sound.RATE):
    """A faint second channel shows the gain."""
    faint = np.full(len(detected), 2.0**-20)
    return warpfx.render(np.column_stack([detected, faint]), f"gate {words}", rate)[:, 1] / faint


@pytest.mark.parametrize("backend", BACKENDS)
def test_it_opens_at_the_threshold_and_closes_only_below_the_hysteresis(warpfx, backend):
    levels_db = [-60, -40.1, -39.9, -49.9, -50.1, -40.1, -20]
    got = gains(warpfx, np.repeat(-sound.factor(np.array(levels_db)), 2000),
                f"threshold=-40 hysteresis=10 range=20 {FAST} --backend {backend}")
    assert got[1999::2000] == pytest.approx([0.1, 0.1, 1, 1, 0.1, 0.1, 1], rel=1e-5)


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize("rate", [44100, 96000])
def test_attack_hold_and_release(warpfx, backend, rate):
    frames, held = rate // 5, round((0.03 + 0.01) * rate)
    got = gains(warpfx, np.repeat([0.5, 0], frames),
                f"range=40 attack=5ms hold=30ms release=20ms --backend {backend}", rate)
    t = np.arange(1, frames + 1) / rate
    assert got[:frames] == pytest.approx(1 - 0.99 * np.exp(-t / 0.005), abs=1e-6)
    assert (got[frames:frames + held] == 1).all()
    assert got[frames + held:] == pytest.approx(0.01 + 0.99 * np.exp(-t[:-held] / 0.02), abs=1e-6)


def test_a_bass_note_passes_bit_for_bit_even_with_no_hold(warpfx):
    note = sound.sine(50, 9600).astype(np.float32)
    got = warpfx.render(note, f"gate threshold=-12.1 hysteresis=0 {FAST}")
    assert (got[480:] == note[480:]).all()


@pytest.mark.parametrize("backend", BACKENDS)
def test_a_side_chain_takes_the_inputs_place(warpfx, backend):
    sound.write("key.wav", np.outer(np.repeat([0, 0.5, 0], 2000), [0, 0, 1]))
    got = warpfx.render(np.full((6000, 2), 0.25), f"gate sidechain=key range=60 {FAST} "
                        f"--in key=key.wav --backend {backend}")
    assert got[1999::2000] == pytest.approx(0.25 * np.outer([0.001, 1, 0.001], [1, 1]), rel=1e-5)


@pytest.mark.parametrize("rate, block, words", [
    (48000, 1, "threshold=-10 hold=2ms"),
    (1000, 64, "threshold=-3 hysteresis=0 range=120 attack=0.01 hold=0 release=1"),
    (768000, 8192, "threshold=-100 hysteresis=40 attack=1s hold=10s release=5s"),
])
def test_the_cpu_agrees_with_the_reference(warpfx, rate, block, words):
    signal = sound.noise(12000, 3, peak=4) * sound.sine(7, 12000)
    want = warpfx.render(signal, f"gate {words} --backend reference", rate)
    sound.assert_same(warpfx.render(signal, f"gate {words} --block {block}", rate), want)
