"""Compressed files give all their sound, as ffmpeg reads it, or an error."""

import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
import soundfile

import sound
import tools

RATE, FRAMES = 44100, 30000
SWEEP = 0.3 * np.sin(np.arange(FRAMES)[:, None] ** 2 * [2e-6, 3e-6])
SIGNAL = SWEEP * np.hanning(FRAMES)[:, None]
VIDEO = "-map 0 -map 1 -c:v"

# ffmpeg's words for each, and whether it is lossless.
KINDS = {
    "cbr.mp3": ("-b:a 192k", False),
    "vbr.mp3": ("-q:a 2", False),
    "no-length.mp3": ("-q:a 2 -write_xing 0", False),
    "layer2.mp2": ("", False),
    "mp3.wav": ("-c:a libmp3lame", False),
    "vorbis.ogg": ("", False),
    "opus.opus": ("", False),
    "flac.flac": ("", True),
    "flac.oga": ("-c:a flac", True),
    "aac.m4a": ("", False),
    "alac.m4a": ("-c:a alac", True),
    "adts.aac": ("", False),
    "film.mp4": (f"{VIDEO} mpeg4", False),
    "film.mkv": (f"{VIDEO} mpeg4 -c:a flac", True),
    "film.ogv": (f"{VIDEO} libtheora", False),
    "opus.webm": ("", False),
    "wavpack.wv": ("", True),
    "dolby.ac3": ("", False),
    "windows.wma": ("-bitexact", False),
    "sun.au": ("", True),
}
LINKED = [name for name in KINDS if name.split(".")[1] in "mp3 mp2 wav ogg opus flac au".split()]


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    """Each kind's bytes, and what ffmpeg decodes from them."""
    folder = tmp_path_factory.mktemp("kinds")
    soundfile.write(folder / "in.wav", SIGNAL, RATE, "PCM_16")
    tools.ffmpeg(f"-i {folder}/in.wav -f lavfi -i color=size=64x64:duration=0.5 " + " ".join(
        f"{'' if VIDEO in words else '-map 0'} {words} {folder / name}"
        for name, (words, _) in KINDS.items()))
    tools.ffmpeg(" ".join([*(f"-i {folder / name}" for name in KINDS), *(
        f"-map {i}:a -f f32le {folder / name}.raw" for i, name in enumerate(KINDS))]))
    return {name: ((folder / name).read_bytes(),
                   np.fromfile(folder / f"{name}.raw", "<f4").reshape(-1, 2)) for name in KINDS}


def decode(warpfx, data, source="file"):
    Path("file").write_bytes(data)
    warpfx.run(f"render {source} out.wav --format double --force", stdin=data)
    return sound.read("out.wav")


@pytest.mark.parametrize("name, source", [
    *[(name, "file") for name in KINDS],
    *[(name, "-") for name in [*LINKED, "aac.m4a", "adts.aac", "film.mkv", "wavpack.wv"]]])
def test_every_kind_gives_what_ffmpeg_gives(warpfx, made, name, source):
    data, want = made[name]
    got = decode(warpfx, data, source)
    assert not warpfx.warnings
    # ffmpeg drops half a short block from a Vorbis stream of one page.
    assert len(got) - len(want) in ([0, 128] if name == "vorbis.ogg" else [0])
    limit_db = -300 if KINDS[name][1] else -40 if "opus" in name else -60
    sound.assert_same(got[:len(want)], want, limit_db)


@pytest.mark.parametrize("source", ["file", "-"])
@pytest.mark.parametrize("name", ["cbr.mp3", "vbr.mp3", "no-length.mp3", "vorbis.ogg", "opus.opus"])
def test_joined_files_are_read_to_the_end(warpfx, made, name, source):
    one = decode(warpfx, made[name][0])
    id3v1 = b"TAG" + bytes(125) if "mp3" in name else b""
    got = decode(warpfx, (made[name][0] + id3v1) * 3, source)
    assert not warpfx.warnings
    # A later MP3 keeps its header's frame, and the encoder's delay and padding.
    assert 0 <= len(got) - 3 * len(one) <= (6 * 1152 if "mp3" in name else 0)
    assert np.sum(got**2) == pytest.approx(3 * np.sum(one**2), rel=1e-3)


def join(kind, first, second):
    tools.ffmpeg(f"-f lavfi -i sine=440:d=1 {first} a.{kind} {second} b.{kind}")
    Path("joined").write_bytes(Path(f"a.{kind}").read_bytes() + Path(f"b.{kind}").read_bytes())


@pytest.mark.parametrize("kind, second", [("ogg", "-ar 32000"), ("ogg", "-ac 2"), ("mp3", "-ac 2")])
def test_joined_files_of_two_formats_keep_their_pitch_and_length(warpfx, kind, second):
    join(kind, "", second)
    warpfx.run("render joined out.wav")
    got = sound.read("out.wav")
    assert got.shape == (pytest.approx(88200, abs=4000), 2 if "-ac" in second else 1)
    for part in got[:30000, -1], got[-30000:, -1]:
        assert np.abs(np.fft.rfft(part, 44100)).argmax() == 440


def test_mp3s_of_two_rates_are_refused_as_ffmpeg_would_lose_some(warpfx):
    join("mp3", "", "-ar 32000")
    warpfx.refuses("render joined out.wav", "joined", "44100 Hz", "32000 Hz")


def test_aac_that_gains_a_channel_is_not_mixed_down(warpfx):
    join("aac", "", "-ac 2")
    warpfx.refuses("render joined out.wav", "joined", "Changing audio frame properties")


