"""batch --manifest."""

from pathlib import Path

import pytest

import sound
from batches import batch, outputs, write, write_manifest, write_many

JOB = "--out-dir out --manifest list.jsonl convolve"


def test_each_line_has_its_own_ir_and_level(warpfx):
    signal = write("in/a.wav", sound.noise(800, 2))
    irs = [write(f"ir{i}.wav", sound.noise(300 + i, peak=0.01)) for i in range(3)]
    write_manifest(
        {"in": "in/a.wav"},
        {"in": "in/a.wav", "out": "./x//1.wav", "set": {"convolve.ir": "ir1.wav"}},
        {"in": "in/a.wav", "out": "2.wav", "set": {"gain.level": -6.5, "gain.bypass": False}},
        {"in": str(Path("in/a.wav").absolute()), "set": {"convolve.ir": ["ir2.wav", "ir2.wav"]}})
    batch(warpfx, f"{JOB} gain --set convolve.ir=ir0.wav")
    for name, ir in {"in/a.wav": irs[0], "x/1.wav": irs[1], "2.wav": irs[0] * sound.factor(-6.5),
                     "a.wav": irs[2]}.items():
        sound.assert_same(sound.read(f"out/{name}"), sound.convolve(signal, ir))


def test_a_manifest_as_people_save_it(warpfx):
    write("é a.wav", [0.5])
    write("b.wav", [0.5])
    Path("list.jsonl").write_bytes('\ufeff{"in": "é a.wav"}\r\n\r\n \n{"in": "b.wav"}'.encode())
    batch(warpfx, "--out-dir out --manifest list.jsonl")
    assert outputs().keys() == {"é a.wav", "b.wav"}


def test_a_missing_ir_fails_only_its_lines(warpfx):
    write_many(3)
    write_manifest(*({"in": f"in/{i}.wav", "set": {"convolve.ir": ir}}
                     for i, ir in enumerate(["absent.wav", "in/0.wav", "absent.wav"])))
    assert batch(warpfx, JOB, status=1)["failed"] == 2
    assert outputs().keys() == {"in/1.wav"}


@pytest.mark.parametrize("line, mention", [
    ('{"in": "a.wav", "in": "b.wav"}', "duplicate"),
    ('{"in": "a.wav", "set": {"gain.level": 1, "gain.level": 2}}', "duplicate"),
    ('{"in": "a.wav", "outt": "b.wav"}', "did you mean 'out'"),
    ('{"out": "b.wav"}', "no input"),
    ('["a.wav"]', "no input"),
    ('{"in": "a.wav"', "one JSON object a line"),
    ('{"in": "a.wav", "out": 1}', "not a string"),
    ('{"in": "a.wav", "out": "x/../../b.wav"}', "within --out-dir"),
    ('{"in": "a.wav", "out": "/b.wav"}', "within --out-dir"),
    ('{"in": "a.wav", "out": "b/"}', "within --out-dir"),
    ('{"in": "a.wav", "out": ".warpfx-batch/b.wav"}', "records"),
    ('{"in": "a.wav", "set": "gain.level=1"}', "not an object"),
    ('{"in": "a.wav", "set": {"gain.level": null}}', "no usable value"),
    ('{"in": "a.wav", "set": {"gain.levl": 1}}', "level"),
    ('{\0"\0i\0', "UTF-16"),
])
def test_a_wrong_line_is_named_before_any_work(warpfx, line, mention):
    write("first.wav", [0.5])
    Path("list.jsonl").write_text(f'{{"in": "first.wav"}}\n\n{line}\n')
    warpfx.refuses("batch --out-dir out --manifest list.jsonl gain", "list.jsonl:3: ", mention)


@pytest.mark.parametrize("second, mention", [
    ({"in": "b.wav", "out": "./x.wav"}, "a.wav (list.jsonl:1) and b.wav (list.jsonl:2)"),
    ({"in": "out/x.wav", "out": "y.wav"}, "would replace out/x.wav"),
])
def test_lines_that_clash_are_refused(warpfx, second, mention):
    write_manifest({"in": "a.wav", "out": "x.wav"}, second)
    warpfx.refuses("batch --out-dir out --manifest list.jsonl", mention, status=2)


def test_a_number_is_in_the_unit_of_its_key(warpfx):
    signal = write("in/0.wav", sound.noise(50))
    write_manifest({"in": "in/0.wav", "out": "a.wav", "set": {"gain.wet": -6.2, "gain.DRY": -20}})
    batch(warpfx, "--out-dir out --manifest list.jsonl gain")
    sound.assert_same(sound.read("out/a.wav"), signal * (sound.factor(-6.2) + 0.1))
