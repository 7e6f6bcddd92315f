"""Reverbs, batches and loudness on sound whose speakers are known."""

from pathlib import Path

import numpy as np
import pytest

import batches
import sound
import speakers

REVERBS = ["reverb decay=0.1s lines=16", "plate decay=0.1s modes=100", "room decay=0.1s"]
WET = "wet=0dB dry=off"
FIVE_ONE = "L R C LFE Ls Rs"


def noise(channels):
    """Exact in 16 bits."""
    return np.round(sound.noise(300, channels) * 2**15) / 2**15


@pytest.mark.parametrize("effect", REVERBS)
@pytest.mark.parametrize("layout, groups", [
    (FIVE_ONE, [[0, 1], [2], [4, 5]]),
    ("L R LFE Lb Rb Cb Tfl Tfc Tfr", [[0, 1], [3, 4], [5], [6, 8], [7]]),
    ("L R C", [[0, 1], [2], [3, 4], [5]]),
    ("B-format", [[0], [1], [2], [3]]),
])
def test_each_pair_or_lone_speaker_has_its_own_reverb_and_the_lfe_none(warpfx, effect, layout,
                                                                       groups):
    signal = noise(max(map(max, groups)) + 1)
    got = speakers.render(warpfx, signal, layout, f"{effect} {WET} --backend cpu")
    for seed, group in enumerate(groups):
        alone = warpfx.render(signal[:, group], f"{effect} {WET} seed={seed} --backend cpu")
        alone = alone[:, :len(group)]
        if effect.startswith("plate"):  # whose plates all take their level from the first
            alone *= np.linalg.norm(got[:, group], axis=0) / np.linalg.norm(alone, axis=0)
        sound.assert_same(got[:, group], alone, -110)
    assert not np.delete(got, sum(groups, []), axis=1).any()


@pytest.mark.parametrize("effect", REVERBS)
def test_the_lfe_passes_dry_on_every_back_end(warpfx, effect):
    signal = noise(7)
    got = {backend: speakers.render(warpfx, signal, "L R LFE Cb Tfl Tfc Tfr",
                                    f"{effect} --tail 20ms --backend {backend}")
           for backend in ["reference", "cpu", "opencl", "cuda"]}
    for each in got.values():
        assert np.array_equal(each[:, [2]], sound.padded(signal[:, 2], len(each)))
        sound.assert_same(each, got["reference"], -100)


def ringing(output):
    return list(np.flatnonzero(output[1:].any(axis=0)) + 1)


@pytest.mark.parametrize("words, channels", [
    ("reverb decay=0.1s", [1, 2, 3, 5, 6]),
    ("reverb decay=0.1s on=4-6", [5, 6]),
    ("group on=2-6 reverb decay=0.1s on=3-5 end", [5, 6]),
    ("reverb decay=0.1s on=3,4", [3, 4]),
])
def test_on_carries_the_speakers_of_more_than_a_pair(warpfx, words, channels):
    assert ringing(speakers.render(warpfx, [[0.5] * 6], FIVE_ONE, words)) == channels
    assert "LFE" not in warpfx.messages


def test_unnamed_channels_are_taken_for_the_usual_speakers_with_a_note(warpfx):
    assert ringing(warpfx.render([[0.5] * 8], "reverb decay=0.1s")) == [1, 2, 3, 5, 6, 7, 8]
    warpfx.said("taken for 7.1", "channel 4", "on=3,4")


def test_a_batch_shares_no_effect_between_layouts(warpfx):
    """Both downmixes have four channels and the same keys, but other speakers."""
    Path("chain.yaml").write_text("version: 1\nchain:\n- {effect: channels, id: first, pick: 1-4}\n"
                                  "- {effect: channels, mix: stereo}\n")
    signal = speakers.write("in.wav", noise(6), FIVE_ONE)
    batches.write_manifest({"in": "in.wav", "out": "a.wav"},
                           {"in": "in.wav", "out": "b.wav", "set": {"first.pick": "1,2,5,6"}})
    warpfx.run("batch --out-dir out --manifest list.jsonl --preset chain.yaml --format float")
    front = signal[:, :2]
    sound.assert_same(sound.read("out/a.wav"), front + 0.5**0.5 * signal[:, [2, 2]])
    sound.assert_same(sound.read("out/b.wav"), front + 0.5**0.5 * signal[:, 4:])


def tones(channels):
    """997 Hz at another level in each channel, and those powers. BS.1770 gives it no gain."""
    signal = sound.sine(997, sound.RATE // 2) * np.linspace(0.3, 1, channels)
    return signal, np.mean(signal**2, axis=0)


def lufs(powers, weights):
    return pytest.approx(10 * np.log10(np.dot(powers, weights)), abs=0.02)


@pytest.mark.parametrize("layout, weights", [
    ("LFE", [1]),
    ("", [1, 1, 1]),
    ("L R LFE", [1, 1, 0]),
    ("L R C Cb", [1, 1, 1, 1]),
    ("L R C LFE Lb Rb", [1, 1, 1, 0, 1.41, 1.41]),
    (FIVE_ONE, [1, 1, 1, 0, 1.41, 1.41]),
    ("", [1, 1, 1, 0, 1, 1.41, 1.41]),
    ("", [1, 1, 1, 0, 1, 1, 1.41, 1.41]),
    ("L R C LFE Lb Rb Ls Rs Tfl Tfr Tbl Tbr", [1, 1, 1, 0, 1, 1, 1.41, 1.41, 1, 1, 1, 1]),
    ("B-format", [1, 0, 0, 0]),
])
def test_loudness_has_the_weights_of_bs_1770(warpfx, layout, weights):
    signal, powers = tones(len(weights))
    speakers.write("a.wav", signal, layout)
    sound.write("b.wav", signal[:, -1])
    found = warpfx.json("compare a.wav b.wav")
    assert found["a"]["loudness_lufs"] == lufs(powers, weights)
    assert found["b"]["loudness_lufs"] == lufs(powers[-1], sum(weights))


def test_ab_weighs_each_side_by_the_layout_that_its_chain_gives(warpfx):
    signal, powers = tones(6)
    speakers.write("in.wav", signal, FIVE_ONE)
    Path("a.yaml").write_text("version: 1\nchain:\n- {effect: channels, pick: 1-4}\n")
    found = warpfx.json("ab in.wav --a-preset a.yaml --backend reference channels pick=1,2,5,6")
    assert found["a"]["loudness_lufs"] == lufs(powers[:4], [1, 1, 1, 0])
    assert found["b"]["loudness_lufs"] == lufs(powers[[0, 1, 4, 5]], [1, 1, 1.41, 1.41])
