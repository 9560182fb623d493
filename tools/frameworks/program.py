"""One of the framework examples, or a program in this folder, as a running process, with or without the shim."""

import json
import os
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
EXAMPLES = HERE.parent / "examples"

Json = dict[str, Any]


class ProgramError(Exception):
    pass


@dataclass
class Finding:
    subject: str
    passed: bool
    figures: str
    known_limit: str = ""  # why it cannot pass; it is then shown, but fails no run


def environment_without_settings() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if not name.startswith("GEMMSHIM_")}


class Program:
    """Starts at once. `command` is a script's name and its arguments; `log` is a folder for the shim's logs."""

    def __init__(self, command: str, shim: Path | None, log: Path | None = None, launcher: str = "") -> None:
        script, *arguments = command.split()
        folder = HERE if (HERE / script).exists() else EXAMPLES
        environment = environment_without_settings()
        # Many of these share one machine and one GPU.
        environment.update(LD_PRELOAD=str(shim or ""), OMP_NUM_THREADS="1", XLA_PYTHON_CLIENT_PREALLOCATE="false")
        if log:
            # XLA's own products take long to compile, and a profiler would show them beside cuBLAS's.
            environment["XLA_FLAGS"] = "--xla_gpu_enable_triton_gemm=false"
            environment["GEMMSHIM_LOG"] = str(log / ("rank%r.jsonl" if launcher else "calls.jsonl"))
        self.name = f"{command} {'under the shim' if shim else 'on cuBLAS'}"
        self._errors = tempfile.TemporaryFile("w+")  # noqa: SIM115 - closed in __exit__
        self._process = subprocess.Popen(
            [sys.executable, *launcher.split(), str(folder / script), *arguments],
            env=environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._errors,
            text=True,
        )

    def __enter__(self) -> "Program":
        return self

    def __exit__(self, *_: object) -> None:
        self._process.terminate()
        self._errors.close()

    def read(self) -> Json:
        assert self._process.stdout
        for line in self._process.stdout:
            if line.startswith("{"):
                return dict(json.loads(line))
        raise self._failure()

    def time_a_burst(self) -> float:
        assert self._process.stdin
        os.write(self._process.stdin.fileno(), b"\n")
        return float(self.read()["ms"])

    def end_input(self) -> None:
        assert self._process.stdin
        self._process.stdin.close()

    def finish(self) -> None:
        self.end_input()
        if self._process.wait() != 0:
            raise self._failure()

    def _failure(self) -> ProgramError:
        status = self._process.wait()
        self._errors.seek(0)
        return ProgramError(f"{self.name} ended with status {status}:\n{self._errors.read()[-2000:]}")
