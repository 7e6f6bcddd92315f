"""Metadata survives a render, moves with the rate, or is named in a warning."""

import struct
from pathlib import Path
from xml.etree import ElementTree

import pytest

import riff
import sound

START = 3_000_000_000
TITLE = "Étude"
INFO = [("INAM", TITLE.encode() + b"\0"), ("IART", b"Trio\0"), ("IENG", b"Desk 2\0")]
SILENCE = ("data", bytes(12 * 480))
IXML = f"""<BWFXML><SCENE>Café &amp; bars</SCENE><SPEED>
  <FILE_SAMPLE_RATE>48000</FILE_SAMPLE_RATE><AUDIO_BIT_DEPTH>16</AUDIO_BIT_DEPTH>
  <TIMESTAMP_SAMPLES_SINCE_MIDNIGHT_HI>0000000000</TIMESTAMP_SAMPLES_SINCE_MIDNIGHT_HI>
  <TIMESTAMP_SAMPLES_SINCE_MIDNIGHT_LO>{START}</TIMESTAMP_SAMPLES_SINCE_MIDNIGHT_LO></SPEED>
<LOUDNESS><LOUDNESS_VALUE>-23</LOUDNESS_VALUE></LOUDNESS>
<TRACK_LIST><TRACK_COUNT>6</TRACK_COUNT></TRACK_LIST></BWFXML>""".encode()


def bext(start, loudness=-2300):
    figures = struct.pack("<5h", *[loudness] * 5)
    return struct.pack("<338sQH64x10s180x", b"take 3", start, 2, figures) + b"A=PCM\r\n"


def names(region_frames):
    return [("labl", b"\1\0\0\0verse\0"), ("note", b"\1\0\0\0again\0"),
            ("ltxt", struct.pack("<II4s8x", 2, region_frames, b"rgn "))]


def loop(period_ns, first, last):
    return struct.pack("<15I", 0, 0, period_ns, 60, 0, 0, 0, 1, 0, 1, 0, first, last, 0, 0)


@pytest.fixture(autouse=True)
def take(warpfx):
    riff.write("in.wav", [
        ("bext", bext(START)), ("iXML", IXML), riff.fmt(6, mask=0x60F), SILENCE,
        ("cue ", riff.cues(100, 300)), ("LIST", b"adtl" + riff.join(names(50))),
        ("smpl", loop(20833, 10, 19)), ("inst", bytes(7)), ("Zork", b"odd"),
        ("LIST", b"INFO" + riff.join(INFO))])


def dropped(warpfx):
    return {name for line in warpfx.warnings for name in line.split(": ")[-1].split(", ")}


def test_a_copy_keeps_every_chunk(warpfx):
    warpfx.run("render in.wav out.wav")
    assert riff.read("out.wav") == riff.read("in.wav") and not warpfx.warnings
    assert sound.read("out.wav").shape == (480, 6)


def test_rf64_keeps_them_too_at_the_even_sizes_that_libsndfile_needs(warpfx):
    want = {name: body + bytes(len(body) % 2) if isinstance(body, bytes) else body
            for name, body in riff.read("in.wav").items()} | {"iXML": IXML + b"\n"}
    warpfx.run("render in.wav out.RF64")
    assert riff.read("out.RF64").items() >= want.items() and not warpfx.warnings
    assert sound.read("out.RF64").shape == (480, 6)
    warpfx.run("render out.RF64 back.wav")
    assert riff.read("back.wav") == want


def test_metadata_goes_down_a_pipe(warpfx):
    warpfx.run("render in.wav -")
    warpfx.run("render - out.wav", stdin=warpfx.output)
    assert riff.read("out.wav").items() >= riff.read("in.wav").items()
    assert not warpfx.warnings


def test_what_follows_the_samples_in_a_pipe_is_kept(warpfx):
    warpfx.run("render - out.wav", stdin=Path("in.wav").read_bytes())
    assert riff.read("out.wav").items() >= riff.read("in.wav").items() and not warpfx.warnings


def test_from_pipe_to_pipe_it_comes_too_late_and_is_named(warpfx):
    warpfx.run("render - -", stdin=Path("in.wav").read_bytes())
    assert dropped(warpfx) == {"cues", "cue names and regions", "LIST chunk", "loops (smpl chunk)",
                               "inst chunk", "Zork chunk"}
    assert IXML in warpfx.output


def test_positions_follow_the_rate(warpfx):
    warpfx.run("render in.wav out.wav --rate 96000 --format pcm24")
    out = riff.read("out.wav")
    assert (out["cue "], out["adtl"]) == (riff.cues(200, 600), names(100))
    assert (out["bext"], out["smpl"]) == (bext(2 * START), loop(10417, 20, 39))
    assert (riff.mask(out), out["INFO"]) == (0x60F, INFO)
    ixml = ElementTree.fromstring(out["iXML"])
    assert {field.tag: int(field.text) for field in ixml.find("SPEED")} == {
        "FILE_SAMPLE_RATE": 96000, "AUDIO_BIT_DEPTH": 24, "TIMESTAMP_SAMPLES_SINCE_MIDNIGHT_HI": 1,
        "TIMESTAMP_SAMPLES_SINCE_MIDNIGHT_LO": 2 * START - 2**32}
    assert [part.tag for part in ixml] == ["SCENE", "SPEED", "LOUDNESS", "TRACK_LIST"]
    assert dropped(warpfx) == {"Zork chunk (may no longer be true)"}


