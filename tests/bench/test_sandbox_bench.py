"""The sandbox's benchmark must mark a missed target, and refuse a plugin that does not run."""

import pytest
import sandbox_bench
from bench_jobs import BenchError


@pytest.mark.parametrize("most_us, want", [(-1e9, "**MISSED**"), (1e9, "met")])
def test_the_cost_is_judged(build, monkeypatch, most_us, want):
    monkeypatch.setattr(sandbox_bench, "MAX_COST_US", most_us)
    rows = sandbox_bench.report(build / "warpfx", True).splitlines()[-2:]
    assert [row.endswith(f": {want} |") for row in rows] == [True, True]


def test_an_absent_plugin_gives_no_figures(build, monkeypatch):
    monkeypatch.setattr(sandbox_bench, "PLUGIN", "ladspa file=absent")
    with pytest.raises(BenchError, match="absent"):
        sandbox_bench.report(build / "warpfx", True)
