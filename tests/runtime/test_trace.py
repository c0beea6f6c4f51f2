import numpy as np
import paddle

from paddle_npu_plugin import trace
from paddle_npu_plugin.testing import DeviceTest


class TestTrace(DeviceTest):
    def test_counts_each_kind_of_event(self):
        with trace() as seen:
            x = paddle.to_tensor(np.ones(3, "float32"))
            self.assertEqual(seen.h2d_copies, 1)
            y = paddle.sin(x).clone()
            self.assertEqual((seen.launches, seen.d2d_copies), (["aclnnSin"], 1))
            waits = seen.syncs
            y.numpy()
        self.assertEqual((seen.d2h_copies, seen.fallbacks), (1, []))
        self.assertGreater(seen.syncs, waits)
        self.assertEqual(seen.device_operations, 4)

    def test_blocks_nest_and_end(self):
        x = paddle.ones([3])
        with trace() as outer:
            paddle.sin(x)
            with trace() as inner:
                x + x
        paddle.sin(x)
        self.assertEqual((outer.launches, inner.launches), (["aclnnSin", "aclnnAdd"], ["aclnnAdd"]))

    def test_take_moves_events_out(self):
        x = paddle.ones([3])
        with trace() as seen:
            paddle.sin(x)
            taken = seen.take()
            x + x
        self.assertEqual((taken.launches, seen.launches), (["aclnnSin"], ["aclnnAdd"]))
