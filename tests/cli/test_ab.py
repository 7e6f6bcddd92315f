"""warpfx ab: which sides it runs, and that its findings are those of two real renders."""

import json
import os
import re
from pathlib import Path

import numpy as np
import pytest

import sound
from test_backends import hide_cuda, hide_opencl

SIGNAL = sound.noise(2048, 2)
JOB = "ab in.wav convolve ir=ir.wav"
PLUGIN = "ladspa file=fixtures label=delay"


@pytest.fixture(autouse=True)
def ir(warpfx):
    warpfx.env["LADSPA_PATH"] = str(warpfx.build / "tests/plugins/good")
    sound.write("in.wav", SIGNAL)
    return sound.write("ir.wav", sound.noise(500, 2, peak=0.01))


def preset(name, *effects):
    Path(name).write_text(json.dumps({"version": 1, "chain": effects}))


def backends(found):
    return found["a"]["backend"], found["b"]["backend"]


def test_without_a_gpu_cpu_faces_the_reference(warpfx):
    """PoCL is there, but it is a CPU. The effect's own back end is overridden."""
    hide_cuda(warpfx)
    hide_opencl(warpfx, keep="pocl")
    found = warpfx.json(f"{JOB} backend=cpu --difference d.wav")
    assert backends(found) == ("reference", "cpu")
    warpfx.said("A is reference, since no GPU was found", "B is cpu")
    assert not warpfx.warnings and "block_us" not in found["a"]

    a, b = (warpfx.render(SIGNAL, f"convolve ir=ir.wav --format double --backend {backend}")
            for backend in backends(found))
    assert found["residual_db"] == pytest.approx(sound.residual_db(b, a), abs=1e-4)
    assert -200 < found["residual_db"] < -120
    sound.assert_same(sound.read("d.wav"), b - a)


@pytest.mark.parametrize("options, backend", [("", "cuda"), ("--b opencl", "opencl")])
def test_a_gpu_side_is_timed_in_parts(warpfx, options, backend):
    found = warpfx.json(f"{JOB} {options} --block 256 --latency-budget 6ms")
    assert backends(found) == ("cpu", backend) and found["residual_db"] < -120
    cpu, gpu = found["a"], found["b"]
    assert cpu["device"] is cpu["transfer_seconds"] is cpu["kernel_seconds"] is None
    assert gpu["device"] and gpu["transfer_seconds"] > 0 and gpu["kernel_seconds"] > 0
    assert (cpu["added_latency_frames"], gpu["added_latency_frames"]) == (0, 256)
    for side in cpu, gpu:
        assert 0 < side["seconds_min"] <= side["seconds"] <= side["seconds_max"]
        assert side["setup_seconds"] > 0 and side["repeats"] >= 5
        assert side["deadline_us"] == pytest.approx(1e6 * 256 / sound.RATE)
        times = side["block_us"]
        assert 0 < times["median"] <= times["p99"] <= times["max"] == max(side["block_trace_us"])
        assert len(side["block_trace_us"]) == side["blocks"] == found["frames"] // 256

    fast, slow = sorted([cpu, gpu], key=lambda side: side["seconds"])
    clear = fast["seconds_max"] < slow["seconds_min"] and slow["seconds"] >= 1.05 * fast["seconds"]
    assert (f"; {fast['name']} is" if clear else "neither is faster") in found["verdict"]


def test_the_terminal_shows_every_part(warpfx):
    text = warpfx.text(JOB)
    assert re.match(r"cpu and cuda agree to -1\d\d\.\d dB; ", text)
    for label in "set-up", "7 runs", "transfers", "kernels", "due in 1.33 ms", "p99", "late":
        assert label in text
    warpfx.said("B is cuda", "best GPU", "its block times are the CPU's")


def test_a_long_trace_is_thinned_to_its_worst_blocks(warpfx):
    side = warpfx.json("ab in.wav gain level=-1dB --a reference --block 1")["b"]
    assert len(side["block_trace_us"]) == np.ceil(side["blocks"] / 3)
    assert max(side["block_trace_us"]) == side["block_us"]["max"]


@pytest.mark.parametrize("words, sides", [
    ("gain --a reference", ("reference", "cpu")),
    ("gain --b cpu", ("reference", "cpu")),
    ("gain --a cuda", ("cuda", "cpu")),
    ("gain --a cpu", ("cpu", "cuda")),
    ("gain --backend reference", ("cpu", "reference")),
    ("limiter", ("reference", "cpu")),
])
def test_the_other_side_is_chosen_to_differ(warpfx, words, sides):
    assert backends(warpfx.json(f"ab in.wav {words}")) == sides


