"""The program with which ./dev gpu-check judges a render."""

import subprocess

import numpy as np
import pytest
import soundfile

WANT = np.random.default_rng(1).uniform(-1, 1, (1000, 2))


@pytest.mark.parametrize("got, status, words", [
    (WANT * (1 + 10**(-121 / 20)), 0, "residual -121.0 dB"),
    (WANT * (1 + 10**(-119 / 20)), 1, "residual -119.0 dB"),
    (WANT * [1, np.nan], 1, "residual inf dB"),
    (WANT[:-1], 1, "differ in length"),
])
def test_only_rounding_passes(build, tmp_path, got, status, words):
    soundfile.write(tmp_path / "want.wav", WANT, 48000, "DOUBLE")
    soundfile.write(tmp_path / "got.wav", got, 48000, "DOUBLE")
    done = subprocess.run([build / "tests/bench/residual", tmp_path / "want.wav",
                           tmp_path / "got.wav"], capture_output=True, text=True)
    assert done.returncode == status
    assert words in done.stdout + done.stderr
