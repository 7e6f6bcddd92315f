"""Times warpfx and torchaudio on clips and IRs that are on the GPU.

Usage: gpu_tensors.py FOLDER_OF_THE_PACKAGE CLIPS FRAMES TAPS RUNS

It prints a JSON object with warpfx's residual and the medians in seconds, or why there are none.
Without a PyTorch that has CUDA, warpfx runs alone on the tests' own tensors.
"""

import json
import sys
import traceback
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from gpu_peers import LIMIT_DB, fast_length, median_seconds

CHECKED_CLIPS = 4  # spread over the batch


def residual_db(got: Any, clips: Any, irs: Any) -> float:
    numpy = import_module("numpy")
    some = numpy.linspace(0, len(clips) - 1, CHECKED_CLIPS).astype(int)
    frames = clips.shape[-1] + irs.shape[-1] - 1
    spectra = [numpy.fft.rfft(each[some].astype(float), frames) for each in (clips, irs)]
    want = numpy.fft.irfft(spectra[0] * spectra[1], frames)
    errors = numpy.linalg.norm(got[some, :, :frames] - want, axis=-1)
    return float(20 * numpy.log10((errors / numpy.linalg.norm(want, axis=-1)).max()))


def time_torchaudio(clips: Any, irs: Any, runs: int) -> float | str:
    torch, functional = import_module("torch"), import_module("torchaudio.functional")
    # It transforms at the length of its result, which is slow unless that is chosen.
    length = clips.shape[-1] + irs.shape[-1] - 1
    sound = torch.from_numpy(clips).cuda()
    taps = torch.nn.functional.pad(torch.from_numpy(irs).cuda(), (0, fast_length(length) - length))

    def convolve() -> Any:
        result = functional.fftconvolve(sound, taps)
        torch.cuda.synchronize()
        return result

    level_db = residual_db(convolve().cpu().numpy(), clips, irs)
    if not level_db <= LIMIT_DB:
        return f"its output differs by {level_db:.1f} dB"
    return median_seconds(convolve, runs)


def measure(count: int, frames: int, taps: int, runs: int) -> dict[str, float | str]:
    if not find_spec("numpy"):
        return {"absent": "python3 has no NumPy"}
    random, warpfx = import_module("numpy").random.default_rng(1), import_module("warpfx")
    clips, irs = (random.uniform(-0.1, 0.1, (count, 1, length)).astype("float32")
                  for length in (frames, taps))
    has_torch = bool(find_spec("torchaudio") and import_module("torch").cuda.is_available())
    sys.path.append(str(Path(__file__).resolve().parents[1] / "python"))
    sound, responses = (import_module("torch").from_numpy(each).cuda() if has_torch
                        else import_module("cuda_tensor").asarray(each) for each in (clips, irs))
    got = warpfx.convolve(sound, responses)
    report: dict[str, float | str] = {
        "residual_db": residual_db((got.cpu() if has_torch else got).numpy(), clips, irs),
        "warpfx": median_seconds(lambda: warpfx.convolve(sound, responses), runs)}
    try:
        report["torchaudio"] = time_torchaudio(clips, irs, runs) if has_torch else "peer absent"
    except Exception as error:
        traceback.print_exc()
        report["torchaudio"] = f"failed with {type(error).__name__}"
    return report


if __name__ == "__main__":
    sys.path.insert(0, sys.argv[1])
    print(json.dumps(measure(*map(int, sys.argv[2:]))))
