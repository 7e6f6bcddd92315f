"""--start and --length: the samples, and the metadata that points into them."""

import struct
import subprocess
from pathlib import Path

import mutagen
import numpy as np
import pytest
import soundfile
from mutagen import id3

import riff
import sound
import tools

SIGNAL = sound.noise(48000, 2)
PART = "--start 0.25s --length 500ms"


@pytest.mark.parametrize("name, subtype", [("in.wav", "PCM_24"), ("in.wav", "IMA_ADPCM"),
                                           ("in.flac", "PCM_16"), ("in.mp3", None)])
def test_the_part_is_that_slice_of_the_whole(warpfx, name, subtype):
    soundfile.write(name, SIGNAL, sound.RATE, subtype)
    warpfx.run(f"render {name} whole.wav --format float")
    warpfx.run(f"render {name} part.wav --format float {PART}")
    assert np.array_equal(sound.read("part.wav"), sound.read("whole.wav")[12000:36000])
    assert not warpfx.warnings


@pytest.mark.parametrize("words, first, end", [
    ("--start 0:00.5", 24000, 48000), ("--length 0:00:00.25", 0, 12000),
    ("--start 0.9s --length 1:30", 43200, 48000), ("--start 0s --length 0.001ms", 0, 1)])
def test_either_may_stand_alone_and_be_a_clock_time(warpfx, words, first, end):
    assert np.array_equal(warpfx.render(SIGNAL, words), SIGNAL[first:end])


@pytest.mark.extended
def test_minutes_and_hours(warpfx):
    ramp = np.arange(3700 * 1000) / 2**22
    assert warpfx.render(ramp, "--start 1:01:02.5 --length 1ms", 1000).item() * 2**22 == 3662500


@pytest.mark.parametrize("words", ["--rate 44100", "delay time=10ms",
                                   "gain --automate gain.level=0s:-60dB,0.1s:0dB",
                                   "gain level=20dB --format pcm16"])
def test_the_chain_sees_a_file_that_holds_no_more(warpfx, words):
    assert np.array_equal(warpfx.render(SIGNAL, f"{words} {PART}"),
                          warpfx.render(SIGNAL[12000:36000], words))


def test_other_inputs_stay_aligned(warpfx):
    short = sound.write("short.wav", sound.noise(20000, 2, seed=1))
    sound.write("over.wav", sound.noise(100, 2))
    got = warpfx.render(SIGNAL, f"mix bus=a mix bus=b --in a=short.wav --in b=over.wav {PART}")
    sound.assert_same(got, sound.mix(SIGNAL, short)[12000:36000])


@pytest.mark.extended
def test_an_endless_pipe_is_left_once_the_part_has_come(warpfx):
    words = "ffmpeg -v quiet -f lavfi -i aevalsrc=t:s=48000 -c:a pcm_f32le -f wav -"
    with subprocess.Popen(words.split(), stdout=subprocess.PIPE) as source:
        warpfx.finish(warpfx.start(f"render - out.wav {PART}", stdin=source.stdout))
        source.kill()
    sound.assert_same(sound.read("out.wav"), np.arange(12000, 36000) / 48000)


@pytest.mark.parametrize("words, status, mention", [
    ("--start 1s", 1, "in.wav: ends at 1.000 s"), ("--start 9:00 --length 1s", 1, "lower --start"),
    ("--start 5", 2, "needs a unit"), ("--start -1s", 2, "--start takes 0 to"),
    ("--length 0s", 2, "--length is 0"), ("--start 1:75", 2, "1:30"),
    ("--length 1:2:3:4", 2, "1:30"), ("--start 1.5:00", 2, "1:30"), ("--start 1:", 2, "1:30")])
def test_a_wrong_part_is_refused(warpfx, words, status, mention):
    sound.write("in.wav", SIGNAL)
    warpfx.refuses(f"render in.wav out.wav {words}", mention, status=status)


def label(cue, text):
    return "labl", struct.pack("<I", cue) + text + b"\0"


def region(cue, frames):
    return "ltxt", struct.pack("<II4s8x", cue, frames, b"rgn ")


def loops(*spans):
    return struct.pack("<8xI16xI4x", 20833, len(spans)) + b"".join(
        struct.pack("<8xII8x", *span) for span in spans)


@pytest.mark.parametrize("source, words, scale", [("in.wav", "", 1), ("-", "", 1),
                                                  ("in.wav", "--rate 96000", 2)])
