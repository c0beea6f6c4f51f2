import math

import numpy as np
import paddle
import paddle.nn.functional as F

from tests.kernels.distributions import COUNT, FLOATS, DistributionTest, normal_cdf


def log_factorial(k):
    return np.vectorize(math.lgamma)(k + 1)


class TestCounts(DistributionTest):
    def assert_distribution(self, values, log_probabilities):
        """Of the whole numbers 0, 1, ..., by the largest gap between the distribution functions."""
        seen = np.bincount(values.astype("int64"), minlength=log_probabilities.size) / values.size
        gap = np.abs(np.cumsum(seen - np.exp(log_probabilities))).max()
        self.assertLess(gap, 2.7 / math.sqrt(values.size))

    def test_poisson(self):
        k = np.arange(200)
        for mean, dtypes in (0.25, FLOATS[:1]), (9.5, FLOATS), (10, FLOATS[:1]), (80, FLOATS[:2]):
            for values in self.samples(
                lambda dtype, mean=mean: paddle.poisson(paddle.full([COUNT], mean, dtype)), dtypes
            ):
                self.assert_distribution(values, k * math.log(mean) - mean - log_factorial(k))

    def test_a_large_mean_keeps_its_spread(self):
        (values,) = self.samples(lambda _: paddle.poisson(paddle.full([COUNT], 4e6)), FLOATS[:1])
        self.assert_follows(values, lambda x: normal_cdf((x - 4e6) / 2e3))

    def test_binomial(self):
        for n, p, dtypes in (6, 0.25, FLOATS), (20, 0.5, FLOATS[:2]), (900, 0.875, FLOATS[:1]):
            k = np.arange(n + 1)
            ways = log_factorial(n) - log_factorial(k) - log_factorial(n - k)
            for values in self.samples(
                lambda dtype, n=n, p=p: paddle._C_ops.binomial(
                    paddle.full([COUNT], n, dtype), paddle.full([COUNT], p, dtype)
                ),
                dtypes,
            ):
                self.assert_distribution(values, ways + k * math.log(p) + (n - k) * math.log(1 - p))

    def test_certain_counts(self):
        with self.on_device_only():
            for shape in [0, 3], [], [140_000]:
                np.testing.assert_array_equal(paddle.poisson(paddle.zeros(shape)), np.zeros(shape))
            counts = paddle.binomial(paddle.to_tensor([0, 50, 50]), paddle.to_tensor([0.5, 0, 1]))
        self.assertEqual((counts.dtype, counts.tolist()), (paddle.int64, [0, 0, 50]))


class TestClassSampling(DistributionTest):
    def test_the_labels_classes_come_first_and_others_fill_up(self):
        for dtype in "int32", "int64":
            label, others = paddle.to_tensor([7, 2, 7, 4], dtype), set()
            for _ in range(40):
                with self.on_device_only():
                    remapped, classes = F.class_center_sample(label, 9, 6)
                self.assertEqual(
                    (remapped.tolist(), classes.tolist()[:3]), ([2, 0, 2, 1], [2, 4, 7])
                )
                self.assertEqual((classes.dtype, len(set(classes.tolist()))), (label.dtype, 6))
                others.update(classes.tolist()[3:])
            self.assertEqual(others, {0, 1, 3, 5, 6, 8})
            self.assertEqual(F.class_center_sample(label, 9, 2)[1].tolist(), [2, 4, 7])
