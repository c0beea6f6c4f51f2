import numpy as np
import paddle

from paddle_npu_plugin.testing import Case, CaseTable, OpTest, Rand


class TestTrigonometry(CaseTable):
    cases = [Case("sin", paddle.sin, [Rand([3, 40])])]


class TestSin(OpTest):
    allow_fallback = ["sin_grad"]

    def setUp(self):
        x = np.linspace(-3, 3, 24, dtype="float32").reshape(4, 6)
        self.op_type = "sin"
        self.python_api = paddle.sin
        self.inputs = {"X": x}
        self.outputs = {"Out": np.sin(x)}

    def test_output(self):
        self.check_output_with_place(paddle.CustomPlace("npu", 0))

    def test_gradient(self):
        self.check_grad_with_place(paddle.CustomPlace("npu", 0), ["X"], "Out")
