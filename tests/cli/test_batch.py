"""batch: which files it takes, where they go, and that they sound as render's do."""

import os
import pty
import re
from pathlib import Path

import numpy as np
import pytest
import soundfile

import riff
import amp_models
import sound
import tools
from batches import batch, outputs, rendered, write, write_many

JOB = "--out-dir out in convolve ir=ir.wav"


@pytest.fixture(autouse=True)
def ir(warpfx):
    return sound.write("ir.wav", sound.noise(3000, 1, peak=0.01))


def test_a_tree_is_mirrored_and_convolved(warpfx, ir):
    names = ["a.wav", "deep/er/B é.WAV", "deep/c.wav"]
    signals = {name: write(f"in/{name}", sound.noise(900 * i + 1, i + 1))
               for i, name in enumerate(names)}
    signals["lone.wav"] = write("elsewhere/lone.wav", sound.noise(77))
    Path("in/notes.txt").touch()
    Path("in/._a.wav").touch()
    write("in/.git/hidden.wav", [0.5])
    Path("in/deep/loop").symlink_to("..")
    os.mkfifo("in/pipe.wav")

    result = batch(warpfx, "--out-dir out in/ elsewhere/lone.wav convolve ir=ir.wav")
    assert (result["files"], result["rendered"], result["passed_over"]) == (4, 4, 5)
    assert outputs().keys() == signals.keys()
    for name, signal in signals.items():
        sound.assert_same(sound.read(f"out/{name}"), sound.convolve(signal, ir))


def test_the_options_of_render_apply(warpfx):
    write("in/a.wav", sound.noise(5000, 2), rate=44100)
    options = "--preset hall --format pcm16 --dither tpdf --rate 32000 --tail 20ms --block 100"
    batch(warpfx, f"--out-dir out in {options}")
    assert outputs() == {"a.wav": rendered(warpfx, "in/a.wav", options)}


def test_ext_converts(warpfx):
    signal = write("in/a.b.wav", sound.noise(500), subtype="PCM_16")
    batch(warpfx, "--out-dir out in --ext .flac")
    assert soundfile.info("out/a.b.flac").format == "FLAC"
    assert np.array_equal(sound.read("out/a.b.flac"), signal)


def test_an_out_dir_inside_the_input_is_no_input(warpfx):
    write_many(2)
    for done in 0, 2:
        result = batch(warpfx, "--out-dir in/out in gain")
        assert (result["files"], result["skipped"]) == (2, done)


def loud_then_silent(warpfx, words):
    """With no tail and one job, the silent file meets a chain that is still ringing."""
    loud = sound.noise(3000, 2, peak=0.9)
    for name, signal in ("1", loud), ("2", 0 * loud), ("3", loud):
        write(f"in/{name}.wav", signal, rate=8000)
    batch(warpfx, f"--out-dir out in {words} --tail none --jobs 1")
    assert sound.read("out/1.wav").any() and not sound.read("out/2.wav").any(), words
    assert outputs()["3.wav"] == outputs()["1.wav"], words


@pytest.mark.parametrize("backend", ["cpu", "reference"])
def test_old_audio_never_returns_from_any_effect(warpfx, backend):
    keys = {"convolve": "ir=ir.wav", "eq": "type=peak freq=100Hz gain=9dB", "plate": "modes=200",
            "delay": "time=100ms", "room": "decay=0.2s", "matrix": "row=0,1 row=1,0",
            "crossover": "at=100Hz",
            "tap": "bus=a", "take": "bus=in", "mix": "bus=in"}
    # At the files' rate, and with no bias, so that its silence is exact.
    config = {"receptive_field": 900, "bias": False}
    model = amp_models.file_of("Linear", config, [0.01] * 900) | {"sample_rate": 8000}
    amp_models.write("m.nam", model)
    Path("apo.txt").write_text("Filter: ON HP Fc 50 Hz\nCopy: L=L+R\nDelay: 9 ms\n"
                               "Convolution: ir.wav\n")
    keys |= {"amp": "model=m.nam", "apo": "file=apo.txt"}
    for effect in (row["name"] for row in warpfx.json("list effects")["effects"]):
        if effect != "group":
            loud_then_silent(warpfx, f"{effect} {keys.get(effect, '')} --backend {backend}")


