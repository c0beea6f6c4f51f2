"""Numbers that float32 cannot hold, in operators that Atlas A2 would pass through it."""

import numpy as np
import paddle

from paddle_npu_plugin.testing import DeviceTest

LARGE = np.array([2**31 - 1, 2**24 + 1, -(2**30) - 3], "int32")


class TestWideNumbers(DeviceTest):
    def test_int32_division(self):
        x, y = paddle.to_tensor(LARGE), paddle.full([3], 7, "int32")
        with self.on_device_only():
            np.testing.assert_array_equal((x // y).numpy(), LARGE // 7)
            np.testing.assert_array_equal((x % y).numpy(), LARGE % 7)

    def test_an_int32_index_into_a_long_axis(self):
        x = paddle.zeros([2**24 + 2], "uint8")
        last = paddle.to_tensor([-1], "int32")
        with self.on_device_only():
            x = paddle._C_ops.put_along_axis(x, last, paddle.ones([1], "uint8"), 0, "assign", True)
        self.assertEqual(x[-3:].tolist(), [0, 0, 1])

    def test_searching_float64(self):
        edges = np.array([-np.inf, -1 - 1e-12, -1, 0, 5e-324, 1, 1 + 1e-12, np.inf])
        values = np.array([*edges, -0.0, 0.5])
        for side in ("left", "right"):
            with self.subTest(side), self.on_device_only():
                found = paddle.searchsorted(
                    paddle.to_tensor(edges), paddle.to_tensor(values), right=side == "right"
                )
                np.testing.assert_array_equal(found.numpy(), np.searchsorted(edges, values, side))
