"""Places where Paddle's own code reads what a kernel leaves."""

import numpy as np
import paddle
from paddle.base import core

from paddle_npu_plugin.testing import DeviceTest, Rand


class TestConventions(DeviceTest):
    def compare_gradients(self, function, *inputs, **options):
        def gradients(device):
            paddle.set_device(device)
            rng = np.random.default_rng(0)
            xs = [x.draw("float32", rng).tensor() for x in inputs]
            for x in xs:
                x.stop_gradient = False
            out = function(*xs)
            dout = Rand(out.shape).draw(out.dtype.name.lower(), rng).tensor()
            return [x.numpy() for x in paddle.grad(out, xs, dout, **options)]

        for want, got in zip(gradients("cpu"), gradients("npu"), strict=True):
            self.assertEqual(got.dtype, want.dtype)
            np.testing.assert_allclose(got, want, atol=1e-4)

    def test_a_real_factor_of_a_complex_product_gets_a_real_gradient(self):
        real, complex_ = Rand([3, 3]), Rand([3, 3], dtype="complex64")
        for product in (paddle.kron, paddle.matmul):
            with self.subTest(product.__name__):
                self.compare_gradients(product, real, complex_)
                self.compare_gradients(product, complex_, real)

    def test_composite_gradients_of_batch_norm(self):
        def eager(x):
            return paddle.nn.BatchNorm2D(3)(x)

        def static(x):
            return paddle.jit.to_static(paddle.nn.BatchNorm2D(3), full_graph=True, backend=None)(x)

        for switch in (core.set_prim_eager_enabled, core._set_prim_backward_enabled):
            switch(True)
            try:
                for function in (eager, static):
                    self.compare_gradients(function, Rand([4, 3, 2, 2]), create_graph=True)
            finally:
                switch(False)
