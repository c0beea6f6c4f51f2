"""The smallest member of each family; `paddle-npu validate all` runs every one."""

from tests.zoo.checks import ZooTest


class TestVision(ZooTest):
    def test_residual(self):
        self.assert_valid("resnet18")

    def test_depthwise(self):
        for name in ("mobilenet_v1", "mobilenet_v2", "mobilenet_v3_small", "shufflenet_v2_x0_25"):
            self.assert_valid(name)

    def test_concatenating(self):
        for name in ("squeezenet1_1", "densenet121"):
            self.assert_valid(name)
