import torch
from torch.nn.functional import binary_cross_entropy_with_logits

from tests.emulator.reference import Check, ReferenceTest, T

X, TARGET = T(3, 70, low=-30, high=30), T(3, 70, low=0, high=1)
WEIGHTS = [(None, None), (T(3, 1, low=0), T(70, low=0))]


def loss(x, target, weight, pos_weight, _):
    wide = [None if t is None else t.double() for t in (x, target, weight, pos_weight)]
    return binary_cross_entropy_with_logits(*wide[:3], reduction="none", pos_weight=wide[3]).float()


def gradient(dy, x, *others):
    x = x.clone().requires_grad_()
    return torch.autograd.grad(loss(x, *others), x, dy)[0]


class TestBinaryCrossEntropy(ReferenceTest):
    checks = [
        *(Check("BinaryCrossEntropyWithLogits", loss, X, TARGET, *w, 0) for w in WEIGHTS),
        *(
            Check("BinaryCrossEntropyWithLogitsBackward", gradient, T(3, 70), X, TARGET, *w, 0)
            for w in WEIGHTS
        ),
    ]
