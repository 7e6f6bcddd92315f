"""The files of --out share one gain with OUT, and are protected as it is."""

import io
import os
from pathlib import Path

import numpy as np
import pytest
import soundfile

import sound
from program import WITH_OWN_MOUNTS
from sound import factor

# The over comes late, when much of every file has been written.
SIGNAL = sound.noise(50000, 2, peak=0.1)
SIGNAL[-100] = 0.5
LOUD_BUS = "gain level=12dB tap bus=loud gain level=-18dB"


@pytest.fixture(autouse=True)
def in_wav(warpfx):
    sound.write("in.wav", SIGNAL)


@pytest.mark.parametrize("piped", [False, True])
@pytest.mark.parametrize("out, loud", [("out.flac", "loud.flac"), ("out.wav", "loud.flac")])
def test_one_gain_turns_every_file_down(warpfx, piped, out, loud):
    warpfx.run(f"render {'-' if piped else 'in.wav'} {out} {LOUD_BUS} --out loud={loud} "
               "--out in=dry.wav --json", stdin=Path("in.wav").read_bytes() if piped else None)
    gain = 1 / (0.5 * factor(12))
    for path, level_db in (out, -6), (loud, 12), ("dry.wav", 0):
        sound.assert_same(sound.read(path), gain * factor(level_db) * SIGNAL, -100)
    (line,) = warpfx.warnings
    assert f"{out}, {loud}, dry.wav: turned down by 5.98 dB" in line

    result = warpfx.result
    assert [(row["bus"], row["path"], row["frames"], row["channels"], row["rate"], row["clipped"])
            for row in result["outputs"]] == [("loud", loud, len(SIGNAL), 2, sound.RATE, 0),
                                              ("in", "dry.wav", len(SIGNAL), 2, sound.RATE, 0)]
    for row, peak_dbfs in zip([result, *result["outputs"]], [-18, 0, -12]):
        assert row["gain_db"] == pytest.approx(20 * np.log10(gain), abs=1e-4)
        assert row["peak_dbfs"] == pytest.approx(peak_dbfs, abs=1e-4)


def test_a_lossy_file_s_overs_turn_the_others_down(warpfx):
    """Only once it is decoded does this square wave pass full scale."""
    square = sound.write("in.wav", 0.99 * np.sign(sound.sine(200, 9600)))
    result = warpfx.json("render in.wav out.wav gain --out in=x.mp3 --bitrate 64k")
    assert result["gain_db"] == result["outputs"][0]["gain_db"] < -0.1
    assert 0.8 < np.abs(sound.read("x.mp3")).max() <= 1 + 2**-15
    sound.assert_same(sound.read("out.wav"), square * factor(result["gain_db"]))


@pytest.mark.parametrize("words", ["--out loud=loud.wav", "--out loud=loud.flac --overs clip"])
def test_overs_that_are_allowed_turn_nothing_down(warpfx, words):
    result = warpfx.json(f"render in.wav out.flac {LOUD_BUS} {words}")
    assert (result["gain_db"], result["clipped"], result["outputs"][0]["clipped"]) == (0, 0, 2)
    sound.assert_same(sound.read("out.flac"), factor(-6) * SIGNAL, -100)


def test_float_counts_the_overs_that_the_shared_gain_leaves(warpfx):
    result = warpfx.json("render in.wav out.wav gain level=12dB tap bus=a gain level=9dB "
                         "--out a=a.flac")
    assert result["gain_db"] < -5 and result["clipped"] == np.sum(abs(sound.read("out.wav")) > 1)
    assert result["clipped"] == 2


def test_a_pipe_is_written_once_while_the_files_are_turned_down(warpfx):
    warpfx.run(f"render in.wav loud.flac {LOUD_BUS} take bus=loud --out in=-")
    assert np.array_equal(sound.read(io.BytesIO(warpfx.output)), SIGNAL)
    sound.assert_same(sound.read("loud.flac"), 2 * SIGNAL, -100)


def test_a_bus_has_the_format_and_tags_of_its_input(warpfx):
    for path, subtype, signal in ("vox.flac", "PCM_16", SIGNAL), ("d.flac", "PCM_24", SIGNAL[:, 0]):
        with soundfile.SoundFile(path, "w", sound.RATE, signal.ndim, subtype) as file:
            file.title = path
            file.write(signal)
    warpfx.run("render vox.flac out.flac --in d=d.flac tap bus=a mix bus=d --out a=a.flac "
               "--out d=copy.flac")
    for path, source, bits in ("a.flac", "vox.flac", 16), ("copy.flac", "d.flac", 24):
        with soundfile.SoundFile(path) as file:
            assert (file.title, file.subtype) == (source, f"PCM_{bits}")
        assert np.array_equal(sound.read(path), sound.read(source))


@pytest.mark.parametrize("words, mention", [
    ("out.wav --out in=in.wav", "would replace the input"),
    ("out.wav --out in=x.wav", "that the chain reads"),
    ("out.wav --out in=ir.wav", "that the chain reads"),
    ("x.wav", "that the chain reads"),
    ("out.wav --out in=./out.wav", "two outputs"),
    ("out.wav --out in=link.wav", "two outputs"),
    ("in.wav --out x=./in.wav", "two outputs"),
    ("out.wav --out in=a.wav --out x=a.wav", "two outputs"),
    ("- --out in=-", "two outputs"),
    ("out.wav --out in=- --json", "standard output"),
    ("out.wav --out in=a.xyz", "a.xyz"),
    ("out.wav --out in=a.flac --format float", "a.flac"),
    ("out.wav --out in=a.flac --bitrate 192k", "lossless"),
])
def test_an_output_in_the_wrong_place_is_refused(warpfx, words, mention):
    for name in "x.wav", "ir.wav":
        sound.write(name, [1.0])
    Path("link.wav").symlink_to("out.wav")
    warpfx.refuses(f"render in.wav {words} --in x=x.wav convolve ir=ir.wav --replace", mention,
                   status=2)


def test_no_file_appears_unless_all_do(warpfx):
    sound.write("out.wav", [0.5])
    warpfx.refuses("render in.wav out.wav gain --out in=absent/x.wav", "absent/x.wav")
    Path("disk").mkdir()
    # There is room for all but the bytes that are written last.
    script = 'mount -t tmpfs -o size=388k none disk && "$@"'
    warpfx.refuses("render in.wav out.wav gain --out in=disk/x.wav", "No space left",
                   wrapper=[*WITH_OWN_MOUNTS, script, "sh"])


@pytest.mark.parametrize("answer, status, frames", [(b"n\n", 2, 1), (b"y\n", 0, len(SIGNAL))])
def test_a_terminal_is_asked_before_a_file_is_replaced(warpfx, answer, status, frames):
    sound.write("dry.wav", [0.5])
    keyboard, terminal = os.openpty()
    os.write(keyboard, answer)
    warpfx.finish(warpfx.start("render in.wav out.wav gain --out in=dry.wav", stdin=terminal),
                  status)
    os.close(keyboard)
    os.close(terminal)
    warpfx.said("dry.wav exists; replace it?")
    assert len(sound.read("dry.wav")) == frames and Path("out.wav").exists() == (status == 0)
