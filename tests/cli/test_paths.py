"""convolve's sparse matrix."""

from pathlib import Path

import numpy as np
import pytest

import sound

PRESET = "--preset set/p.yaml"


def write_preset(paths, *keys):
    """With no keys, the first path is on line 4."""
    lines = ["chain:", "  - effect: convolve", *(f"    {key}" for key in keys), "    paths:",
             *(f"      - {path}" for path in paths)]
    Path("set/p.yaml").write_text("\n".join(lines))


@pytest.fixture
def files(warpfx):
    Path("set").mkdir()
    return {"a.wav": sound.write("set/a.wav", sound.noise(700, 3, peak=0.02)),
            "b.wav": sound.write("set/b.wav", sound.noise(90, peak=0.02))}


def expected(signal, paths, files):
    sounds = [(path["output"] - 1, round(48 * path.get("delay", 0)),
               sound.factor(path.get("gain", 0))
               * sound.convolve(signal[:, path["input"] - 1],
                                files[path["file"]][:, path.get("channel", 1) - 1])[:, 0])
              for path in paths]
    want = np.zeros((max(delay + len(wet) for _, delay, wet in sounds),
                     max(path["output"] for path in paths)))
    for output, delay, wet in sounds:
        want[delay:delay + len(wet), output] += wet
    return want


SPARSE = [
    dict(input=4, output=5, file="b.wav", delay=30),
    dict(input=2, output=2, file="a.wav", channel=3, gain=-6),
    dict(input=2, output=2, file="b.wav", delay=1.01),
    dict(input=4, output=2, file="a.wav", channel=3, gain=-6),
    dict(input=2, output=3, file="a.wav"),
    dict(input=2, output=3, file="a.wav"),
]


@pytest.mark.parametrize("backend", ["reference", "cpu", "opencl"])
def test_paths_add_up_and_gaps_are_silent(warpfx, files, backend):
    write_preset(SPARSE)
    signal = sound.noise(2000, 5)
    got = warpfx.render(signal, f"{PRESET} --backend {backend}")
    sound.assert_same(got, expected(signal, SPARSE, files))
    assert not got[:, [0, 3]].any()
    warpfx.said("6 paths, 5 in and 5 out")


def test_thousands_of_paths(warpfx, files):
    paths = [dict(input=i % 50 + 1, output=i % 61 + 1, file="a.wav", channel=i % 3 + 1,
                  gain=-(i % 40), delay=i % 7) for i in range(3000)]
    write_preset(paths)
    signal = sound.noise(100, 50)
    sound.assert_same(warpfx.render(signal, PRESET), expected(signal, paths, files))


def test_a_file_is_read_once_and_resampled_in_step(warpfx, files):
    sound.write("set/c.wav", sound.impulse(441), 44100)
    write_preset([dict(input=1, output=1, file="c.wav", delay=10),
                  dict(input=1, output=2, file="b.wav"),
                  dict(input=1, output=3, file="c.wav", delay=20)])
    got = warpfx.render(sound.impulse(2000, at=500), PRESET)
    assert warpfx.messages.count("resampled") == 1
    want = [sound.response(sound.impulse(2000, at=at), 1234)[0] for at in (980, 1460)]
    assert abs(sound.response(got[:, ::2], 1234) - want).max() < 1e-4
    sound.assert_same(got[500:590, 1], files["b.wav"])


def test_the_shaping_keys_apply_before_each_delay(warpfx, files):
    keys = "start=1ms length=10ms fade=2ms predelay=3ms"
    whole = warpfx.impulse_response(f"convolve ir=set/a.wav {keys}")
    write_preset([dict(input=1, output=1, file="a.wav", channel=2, delay=5)])
    got = warpfx.impulse_response(PRESET + "".join(f" --set convolve.{k}" for k in keys.split()))
    sound.assert_same(got, sound.padded(whole[:, 1], len(whole) + 240, delay=240))


@pytest.mark.parametrize("method, loudest", [("energy", np.sqrt(2 / 1.25)), ("peak", 1)])
def test_normalize_counts_gains_and_only_what_is_used(warpfx, files, method, loudest):
    sound.write("set/c.wav", [[0.125, 0.9]])
    write_preset([dict(input=1, output=1, file="c.wav", gain=20 * np.log10(4).item()),
                  dict(input=1, output=4, file="c.wav", gain=20 * np.log10(2).item())],
                 f"normalize: {method}")
    sound.assert_same(warpfx.impulse_response(PRESET), [[loudest, 0, 0, loudest / 2]])


@pytest.mark.parametrize("path, mentions", [
    ("{input: 3, output: 1, file: a.wav}", ["no channel 3", "up to 2"]),
    ("{input: 0, output: 1, file: a.wav}", ["input takes 1 to"]),
    ("{input: 1, file: a.wav}", ["output is required"]),
    ("{input: 1, output: 1, file: a.wav, channel: 4}", ["set/a.wav", "no channel 4"]),
    ("{input: 1, output: 1, file: absent.wav}", ["set/absent.wav"]),
    ("{input: 1, output: 1, file: [a.wav]}", ["file takes a file"]),
    ("{input: 1, output: 1, file: a.wav, gian: 3}", ["did you mean 'gain'"]),
    ("{input: 1, output: 1, file: a.wav, input: 2}", ["input is given twice"]),
    ("{input: 1, output: 1, file: a.wav, delay: -1ms}", ["delay takes 0 to"]),
    ("a.wav", ["is a mapping"]),
])
def test_a_bad_path_is_refused_with_its_line(warpfx, files, path, mentions):
    write_preset([dict(input=1, output=1, file="a.wav"), path])
    warpfx.refuses(f"check {PRESET}", "set/p.yaml:5", *mentions)


@pytest.mark.parametrize("keys, words, status, mention", [
    (["ir: a.wav"], PRESET, 1, "p.yaml:4: paths cannot go with ir"),
    (["layout: matrix"], PRESET, 1, "layout cannot go with paths"),
    (["paths: []"], PRESET, 1, "p.yaml:3: the list for paths is empty"),
    ([f"paths: [{SPARSE[1]}]"], PRESET, 1, "p.yaml:4: paths is given twice"),
    ([], f"{PRESET} --set convolve.ir=set/a.wav", 2, "ir cannot go with paths"),
    ([], "convolve paths=set/p.yaml", 2, "in a preset"),
])
def test_what_cannot_go_with_paths(warpfx, files, keys, words, status, mention):
    write_preset([SPARSE[1]], *keys)
    warpfx.refuses(f"check {words}", mention, status=status)


def test_aliases_cannot_multiply_paths_without_end(warpfx, files):
    rows = ", ".join([str(SPARSE[1])] * 300)
    entry = f"{{effect: convolve, paths: [{rows}]}}"
    Path("set/p.yaml").write_text(f"chain: [&a {entry}{', *a' * 250}]")
    warpfx.refuses(f"check {PRESET}", "at most 65536 paths")


def test_the_output_may_not_replace_a_file_of_a_path(warpfx, files):
    write_preset(SPARSE)
    sound.write("in.wav", sound.noise(10, 4))
    warpfx.refuses(f"render in.wav ./set/b.wav {PRESET}", "the chain reads", status=2)


def test_info_describes_the_keys_of_a_path(warpfx):
    rows = {row["name"]: row for row in warpfx.json("info convolve")["parameters"]}
    fields = {row["name"]: row["default"] for row in rows["paths"]["fields"]}
    assert fields == dict(input=None, output=None, file=None, channel="1", gain="0dB", delay="0ms")
    assert fields.keys() <= set(warpfx.text("info convolve").split())
