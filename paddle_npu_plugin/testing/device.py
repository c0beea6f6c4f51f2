"""The base of tests that run on npu."""

import unittest
from collections.abc import Collection, Iterator
from contextlib import contextmanager

import paddle

from paddle_npu_plugin.tracing import Trace, trace

# The (kernel, dtype) pairs that have run natively in a check that passed.
exercised: set[tuple[str, str]] = set()


class DeviceTest(unittest.TestCase):
    """Runs each test with npu as the current device."""

    def run(self, result: unittest.TestResult | None = None) -> unittest.TestResult | None:
        paddle.set_device("npu")
        return super().run(result)

    @contextmanager
    def on_device_only(self, allow: Collection[str] = ()) -> Iterator[Trace]:
        """Fails if the block falls back to the CPU, other than for the kernels in `allow`."""
        with trace() as seen:
            yield seen
        unexpected = sorted(set(seen.fallbacks).difference(allow))
        self.assertFalse(unexpected, "these kernels fell back to the CPU")
        exercised.update(seen.kernels)
