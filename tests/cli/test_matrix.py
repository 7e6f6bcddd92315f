"""The matrix effect against numpy's product."""

import json
from pathlib import Path

import numpy as np
import pytest

import sound

STEREO = sound.noise(700, 2)
MID_SIDE = np.array([[0.5, 0.5], [0.5, -0.5]])


@pytest.mark.parametrize("backend", ["reference", "cpu --block 777"])
@pytest.mark.parametrize("outputs, inputs", [(2, 1), (1, 3), (5, 11), (3, 64)])
def test_it_is_the_matrix_product(warpfx, backend, outputs, inputs):
    random = np.random.default_rng(inputs)
    gains = random.uniform(-1, 1, (outputs, inputs))
    if inputs == 11:
        gains[2] = 0
        gains[random.random(gains.shape) < 0.3] = 0
    signal = sound.noise(1500, inputs).reshape(-1, inputs)
    rows = " ".join("row=" + ",".join(f"{gain:.17g}" for gain in row) for row in gains)
    got = warpfx.render(signal, f"matrix {rows} --backend {backend}")
    sound.assert_same(got.reshape(-1, outputs), signal @ gains.T)


@pytest.mark.parametrize("line", [
    "matrix 'row=0.5, 0.5; 0.5, -0.5'",
    "matrix row=1,1 --set matrix.row=0.5,0.5 --set matrix.row=0.5,-0.5",
    "--preset rows.yaml",
])
def test_ways_to_write_rows(warpfx, line):
    Path("rows.yaml").write_text("chain:\n- effect: matrix\n  row:\n  - [0.5, 0.5]\n  - 0.5,-0.5\n")
    sound.assert_same(warpfx.render(STEREO, line), STEREO @ MID_SIDE.T)


def test_a_manifest_gives_each_file_its_rows(warpfx):
    sound.write("in.wav", STEREO)
    matrices = {"a.wav": MID_SIDE, "b.wav": np.array([[0, -1], [0.1, 0]])}
    Path("jobs.jsonl").write_text("\n".join(
        json.dumps({"in": "in.wav", "out": name, "set": {"matrix.row": gains.tolist()}})
        for name, gains in matrices.items()))
    warpfx.run("batch --manifest jobs.jsonl --out-dir out matrix row=1,1")
    for name, gains in matrices.items():
        sound.assert_same(sound.read(f"out/{name}"), STEREO @ gains.T)


@pytest.mark.parametrize("keys, status, mention", [
    ("", 2, "row is required"),
    ("row=1,0 row=1", 2, "row 2 has a length of 1, and the first has 2"),
    ("row=1,,0", 2, "each -1000 to 1000, not ''"),
    ("row=1,-6dB", 2, "write a plain number"),
    ("row=1,nan", 2, "not 'nan'"),
    ("row=1,1001", 2, "not '1001'"),
    ("row=1", 1, "each row has 1 gain, and the sound has 2 channels here"),
    ("row=1,1,1", 1, "give a row one gain for each channel"),
])
def test_mistakes_are_explained(warpfx, keys, status, mention):
    sound.write("in.wav", STEREO)
    warpfx.refuses(f"render in.wav out.wav matrix {keys}", "matrix", mention, status=status)
