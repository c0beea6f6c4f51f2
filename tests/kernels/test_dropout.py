import numpy as np
import paddle
import paddle.nn.functional as F
from paddle import _C_ops

from paddle_npu_plugin.testing import Case, CaseTable, Rand
from paddle_npu_plugin.testing.values import to_numpy
from tests.kernels.distributions import COUNT, DistributionTest

MODES = {"upscale_in_train": 4, "downgrade_in_infer": 1}


def dropout(x, p, is_test, mode, seed=0):
    return _C_ops.dropout(x, None, p, is_test, mode, seed, seed != 0)


def first(result):
    return result[0] if isinstance(result, tuple | list) else result


class TestCertainDropout(CaseTable):
    cases = [
        Case("dropout", lambda *args: first(dropout(*args)), [Rand(shape), p, is_test, mode])
        for shape, p, is_test in (([3, 4], 0.25, True), ([], 0.0, False), ([5], 1.0, False))
        for mode in MODES
    ]


class TestDropout(DistributionTest):
    def check(self, drop, shape, scale):
        def draw(dtype):
            x = paddle.ones(shape, dtype)
            x.stop_gradient = False
            y = first(drop(x))
            np.testing.assert_array_equal(to_numpy(paddle.grad(y, x)[0]), to_numpy(y))
            return y

        for values in self.samples(draw):
            self.assert_frequencies(values / scale, [0.75, 0.25])

    def test_modes(self):
        for mode, scale in MODES.items():
            self.check(lambda x, mode=mode: dropout(x, 0.75, False, mode), [COUNT], scale)

    def test_a_mask_along_one_axis(self):
        values = F.dropout(paddle.ones([COUNT, 2]), 0.75, axis=0).numpy()
        self.assert_frequencies(values[:, 0] / 4, [0.75, 0.25])
        np.testing.assert_array_equal(values[:, 0], values[:, 1])

    def test_fixed_seed(self):
        x = paddle.ones([99])
        a, b, c = (first(dropout(x, 0.5, False, "upscale_in_train", s)).tolist() for s in (3, 3, 4))
        self.assertTrue(a == b != c)

    def test_cost(self):
        x = paddle.ones([4, 8])
        with self.on_device_only() as seen:
            F.dropout(x, 0.1)
        self.assertEqual((len(seen.launches), seen.syncs, seen.h2d_copies), (3, 0, 0))
