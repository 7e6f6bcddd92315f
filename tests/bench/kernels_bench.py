"""Times each CPU kernel beside one core's measured peaks, and prints the figures as Markdown."""

import argparse
import json
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

from bench_measure import run
from bench_report import Row, hardware, print_report, progress, spread, table

MILLISECONDS = 100
# Sizes that lie well inside each level on most processors.
LEVELS = {"L1": 2**14, "L2": 2**18, "L3": 2**22, "Memory": 2**29}
PAIR_RUNS = 9
PAIR_COLUMNS = ["Loop", "Two cores over one (range)"]
PEAK_COLUMNS = ["Level", "Bytes in use", "Read GB/s", "Copy GB/s"]
KERNEL_COLUMNS = ["Kernel", "Size", "Job", "Flops", "Read", "Written", "µs", "GFLOP/s", "Bound by",
                  "Share of peak"]


@dataclass(frozen=True)
class Kernel:
    title: str
    size_pattern: str


KERNELS = {
    "forward": Kernel("Forward FFT", "{:,} frames"),
    "inverse": Kernel("Inverse FFT", "{:,} frames"),
    "multiply": Kernel("Multiply-accumulate", "{:,} bins, {} partitions, {} at once, {} channels"),
    "fir": Kernel("Direct FIR", "{} taps, {} frames"),
    "mix": Kernel("Mix", "{:,} frames"),
    "add": Kernel("Add", "{:,} frames"),
    "peak": Kernel("Peak", "{:,} frames"),
    "modal": Kernel("Modal bank", "{} × 64 modes, {} frames"),
    "network": Kernel("Delay network", "{} lines, 64 frames"),
    "deinterleave": Kernel("Deinterleave", "{} × {:,} frames"),
    "interleave": Kernel("Interleave", "{} × {:,} frames"),
    "unpack": Kernel("From 24-bit", "{} × {:,} frames"),
    "quantize": Kernel("Round to 24-bit", "{} × {:,} frames"),
    "pack": Kernel("Pack 24-bit", "{} × {:,} frames"),
    "measure": Kernel("Peak and overs", "{} × {:,} frames"),
}


@dataclass(frozen=True)
class Case:
    kernel: str
    sizes: Sequence[int]
    job: str


# The sizes are those that `warpfx check` shows for each job; of many long partitions, one pass.
CASES = [
    *(Case(kernel, [frames], job) for kernel in ("forward", "inverse") for frames, job in [
        (64, "C, D"), (128, "taps512"), (2048, "taps7520"), (8192, "C"), (32768, "A, D"),
        (65536, "B")]),
    Case("multiply", [128, 4, 16, 2], "taps512"),
    Case("multiply", [32768, 5, 8, 2], "A"),
    Case("multiply", [65536, 4, 4, 16], "B"),
    Case("multiply", [64, 31, 1, 2], "C"),
    Case("multiply", [8192, 4, 4, 2], "C"),
    Case("multiply", [32768, 5, 4, 16], "D"),
    Case("fir", [64, 64], "C, D"),
    *(Case(kernel, [64], "C, D") for kernel in ("mix", "add", "peak")),
    Case("modal", [407, 64], "`plate`"),
    Case("network", [64], "`reverb`"),
    *(Case(kernel, sizes, job) for kernel in ("deinterleave", "interleave")
      for sizes, job in [([2, 32768], "A"), ([16, 4096], "B")]),
    *(Case(kernel, [2, 32768], "taps512") for kernel in ("unpack", "quantize", "pack")),
    Case("measure", [2, 32768], "A"),
]


@dataclass(frozen=True)
class Call:
    """What peaks.c prints."""

    simd: str
    flops: int
    read_bytes: int
    written_bytes: int
    held_bytes: int
    call_s: float
    mean_call_s: float


@dataclass(frozen=True)
class Bandwidth:
    """Bytes per second. A byte that is copied counts once."""

    read: float
    copy: float


@dataclass(frozen=True)
class Peaks:
    program: Path
    milliseconds: int

    def time(self, name: str, *sizes: int) -> Call:
        return Call(**json.loads(run([self.program, str(self.milliseconds), name,
                                      *map(str, sizes)])))

    def bandwidth(self, held_bytes: int) -> Bandwidth:
        read, copy = self.time("read", held_bytes), self.time("copy", held_bytes)
        return Bandwidth(read.read_bytes / read.call_s, copy.written_bytes / copy.call_s)

    def gain_of_two(self, name: str, *sizes: int) -> float:
        """Of two programs at once over one. Their best calls would be those that ran alone."""
        alone = self.time(name, *sizes)
        with ThreadPoolExecutor(2) as pool:
            both = pool.map(lambda _: self.time(name, *sizes), range(2))
        return sum(alone.mean_call_s / call.mean_call_s for call in both)


