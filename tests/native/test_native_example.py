"""The example plugin against numpy, as this build made it and as its author would."""

import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

import sound

EXAMPLE = Path(__file__).resolve().parents[2] / "examples/plugin"
SIGNAL = sound.noise(3000, 2)
KEYS = "voices=5 rate=7Hz depth=2ms"

CXX_PLUGIN = """
#include <warpfx/plugin.h>
static int nothing;
static wfx_status open(const wfx_opening *, void **, wfx_shape *, wfx_error *) { return WFX_OK; }
static wfx_status start(const void *, const wfx_setup *, void **state, wfx_error *)
{ *state = &nothing; return WFX_OK; }
static void stop(void *) {}
static wfx_status invert(void *, wfx_bus in, wfx_bus out, uint32_t frames, wfx_error *) {
    for (uint32_t i = 0; i < frames; i++) wfx_bus_f32(out, 0)[i] = -wfx_bus_f32(in, 0)[i];
    return WFX_OK;
}
static const wfx_path path = [] {
    wfx_path made{};
    made.start = start, made.process = invert, made.stop = stop;
    return made;
}();
static const wfx_descriptor plugin = [] {
    wfx_descriptor made{};
    made.name = "invert", made.summary = "Inverts", made.open = open, made.close = stop;
    made.reference = made.cpu = &path;
    return made;
}();
WFX_EXPORT_PLUGIN(plugin);
"""


def ensemble(signal, voices=5, rate_hz=7, depth=96, nearest=384):
    """Each voice reads the input, joined up by straight lines, through a delay that sweeps."""
    dry = sound.padded(signal, len(signal) + 2 * nearest + depth)
    wet, frame = np.zeros_like(dry), np.arange(len(dry))
    step = int(rate_hz / sound.RATE * 2**32)
    for channel, voice in np.ndindex(dry.shape[1], voices):
        phase = frame * (step + voice * (step // voices)) + (channel * voices + voice) * 0x9E3779B9
        triangle = np.interp(phase % 2**32, [0, 2**31, 2**32], [0, 1, 0])
        delay = nearest + voice * nearest // voices + depth * triangle
        wet[:, channel] += np.interp(frame - delay, np.r_[-1, frame], np.r_[0, dry[:, channel]])
    return sound.factor(-3) * (dry + wet / np.sqrt(voices))


def run(*words):
    done = subprocess.run(words, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    assert done.returncode == 0, done.stdout
    return done.stdout


@pytest.mark.parametrize("backend", ["reference", "cpu", "opencl", "cuda"])
def test_every_back_end_matches_numpy(warpfx, backend):
    line = f"plugin file=ensemble.so {KEYS} --backend {backend} --block 441"
    sound.assert_same(warpfx.render(SIGNAL, line), ensemble(SIGNAL))
    warpfx.said(f"back end: {backend}")
    assert "no work" not in warpfx.messages


def test_threads_share_out_the_c_build(warpfx):
    signal = sound.noise(40000, 3)
    line = f"plugin file=ensemble.so {KEYS} --backend cpu --threads 3"
    sound.assert_same(warpfx.render(signal, line), ensemble(signal))


def test_plugins_build_against_an_installed_warpfx(warpfx):
    run("cmake", "--install", warpfx.build, "--prefix", "first")
    prefix = Path("first").rename("a prefix").absolute()
    shutil.copytree(EXAMPLE, "my plugin")
    run("cmake", "-S", "my plugin", "-B", "out", "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={prefix}",
        "-DWFX_CUDA=OFF")
    run("cmake", "--build", "out")
    assert run("nm", "-Dj", "--defined-only", "out/ensemble.so").split() == ["wfx_plugin_entry"]

    warpfx.env["WARPFX_PLUGIN_PATH"] = "out"
    for backend in "cpu", "opencl":
        sound.assert_same(warpfx.render(SIGNAL, f"ensemble {KEYS} --backend {backend}"),
                          ensemble(SIGNAL))
    warpfx.refuses("render in.wav new.wav ensemble --backend cuda", "ensemble.cl", "nvcc")
    paths = warpfx.json("check ensemble voices=1 --channels 1 --block 4096")["paths"]
    assert [path["backend"] for path in paths] == ["reference", "cpu", "opencl"]
    warpfx.said("cannot run on cuda", "with nvcc on PATH")

    strict = ["-Wall", "-Wextra", "-pedantic", "-Werror", f"-I{prefix}/include"]
    Path("invert.cpp").write_text(CXX_PLUGIN)
    run("c++", "-std=c++11", *strict, "-shared", "-fPIC", "invert.cpp", "-o", "invert.so")
    sound.assert_same(warpfx.render(SIGNAL[:, 0], "plugin file=invert.so"), -SIGNAL[:, 0])
    run("cc", "-std=c11", *strict, "-fsyntax-only", "-Iout/ensemble-kernels",
        EXAMPLE / "ensemble.c")
