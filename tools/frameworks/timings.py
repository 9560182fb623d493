"""Speed and accuracy at full size, with the log off. All programs get ready at once, and are then timed in turn."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from program import Finding, Program, ProgramError

ROUNDS = 3


@dataclass
class Row:
    command: str
    least_speed_up: float


ROWS = [
    Row("torch_matmul.py", 2.5),
    Row("torch_train.py", 2.0),
    Row("torch_train.py --graph", 2.0),
    Row("torch_solve.py", 1.35),
    Row("cupy_matmul.py", 2.5),
    Row("jax_matmul.py", 2.5),
]

SOLVER_ROWS = [
    Row("torch_linalg.py solve_triangular", 2.2),
    Row("torch_linalg.py inv", 1.4),
    Row("torch_linalg.py cholesky", 1.5),
    Row("torch_linalg.py complex_solve", 1.4),
]

FP64_ROWS = [
    Row("torch_linalg.py complex128_projection", 1.6),
    Row("torch_linalg.py complex128_solve", 1.1),
    Row("torch_linalg.py float64_matrix_exp", 1.1),
]

REDUCED_ROWS = [
    Row("torch_train.py --tf32", 1.15),
    Row("torch_train.py --bf16", 1.12),
    Row("torch_train.py --bf16 --graph", 1.12),
]


def as_good(command: str, figure: str, vendor: float, ours: float) -> bool:
    if figure == "loss":
        return abs(ours - vendor) <= (1e-3 if "--tf32" in command or "--bf16" in command else 1e-4) * abs(vendor)
    return ours <= (2 * vendor if figure == "residual" else max(1.25 * vendor, 0.5))


def compare_speed(row: Row, vendor: Program, ours: Program) -> Finding:
    rounds = [(vendor.time_a_burst(), ours.time_a_burst()) for _ in range(ROUNDS)]
    ratios = sorted(vendor_ms / our_ms for vendor_ms, our_ms in rounds)
    vendor_ms, our_ms = (median(times) for times in zip(*rounds, strict=True))
    passed = median(ratios) >= row.least_speed_up
    spread = f"{ratios[0]:.3f} to {ratios[-1]:.3f}; at least {row.least_speed_up}"
    return Finding(row.command, passed, f"{vendor_ms:.2f} -> {our_ms:.2f} ms, {median(ratios):.2f}x ({spread})")


def measure(rows: list[Row], shim: Path, only: str) -> Iterator[Finding]:
    with contextlib.ExitStack() as running:

        def start(row: Row, preload: Path | None) -> Program:
            return running.enter_context(Program(f"{row.command} --in-turn", preload))

        pairs = [(row, start(row, None), start(row, shim)) for row in rows if only in row.command]
        ready = []
        for row, vendor, ours in pairs:
            try:
                (figure, theirs), mine = vendor.read().popitem(), ours.read().popitem()[1]
                passed = as_good(row.command, figure, theirs, mine)
                yield Finding(row.command, passed, f"{figure} {theirs:.7g} -> {mine:.7g}")
                ready.append((row, vendor, ours))
            except ProgramError as error:
                yield Finding(row.command, False, str(error))
        for row, vendor, ours in ready:
            try:
                yield compare_speed(row, vendor, ours)
            except (ProgramError, BrokenPipeError) as error:
                yield Finding(row.command, False, str(error))
