"""Lossy output keeps the input's quality, or has a high one."""

import os

import numpy as np
import pytest
import soundfile

import sound
import tools

SECONDS = 3


@pytest.fixture(autouse=True)
def music(warpfx):
    sound.write("in.wav", sound.noise(SECONDS * 48000, 2, peak=0.2), subtype="PCM_16")


def kilobits(path):
    return os.path.getsize(path) * 8 / 1000 / SECONDS


@pytest.mark.parametrize("kind, words", [
    ("mp3", "-b:a 320k"), ("mp3", "-b:a 96k"), ("mp3", "-q:a 2"), ("ogg", "-q:a 10"),
    ("ogg", "-q:a 3"), ("opus", "-b:a 64k"), ("opus", "-b:a 256k -vbr off")])
def test_the_same_codec_keeps_its_rate(warpfx, kind, words):
    tools.ffmpeg(f"-i in.wav {words} in.{kind}")
    warpfx.run(f"render in.{kind} out.{kind} gain")
    assert 0.88 < kilobits(f"out.{kind}") / kilobits(f"in.{kind}") < 1.25
    assert "writing" not in warpfx.messages


@pytest.mark.parametrize("kind", ["mp3", "ogg", "opus"])
def test_another_source_gets_a_high_rate_unless_one_is_given(warpfx, kind):
    tools.ffmpeg("-i in.wav -b:a 64k in.mp2")
    for source in "in.wav", "in.mp2":
        warpfx.run(f"render {source} out.{kind} --force")
        assert kilobits(f"out.{kind}") > (220 if source == "in.wav" else 120)
    for rate in "96k", "96", "96000":
        warpfx.run(f"render in.wav out.{kind} --bitrate {rate} --force")
        assert kilobits(f"out.{kind}") == pytest.approx(96, rel=0.2)


@pytest.mark.parametrize("rate", [32, 160, 192, 224, 256])
def test_mp3_keeps_the_level_at_any_bit_rate(warpfx, rate):
    want = sound.write("in.wav", sound.sine(1000, 24000))
    warpfx.run(f"render in.wav out.mp3 --bitrate {rate}k")
    assert np.sum(sound.read("out.mp3") * want) / np.sum(want**2) == pytest.approx(1, abs=0.005)


def test_more_channels_get_more_bits(warpfx):
    tools.ffmpeg("-i in.wav -ac 1 -b:a 64k in.mp3")
    warpfx.run("render in.mp3 out.mp3 channels pan=0.2")
    assert kilobits("out.mp3") == pytest.approx(128, rel=0.05)


@pytest.mark.parametrize("words", ["--bitrate 32k", "--bitrate 8k --rate 8000", "--rate 22050"])
def test_mp3_keeps_its_length_at_any_rate(warpfx, words):
    result = warpfx.json(f"render in.wav out.mp3 {words}")
    assert len(tools.ffmpeg("-i out.mp3 -ac 1 -f u8 -")) == SECONDS * result["rate"]


@pytest.mark.parametrize("kind, rate, held", [("opus", 44100, 48000), ("opus", 11025, 12000),
                                              ("mp3", 96000, 48000), ("mp3", 37800, 44100),
                                              ("ogg", 384000, 192000)])
def test_a_rate_that_the_format_lacks_is_resampled(warpfx, kind, rate, held):
    sound.write("in.wav", sound.sine(1000, rate, rate) * np.hanning(rate)[:, None], rate)
    result = warpfx.json(f"render in.wav out.{kind}")
    assert result["rate"] == result["frames"] == soundfile.info(f"out.{kind}").samplerate == held
    sound.assert_same(sound.read(f"out.{kind}"),
                      sound.sine(1000, held, held) * np.hanning(held)[:, None], -30)
    warpfx.said(f"resampled to {held} Hz")


@pytest.mark.parametrize("words, mentions", [
    ("out.mp3 --bitrate 500k", ["out.mp3", "32k to 320k"]),
    ("out.mp3 --bitrate fast", ["192k", "fast"]),
    ("out.flac --bitrate 192k", ["out.flac", "lossless"]),
    ("out.m4a", ["out.m4a", "cannot write", ".flac"]),
])
def test_what_cannot_be_is_refused(warpfx, words, mentions):
    warpfx.refuses(f"render in.wav {words}", *mentions, status=2)
