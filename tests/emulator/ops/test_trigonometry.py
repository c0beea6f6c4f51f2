import torch

from tests.emulator.reference import Check, ReferenceTest, T

X, UNIT = T(3, 700), T(3, 70, low=-1, high=1)


class TestTrigonometry(ReferenceTest):
    checks = [
        Check("Sin", torch.sin, X),
        Check("Cos", torch.cos, X),
        Check("Tan", torch.tan, UNIT),
        Check("Asin", torch.asin, UNIT),
        Check("Acos", torch.acos, UNIT),
        Check("Atan", torch.atan, X),
        Check("Sinh", torch.sinh, X),
        Check("Cosh", torch.cosh, X),
        Check("Tanh", torch.tanh, X),
        Check("Asinh", torch.asinh, X),
        Check("Acosh", torch.acosh, X),
        Check("Atanh", torch.atanh, UNIT),
        Check("TanhBackward", torch.ops.aten.tanh_backward, X, X),
    ]
