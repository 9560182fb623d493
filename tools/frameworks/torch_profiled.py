"""Programs that events time badly. Prints the wall time, or with --kernels each kernel's time by PyTorch's profiler."""

import argparse
import json
import time
from collections import defaultdict

import torch
from torch.autograd import DeviceType
from torch.nn import functional
from torch.profiler import ProfilerActivity, profile


def solver() -> None:
    """A Gaussian process: a Cholesky factor, triangular solves and a posterior covariance."""
    points, queries = torch.randn(2, 8192, 16)
    for noise in (0.5, 1, 2):
        factor = torch.linalg.cholesky(torch.exp(-torch.cdist(points, points)) + noise * torch.eye(len(points)))
        between = torch.exp(-torch.cdist(points, queries))
        weights = torch.cholesky_solve(between, factor)
        torch.mm(between[:, :1024].T, weights)


def decode() -> None:
    """One token at a time in BF16, where the GPU waits for the host."""
    up, down = torch.randn(3072, 768).bfloat16() / 32, torch.randn(768, 3072).bfloat16() / 64
    vocabulary, token = torch.randn(50304, 768).bfloat16(), torch.randn(1, 768).bfloat16()
    for _ in range(500):
        for _ in range(2):
            token = functional.normalize(token + functional.linear(functional.linear(token, up).relu(), down))
        functional.linear(token, vocabulary)


def graph() -> None:
    """A graph replayed 1000 times, beside one eager product that is longer than any in it."""
    tokens, up, down = torch.randn(256, 768), torch.randn(3072, 768), torch.randn(256, 3072)

    def layers() -> torch.Tensor:
        return functional.linear(functional.linear(tokens, up).relu(), down)

    torch.mm(up, up.T)
    layers()
    captured = torch.cuda.CUDAGraph()
    with torch.cuda.graph(captured):
        layers()
    for _ in range(1000):
        captured.replay()


def bert(batch: int) -> None:
    """The linear layers of BERT-base, on sequences of 128 tokens."""
    for outputs, inputs in ((768, 768), (3072, 768), (768, 3072)):
        layer, tokens = torch.nn.Linear(inputs, outputs), torch.randn(batch * 128, inputs)
        for _ in range(48):
            layer(tokens)


PROGRAMS = {"solver": solver, "decode": decode, "graph": graph, "bert1": lambda: bert(1), "bert32": lambda: bert(32)}


def seconds_of(name: str) -> float:
    start = time.perf_counter()
    PROGRAMS[name]()
    torch.cuda.synchronize()
    return time.perf_counter() - start


def kernels_of(name: str) -> dict[str, list[float]]:
    with profile(activities=[ProfilerActivity.CUDA]) as profiler:
        seconds_of(name)
    times = defaultdict(list)
    for event in profiler.events():
        if event.device_type == DeviceType.CUDA:
            times[event.name].append(event.device_time)
    return times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", choices=PROGRAMS)
    parser.add_argument("--warm", action="store_true", help="run it once beforehand")
    parser.add_argument("--kernels", action="store_true")
    arguments = parser.parse_args()
    torch.manual_seed(0)
    torch.set_default_device("cuda")
    torch.set_grad_enabled(False)
    if arguments.warm:
        seconds_of(arguments.program)
    figures = kernels_of(arguments.program) if arguments.kernels else {"seconds": seconds_of(arguments.program)}
    print(json.dumps(figures))


if __name__ == "__main__":
    main()
