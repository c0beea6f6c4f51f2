import torch

from tests.emulator.reference import Check, ReferenceTest, T

aten = torch.ops.aten
X = T(3, 70, low=-6, high=6)


class Whole(T):
    """Whole numbers, so that some lie on the kinks."""

    def draw(self, dtype):
        return super().draw(dtype).round()


WHOLE = Whole(3, 70, low=-6, high=6)


def prelu_backward(grad, x, weight):
    x, weight = x.requires_grad_(), weight.requires_grad_()
    return torch.autograd.grad(torch.prelu(x, weight), [x, weight], grad)


def hardswish_backward_with_inner_slopes(grad, x):
    return grad * torch.where(x.abs() <= 3, x / 3 + 0.5, x > 0)


class TestRectifier(ReferenceTest):
    checks = [
        Check("Relu", torch.relu, X),
        Check("ThresholdBackward", aten.threshold_backward, X, X, 1),
        Check("Threshold", torch.threshold, X, 1, 3),
        Check("HardtanhBackward", lambda dy, x, a, b: dy * (x >= a) * (x <= b), X, WHOLE, -1, 2),
        Check("LeakyRelu", aten.leaky_relu, X, 0.25),
        Check("LeakyReluBackward", aten.leaky_relu_backward, X, WHOLE, 0.25, False),
        Check("Prelu", torch.prelu, T(2, 3, 9), T(3)),
        Check("Prelu", torch.prelu, X, T(1)),
        Check("PreluBackward", prelu_backward, T(2, 3, 9), T(2, 3, 9), T(3)),
        Check("PreluBackward", prelu_backward, X, X, T(1)),
        Check("Hardshrink", torch.hardshrink, WHOLE, 2.0),
        Check("HardshrinkBackward", aten.hardshrink_backward, X, WHOLE, 2.0),
        Check("Softshrink", aten.softshrink, X, 2.0),
        Check("SoftshrinkBackward", aten.softshrink_backward, X, WHOLE, 2.0),
        Check("Hardsigmoid", lambda x: aten.hardsigmoid(x.float()).to(x.dtype), X),
        Check("Hardswish", aten.hardswish, X),
        Check("HardswishBackward", hardswish_backward_with_inner_slopes, X, WHOLE),
        Check("HardswishBackwardV2", aten.hardswish_backward, X, WHOLE),
    ]