@pytest.mark.parametrize("options", ["--backend cpu --block 100", "--backend cuda --block 1000"])
def test_old_audio_never_returns_from_the_engine(warpfx, options):
    loud_then_silent(warpfx, "group dry=0dB convolve ir=ir.wav dry=0dB limiter dry=0dB end "
                             f"reverb plate modes=100 gain backend=reference {options}")


def test_bytes_are_those_of_render_whatever_the_jobs_order_and_shard(warpfx):
    words = "convolve ir=ir.wav dry=0dB limiter"
    paths = [f"in/{i}.wav" for i in range(8)]
    for path, frames in zip(paths, [0, 1, 700, 701, 9000, 9000, 40000, 70001]):
        write(path, sound.noise(frames, 1 + (frames == 701)))
    want = {Path(path).name: rendered(warpfx, path, words) for path in paths}

    batch(warpfx, f"--out-dir one in {words} --jobs 1")
    batch(warpfx, f"--out-dir many {' '.join(reversed(paths))} {words} --jobs 5 --threads 9")
    shards = [batch(warpfx, f"--out-dir cut in {words} --shard {i}/3") for i in (1, 2, 3)]
    assert outputs("one") == outputs("many") == outputs("cut") == want
    assert sum(shard["files"] for shard in shards) == len(paths)


def xxh64(data):
    """From xxHash's specification, with seed 0, for fewer than 32 bytes."""
    p1, p2, p3, p4, p5 = (0x9E3779B185EBCA87, 0xC2B2AE3D27D4EB4F, 0x165667B19E3779F9,
                          0x85EBCA77C2B2AE63, 0x27D4EB2F165667C5)

    def rotate(value, bits):
        value %= 2**64
        return (value << bits | value >> 64 - bits) % 2**64

    state = p5 + len(data)
    while data:
        size = 8 if len(data) >= 8 else 4 if len(data) >= 4 else 1
        lane, data = int.from_bytes(data[:size], "little"), data[size:]
        state = {8: rotate(state ^ rotate(lane * p2, 31) * p1, 27) * p1 + p4,
                 4: rotate(state ^ lane * p1, 23) * p2 + p3,
                 1: rotate(state ^ lane * p5, 11) * p1}[size]
    for shift, prime in (33, p2), (29, p3), (32, 1):
        state %= 2**64
        state = (state ^ state >> shift) * prime
    return state


def test_a_shard_is_the_hash_of_the_relative_path(warpfx):
    assert xxh64(b"") == 0xEF46DB3751D8E999
    pinned = {"a.wav": 3, "b.wav": 2, "c.wav": 3, "drums/kick 01.wav": 2, "voix/été.wav": 1}
    for name, shard in pinned.items():
        assert xxh64(name.encode()) % 3 + 1 == shard
        write(f"in/{name}", [0.5])
    for shard in 1, 2, 3:
        batch(warpfx, f"--out-dir {shard} {Path('in').absolute()} --shard {shard}/3")
        assert outputs(str(shard)).keys() == {name for name in pinned if pinned[name] == shard}


def test_a_bad_file_is_named_and_stops_no_other(warpfx):
    good = write_many(3)
    Path("in/1 bad.wav").write_text("not sound at all")
    Path("in/gone.wav").symlink_to("nowhere")
    result = batch(warpfx, JOB, status=1)
    assert outputs().keys() == good.keys()
    assert [failure["in"] for failure in result["failures"]] == ["in/1 bad.wav", "in/gone.wav"]
    warpfx.said(*(failure["error"] for failure in result["failures"]),
                "2 of 5 files failed: in/1 bad.wav, in/gone.wav")


def test_a_missing_ir_is_explained_once(warpfx):
    write_many(12)
    assert batch(warpfx, "--out-dir out in convolve ir=absent.wav", status=1)["failed"] == 12
    assert warpfx.messages.count("absent.wav") == 1
    warpfx.said("and 2 more")


