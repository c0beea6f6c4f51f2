import torch

from tests.emulator.reference import Check, ReferenceTest, T


class TestInverseError(ReferenceTest):
    checks = [
        Check("Erfinv", torch.erfinv, T(3000, low=-1.1, high=1.1)),
        Check("Erfinv", torch.erfinv, T(300, low=0.995, high=1), dtypes=[torch.float32]),
    ]
