"""Draws the page's headline ratios."""

import argparse
from collections.abc import Sequence
from pathlib import Path

from matplotlib.figure import Figure

from bench_report import Headline, read_headlines

BLUE = "#2a7ab0"


def draw(rows: Sequence[Headline], path: Path) -> None:
    figure = Figure(figsize=(10, 0.8 + 0.34 * len(rows)), dpi=90)
    axes = figure.subplots()
    places = range(len(rows))
    axes.barh(places, [row.ratio for row in rows], height=0.56, color=BLUE)
    for place, row in zip(places, rows):
        axes.annotate(f"{row.ratio:.1f}× {row.peer}", (row.ratio, place), xytext=(7, 0),
                      textcoords="offset points", va="center")

    axes.axvline(1, color="0.45", linewidth=0.8, linestyle="--", zorder=0)
    axes.set_yticks(places, [row.job.replace("`", "") for row in rows])
    axes.tick_params(axis="y", length=0)
    axes.spines[["top", "right"]].set_visible(False)
    axes.set_xscale("log", base=2)
    axes.xaxis.set_major_formatter("{x:g}")
    axes.set(xlim=(0.5, 1.1 * max(row.ratio for row in rows)), ylim=(len(rows) - 0.4, -0.6),
             xlabel="Times as fast as the peer (1 is a tie)")
    figure.savefig(path, bbox_inches="tight")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("page", type=Path)
    parser.add_argument("chart", type=Path)
    options = parser.parse_args()
    if rows := read_headlines(options.page.read_text()):
        draw(rows, options.chart)


if __name__ == "__main__":
    main()
