import torch
import torch.nn.functional as F

from tests.emulator.reference import Check, ReferenceTest, T, Unchecked

TARGET = T(9, low=0, high=3, dtype=torch.int64)
WEIGHT = T(40, low=0.5, dtype=torch.float32)


def cross_entropy(x, target, weight, reduction, ignored, *_):
    loss = F.cross_entropy(x, target, weight, ignore_index=ignored, reduction=reduction).reshape(-1)
    return loss, x.log_softmax(1), Unchecked(loss), Unchecked(x[:, 0])


def cross_entropy_grad(grad, log_p, target, weight, _, __, reduction, ignored, *___):
    x = log_p.clone().requires_grad_()
    loss = F.nll_loss(x, target, weight, ignore_index=ignored, reduction=reduction)
    [picked] = torch.autograd.grad(loss, x, grad)
    return picked - log_p.exp() * picked.sum(1, keepdim=True)


class TestCrossEntropy(ReferenceTest):
    checks = [
        check
        for weight, reduction in ((None, "none"), (WEIGHT, "mean"), (WEIGHT, "sum"))
        for check in (
            Check(
                "CrossEntropyLoss",
                cross_entropy,
                T(9, 40),
                TARGET,
                weight,
                reduction,
                2,
                0.0,
                0.0,
                False,
            ),
            Check(
                "CrossEntropyLossGrad",
                cross_entropy_grad,
                T(9) if reduction == "none" else T(),
                T(9, 40, low=-5, high=-1),
                TARGET,
                weight,
                None,
                None,
                reduction,
                2,
                0.0,
                0.0,
            ),
        )
    ]
