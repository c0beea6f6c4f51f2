import json
import subprocess
import sys
import tempfile
import unittest
from importlib.util import find_spec
from pathlib import Path


@unittest.skipUnless(find_spec("torch") and find_spec("matplotlib"), "needs the benchmark extra")
class TestBenchmark(unittest.TestCase):
    def test_times_each_back_end_and_draws_a_chart(self):
        match = "(gradients|static executor|Inference)/arithmetic/add"
        with tempfile.TemporaryDirectory() as folder:
            figures, chart = Path(folder, "figures.json"), Path(folder, "chart.svg")
            options = ["--match", match, "--rounds", "1", "--json", figures, "--chart", chart]
            subprocess.run(
                [sys.executable, "-m", "tools.benchmark", "families", *options],
                cwd=Path(__file__).parents[1],
                check=True,
                stdout=subprocess.DEVNULL,
            )
            rows = [group["arithmetic/add"] for group in json.loads(figures.read_text()).values()]
            self.assertIn("arithmetic", chart.read_text())
        # The gradients of a sum are copies of the seed, and no launch.
        self.assertEqual([row["launches"] for row in rows], [1, 1, 1])
        self.assertGreater(min(row[x] for row in rows for x in ("npu", "cpu", "torch")), 0)
