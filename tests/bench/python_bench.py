"""Times the Python package on clips that each have an IR, beside its peers. Prints Markdown."""

import argparse
import importlib.metadata
import os
import time
from collections.abc import Callable
from dataclasses import dataclass
from statistics import median
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.signal import fftconvolve

import warpfx
from bench_jobs import BenchError
from bench_measure import resident_mib
from bench_report import Headline, Row, hardware, headlines, print_report, progress, spread, table

Clips = NDArray[Any]
# Takes (clips, 1, frames), their IRs and the rate. Returns an array or a list of their results.
Convolve = Callable[[Clips, Clips, int], Any]

RATES_HZ = [16000, 48000]
MAX_RESIDUAL_DB = -120
BLOCK_FRAMES = 256
PEERS = ["scipy", "pedalboard"]
COLUMNS = ["Rate", "Program", "Settings", "CPU ms a clip (range)", "Wall ms", "Residual dB",
           "CPU time over warpfx's"]


@dataclass(frozen=True)
class Method:
    runs: int
    clips: int
    clip_s: float
    ir_s: float
    calls: int
    memory_clips: int


FULL = Method(runs=9, clips=32, clip_s=4, ir_s=1, calls=2000, memory_clips=100_000)
QUICK = Method(runs=1, clips=2, clip_s=0.04, ir_s=0.01, calls=2, memory_clips=40)


def ours(threads: int | None, by_clip: bool) -> Convolve:
    chain = warpfx.Chain("convolve", threads=threads)
    if by_clip:
        return lambda clips, irs, rate: [chain(clip, rate, set={"convolve.ir": ir})
                                         for clip, ir in zip(clips, irs)]
    return lambda clips, irs, rate: chain(clips, rate, set={"convolve.ir": irs})


def with_pedalboard(block_frames: int) -> Convolve:
    import pedalboard
    return lambda clips, irs, rate: [
        pedalboard.Convolution(ir, sample_rate=rate)(clip, rate, buffer_size=block_frames)
        for clip, ir in zip(clips, irs)]


def ways_of(peer: str, clips: Clips, irs: Clips, rate_hz: int) -> dict[str, Convolve]:
    """scipy is much faster on a whole batch, which a data set's worker does not have."""
    if peer == "scipy":
        return {"`fftconvolve`, a clip at a time": lambda clips, irs, _: [
                    fftconvolve(clip[0], ir[0])[None] for clip, ir in zip(clips, irs)],
                "`fftconvolve`, the batch": lambda clips, irs, _: fftconvolve(clips, irs, axes=-1)}
    frames = min((512, 2048, 8192, 32768), key=lambda frames: min(
        time_ms(with_pedalboard(frames), clips[:4], irs[:4], rate_hz)[0] for _ in range(2)))
    return {f"a clip at a time, in blocks of {frames}": with_pedalboard(frames)}


def make_job(method: Method, rate_hz: int) -> tuple[Clips, Clips]:
    random, taps = np.random.default_rng(1), round(method.ir_s * rate_hz)
    clips = random.uniform(-0.25, 0.25, (method.clips, 1, round(method.clip_s * rate_hz)))
    irs = random.uniform(-1, 1, (method.clips, 1, taps)) * np.logspace(0, -1, taps)
    irs /= np.linalg.norm(irs, axis=-1, keepdims=True)
    return clips.astype(np.float32), irs.astype(np.float32)


def residual_db(program: str, result: Any, want: NDArray[np.float64]) -> float:
    got = np.asarray(result)
    if program == "pedalboard":
        # It drops the tail, and gives each IR a level of its own.
        want = want[..., :got.shape[-1]]
        want = want * (np.sum(got * want, axis=-1) / np.sum(want**2, axis=-1))[..., None]
    ratios = np.linalg.norm(got - want, axis=-1) / np.linalg.norm(want, axis=-1)
    level_db = float(20 * np.log10(ratios.max()))
    if not level_db <= MAX_RESIDUAL_DB:  # NaN fails too
        raise BenchError(f"{program} is {level_db:.1f} dB from float64; the limit is "
                         f"{MAX_RESIDUAL_DB} dB")
    return level_db


def time_ms(convolve: Convolve, clips: Clips, irs: Clips, rate_hz: int) -> tuple[float, float]:
    """The CPU time of all threads, and the wall time, for each clip."""
    started = time.process_time(), time.perf_counter()
    convolve(clips, irs, rate_hz)
    wall_s = time.perf_counter() - started[1]
    time.sleep(0.005)  # workers spin for a while after a call, and that is its cost too
    return 1000 * (time.process_time() - started[0]) / len(clips), 1000 * wall_s / len(clips)


