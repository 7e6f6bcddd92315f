"""What RFC 7845 lets an Ogg Opus file say of its rate, gain, start and channels."""

import struct
import zlib
from pathlib import Path

import numpy as np
import pytest
import soundfile

import sound
import tools

SWEEP = "-f lavfi -i aevalsrc=0.2*sin(t*t*40000):d=0.5:s=48000"
PAGES = "-page_duration 100000"
MIRRORED = bytes(int(f"{byte:08b}"[::-1], 2) for byte in range(256))
POSITION_AT, CHECKSUM_AT, PRE_SKIP_AT, RATE_AT, GAIN_AT = 6, 22, 38, 40, 44


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    """A file's bytes, and what libopus makes of them."""
    path = tmp_path_factory.mktemp("opus") / "plain.opus"
    tools.ffmpeg(f"{SWEEP} {PAGES} {path}")
    return path.read_bytes(), libopus(path)


def libopus(path):
    decoded = tools.ffmpeg(f"-c:a libopus -request_sample_fmt flt -i {path} -f f32le -")
    return np.frombuffer(decoded, "<f4")


def pages_of(data):
    while data:
        body_at = 27 + data[26]
        end = body_at + sum(data[27:body_at])
        yield bytearray(data[:end])
        data = data[end:]


def write(pages):
    """Ogg's checksum is zlib's, with its bits in the other order and not inverted."""
    for page in pages:
        struct.pack_into("<I", page, CHECKSUM_AT, 0)
        mirrored = zlib.crc32(page.translate(MIRRORED), 0xFFFFFFFF) ^ 0xFFFFFFFF
        page[CHECKSUM_AT:CHECKSUM_AT + 4] = struct.pack(">I", mirrored).translate(MIRRORED)
    Path("in.opus").write_bytes(b"".join(pages))


def move(page, frames):
    [position] = struct.unpack_from("<q", page, POSITION_AT)
    struct.pack_into("<q", page, POSITION_AT, position + frames)


def render(warpfx):
    warpfx.run("render in.opus out.wav --format float")
    assert not warpfx.warnings
    samples, rate = soundfile.read("out.wav")
    assert rate == 48000
    return samples


@pytest.mark.parametrize("at, field, skipped, db", [
    (RATE_AT, struct.pack("<I", 0), 0, 0),
    (GAIN_AT, struct.pack("<h", -6 * 256), 0, -6),
    (PRE_SKIP_AT, struct.pack("<H", 3840), 3840 - 312, 0),
], ids=["unknown rate", "gain", "pre-skip"])
def test_the_header_is_obeyed(warpfx, plain, at, field, skipped, db):
    pages = list(pages_of(plain[0]))
    pages[0][at:at + len(field)] = field
    write(pages)
    sound.assert_same(render(warpfx), sound.factor(db) * plain[1][skipped:], -90)


@pytest.mark.parametrize("start", [48, 480000])
def test_a_stream_that_starts_late_loses_only_its_pre_skip(warpfx, plain, start):
    pages = list(pages_of(plain[0]))
    for page in pages[2:]:
        move(page, start)
    write(pages)
    sound.assert_same(render(warpfx), plain[1], -90)


def test_positions_that_were_rounded_to_milliseconds_lose_no_sound(warpfx, plain):
    pages = list(pages_of(plain[0]))
    move(pages[3], -48)
    write(pages)
    sound.assert_same(render(warpfx), plain[1], -60)


def test_packets_of_every_length_are_read_without_ffmpeg(warpfx):
    kinds = [f"{mode} -frame_duration {ms}" for ms in [2.5, 5, 10, 20, 40, 60, 120] for mode in [
        "-b:a 8k -application voip", "-b:a 20k -application voip", "-b:a 256k"]]
    tools.ffmpeg(SWEEP + "".join(f" {kind} {PAGES} {i}.opus" for i, kind in enumerate(kinds)))
    Path("in.opus").write_bytes(b"".join(Path(f"{i}.opus").read_bytes() for i in range(len(kinds))))
    warpfx.env["PATH"] = ""
    assert len(render(warpfx)) == 24000 * len(kinds)


def test_channels_with_no_speakers_keep_their_order(warpfx):
    tones = "|".join(f"0.2*sin({2 * np.pi * hz}*t)" for hz in range(500, 1100, 100))
    tools.ffmpeg(f"-f lavfi -i aevalsrc={tones}:d=0.2:s=48000 -mapping_family 255 in.opus")
    peaks = np.abs(np.fft.rfft(render(warpfx), 48000, axis=0)).argmax(axis=0)
    assert list(peaks) == list(range(500, 1100, 100))
