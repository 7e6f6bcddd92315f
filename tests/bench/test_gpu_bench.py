"""How gpu_bench judges its offline row, with SciPy under CuPy's name."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

CUPY = """
from numpy import asarray
def asnumpy(array, out):
    out[...] = array * {gain}
"""


@pytest.mark.parametrize("gain, peer, verdicts", [
    (1, "times ours", {"MISSED", "met, with one peer absent"}),
    (1.001, "CuPy: its output differs by -60.0 dB", {"peer absent"}),
])
def test_a_peer_counts_only_if_its_output_agrees(build, tmp_path, gain, peer, verdicts):
    (tmp_path / "cupyx/scipy").mkdir(parents=True)
    (tmp_path / "cupyx/scipy/signal.py").write_text("from scipy.signal import oaconvolve")
    (tmp_path / "cupy.py").write_text(CUPY.format(gain=gain))
    (tmp_path / "torch.py").write_text("raise ModuleNotFoundError")
    path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    suppressions = Path(__file__).parents[1] / "device/lsan.supp"
    table = subprocess.check_output(
        [build / "tests/bench/gpu_bench", "opencl", "small", "offline"], text=True,
        env={"POCL_CACHE_DIR": str(build / "pocl-cache"), **os.environ, "PATH": path,
             "PYTHONPATH": str(tmp_path), "LSAN_OPTIONS": f"suppressions='{suppressions}'"})
    *_, peers, verdict = (cell.strip() for cell in table.splitlines()[-1].strip("|").split("|"))
    assert "torchaudio: peer absent" in peers and peer in peers
    assert verdict in verdicts
