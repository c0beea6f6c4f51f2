"""Statistical checks, with bounds that a right sampler misses about once in 10**6."""

import math

import numpy as np
import paddle

from paddle_npu_plugin.testing import DeviceTest
from paddle_npu_plugin.testing.values import to_numpy

COUNT = 20_000
FLOATS = ("float32", "float64", "float16", "bfloat16")
normal_cdf = np.vectorize(lambda x: (1 + math.erf(x / math.sqrt(2))) / 2)


class DistributionTest(DeviceTest):
    def setUp(self):
        paddle.seed(2024)

    def samples(self, draw, dtypes=FLOATS):
        """The values of draw(dtype), which must stay on the device, for each dtype."""
        with self.on_device_only():
            return [to_numpy(draw(dtype)) for dtype in dtypes]

    def assert_follows(self, values, cdf):
        """Kolmogorov and Smirnov's test."""
        levels = cdf(np.sort(values, axis=None).astype("float64"))
        distance = np.abs(levels - np.linspace(0, 1, levels.size)).max()
        self.assertLess(distance, 2.7 / math.sqrt(levels.size))

    def assert_frequencies(self, values, probabilities):
        """Of the whole numbers 0, 1, ..., each within five standard deviations."""
        expected = np.array(probabilities)
        seen = np.array([np.mean(values == i) for i in range(expected.size)])
        self.assertAlmostEqual(seen.sum(), 1)
        bounds = 5 * np.sqrt(expected * (1 - expected) / values.size)
        self.assertTrue((np.abs(seen - expected) <= bounds).all(), seen)
