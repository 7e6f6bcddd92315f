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


def link_shared(name, tmp_path):
    folder = ROOT.parent / "shared" / name
    if not folder.is_dir():
        pytest.skip(f"the files in ../shared/{name} are absent")
    (tmp_path / name).symlink_to(folder)


@pytest.fixture
def recordings(tmp_path):
    """Links real recordings, which the project does not carry, into the folder as audio/."""
    link_shared("audio", tmp_path)


@pytest.fixture
def amps(tmp_path):
    """The same for NeuralAmpModelerCore's example models and its output, as amps/."""
    link_shared("amps", tmp_path)
