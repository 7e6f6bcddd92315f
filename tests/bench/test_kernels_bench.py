"""The kernels' benchmark must count their work, and find the peak that binds."""

import pytest

import kernels_bench
from bench_jobs import BenchError
from kernels_bench import Bandwidth, Call, Peaks, binding_peak


@pytest.fixture
def peaks(build):
    return Peaks(build / "tests/bench/peaks", 1)


@pytest.mark.parametrize("flops, read_bytes, written_bytes, bound", [
    (50, 4, 1, "arithmetic"), (20, 5, 1, "reading"), (20, 4, 2, "copying")])
def test_the_slowest_peak_binds(flops, read_bytes, written_bytes, bound):
    call = Call("", flops, read_bytes, written_bytes, held_bytes=0, call_s=2, mean_call_s=3)
    assert binding_peak(call, 100, Bandwidth(read=10, copy=4)) == (bound, 0.25)


def test_the_gain_of_two_cores_adds_their_rates(peaks, monkeypatch):
    calls = [Call("", 1, 0, 0, 0, 1, mean_s) for mean_s in (4, 8, 3)]
    monkeypatch.setattr(Peaks, "time", lambda *words: calls.pop())
    assert peaks.gain_of_two("fma") == 3 / 8 + 3 / 4


def test_a_direct_fir_counts_two_flops_for_each_tap_and_frame(peaks, monkeypatch):
    monkeypatch.setenv("WARPFX_SIMD", "baseline")
    call = peaks.time("fir", 10, 100)
    assert (call.simd, call.flops, call.written_bytes) == ("baseline", 2000, 400)


@pytest.mark.parametrize("words, complaint", [
    (["forward", 100], "not a power of two"), (["fir", 10], "usage"), (["mix", 0], "whole number")])
def test_sizes_that_a_kernel_cannot_take_are_refused(peaks, words, complaint):
    with pytest.raises(BenchError, match=complaint):
        peaks.time(*words)


def test_a_quick_run_has_a_share_for_every_kernel(peaks, monkeypatch, capsys):
    monkeypatch.setattr("sys.argv", ["bench", "--quick", "--peaks", str(peaks.program)])
    kernels_bench.main()
    rows = [line for line in capsys.readouterr().out.splitlines() if line.endswith("% |")]
    assert [row.split(" | ")[0] for row in rows] == [
        f"| {kernel.title}" for kernel in kernels_bench.KERNELS.values()]
