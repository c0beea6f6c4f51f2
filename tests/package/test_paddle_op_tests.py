"""The runner of Paddle's op tests, on a miniature checkout."""

import json
import tempfile
import textwrap
import unittest
from pathlib import Path

from paddle_npu_plugin.testing import skip_before_3_3
from tests.processes import run
from tools.codegen.apis import ROOT

HARNESS = """
    import unittest
    import numpy as np
    import paddle

    def get_numeric_gradient(place, scope, op, inputs):
        return np.array(place == paddle.CPUPlace())

    class OpTest(unittest.TestCase):
        inputs, dtype = {"X": np.ones(3)}, "float32"

        def check_output(self, check, **options):
            for place in self._get_places():
                self.check_output_with_place(place, check, **options)

        def check_output_with_place(self, place, check, check_auto_parallel=False):
            assert not check_auto_parallel
            with paddle.base.dygraph.guard(place):
                check(paddle.to_tensor(self.inputs["X"].astype(self.dtype)) * 2)
"""

CASES = """
    import os, time, unittest
    import op_test, paddle

    def on_npu(action):
        return lambda x: x.place.is_custom_place() and action()

    class TestOp(op_test.OpTest):
        def test_a_crash(self):
            self.check_output(on_npu(os.abort))

        def test_a_hang(self):
            self.check_output(on_npu(lambda: time.sleep(60)))

        def test_fails_everywhere(self):
            self.check_output(lambda x: 1 / 0)

        def test_falls_back(self):
            self.check_output(lambda x: paddle.linalg.eigvals(x.reshape([3, 1, 1])))

        def test_gradient_of_the_cpu(self):
            place = self._get_places()[0]
            self.assertTrue(op_test.get_numeric_gradient(place, None, None, self.inputs))
            self.check_output(paddle.exp, check_auto_parallel=True)

        def test_idle(self):
            pass

        def test_names_the_cpu(self):
            self.check_output_with_place(paddle.CPUPlace(), on_npu(self.fail))

        def test_starts_a_process(self):
            self.check_output(lambda x: getattr(os, "system")("true"))

        def test_wide(self):
            self.dtype = "float64"
            self.check_output(paddle.exp)

    class TestApi(unittest.TestCase):
        def test_is_no_op_test(self):
            self.fail()
"""


class TestPaddleOpTests(unittest.TestCase):
    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.checkout = Path(scratch.name)
        folder = self.checkout / "test/legacy_test"
        folder.mkdir(parents=True)
        files = {
            "op_test.py": HARNESS,
            "test_cases.py": CASES,
            "test_broken.py": "from op_test import OpTest, missing",
            "test_launcher.py": "import subprocess\nfrom op_test import OpTest",
            "test_launcher_user.py": "import test_launcher",
        }
        for name, text in files.items():
            (folder / name).write_text(textwrap.dedent(text))

    def tool(self, *options):
        arguments = (self.checkout, "--results", self.checkout / "results", *options)
        return run("-m", "tools.paddle_op_tests", *arguments, cwd=ROOT)

    def outcomes(self, *options):
        finished = self.tool("--timeout", 5, *options)
        self.assertEqual(finished.returncode, 0, finished.stderr)
        log = json.loads((self.checkout / "results/log.json").read_text())
        self.assertEqual(list(log["left_out"]), ["test_launcher.py", "test_launcher_user.py"])
        return finished.stdout, {x["case"].removeprefix("TestOp.test_"): x for x in log["cases"]}

    @skip_before_3_3("has no set_vlog_level, with which the tool sees fallbacks")
    def test_compares_the_devices_and_reruns_failures(self):
        report, cases = self.outcomes()
        statuses = {name: (x["cpu"]["status"], x["npu"]["status"]) for name, x in cases.items()}
        expected = {
            "(import)": ("crashed", "crashed"),
            "a_crash": ("passed", "crashed"),
            "a_hang": ("passed", "hung"),
            "fails_everywhere": ("failed", "failed"),
            "falls_back": ("passed", "passed"),
            "gradient_of_the_cpu": ("passed", "passed"),
            "idle": ("idle", "idle"),
            "names_the_cpu": ("passed", "failed"),
            "starts_a_process": ("failed", "failed"),
            "wide": ("passed", "passed"),
        }
        self.assertEqual(statuses, expected)
        self.assertEqual(cases["falls_back"]["npu"]["fallbacks"], ["eigvals"])
        self.assertIn("pass on the CPU: 3 of 6 (50.00%)", report)
        self.assertIn("float64 and complex: 1 of 5 (20.00%)", report)

        (saved,) = self.checkout.glob("results/test_cases-*/npu.json")
        earlier = json.loads(saved.read_text())
        earlier["TestOp.test_a_hang"]["status"] = "passed"
        earlier["TestOp.test_wide"]["status"] = "failed"
        saved.write_text(json.dumps(earlier))
        _, again = self.outcomes("--rerun", "failures")
        self.assertEqual([again[x]["npu"]["status"] for x in ("a_hang", "wide")], ["passed"] * 2)
        self.assertEqual([x["cpu"] for x in again.values()], [x["cpu"] for x in cases.values()])

    def test_a_pattern_that_matches_nothing_is_an_error(self):
        finished = self.tool("no_such_op")
        self.assertEqual(finished.returncode, 2)
        self.assertIn("no file of op tests matches", finished.stderr)
