import torch

from tests.emulator.reference import Check, ReferenceTest, T


class TestCopy(ReferenceTest):
    checks = [
        Check("InplaceCopy", torch.Tensor.copy_, T(3, 5, 700), T(5, 1)),
        Check("InplaceCopy", torch.Tensor.copy_, T(3, 700), T(700, low=0, dtype=torch.float32)),
        Check("InplaceFillScalar", torch.Tensor.fill_, T(3, 700), 3),
        Check("Flip", torch.flip, T(3, 5, 7), [0, -1]),
    ]
