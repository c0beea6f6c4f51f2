import paddle
import paddle.nn.functional as F

from paddle_npu_plugin.testing import Case, CaseTable, DeviceTest, Rand

IMAGE, VOLUME = Rand([2, 3, 11, 8]), Rand([2, 2, 7, 8, 5])


class TestFractionalPooling(CaseTable):
    cases = [
        Case("fractional_max_pool2d", F.fractional_max_pool2d, [IMAGE, [4, 5], None, 0.3, True]),
        Case("fractional_max_pool2d", F.fractional_max_pool2d, [IMAGE, [4, 3], [3, 2], 0.8, True]),
        Case("fractional_max_pool3d", F.fractional_max_pool3d, [VOLUME, 3, None, 0.6, True]),
    ]


class TestRandomWindows(DeviceTest):
    def test_they_follow_the_seed(self):
        x = paddle.arange(900, dtype="float32").reshape([1, 1, 30, 30])

        def pooled(seed):
            paddle.seed(seed)
            return tuple(F.fractional_max_pool2d(x, 13).flatten().tolist())

        with self.on_device_only():
            self.assertEqual(pooled(1), pooled(1))
            self.assertGreater(len({pooled(seed) for seed in range(6)}), 1)
