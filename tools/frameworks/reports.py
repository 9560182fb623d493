"""The report's times against PyTorch's profiler, and compare's ratios against replay's. They need an idle GPU."""

import json
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from program import HERE, Finding, Json, ProgramError, environment_without_settings

# cuBLAS's kernels, by name. cuSOLVER's own have the same words after potrf or getrf.
CUBLAS_KERNEL = re.compile("(?!.*(potrf|getrf)).*(gemm|gemv|nvjet|trsm|trsv|syrk|splitKreduce|cublas)")
TOP_ROWS: dict[str, Json] = {
    "solver": {"side": "L", "m": 8192, "n": 8192},
    "decode": {"m": 50304, "calls": 500},
    "graph": {"m": 3072, "n": 256, "replays": 1000},
}


def output_of(*command: object) -> str:
    words = [str(word) for word in command]
    done = subprocess.run(words, env=environment_without_settings(), capture_output=True, text=True)
    if done.returncode != 0:
        raise ProgramError(f"{' '.join(words)} ended with status {done.returncode}:\n{done.stderr[-2000:]}")
    return done.stdout


def script(*arguments: str) -> list[object]:
    return [sys.executable, HERE / "torch_profiled.py", *arguments]


def report_of(gemmshim: Path, log: Path, how: str, program: str) -> Json:
    output_of(gemmshim, *how.split(), "--log", log, "--", *script(program))
    return dict(json.loads(output_of(gemmshim, "report", "--json", log)))


def against_profiler(gemmshim: Path, log: Path, program: str) -> Iterator[Finding]:
    kernels = json.loads(output_of(*script(program, "--kernels")))
    profiled = sum(sum(times) for name, times in kernels.items() if CUBLAS_KERNEL.match(name))
    report = report_of(gemmshim, log, "run --mode vendor", program)
    reported = report["gpu_us"] - report["first_calls_us"]
    figures = f"{reported / 1000:.2f} ms by {report['timed_by']}, and {profiled / 1000:.2f} by the profiler"
    yield Finding(f"{program}: time in cuBLAS", abs(reported / profiled - 1) <= 0.1, figures)
    top = {field: report["hot"][0].get(field) for field in TOP_ROWS[program]}
    yield Finding(f"{program}: top row", top == TOP_ROWS[program], str(top))


def against_replay(gemmshim: Path, log: Path, program: str) -> Iterator[Finding]:
    report = report_of(gemmshim, log, "compare", program)
    table = output_of(gemmshim, "tune", log, "-o", log.with_suffix(".toml"))
    for row in report["hot"]:
        shape = "{m}x{n}x{k}".format(**row)
        line = re.search(rf" {shape}\b.*? {row['custom_kernel']} +\S+ [mu]s +([\d.]+)", table, re.DOTALL)
        if line is None:
            raise ProgramError(f"tune has no line for {row['custom_kernel']} on {shape}:\n{table}")
        agree = abs(row["ratio"] / float(line[1]) - 1) <= 0.15
        yield Finding(f"{program}: {shape}", agree, f"{row['ratio']:.2f} by compare, and {line[1]} by tune")


CHECKS = dict.fromkeys(TOP_ROWS, against_profiler) | dict.fromkeys(("bert1", "bert32"), against_replay)


def check(shim: Path, only: str) -> Iterator[Finding]:
    for program in (name for name in CHECKS if only in f"torch_profiled.py {name}"):
        with tempfile.TemporaryDirectory() as folder:
            try:
                yield from CHECKS[program](shim.with_name("gemmshim"), Path(folder) / "calls.jsonl", program)
            except ProgramError as error:
                yield Finding(program, False, str(error))