def race(method: Method, rate_hz: int, peers: list[str]) -> tuple[list[Row], list[Headline]]:
    clips, irs = make_job(method, rate_hz)
    racers = {("warpfx", "the batch, on one thread"): ours(1, False),
              ("warpfx", "the batch, on all cores"): ours(None, False),
              ("warpfx", "a clip at a time, on one thread"): ours(1, True)}
    racers |= {(peer, way): convolve for peer in peers
               for way, convolve in ways_of(peer, clips, irs, rate_hz).items()}

    want = fftconvolve(clips.astype(float), irs.astype(float), axes=-1)
    levels_db = {name: residual_db(name[0], convolve(clips, irs, rate_hz), want)
                 for name, convolve in racers.items()}
    runs = [[time_ms(convolve, clips, irs, rate_hz) for convolve in racers.values()]
            for _ in range(method.runs)]
    rate, our_ms = f"{rate_hz // 1000} kHz", median(run[0][0] for run in runs)
    rows, ratios = [], []
    for ((program, setting), level_db), times in zip(levels_db.items(), zip(*runs)):
        cpu_ms, wall_ms = zip(*times)
        ratio, title = median(cpu_ms) / our_ms, program
        if program in peers:
            title = f"{program} {importlib.metadata.version(program)}"
            way = ", on the batch" if "the batch" in setting else ""
            ratios.append(Headline(f"Python, an IR for each clip, {rate}: CPU time", title + way,
                                   ratio))
        rows.append([rate, title, setting, spread(cpu_ms, 2), f"{median(wall_ms):.2f}",
                     f"{level_db:.1f}", f"{ratio:.2f}"])
    return rows, ratios


def call_rows(method: Method) -> list[Row]:
    clips, irs = make_job(method, 48000)
    block = np.tile(clips[0, :, :BLOCK_FRAMES], (2, 1))
    gain, convolve = warpfx.Chain("gain"), warpfx.Chain("convolve", set={"convolve.ir": irs[0]})
    calls: dict[str, Callable[[Clips], object]] = {
        "A stream of `gain`": gain.stream(48000, 2),
        f"A stream of `convolve`, with an IR of {method.ir_s:g} s": convolve.stream(48000, 2),
        "A chain of `gain`, which starts anew in each call": lambda sound: gain(sound, 48000)}
    rows = []
    for title, call in calls.items():
        times_us = []
        for _ in range(method.runs):
            started = time.process_time()
            for _ in range(method.calls):
                call(block)
            times_us.append(1e6 * (time.process_time() - started) / method.calls)
        rows.append([title, spread(times_us, 1)])
    return rows


def memory_row(method: Method) -> Row:
    """Each clip also has a level of its own. The peak is over the batches of each tenth."""
    (clips, irs), chain = make_job(method, RATES_HZ[0]), warpfx.Chain("convolve")
    random, sizes_mib = np.random.default_rng(2), []
    for _ in range(method.memory_clips // method.clips):
        wet = chain(clips, RATES_HZ[0], set={"convolve.ir": irs,
                                             "convolve.wet": random.uniform(-9, 0, method.clips)})
        sizes_mib.append(resident_mib(os.getpid()))
        del wet
    tenth = len(sizes_mib) // 10
    first, last = max(sizes_mib[:tenth]), max(sizes_mib[-tenth:])
    return [f"{method.memory_clips:,}", f"{first:.1f}", f"{last:.1f}"]


def report(method: Method, peers: list[str]) -> str:
    progress("python: memory")
    memory = memory_row(method)
    progress("python: checking and timing")
    rows, ratios = zip(*(race(method, rate_hz, peers) for rate_hz in RATES_HZ))
    return "\n\n".join([
        f"Measured on {hardware()}.\n"
        f"Batches are {method.clips} mono clips of {method.clip_s:g} s in float32, each with its "
        f"own IR of {method.ir_s:g} s, whose preparation is counted.\n"
        f"Times are medians of {method.runs} interleaved runs. The peers use one thread.\n"
        "pedalboard has the fastest block tried. It makes no tail, and its own level is allowed "
        "for.",
        table(COLUMNS, sum(rows, [])),
        f"One call on {BLOCK_FRAMES} frames of stereo at 48 kHz:",
        table(["Call", "CPU µs (range)"], call_rows(method)),
        f"The process's resident memory, over such batches at {RATES_HZ[0] // 1000} kHz:",
        table(["Clips", "Peak MiB in the first tenth", "In the last"], [memory]),
        headlines(sum(ratios, []))])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="tiny jobs, to try the benchmark out")
    method = QUICK if parser.parse_args().quick else FULL
    print_report(lambda _: report(method, PEERS), None)


if __name__ == "__main__":
    main()