def binding_peak(call: Call, flops_per_s: float, bandwidth: Bandwidth) -> tuple[str, float]:
    """The peak at which the call would take longest, and the share of it that the call reaches."""
    least_s = {"arithmetic": call.flops / flops_per_s, "reading": call.read_bytes / bandwidth.read,
               "copying": call.written_bytes / bandwidth.copy}
    name = max(least_s, key=least_s.__getitem__)
    return name, least_s[name] / call.call_s


def binary_size(count: int) -> str:
    return f"{count / 2**20:.3g} MiB" if count >= 10**6 else f"{count / 2**10:.3g} KiB"


def kernel_row(case: Case, peaks: Peaks, flops_per_s: float) -> Row:
    kernel, call = KERNELS[case.kernel], peaks.time(case.kernel, *case.sizes)
    # A smaller loop would time its own call, and L1 is as fast at any size.
    bandwidth = peaks.bandwidth(max(call.held_bytes, LEVELS["L1"]))
    bound, share = binding_peak(call, flops_per_s, bandwidth)
    return [kernel.title, kernel.size_pattern.format(*case.sizes), case.job, f"{call.flops:,}",
            binary_size(call.read_bytes), binary_size(call.written_bytes),
            f"{call.call_s * 1e6:,.{3 if call.call_s < 1e-5 else 0}f}",
            f"{call.flops / call.call_s / 1e9:.1f}", bound, f"{share:.0%}"]


def second_core_rows(peaks: Peaks, level: str, runs: int) -> list[Row]:
    loops: dict[str, tuple[str, list[int]]] = {
        "Multiply-adds": ("fma", []), f"{level}, reading": ("read", [LEVELS[level]]),
        f"{level}, copying": ("copy", [LEVELS[level]])}
    # A pass over memory is long, and the two programs should overlap for several.
    longer = replace(peaks, milliseconds=5 * peaks.milliseconds)
    return [[title, spread([longer.gain_of_two(name, *sizes) for _ in range(runs)], 2)]
            for title, (name, sizes) in loops.items()]


def report(peaks: Peaks, cases: Sequence[Case], levels: Sequence[str], pair_runs: int) -> str:
    progress("timing the peaks and the kernels")
    fma = peaks.time("fma")
    flops_per_s = fma.flops / fma.call_s
    bandwidths = {level: peaks.bandwidth(LEVELS[level]) for level in levels}
    return "\n\n".join([
        f"Measured on one of {hardware()}, with the `{fma.simd}` kernels.\nEach figure is the best "
        f"of {peaks.milliseconds} ms of repeated calls. The core's multiply-adds peak at "
        f"**{flops_per_s / 1e9:.1f} GFLOP/s**.",
        table(PEAK_COLUMNS, [[level, binary_size(LEVELS[level]), f"{bandwidth.read / 1e9:.1f}",
                              f"{bandwidth.copy / 1e9:.1f}"]
                             for level, bandwidth in bandwidths.items()]),
        f"What a second core adds, with the same loop sustained on each; medians of "
        f"{pair_runs} runs:",
        table(PAIR_COLUMNS, second_core_rows(peaks, levels[-1], pair_runs)),
        "A call can be no quicker than its flops at that peak, its reads at the rate of reading, "
        "or its writes at\nthe rate of copying. Both rates are measured beside each kernel, over "
        "as many bytes as it uses. Its\nshare is the longest of those three times over its own. An "
        "FFT counts as 5 N log₂ N flops.",
        table(KERNEL_COLUMNS, [kernel_row(case, peaks, flops_per_s) for case in cases])])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peaks", required=True, type=Path, help="the program built from peaks.c")
    parser.add_argument("--job", choices=KERNELS, help="only this kernel")
    parser.add_argument("--quick", action="store_true", help="each kernel briefly, at one size")
    options = parser.parse_args()
    cases = [case for case in CASES if options.job in (None, case.kernel)]
    levels = list(LEVELS)
    if options.quick:
        cases = [min((case for case in cases if case.kernel == kernel), key=lambda c: c.sizes[0])
                 for kernel in dict.fromkeys(case.kernel for case in cases)]
        levels = levels[:2]
    peaks = Peaks(options.peaks, 1 if options.quick else MILLISECONDS)
    pair_runs = 1 if options.quick else PAIR_RUNS
    print_report(lambda folder: report(peaks, cases, levels, pair_runs), None)


if __name__ == "__main__":
    main()
