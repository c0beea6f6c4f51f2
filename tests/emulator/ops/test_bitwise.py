import torch

from tests.emulator.reference import Check, ReferenceTest, T

X, ROW, COUNTS = T(3, 5, 70, low=-120, high=120), T(70, low=-120, high=120), T(70, low=0, high=7)


class TestBitwise(ReferenceTest):
    checks = [
        Check("BitwiseAndTensor", torch.bitwise_and, X, ROW),
        Check("BitwiseOrTensor", torch.bitwise_or, X, ROW),
        Check("BitwiseXorTensor", torch.bitwise_xor, X, ROW),
        Check("BitwiseNot", torch.bitwise_not, X),
        Check("LeftShift", torch.bitwise_left_shift, X, COUNTS),
        Check("RightShift", torch.bitwise_right_shift, X, COUNTS),
    ]
