"""Activations made of straight pieces, and their gradients."""

from paddle_npu_plugin.formulas.complex import conj, real_part
from paddle_npu_plugin.formulas.language import (
    Number,
    Tensor,
    Value,
    aclnn,
    available,
    cpp,
    dtype,
    formula,
    where,
)
from paddle_npu_plugin.formulas.scale import affine

INCLUDES = ["cann/loader.h", "kernels/common/complex.h", "kernels/common/nudge.h"]


def _nudged(bound: Value, direction: int) -> Number:
    return Number(f"nudged({cpp(bound)}, {direction}, Call::current().dtype())")


def between(x: Tensor, low: Value, high: Value, dout: Tensor) -> Tensor:
    """dout where low < x < high. CANN's versions differ on whether the bounds count."""
    if dtype.is_narrow_float:
        return aclnn.HardtanhBackward(dout, x, _nudged(low, 1), _nudged(high, -1))
    return where((x <= low) | (x >= high), 0, dout)


def ordered(x: Tensor) -> Tensor:
    """What Paddle compares: of a complex number, the real part."""
    return real_part(x) if dtype.is_complex else x


@formula
def relu(x: Tensor) -> Tensor:
    return aclnn.Relu(x) if dtype.is_narrow_float else aclnn.ClampMin(x, 0)


@formula("relu_grad", "relu_double_grad")
def relu_grad(out: Tensor, dout: Tensor) -> Tensor:
    return thresholded_relu_grad(out, dout, 0, 0)


@formula
def relu6(x: Tensor) -> Tensor:
    return hardtanh(x, 0, 6)


@formula
def relu6_grad(out: Tensor, dout: Tensor) -> Tensor:
    return between(out, 0, 6, dout)


@formula
def leaky_relu(x: Tensor, slope: Number) -> Tensor:
    return aclnn.LeakyRelu(x, slope) if dtype.is_narrow_float else where(x > 0, x, x * slope)


@formula("leaky_relu_grad", "leaky_relu_double_grad")
def leaky_relu_grad(x: Tensor, dout: Tensor, slope: Number) -> Tensor:
    if dtype.is_narrow_float:
        return aclnn.LeakyReluBackward(dout, x, slope, False)
    return where(x > 0, dout, dout * slope)


@formula
def thresholded_relu(x: Tensor, threshold: Number, value: Number) -> Tensor:
    if dtype.is_narrow_float:
        return aclnn.Threshold(x, threshold, value)
    return where(x > threshold, x, value)


@formula
def thresholded_relu_grad(x: Tensor, dout: Tensor, threshold: Value, value: Value) -> Tensor:
    if dtype.is_narrow_float:
        return aclnn.ThresholdBackward(dout, x, threshold)
    return where(x <= threshold, 0, dout)


@formula
def hardtanh(x: Tensor, low: Value, high: Value) -> Tensor:
    return aclnn.Clamp(x, low, high)


@formula
def hardtanh_grad(x: Tensor, dout: Tensor, low: Number, high: Number) -> Tensor:
    return between(x, low, high, dout)


@formula
def hard_shrink(x: Tensor, threshold: Number) -> Tensor:
    """Paddle keeps a value that lies on the threshold, and aclnn does not."""
    if dtype.is_narrow_float and threshold > 0:
        return aclnn.Hardshrink(x, _nudged(threshold, -1))
    return hard_shrink_grad(x, x, threshold)


@formula
def hard_shrink_grad(x: Tensor, dout: Tensor, threshold: Number) -> Tensor:
    if threshold <= 0:
        return dout
    if dtype.is_narrow_float:
        return aclnn.HardshrinkBackward(dout, x, _nudged(threshold, -1))
    return where(aclnn.Abs(x) < threshold, 0, dout)


@formula
def softshrink(x: Tensor, threshold: Number) -> Tensor:
    if threshold < 0:
        raise ValueError("the threshold must not be negative")
    if dtype.is_narrow_float:
        return aclnn.Softshrink(x, threshold)
    return x - hardtanh(x, -threshold, threshold)


@formula
def softshrink_grad(x: Tensor, dout: Tensor, threshold: Number) -> Tensor:
    if dtype.is_narrow_float:
        return aclnn.SoftshrinkBackward(dout, x, threshold)
    return where(aclnn.Abs(x) <= threshold, 0, dout)


@formula
def hardsigmoid(x: Tensor, slope: Number, offset: Number) -> Tensor:
    # Paddle's default slope is a sixth to seven digits.
    if dtype.is_narrow_float and (slope - 1 / 6).apply("abs") < 1e-7 and offset == 0.5:
        return aclnn.Hardsigmoid(x)
    return hardtanh(affine(x, slope, offset), 0, 1)


@formula
def hardsigmoid_grad(out: Tensor, dout: Tensor, slope: Number, offset: Number) -> Tensor:
    return between(out, 0, 1, dout) * slope


@formula
def hardswish(x: Tensor) -> Tensor:
    if dtype.is_narrow_float:
        return aclnn.Hardswish(x)
    return x * _ramp(x, x / 6 + 0.5)


@formula
def hardswish_grad(x: Tensor, dout: Tensor) -> Tensor:
    if not dtype.is_narrow_float:
        return dout * conj(_ramp(x, x / 3 + 0.5))
    if available("HardswishBackwardV2"):  # It takes Paddle's side at the two kinks.
        return aclnn.HardswishBackwardV2(dout, x)
    return aclnn.HardswishBackward(dout, x)


def _ramp(x: Tensor, middle: Tensor) -> Tensor:
    return where(ordered(x) <= -3, 0, where(ordered(x) >= 3, 1, middle))