def test_cues_regions_loops_and_the_time_stamp_follow(warpfx, source, words, scale):
    names = [label(1, b"gone"), label(2, b"into"), region(2, 5000), label(3, b"kept"),
             region(4, 9000), label(5, b"late")]
    riff.write("in.wav", [
        riff.fmt(), ("bext", bytes(338) + struct.pack("<Q", 10**10) + bytes(256)),
        ("data", bytes(4 * 48000)), ("cue ", riff.cues(11999, 10000, 12000, 30000, 36000)),
        ("LIST", b"adtl" + riff.join(names)), ("smpl", loops((100, 13000), (13000, 35999)))])
    warpfx.run(f"render {source} out.wav {PART} {words}", stdin=Path("in.wav").read_bytes())
    chunks = riff.read("out.wav")
    assert struct.unpack_from("<Q", chunks["bext"], 338)[0] == scale * (10**10 + 12000)
    assert chunks["cue "][:4] == struct.pack("<I", 3)
    assert list(struct.iter_unpack("<II12xI", chunks["cue "][4:])) == [
        (2, 0, 0), (3, 0, 0), (4, scale * 18000, scale * 18000)]
    assert chunks["adtl"] == [names[1], region(2, scale * 3000), names[3], region(4, scale * 6000)]
    assert chunks["smpl"][12:] == loops((scale * 1000, scale * 24000 - 1))[12:]
    assert len(warpfx.warnings) == 1 and warpfx.warnings[0].endswith("the rendered range")


def test_ixml_moves_its_time_stamp_and_names_what_it_drops(warpfx):
    stamp = "<BWF_TIME_REFERENCE_LOW>{}</BWF_TIME_REFERENCE_LOW>" \
            "<BWF_TIME_REFERENCE_HIGH>{}</BWF_TIME_REFERENCE_HIGH>"
    text = stamp.format(2**32 - 1, 0) + "<SYNC_POINT_LIST>9</SYNC_POINT_LIST>"
    riff.write("in.wav", [riff.fmt(), ("iXML", text.encode()), ("acid", bytes(24)),
                          ("data", bytes(4 * 48000))])
    warpfx.run(f"render in.wav out.wav {PART}")
    assert riff.read("out.wav")["iXML"].decode() == stamp.format(11999, 1)
    warpfx.said("iXML sync points", "acid chunk")


def test_aiff_markers_follow_into_a_wav(warpfx):
    soundfile.write("in.aiff", SIGNAL, sound.RATE)
    marks = struct.pack(">H", 2) + struct.pack(">HI2sHI2s", 1, 5, b"\1a", 2, 13000, b"\1b")
    body = Path("in.aiff").read_bytes()[8:] + b"MARK" + struct.pack(">I", len(marks)) + marks
    Path("in.aiff").write_bytes(b"FORM" + struct.pack(">I", len(body)) + body)
    warpfx.run(f"render in.aiff out.wav {PART}")
    chunks = riff.read("out.wav")
    assert chunks["cue "] == riff.cues(1000) and chunks["adtl"] == [label(1, b"b")]
    warpfx.run(f"render in.aiff out.aiff {PART}")
    warpfx.said("markers (may no longer be true)")


@pytest.mark.parametrize("version, kind", [(3, "mp3"), (4, "mp3"), (4, "wav")])
def test_chapters_follow(warpfx, version, kind):
    soundfile.write(f"in.{kind}", SIGNAL, sound.RATE)
    file = mutagen.File(f"in.{kind}")
    file.add_tags()
    for name, start, end in ("a", 0, 250), ("b", 200, 400), ("c", 400, 900), ("d", 900, 1000):
        file.tags.add(id3.CHAP(name, start, end, sub_frames=[id3.TIT2(1, [200 * name])]))
    file.tags.add(id3.CTOC("all", 3, list("abcd")))
    file.tags.add(id3.SYLT(0, "eng", 2, 1, "", [("la", 300)]))
    file.save(v2_version=version)
    warpfx.run(f"render in.{kind} out.{kind} {PART}")
    tags = mutagen.File(f"out.{kind}").tags
    assert [(each.start_time, each.end_time, str(each.sub_frames["TIT2"]))
            for each in tags.getall("CHAP")] == [(0, 150, 200 * "b"), (150, 500, 200 * "c")]
    assert tags["CTOC:all"].child_element_ids == ["b", "c"] and not tags.getall("SYLT")
    warpfx.said("timed lyrics")


@pytest.mark.extended
def test_comments_that_are_false_of_a_part_are_dropped_and_named(warpfx):
    sound.write("in.wav", SIGNAL)
    tools.ffmpeg("-i in.wav -metadata title=T -metadata REPLAYGAIN_TRACK_GAIN=1 "
                 "-metadata LOOPSTART=9 -bitexact in.flac")
    warpfx.run("render in.flac all.flac --length 5s")
    assert not warpfx.warnings and "loopstart" in mutagen.File("all.flac")
    warpfx.run(f"render in.flac out.flac {PART}")
    assert set(mutagen.File("out.flac")) - {"encoder"} == {"title"}
    warpfx.said("ReplayGain", "loop tags")
