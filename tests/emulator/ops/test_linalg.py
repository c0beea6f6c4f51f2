import torch

from tests.emulator.reference import Check, ReferenceTest, T, Unchecked

REALS = [torch.float32, torch.float64]


def positive(dtype, size=5):
    x = T(2, size, size).draw(torch.float64)
    return (x @ x.mT + size * torch.eye(size)).to(dtype)


def triangular(b, a, *options):
    return torch.triangular_solve(b, a, *options).solution, Unchecked(a)


def qr(x, mode):
    return list(torch.linalg.qr(x, ["reduced", "complete", "r"][mode]))


class TestLinalg(ReferenceTest):
    checks = [
        Check("Inverse", torch.linalg.inv, lambda dtype: [positive(dtype).flip(1)]),
        Check("Slogdet", torch.linalg.slogdet, T(3, 4, 4), dtypes=REALS),
        Check(
            "TriangularSolve",
            triangular,
            lambda dtype: [T(5, 3), positive(dtype), True, True, False],
            dtypes=REALS,
        ),
        Check("TriangularSolve", triangular, T(4, 3), T(4, 4), True, False, True, dtypes=REALS[:1]),
        *(Check("LinalgQr", qr, T(2, 5, 3), mode, dtypes=REALS) for mode in range(3)),
        Check(
            "LinalgCholesky",
            lambda x, upper: torch.linalg.cholesky(x, upper=upper),
            lambda dtype: [positive(dtype), True],
        ),
        # Several panels of rows, the last of them partial.
        Check("Inverse", torch.linalg.inv, lambda dtype: [positive(dtype, 41).flip(1)]),
        Check("Slogdet", torch.linalg.slogdet, T(2, 41, 41), dtypes=REALS[1:]),
        *(
            Check(
                "TriangularSolve",
                triangular,
                lambda dtype, upper=upper: [T(41, 19), positive(dtype, 41), upper, False, False],
                dtypes=REALS,
            )
            for upper in (False, True)
        ),
        Check(
            "LinalgCholesky",
            lambda x, upper: torch.linalg.cholesky(x, upper=upper),
            lambda dtype: [positive(dtype, 41), False],
        ),
    ]
