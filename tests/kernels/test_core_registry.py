"""Core kernels, and dtypes of them, that no Paddle API reaches."""

import numpy as np

import paddle_npu_plugin
from paddle_npu_plugin.testing import Array, DeviceTest, Rand, call_kernel
from paddle_npu_plugin.testing.execution import fetch, on_device, substitute
from paddle_npu_plugin.testing.values import assert_close

X = Rand([3, 8], -4, 4)
ROUNDINGS = ("floor", "ceil", "trunc", "rint", "round")


class TestThroughTheRegistry(DeviceTest):
    def compare(self, kernel, *args, outputs=1, only=""):
        dtypes = [x for x in paddle_npu_plugin.kernels()[kernel] if only in x]
        self.assertTrue(dtypes)
        for dtype in dtypes:
            rng = np.random.default_rng(0)
            drawn = substitute(args, Rand, lambda x, d=dtype, r=rng: x.draw(d, r))
            with self.subTest(kernel=kernel, dtype=dtype):
                with on_device("cpu"):
                    widened = substitute(drawn, Array, lambda x: x.widened().tensor())
                    want = call_kernel(kernel, *widened, outputs=outputs)
                with self.on_device_only():
                    tensors = substitute(drawn, Array, Array.tensor)
                    got = call_kernel(kernel, *tensors, outputs=outputs)
                    assert_close(list(map(fetch, got)), list(map(fetch, want)))

    def test_negative(self):
        self.compare("negative", X)

    def test_soft_relu(self):
        self.compare("soft_relu", X, 2.0)
        self.compare("soft_relu_grad", X, Rand([3, 8], 0, 4), X, 2.0)

    def test_integer_gradients(self):
        for kernel in ROUNDINGS:
            self.compare(f"{kernel}_grad", X, only="int")
        self.compare("exp_grad", X, X, only="int")
        self.compare("square_grad", X, X, only="int")
        self.compare("pow_grad", X, X, 3, only="int")
        self.compare("pad_grad", X, [1, 0, 2, 1], 0, outputs=[[2, 5]], only="int")

    def test_higher_integer_gradients(self):
        for kernel, *attributes in (["sin"], ["cos"], ["pow", 4]):
            self.compare(f"{kernel}_double_grad", X, X, X, *attributes, outputs=2, only="int")
            self.compare(f"{kernel}_triple_grad", *[X] * 5, *attributes, outputs=3, only="int")
        self.compare("square_double_grad", X, X, X, outputs=2, only="int")

    def test_higher_gradients_that_paddle_composes_instead(self):
        self.compare("log_double_grad", Rand([3, 8], 1, 4), X, X, outputs=2, only="float")
        self.compare("tanh_triple_grad", *[X] * 5, outputs=3, only="float")

    def test_absent_inputs_of_triple_gradients(self):
        for args in ((X, None, X, X, X), (X, X, X, X, None), (X, None, X, X, None)):
            self.compare("sin_triple_grad", *args, outputs=3, only="float32")
        for args in ((X, X, X, None, X), (X, X, X, X, None)):
            self.compare("tanh_triple_grad", *args, outputs=3, only="float32")

    def test_wrong_calls_raise(self):
        x = Array.of([1], "float32").tensor()
        with self.assertRaisesRegex(RuntimeError, "no kernel"):
            call_kernel("positive", x)
        with self.assertRaisesRegex(RuntimeError, "takes 2 arguments"):
            call_kernel("negative", x, x)
