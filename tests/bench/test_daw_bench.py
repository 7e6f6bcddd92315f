"""The DAW benchmark must report each peer, and time no plugin that plays something else."""

import daw_bench
import pytest
from bench_jobs import BenchError

pytestmark = pytest.mark.extended


def test_each_peer_has_a_ratio(build, tmp_path):
    rows = daw_bench.report(build, True, tmp_path, [1024]).strip().splitlines()[-2:]
    for plugin, row in zip(daw_bench.PLUGINS[1:], rows):
        assert plugin.name in row and float(row.split("|")[-2]) > 0


def test_a_plugin_that_plays_wrong_is_refused(build, tmp_path, monkeypatch):
    wrong = daw_bench.Plugin("warpfx", lambda ir: f"{daw_bench.add_warpfx(ir)}; set wet -0.01",
                             "latency")
    monkeypatch.setattr(daw_bench, "PLUGINS", [wrong])
    monkeypatch.setattr(daw_bench, "TAKES", 1)
    with pytest.raises(BenchError, match="warpfx does not play"):
        daw_bench.report(build, True, tmp_path, [1024])
