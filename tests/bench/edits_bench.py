"""Times changes to a live chain, beside making that chain anew. Prints Markdown."""

import argparse
import ctypes
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from bench_jobs import RATE_HZ, BenchError, Job, make_files
from bench_report import Row, hardware, print_report, progress, table

BLOCK_FRAMES, CHANNELS = 64, 2
IR_S = 10
CHAIN = "compressor convolve ir={ir} delay reverb plate limiter"
COLUMNS = ["Change", "Times", "Median µs", "99th percentile µs", "Making it anew, over that"]


@dataclass(frozen=True)
class Edit:
    key: str
    values: tuple[str, str]
    glides: bool = True


EDITS = [Edit("reverb.decay", ("3s", "4s")), Edit("plate.decay", ("3s", "4s")),
         Edit("delay.time", ("200ms", "300ms")), Edit("convolve.wet", ("-3dB", "-6dB")),
         Edit("reverb.size", ("20", "30"), glides=False)]


class Processor:
    """A real-time processor that plays noise, and waits for its workers."""

    def __init__(self, library: ctypes.CDLL, words: Sequence[str]) -> None:
        self.library, self.handle = library, ctypes.c_void_p()
        self.noise = np.random.default_rng(0)
        config = ctypes.c_void_p()
        self.call("wfx_config_create", ctypes.byref(config))
        self.call("wfx_config_add_words", config,
                  (ctypes.c_char_p * (len(words) + 1))(*map(str.encode, words)))
        for option, value in (b"backend", b"cpu"), (b"sync", b"on"):
            self.call("wfx_config_set", config, option, value)
        self.call("wfx_processor_create_realtime", config, RATE_HZ, CHANNELS, BLOCK_FRAMES,
                  ctypes.byref(self.handle))
        library.wfx_config_destroy(config)

    def call(self, name: str, *arguments: object) -> None:
        if getattr(self.library, name)(*arguments):
            raise BenchError(ctypes.string_at(self.library.wfx_last_error()).decode())

    def play(self, frames: int) -> NDArray[np.float32]:
        sound = self.noise.uniform(-0.1, 0.1, (CHANNELS, frames)).astype(np.float32)
        channels = (ctypes.c_void_p * CHANNELS)(*(channel.ctypes.data for channel in sound))
        self.call("wfx_processor_process", self.handle, channels, channels, ctypes.c_size_t(frames))
        return sound

    def close(self) -> None:
        self.library.wfx_processor_destroy(self.handle)


def making_us(library: ctypes.CDLL, words: Sequence[str]) -> float:
    start_ns = time.perf_counter_ns()
    processor = Processor(library, words)
    taken_ns = time.perf_counter_ns() - start_ns
    processor.close()
    return taken_ns / 1000


def edit_us(library: ctypes.CDLL, words: Sequence[str], edit: Edit, count: int) -> list[float]:
    """A block plays before each change, and leaves the caches cold. No time counts unless the
    changes are heard."""
    edited, untouched = Processor(library, words), Processor(library, words)
    times_us = []
    for turn in range(count):
        edited.play(BLOCK_FRAMES)
        untouched.play(BLOCK_FRAMES)
        key, value = edit.key.encode(), edit.values[turn % 2].encode()
        start_ns = time.perf_counter_ns()
        edited.call("wfx_processor_set", edited.handle, key, value)
        times_us.append((time.perf_counter_ns() - start_ns) / 1000)
    is_heard = not np.allclose(edited.play(RATE_HZ // 2), untouched.play(RATE_HZ // 2), atol=1e-5)
    edited.close()
    untouched.close()
    if not is_heard:
        raise BenchError(f"the changes of {edit.key} were not heard")
    return times_us


def edit_row(edit: Edit, times_us: Sequence[float], anew_us: float) -> Row:
    median_us, slow_us = np.quantile(times_us, [0.5, 0.99])
    return [f"`{edit.key}`", f"{len(times_us):,}", f"{median_us:,.1f}", f"{slow_us:,.1f}",
            f"{anew_us / median_us:,.0f}"]


def report(library_path: Path, quick: bool, folder: Path) -> str:
    library = ctypes.CDLL(str(library_path))
    library.wfx_last_error.restype = ctypes.c_void_p
    ir = make_files(Job("edits", CHANNELS, 0.01, 0.1 if quick else IR_S), folder).ir
    words = [word.format(ir=ir) for word in CHAIN.split()]
    progress("edits: timing")
    anew_us = float(np.median([making_us(library, words) for _ in range(5)]))
    # A fifth change of structure would wait for the first to ring out.
    rows = [edit_row(edit, edit_us(library, words, edit, 2000 if edit.glides and not quick else 4),
                     anew_us) for edit in EDITS]
    return "\n\n".join([
        f"Measured on {hardware()}, in stereo at 48 kHz and 64 frames.\nEach is the time of "
        "`wfx_processor_set()`, called from Python between two blocks. The chain is\n"
        f"`{CHAIN.format(ir='IR')}`, with a {IR_S} s IR. Making it anew takes "
        f"{anew_us / 1000:.0f} ms.",
        table(COLUMNS, rows)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--library", required=True, type=Path, help="libwarpfx.so")
    parser.add_argument("--scratch", help="a folder with room for 5 MB")
    parser.add_argument("--quick", action="store_true", help="tiny jobs, to try the benchmark out")
    options = parser.parse_args()
    print_report(lambda folder: report(options.library, options.quick, folder), options.scratch)


if __name__ == "__main__":
    main()
