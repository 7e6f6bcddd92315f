"""The DAW benchmark must mark a missed target, and time no plugin that plays something else."""

import daw_bench
import pytest
from bench_jobs import BenchError

pytestmark = pytest.mark.extended


def test_a_missed_target_is_marked(build, tmp_path, monkeypatch):
    monkeypatch.setattr(daw_bench, "TARGET", 1000)
    assert daw_bench.report(build, True, tmp_path, [1024]).count("at least 1000: **MISSED**") == 2


def test_a_plugin_that_plays_wrong_is_refused(build, tmp_path, monkeypatch):
    wrong = daw_bench.Plugin("warpfx", lambda ir: f"{daw_bench.add_warpfx(ir)}; set wet -0.01",
                             "latency")
    monkeypatch.setattr(daw_bench, "PLUGINS", [wrong])
    monkeypatch.setattr(daw_bench, "TAKES", 1)
    with pytest.raises(BenchError, match="warpfx does not play"):
        daw_bench.report(build, True, tmp_path, [1024])
