#!/usr/bin/env python3
"""Checks the benchmark's speed-ups against a plain program, run once without the preload and once with it.

gemmshim_bench --json shapes.json
bench/cross_check.py shapes.json

The exit status is 1 if a group's geometric means differ by more than 5%, and 2 for bad input.
"""

import argparse
import os
import re
import subprocess
import sys
from pathlib import Path
from statistics import geometric_mean

from results import Row, exiting_on_bad_input, markdown, read_results

TOLERANCE = 0.05
PLAIN_SETTING = {"mode": "auto", "math_mode": "default", "beta": "0", "launch": "eager"}


def product_of(row: Row) -> str:
    """As example_sgemm_loop takes it."""
    if not re.fullmatch(r"[NT]{2} [\dx*]+", row.shape):
        raise ValueError(f"{row.shape} is not an SGEMM on normal data, which is all that the plain program makes")
    if "pad" not in row.figures:
        raise ValueError(f"the results do not hold the leading dimensions of {row.shape}; run the benchmark again")
    return row.shape[:2] + ",{m:.0f},{n:.0f},{k:.0f},{batch:.0f},{pad:.0f}".format(**row.figures)


def plain_speedups(rows: list[Row], build: Path, seconds: float) -> list[float]:
    shim = (build / "libgemmshim.so").resolve(strict=True)  # the loader would only warn
    # From the heaviest load to the lightest, so that the clock has little to settle to between products.
    order = sorted(range(len(rows)), key=lambda i: -rows[i].figures["flops"] / rows[i].figures["custom_us"])
    command = [str(shim.with_name("example_sgemm_loop")), str(seconds), *(product_of(rows[i]) for i in order)]

    def microseconds(preload: str) -> list[float]:
        environment = os.environ | {"LD_PRELOAD": preload}
        output = subprocess.run(command, env=environment, stdout=subprocess.PIPE, text=True).stdout.split()
        if len(output) != len(rows):
            raise ValueError(f"example_sgemm_loop timed {len(output)} of {len(rows)} products")
        return [float(word) for _, word in sorted(zip(order, output, strict=True))]

    return [vendor / ours for vendor, ours in zip(microseconds(""), microseconds(str(shim)), strict=True)]


def table(first_column: str, speedups: list[tuple[str, float, float]]) -> str:
    lines = [[name, f"{bench:.2f}", f"{plain:.2f}", f"{bench / plain - 1:+.1%}"] for name, bench, plain in speedups]
    return markdown([first_column, "benchmark", "plain program", "difference"], lines)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("results", nargs="+", type=Path, help="files written by gemmshim_bench --json")
    parser.add_argument(
        "--build",
        type=Path,
        default=Path(__file__).parents[1] / "build",
        help="the folder of example_sgemm_loop and libgemmshim.so",
    )
    parser.add_argument("--seconds", type=float, default=0.3, help="to warm up for, and to time, on each product")
    arguments = parser.parse_args()
    with exiting_on_bad_input(parser):
        setting, rows = read_results(arguments.results, PLAIN_SETTING)
        plain = plain_speedups(rows, arguments.build, arguments.seconds)

    shapes = [(row.shape, row.figures["speedup"], speedup) for row, speedup in zip(rows, plain, strict=True)]
    groups = []
    for group in dict.fromkeys(row.group for row in rows):
        members = [shape for row, shape in zip(rows, shapes, strict=True) if row.group == group]
        groups.append((group, geometric_mean(each[1] for each in members), geometric_mean(each[2] for each in members)))
    print(setting + "\n", table("shape", shapes), table("group", groups), sep="\n", end="")
    return int(any(abs(bench / plain - 1) > TOLERANCE for _, bench, plain in groups))


if __name__ == "__main__":
    sys.exit(main())
