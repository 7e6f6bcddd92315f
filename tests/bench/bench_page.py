"""Puts one part's report, from standard input, into the page."""

import argparse
import sys
from pathlib import Path

from bench_jobs import BenchError


def with_section(page: str, name: str, text: str) -> str:
    start, end = f"<!-- bench {name} -->", f"<!-- end {name} -->"
    before, _, rest = page.partition(start)
    _, found, after = rest.partition(end)
    if not found:
        raise BenchError(f"there is no place for '{name}'; add the lines {start} and {end}")
    return f"{before}{start}\n\n{text.strip()}\n\n{end}{after}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("page", type=Path)
    parser.add_argument("part")
    options = parser.parse_args()
    try:
        options.page.write_text(with_section(options.page.read_text(), options.part,
                                             sys.stdin.read()))
    except BenchError as error:
        sys.exit(f"bench: {options.page}: {error}")


if __name__ == "__main__":
    main()
