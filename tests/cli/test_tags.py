"""Tags and pictures, written and read back by mutagen and ffmpeg."""

import base64
import json
import struct
from pathlib import Path

import mutagen
import numpy as np
import pytest
from mutagen import flac, id3

import riff
import sound
import tools

TAGS = {"title": ["Don’t Stop 練習"], "artist": ["Zoë", "Łukasz"], "composer": ["Anon"],
        "date": ["2020-05-01"], "albumartist": ["Trio"], "my own": ["x" * 5000]}
FRAMES = {"title": "TIT2", "artist": "TPE1", "composer": "TCOM", "date": "TDRC",
          "albumartist": "TPE2", "my own": "TXXX:MY OWN"}
PICTURES = [(3, "image/png", "Cövér", bytes(range(256)) * 600), (4, "image/jpeg", "", b"\xff\xd8")]
WITH_ID3, WITH_COMMENTS = ["mp3", "wav", "aiff"], ["flac", "ogg", "opus"]


def make(kind, tags=TAGS, pictures=PICTURES):
    sound.write("plain.wav", sound.noise(4801), subtype="PCM_24")
    tools.ffmpeg(f"-i plain.wav -bitexact in.{kind}")
    file = mutagen.File(f"in.{kind}")
    if file.tags is None:
        file.add_tags()
    for key, values in tags.items():
        if kind in WITH_ID3:
            name = FRAMES.get(key, f"TXXX:{key}")
            more = {"desc": name[5:]} if name[5:] else {}
            file.tags.add(id3.Frames[name[:4]](encoding=3, text=values, **more))
        else:
            file[key] = values
    blocks = []
    for role, mime, description, data in pictures:
        blocks.append(flac.Picture())
        vars(blocks[-1]).update(type=role, mime=mime, desc=description, data=data)
        if kind in WITH_ID3:
            file.tags.add(id3.APIC(3, mime, role, description, data))
        elif kind == "flac":
            file.add_picture(blocks[-1])
        else:
            file["metadata_block_picture"] = [base64.b64encode(each.write()).decode()
                                              for each in blocks]
    file.save()
    return file


def found(path):
    file = mutagen.File(path)
    if isinstance(file.tags, id3.ID3):
        tags = {key: list(map(str, file[name].text)) for key, name in FRAMES.items()
                if name in file}
        pictures = file.tags.getall("APIC")
    else:
        tags = {key: file[key] for key in TAGS if key in file}
        pictures = getattr(file, "pictures", None) or [
            flac.Picture(base64.b64decode(text)) for text in file.get("metadata_block_picture", [])]
    return tags, sorted((each.type, each.mime, each.desc, each.data) for each in pictures)


def probe(path):
    facts = json.loads(tools.run(f"ffprobe -v error -of json -show_format -show_streams {path}"))
    return facts["format"].get("tags", {}), facts["streams"][0]


@pytest.mark.parametrize("source", WITH_ID3 + WITH_COMMENTS)
def test_every_tag_and_picture_goes_from_any_container_to_any(warpfx, source):
    make(source)
    frames = warpfx.json(f"info in.{source}")["frames"]
    for target in WITH_ID3 + WITH_COMMENTS:
        warpfx.run(f"render in.{source} out.{target} gain")
        assert found(f"out.{target}") == (TAGS, PICTURES) and not warpfx.warnings
        assert len(sound.read(f"out.{target}")) == frames


@pytest.mark.parametrize("source, target", [("flac", "flac"), ("mp3", "mp3"), ("wav", "wav"),
                                            ("wav", "flac")])
def test_they_come_down_a_pipe_too(warpfx, source, target):
    make(source)
    warpfx.run(f"render - out.{target} gain level=20dB", stdin=Path(f"in.{source}").read_bytes())
    assert found(f"out.{target}") == (TAGS, PICTURES) and len(warpfx.warnings) == 1
    warpfx.said("turned down")


def test_mp3_keeps_its_chapters_ratings_and_version(warpfx):
    file = make("mp3", {"title": TAGS["title"]}, [])
    file.tags.add(id3.CHAP("c1", 0, 90, sub_frames=[id3.TIT2(encoding=1, text="Intro")]))
    file.tags.add(id3.POPM("me", 196, 2))
    file.save(v2_version=3)
    warpfx.run("render in.mp3 out.mp3 gain")
    tags = id3.ID3("out.mp3")
    assert (tags.version, tags["POPM:me"].rating) == ((2, 3, 0), 196) and not warpfx.warnings
    assert tags["CHAP:c1"].sub_frames["TIT2"] == "Intro" and tags["TIT2"].text == TAGS["title"]
    warpfx.run("render in.mp3 out.flac gain")
    warpfx.said("warning:", "CHAP tag", "POPM tag")


