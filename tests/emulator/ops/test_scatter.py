import torch

from tests.emulator.reference import Check, ReferenceTest, T, emulate

DISTINCT = torch.tensor([[3, 0], [1, 4], [0, 2]])
REPEATED = T(2, 6, 2, low=0, high=4, dtype=torch.int64)
SIGNED = T(2, 6, 2, low=-5, high=4, dtype=torch.int32)


def gather(x, dim, index):
    return x.gather(dim, index.long() % x.shape[dim])


def scatter(x, dim, index, source, reduce):
    options = [{}, {"reduce": "add"}, {"reduce": "multiply"}][reduce]
    return x.scatter(dim, index, source, **options)


class TestScatter(ReferenceTest):
    covers = ("Nonzero", "MaskedSelect")
    checks = [
        Check("Gather", gather, T(3, 5, 4), 1, SIGNED),
        Check("Scatter", scatter, T(5, 3), 0, DISTINCT, T(4, 4), 0),
        Check("Scatter", scatter, T(3, 5, 4), -2, REPEATED, T(2, 6, 2), 2),
        Check("ScatterAdd", torch.scatter_add, T(3, 5, 4), 1, REPEATED, T(2, 7, 2)),
    ]

    def test_nonzero_fills_the_first_rows(self):
        for dtype in (torch.bool, torch.int64, torch.float16):
            x = T(3, 4, 5).draw(torch.int32).to(dtype)
            [got] = emulate("Nonzero", [x], [torch.empty(60, 3, dtype=torch.int64)], strided=True)
            self.assertEqual(got[: x.count_nonzero()].tolist(), x.nonzero().tolist())

    def test_masked_select_fills_the_first_elements(self):
        for dtype in (torch.bool, torch.int64, torch.float16):
            x, mask = T(3, 1, 5).draw(dtype), T(4, 5).draw(torch.bool)
            [got] = emulate("MaskedSelect", [x, mask], [torch.empty(60, dtype=dtype)], strided=True)
            want = x.masked_select(mask)
            self.assertEqual(got[: len(want)].tolist(), want.tolist())
