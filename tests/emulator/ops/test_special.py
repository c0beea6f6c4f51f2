import torch

from tests.emulator.reference import Check, ReferenceTest, T


class TestSpecial(ReferenceTest):
    checks = [
        Check("Erf", torch.erf, T(5, 70, low=-4, high=4)),
        Check("Lgamma", torch.lgamma, T(5, 70, low=-5, high=30)),
        Check("Digamma", torch.digamma, T(5, 70, low=-5, high=30)),
    ]
