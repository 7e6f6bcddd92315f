"""Puts one part's report, from standard input, into the page, and renews its first table."""

import argparse
import sys
from pathlib import Path

from bench_jobs import BenchError
from bench_report import read_headlines, table, verdict

SUMMARY_COLUMNS = ["Job", "Against", "Times as fast", "Target"]


def with_section(page: str, name: str, text: str) -> str:
    start, end = f"<!-- bench {name} -->", f"<!-- end {name} -->"
    before, _, rest = page.partition(start)
    _, found, after = rest.partition(end)
    if not found:
        raise BenchError(f"there is no place for '{name}'; add the lines {start} and {end}")
    return f"{before}{start}\n\n{text.strip()}\n\n{end}{after}"


def with_report(page: str, part: str, report: str, chart_name: str) -> str:
    page = with_section(page, part, report)
    rows = [[row.job, row.peer, f"{row.ratio:.2f}", verdict(f"at least {row.target:g}", row.met)]
            for row in read_headlines(page)]
    if not rows:
        return page
    return with_section(page, "summary", f"![Each ratio beside its target]({chart_name})\n\n"
                                         f"{table(SUMMARY_COLUMNS, rows)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("page", type=Path)
    parser.add_argument("chart", type=Path, help="the picture beside the page")
    parser.add_argument("part")
    options = parser.parse_args()
    try:
        options.page.write_text(with_report(options.page.read_text(), options.part,
                                            sys.stdin.read(), options.chart.name))
    except BenchError as error:
        sys.exit(f"bench: {options.page}: {error}")


if __name__ == "__main__":
    main()
