"""Times torchaudio and CuPy on gpu_bench's offline job. Usage: gpu_peers.py TORCH_DEVICE <JOB

The job is three uint64 (channels, taps, frames), then in float32 the responses, the input and
warpfx's output. It prints each peer's median in seconds, or why there is none, as JSON.

A peer is timed as warpfx is: from ordinary memory to ordinary memory that already exists, warm,
and with the responses already on the card.
"""

import json
import math
import statistics
import sys
import time
import traceback
from importlib import import_module
from typing import Any, Callable

RUNS = 5
LIMIT_DB = -100

# Modules and their arrays are Any, because the machine may have none of them.
Convolve = Callable[[Any, Any], None]
Prepare = Callable[[Any], Convolve]


def fast_length(least: int) -> int:
    """The next even length whose factors are 2, 3 and 5."""
    odd_parts = (3**threes * 5**fives for threes in range(5) for fives in range(4))
    return int(min(odd << max(1, math.ceil(math.log2(least / odd))) for odd in odd_parts))


def load_torchaudio() -> Prepare:
    torch, functional = import_module("torch"), import_module("torchaudio.functional")
    device = sys.argv[1]

    def prepare(responses: Any) -> Convolve:
        taps = torch.from_numpy(responses).to(device)

        def convolve(sound: Any, out: Any) -> None:
            # It transforms at the length of its result, which is slow unless that is chosen.
            frames = sound.shape[1]
            length = frames + taps.shape[1] - 1
            padded = torch.nn.functional.pad(taps, (0, fast_length(length) - length))
            result = functional.fftconvolve(torch.from_numpy(sound).to(device), padded)
            torch.from_numpy(out).copy_(result[:, :frames])
        return convolve
    return prepare


def load_cupy() -> Prepare:
    cupy, signal = import_module("cupy"), import_module("cupyx.scipy.signal")

    def prepare(responses: Any) -> Convolve:
        taps = cupy.asarray(responses)

        def convolve(sound: Any, out: Any) -> None:
            result = signal.oaconvolve(cupy.asarray(sound), taps, axes=1)
            cupy.asnumpy(result[:, :sound.shape[1]], out=out)
        return convolve
    return prepare


def read_job() -> list[Any]:
    numpy = import_module("numpy")
    sys.stdin.buffer.seek(0)
    channels, taps, frames = map(int, numpy.fromfile(sys.stdin.buffer, numpy.uint64, 3))
    return [numpy.fromfile(sys.stdin.buffer, numpy.float32, channels * count).reshape(channels, -1)
            for count in (taps, frames, frames)]


def measure(prepare: Prepare) -> float | str:
    responses, sound, want = read_job()
    convolve, out = prepare(responses), want * 0
    convolve(sound, out)
    error = float((((out - want)**2).sum(axis=1) / (want**2).sum(axis=1)).max())
    if not error <= 10**(LIMIT_DB / 10):
        return f"its output differs by {10 * math.log10(error):.1f} dB"

    seconds = []
    for _ in range(RUNS):
        start = time.perf_counter()
        convolve(sound, out)
        seconds.append(time.perf_counter() - start)
    return statistics.median(seconds)


def try_peer(load: Callable[[], Prepare]) -> float | str:
    try:
        return measure(load())
    except ModuleNotFoundError:
        return "peer absent"
    except Exception as error:  # such as a build without CUDA, which must not cost the other's time
        traceback.print_exc()
        return f"failed with {type(error).__name__}"


if __name__ == "__main__":
    print(json.dumps({"torchaudio": try_peer(load_torchaudio), "CuPy": try_peer(load_cupy)}))
