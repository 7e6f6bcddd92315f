"""Every test runs the built program in an empty folder of its own."""

import os
from pathlib import Path

import pytest

pytest.register_assert_rewrite("program", "sound")

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("WARPFX_BUILD", ROOT / "build")).resolve()


@pytest.fixture
def warpfx(tmp_path, monkeypatch):
    from program import Program

    monkeypatch.chdir(tmp_path)
    return Program(BUILD, ROOT)


@pytest.fixture
def recordings(tmp_path):
    """Links real recordings, which the project does not carry, into the folder as audio/."""
    folder = ROOT.parent / "shared/audio"
    if not folder.is_dir():
        pytest.skip("the recordings in ../shared/audio are absent")
    (tmp_path / "audio").symlink_to(folder)
