import os
from pathlib import Path

import pytest


@pytest.fixture
def build() -> Path:
    return Path(os.environ.get("WARPFX_BUILD", Path(__file__).parents[2] / "build/test-release"))
