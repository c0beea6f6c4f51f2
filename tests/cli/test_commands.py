import contextlib
import io
import json
import shutil
import tempfile
import textwrap
import unittest
from pathlib import Path

import numpy as np
import paddle

import paddle_npu_plugin
from paddle_npu_plugin.cli import main
from tests.processes import run

MODELS = """
    import numpy as np, paddle
    from paddle import nn

    class Faulty(nn.Layer):
        def forward(self, x):
            return x * (1.1 if paddle.get_device() != "cpu" else 1.0)

    class FaultyGradient(nn.Layer):
        def forward(self, x):
            return x.detach() * 0.5 + x * 0.5 if paddle.get_device() != "cpu" else x * 1.0

    class Noisy(nn.Linear):
        def forward(self, x):
            return super().forward(nn.functional.dropout(x, training=self.training))

    class Spectrum(nn.Layer):
        def forward(self, x):
            return paddle.linalg.eigvals(x).abs()

    def bare(middle=nn.Dropout):
        print("building")
        first = nn.Linear(4, 8, paddle.ParamAttr(name="a fixed name"))
        return nn.Sequential(first, nn.Sequential(nn.Tanh(), middle()), nn.Linear(8, 2))

    X = np.arange(16, dtype="float32").reshape(4, 4) / 16
    right = lambda: (bare(), [X])
    wrong = lambda: (bare(Faulty), X)
    wrong_gradient = lambda: (bare(FaultyGradient), X)
    noisy = lambda: (Noisy(4, 4), X)
    bridged = lambda: (Spectrum(), X)
    nothing = lambda: None
"""


class CommandTest(unittest.TestCase):
    def setUp(self):
        self.folder = Path(tempfile.mkdtemp(prefix="[red] $x$ "))
        self.addCleanup(shutil.rmtree, self.folder)
        self.models = self.write("models.py", MODELS)

    def write(self, name, text):
        (self.folder / name).write_text(textwrap.dedent(text))
        return self.folder / name

    def command(self, *args):
        out, errors = io.StringIO(), io.StringIO()
        with contextlib.redirect_stdout(out), contextlib.redirect_stderr(errors):
            try:
                status = main(list(map(str, args)))
            except SystemExit as stop:
                status = stop.code
        return status, out.getvalue(), errors.getvalue()

    def assert_one_line(self, message, *args):
        status, out, errors = self.command(*args)
        self.assertEqual((status, out), (2, ""))
        self.assertIn(message, errors.splitlines()[-1])
        self.assertNotIn("Traceback", errors)


