#!/usr/bin/env python3
"""Turns the JSON of gemmshim_bench into Markdown tables, and into a chart of speed against size.

gemmshim_bench --group squares --json squares.json
bench/chart.py squares.json --svg speed.svg
"""

import argparse
import sys
from itertools import groupby
from pathlib import Path
from statistics import geometric_mean
from typing import Any

from results import Row, exiting_on_bad_input, markdown, read_results

# By the suffix of a shape's name: the curve's label, colour and marker.
KINDS = {
    "": ("SGEMM", "#0072b2", "o"),
    "c32": ("CGEMM", "#56b4e9", "s"),
    "f64": ("DGEMM", "#009e73", "^"),
    "c64": ("ZGEMM", "#000000", "v"),
    "tf32": ("TF32 allowed", "#e69f00", "D"),
    "bf16": ("BF16, odd n", "#cc79a7", "P"),
}


def percent(share: float | None) -> str:
    return "" if share is None else f"{share:.0%}"


def group_table(rows: list[Row]) -> str:
    order = list(dict.fromkeys(row.group for row in rows))
    lines = []
    for group, members in groupby(sorted(rows, key=lambda row: order.index(row.group)), lambda row: row.group):
        chosen = list(members)
        speedups = [row.figures["speedup"] for row in chosen]
        shares = [row.floor_share for row in chosen if row.floor_share is not None]
        spread = [f"{value:.2f}" for value in (geometric_mean(speedups), min(speedups), max(speedups))]
        lines.append([group, str(len(chosen)), *spread, percent(geometric_mean(shares) if shares else None)])
    return markdown(["group", "shapes", "speed-up, geometric mean", "least", "most", "share of the floor"], lines)


def shape_table(rows: list[Row]) -> str:
    def cells(row: Row) -> list[str]:
        figures = "{vendor_us:.1f}|{custom_us:.1f}|{speedup:.2f} ({speedup_low:.2f} to {speedup_high:.2f})"
        shape = row.shape.replace("*", ", batch ")
        return [row.group, shape, *figures.format(**row.figures).split("|"), percent(row.floor_share), row.kernel]

    heading = ["group", "shape", "cuBLAS, us", "gemmshim, us", "speed-up (spread)", "share of the floor", "kernel"]
    return markdown(heading, [cells(row) for row in rows])


def draw_rates(axes: Any, squares: list[Row]) -> None:
    curves: list[tuple[str, str, dict[str, Any]]] = [
        ("floor_us", "the floor", {"color": "#888888", "linestyle": "--"}),
        ("custom_us", "gemmshim", {"color": "#0072b2", "marker": "o", "markersize": 4}),
        ("vendor_us", "cuBLAS", {"color": "#d55e00", "marker": "s", "markersize": 4}),
    ]
    for field, label, style in curves:
        figures = [row.figures for row in squares if field in row.figures]
        if figures:
            rates = [each["flops"] / each[field] / 1e6 for each in figures]
            axes.plot([each["m"] for each in figures], rates, label=label, **style)
    axes.set(xlabel="n, in an n x n x n SGEMM", ylabel="TFLOP/s")


def draw_speedups(axes: Any, squares_by_kind: dict[str, list[Row]]) -> None:
    axes.axhline(1, color="#888888", linewidth=1)
    for kind, squares in squares_by_kind.items():
        label, color, marker = KINDS[kind]
        sizes, speedups = ([row.figures[field] for row in squares] for field in ("m", "speedup"))
        axes.plot(sizes, speedups, label=label, color=color, marker=marker, markersize=4)
    axes.set(xlabel="n, in an n x n x n product", ylabel="times as fast as cuBLAS")


def draw_chart(setting: str, rows: list[Row], path: Path) -> None:
    """SGEMM's rates and, where the results hold other kinds of product, every kind's speed-up beside them."""
    import matplotlib  # only the chart needs it
    from matplotlib.figure import Figure

    by_size = sorted(rows, key=lambda row: row.figures.get("m", 0))
    squares = {kind: chosen for kind in KINDS if (chosen := [row for row in by_size if row.is_square_of(kind)])}
    if len(squares.get("", [])) < 2:
        raise ValueError("the chart needs square shapes: run gemmshim_bench --group squares")
    has_other_kinds = len(squares) > 1
    figure = Figure(figsize=(11, 3.6) if has_other_kinds else (7.5, 4.2), layout="constrained")
    panels = figure.subplots(ncols=2 if has_other_kinds else 1, squeeze=False)[0]
    draw_rates(panels[0], squares[""])
    if has_other_kinds:
        draw_speedups(panels[1], squares)
    for axes in panels:
        axes.set_xscale("log", base=2)
        axes.xaxis.set_major_formatter("{x:.0f}")
        axes.set_ylim(bottom=0)
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(alpha=0.25)
    panels[0].legend(frameon=False)
    if has_other_kinds:
        panels[1].legend(frameon=False, loc="center left", bbox_to_anchor=(1, 0.5))
    figure.suptitle(setting, fontsize=10)
    # With no date and a fixed salt, the same results give the same file.
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "gemmshim"}):
        figure.savefig(path, format="svg", metadata={"Date": None, "Creator": None})


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("results", nargs="+", type=Path, help="files written by gemmshim_bench --json")
    parser.add_argument("--svg", type=Path, help="draw the square shapes to this file")
    parser.add_argument("--groups-only", action="store_true", help="leave out the table of single shapes")
    arguments = parser.parse_args()
    with exiting_on_bad_input(parser):
        setting, rows = read_results(arguments.results)
        tables = [group_table(rows)] + ([] if arguments.groups_only else [shape_table(rows)])
        if arguments.svg:
            draw_chart(setting, rows, arguments.svg)
    print(setting + "\n", *tables, sep="\n", end="")
    return 0


if __name__ == "__main__":
    sys.exit(main())
