"""OpTest must fail where a kernel is wrong."""

import unittest

import numpy as np
import paddle

from paddle_npu_plugin.testing import OpTest, convert_float_to_uint16

X = np.linspace(-1, 1, 12, dtype="float32").reshape(3, 4)
NPU = paddle.CustomPlace("npu", 0)


def case(api=paddle.sin, x=X, out=None, **attributes):
    test = OpTest()
    test.op_type, test.python_api = "sin", api
    test.inputs, test.outputs = {"X": x}, {"Out": np.sin(X) if out is None else out}
    vars(test).update(attributes)
    return test


def on_npu():
    return paddle.get_device().startswith("npu")


class TestOpTest(unittest.TestCase):
    def test_accepts_a_right_kernel(self):
        for test in (
            case(),
            case(None),
            case(x=convert_float_to_uint16(X), out=convert_float_to_uint16(np.sin(X))),
        ):
            test.check_output_with_place(NPU)
            test.check_grad_with_place(NPU, ["X"], "Out")

    def test_rejects_other_outputs(self):
        with self.assertRaisesRegex(AssertionError, "against outputs"):
            case(out=np.cos(X)).check_output_with_place(NPU)

    def test_rejects_a_difference_from_the_cpu(self):
        with self.assertRaisesRegex(AssertionError, "against the CPU"):
            case(lambda x: paddle.sin(x + x if on_npu() else x)).check_output_with_place(NPU)

    def test_runs_the_static_executor(self):
        test = case(lambda x: paddle.sin(x if paddle.in_dynamic_mode() else x + x))
        test.check_output_with_place(NPU, check_static=False)
        with self.assertRaisesRegex(AssertionError, "static"):
            test.check_output_with_place(NPU)

    def test_rejects_a_gradient_that_the_cpu_gets_wrong_too(self):
        with self.assertRaisesRegex(AssertionError, "finite differences"):
            case(lambda x: x + paddle.sin(x.detach())).check_grad_with_place(NPU, ["X"], "Out")

    def test_rejects_other_user_defined_gradients(self):
        options = {"user_defined_grad_outputs": [np.ones_like(X)]}
        case().check_grad_with_place(NPU, ["X"], "Out", user_defined_grads=[np.cos(X)], **options)
        with self.assertRaisesRegex(AssertionError, "gradient of X"):
            case().check_grad_with_place(NPU, ["X"], "Out", user_defined_grads=[X], **options)

    def test_rejects_an_unexpected_fallback(self):
        square = np.diag([1, 2, 3]).astype("float32")
        test = case(paddle.linalg.eigvals, square, np.array([1, 2, 3], "complex64"))
        with self.assertRaisesRegex(AssertionError, "fell back"):
            test.check_output_with_place(NPU)
        test.allow_fallback = ["eigvals"]
        test.check_output_with_place(NPU)
