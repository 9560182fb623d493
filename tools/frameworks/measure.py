#!/usr/bin/env python3
"""Runs the PyTorch, CuPy and JAX examples with and without the shim, and holds each figure against its target."""

import argparse
import ctypes
import importlib.util
import os
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import checks
import reports
import timings
import uses
from program import Finding

SKIPPED = 77
PARTS: dict[str, Callable[[Path, str], Iterator[Finding]]] = {
    "checks": checks.check,
    "uses": uses.check,
    "timings": partial(timings.measure, timings.ROWS),
    "solvers": partial(timings.measure, timings.SOLVER_ROWS),
    "fp64": partial(timings.measure, timings.FP64_ROWS),
    "reduced": partial(timings.measure, timings.REDUCED_ROWS),
    "reports": reports.check,
}
NEED_ONLY_PYTORCH = ("solvers", "fp64", "reduced", "reports")


def what_is_missing(part: str | None) -> list[str]:
    frameworks = ["torch"] if part in NEED_ONLY_PYTORCH else ["torch", "cupy", "jax"]
    missing = [name for name in frameworks if importlib.util.find_spec(name) is None]
    try:
        has_gpu = ctypes.CDLL("libcuda.so.1").cuInit(0) == 0
    except OSError:
        has_gpu = False
    return missing if has_gpu else ["a GPU", *missing]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shim", type=Path, help="the path of libgemmshim.so")
    parser.add_argument("--part", choices=PARTS, help="one part alone; the timings need an idle GPU with 70 GB free")
    parser.add_argument("--only", default="", metavar="TEXT", help="the programs whose command holds this text")
    arguments = parser.parse_args()
    if not arguments.shim.is_file():
        parser.error(f"there is no {arguments.shim}")
    if missing := what_is_missing(arguments.part):
        print(f"Nothing was run, for want of {', '.join(missing)}.")
        return 1 if "REQUIRE_GPU" in os.environ else SKIPPED

    start = time.monotonic()
    results = []
    for part in [arguments.part] if arguments.part else PARTS:
        for finding in PARTS[part](arguments.shim.resolve(), arguments.only):
            verdict = "ok" if finding.passed else "limit" if finding.known_limit else "FAILED"
            print(f"{time.monotonic() - start:3.0f} s {verdict:6} {finding.subject:44} {finding.figures}", flush=True)
            if finding.known_limit:
                print(f"    ({finding.known_limit})")
            results.append(verdict != "FAILED")
    if not results:
        parser.error(f"no program matches '{arguments.only}'")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
