"""What the plugin does on CANN 8.1, which lacks some of the APIs in the table."""

import json
import shutil
import tempfile
import unittest
from pathlib import Path

from tests.processes import EMULATOR, python
from tools.codegen import apis

ROWS = json.loads(apis.TABLE.read_text())
NEWER = sorted(name for name in apis.emulated() if "after_8_1" in ROWS[f"aclnn{name}"])

# Each line that it prints is a result, and the kernels that ran on the host for it.
KERNELS = """
    import json, paddle, paddle_npu_plugin

    def show(compute):
        with paddle_npu_plugin.trace() as seen:
            print(json.dumps([compute(), seen.fallbacks]))

    def hardswish():
        x = paddle.to_tensor([-4.0, 0.0, 1.5, 4.0], stop_gradient=False)
        return paddle.grad(paddle.nn.functional.hardswish(x).sum(), x)[0].tolist()

    def unscale(last):
        xs = [paddle.to_tensor([2.0, 4.0]), paddle.to_tensor([last])]
        found = paddle._C_ops.check_finite_and_unscale_(xs, paddle.to_tensor([2.0]))[1]
        return [*xs[0].tolist(), found.item()]

    bits, counts = paddle.to_tensor([-8, 5]), paddle.to_tensor([2, 1])
    show(hardswish)
    show(lambda: unscale(6.0))
    show(lambda: unscale(float("inf")))
    show(lambda: paddle.bitwise_left_shift(bits, counts).tolist())
    show(lambda: paddle.linalg.cholesky(paddle.to_tensor([[4.0, 2.0], [2.0, 10.0]])).tolist())
    show(lambda: paddle.bitwise_right_shift(bits, counts).tolist())
"""
STEPS = f"""
    import sys
    sys.path.append({str(apis.ROOT)!r})
    from tools.benchmark.launches import OFFICIAL, steady_step
    print([kernel for name in OFFICIAL for kernel in steady_step(name).fallbacks])
"""


class TestWithoutNewerApis(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        home = Path(tempfile.mkdtemp())
        cls.addClassCleanup(shutil.rmtree, home)
        library = shutil.copytree(EMULATOR / "lib64", home / "lib64") / "libopapi.so"
        code = library.read_bytes()
        for name in NEWER:
            for symbol in (f"aclnn{name}\0".encode(), f"aclnn{name}GetWorkspaceSize\0".encode()):
                assert symbol in code, symbol
                code = code.replace(symbol, symbol.replace(b"aclnn", b"xclnn"))
        library.write_bytes(code)
        cls.variables = {
            "PADDLE_NPU_BACKEND": "auto",
            "PADDLE_NPU_FALLBACK": "allow",
            "ASCEND_HOME_PATH": home,
        }

    def test_every_newer_api_is_tried_here(self):
        tried = """ForeachNonFiniteCheckAndUnscale HardswishBackwardV2 LeftShift LinalgCholesky
            RightShift"""
        self.assertEqual(NEWER, tried.split())

    def test_their_kernels_still_work(self):
        lines = python(KERNELS, **self.variables).stdout.splitlines()
        want = [
            [[0, 0.5, 1, 1], []],
            [[1, 2, False], []],
            [[1, 2, True], []],
            [[-32, 10], ["bitwise_left_shift"]],
            [[[2, 0], [1, 3]], ["cholesky"]],
            [[-2, 2], ["bitwise_right_shift"]],
        ]
        self.assertEqual(list(map(json.loads, lines)), want)

    def test_training_steps_stay_on_the_device(self):
        finished = python(STEPS, PADDLE_NPU_EMULATOR_MODE="dry", **self.variables)
        self.assertEqual(finished.stdout, "[]\n")
