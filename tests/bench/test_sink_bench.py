"""The sink benchmark must mark a missed target, and time no sink that plays something else."""

import pytest
import sink_bench
from bench_jobs import BenchError

pytestmark = pytest.mark.extended


def test_a_missed_target_is_marked(build, tmp_path, monkeypatch):
    monkeypatch.setattr(sink_bench, "TARGET", 1000)
    assert "at least 1000: **MISSED**" in sink_bench.report(build / "warpfx", True, tmp_path)


def test_a_sink_that_plays_wrong_is_refused(build, tmp_path, monkeypatch):
    wrong = tmp_path / "wrong"
    wrong.write_text(f'#!/bin/sh\nexec "{build}/warpfx" "$@" gain level=-0.1dB\n')
    wrong.chmod(0o755)
    monkeypatch.setattr(sink_bench, "CHECKS", 1)
    with pytest.raises(BenchError, match="'warpfx' does not play"):
        sink_bench.report(wrong, True, tmp_path)
