import torch

from tests.emulator.reference import Check, ReferenceTest, T

SHAPES = [(T(3, 1100), -1), (T(2, 5, 300), 1), (T(1), 0), (T(150, 1000), 1)]


def softmax_backward(grad, y, dim):
    return torch._softmax_backward_data(grad, y, dim, y.dtype)


def log_softmax_backward(grad, y, dim):
    return torch._log_softmax_backward_data(grad, y, dim, y.dtype)


class TestSoftmax(ReferenceTest):
    checks = [
        *(Check("Softmax", torch.softmax, x, dim) for x, dim in SHAPES),
        *(Check("LogSoftmax", torch.log_softmax, x, dim) for x, dim in SHAPES),
        *(Check("SoftmaxBackward", softmax_backward, x, x, dim) for x, dim in SHAPES),
        *(Check("LogSoftmaxBackward", log_softmax_backward, x, x, dim) for x, dim in SHAPES),
    ]
