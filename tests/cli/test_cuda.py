"""The CUDA back end on the stand-in driver, which aborts at any breach of the driver's rules."""

import re
from pathlib import Path

import pytest

import rates
import sound

SIGNAL = sound.noise(8 * 1024, 2)
OPTIONS = "--backend cuda --block 1024"
JOB = f"convolve ir=ir.wav dry=0dB {OPTIONS}"


@pytest.fixture(autouse=True)
def ir(warpfx):
    """The self-tests are run first, so that the counts are the job's own."""
    taps = sound.write("ir.wav", sound.noise(2500, 4, peak=0.01))
    warpfx.run(f"check {JOB}")
    return taps


def driver_counts(warpfx, words, signal=SIGNAL):
    """Renders, and returns what the driver saw."""
    warpfx.env["WFX_STANDIN_LOG"] = "driver.log"
    warpfx.render(signal, words)
    del warpfx.env["WFX_STANDIN_LOG"]
    last_run = Path("driver.log").read_text().splitlines()[-1]
    return {name: int(count) for name, count in re.findall(r"(\w+)=(\d+)", last_run)}


def test_a_render_with_the_planned_block_matches_scipy(warpfx):
    signal, ir = sound.noise(50001, 2), sound.write("long.wav", sound.noise(20001, 4))
    sound.assert_same(warpfx.render(signal, "convolve ir=long.wav --backend cuda"),
                      sound.convolve_matrix(signal, ir))
    warpfx.said("back end: cuda")


def test_a_driver_of_cuda_12_runs_the_ptx_and_a_later_one_the_cubins(warpfx, ir):
    ptx = warpfx.build / "gpu/convolver.cuda12.ptx"
    if not ptx.exists():
        pytest.skip("this build has no PTX from NVRTC 12")
    minor = int(re.search(r"release 12\.(\d+)", ptx.read_text())[1])
    for version, loaded, unused in (12000 + 10 * minor, "ptx", "fatbin"), (99000, "fatbin", "ptx"):
        warpfx.env["WFX_STANDIN_VERSION"] = str(version)
        counts = driver_counts(warpfx, JOB)
        assert counts[f"{loaded}_loads"] > 0 and counts[f"{unused}_loads"] == 0
        sound.assert_same(sound.read("out.wav"),
                          sound.mix(sound.convolve_matrix(SIGNAL, ir), SIGNAL))


def test_a_driver_too_old_for_the_kernels_is_refused_and_auto_passes_over_it(warpfx):
    warpfx.env["OCL_ICD_VENDORS"] = "none"
    rates.plant(warpfx)
    assert "back end: cuda" in rates.choice_for_a_heavy_job(warpfx)
    warpfx.env["WFX_STANDIN_VERSION"] = "10020"
    choice = rates.choice_for_a_heavy_job(warpfx)
    assert "back end: cpu" in choice and "no GPU was found" in choice
    warpfx.refuses("check gain --backend cuda", "supports CUDA 10.2", "update the driver")


def test_uploads_kernels_and_downloads_are_in_flight_together(warpfx, ir):
    """Every block but the first is queued with nothing to order it after the one before."""
    counts = driver_counts(warpfx, JOB)
    assert counts["downloads"] >= len(SIGNAL) // 1024
    for pair in "upload_with_kernel", "kernel_with_download", "upload_with_download":
        assert counts[pair] >= counts["downloads"] - 1, counts
    sound.assert_same(sound.read("out.wav"), sound.mix(sound.convolve_matrix(SIGNAL, ir), SIGNAL))


@pytest.mark.parametrize("words, visits", [
    ("convolve ir=ir.wav", 1),
    ("gain convolve ir=ir.wav dry=0dB group dry=0dB convolve ir=ir.wav gain on=2 end", 1),
    ("convolve ir=ir.wav gain backend=cpu bypass=on convolve ir=ir.wav", 1),
    ("convolve ir=ir.wav gain backend=cpu convolve ir=ir.wav", 2),
])
def test_neighbours_on_the_gpu_share_one_round_trip(warpfx, words, visits):
    """Each trip to the device and back costs one block, and one copy each way for each block."""
    assert warpfx.json(f"check {words} {OPTIONS}")["latency_frames"] == visits * 1024
    short = driver_counts(warpfx, f"{words} {OPTIONS}")
    long = driver_counts(warpfx, f"{words} {OPTIONS}", sound.noise(len(SIGNAL) + 5 * 1024, 2))
    for copies in "uploads", "downloads":
        assert long[copies] - short[copies] == 5 * visits


@pytest.mark.parametrize("share", [0.01, 0.1, 0.2, 0.3, 0.5, 0.7, 0.8])
@pytest.mark.parametrize("output", ["new.wav", "out.wav"])
def test_a_device_that_fails_leaves_no_output_and_an_earlier_one_intact(warpfx, output, share):
    calls = driver_counts(warpfx, JOB)["calls"]
    warpfx.env["WFX_STANDIN_FAIL_AT"] = str(1 + int(share * calls))
    warpfx.refuses(f"render in.wav {output} {JOB}", "CUDA")


@pytest.mark.slow
@pytest.mark.parametrize("share", [0.2, 0.7])
def test_a_device_that_hangs_is_given_up_and_leaves_no_output(warpfx, share):
    calls = driver_counts(warpfx, JOB)["calls"]
    warpfx.env.update(WFX_STANDIN_HANG_AT=str(int(share * calls)), ASAN_OPTIONS="detect_leaks=0")
    warpfx.refuses(f"render in.wav out.wav {JOB}", "Stand-in GPU 0 stopped answering")


@pytest.mark.slow
def test_live_the_cpu_takes_over_from_a_device_that_hangs(warpfx):
    line = "bench convolve ir=ir.wav --backend cuda --latency-budget 2ms --duration"
    warpfx.env["WFX_STANDIN_LOG"] = "driver.log"
    warpfx.run(f"{line} 20ms")
    calls = re.findall(r"\bcalls=(\d+)", Path("driver.log").read_text())[-1]
    warpfx.env.update(WFX_STANDIN_HANG_AT=calls, ASAN_OPTIONS="detect_leaks=0")
    assert warpfx.json(f"{line} 2s")["blocks"] == 2 * sound.RATE // 64
    [warning] = warpfx.warnings
    assert "the GPU was lost" in warning and "stopped answering" in warning and "CPU" in warning


def test_any_allocation_that_fails_leaves_no_output(warpfx):
    allocations = driver_counts(warpfx, JOB)["allocations"]
    assert allocations > 0
    for allocation in range(1, allocations + 1):
        warpfx.env["WFX_STANDIN_NO_MEMORY_AT"] = str(allocation)
        warpfx.refuses(f"render in.wav new.wav {JOB}", "memory", "Stand-in GPU")


def test_a_job_too_large_for_the_device_is_refused(warpfx):
    warpfx.render(SIGNAL, JOB)
    warpfx.env["WFX_STANDIN_MEMORY"] = str(warpfx.json(f"check {JOB}")["device_bytes"] // 2)
    warpfx.refuses(f"render in.wav out.wav {JOB}", "memory", "Stand-in GPU")


def test_the_memory_that_the_plan_names_is_enough(warpfx, ir):
    warpfx.env["WFX_STANDIN_MEMORY"] = str(warpfx.json(f"check {JOB}")["device_bytes"])
    sound.assert_same(warpfx.render(SIGNAL, JOB),
                      sound.mix(sound.convolve_matrix(SIGNAL, ir), SIGNAL))
