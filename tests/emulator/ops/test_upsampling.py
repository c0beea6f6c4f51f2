import torch

from tests.emulator.reference import Check, ReferenceTest, T

aten = torch.ops.aten


def both(api, backward_api, name, shape, size, *flags, scale=0.0):
    scales = [scale] * len(size)
    rest = [*flags, *[scale or None] * len(size)]
    forward, backward = getattr(aten, name), getattr(aten, f"{name}_backward")
    return [
        Check(
            f"Upsample{api}",
            lambda x, *_: forward(x, size, *rest),
            T(*shape),
            size,
            *flags,
            *scales,
        ),
        Check(
            f"Upsample{api}{backward_api}",
            lambda dy, *_: backward(dy, size, shape, *rest),
            *(T(*shape[:2], *size), size, shape, *flags, *scales),
        ),
    ]


FLAT = [
    ("Bilinear2d", "BackwardV2", "upsample_bilinear2d"),
    ("Bicubic2d", "Backward", "upsample_bicubic2d"),
    ("Bilinear2dAA", "Backward", "_upsample_bilinear2d_aa"),
    ("Bicubic2dAA", "Grad", "_upsample_bicubic2d_aa"),
]
IMAGE, VOLUME = [2, 3, 9, 14], [2, 3, 4, 5, 6]


class TestUpsampling(ReferenceTest):
    checks = [
        *both("Nearest3d", "Backward", "upsample_nearest3d", VOLUME, [3, 10, 17]),
        *both("Trilinear3d", "Backward", "upsample_trilinear3d", VOLUME, [3, 10, 17], False),
        *both("Trilinear3d", "Backward", "upsample_trilinear3d", VOLUME, [1, 7, 4], True),
        *(check for op in FLAT for check in both(*op, IMAGE, [4, 33], False)),
        *(check for op in FLAT for check in both(*op, IMAGE, [20, 5], True)),
        *(check for op in FLAT for check in both(*op, IMAGE, [6, 9], False, scale=0.7)),
    ]
