"""The sink benchmark must report its peer, and time no sink that plays something else."""

import pytest
import sink_bench
from bench_jobs import BenchError
from bench_report import read_headlines

pytestmark = pytest.mark.extended


def test_the_peer_is_pipewire(build, tmp_path):
    [headline] = read_headlines(sink_bench.report(build / "warpfx", True, tmp_path))
    assert headline.peer.startswith("PipeWire") and headline.ratio > 0


def test_a_sink_that_plays_wrong_is_refused(build, tmp_path, monkeypatch):
    wrong = tmp_path / "wrong"
    wrong.write_text(f'#!/bin/sh\nexec "{build}/warpfx" "$@" gain level=-0.1dB\n')
    wrong.chmod(0o755)
    monkeypatch.setattr(sink_bench, "CHECKS", 1)
    with pytest.raises(BenchError, match="'warpfx' does not play"):
        sink_bench.report(wrong, True, tmp_path)