def test_what_a_chain_makes_false_is_dropped_and_named(warpfx):
    warpfx.run("render in.wav out.wav channels pick=1,2")
    out = riff.read("out.wav")
    assert riff.mask(out) in (None, 0x3) and out["bext"] == bext(START, loudness=0x7FFF)
    assert [part.tag for part in ElementTree.fromstring(out["iXML"])] == ["SCENE", "SPEED"]
    assert out["cue "] == riff.cues(100, 300)
    assert {name.split(" (")[0] for name in dropped(warpfx)} == {
        "bext loudness", "iXML loudness", "iXML track list", "Zork chunk"}


def test_a_cue_that_would_pass_32_bits_is_not_wrapped_around(warpfx):
    riff.write("far.wav", [riff.fmt(), SILENCE, ("cue ", riff.cues(START))])
    warpfx.run("render far.wav out.wav --rate 96000")
    assert "cue " not in riff.read("out.wav") and "cues" in warpfx.warnings[0]


@pytest.mark.parametrize("layout", [riff.fmt(6), riff.fmt(6, mask=0x3), riff.fmt(6, mask=0x2D800),
                                    riff.fmt(4, mask=0, guid=riff.B_FORMAT_GUID)],
                         ids=["none", "partial", "heights", "B-format"])
def test_a_layout_is_neither_changed_nor_invented(warpfx, layout):
    riff.write("layout.wav", [layout, SILENCE])
    warpfx.run("render layout.wav out.rf64 gain")
    assert riff.read("out.rf64")["fmt "] == layout[1]


@pytest.mark.parametrize("kind", ["w64", "aiff", "caf", "flac", "ogg", "opus", "mp3"])
def test_other_containers_keep_a_tag_or_name_it(warpfx, kind):
    chunks = riff.read("in.wav")
    riff.write("in.wav", [riff.fmt(), SILENCE, ("LIST", b"INFO" + riff.join(INFO)),
                          *[(name, chunks[name]) for name in ["bext", "iXML", "cue ", "Zork"]]])
    warpfx.run(f"render in.wav out.{kind}")
    lost = {"TITLE tag", "ARTIST tag", "ENGINEER tag"} if kind == "w64" else set()
    assert dropped(warpfx) == lost | {"bext", "iXML chunk", "cues", "Zork chunk"}
    assert (TITLE.encode() in Path(f"out.{kind}").read_bytes()) == (not lost)

    warpfx.run(f"render out.{kind} back.wav")
    assert not warpfx.warnings
    assert lost or set(riff.read("back.wav")["INFO"]) >= set(INFO)


def test_a_tag_that_would_be_garbled_is_named(warpfx):
    title = ("INAM", TITLE.encode("latin-1"))
    riff.write("in.wav", [riff.fmt(), SILENCE, ("LIST", b"INFO" + riff.join([title]))])
    warpfx.run("render in.wav out.flac")
    assert dropped(warpfx) == {"TITLE tag (not UTF-8)"}


def test_aiff_markers_become_cues(warpfx):
    def chunk(name, body):
        return struct.pack(">4sI", name, len(body)) + body

    rate = bytes.fromhex("400ebb80000000000000")  # 48000, in 80 bits
    Path("in.aiff").write_bytes(chunk(b"FORM", b"AIFF" + b"".join([
        chunk(b"COMM", struct.pack(">HIH", 1, 200, 16) + rate),
        chunk(b"MARK", struct.pack(">HHI6p", 1, 1, 100, b"verse")),
        chunk(b"APPL", b"stocdata"), chunk(b"SSND", bytes(408))])))
    warpfx.run("render in.aiff out.wav --rate 96000")
    out = riff.read("out.wav")
    assert (out["cue "], out["adtl"]) == (riff.cues(200), names(0)[:1])
    assert dropped(warpfx) == {"APPL chunk"}


@pytest.mark.parametrize("name", ["bwf-sounddevices", "cues-izotope-float", "surround51-nuendo"])
def test_real_files_keep_their_chunks(warpfx, recordings, name):
    warpfx.run(f"render audio/formats/{name}.wav out.wav")
    before, after = riff.read(f"audio/formats/{name}.wav"), riff.read("out.wav")
    assert riff.mask(after) == riff.mask(before) and not warpfx.warnings
    for chunk in before.keys() - {"JUNK", "fmt "}:
        assert after[chunk] == before[chunk]
