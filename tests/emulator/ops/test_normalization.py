import torch

from tests.emulator.reference import Check, Float32, ReferenceTest, T, Unchecked

aten = torch.ops.aten
FLOAT32 = [torch.float32]
ALL = [True, True, True]
# Planes that are single values, fill part of a tile, and span several.
BATCHES = ((300, 5), (3, 40, 7, 7), (2, 3, 1100), (2, 3, 2, 2, 2))


def positive(*shape, dtype=None):
    return T(*shape, low=0.5, dtype=dtype)


def batch_norm(x, weight, bias, mean, var, training, momentum, eps):
    y, saved_mean, rstd = aten.native_batch_norm(
        x, weight, bias, mean, var, training, momentum, eps
    )
    saved = [saved_mean, rstd**-2 - eps] if training else [Unchecked(mean), Unchecked(var)]
    return mean, var, y, *saved


def batch_norm_backward(dy, x, weight, mean, var, saved_mean, saved_var, training, eps, mask):
    rstd = (saved_var + eps).rsqrt()
    return aten.native_batch_norm_backward(
        dy, x, weight, mean, var, saved_mean, rstd, training, eps, mask
    )


def rms_norm(x, gamma, eps):
    rstd = (x.square().mean(-1, True) + eps).rsqrt()
    return torch.nn.functional.rms_norm(x, gamma.shape, gamma, eps), Float32(rstd)


def rms_norm_grad(dy, x, rstd, gamma):
    """The document's formula."""
    mean = (dy * gamma * x * rstd).mean(-1, True)
    return (dy * gamma - rstd * x * mean) * rstd, Float32((rstd * x * dy).sum(0))


def batch_norm_checks(shape, training, dtypes):
    x, channel = T(*shape), positive(shape[1])
    yield Check("BatchNorm", batch_norm, x, *[channel] * 4, training, 0.2, 1e-3, dtypes=dtypes)
    yield Check(
        "BatchNormBackward",
        batch_norm_backward,
        x,
        x,
        *[channel] * 5,
        training,
        1e-3,
        ALL,
        dtypes=dtypes,
    )


def group_norm_checks(plane):
    x, channel, sizes = T(3, 6, plane), T(6), (3, 6, plane, 2)
    yield Check("GroupNorm", aten.native_group_norm, x, channel, channel, *sizes, 1e-5)
    yield Check(
        "GroupNormBackward",
        aten.native_group_norm_backward,
        x,
        x,
        T(3, 2),
        positive(3, 2),
        channel,
        *sizes,
        ALL,
    )


class TestNormalization(ReferenceTest):
    checks = [
        *(check for shape in BATCHES for check in batch_norm_checks(shape, True, FLOAT32)),
        *batch_norm_checks((4, 3, 5), True, None),
        *batch_norm_checks((4, 3, 5), False, None),
        Check("LayerNorm", aten.native_layer_norm, T(2, 3, 53), [53], T(53), T(53), 1e-5),
        Check("LayerNorm", aten.native_layer_norm, T(2, 3, 500), [3, 500], None, None, 1e-5),
        Check(
            "LayerNormBackward",
            aten.native_layer_norm_backward,
            T(70, 53),
            T(70, 53),
            [53],
            T(70, 1),
            positive(70, 1),
            T(53),
            T(53),
            ALL,
        ),
        Check("RmsNorm", rms_norm, T(2, 3, 53), T(53), 1e-5),
        Check(
            "RmsNormGrad",
            rms_norm_grad,
            T(5, 53),
            T(5, 53),
            positive(5, 1, dtype=torch.float32),
            T(53),
        ),
        *group_norm_checks(1),
        *group_norm_checks(21),
    ]
