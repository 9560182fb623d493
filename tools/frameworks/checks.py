"""What the log says of each framework, held against a profiler. Nothing is timed, so everything runs at once."""

import json
import re
import socket
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, as_completed
from dataclasses import replace
from pathlib import Path

from program import Finding, Json, Program, ProgramError
from timings import as_good

TRAIN = "torch_train.py --layers 2 --steps 4"
TF32_TRAIN = f"{TRAIN} --tf32"
BF16_TRAIN = f"{TRAIN} --bf16"
PROJECTION = "torch_linalg.py complex128_projection"
SOLVE = "torch_solve.py -n 8192"
VOCABULARY = 50257
PRODUCT_KERNEL = re.compile("gemm|gemv|nvjet")
NOT_A_VENDOR_PRODUCT = re.compile("gemmshim|splitKreduce|reduce_1Block")


class Run:
    """A finished program: what each rank printed, and the calls in each rank's log."""

    def __init__(self, command: str, shim: Path | None, ranks: int = 1) -> None:
        self.command = command
        with (
            tempfile.TemporaryDirectory() as folder,
            Program(command, shim, Path(folder), torchrun(ranks) if ranks > 1 else "") as program,
        ):
            program.end_input()
            self.printed = [program.read() for _ in range(ranks)]
            program.finish()
            self.logs = {path.stem: read_calls(path) for path in sorted(Path(folder).iterdir())}
            self.others = [call for path in Path(folder).iterdir() for call in read_calls(path, "other_call")]
        self.calls = [call for log in self.logs.values() for call in log]


def torchrun(ranks: int) -> str:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    return f"-m torch.distributed.run --nproc-per-node {ranks} --master-addr 127.0.0.1 --master-port {port}"


def read_calls(path: Path, kind: str = "call") -> list[Json]:
    return [record for record in map(json.loads, path.read_text().splitlines()) if record["type"] == kind]


def tally(calls: list[Json]) -> str:
    counts = Counter(f"{call['fn']} {call.get('reason', 'pending')}" for call in calls)
    return ", ".join(f"{count} {kind}" for kind, count in counts.most_common()) or "no call was logged"


def mostly_routed(calls: list[Json]) -> bool:
    work = Counter[bool]()
    for call in calls:
        if call.get("a_type") == "f32":
            work[call.get("route") == "custom"] += call["m"] * call["n"] * call["k"] * call.get("batch", 1)
    return work[True] > work[False]


def unlogged_kernels(run: Run) -> Finding:
    """A call that slipped past the shim shows as one of cuBLAS's kernels with no record."""
    logged = Counter(call.get("kernel", "") for call in run.calls if call.get("route") == "vendor")
    seen = Counter[str]()
    for name, count in run.printed[0]["kernels"].items():
        if PRODUCT_KERNEL.search(name) and not NOT_A_VENDOR_PRODUCT.search(name):
            seen[max((short for short in logged if short and short in name), key=len, default=name)] += count
    missing = seen - logged
    names = "".join(f"\n    {count} {name[:150]}" for name, count in missing.items())
    profiled = sum(run.printed[0]["kernels"].values())
    figures = f"{profiled} kernels profiled, {seen.total()} cuBLAS products, {missing.total()} not logged{names}"
    return Finding("profiler", profiled > 0 and not missing, figures)


def same_figure(figure: str, vendor: Run, ours: Run) -> Finding:
    expected, values = vendor.printed[0][figure], [printed[figure] for printed in ours.printed]
    passed = all(as_good(ours.command, figure, expected, value) for value in values)
    return Finding("right", passed, f"{figure} {expected:.7g} -> {', '.join(f'{value:.7g}' for value in values)}")


def check_product(script: str, shim: Path) -> list[Finding]:
    run = Run(f"{script} --kernels", shim)
    error = run.printed[0]["error"]
    right = Finding("right", as_good(script, "error", 0, error), f"error {error:.3g}")
    return [right, Finding("routed", mostly_routed(run.calls), tally(run.calls)), unlogged_kernels(run)]


def check_eager(command: str, figure: str, shim: Path, vendor: Future[Run]) -> list[Finding]:
    run = Run(f"{command} --kernels", shim)
    routed = Finding("routed", mostly_routed(run.calls), tally(run.calls))
    profiler = unlogged_kernels(run)
    if command == SOLVE and not profiler.passed:
        profiler.known_limit = "products inside a forwarded cublasStrsm are out of reach"
    precisions = {call["precision"] for call in run.calls if "precision" in call}
    in_full = Finding("not lowered", not precisions & {"tf32", "tf32-fp16"}, ", ".join(sorted(precisions)))
    return [same_figure(figure, vendor.result(), run), routed, in_full, profiler]