def test_notes_come_once_and_warnings_name_their_file(warpfx):
    write_many(4, frames=4000)
    write("in/hot.wav", sound.noise(4000, 1, peak=40))
    batch(warpfx, f"{JOB} normalize=energy gain level=-12dB --ext flac --jobs 3")
    assert warpfx.messages.count("normalize=energy applies") == 1
    assert warpfx.messages.count("writing pcm24") == 1
    assert len(warpfx.warnings) == 1 and re.search("out/hot.flac: turned down", warpfx.warnings[0])


def test_a_terminal_shows_progress(warpfx):
    write_many(2)
    screen, terminal = pty.openpty()
    warpfx.run(f"batch {JOB}", stderr=terminal)
    assert re.search(rb"\] +\d+%.*2 rendered", os.read(screen, 65536), re.DOTALL)
    os.close(screen)
    os.close(terminal)


@pytest.mark.parametrize("line, mentions", [
    ("--out-dir out in other gain", ["in/0.wav and other/0.wav", "both", "out/0.wav"]),
    ("--out-dir out twins --ext aif --shard 1/9", ["twins/a.flac and twins/a.wav"]),
    ("--out-dir linked nested gain", ["both"]),
    ("--out-dir in in gain", ["would replace in/0.wav"]),
    ("--out-dir alias in/0.wav gain", ["would replace in/0.wav"]),
    ("--out-dir other in convolve ir=other/0.wav", ["would replace other/0.wav"]),
    ("in gain", ["--out-dir is missing"]),
    ("--out-dir out gain", ["no file"]),
    ("--out-dir out in convolv ir=ir.wav", ["no file or folder", "did you mean 'convolve'"]),
    ("--out-dir out in room", ["./room"]),
    ("--out-dir out in --ext doc", ["--ext", "flac"]),
    *((f"--out-dir out in --shard {shard}", ["I/N"]) for shard in ["0/2", "3/2", "1", "1/2x"]),
])
def test_refusals_come_before_any_work(warpfx, line, mentions):
    for path in ("in/0.wav", "other/0.wav", "twins/a.wav", "twins/a.flac", "room/0.wav",
                 "nested/a/0.wav", "nested/b/0.wav", "linked/a/old.wav"):
        write(path, [0.5], subtype="PCM_16")
    Path("alias").symlink_to("in")
    Path("linked/b").symlink_to("a")
    warpfx.refuses(f"batch {line}", *mentions, status=2)


def test_a_folder_with_no_sound_is_an_error(warpfx):
    Path("in").mkdir()
    warpfx.refuses(f"batch {JOB}", "in: no sound file")


def test_formats_that_cannot_be_written_become_flac_and_the_rest_are_named(warpfx):
    want = write("plain.wav", sound.noise(2000, 2), subtype="PCM_16")
    Path("in").mkdir()
    tools.ffmpeg("-i plain.wav -c:a alac in/a.m4a -c:a alac in/b.mp4 in/b.flac in/c.aifc in/d.au "
                 "-c:a flac in/e.oga")
    others = [f"in/{number:060}.txt" for number in range(40)] + ["in/cover.jpg"]
    for name in others:
        Path(name).touch()
    result = batch(warpfx, "--out-dir out in gain")
    assert outputs().keys() == {"a.flac", "b.mp4.flac", "b.flac", "c.aifc", "d.au", "e.flac"}
    assert all(np.array_equal(sound.read(f"out/{name}"), want) for name in outputs())
    assert result["passed_over_paths"] == others and len(warpfx.messages.splitlines()) < 8
    warpfx.said(*others)


def test_files_of_one_count_and_two_layouts_are_each_mixed_by_their_own(warpfx):
    Path("in").mkdir()
    for name, mask in ("3.1", 0xF), ("quad", 0x33):
        riff.write(f"in/{name}.wav", [riff.fmt(4, mask=mask), ("data", bytes(4) + b"\0\x40\0\0")])
    batch(warpfx, "--out-dir out in channels mix=stereo --jobs 1")
    assert sound.read("out/3.1.wav")[0] == pytest.approx([0.3536, 0.3536], abs=1e-4)
    assert sound.read("out/quad.wav")[0] == pytest.approx([0.3536, 0], abs=1e-4)
