"""How gpu_bench judges its offline row, with SciPy under CuPy's name."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

CUPY = """
import numpy
class ndarray(numpy.ndarray):
    def set(self, array):
        numpy.copyto(self, array, casting="no")
    def get(self, out):
        numpy.copyto(out, self * {gain}, casting="no")
def asarray(array):
    return array.copy().view(ndarray)
"""
SIGNAL = """
import cupy, scipy.signal
def oaconvolve(sound, taps, axes):
    return cupy.asarray(scipy.signal.oaconvolve(sound, taps, axes=axes))
"""
# As in a CUDA library. It must not cost the other peer's figure.
CRASH = "import os; os._exit(1)"


@pytest.mark.parametrize("torch, gain, other, peer, verdicts", [
    (CRASH, 1, "Python did not run it", "(pinned: ", {"MISSED", "met, with one peer absent"}),
    ("import a_missing_library", 1.001, "failed with ModuleNotFoundError",
     "CuPy: its output differs by -60.0 dB", {"peer absent"}),
])
def test_a_peer_counts_only_if_its_output_agrees(build, tmp_path, torch, gain, other, peer,
                                                 verdicts):
    (tmp_path / "cupyx/scipy").mkdir(parents=True)
    (tmp_path / "cupyx/scipy/signal.py").write_text(SIGNAL)
    (tmp_path / "cupyx/__init__.py").write_text("from numpy import empty_like as empty_like_pinned")
    (tmp_path / "cupy.py").write_text(CUPY.format(gain=gain))
    (tmp_path / "torch.py").write_text(torch)
    (tmp_path / "torchaudio.py").touch()
    path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    suppressions = Path(__file__).parents[1] / "device/lsan.supp"
    table = subprocess.check_output(
        [build / "tests/bench/gpu_bench", "opencl", "small", "offline"], text=True,
        env={"POCL_CACHE_DIR": str(build / "pocl-cache"), **os.environ, "PATH": path,
             "PYTHONPATH": str(tmp_path), "XDG_CACHE_HOME": str(tmp_path),
             "LSAN_OPTIONS": f"suppressions='{suppressions}'"})
    *_, peers, verdict = (cell.strip() for cell in table.splitlines()[-1].strip("|").split("|"))
    assert f"torchaudio: {other}" in peers and peer in peers
    assert verdict in verdicts
