"""A part must replace its own section of the page, and its own bars of the chart."""

import re
from pathlib import Path

import pytest

from bench_jobs import BenchError
from bench_page import with_section
from bench_report import Headline, headlines, read_headlines

ROOT = Path(__file__).parents[2]
PAGE = "".join(f"On {name}.\n<!-- bench {name} -->\nstale\n<!-- end {name} -->\n"
               for name in ("first", "second"))


def with_ratio(page, part, ratio):
    report = f"{part} took {ratio} \\1\n\n" + headlines([Headline(f"{part} × 2", "peer", ratio)])
    return with_section(page, part, report)


def test_parts_run_alone_and_in_any_order():
    page = with_ratio(with_ratio(with_ratio(PAGE, "second", 2), "first", 7), "first", 1.99)
    assert page == with_ratio(with_ratio(PAGE, "first", 1.99), "second", 2)
    assert re.findall("^On .*", page, re.MULTILINE) == ["On first.", "On second."]
    assert "stale" not in page and "second took 2 \\1" in page
    assert read_headlines(page) == [Headline("first × 2", "peer", 1.99),
                                    Headline("second × 2", "peer", 2)]


def test_a_page_with_a_lost_marker_is_refused():
    with pytest.raises(BenchError, match="no place for 'first'"):
        with_ratio(PAGE.replace("<!-- end first -->", ""), "first", 1)


def test_the_real_page_has_a_place_for_every_part():
    parts = re.search(r"page_parts=\((.+)\)", (ROOT / "scripts/bench.sh").read_text())[1]
    for part in parts.split():
        assert f"{part} took 1" in with_ratio((ROOT / "docs/performance.md").read_text(), part, 1)
