"""A named back end is used or refused, and auto chooses with care."""

import os
from pathlib import Path

import pytest

import rates
import sound


def hide_cuda(warpfx):
    del warpfx.env["LD_LIBRARY_PATH"]
    warpfx.env["CUDA_VISIBLE_DEVICES"] = ""


def hide_opencl(warpfx, keep="no vendor"):
    os.mkdir("vendors")
    for vendor in Path("/etc/OpenCL/vendors").glob(f"{keep}*.icd"):
        Path("vendors", vendor.name).symlink_to(vendor)
    warpfx.env["OCL_ICD_VENDORS"] = "vendors"


@pytest.mark.parametrize("words", [
    "gain --backend {}", "gain backend={}", "eq backend={}",
    "group backend={} gain backend=cpu end",
])
@pytest.mark.parametrize("backend", ["cuda", "opencl"])
def test_an_absent_back_end_is_an_error_and_no_fall_back(warpfx, backend, words):
    hide_cuda(warpfx)
    hide_opencl(warpfx)
    sound.write("in.wav", [0.5])
    warpfx.refuses(f"render in.wav out.wav {words.format(backend)}")
    assert backend in warpfx.messages.lower()


def test_the_back_end_reported_is_the_one_that_ran(warpfx):
    sound.write("in.wav", [0.5])
    assert warpfx.json("render in.wav out.wav gain backend=reference")["backend"] == "reference"


@pytest.mark.parametrize("taps, idle", [(500, True), (1100, False)])
def test_live_a_named_gpu_gets_any_tail_and_is_not_idle_in_secret(warpfx, taps, idle):
    sound.write("ir.wav", sound.noise(taps) / 100)
    plan = warpfx.json("check --latency-budget 0ms --backend opencl convolve ir=ir.wav")
    assert plan["effects"][0]["backend"] == ("cpu" if idle else "opencl")
    assert ("opencl is given no work" in warpfx.messages) == idle


def test_the_planned_memory_covers_the_taps_and_both_sets_of_spectra(warpfx):
    taps = 1 << 20
    sound.write("ir.wav", sound.impulse(taps))
    assert warpfx.json("check --channels 1 convolve ir=ir.wav")["host_bytes"] >= 3 * 8 * taps


def test_absent_back_ends_are_listed_as_such(warpfx):
    hide_cuda(warpfx)
    hide_opencl(warpfx)
    rows = warpfx.json("list backends")["backends"]
    assert {row["name"] for row in rows if row["detail"] and not row["available"]} == {
        "cuda", "opencl"}


@pytest.mark.parametrize("backend", ["cuda", "opencl"])
def test_an_absent_device_is_an_error(warpfx, backend):
    warpfx.refuses(f"check gain --backend {backend} --gpu 99", "99")


@pytest.mark.parametrize("backend, loaded", [
    ("auto", []), ("cuda", ["libcuda"]),
    pytest.param("opencl", ["libpocl"], marks=pytest.mark.pocl),
])
def test_a_driver_is_loaded_only_on_request_for_a_short_job(warpfx, backend, loaded):
    sound.write("in.wav", sound.noise(4800, 2))
    sound.write("ir.wav", sound.noise(480))
    warpfx.env["LD_DEBUG"] = "files"
    result = warpfx.json(f"render in.wav out.wav convolve ir=ir.wav --backend {backend}")
    assert result["backend"] == backend.replace("auto", "cpu")
    drivers = ["libcuda", "libpocl"] if backend != "opencl" else ["libpocl"]
    assert [name for name in drivers if f"file={name}" in warpfx.messages] == loaded


def test_auto_takes_a_gpu_for_a_heavy_job_and_says_why(warpfx):
    rates.plant(warpfx)
    choice = rates.choice_for_a_heavy_job(warpfx)
    assert "back end: cuda" in choice and "s on the CPU" in choice


def test_auto_never_takes_an_opencl_device_that_is_a_cpu(warpfx):
    hide_cuda(warpfx)
    hide_opencl(warpfx, keep="pocl")
    assert warpfx.json("check gain --backend opencl")["device"]
    choice = rates.choice_for_a_heavy_job(warpfx)
    assert "back end: cpu" in choice and "no GPU" in choice
