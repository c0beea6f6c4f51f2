import torch

from tests.emulator.reference import Check, ReferenceTest, T

X, ROW, MASK = T(3, 5, 70), T(70), T(5, 70, dtype=torch.bool)
FLOATS = [torch.float32, torch.float16, torch.bfloat16, torch.float64]
RELATIONS = ("Eq", "Ne", "Lt", "Le", "Gt", "Ge")


def special(dtype):
    return [torch.tensor([0, -1.5, torch.inf, -torch.inf, torch.nan] * 9).to(dtype)]


class TestComparison(ReferenceTest):
    checks = [
        *(Check(f"{name}Tensor", getattr(torch, name.lower()), X, ROW) for name in RELATIONS),
        *(Check(f"{name}Scalar", getattr(torch, name.lower()), X, 1) for name in RELATIONS),
        Check("GtScalar", lambda x, y: x.double() > y, torch.tensor([100.3]), 100.3),
        Check("LogicalAnd", torch.logical_and, X, ROW),
        Check("LogicalAnd", torch.logical_and, MASK, MASK, dtypes=[torch.bool]),
        Check("LogicalOr", torch.logical_or, X, ROW),
        Check("LogicalNot", torch.logical_not, X),
        Check("SWhere", torch.where, MASK, X, ROW, dtypes=[torch.float32, torch.int64, torch.bool]),
        Check("InplaceMaskedFillScalar", torch.masked_fill, X, MASK, 1),
        Check("IsFinite", torch.isfinite, special),
        Check("IsInf", torch.isinf, special, dtypes=FLOATS),
        Check("IsInf", torch.isinf, X),
        Check("IsClose", torch.isclose, X, ROW, 0.25, 0.5, False),
        Check("IsClose", torch.isclose, lambda t: [*special(t) * 2, 0.1, 0.1, True], dtypes=FLOATS),
        Check("LogicalXor", torch.logical_xor, X, ROW),
    ]
