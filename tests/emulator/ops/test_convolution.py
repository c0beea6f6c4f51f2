import torch

from tests.emulator.reference import Check, ReferenceTest, T

aten = torch.ops.aten


def forward(x, weight, bias, strides, padding, *rest):
    if len(padding) > len(strides):
        x, padding = torch.nn.functional.pad(x, [*padding[2:], *padding[:2]]), [0, 0]
    return aten.convolution(x, weight, bias, strides, padding, *rest[:-1])


def backward(*args):
    return aten.convolution_backward(*args[:-1])


def both(x, weight, stride=1, padding=0, dilation=1, groups=1, extra=None, dtypes=(torch.float32,)):
    """A convolution and its gradients; with `extra` output padding, a transposed one."""
    rank, transposed = len(x) - 2, extra is not None
    windows = [[value] * rank for value in (stride, padding, dilation)]
    rest = [*windows, transposed, [extra or 0] * rank, groups]
    y = aten.convolution(torch.empty(x), torch.empty(weight), None, *rest).shape
    inputs = T(*x), T(*weight)
    return [
        Check("Convolution", forward, *inputs, T(y[1]), *rest, 0, dtypes=dtypes),
        Check(
            "ConvolutionBackward",
            backward,
            *(T(*y), *inputs, [y[1]], *rest, [True] * 3, 0),
            dtypes=dtypes,
        ),
    ]


class TestConvolution(ReferenceTest):
    checks = [
        *both((2, 4, 7, 6), (6, 2, 3, 2), padding=1, groups=2, dtypes=None),
        *both((19, 5, 9, 8), (4, 5, 3, 3), stride=2, padding=3, dilation=2),
        *both((2, 3, 11), (5, 3, 4), stride=3, padding=1),
        *both((2, 3, 5, 6, 7), (4, 3, 2, 3, 2), stride=2, padding=1),
        *both((2, 4, 5, 4), (4, 3, 3, 3), stride=2, padding=1, groups=2, extra=1),
        *both((1, 2, 3, 4, 3), (2, 3, 2, 2, 3), dilation=2, extra=0),
        # Pointwise and depthwise.
        *both((5, 8, 3, 3), (6, 8, 1, 1)),
        *both((2, 8, 15, 13), (6, 8, 1, 1)),
        *both((2, 8, 9, 9), (6, 8, 1, 1), stride=2),
        *both((3, 21, 9, 7), (21, 1, 3, 3), padding=1, groups=21),
        *both((2, 16, 9, 10), (16, 1, 5, 5), stride=2, padding=2, groups=16),
        # Large enough for several tiles, and for oneDNN.
        *both((2, 3, 90, 70), (8, 3, 7, 7), stride=2, padding=3),
        *both((2, 3, 70, 70), (8, 3, 5, 5), stride=3),
        *both((4, 3, 80, 72), (32, 3, 7, 7), stride=2, padding=3),
        *both((4, 24, 30, 27), (40, 24, 3, 3), padding=2, dilation=2),
        *both((4, 10, 30, 27), (40, 10, 5, 5), padding=6),
        *both((3, 32, 30, 30), (48, 32, 3, 3), padding=1),
        *both((4, 64, 41, 40), (64, 32, 3, 3), stride=2, groups=2),
        *both((1, 16, 12, 13, 14), (32, 16, 3, 3, 3), padding=1),
        Check(
            "Convolution",
            forward,
            *(
                T(2, 3, 6, 5),
                T(4, 3, 3, 3),
                None,
                [2, 1],
                [0, 1, 2, 0],
                [1, 1],
                False,
                [0, 0],
                1,
                0,
            ),
        ),
    ]
