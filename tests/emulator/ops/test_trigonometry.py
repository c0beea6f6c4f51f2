import torch

from tests.emulator.reference import Check, ReferenceTest, T


class TestTrigonometry(ReferenceTest):
    checks = [
        Check("Sin", torch.sin, T(3, 700)),
        Check("Cos", torch.cos, T(3, 700)),
    ]