@pytest.mark.parametrize("stale", [{}, {"replaygain_track_gain": ["-3 dB"]}])
def test_id3_frames_keep_their_own_form(warpfx, stale):
    file = make("mp3", stale, [])
    frames = [id3.TIPL(3, [["producer", "Ana"]]), id3.WOAR("http://a"), id3.WOAR("http://b"),
              id3.COMM(3, "eng", "", "Hello"), id3.COMM(3, "deu", "", "Hallo")]
    for frame in frames:
        file.tags.add(frame)
    file.save()
    warpfx.run("render in.mp3 out.mp3 gain")
    assert sorted(map(repr, id3.ID3("out.mp3").values())) == sorted(map(repr, frames))


def test_an_mp3_with_two_id3_tags_keeps_the_first(warpfx):
    make("mp3")
    data = Path("in.mp3").read_bytes()
    size = id3.ID3("in.mp3").size
    Path("in.mp3").write_bytes(data[:size] + data)
    warpfx.run("render in.mp3 out.flac")
    assert found("out.flac") == (TAGS, PICTURES)


def test_a_picture_that_flac_cannot_hold_is_named(warpfx):
    make("mp3", {}, [PICTURES[0], (4, "image/png", "", bytes(1 << 24))])
    warpfx.run("render in.mp3 out.flac")
    assert found("out.flac")[1] == PICTURES[:1] and "picture (too large)" in warpfx.warnings[0]
    tools.run("flac -st out.flac")


def test_a_picture_does_not_count_towards_the_bit_rate(warpfx):
    make("opus")
    warpfx.run("render in.opus out.opus")
    assert Path("out.opus").stat().st_size < Path("in.opus").stat().st_size + 1500


@pytest.mark.parametrize("kind", ["flac", "mp3", "wav", "aiff"])
def test_replaygain_is_kept_only_while_it_is_true(warpfx, kind):
    make(kind, {"replaygain_track_gain": ["-3.21 dB"]}, [])
    warpfx.run(f"render in.{kind} copy.{kind}")
    assert b"-3.21 dB" in Path(f"copy.{kind}").read_bytes() and not warpfx.warnings
    warpfx.run(f"render in.{kind} out.{kind} gain level=-6dB")
    assert b"-3.21 dB" not in Path(f"out.{kind}").read_bytes()
    warpfx.said("warning:", "ReplayGain")


@pytest.mark.parametrize("source, target", [("in.wav", "wav"), ("-", "wav"), ("-", "flac")])
def test_false_replaygain_goes_and_the_other_tags_stay(warpfx, source, target):
    make("wav", TAGS | {"replaygain_track_gain": ["-3.21 dB"]})
    warpfx.run(f"render {source} out.{target} gain level=-6dB", stdin=Path("in.wav").read_bytes())
    assert b"-3.21 dB" not in Path(f"out.{target}").read_bytes()
    assert found(f"out.{target}") == (TAGS, PICTURES)


def test_false_replaygain_is_found_in_utf_16(warpfx):
    file = make("wav", {}, [])
    file.tags.add(id3.TXXX(1, "REPLAYGAIN_TRACK_GAIN", "-3 dB"))
    file.save(v2_version=3)
    warpfx.run("render in.wav out.wav gain level=-6dB")
    assert not mutagen.File("out.wav").tags and "ReplayGain" in warpfx.warnings[0]


@pytest.mark.parametrize("kind, cover", [
    ("m4a", "-map 0 -map 1 -c:v copy -disposition:v attached_pic"),
    ("mka", "-map 0 -attach cover.png -metadata:s:t mimetype=image/png"),
    ("wv", "-map 0"), ("caf", "-map 0")])
def test_tags_come_from_the_formats_of_other_programs(warpfx, kind, cover):
    sound.write("plain.wav", sound.noise(4800))
    tools.ffmpeg("-f lavfi -i color=size=2x2 -frames:v 1 cover.png")
    tools.ffmpeg(f"-i plain.wav -i cover.png {cover} -metadata title=Zoë -metadata track=7 "
                 f"-metadata composer=Trio in.{kind}")
    warpfx.run(f"render in.{kind} out.flac")
    file = mutagen.File("out.flac")
    assert file["title"] + file["tracknumber"] + file["composer"] == ["Zoë", "7", "Trio"]
    want = [Path("cover.png").read_bytes()] if kind in ("m4a", "mka") else []
    assert [picture.data for picture in file.pictures] == want and not warpfx.warnings


def test_caf_takes_the_text_and_w64_names_all_that_it_cannot(warpfx):
    make("flac", {"title": TAGS["title"], "composer": ["Anon"]})
    warpfx.run("render in.flac out.caf --format pcm24")
    assert probe("out.caf")[0] == {"title": TAGS["title"][0], "composer": "Anon"}
    assert np.array_equal(sound.read("out.caf"), sound.read("in.flac"))
    assert warpfx.warnings[0].endswith("input: picture")
    warpfx.run("render in.flac out.w64")
    assert warpfx.warnings[0].endswith("input: COMPOSER tag, TITLE tag, picture")


