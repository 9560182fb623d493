"""Reads the JSON of gemmshim_bench, for the scripts beside this file."""

import argparse
import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Row:
    group: str
    shape: str
    kernel: str
    figures: dict[str, Any]

    def is_square_of(self, kind: str) -> bool:
        size = self.figures.get("m", 0)
        return self.shape == f"NN {size:.0f}x{size:.0f}x{size:.0f} {kind}".strip()

    @property
    def floor_share(self) -> float | None:
        return self.figures["floor_us"] / self.figures["custom_us"] if "floor_us" in self.figures else None


def read_file(path: Path, wanted: dict[str, str]) -> tuple[str, list[Row]]:
    report = json.loads(path.read_text())
    context = {"launch": "eager"} | report["context"]  # files that do not say are from eager calls
    for name, value in wanted.items():
        if context[name] != value:
            raise ValueError(f"{path} was measured with {name} {context[name]}, and this needs {value}")
    rows = []
    for entry in report["benchmarks"]:
        group, shape = entry["name"].split("/")[:2]
        if entry.get("error_occurred"):
            raise ValueError(f"{path}: {shape} failed: {entry['error_message']}")
        if entry["label"] != "left out":
            rows.append(Row(group, shape, entry["label"], entry))
    setting = "{gpu}, cuBLAS {cublas}, CUDA driver {driver}, mode {mode}".format(**context)
    return setting + (", in CUDA graphs" if context["launch"] == "graph" else ""), rows


def read_results(paths: list[Path], wanted: dict[str, str] | None = None) -> tuple[str, list[Row]]:
    """Returns what the results were measured on, and their rows. Each file's context must hold what is `wanted`."""
    files = [read_file(path, wanted or {}) for path in paths]
    settings = {setting for setting, _ in files}
    if len(settings) > 1:
        raise ValueError("the files were measured on different settings: " + "; ".join(sorted(settings)))
    return settings.pop(), [row for _, rows in files for row in rows]


@contextmanager
def exiting_on_bad_input(parser: argparse.ArgumentParser) -> Iterator[None]:
    try:
        yield
    except (KeyError, TypeError, json.JSONDecodeError) as error:
        parser.exit(2, f"{parser.prog}: this is not the JSON of gemmshim_bench: {error}\n")
    except (OSError, ValueError, ImportError) as error:
        parser.exit(2, f"{parser.prog}: {error}\n")


def markdown(heading: list[str], lines: list[list[str]]) -> str:
    return "".join("| " + " | ".join(cells) + " |\n" for cells in [heading, ["---"] * len(heading), *lines])