@pytest.mark.parametrize("kind", ["ogg", "opus"])
def test_a_missing_ogg_page_is_an_error(warpfx, kind):
    tools.ffmpeg(f"-f lavfi -i sine=d=5 in.{kind}")
    pages = Path(f"in.{kind}").read_bytes().split(b"OggS")
    Path("file").write_bytes(b"OggS".join(pages[:-3] + pages[-2:]))
    warpfx.refuses("render file out.wav", "damaged")


def test_one_wrong_bit_fails_the_checksum_of_a_lossless_format(warpfx, made):
    data = bytearray(made["wavpack.wv"][0])
    data[len(data) // 2] ^= 1
    Path("in.wv").write_bytes(data)
    warpfx.refuses("render in.wv out.wav", "in.wv", "damaged")


def test_a_broadcast_that_starts_between_key_frames_gives_its_sound(warpfx):
    tools.ffmpeg("-f lavfi -i testsrc=d=2:s=64x64 -f lavfi -i sine=d=2 -c:v libx264 -g 25 in.ts")
    data = Path("in.ts").read_bytes()[188 * 8:]
    assert len(decode(warpfx, data, "-")) == len(tools.ffmpeg("-v quiet -i file -f u8 -")) > 44100


def test_mp3s_with_untidy_ends_are_whole(warpfx, made):
    data, want = made["no-length.mp3"]
    bare = data[data.index(b"\xff\xfb"):]
    warpfx.env["PATH"], empty_tag = "/nowhere", b"ID3\4" + bytes(6)
    for untidy in data + bytes(2048), empty_tag + bare, empty_tag + data, bare + b"junk" * 500:
        sound.assert_same(decode(warpfx, untidy), want, -60)
        assert not warpfx.warnings
    sound.assert_same(decode(warpfx, bare + np.random.default_rng(0).bytes(100000)), want, -60)
    warpfx.said("warning:", "100000 bytes")


@pytest.mark.parametrize("source", ["file", "-"])
def test_flac_of_32_bits_keeps_them_all(warpfx, source):
    want = sound.write("in.wav", SIGNAL, RATE, "PCM_32")
    assert np.array_equal(decode(warpfx, tools.run("flac -s -c in.wav"), source), want)


@pytest.mark.parametrize("name", ["cbr.mp3", "no-length.mp3", "vorbis.ogg", "flac.flac",
                                  "adts.aac", "alac.m4a"])
def test_damage_in_the_middle_is_an_error(warpfx, made, name):
    data = made[name][0] * (3 if name in ("vorbis.ogg", "no-length.mp3") else 1)
    middle = len(data) * 3 // 5
    Path(name).write_bytes(data[:middle] + b"\x55" * 1500 + data[middle + 1500:])
    warpfx.refuses(f"render {name} out.wav", name, "damaged")


@pytest.mark.parametrize("name", ["vbr.mp3", "flac.flac", "aac.m4a", "film.mkv", "wavpack.wv"])
def test_a_download_that_broke_off_is_never_passed_in_silence(warpfx, made, name):
    data = made[name][0]
    Path(name).write_bytes(data[:len(data) * 2 // 3])
    warpfx.run(f"render {name} out.wav", status=0 if name in ("vbr.mp3", "film.mkv") else 1)
    warpfx.said(name, "cut short")


def test_flac_that_is_cut_anywhere_is_an_error(warpfx, made):
    data = made["flac.flac"][0]
    for end in data.rindex(b"\xff\xf8"), len(data) - 1:
        Path("in.flac").write_bytes(data[:end])
        warpfx.refuses("render in.flac out.wav", "cut short")


def test_joined_flac_files_are_not_cut_to_the_first(warpfx, made):
    Path("in.flac").write_bytes(2 * made["flac.flac"][0])
    warpfx.refuses("render in.flac out.wav", "in.flac", f"after frame {FRAMES}")


def test_without_ffmpeg_its_formats_name_the_package_and_the_rest_work(warpfx, made):
    warpfx.env["PATH"] = "/nowhere"
    Path("in.m4a").write_bytes(made["aac.m4a"][0])
    warpfx.refuses("render in.m4a out.wav", "in.m4a", "install the package ffmpeg")
    for name in LINKED:
        assert len(decode(warpfx, made[name][0])) >= FRAMES


def test_a_playlist_does_not_open_other_files(warpfx, made):
    Path("other.aac").write_bytes(made["adts.aac"][0])
    Path("list.m4a").write_text("ffconcat version 1.0\nfile other.aac\n")
    warpfx.refuses("render list.m4a out.wav", "list.m4a", "not a sound file")


def test_an_endless_pipe_of_something_else_is_refused_at_once(warpfx):
    with subprocess.Popen(["yes"], stdout=subprocess.PIPE) as endless:
        warpfx.finish(warpfx.start("render - out.wav", stdin=endless.stdout), status=1)
    warpfx.said("standard input", "-f wav -")
    assert not os.listdir()


def test_a_film_gives_its_first_track_and_names_the_others(warpfx):
    tools.ffmpeg("-f lavfi -i sine=440:d=1 -f lavfi -i sine=880:d=1 -f lavfi -i color=d=1:s=16x16 "
                 "-map 0 -map 1 -c:a flac two.mka -map 2 mute.mp4")
    warpfx.run("render two.mka out.wav")
    assert np.abs(np.fft.rfft(sound.read("out.wav")[:, 0])).argmax() == 440
    warpfx.said("warning:", "2 sound tracks")
    warpfx.refuses("render mute.mp4 new.wav", "mute.mp4", "no sound track")
