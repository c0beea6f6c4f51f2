import torch

from tests.emulator.reference import DTYPE, Check, ReferenceTest, T


def cumsum(x, dim, exclusive, reverse):
    if reverse:
        return cumsum(x.flip(dim), dim, exclusive, False).flip(dim)
    total = x.cumsum(dim, dtype=x.dtype)
    return total - x if exclusive else total


class TestScan(ReferenceTest):
    checks = [
        Check("CumsumV2", cumsum, T(3, 9), -1, True, True),
        Check("CumsumV2", cumsum, T(3, 600), 0, False, True),
        Check("Cumprod", lambda x, dim, dtype: x.cumprod(dim, dtype=dtype), T(3, 5, 4), 1, DTYPE),
        Check("Cummax", torch.cummax, T(3, 9, 4), 1),
        Check("Cummin", torch.cummin, T(3, 9), -1),
        Check(
            "Cummax",
            torch.cummax,
            torch.tensor([1, torch.nan, 3, torch.nan]),
            0,
            dtypes=[torch.float32],
        ),
    ]
