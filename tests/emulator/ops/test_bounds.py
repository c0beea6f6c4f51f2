import torch

from tests.emulator.reference import Check, ReferenceTest, T

X, ROW = T(3, 5, 70, low=-4, high=4), T(70)
NANS = torch.tensor([1, torch.nan, torch.nan]), torch.tensor([torch.nan, 2, torch.nan])


class TestBounds(ReferenceTest):
    checks = [
        Check("Abs", lambda x: x if x.dtype == torch.bool else x.abs(), X),
        Check("Sign", torch.sgn, X),
        Check("Maximum", torch.maximum, X, ROW),
        Check("Minimum", torch.minimum, X, ROW),
        Check("Maximum", torch.maximum, *NANS, dtypes=[torch.float32]),
        Check("Minimum", torch.minimum, *NANS, dtypes=[torch.float32]),
        Check("Clamp", torch.clamp, X, 1, 3),
        Check("ClampMin", torch.clamp_min, X, 1),
        Check("ClampMax", torch.clamp_max, X, 1),
    ]