def test_two_chains_are_compared_whole(warpfx):
    sound.write("late.wav", -2 * sound.impulse(65, at=64))
    preset("late.yaml", {"effect": "convolve", "ir": "late.wav"})
    found = warpfx.json("ab in.wav --b-preset late.yaml")
    assert (found["a"]["name"], found["b"]["name"]) == ("the dry sound on cpu", "late.yaml on cpu")
    assert (found["delay_frames"], found["inverted"], found["b"]["frames"]) == (64, True, 2112)
    assert found["gain_db"] == pytest.approx(6.0206, abs=1e-3)

    found = warpfx.json("ab in.wav --a-preset late.yaml --preset late.yaml --set convolve.wet=-3dB")
    assert found["gain_db"] == pytest.approx(-3, abs=1e-3)


def test_a_mono_side_faces_a_stereo_one(warpfx):
    sound.write("in.wav", SIGNAL[:, :1])
    sound.write("spread.wav", [[1.0, 0.5]])
    preset("spread.yaml", {"effect": "convolve", "ir": "spread.wav"})
    left, right = warpfx.json("ab in.wav --b-preset spread.yaml")["per_channel"]
    assert left["residual_db"] < -120 and right["residual_db"] == pytest.approx(-6.0206, abs=1e-3)


def test_a_plugin_is_timed_on_its_sound_and_not_on_the_wait_for_its_tail(warpfx):
    found = warpfx.json(f"ab in.wav {PLUGIN} gain level=-1dB --b cpu")
    assert found["b"]["timed_frames"] <= found["frames"] == len(warpfx.render(SIGNAL, PLUGIN))


@pytest.mark.parametrize("tail, frames", [("none", 2048), ("20ms", 2048 + 960)])
def test_the_tail_can_be_chosen(warpfx, tail, frames):
    found = warpfx.json(f"{JOB} --b cpu --tail {tail}")
    assert found["a"]["frames"] == found["b"]["frames"] == frames


def test_input_from_a_pipe_and_a_limit(warpfx):
    warpfx.run("ab - convolve ir=ir.wav --b cpu --max-residual -250 --json", status=3,
               stdin=Path("in.wav").read_bytes())
    assert json.loads(warpfx.output)["frames"] == 2048 + 499


def test_an_empty_input_has_an_answer(warpfx):
    sound.write("in.wav", SIGNAL[:0])
    assert "both empty" in warpfx.json("ab in.wav gain --b cpu")["verdict"]


@pytest.mark.parametrize("words, cause, status", [
    ("in.wav gain --a cpu --b cpu", "very same code", 1),
    ("in.wav gain --a auto --b cpu", "very same code", 1),
    ("in.wav limiter --b cuda", "separate paths for cpu and cuda", 1),
    ("in.wav gain bypass=on", "no effect is active", 1),
    ("in.wav gain level=-1dB --a-preset one.yaml", "very same code", 1),
    ("in.wav gain --b cuda --gpu 7", "no CUDA device 7", 1),
    ("in.wav gain --gpu 7", "--gpu 7", 1),
    ("ir-mono.wav convolve ir=ir.wav --b-preset wide.yaml", "A makes 2 channels and B makes 3", 1),
    (f"in.wav {PLUGIN}", "separate paths for reference and cpu", 1),
    (f"in.wav {PLUGIN} --a-preset plugin.yaml", "one chain on cpu", 1),
    (PLUGIN, "input file is missing", 2),
    ("in.wav", "no chain", 2),
    ("gain level=-1dB", "input file is missing", 2),
    ("in.wav gain --a-preset one.yaml --b-preset one.yaml", "no side for 'gain'", 2),
    ("in.wav gain --difference in.wav", "would replace an input", 2),
    ("in.wav convolve ir=ir.wav --difference ir.wav", "a file that the chain reads", 2),
])
def test_what_cannot_be_compared_is_refused(warpfx, words, cause, status):
    sound.write("ir-mono.wav", [1.0])
    preset("one.yaml", {"effect": "gain", "level": "-1dB", "id": "other"})
    sound.write("wide.wav", sound.noise(10, 3, peak=0.01))
    preset("wide.yaml", {"effect": "convolve", "ir": "wide.wav"})
    preset("plugin.yaml", {"effect": "ladspa", "file": "fixtures", "label": "delay"})
    warpfx.refuses(f"ab {words}", cause, status=status)


def test_no_room_for_a_temporary_file_is_a_clear_error(warpfx):
    warpfx.env["TMPDIR"] = os.getcwd()
    warpfx.refuses(f"{JOB} --b cpu", "side A", f"{os.getcwd()} (TMPDIR)", "cannot write",
                   wrapper=["prlimit", "--fsize=10000"])
    warpfx.env["TMPDIR"] = "missing"
    warpfx.refuses(f"{JOB} --b cpu", "missing (TMPDIR)", "No such file")


def test_a_warning_about_a_pipe_names_the_pipe(warpfx):
    """The sample fits the float64 copy of the pipe, and not the float32 chain that reads that."""
    sound.write("huge.wav", np.append(np.zeros(99), 1e300), subtype="DOUBLE")
    warpfx.run("ab - gain level=-3dB --a cpu --b reference", status=1,
               stdin=Path("huge.wav").read_bytes())
    assert "warning: standard input: 1 sample was not finite" in warpfx.messages
    assert "/proc/" not in warpfx.messages
