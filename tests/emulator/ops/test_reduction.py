import torch

from tests.emulator.reference import DTYPE, Check, ReferenceTest, T

INEXACT = [torch.float32, torch.float16, torch.bfloat16, torch.float64, torch.complex64]
SPECIAL = torch.tensor([[1, torch.nan, 3, torch.nan], [-torch.inf] * 4, [2, 5, 5, 2]]).repeat(1, 80)


def total(x, dims, keep, dtype):
    return torch.sum(x, dims, keep, dtype=dtype)


def mean(x, dims, keep, dtype):
    return torch.mean(x, dims, keep, dtype=dtype)


def product(x, dim, keep, dtype):
    return torch.prod(x, dim, keep, dtype=dtype)


def vector_norm(x, order, dims, keep, dtype):
    return torch.linalg.vector_norm(x, order, dims, keep, dtype=dtype)


def truth(function):
    return lambda x, dims, keep: function(x.bool(), dims, keep)


class TestReduction(ReferenceTest):
    checks = [
        *(
            Check("ReduceSum", total, T(30, 5, 70), dims, False, DTYPE)
            for dims in ([], [0], [0, 2])
        ),
        Check("ReduceSum", total, T(2, 200_000), [-1], True, DTYPE, dtypes=[torch.float32]),
        Check("ReduceSum", total, T(4, 9), [1], False, torch.bool, dtypes=[torch.int32]),
        Check("Mean", mean, T(6, 5, 40), [0, -1], True, DTYPE, dtypes=INEXACT),
        Check("Mean", mean, T(0, 3), [0], False, DTYPE, dtypes=INEXACT[:1]),
        Check("ProdDim", product, T(20, 4, 3), 1, False, DTYPE),
        Check("Amax", torch.amax, T(6, 5, 40), [0, 2], False),
        Check("Amin", torch.amin, T(6, 5, 40), [1], True),
        Check(
            "LogSumExp", torch.logsumexp, T(6, 5, 40, high=200), [0, 2], False, dtypes=INEXACT[:3]
        ),
        Check("LogSumExp", torch.logsumexp, SPECIAL, [1], True, dtypes=INEXACT[:1]),
        *(
            Check("LinalgVectorNorm", vector_norm, T(5, 40), order, [1], False, DTYPE)
            for order in (0.0, 1.0, 2.0, 3.0, torch.inf, -torch.inf)
        ),
        Check("All", truth(torch.all), T(40, 2), [1], False),
        Check("Any", truth(torch.any), T(2, 40), [0], True),
        *(
            Check(api, function, x, dim, False, dtypes=dtypes)
            for api, function in (("ArgMax", torch.argmax), ("ArgMin", torch.argmin))
            for x, dtypes in ((T(7, 600), None), (SPECIAL, INEXACT[:1]))
            for dim in (0, -1)
        ),
        Check("Amax", torch.amax, SPECIAL, [1], False, dtypes=INEXACT[:1]),
    ]
