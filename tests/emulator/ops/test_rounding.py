import torch

from tests.emulator.reference import Check, ReferenceTest, T

X = T(3, 70, low=-9, high=9)
FLOATS = [torch.float32, torch.float16, torch.float64]


class TestRounding(ReferenceTest):
    checks = [
        Check("Floor", torch.floor, X),
        Check("Ceil", torch.ceil, X),
        Check("Trunc", torch.trunc, X),
        Check("Round", torch.round, X),
        Check("Round", torch.round, lambda dtype: [(torch.arange(-20, 20) / 2).to(dtype)]),
        *(
            Check("RoundDecimals", lambda x, n: x.round(decimals=n), X, n, dtypes=FLOATS)
            for n in (2, -1)
        ),
    ]
