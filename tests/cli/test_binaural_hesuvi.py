"""binaural with HeSuVi files."""

from pathlib import Path

import numpy as np
import pytest

import heads
import sound

# The file's channels for the left and the right ear.
EARS = {"L": (0, 1), "R": (8, 7), "C": (6, 13), "LFE": (6, 13), "Lb": (4, 5), "Rb": (12, 11),
        "Ls": (2, 3), "Rs": (10, 9)}


@pytest.mark.parametrize("mask, speakers", [
    (0x4, "C"), (0x3, "L R"), (0x3F, "L R C LFE Lb Rb"), (0x60F, "L R C LFE Ls Rs"),
    (0x63F, "L R C LFE Lb Rb Ls Rs")])
@pytest.mark.parametrize("channels", [14, 7])
def test_each_speaker_takes_its_channels_as_they_are(warpfx, channels, mask, speakers):
    file = sound.write("head.wav", sound.noise(700, channels) / 10)
    whole = file if channels == 14 else np.hstack([file, file])
    signal = sound.noise(1000, mask.bit_count())
    heads.write_wave("in.wav", signal, mask)
    warpfx.run("render in.wav out.wav binaural hrir=head.wav")
    ir = whole[:, np.ravel([EARS[name] for name in speakers.split()])]
    sound.assert_same(sound.read("out.wav"), sound.convolve_matrix(signal, ir))


@pytest.mark.parametrize("file_rate, rate", [(44100, 48000), (48000, 96000), (96000, 44100)])
def test_a_file_at_another_rate_keeps_its_level_and_timing(warpfx, file_rate, rate):
    file = sound.write("head.wav", sound.padded(sound.noise(50, 14), 200, 80), file_rate)
    got = warpfx.render(sound.impulse(1) * [0, 0.25], "binaural hrir=head.wav", rate)
    for hz in (100, 1000, 15000):
        assert 4 * sound.response(got, hz, rate) == pytest.approx(
            sound.response(file[:, EARS["R"]], hz, file_rate), abs=0.005)


def test_a_speaker_that_the_file_lacks_stands_between_its_neighbours(warpfx):
    heads.write_hesuvi("head.wav")
    left, right = heads.responses(warpfx, 0x103, "hrir=head.wav")[2]
    sound.assert_same(left, right, -60)
    assert left @ left == pytest.approx(0.25, rel=0.02) and not warpfx.warnings
    heads.responses(warpfx, 0x5003, "hrir=head.wav")
    warpfx.said("head.wav", "no top speakers")


def test_a_preset_finds_the_file_beside_it(warpfx):
    Path("mine").mkdir()
    heads.write_hesuvi("mine/head.wav")
    Path("mine/a.yaml").write_text("chain: [{effect: binaural, hrir: head.wav, yaw: 30}]")
    signal = sound.noise(100, 2)
    sound.assert_same(warpfx.render(signal, "--preset mine/a.yaml"),
                      warpfx.render(signal, "binaural hrir=mine/head.wav yaw=30"))


@pytest.mark.parametrize("words, mentions", [
    ("hrir=in.wav", ["in.wav", "2 channels", "14 or 7", "convolve"]),
    ("hrir=absent.wav", ["absent.wav", "No such file"]),
    ("hrir=in.wav hrir=in.wav", ["hrir is given more than once"]),
    ("hrir=in.wav sofa=head.sofa", ["sofa cannot go with hrir"]),
])
def test_refusals(warpfx, words, mentions):
    sound.write("in.wav", sound.noise(10, 2))
    warpfx.refuses(f"check binaural {words}", *mentions)
