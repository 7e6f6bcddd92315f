"""How the channels of impulse responses join inputs to outputs."""

from pathlib import Path

import numpy as np
import pytest
import soundfile

import sound


@pytest.mark.parametrize("inputs, channels, name", [
    (1, 1, "mono"),
    (3, 1, "one mono IR for every channel"),
    (2, 2, "channels in pairs"),
    (4, 4, "channels in pairs"),
    (1, 4, "one output per IR channel"),
])
def test_automatic_layouts_and_their_names(warpfx, inputs, channels, name):
    signal, ir = sound.noise(500, inputs), sound.write("ir.wav", sound.noise(90, channels))
    sound.assert_same(warpfx.render(signal, "convolve ir=ir.wav"), sound.convolve(signal, ir))
    warpfx.said(f"layout: {name}")


def test_true_stereo_is_ll_lr_rl_rr(warpfx):
    sound.write("ir.wav", [[0.1, 0.2, 0.3, 0.4]])
    sound.assert_same(warpfx.render(np.eye(2), "convolve ir=ir.wav"), [[0.1, 0.2], [0.3, 0.4]])
    warpfx.said("true stereo (LL, LR, RL, RR)")


def write_extensible(b_format):
    """libsndfile gives four channels the mask of quad."""
    soundfile.write("ir.wav", [[0.1, 0.2, 0.3, 0.4]], sound.RATE, "FLOAT", format="WAVEX")
    plain, ambisonic = (bytes.fromhex(guid) for guid in ["00001000800000aa00389b71",
                                                         "2107d3118644c8c1ca000000"])
    if b_format:
        Path("ir.wav").write_bytes(Path("ir.wav").read_bytes().replace(plain, ambisonic))


def test_b_format_is_not_true_stereo_and_the_ways_out_work(warpfx):
    write_extensible(b_format=True)
    warpfx.refuses("check --channels 2 convolve ir=ir.wav", "ir.wav: is B-format",
                   "channels mix=mono", "paths")
    got = warpfx.render([[1.0, 1.0]], "channels mix=mono convolve ir=ir.wav")
    sound.assert_same(got, [[0.1, 0.2, 0.3, 0.4]])
    Path("p.yaml").write_text("chain: [{effect: convolve, paths: [{input: 1, output: 1, "
                              "file: ir.wav}, {input: 2, output: 2, file: ir.wav}]}]")
    sound.assert_same(warpfx.render(np.eye(2), "--preset p.yaml"), 0.1 * np.eye(2))


@pytest.mark.parametrize("layout", ["auto", "matrix"])
def test_true_stereo_that_names_speakers_is_in_doubt_until_confirmed(warpfx, layout):
    write_extensible(b_format=False)
    got = warpfx.render(np.eye(2), f"convolve ir=ir.wav layout={layout}")
    sound.assert_same(got, [[0.1, 0.2], [0.3, 0.4]])
    assert ["names speakers" in line for line in warpfx.warnings] == [True] * (layout == "auto")


@pytest.mark.parametrize("backend", ["reference", "cpu", "opencl", "cuda"])
@pytest.mark.parametrize("inputs, outputs", [(2, 3), (3, 2), (2, 1), (7, 2)])
def test_a_matrix_lists_the_outputs_of_each_input(warpfx, backend, inputs, outputs):
    gains = np.arange(1, inputs * outputs + 1) / 16
    sound.write("ir.wav", [gains])
    got = warpfx.render(np.eye(inputs), f"convolve ir=ir.wav layout=matrix --backend {backend}")
    sound.assert_same(got, gains.reshape(inputs, outputs))
    warpfx.said("layout: matrix")


def test_files_of_different_lengths_make_one_ir(warpfx):
    left = sound.write("left.wav", sound.noise(70, 2))
    right = sound.write("right.wav", sound.noise(3000, 2))
    signal = sound.noise(500, 2)
    sound.assert_same(warpfx.render(signal, "convolve ir=left.wav ir=right.wav"),
                      sound.convolve_matrix(signal, np.hstack([sound.padded(left, 3000), right])))


def test_files_of_different_rates_stay_level_and_in_step(warpfx):
    for rate in (24000, 48000, 96000):
        sound.write(f"{rate}.wav", sound.impulse(rate // 50, at=rate // 100), rate)
    got = warpfx.impulse_response("convolve ir=24000.wav ir=48000.wav ir=96000.wav")
    assert got.shape == (960, 3)
    want = sound.response(sound.impulse(960, at=480), 1234)
    assert abs(sound.response(got, 1234) - want).max() < 1e-4


def test_a_path_is_never_split(warpfx):
    sound.write("hall, take=2 é.wav", [0.5])
    sound.assert_same(warpfx.impulse_response("convolve 'ir=hall, take=2 é.wav'"), [0.5])


@pytest.mark.parametrize("inputs, channels, layout", [
    (2, 3, "auto"), (2, 6, "auto"), (4, 2, "auto"), (2, 3, "matrix"), (2, 1, "matrix"),
])
def test_other_shapes_are_refused_with_the_layouts(warpfx, inputs, channels, layout):
    sound.write("in.wav", sound.noise(10, inputs))
    sound.write("ir.wav", sound.noise(10, channels))
    warpfx.refuses(f"render in.wav out.wav convolve ir=ir.wav layout={layout}",
                   "ir.wav", f"{inputs} input", f"{channels} IR", "mono", "true stereo", "matrix")
