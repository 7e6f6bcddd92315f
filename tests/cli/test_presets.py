"""Chains from YAML."""

import codecs
from pathlib import Path

import pytest

import sound

SIGNAL = sound.noise(2000, 2)
PRESET = """\
version: 1
description: Voice in a hall
chain:
  - effect: group
    wet: -12dB
    dry: 0dB
    chain:
      - effect: convolve
        ir: [left.wav, right.wav]  # beside this file
        normalize: energy
        predelay: 5ms
  - effect: gain
    id: trim
    level: -3dB
    on: 2
    bypass: false
"""
WORDS = """group wet=-12dB dry=0dB
               convolve ir={0}/left.wav ir={0}/right.wav normalize=energy predelay=5ms
           end
           gain level=-3dB on=2"""


def save_preset(folder, content=PRESET.encode()):
    Path(folder).mkdir(parents=True)
    Path(folder, "hall.yaml").write_bytes(content)
    sound.write(f"{folder}/left.wav", sound.noise(300))
    sound.write(f"{folder}/right.wav", sound.noise(400))


@pytest.mark.parametrize("content", [
    PRESET.encode(),
    codecs.BOM_UTF8 + PRESET.replace("\n", "\r\n").encode(),
    PRESET.encode("utf-16"),
], ids=["plain", "BOM and CRLF", "UTF-16"])
def test_a_preset_equals_its_words_and_finds_files_beside_it(warpfx, content):
    save_preset("rooms", content)
    sound.write("left.wav", [1.0])  # the same name in the working folder must not be taken
    want = warpfx.render(SIGNAL, WORDS.format("rooms"))
    assert (warpfx.render(SIGNAL, "--preset rooms/hall.yaml") == want).all()


def test_a_preset_pasted_with_its_fence_is_told_so(warpfx):
    Path("pasted.yaml").write_text("```yaml\nchain: []\n```\n")
    warpfx.refuses("check --preset pasted.yaml", "pasted.yaml:1:", "remove the ``` lines")


def test_a_saved_preset_is_listed_and_found_by_name(warpfx):
    save_preset("config/warpfx/presets")
    assert ("hall", "Voice in a hall") in [
        (row["name"], row["description"]) for row in warpfx.json("list presets")["presets"]]
    want = warpfx.render(SIGNAL, WORDS.format("config/warpfx/presets"))
    assert (warpfx.render(SIGNAL, "--preset hall") == want).all()
    warpfx.refuses("check --preset hal", "'hal'", "did you mean 'hall'")


def test_set_replaces_values_and_takes_paths_from_the_working_folder(warpfx):
    save_preset("rooms")
    sound.write("flip.wav", [-0.1])
    got = warpfx.render(SIGNAL, "--preset rooms/hall.yaml --set convolve.ir=flip.wav "
                        "--set convolve.predelay=0ms --set trim.level=1dB")
    sound.assert_same(got, SIGNAL * (1 - sound.factor(-12)) * [1, sound.factor(1)])


@pytest.mark.parametrize("right, wrong, line, mentions", [
    ("effect: convolve", "effect: convolv", 8, ["'convolv'", "did you mean 'convolve'"]),
    ("predelay:", "predely:", 11, ["'predely'", "did you mean 'predelay'"]),
    ("energy", "enrgy", 10, ["'enrgy'", "did you mean 'energy'"]),
    ("5ms", "5Hz", 11, ["predelay", "'5Hz'", "ms"]),
    ("5ms", "-5ms", 11, ["predelay", "'-5ms'", "0 to"]),
    ("-12dB", "0.5", 5, ["wet", "unit"]),
    ("version: 1", "version: 2", 1, ["version"]),
    ("description:", "descripton:", 2, ["did you mean 'description'"]),
    ("    id: trim", "\tid: trim", 13, ["YAML"]),
    ("    on: 2", "    level: 0dB", 15, ["level", "twice"]),
    ("right.wav", "lost.wav", 8, ["rooms/lost.wav"]),
])
def test_a_mistake_is_named_with_its_file_and_line(warpfx, right, wrong, line, mentions):
    save_preset("rooms", PRESET.replace(right, wrong).encode())
    sound.write("in.wav", SIGNAL)
    warpfx.refuses("render in.wav out.wav --preset rooms/hall.yaml",
                   f"rooms/hall.yaml:{line}:", *mentions)


@pytest.mark.parametrize("content", [b"", b"RIFF\xff\x00\x01", b"#" * (2**20 + 1)],
                         ids=["empty", "binary", "over 1 MiB"])
def test_a_file_that_is_no_preset_is_refused(warpfx, content):
    Path("hall.yaml").write_bytes(content)
    warpfx.refuses("check --preset hall.yaml", "hall.yaml")
