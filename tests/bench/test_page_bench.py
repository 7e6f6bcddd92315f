"""The page benchmark must report each case, and time no run in which the knob did not turn."""

import page_bench
import pytest

pytestmark = pytest.mark.extended


def test_each_case_has_its_times_in_order(build, tmp_path):
    rows = page_bench.report(build / "warpfx", 1, 1, tmp_path).splitlines()[-3:]
    for case, row in zip(page_bench.CASES, rows, strict=True):
        cells = row.strip("| ").split(" | ")
        times_us = [float(cell.split()[0]) for cell in cells[3:7]]
        assert cells[0] == case and 0 < times_us[0] and times_us == sorted(times_us)


def test_a_knob_that_is_refused_ends_the_benchmark(build, tmp_path, monkeypatch):
    monkeypatch.setattr(page_bench, "KNOB", "eq.loudness")
    monkeypatch.setattr(page_bench, "CASES", {"one page": 1})
    with pytest.raises(RuntimeError, match="loudness"):
        page_bench.report(build / "warpfx", 1, 1, tmp_path)
