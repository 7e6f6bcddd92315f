"""Picking, mixing and panning, each of which is a matrix."""

import numpy as np
import pytest

import sound
import speakers

H = 0.5**0.5
NEAR, FAR = np.cos(np.pi / 8), np.sin(np.pi / 8)


@pytest.mark.parametrize("words, rows", [
    ("mix=average", [[0.25, 0.25, 0.25, 0.25]]),
    ("mix=mono", [[0.5, 0.5]]),
    ("mix=mono", [[0.5, 0.5, H, 0, H / 2, H / 2]]),
    ("mix=mono", [[0.1] * 10]),
    ("mix=stereo", [[1], [1]]),
    ("mix=stereo", [[1, 0], [0, 1]]),
    ("mix=stereo", [[1, 0, H], [0, 1, H]]),
    ("mix=stereo", [[1, 0, H, 0], [0, 1, 0, H]]),
    ("mix=stereo", [[1, 0, H, H, 0], [0, 1, H, 0, H]]),
    ("mix=stereo", [[1, 0, H, 0, H, 0], [0, 1, H, 0, 0, H]]),
    ("mix=stereo", [[1, 0, H, 0, 0.5, H, 0], [0, 1, H, 0, 0.5, 0, H]]),
    ("mix=stereo", [[1, 0, H, 0, H, 0, H, 0], [0, 1, H, 0, 0, H, 0, H]]),
    ("mix=midside", [[0.5, 0.5], [0.5, -0.5]]),
    ("mix=leftright", [[1, 1], [1, -1]]),
    ("pick=3,1 mix=midside", [[0.5, 0, 0.5], [-0.5, 0, 0.5]]),
    ("mix=midside channels mix=leftright", [[1, 0], [0, 1]]),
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


def matrix(warpfx, channels, layout, words):
    return 2 * speakers.render(warpfx, np.eye(channels) / 2, layout, words).T


@pytest.mark.parametrize("layout, left, right", [
    ("LFE", [1], [1]),
    ("Ls Rs", [1, 0], [0, 1]),
    ("L", [1, 0], [0, 1]),
    ("C LFE", [H, 0], [H, 0]),
    ("L LFE", [1, 0], [0, 0]),
    ("L R LFE", [1, 0, 0], [0, 1, 0]),
    ("L R C LFE", [1, 0, H, 0], [0, 1, H, 0]),
    ("L R C Cb", [1, 0, H, 0.5], [0, 1, H, 0.5]),
    ("L R C LFE Ls Rs", [1, 0, H, 0, H, 0], [0, 1, H, 0, 0, H]),
    ("L R C LFE Lb Rb Cb", [1, 0, H, 0, H, 0, 0.5], [0, 1, H, 0, 0, H, 0.5]),
    (" ".join(speakers.NAMES), [1, 0, H, 0, H, 0, 1, 0, 0.5, H, 0, 0.5, H, 0.5, 0, H, 0.5, 0],
     [0, 1, H, 0, 0, H, 0, 1, 0.5, 0, H, 0.5, 0, 0.5, H, 0, 0.5, H]),
])
def test_a_downmix_follows_the_mask(warpfx, layout, left, right):
    sound.assert_same(matrix(warpfx, len(left), layout, "channels mix=stereo"), [left, right])
    sound.assert_same(matrix(warpfx, len(left), layout, "channels mix=mono"),
                      [np.add(left, right) / 2])


@pytest.mark.parametrize("words, rows", [
    ("pick=1-4 mix=stereo", [[1, 0, H, 0, 0, 0], [0, 1, H, 0, 0, 0]]),
    ("pick=4 mix=stereo", [[0, 0, 0, 1, 0, 0]] * 2),
    ("pick=3,4 mix=mono", [[0, 0, 0.5, 0.5, 0, 0]]),
    # The file was really L C R Ls Rs LFE.
    ("pick=1,3,2,6,4,5 mix=stereo", [[1, H, 0, H, 0, 0], [0, H, 1, 0, H, 0]]),
    ("pick=1,3,2,4,5 channels mix=stereo", [[1, H, 0, H, 0, 0], [0, H, 1, 0, H, 0]]),
])
def test_a_downmix_of_picked_channels(warpfx, words, rows):
    sound.assert_same(matrix(warpfx, 6, "L R C LFE Lb Rb", f"channels {words}"), rows)


def test_channels_with_no_speaker_are_not_guessed_at(warpfx):
    sound.assert_same(matrix(warpfx, 4, "B-format", "channels mix=mono"), [[1, 0, 0, 0]])
    warpfx.refuses("render in.wav no.wav channels mix=stereo", "B-format", "mix=mono")
    sound.assert_same(matrix(warpfx, 4, "L R C", "channels pick=1-3 mix=stereo"),
                      [[1, 0, H, 0], [0, 1, H, 0]])
    warpfx.refuses("render in.wav no.wav channels mix=stereo", "first 3 of 4", "pick=")


@pytest.mark.parametrize("pick, order", [
    ("all", [0, 1, 2]), ("2,1", [1, 0]), ("3,1-3,3", [2, 0, 1, 2, 2]),
])
def test_picking_is_exact(warpfx, pick, order):
    signal = sound.noise(101, 3)
    assert np.array_equal(warpfx.render(signal, f"channels pick={pick}"), signal[:, order])


@pytest.mark.parametrize("words, mention, status", [
    ("pick=10", "has 9 here", 1),
    ("mix=stereo", "not 9", 1),
    ("mix=midside", "takes 2 channels, not 9", 1),
    ("pick=1 mix=leftright", "pick=1,1", 1),
    ("pan=0", "add mix=stereo", 1),
    ("pick=1-16384,1", "at most 16384", 2),
    ("on=1,1", "listed twice", 2),
])
def test_what_does_not_fit_is_refused(warpfx, words, mention, status):
    sound.write("in.wav", sound.noise(10, 9))
    warpfx.refuses(f"render in.wav out.wav channels {words}", mention, status=status)
