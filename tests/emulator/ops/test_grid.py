import torch

from tests.emulator.reference import Check, ReferenceTest, T

aten = torch.ops.aten
MODES = [(0, 0, False), (0, 1, True), (0, 2, False), (0, 2, True), (1, 0, True), (1, 2, False)]


def both(shape, points, modes):
    rank = len(points)
    inputs = T(*shape), T(shape[0], *points, rank, low=-3.1, high=1.7), *modes
    return [
        Check(f"GridSampler{rank}D", getattr(aten, f"grid_sampler_{rank}d"), *inputs),
        Check(
            f"GridSampler{rank}DBackward",
            getattr(aten, f"grid_sampler_{rank}d_backward"),
            *(T(*shape[:2], *points), *inputs, [True, True]),
        ),
    ]


class TestGrid(ReferenceTest):
    checks = [
        *(check for modes in MODES for check in both((2, 3, 5, 6), (13, 11), modes)),
        *(check for modes in MODES for check in both((2, 3, 4, 5, 3), (3, 4, 5), modes)),
        Check("AffineGrid", aten.affine_grid_generator, T(2, 2, 3), [2, 3, 4, 5], True),
        Check("AffineGrid", aten.affine_grid_generator, T(2, 3, 4), [2, 3, 4, 2, 5], False),
    ]
