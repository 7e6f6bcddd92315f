"""Each limit is refused before it costs time or memory."""

import struct
from pathlib import Path

import pytest

import riff

MIB = 2**20


def wav(name, frames=1, **layout):
    """Silent, and sparse on disk."""
    name_and_format = riff.fmt(**{"channels": 1} | layout)
    size = frames * struct.unpack_from("<H", name_and_format[1], 12)[0]
    head = b"WAVE" + riff.join([name_and_format]) + struct.pack("<4sI", b"data", size)
    with open(name, "wb") as file:
        file.truncate(file.write(struct.pack("<4sI", b"RIFF", len(head) + size) + head) + size)


@pytest.fixture
def refuses(warpfx):
    # A sanitizer reserves terabytes of addresses, and runs several times slower.
    sanitized = "WFX_SANITIZE:BOOL=ON" in (warpfx.build / "CMakeCache.txt").read_text()
    caps = ["--cpu=20"] if sanitized else ["--cpu=1", f"--as={1024 * MIB}"]
    wav("in.wav")

    def check(line, mention, status=1):
        warpfx.run(f"--quiet --threads 2 {line}", status, wrapper=["prlimit", *caps])
        assert len(warpfx.messages.splitlines()) == 1 and not Path("out.wav").exists()
        warpfx.said(mention)

    return check


@pytest.mark.parametrize("header, mention", [
    ({"channels": 1025}, "limit is 1024"),
    ({"rate": 999}, "1000 to 768000"),
    ({"rate": 768001}, "1000 to 768000"),
])
def test_a_file_beyond_a_limit(refuses, header, mention):
    wav("bad.wav", **header)
    refuses("render bad.wav out.wav", mention)


@pytest.mark.parametrize("line, mention, status", [
    ("render in.wav out.wav --rate 768001", "768000", 2),
    ("render in.wav out.wav channels pick=" + ",".join(["1"] * 1025), "1024", 1),
    ("check gain --channels 16385", "16384", 2),
    ("render in.wav out.wav" + " gain" * 257, "256", 2),
    ("render in.wav out.wav" + " group" * 9 + " gain" + " end" * 9, "8", 2),
    ("check delay time=5s --channels 16384 --rate 768000", "memory", 1),
], ids=["rate", "channels written", "channels", "effects", "depth", "memory"])
def test_words_beyond_a_limit(refuses, line, mention, status):
    refuses(line, mention, status)


@pytest.mark.parametrize("header, mention", [
    ({"frames": 2**24 + 1}, "16777216"),
    ({"frames": 2**24, "rate": 1000}, "16777216"),
], ids=["long", "long once resampled"])
def test_an_ir_beyond_a_limit(refuses, header, mention):
    wav("ir.wav", **header)
    refuses("render in.wav out.wav convolve ir=ir.wav", mention)


def test_a_coefficient_file_too_large_to_count(refuses):
    with open("ir.txt", "wb") as file:
        file.truncate(1024 * MIB + 1)
    refuses("render in.wav out.wav convolve ir=ir.txt", "limit of 1 GiB")


def test_too_many_coefficients(refuses):
    Path("ir.txt").write_bytes(b"1\n" * (2**24 + 1))
    refuses("render in.wav out.wav convolve ir=ir.txt", "16777216")
    refuses("render in.wav out.wav convolve ir=ir.txt ir_format=pcm16", "16777216")


def doubling(first, pattern, levels):
    return "chain:\n" + f"- &a0 {first}\n" + "".join(
        f"- &a{level + 1} " + pattern.replace("*", f"*a{level}") + "\n" for level in range(levels))


@pytest.mark.parametrize("text, mention", [
    ("chain: []\n" + "#" * MIB, "1 MiB"),
    (doubling("{effect: gain}", "{effect: group, chain: [" + "*, " * 9 + "]}", 7), "256"),
    (doubling("[x]", "[*, *]", 60), "names no effect"),
    ("chain: &loop [{effect: group, chain: *loop}]", "8"),
    ("chain: " + "[" * (MIB - 7), "nested too deeply"),
    ("chain: " + "{a: " * (MIB // 5), "nested too deeply"),
    ("chain:\n" + "- " * (MIB // 3), "nested too deeply"),
    ("chain: [" + "&a x, " * (MIB // 7) + "]", "anchors"),
    ("chain: [{effect: convolve, ir: [&a " + "x" * (MIB - 9000) + ", *a" * 1000 + "]}]", "4 MiB"),
], ids=["size", "group bomb", "list bomb", "loop", "brackets", "braces", "dashes", "anchors",
        "path bomb"])
def test_a_preset_beyond_a_limit(refuses, text, mention):
    Path("p.yaml").write_text(text)
    refuses("render in.wav out.wav --preset p.yaml", mention)


@pytest.mark.parametrize("words", ["--preset /dev/zero", "eq file=/dev/zero",
                                   "convolve ir=/dev/zero"])
def test_a_file_with_no_end(refuses, words):
    refuses(f"render in.wav out.wav {words}", "/dev/zero")