def all_ran_in(precision: str, calls: list[Json]) -> bool:
    return {(call.get("route"), call.get("precision")) for call in calls} == {("custom", precision)}


def check_tf32(shim: Path, vendor: Future[Run]) -> list[Finding]:
    run = Run(f"{TF32_TRAIN} --kernels", shim)
    of_vocabulary = [call for call in run.calls if VOCABULARY in (call["m"], call["n"], call["k"])]
    routed = Finding("routed in TF32", all_ran_in("tf32-fp16", of_vocabulary), tally(run.calls))
    return [same_figure("loss", vendor.result(), run), routed, unlogged_kernels(run)]


def check_bf16(shim: Path, vendor: Future[Run]) -> list[Finding]:
    run = Run(f"{BF16_TRAIN} --kernels", shim)
    unaligned = [call for call in run.calls if VOCABULARY in (call["m"], call["n"], call["k"])]
    aligned = [call for call in run.calls if call not in unaligned]
    return [
        same_figure("loss", vendor.result(), run),
        Finding("unaligned calls routed", all_ran_in("bf16", unaligned), tally(unaligned)),
        Finding("aligned calls forwarded", {call.get("route") for call in aligned} == {"vendor"}, tally(aligned)),
        unlogged_kernels(run),
    ]


def check_projection(shim: Path, vendor: Future[Run]) -> list[Finding]:
    run = Run(f"{PROJECTION} --in-turn", shim)
    routed = Finding("routed", all_ran_in("fp64-residues", run.calls), tally(run.calls))
    return [same_figure("residual", vendor.result(), run), routed]


def check_graph(shim: Path, vendor: Future[Run]) -> list[Finding]:
    run = Run(f"{TRAIN} --graph --in-turn", shim)
    captured = [call for call in run.calls if call.get("captured")]
    passed = mostly_routed(captured) and not any("gpu_us" in call for call in captured)
    return [same_figure("loss", vendor.result(), run), Finding("captured", passed, tally(captured))]


def check_ranks(shim: Path, vendor: Future[Run]) -> list[Finding]:
    run = Run(f"{TRAIN} --in-turn", shim, ranks=2)
    passed = list(run.logs) == ["rank0", "rank1"] and all(map(mostly_routed, run.logs.values()))
    sizes = ", ".join(f"{name}: {len(calls)} calls" for name, calls in run.logs.items())
    return [same_figure("loss", vendor.result(), run), Finding("a log for each rank", passed, sizes)]


def check(shim: Path, only: str) -> Iterator[Finding]:
    with ThreadPoolExecutor(16) as pool:
        baselines: dict[str, Future[Run]] = {}

        def on_cublas(command: str) -> Future[Run]:
            if command not in baselines:
                baselines[command] = pool.submit(Run, f"{command} --in-turn", None)
            return baselines[command]

        starters: dict[str, Callable[[], Future[list[Finding]]]] = {
            "torchrun torch_train.py": lambda: pool.submit(check_ranks, shim, on_cublas(TRAIN)),
            "torch_train.py": lambda: pool.submit(check_eager, TRAIN, "loss", shim, on_cublas(TRAIN)),
            "torch_train.py --tf32": lambda: pool.submit(check_tf32, shim, on_cublas(TF32_TRAIN)),
            "torch_train.py --bf16": lambda: pool.submit(check_bf16, shim, on_cublas(BF16_TRAIN)),
            PROJECTION: lambda: pool.submit(check_projection, shim, on_cublas(PROJECTION)),
            "torch_train.py --graph": lambda: pool.submit(check_graph, shim, on_cublas(TRAIN)),
            "torch_solve.py": lambda: pool.submit(check_eager, SOLVE, "residual", shim, on_cublas(SOLVE)),
            "torch_matmul.py": lambda: pool.submit(check_product, "torch_matmul.py", shim),
            "cupy_matmul.py": lambda: pool.submit(check_product, "cupy_matmul.py", shim),
            "jax_matmul.py": lambda: pool.submit(check_product, "jax_matmul.py", shim),
        }
        names = {start(): name for name, start in starters.items() if only in name}
        for finished in as_completed(names):
            try:
                for finding in finished.result():
                    yield replace(finding, subject=f"{names[finished]}: {finding.subject}")
            except ProgramError as error:
                yield Finding(names[finished], False, str(error))
