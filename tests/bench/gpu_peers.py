"""Times a peer on gpu_bench's offline job. Usage: gpu_peers.py torchaudio|CuPy <JOB

The job is three uint64 (channels, taps, frames), then in float32 the responses, the input and
warpfx's output. It prints a JSON object with the peer's medians in seconds, or why there are none.

`pageable` is timed as warpfx is: from ordinary memory to ordinary memory that already exists, warm,
and with the responses already on the GPU. `pinned` is the same for a caller who keeps the sound in
pinned memory. Each peer has a process to itself, because both keep the GPU's memory once they have
used it, and they may need different CUDA libraries.
"""

import json
import math
import statistics
import sys
import time
import traceback
from importlib import import_module
from importlib.util import find_spec
from typing import Any, Callable

RUNS = 5
LIMIT_DB = -100

# Modules and their arrays are Any, because the machine may have none of them. A peer is made from
# the responses, the sound and the output, and returns only once the output is filled.
Convolve = Callable[[], None]
Prepare = Callable[[Any, Any, Any], Convolve]
# Returns a NumPy copy of an array, in pinned memory.
Pin = Callable[[Any], Any]


def fast_length(least: int) -> int:
    """The next even length whose factors are 2, 3 and 5."""
    odd_parts = (3**threes * 5**fives for threes in range(5) for fives in range(4))
    return int(min(odd << max(1, math.ceil(math.log2(least / odd))) for odd in odd_parts))


def prepare_torchaudio(responses: Any, sound: Any, out: Any) -> Convolve:
    torch, functional = import_module("torch"), import_module("torchaudio.functional")
    # It transforms at the length of its result, which is slow unless that is chosen.
    frames = sound.shape[1]
    length = frames + responses.shape[1] - 1
    taps = torch.nn.functional.pad(torch.from_numpy(responses).cuda(),
                                   (0, fast_length(length) - length))

    def convolve() -> None:
        result = functional.fftconvolve(torch.from_numpy(sound).cuda(), taps)
        torch.from_numpy(out).copy_(result[:, :frames])
    return convolve


def prepare_cupy(responses: Any, sound: Any, out: Any) -> Convolve:
    cupy, signal = import_module("cupy"), import_module("cupyx.scipy.signal")
    taps, on_gpu = cupy.asarray(responses), cupy.asarray(sound)

    def convolve() -> None:
        on_gpu.set(sound)  # asarray() would first copy it all to pinned memory
        signal.oaconvolve(on_gpu, taps, axes=1)[:, :sound.shape[1]].get(out=out)
    return convolve


def pin_torchaudio(array: Any) -> Any:
    return import_module("torch").from_numpy(array).pin_memory().numpy()


def pin_cupy(array: Any) -> Any:
    pinned = import_module("cupyx").empty_like_pinned(array)
    pinned[:] = array
    return pinned


PEERS: dict[str, tuple[Prepare, Pin]] = {"torchaudio": (prepare_torchaudio, pin_torchaudio),
                                         "cupy": (prepare_cupy, pin_cupy)}


def read_job() -> list[Any]:
    numpy = import_module("numpy")
    channels, taps, frames = map(int, numpy.fromfile(sys.stdin.buffer, numpy.uint64, 3))
    return [numpy.fromfile(sys.stdin.buffer, numpy.float32, channels * count).reshape(channels, -1)
            for count in (taps, frames, frames)]


def median_seconds(convolve: Callable[[], object], runs: int = RUNS) -> float:
    seconds = []
    for _ in range(runs):
        start = time.perf_counter()
        convolve()
        seconds.append(time.perf_counter() - start)
    return statistics.median(seconds)


def measure(prepare: Prepare, pin: Pin) -> dict[str, float] | str:
    responses, sound, want = read_job()
    places: dict[str, Pin] = {"pageable": lambda array: array, "pinned": pin}
    medians = {}
    for name, place in places.items():
        out = place(want * 0)
        convolve = prepare(responses, place(sound), out)
        convolve()
        error = float((((out - want)**2).sum(axis=1) / (want**2).sum(axis=1)).max())
        if not error <= 10**(LIMIT_DB / 10):
            return f"its output differs by {10 * math.log10(error):.1f} dB"
        medians[name] = median_seconds(convolve)
    return medians


def try_peer(name: str) -> dict[str, float] | str:
    package = name.lower()
    if not find_spec(package):
        return "peer absent"
    try:
        return measure(*PEERS[package])
    except Exception as error:  # such as a build without CUDA
        traceback.print_exc()
        return f"failed with {type(error).__name__}"


if __name__ == "__main__":
    print(json.dumps({sys.argv[1]: try_peer(sys.argv[1])}))
