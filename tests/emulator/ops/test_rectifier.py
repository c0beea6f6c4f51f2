import torch

from tests.emulator.reference import Check, ReferenceTest, T

aten = torch.ops.aten
X = T(3, 70, low=-6, high=6)


class TestRectifier(ReferenceTest):
    checks = [
        Check("Relu", torch.relu, X),
        Check("ThresholdBackward", aten.threshold_backward, X, X, 1),
    ]
