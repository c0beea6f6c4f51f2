import torch

from tests.emulator.reference import Check, ReferenceTest, T


class TestPadding(ReferenceTest):
    checks = [
        Check("ConstantPadNd", torch.constant_pad_nd, T(2, 4, 5), [1, 2, 0, 3], 1),
        Check("ConstantPadNd", torch.constant_pad_nd, T(2, 4, 5), [-1, 2, 3, -2, -1, 0], 0),
        Check("ConstantPadNd", torch.constant_pad_nd, T(2, 0), [1, 2], 1),
    ]
