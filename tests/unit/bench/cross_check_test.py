import json
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

SCRIPT = Path(__file__).parents[3] / "bench" / "cross_check.py"

# A product takes M microseconds, and 1 with the preload.
PROGRAM = """#!/bin/sh
shift
for product; do
  echo "$product" >> "$0.products"
  case $LD_PRELOAD in */libgemmshim.so) echo 1 ;; *) echo "$product" | cut -d, -f2 ;; esac
done
"""


def row(group, m, speedup, suffix=""):
    figures = {"m": m, "n": 5, "k": 6, "batch": 7, "pad": 1, "speedup": speedup, "flops": m, "custom_us": 1}
    return {"name": f"{group}/TN {m}x5x6*7{suffix}/iterations:1", "label": "some_kernel", **figures}


class CrossCheck(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        self.program = self.folder / "example_sgemm_loop"
        self.program.write_text(PROGRAM)
        self.program.chmod(0o755)
        (self.folder / "libgemmshim.so").touch()

    def check(self, rows, **setting):
        context = {"gpu": "GPU", "cublas": "13", "driver": "13", "mode": "auto", "math_mode": "default", "beta": "0"}
        results = self.folder / "results.json"
        results.write_text(json.dumps({"context": context | setting, "benchmarks": rows}))
        command = [sys.executable, "-B", SCRIPT, results, "--build", self.folder]
        return subprocess.run(command, capture_output=True, text=True)

    def assert_refused(self, outcome, cause):
        self.assertEqual((outcome.returncode, outcome.stdout), (2, ""))
        self.assertIn(cause, outcome.stderr)

    def test_groups_are_judged_by_their_geometric_means(self):
        outcome = self.check([row("large", 2, 2.2), row("small", 3, 3), row("large", 8, 7.6)])
        self.assertEqual(outcome.returncode, 0)
        self.assertIn("| TN 2x5x6*7 | 2.20 | 2.00 | +10.0% |", outcome.stdout)
        self.assertIn("| large | 4.09 | 4.00 | +2.2% |", outcome.stdout)
        heaviest_first = ["TN,8,5,6,7,1", "TN,3,5,6,7,1", "TN,2,5,6,7,1"]
        self.assertEqual(self.program.with_suffix(".products").read_text().split()[:3], heaviest_first)

    def test_a_group_that_is_off_either_way_fails(self):
        for speedup in (4.3, 3.7):
            self.assertEqual(self.check([row("large", 4, speedup), row("small", 3, 3)]).returncode, 1)

    def test_results_of_other_work_than_the_program_does_are_refused(self):
        self.assert_refused(self.check([row("large", 4, 4, " f64")]), "not an SGEMM on normal data")
        self.assert_refused(self.check([row("large", 4, 4)], beta="1"), "beta 1")
        self.assert_refused(self.check([row("large", 4, 4)], mode="custom"), "mode custom")
        self.assert_refused(self.check([row("large", 4, 4)], launch="graph"), "launch graph")

    def test_a_program_that_fails_or_a_missing_shim_gives_no_figure(self):
        self.program.write_text("#!/bin/sh\nexit 2\n")
        self.assert_refused(self.check([row("large", 4, 4)]), "timed 0 of 1")
        (self.folder / "libgemmshim.so").unlink()
        self.assert_refused(self.check([row("large", 4, 4)]), "libgemmshim.so")


if __name__ == "__main__":
    unittest.main()
