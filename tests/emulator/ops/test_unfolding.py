import torch

from tests.emulator.reference import Check, ReferenceTest, T

WINDOWS = [3, 2], [1, 2], [1, 2], [2, 1]


class TestUnfolding(ReferenceTest):
    checks = [
        Check("Im2col", torch.ops.aten.im2col, T(2, 3, 7, 6), *WINDOWS),
        Check("Im2colBackward", torch.ops.aten.col2im, T(2, 18, 32), [7, 6], *WINDOWS),
    ]
