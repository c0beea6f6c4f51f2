import torch

from tests.emulator.reference import Check, ReferenceTest, T

aten = torch.ops.aten
X = T(3, 70, low=-6, high=6)


class TestActivation(ReferenceTest):
    checks = [
        Check("Sigmoid", torch.sigmoid, X),
        Check("SigmoidBackward", aten.sigmoid_backward, X, X),
    ]
