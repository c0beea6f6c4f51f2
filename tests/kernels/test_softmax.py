import numpy as np
import paddle
import paddle.nn.functional as F
from paddle.incubate import softmax_mask_fuse, softmax_mask_fuse_upper_triangle

from paddle_npu_plugin.testing import Array, Case, CaseTable, Rand, to_numpy

X, SCORES = Rand([3, 5, 40]), Rand([2, 3, 8, 8])
FLOATS = ["float32", "float64", "float16", "bfloat16"]


def causal_softmax(x):
    return F.softmax(x + paddle.full([8, 8], -np.inf, x.dtype).triu(1))


class TestSoftmax(CaseTable):
    cases = [
        *(
            Case(api.__name__, api, [x, axis], static=axis == 1)
            for api in (F.softmax, F.log_softmax)
            for x, axis in ((X, -1), (X, 1), (Rand([]), 0), (Rand([2, 0]), -1))
        ),
        Case("softmax", lambda x: F.softmax_(x + 1, 1), [X], static=False),
        Case("fused_softmax_mask", softmax_mask_fuse, [SCORES, Rand([2, 1, 8, 8])], order=0),
        Case(
            "fused_softmax_mask",
            lambda x, m: softmax_mask_fuse(x, m.detach()),
            [SCORES, Rand([2, 1, 8, 8])],
            static=False,
        ),
        Case(
            "fused_softmax_mask_upper_triangle",
            softmax_mask_fuse_upper_triangle,
            [SCORES],
            reference=causal_softmax,
        ),
    ]

    def test_gumbel_softmax_draws_each_class_with_its_probability(self):
        paddle.seed(0)
        chances = np.array([0.1, 0.2, 0.7])
        for dtype in FLOATS:
            logits = Array.of(np.log(np.tile(chances, (4000, 1)).T), dtype).tensor()
            with self.subTest(dtype), self.on_device_only():
                hard = to_numpy(F.gumbel_softmax(logits, hard=True, axis=0))
                soft = to_numpy(F.gumbel_softmax(logits, 0.01, axis=0))
                np.testing.assert_array_equal(np.sort(hard, 0).mean(1), [0, 0, 1])
                np.testing.assert_allclose([hard.mean(1), soft.mean(1)], [chances] * 2, atol=0.03)

    def test_gumbel_softmax_has_the_gradient_of_softmax(self):
        for dtype in FLOATS:
            x, dy = (Array.of(values, dtype).tensor() for values in ([0, 1, 2], [1, -2, 3]))
            x.stop_gradient = False
            with self.subTest(dtype), self.on_device_only():
                out = F.gumbel_softmax(x)
                y, dx, dy = map(to_numpy, (out, paddle.grad(out, x, dy)[0], dy))
                np.testing.assert_allclose(dx, y * (dy - dy @ y), rtol=1e-2, atol=1e-3)
