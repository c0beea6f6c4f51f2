import torch

from tests.emulator.reference import DTYPE, Check, ReferenceTest, T


def total(x, dims, keep, dtype):
    return torch.sum(x, dims, keep, dtype=dtype)


class TestReduction(ReferenceTest):
    checks = [
        *(
            Check("ReduceSum", total, T(30, 5, 70), dims, False, DTYPE)
            for dims in ([], [0], [0, 2])
        ),
        Check("ReduceSum", total, T(2, 200_000), [-1], True, DTYPE, dtypes=[torch.float32]),
    ]
