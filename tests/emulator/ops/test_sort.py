import torch

from tests.emulator.reference import Check, ReferenceTest, T

SPECIAL = torch.tensor([0.0, torch.nan, -0.0, -torch.inf, 2, torch.inf, -torch.nan, -3]).repeat(9)


def sort(x, stable, dim, descending):
    return torch.sort(x, stable=stable, dim=dim, descending=descending)


def topk(x, k, dim, largest, _sorted):
    return [part.narrow(dim, 0, k) for part in sort(x, True, dim, largest)]


class TestSort(ReferenceTest):
    checks = [
        Check("Sort", sort, T(3, 9, 4), True, 1, False),
        Check("Sort", sort, T(2, 300, low=-99, high=99), True, -1, True),
        Check("Sort", sort, SPECIAL, True, 0, False, dtypes=[torch.float32]),
        Check("Topk", topk, T(200, 3, low=-99, high=99), 4, 0, True, True),
        Check("Topk", topk, T(3, 9), 4, -1, False, True),
    ]
