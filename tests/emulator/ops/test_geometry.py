import torch

from tests.emulator.reference import Check, ReferenceTest, T


def cross(x, y, dim):
    return torch.linalg.cross(x, y, dim=dim)


class TestGeometry(ReferenceTest):
    checks = [
        Check("Atan2", torch.atan2, T(3, 5, 70), T(70)),
        Check("LinalgCross", cross, T(4, 3, 70), T(1, 3, 70), 1),
        Check("LinalgCross", cross, T(3), T(3), -1),
    ]
