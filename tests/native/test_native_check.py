"""warpfx check holds a plugin's paths against its reference, and finds what was planted."""

import json
import re

import pytest

import sound

PROBE = "plugin file=probe.so"
TAPS = [1, -0.25]


def verdicts(result):
    return {path["backend"]: path["matches"] for path in result["paths"]}


def test_the_example_passes_on_every_back_end(warpfx):
    result = warpfx.json("check group plugin file=ensemble.so voices=2 id=wide end")
    assert verdicts(result) == {"reference": True, "cpu": True, "opencl": True, "cuda": True}
    reference, *others = result["paths"]
    assert (reference["residual_db"], reference["reset_residual_db"]) == (-300, None)
    for path in others:
        # Float32 rounds by about -150 dB, so less than that would not have been measured.
        assert path["id"] == "wide"
        assert -160 < path["residual_db"] < -130 and -160 < path["reset_residual_db"] < -130


def test_the_table_shows_the_residuals(warpfx):
    text = warpfx.text(f"check {PROBE} --backend cpu")
    assert re.search(r"^probe +reference +-300.0 dB +- +ok$", text, re.MULTILINE)
    assert re.search(r"^probe +cpu +-1\d\d.\d dB +-1\d\d.\d dB +ok$", text, re.MULTILINE)
    assert "opencl" not in text


def test_other_chains_have_no_paths(warpfx):
    assert "paths" not in warpfx.json(f"check gain {PROBE} bypass=on")


@pytest.mark.parametrize("fault, backend, blamed", [
    ("cpu drops", "cpu", "the cpu path of probe;"),
    ("cpu looks back", "cpu", "the cpu path of probe;"),
    ("cpu remembers", "cpu", "the cpu path of probe after reset();"),
    ("gpu drops", "cuda", "the cuda path of probe;"),
    ("reference drops", "reference", "the reference path of probe;"),
])
def test_a_planted_fault_is_found_and_its_path_named(warpfx, fault, backend, blamed):
    warpfx.env["PROBE_FAULT"] = fault
    warpfx.run(f"check {PROBE} backend={backend} --json", status=1)
    warpfx.said(f": {blamed}")
    assert verdicts(json.loads(warpfx.output)) == {"reference": True, backend: False}


def test_calls_are_whole_blocks_of_the_stage(warpfx):
    warpfx.env["PROBE_FAULT"] = "blocks"
    assert verdicts(warpfx.json(f"check {PROBE} --backend cpu"))["cpu"]


def test_a_plugin_with_no_gpu_path_is_tried_on_the_cpu(warpfx):
    warpfx.env["PROBE_FAULT"] = "cpu only"
    assert verdicts(warpfx.json(f"check {PROBE}")) == {"reference": True, "cpu": True}


@pytest.mark.parametrize("fault, backend", [
    ("", "cpu"), ("", "cuda"), ("blocks", "cpu"), ("older", "cpu"), ("cpu only", "cuda")])
def test_the_probe_is_two_taps(warpfx, fault, backend):
    """Its kernel has barriers, which the C build and the stand-in keep in different ways."""
    warpfx.env["PROBE_FAULT"] = fault
    signal = sound.noise(2000, 2)
    got = warpfx.render(signal, f"{PROBE} gain={TAPS[1]} --backend {backend} --block 700")
    sound.assert_same(got, sound.convolve(signal, TAPS))


@pytest.mark.parametrize("fault, centre", [("makes 3.1", [1, 1]), ("older", [1, 0])])
def test_later_effects_hear_of_the_layout_that_a_plugin_states(warpfx, fault, centre):
    """Unless it states one, the third of four unnamed channels is the left surround."""
    warpfx.env["PROBE_FAULT"] = fault
    got = warpfx.render([[0, 0, 1.0, 0]], f"{PROBE} gain=0 channels mix=stereo --tail none")
    sound.assert_same(got / 0.5**0.5, [centre])
