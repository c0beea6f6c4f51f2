import numpy as np
import paddle
import paddle.nn.functional as F

from paddle_npu_plugin.testing import Case, CaseTable, OpTest, Rand

X, UNIT, ABOVE_ONE = Rand([3, 40]), Rand([3, 40], -0.9, 0.9), Rand([3, 40], 1.2, 4)


class TestTrigonometry(CaseTable):
    cases = [
        Case("sin", paddle.sin, [X], complex_order=1),
        Case("cos", paddle.cos, [X], complex_order=1),
        Case("tan", paddle.tan, [UNIT]),
        Case("asin", paddle.asin, [UNIT]),
        Case("acos", paddle.acos, [UNIT]),
        Case("atan", paddle.atan, [UNIT]),
        Case("sinh", paddle.sinh, [X]),
        Case("cosh", paddle.cosh, [X]),
        Case("tanh", paddle.tanh, [UNIT], complex_order=1),
        Case("asinh", paddle.asinh, [X]),
        Case("acosh", paddle.acosh, [ABOVE_ONE]),
        Case("atanh", paddle.atanh, [UNIT]),
        Case("stanh", paddle.stanh, [UNIT, 0.75, -1.5]),
        Case("tanh_shrink", F.tanhshrink, [X]),
    ]


class TestSin(OpTest):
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
