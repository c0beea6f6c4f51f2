"""A tensor and host numbers. Integer kernels truncate those numbers first, as Paddle's do."""

from paddle_npu_plugin.formulas.language import Number, Tensor, aclnn, dtype, formula, full_like


def affine(x: Tensor, factor: Number, bias: Number) -> Tensor:
    """factor * x + bias in one launch."""
    return aclnn.Rsubs(x, bias, -factor)


@formula
def scale(x: Tensor, factor: Number, bias: Number, bias_after_scale: Number) -> Tensor:
    factor, bias = factor.like(x), bias.like(x)
    if dtype.is_complex:
        return x * factor + bias if bias_after_scale else (x + bias) * factor
    if factor == 1:
        return x + bias
    # The one launch of `affine` would round integers to float32, and the factor to a half type.
    if (dtype.is_integral or dtype.is_half) and bias == 0:
        return x * factor
    if bias != 0 and not bias_after_scale:
        return (x + bias) * factor
    if dtype.is_integral:
        return x * factor + bias
    return affine(x, factor, bias) if bias_after_scale else x * factor


@formula
def div_scale(x: Tensor, divisor: Number) -> Tensor:
    divisor = divisor.like(x)
    if not dtype.is_integral:
        return x / divisor
    if divisor == 0:
        raise ValueError("integers cannot be divided by zero")
    if dtype.name == "Bool":
        return x
    return aclnn.FloorDivides(x - aclnn.FmodTensor(x, full_like(x, divisor)), divisor)


@formula
def increment(x: Tensor, value: Number) -> Tensor:
    return x + value.like(x)


@formula
def negative(x: Tensor) -> Tensor:
    return -x
