import torch

from tests.emulator.reference import Check, ReferenceTest, T

aten = torch.ops.aten
IMAGE, VOLUME, FLAT = (2, 9, 7, 37), (2, 9, 5, 6, 7), (1, 19, 1, 70, 45)


def average(shape, kernel, strides, padding, ceil_mode, counts_padding, divisor):
    rank = len(kernel)
    forward = getattr(aten, f"avg_pool{rank}d")
    backward = getattr(aten, f"avg_pool{rank}d_backward")
    windows = kernel, strides, padding, ceil_mode, counts_padding
    rest = [*windows, divisor, *[0] * (rank == 2)]
    y = forward(torch.empty(shape), *windows).shape
    return [
        Check(
            f"AvgPool{rank}d", lambda x, *_: forward(x, *windows, divisor or None), T(*shape), *rest
        ),
        Check(
            f"AvgPool{rank}dBackward",
            lambda dy, x, *_: backward(dy, x, *windows, divisor or None),
            *(T(*y), T(*shape), *rest),
        ),
    ]


def adaptive_average(shape, size):
    name = f"_adaptive_avg_pool{len(size)}d"
    return [
        Check(f"AdaptiveAvgPool{len(size)}d", getattr(aten, name), T(*shape), size),
        Check(
            f"AdaptiveAvgPool{len(size)}dBackward",
            getattr(aten, f"{name}_backward"),
            *(T(*shape[:2], *size), T(*shape)),
        ),
    ]


def maximum(api, forward, shape, *attributes):
    def pooled(x, *args):
        values, indices = forward(x, *args)
        return values, indices.int()

    def gradient_inputs(dtype):
        x = T(*shape).draw(dtype)
        y, indices = pooled(x.float(), *attributes)
        return [T(*y.shape), x, indices, *(attributes if len(attributes) > 1 else ())]

    def scattered(dy, x, indices, *_):
        dx = torch.zeros_like(x).flatten(2)
        return dx.scatter_add(2, indices.long().flatten(2), dy.flatten(2)).view(x.shape)

    return [
        Check(api, pooled, T(*shape), *attributes),
        Check(f"{api}Backward", scattered, gradient_inputs),
    ]


def sliding_maximum(shape, kernel, strides, padding, ceil_mode):
    windows = kernel, strides, padding, [1, 1, 1], ceil_mode
    return maximum("MaxPool3dWithArgmax", aten.max_pool3d_with_indices, shape, *windows)


class TestPooling(ReferenceTest):
    checks = [
        *average(IMAGE, [3, 2], [2, 1], [1, 1], False, False, 0),
        *average(IMAGE, [2, 4], [3, 3], [1, 2], True, True, 0),
        *average(IMAGE, [2, 2], [], [0, 0], True, True, 3),
        *average(VOLUME, [2, 3, 2], [2, 2, 3], [1, 1, 0], True, False, 0),
        *adaptive_average(IMAGE, [1, 1]),
        *adaptive_average((3, 7, 4, 5), [1, 1]),
        *adaptive_average(IMAGE, [9, 5]),
        *adaptive_average(VOLUME, [2, 4, 3]),
        *sliding_maximum(VOLUME, [2, 3, 2], [2, 2, 3], [1, 1, 0], True),
        *sliding_maximum(FLAT, [1, 3, 3], [1, 2, 2], [0, 1, 1], False),
        *maximum("AdaptiveMaxPool3d", aten.adaptive_max_pool3d, VOLUME, [2, 4, 9]),
    ]
