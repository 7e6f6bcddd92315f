"""Nothing clips by default: a file is turned down as a whole, and a stream is limited."""

import io
import os
from pathlib import Path

import numpy as np
import pytest
import soundfile

import sound
import tools
from batches import batch, outputs, write

QUIET = sound.noise(150000, 2, peak=0.1)
LATE_OVER = np.vstack([QUIET, 8 * QUIET[:3000]])


def with_a_room(warpfx, signal=LATE_OVER):
    """Writes in.wav and ir.wav, and returns their convolution, which is far over full scale."""
    want = sound.convolve(sound.write("in.wav", signal, subtype="PCM_24"),
                          sound.write("ir.wav", sound.noise(3000, peak=0.04)))
    assert abs(want).max() > 2 and abs(want[:len(QUIET)]).max() < 1
    return want


@pytest.mark.parametrize("source", ["in.wav", "-"])
@pytest.mark.parametrize("output, bits", [("out.wav --format pcm16", 16), ("out.flac", 24),
                                          ("out.aiff --format pcm32", 32)])
def test_the_whole_file_is_turned_down_just_enough_and_rounded_once(warpfx, source, output, bits):
    want, step = with_a_room(warpfx), 2.0 ** (1 - bits)
    warpfx.run(f"render {source} {output} convolve ir=ir.wav --backend reference --json",
               stdin=Path("in.wav").read_bytes())
    result, gain = warpfx.result, (1 - step) / abs(want).max()
    assert abs(sound.read(output.split()[0]) - gain * want).max() <= 0.501 * step
    assert result["gain_db"] == pytest.approx(20 * np.log10(gain), abs=1e-6)
    assert (result["clipped"], result["frames"]) == (0, len(want))
    assert -0.001 < result["peak_dbfs"] <= 0
    assert len(warpfx.warnings) == 1 and f"by {-result['gain_db']:.2f} dB" in warpfx.warnings[0]
    assert len(os.listdir()) == 3


@pytest.mark.parametrize("words", ["--backend cpu", "--backend opencl", "--backend cuda",
                                   "compressor ratio=1.1 --rate 44100"])
def test_a_second_pass_starts_every_stage_afresh(warpfx, words):
    with_a_room(warpfx)
    warpfx.run(f"render in.wav float.wav convolve ir=ir.wav {words} --format float")
    gain_db = warpfx.json(f"render in.wav out.wav convolve ir=ir.wav {words}")["gain_db"]
    assert gain_db < -1
    sound.assert_same(sound.read("out.wav"), sound.read("float.wav") * sound.factor(gain_db), -105)


def test_full_scale_and_a_step_more_change_nothing(warpfx):
    sound.write("in.wav", [1, -1, 1 + 2**-15, 0.5])
    result = warpfx.json("render in.wav out.wav gain --format pcm16")
    assert sound.read("out.wav", "int16")[:, 0].tolist() == [32767, -32768, 32767, 16384]
    assert (result["gain_db"], result["clipped"], warpfx.warnings) == (0, 0, [])


def test_dither_has_room_too(warpfx):
    got = warpfx.render(np.full(20000, 1.5), "--format pcm16 --dither tpdf") * 32768
    assert got.var() == pytest.approx(0.25, abs=0.02) and got.max() == 32767


@pytest.mark.parametrize("peak", [0.99, 3])
@pytest.mark.parametrize("kind", ["mp3", "ogg", "opus"])
def test_lossy_output_does_not_clip_once_it_is_decoded(warpfx, kind, peak):
    """A codec raises the peaks of a squashed master."""
    master = peak * np.clip(sound.noise(24000, 2, peak=3), -1, 1)
    sound.write("in.wav", master)
    result = warpfx.json(f"render in.wav out.{kind}")
    decoder = "-c:a libopus -request_sample_fmt flt" if kind == "opus" else ""
    decoded = abs(np.frombuffer(tools.ffmpeg(f"{decoder} -i out.{kind} -f f32le -"), "<f4")).max()
    assert 0.8 < decoded <= 1 + 2**-15
    assert result["peak_dbfs"] == pytest.approx(20 * np.log10(decoded), abs=0.01)
    assert result["gain_db"] < -20 * np.log10(peak)


def test_a_stream_keeps_its_format_and_is_limited_only_around_its_overs(warpfx):
    swell = 1 + 7 * np.pad(np.hanning(24000), 36000)[:, None]
    want = sound.write("in.wav", sound.sine(40, 96000) * swell * [1, 0.5])
    warpfx.run("render in.wav - --format pcm24")
    warpfx.said("warning: standard output: limited by up to 6.0", "gain level=-6.1dB")
    got = sound.read(io.BytesIO(warpfx.output))
    assert soundfile.info(io.BytesIO(warpfx.output)).subtype == "PCM_24"
    assert got.shape == want.shape

    over = np.flatnonzero(abs(want[:, 0]) > 1)
    changed = np.flatnonzero(abs(got - want).max(axis=1) > 2**-24)
    assert over[0] - 240 <= changed[0] and changed[-1] < over[-1] + 12000
    # One smooth gain for both channels, which clamping is not.
    loud = np.flatnonzero(abs(want[:, 0]) > 0.1)
    gains = got[loud] / want[loud]
    assert abs(gains[:, 0] - gains[:, 1]).max() < 1e-5
    assert (abs(np.diff(gains[:, 0])) / np.diff(loud)).max() < 1e-3
    assert np.count_nonzero(abs(got) > 1 - 2**-22) < 30


@pytest.mark.parametrize("frames", [1, 119, 120, 241, 70001])
def test_a_stream_of_any_length_is_whole_and_unclipped(warpfx, frames):
    want = sound.write("in.wav", sound.noise(frames, 3, peak=4) + 2)
    warpfx.run("render in.wav - --format pcm16")
    got = sound.read(io.BytesIO(warpfx.output))
    gain = (got * want).sum(axis=1, keepdims=True) / (want**2).sum(axis=1, keepdims=True)
    assert abs(got - gain * want).max() < 2**-14 and gain.min() > 0.16


def test_a_batch_lists_each_gain_and_names_one_that_keeps_the_balance(warpfx):
    for name, level in ("quiet", 0.1), ("loud", 0.4), ("louder", 0.8):
        write(f"in/{name}.flac", np.vstack([QUIET[:500], [level, 0]]), subtype="PCM_24")
    line = "--out-dir out in gain level=12dB"
    for _ in "rendered", "skipped":
        result = batch(warpfx, line)
        assert {each["out"]: each["gain_db"] for each in result["turned_down"]} == pytest.approx(
            {"out/loud.flac": -12 - 20 * np.log10(0.4),
             "out/louder.flac": -12 - 20 * np.log10(0.8)}, abs=1e-4)
        assert len(warpfx.warnings) == 1 and result["clipped"] == 0
    cure = warpfx.warnings[0].split("'")[1]
    warpfx.run("render in/loud.flac alone.flac gain level=12dB")
    assert outputs()["loud.flac"] == Path("alone.flac").read_bytes()

    assert cure == "gain level=-10.1dB"
    assert batch(warpfx, f"{line} {cure}")["turned_down"] == [] and not warpfx.warnings
    assert batch(warpfx, f"{line} --overs clip")["clipped"] == 2 and len(warpfx.warnings) == 1
    warpfx.said("out/louder.flac and 1 other file: 2 samples clipped")
