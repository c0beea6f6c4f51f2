import torch

from tests.emulator.reference import Check, ReferenceTest, T

UNSORTED = torch.tensor([3.0, -1, 0, 2, 0])
SPECIAL = torch.tensor([0.0, torch.nan, -0.0, -torch.inf, 2, torch.inf, -torch.nan, -3]).repeat(9)


def sort(x, stable, dim, descending):
    return torch.sort(x, stable=stable, dim=dim, descending=descending)


def topk(x, k, dim, largest, _sorted):
    return [part.narrow(dim, 0, k) for part in sort(x, True, dim, largest)]


def search(sequence, values, int32, right, sorter):
    return torch.searchsorted(sequence, values, out_int32=int32, right=right, sorter=sorter)


class TestSort(ReferenceTest):
    checks = [
        Check("Sort", sort, T(3, 9, 4), True, 1, False),
        Check("Sort", sort, T(2, 300, low=-99, high=99), True, -1, True),
        Check("Sort", sort, SPECIAL, True, 0, False, dtypes=[torch.float32]),
        Check("Topk", topk, T(200, 3, low=-99, high=99), 4, 0, True, True),
        Check("Topk", topk, T(3, 9), 4, -1, False, True),
        Check(
            "SearchSorted",
            search,
            lambda dtype: [T(3, 9).draw(dtype).sort().values, T(3, 7), False, True, None],
        ),
        Check(
            "SearchSorted",
            search,
            UNSORTED,
            T(2, 9, high=4),
            True,
            False,
            UNSORTED.argsort(),
            dtypes=[torch.float32],
        ),
        Check("Bincount", torch.bincount, T(40, low=0, high=5), None, 8),
        Check("Bincount", torch.bincount, T(40, low=0, high=5), T(40, dtype=torch.float32), 0),
    ]
