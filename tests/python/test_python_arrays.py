"""Arrays of every usual kind give the right result or a clear error."""

import ctypes
import subprocess
import tracemalloc
from pathlib import Path

import numpy as np
import pytest

import warpfx
from clips import assert_same, convolved, noise, room
from warpfx import _library


@pytest.mark.parametrize("sound, ir", [
    ((1000,), (100,)), ((1,), (1,)), ((10,), (3000,)), ((1, 500), (50,)), ((2, 500), (2, 50)),
    ((500,), (2, 50)), ((3, 2, 500), (50,)), ((3, 2, 500), (2, 50)), ((3, 1, 500), (3, 2, 50)),
    ((3, 2, 500), (1, 2, 50)), ((1, 1, 70000), (1, 1, 20000)),
])
def test_convolve_is_the_whole_convolution(sound, ir):
    x, h = noise(*sound), room(*ir)
    got = warpfx.convolve(x, h)
    assert got.dtype == np.float32 and got.flags.c_contiguous and got.flags.writeable
    assert_same(got, convolved(x, h))


def misaligned(x):
    copy = np.zeros(x.nbytes + 1, np.uint8)[1:].view(x.dtype).reshape(x.shape)
    copy[...] = x
    return copy


LAYOUTS = {
    "Fortran": np.asfortranarray, "reversed": lambda x: x[::-1, ::-1, ::-1],
    "sparse": lambda x: x[:, :, ::2], "cut": lambda x: x[:, :, 3:-5],
    "interleaved": lambda x: x.swapaxes(1, 2).copy().swapaxes(1, 2),
    "broadcast": lambda x: np.broadcast_to(x[:1, :1], x.shape), "misaligned": misaligned,
    "float64": lambda x: x.astype(float), "float16": lambda x: x.astype(np.float16),
    "big-endian": lambda x: x.astype(">f4"),
}


@pytest.mark.parametrize("layout", LAYOUTS.values(), ids=LAYOUTS)
def test_any_stride_and_float_gives_what_a_plain_copy_does(layout):
    x, h = layout(noise(3, 2, 3000)), layout(room(3, 2, 100))
    plain = [np.array(each, np.float32, order="C") for each in (x, h)]
    assert np.array_equal(warpfx.convolve(x, h), warpfx.convolve(*plain))
    assert np.array_equal(x, plain[0])


def test_float32_is_not_copied():
    x, chain = noise(200000, 2).T, warpfx.Chain("gain")
    halves = x.astype(np.float16)
    tracemalloc.start()
    chain(x, 48000)
    _, most_for_float32 = tracemalloc.get_traced_memory()
    chain(halves, 48000)
    _, most_for_float16 = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert most_for_float32 < x.nbytes / 10 < most_for_float16


@pytest.mark.parametrize("sound, error, mention", [
    (np.zeros(9, np.int16), TypeError, "holds int16.*32768"),
    ([1, 2, 3], TypeError, "holds int64"),
    (np.zeros(9, complex), TypeError, "holds complex128"),
    ("in.wav", TypeError, "holds <U6"),
    (np.zeros((256, 2)), ValueError, r"\(256, 2\).*transposed"),
    (np.zeros((4, 48000, 1)), ValueError, "transposed"),
    (np.zeros((1, 1, 1, 9)), ValueError, r"takes \(frames,\)"),
    (np.float32(1), ValueError, r"takes \(frames,\)"),
    (np.zeros((0, 9)), ValueError, "channels is 0"),
    (np.zeros((0, 1, 9)), ValueError, "clips is 0"),
])
def test_what_is_not_sound_is_refused(sound, error, mention):
    with pytest.raises(error, match=mention):
        warpfx.Chain("gain")(sound, 48000)


@pytest.mark.parametrize("ir, error, mention", [
    (np.ones(9, np.int32), TypeError, "convolve.ir holds int32"),
    (np.ones((9, 2)), ValueError, "convolve.ir .* transposed"),
    (np.ones(0), ValueError, "0 frames"),
    (np.array([1, np.nan]), ValueError, "not finite"),
    (np.ones((2, 9)), ValueError, r"ir\[:, None\].*ir\[None\]"),
    (np.ones((3, 1, 9)), ValueError, "3 values for 2 clips"),
    ([np.ones(9)], ValueError, "1 values for 2 clips"),
    ([np.ones(9), "hall.wav"], TypeError, "both paths and arrays"),
    ([np.ones(9), np.array([np.inf])], ValueError, "clip 1: .*not finite"),
    ([np.ones(9), np.ones((2, 9))], ValueError, "clip 1: has 2 outputs, and clip 0 has 1"),
    ("hall.wav", ValueError, "give rate="),
])
def test_what_is_not_an_ir_is_refused(ir, error, mention):
    with pytest.raises(error, match=mention):
        warpfx.convolve(noise(2, 1, 100), ir)


def test_no_frames_give_only_the_tail():
    assert np.array_equal(warpfx.convolve(np.zeros((2, 0)), [1.0, 2.0, 3.0]), np.zeros((2, 2)))
    assert warpfx.Chain("reverb")(np.zeros((2, 0)), 8000, tail="none").shape == (2, 0)


def test_samples_that_are_not_finite_are_silence_and_a_warning():
    x, h = noise(2, 1, 3000), room(100)
    x[1, 0, [5, 2000]] = np.nan, -np.inf
    with pytest.warns(warpfx.ChainWarning, match="clip 1: .*not finite.*2 in all"):
        got = warpfx.Chain("convolve")(x, 48000, set={"convolve.ir": h})
    assert_same(got, convolved(np.nan_to_num(x, neginf=0), h))
    assert np.isnan(x[1, 0, 5])


def test_the_bindings_structures_and_constants_are_the_headers():
    facts = {"sizeof(wfx_array)": ctypes.sizeof(_library.Array), "WFX_ERR_ARGUMENT": 1,
             "WFX_ERR_CONTENT": 2, "WFX_ERR_FILE": 3, "WFX_ERR_MEMORY": 4}
    for name, structure in ("array", _library.Array), ("param", _library.Param):
        facts |= {f"offsetof(wfx_{name}, {field})": getattr(structure, field).offset
                  for field, _ in structure._fields_}
    facts |= {f"WFX_{name}": value for name, value in vars(_library).items()
              if name.startswith(("PARAM_", "FIGURE_"))}
    facts |= {f"WFX_UNIT_{name}": _library.UNITS.index(unit)
              for name, unit in {"DB": "dB", "MS": "ms", "SECONDS": "s", "HZ": "Hz"}.items()}
    source = "#include <warpfx/warpfx.h>\n" + "".join(
        f'_Static_assert({fact} == {value}, "{fact}");\n' for fact, value in facts.items())
    subprocess.run(["cc", "-fsyntax-only", "-Ihost/include", "-xc", "-"],
                   cwd=Path(__file__).parents[2], input=source, text=True, check=True)
