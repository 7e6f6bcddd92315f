"""Picking, mixing and panning, each of which is a matrix."""

import numpy as np
import pytest

import sound

H = 0.5**0.5
NEAR, FAR = np.cos(np.pi / 8), np.sin(np.pi / 8)


@pytest.mark.parametrize("words, rows", [
    ("mix=mono", [[0.25, 0.25, 0.25, 0.25]]),
    ("mix=stereo", [[1], [1]]),
    ("mix=stereo", [[1, 0], [0, 1]]),
    ("mix=stereo", [[1, 0, H], [0, 1, H]]),
    ("mix=stereo", [[1, 0, H, 0], [0, 1, 0, H]]),
    ("mix=stereo", [[1, 0, H, H, 0], [0, 1, H, 0, H]]),
    ("mix=stereo", [[1, 0, H, 0, H, 0], [0, 1, H, 0, 0, H]]),
    ("mix=stereo", [[1, 0, H, 0, H, 0, H, 0], [0, 1, H, 0, 0, H, 0, H]]),
    ("pan=0", [[H], [H]]),
    ("pan=-1", [[1], [0]]),
    ("pan=0.5", [[FAR / H, 0], [0, NEAR / H]]),
    ("pick=3,1 mix=mono pan=-0.5", [[NEAR / 2, 0, NEAR / 2], [FAR / 2, 0, FAR / 2]]),
    ("pick=2,1 on=1,3", [[0, 0, 1], [0, 1, 0], [1, 0, 0]]),
])
def test_the_gains_are_as_stated(warpfx, words, rows):
    signal = sound.noise(101, len(rows[0]))
    for backend in ["cpu", "reference"]:
        got = warpfx.render(signal, f"channels {words} --backend {backend}")
        sound.assert_same(got, signal @ np.transpose(rows))


@pytest.mark.parametrize("pick, order", [
    ("all", [0, 1, 2]), ("2,1", [1, 0]), ("3,1-3,3", [2, 0, 1, 2, 2]),
])
def test_picking_is_exact(warpfx, pick, order):
    signal = sound.noise(101, 3)
    assert np.array_equal(warpfx.render(signal, f"channels pick={pick}"), signal[:, order])


@pytest.mark.parametrize("words, mention, status", [
    ("pick=8", "has 7 here", 1),
    ("mix=stereo", "not 7", 1),
    ("pan=0", "add mix=stereo", 1),
    ("pick=1-16384,1", "at most 16384", 2),
    ("on=1,1", "listed twice", 2),
])
def test_what_does_not_fit_is_refused(warpfx, words, mention, status):
    sound.write("in.wav", sound.noise(10, 7))
    warpfx.refuses(f"render in.wav out.wav channels {words}", mention, status=status)
