import torch

from tests.emulator.reference import Check, ReferenceTest, T

X, UP, DOWN = T(3, 5, 70, low=-30, high=30), T(70, low=1, high=7), T(5, 1, low=-7, high=-1)
SPREAD = torch.tensor([0, 1e-10, 0.1, 1, -7, 3e7, 1e12, torch.inf, torch.nan])
SIGNED = [torch.float32, torch.float16, torch.bfloat16, torch.float64, torch.int64]
NUMBERS = [*SIGNED, torch.int8, torch.int16, torch.uint8]


class TestDivision(ReferenceTest):
    checks = [
        Check("FloorDivide", torch.floor_divide, X, UP, dtypes=NUMBERS),
        Check("FloorDivide", torch.floor_divide, X, DOWN, dtypes=SIGNED),
        Check("FloorDivides", torch.floor_divide, X, 4, dtypes=NUMBERS),
        Check("FmodTensor", torch.fmod, X, UP),
        Check("RemainderTensorTensor", torch.remainder, X, UP, dtypes=SIGNED),
        Check("RemainderTensorTensor", torch.remainder, X, DOWN, dtypes=SIGNED),
        Check("FmodTensor", torch.fmod, SPREAD, SPREAD[1:, None], dtypes=[torch.float32]),
        Check("RemainderTensorScalar", torch.remainder, X, -4),
    ]
