from paddle_npu_plugin.examples import digits
from paddle_npu_plugin.testing import DeviceTest


class TestDigits(DeviceTest):
    def test_learns_on_the_device(self):
        with self.on_device_only():
            self.assertGreaterEqual(digits.train(report=lambda line: None), 0.95)
