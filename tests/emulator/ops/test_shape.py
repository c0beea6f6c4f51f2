import torch

from tests.emulator.reference import Check, ReferenceTest, T


class TestShape(ReferenceTest):
    checks = [
        Check("Cat", torch.cat, [T(2, 3, 4), T(0), T(2, 0, 4), T(2, 1, 4)], -2),
        Check("SplitWithSize", torch.split, T(2, 5, 3), [1, 0, 4], 1),
        *(Check("Tril", torch.tril, T(2, 4, 5), diagonal) for diagonal in (-9, -1, 2)),
        *(Check("Triu", torch.triu, T(2, 4, 5), diagonal) for diagonal in (-1, 2, 9)),
    ]
