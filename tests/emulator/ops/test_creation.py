import torch

from tests.emulator.reference import Check, ReferenceTest


def making(api, function, *args, dtypes):
    """Checks of an operator whose only tensor is its result."""
    for dtype in dtypes:
        wide = torch.promote_types(dtype, torch.float32) if dtype.is_floating_point else dtype
        yield Check(api, lambda *x, wide=wide: function(*x, dtype=wide), *args, dtypes=[dtype])


FLOATS = [torch.float16, torch.bfloat16, torch.float32, torch.float64]


class TestCreation(ReferenceTest):
    checks = [
        *making("Arange", torch.arange, 0.5, 7.0, 0.75, dtypes=FLOATS),
        *making("Arange", torch.arange, 9, -4, -3, dtypes=[torch.int32, torch.int64]),
        *making("Linspace", torch.linspace, -1.5, 7.0, 9, dtypes=FLOATS),
        *making("Linspace", torch.linspace, 2, 7, 1, dtypes=[torch.int32]),
    ]
