"""Higher gradients of complex functions against finite differences, since the CPU's are wrong."""

from functools import partial

import numpy as np
import paddle
import paddle.nn.functional as F

from paddle_npu_plugin.testing import DeviceTest, call_kernel

STEP = 1e-5
# Each with the highest order for which Paddle calls a complex kernel.
FUNCTIONS = {
    "sin": (paddle.sin, 3),
    "cos": (paddle.cos, 3),
    "tanh": (paddle.tanh, 2),
    "sigmoid": (F.sigmoid, 3),
    "pow": (lambda z: paddle.pow(z, 3.5), 3),
    "square": (paddle.square, 2),
    "softplus": (lambda z: F.softplus(z, 1.25), 2),
}


def gradients(function, order, tensors):
    """Those of one order. `tensors` are z, then a seed for each result of each lower order."""
    heads, used = [function(tensors[0])], 1
    for step in range(order):
        leaves, seeds = tensors[:used], tensors[used : used + len(heads)]
        used += len(heads)
        heads = paddle.grad(heads, leaves, seeds, True, step + 1 < order)
    return heads


def evaluate(compute, values, dtype="complex128"):
    tensors = [paddle.to_tensor(x.astype(dtype), stop_gradient=False) for x in values]
    return np.array([result.numpy() for result in compute(tensors)])


def differences(compute, leaves, seeds):
    """The gradients of `compute`, as slopes of a real loss along both parts of each leaf."""

    def slope(change):
        rise = evaluate(compute, leaves + change) - evaluate(compute, leaves - change)
        return (rise * seeds.conj()).real.sum(0) / (2 * STEP)

    changes = STEP * np.eye(len(leaves))[:, :, None]
    return np.array([slope(change) + 1j * slope(1j * change) for change in changes])


class TestComplexGradients(DeviceTest):
    def check(self, order, higher, lower):
        real, imag = np.random.default_rng(0).uniform(0.3, 0.9, (2, order + max(order - 1, 1), 4))
        values = real + 1j * imag
        with self.on_device_only():
            want = differences(lower, *np.split(values, [order]))
            for dtype, tolerance in (("complex128", 1e-7), ("complex64", 1e-4)):
                got = evaluate(higher, values, dtype)
                np.testing.assert_allclose(got, want, rtol=tolerance, atol=tolerance)

    def test_every_order(self):
        for name, (function, highest) in FUNCTIONS.items():
            for order in range(1, highest + 1):
                with self.subTest(name, order=order):
                    self.check(
                        order, *(partial(gradients, function, n) for n in (order, order - 1))
                    )

    def test_kernels_that_paddle_composes_instead(self):
        def kernel(name, outputs):
            return lambda tensors: call_kernel(name, *tensors, outputs=outputs)

        self.check(2, kernel("log_double_grad", 2), kernel("log_grad", 1))
        self.check(3, kernel("tanh_triple_grad", 3), kernel("tanh_double_grad", 2))
