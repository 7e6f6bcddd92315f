"""The sandbox's benchmark must report the cost, and refuse a plugin that does not run."""

import pytest
import sandbox_bench
from bench_jobs import BenchError


def test_the_cost_is_the_difference(build):
    for row in sandbox_bench.report(build / "warpfx", True).splitlines()[-2:]:
        off_us, on_us, *_, cost_us = (float(cell.split()[0]) for cell in row.split("|")[2:-1])
        assert cost_us == pytest.approx(on_us - off_us, abs=0.16)


def test_an_absent_plugin_gives_no_figures(build, monkeypatch):
    monkeypatch.setattr(sandbox_bench, "PLUGIN", "ladspa file=absent")
    with pytest.raises(BenchError, match="absent"):
        sandbox_bench.report(build / "warpfx", True)
