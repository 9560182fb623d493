import importlib.util
import json
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from xml.etree import ElementTree

CHART = Path(__file__).parents[3] / "bench" / "chart.py"


def square(n, speedup, kind=""):
    figures = {"m": n, "flops": 2 * n**3, "custom_us": 10, "vendor_us": 10 * speedup, "floor_us": 5}
    ratios = {"speedup": speedup, "speedup_low": speedup - 0.5, "speedup_high": speedup + 0.5}
    name = f"squares/NN {n}x{n}x{n}{kind}/iterations:1/manual_time"
    return {"name": name, "label": "some_kernel", **figures, **ratios}


class Chart(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def chart(self, benchmarks, *options):
        context = {"gpu": "Some GPU", "cublas": "13.1.0", "driver": "13.0", "mode": "auto"}
        results = self.folder / "results.json"
        results.write_text(json.dumps({"context": context, "benchmarks": benchmarks}))
        return subprocess.run([sys.executable, CHART, results, *options], capture_output=True, text=True)

    def test_tables_hold_geometric_means_and_each_shape(self):
        text = self.chart([square(64, 2), square(128, 8)]).stdout
        self.assertIn("| squares | 2 | 4.00 | 2.00 | 8.00 | 50% |", text)
        self.assertIn("| NN 64x64x64 | 20.0 | 10.0 | 2.00 (1.50 to 2.50) | 50% | some_kernel |", text)

    def test_chart_names_its_three_curves_and_the_gpu(self):
        self.chart([square(64, 2), square(128, 8)], "--svg", self.folder / "speed.svg").check_returncode()
        text = "".join(ElementTree.parse(self.folder / "speed.svg").getroot().itertext())
        for label in ("gemmshim", "cuBLAS", "the floor", "Some GPU"):
            self.assertIn(label, text)

    def test_chart_shows_the_speedup_of_each_kind_that_was_measured(self):
        rows = [square(64, 2), square(128, 8), square(64, 1, " c64"), square(128, 2, " c64")]
        self.chart(rows, "--svg", self.folder / "speed.svg").check_returncode()
        text = "".join(ElementTree.parse(self.folder / "speed.svg").getroot().itertext())
        self.assertIn("ZGEMM", text)
        self.assertNotIn("DGEMM", text)

    def test_graph_replays_are_labelled_and_never_mixed_with_eager_calls(self):
        self.assertNotIn("in CUDA graphs", self.chart([square(64, 2)]).stdout)
        report = json.loads((self.folder / "results.json").read_text())
        report["context"]["launch"] = "graph"
        graphs = self.folder / "graphs.json"
        graphs.write_text(json.dumps(report))
        self.assertIn("in CUDA graphs", subprocess.check_output([sys.executable, CHART, graphs], text=True))
        mixed = self.chart([square(64, 2)], graphs)
        self.assertEqual((mixed.returncode, mixed.stdout), (2, ""))
        self.assertIn("different settings", mixed.stderr)

    def test_a_wrong_result_is_never_published(self):
        outcome = self.chart([{**square(64, 2), "error_occurred": True, "error_message": "rule 1"}])
        self.assertEqual((outcome.returncode, outcome.stdout), (2, ""))
        self.assertIn("rule 1", outcome.stderr)


if __name__ == "__main__":
    if importlib.util.find_spec("matplotlib") is None:
        print("SKIPPED: matplotlib is not installed")
        sys.exit(77)
    unittest.main()