@pytest.mark.parametrize("mask, layout", [(0xF, "3.1"), (0x107, "4.0"), (0x33, "quad")])
def test_flac_keeps_the_channel_mask(warpfx, mask, layout):
    riff.write("in.wav", [riff.fmt(4, mask=mask), ("data", bytes(8 * 4800))])
    warpfx.run("render in.wav first.flac")
    warpfx.run("render first.flac out.flac gain")
    assert probe("out.flac")[1]["channel_layout"] == layout and not warpfx.warnings
    warpfx.run("render out.flac back.wav")
    assert riff.mask(riff.read("back.wav")) == mask


def test_aiff_keeps_its_markers_and_loops(warpfx):
    def chunk(name, body):
        return struct.pack(">4sI", name, len(body)) + body

    kept = [chunk(b"MARK", struct.pack(">HHI6p", 1, 1, 100, b"verse")),
            chunk(b"INST", bytes(range(20))), chunk(b"NAME", b"Take 2")]
    sound.write("in.aiff", sound.noise(200), subtype="PCM_16")
    Path("in.aiff").write_bytes(chunk(b"FORM", Path("in.aiff").read_bytes()[8:] + b"".join(kept)))
    warpfx.run("render in.aiff out.aiff gain")
    out = Path("out.aiff").read_bytes()
    assert out == chunk(b"FORM", out[8:]) and out.endswith(b"".join(kept)) and not warpfx.warnings


def test_a_wav_job_does_not_load_taglib_and_a_missing_one_is_named(warpfx):
    make("wav")
    library = tools.run("pkg-config --variable=libdir taglib").decode().strip()
    Path("broken").mkdir()
    for path in Path(library).glob("libtag.so.*"):
        Path("broken", path.name).touch()
    warpfx.env["LD_LIBRARY_PATH"] = str(Path("broken").absolute())
    warpfx.run("render in.wav out.wav gain")
    assert found("out.wav") == (TAGS, PICTURES)
    warpfx.refuses("render in.wav out.flac", "out.flac", "install the package libtag")


@pytest.mark.parametrize("kind, to", [
    *((kind, kind) for kind in WITH_ID3 + WITH_COMMENTS), ("wav", "mp3"), ("mp3", "flac")])
def test_tags_are_set_replaced_and_removed_and_the_rest_kept(warpfx, kind, to):
    make(kind)
    warpfx.run(f"render in.{kind} out.{to} --tag title=old --tag 'Title=Folge 1 = 練習 <b>' "
               "--tag artist=Björk --tag composer= --tag album_artist=Duo --tag year=2031")
    wanted = TAGS | {"title": ["Folge 1 = 練習 <b>"], "artist": ["Björk"], "albumartist": ["Duo"],
                     "date": ["2031"]}
    del wanted["composer"]
    assert found(f"out.{to}") == (wanted, sorted(PICTURES)) and not warpfx.warnings


@pytest.mark.parametrize("output", ["out.wav", "out.caf", "out.aiff", "out.mp3", "out.flac", "-"])
def test_an_untagged_file_gets_them(warpfx, output):
    riff.write("in.wav", [riff.fmt(), ("data", bytes(20000))])
    warpfx.run(f"render in.wav {output} --tag title=Intro --tag comment=Hi")
    Path("piped.wav").write_bytes(warpfx.output)
    tags = probe("piped.wav" if output == "-" else output)[0]
    assert {key.lower(): text for key, text in tags.items()}.items() >= {
        "title": "Intro", "comment": "Hi"}.items()


@pytest.mark.parametrize("source", ["in.wav", "-"])
def test_an_info_list_loses_only_what_is_replaced(warpfx, source):
    entries = [("INAM", b"Old\0"), ("ICMS", b"Radio\0"), ("IART", b"Me\0")]
    riff.write("in.wav", [riff.fmt(), ("data", bytes(400)), ("LIST", b"INFO" + riff.join(entries))])
    warpfx.run(f"render {source} out.wav --tag title=New", stdin=Path("in.wav").read_bytes())
    assert probe("out.wav")[0] == {"title": "New", "ICMS": "Radio", "artist": "Me"}
    assert b"Old" not in Path("out.wav").read_bytes()


def test_a_level_that_the_user_states_is_kept(warpfx):
    make("flac", {"replaygain_track_gain": ["1 dB"]}, [])
    warpfx.run("render in.flac out.flac gain level=-1dB --tag 'replaygain_track_gain=2 dB'")
    assert mutagen.File("out.flac")["replaygain_track_gain"] == ["2 dB"] and not warpfx.warnings


@pytest.mark.parametrize("words, mention", [
    ("out.wav --tag title", "KEY=VALUE"), ("out.wav --tag =x", "KEY=VALUE"),
    ("out.wav --tag é=x", "ASCII"), ("out.wav --tag title=\udce9", "not UTF-8"),
    ("out.flac --tag waveformatextensible_channel_mask=0x4", "speakers"),
    ("out.w64 --tag title=x", "no place for tags")])
def test_a_tag_that_cannot_be_set_is_refused(warpfx, words, mention):
    sound.write("in.wav", sound.noise(10))
    warpfx.refuses(f"render in.wav {words}", "--tag", mention, status=2)
