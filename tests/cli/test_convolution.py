"""convolve alone is the mathematical convolution, however the work is cut up."""

from pathlib import Path

import numpy as np
import pytest

import sound

pytestmark = pytest.mark.acoustics
BACKENDS = ["reference", "cpu", "opencl", "cuda"]


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize("signal, ir, want", [
    ([1], [0.5], [0.5]),
    ([1, 2, 3], [1, 0, 0.5], [1, 2, 3.5, 1, 1.5]),
], ids=["unity gain", "whole tail"])
def test_small_cases(warpfx, backend, signal, ir, want):
    sound.write("ir.wav", sound.columns(ir))
    sound.assert_same(warpfx.render(sound.columns(signal), f"convolve ir=ir.wav backend={backend}"),
                      want)


def test_a_sample_that_is_not_finite_counts_as_silence(warpfx):
    sound.write("ir.wav", [1, 0.5])
    sound.assert_same(warpfx.render([1, np.nan, 1], "convolve ir=ir.wav"), [1, 0.5, 1, 0.5])
    warpfx.said("warning:", "1 sample")


@pytest.mark.parametrize("backend", ["cpu", "opencl", "cuda"])
@pytest.mark.parametrize("block, frames", [(256, 1025), (1024, 4096)])
def test_a_lone_tap_beside_a_partition_edge_is_a_delay(warpfx, backend, block, frames):
    """One output for each tap. --block sets the partition size, and the plan confirms it."""
    taps = {edge + step for edge in range(0, frames + 1, block) for step in (-1, 0, 1)}
    taps = sorted(tap for tap in taps if 0 <= tap < frames)
    assert taps[-1] == frames - 1
    sound.write("ir.wav", np.hstack([sound.impulse(frames, at=tap) for tap in taps]))
    words = f"convolve ir=ir.wav --backend {backend} --block {block}"
    assert warpfx.json(f"check {words} --channels 1")["effects"][0]["partition_frames"] == block

    signal = sound.noise(20 * block + 1)
    got = warpfx.render(signal, words)
    for channel, tap in zip(got.T, taps, strict=True):
        sound.assert_same(channel, sound.padded(signal, len(signal) + frames - 1, delay=tap))


@pytest.mark.parametrize("backend", ["cpu", "opencl"])
def test_taps_beside_the_edges_of_large_partitions_all_sound(warpfx, backend):
    """The planner's own partition size depends on the job, so every possible edge has taps."""
    edges = np.arange(0, 300000, 1024)
    ir = np.zeros(edges[-1] + 2)
    ir[edges], ir[edges + 1], ir[edges[1:] - 1] = 1 / 16, -1 / 32, 1 / 64
    sound.write("ir.wav", ir)
    signal = sound.noise(400001)
    sound.assert_same(warpfx.render(signal, f"convolve ir=ir.wav --backend {backend}"),
                      sound.convolve(signal, ir))


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize("block", [1, 48, 441, 1152])
def test_odd_block_sizes_change_nothing(warpfx, backend, block):
    signal, ir = sound.noise(4001, 2), sound.write("ir.wav", sound.noise(1501, 2))
    got = warpfx.render(signal, f"convolve ir=ir.wav dry=0dB --backend {backend} --block {block}")
    sound.assert_same(got, sound.mix(sound.convolve(signal, ir), signal))


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("level", ["baseline", "avx2", "avx512"])
def test_every_simd_limit_gives_the_same_sound(warpfx, level, seed):
    random = np.random.default_rng(seed)
    frames, taps, block = np.exp(random.uniform(3, 11, 3)).astype(int)
    inputs, outputs = random.integers(1, 4, 2)
    signal = sound.noise(frames, inputs)
    ir = sound.write("ir.wav", sound.noise(taps, inputs * outputs, seed=1))

    warpfx.env["WARPFX_SIMD"] = level
    got = warpfx.render(signal, f"convolve ir=ir.wav layout=matrix --backend cpu --block {block}")
    sound.assert_same(got, sound.convolve_matrix(signal, ir))


# Of nine channels, one or two threads take whole ones, and seven share each.
@pytest.mark.parametrize("channels, frames, taps", [(1, 300001, 70001), (3, 300001, 70001),
                                                    (9, 100001, 9001)])
def test_any_number_of_threads_writes_the_same_bytes(warpfx, channels, frames, taps):
    signal, ir = sound.noise(frames, channels), sound.write("ir.wav", sound.noise(taps))
    files = set()
    for threads in (1, 2, 7):
        got = warpfx.render(signal, f"convolve ir=ir.wav --backend cpu --threads {threads}")
        files.add(Path("out.wav").read_bytes())
    assert len(files) == 1
    sound.assert_same(got, sound.convolve(signal, ir))
