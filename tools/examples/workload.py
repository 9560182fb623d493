"""How the framework examples are timed and print their figures. Like them, it knows nothing of the shim."""

import argparse
import json
import sys
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

import numpy
from numpy.typing import NDArray

Matrix = NDArray[numpy.float32]


@dataclass
class Workload:
    step: Callable[[], object]
    wait: Callable[[], object]  # until the GPU has finished
    figures: dict[str, float]  # of the result, such as its error
    burst: int = 40  # steps timed together


def random_matrices(n: int) -> tuple[Matrix, Matrix]:
    a, b = numpy.random.default_rng(0).standard_normal((2, n, n), dtype=numpy.float32)
    return a, b


def product_error(a: Matrix, b: Matrix, product: Matrix) -> float:
    """The rms error of every 63rd row against FP64, in units of 2^-24 |a||b|."""
    rows, columns = a[::63].astype(numpy.float64), b.astype(numpy.float64)
    error = (product[::63] - rows @ columns) / (abs(rows) @ abs(columns)) * 2**24
    return float(numpy.sqrt(numpy.mean(error**2)))


def parser(description: str | None) -> argparse.ArgumentParser:
    options = argparse.ArgumentParser(description=description)
    options.add_argument("--in-turn", action="store_true", help="once ready, take a timing for each line of input")
    options.add_argument("--kernels", action="store_true", help="time nothing; count kernels with PyTorch's profiler")
    return options


def burst_ms(workload: Workload, steps: int) -> float:
    workload.wait()
    start = time.perf_counter()
    for _ in range(steps):
        workload.step()
    workload.wait()
    return 1000 * (time.perf_counter() - start) / steps


def step_ms(workload: Workload) -> float:
    burst_ms(workload, 1)  # clocks and caches recover from the wait
    return burst_ms(workload, workload.burst)


def sustained_step_ms(workload: Workload) -> float:
    """Large products lower the GPU's clock, so the first of two quarters of a second is not counted."""
    for _ in range(2):
        end = time.perf_counter() + 0.25
        times = [burst_ms(workload, workload.burst)]
        while time.perf_counter() < end:
            times.append(burst_ms(workload, workload.burst))
    return sum(times) / len(times)


def with_kernels(prepare: Callable[[], Workload]) -> dict[str, object]:
    from torch.autograd import DeviceType
    from torch.profiler import ProfilerActivity, profile

    with profile(activities=[ProfilerActivity.CUDA]) as profiler:
        workload = prepare()
        workload.wait()
    kernels = Counter(event.name for event in profiler.events() if event.device_type == DeviceType.CUDA)
    return {**workload.figures, "kernels": kernels}


def show(figures: object) -> None:
    sys.stdout.write(json.dumps(figures) + "\n")  # one write, as ranks share the output
    sys.stdout.flush()


def run(prepare: Callable[[], Workload], arguments: argparse.Namespace) -> None:
    if arguments.kernels:
        show(with_kernels(prepare))
        return
    workload = prepare()
    if not arguments.in_turn:
        show({**workload.figures, "ms": step_ms(workload)})
        return
    show(workload.figures)
    for _ in sys.stdin:
        show({"ms": sustained_step_ms(workload)})


def run_sized(prepare: Callable[[int], Workload], description: str | None, default_size: int) -> None:
    options = parser(description)
    options.add_argument("-n", type=int, default=default_size, help="the matrices' size (default: %(default)s)")
    arguments = options.parse_args()
    run(lambda: prepare(arguments.n), arguments)