class TestValidate(CommandTest):
    def validate(self, *args):
        status, out, _ = self.command("validate", "--json", *args)
        return status, json.loads(out)["models"][0]

    def test_table_and_plot(self):
        name, plot = f"{self.models}:right", self.folder / "loss.svg"
        status, out, errors = self.command("validate", "lenet", name, "--plot", plot)
        self.assertEqual(status, 0)
        self.assertIn("2 of 2 agree with the CPU", out)
        self.assertIn(name, out)
        self.assertIn("1/2 lenet: ok", errors)
        self.assertIn(name, plot.read_text())

    def test_json(self):
        status, report = self.validate(f"{self.models}:right", "--steps", 2, "--no-fallback")
        self.assertEqual((status, report["status"], report["fallbacks"]), (0, "ok", []))
        self.assertEqual(report["errors"].keys(), {"output", "gradient", "loss"})
        self.assertEqual((report["syncs"], report["note"]), (0, ""))
        self.assertGreater(min(report["launches"], report["peak_memory_bytes"]), 0)
        np.testing.assert_allclose(report["losses"]["npu"], report["losses"]["cpu"], 1e-4)
        self.assertLess(report["losses"]["npu"][1], report["losses"]["npu"][0])

    def test_names_the_first_different_layer(self):
        for factory, layer in (
            ("wrong", "1.1 (Faulty)"),
            ("wrong_gradient", "1.1 (FaultyGradient)"),
        ):
            status, report = self.validate(f"{self.models}:{factory}")
            self.assertEqual((status, report["status"]), (1, "differs"))
            self.assertEqual(report["first_different_layer"], layer)

    def test_a_random_model_runs_in_eval_mode(self):
        status, report = self.validate(f"{self.models}:noisy")
        self.assertEqual(status, 0)
        self.assertIn("eval mode", report["note"])

    def test_fallbacks_fail_on_request(self):
        for options, expected in (((), 0), (("--no-fallback",), 1)):
            status, report = self.validate(f"{self.models}:bridged", *options)
            self.assertEqual((status, report["status"]), (expected, "ok"))
            self.assertIn("eigvals", report["fallbacks"])

    def test_inputs_from_options(self):
        np.save(self.folder / "x.npy", np.ones((5, 4), "float32"))
        for spec in ("3x4", self.folder / "x.npy"):
            self.assertEqual(self.validate(f"{self.models}:bare", "--input", spec)[0], 0)
        status, report = self.validate(f"{self.models}:bare", "--input", "3x5")
        self.assertEqual((status, report["status"]), (1, "error"))

    def test_exported_model(self):
        paddle.set_device("cpu")
        layer = paddle.nn.Sequential(paddle.nn.Linear(4, 8), paddle.nn.Softmax())
        prefix = self.folder / "export/net.v1"
        paddle.jit.save(layer, str(prefix), [paddle.static.InputSpec([None, 4])])
        for name in (prefix, f"{prefix}.json", prefix.parent):
            status, report = self.validate(name, "--no-fallback")
            self.assertEqual(status, 0, report)
            self.assertGreater(report["launches"], 0)
        Path(f"{prefix}.json").write_text("{")
        self.assertEqual(self.validate(prefix)[1]["status"], "error")

    def test_wrong_names_get_one_line(self):
        self.write("lonely.json", "{}")
        for message, *args in (
            ("did you mean resnet18?", "resnet_18"),
            ("No module named 'absent'", "absent:make"),
            ("No such file", self.folder / "absent.py:make"),
            ("has no 'absent'", f"{self.models}:absent"),
            ("not a paddle.nn.Layer", f"{self.models}:nothing"),
            ("gives no inputs", f"{self.models}:bare"),
            ("holds 0 exported models", self.folder),
            ("lonely.pdiparams is missing", self.folder / "lonely.json"),
            ("expected a shape", "lenet", "--input", "three"),
            ("existing folder", "lenet", "--plot", self.folder / "absent/loss.png"),
        ):
            with self.subTest(message):
                self.assert_one_line(message, "validate", *args)


class TestRun(CommandTest):
    def test_reports_and_keeps_the_script_s_status(self):
        script = self.write(
            "script.py",
            """
            import sys, paddle, models
            x = paddle.sin(paddle.to_tensor(models.X))
            paddle.linalg.eigvals(x)
            print(__name__, sys.argv[1:])
            sys.exit(3)
            """,
        )
        finished = run("-m", "paddle_npu_plugin", "run", script, "--json", "a b")
        self.assertEqual(
            (finished.returncode, finished.stdout), (3, "__main__ ['--json', 'a b']\n")
        )
        self.assertRegex(finished.stderr, r"1 CPU fallbacks[\s\S]*eigvals +1[\s\S]*aclnnSin +1")

    def test_missing_script(self):
        self.assert_one_line("there is no script", "run", self.folder / "absent.py")


class TestOps(CommandTest):
    def test_json_is_the_registry(self):
        listed = json.loads(self.command("ops", "--json")[1])
        self.assertEqual(listed["sin"], paddle_npu_plugin.kernels()["sin"])
        self.assertEqual(
            (listed["sin"]["bfloat16"], listed["eigvals"]["float32"]), ("native", "host")
        )
        self.assertEqual(
            {x for routes in listed.values() for x in routes.values()}, {"native", "host"}
        )

    def test_pattern(self):
        status, out, _ = self.command("ops", "si[n]")
        self.assertEqual(status, 0)
        self.assertRegex(out, r"sin .*float32.*aclnnSin")
        self.assertIn("1 of 1 kernels are native", out)
        self.assert_one_line("no kernel matches", "ops", "absent")

    def test_a_kernel_lists_no_api_of_other_kernels(self):
        _, out, _ = self.command("ops", "all_gather")
        self.assertNotIn("aclnnMatmul", out)
        self.assertRegex(out, "all_gather .*float32")
