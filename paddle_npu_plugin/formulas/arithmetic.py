"""Rounding division, interpolation, angles and the gradient of a power."""

from paddle_npu_plugin.formulas.broadcast import formula_with_axis
from paddle_npu_plugin.formulas.complex import conj
from paddle_npu_plugin.formulas.language import (
    Tensor,
    aclnn,
    cast,
    cast_like,
    dtype,
    formula,
    sum_to,
    where,
    widen,
)

INCLUDES = ["kernels/common/broadcast.h"]


def _inexact(x: Tensor) -> Tensor:
    return cast(x, "Float64") if dtype.is_integral else widen(x)


@formula_with_axis
def floor_divide(x: Tensor, y: Tensor) -> Tensor:
    if dtype.is_integral:
        return aclnn.FloorDivide(x, y)
    # aclnn floors the rounded quotient, which makes 1 // 0.1 ten and disagrees with the remainder.
    x, y = widen(x), widen(y)
    rest = aclnn.FmodTensor(x, y)
    truncated = aclnn.Round((x - rest) / y)
    return where(y == 0, x / y, truncated - cast_like(aclnn.Sign(y) * rest < 0, x))


@formula_with_axis
def remainder(x: Tensor, y: Tensor) -> Tensor:
    if dtype.is_complex:
        raise NotImplementedError
    return aclnn.RemainderTensorTensor(x, y)


@formula
def remainder_grad(x: Tensor, y: Tensor, dout: Tensor) -> tuple[Tensor, Tensor]:
    return sum_to(dout, x), -sum_to(floor_divide(x, y) * dout, y)


@formula
def elementwise_pow_grad(x: Tensor, y: Tensor, dout: Tensor) -> tuple[Tensor, Tensor]:
    base, power = _inexact(x), _inexact(y)
    by_base = where(y == 0, 0, power * aclnn.PowTensorTensor(base, power - 1))
    by_power = aclnn.Log(base) * aclnn.PowTensorTensor(base, power)
    if not dtype.is_complex:
        by_power = where((x == 0) & (y >= 0), 0, by_power)
    dx, dy = conj(by_base) * dout, conj(by_power) * dout
    if dtype.is_integral:
        dx, dy = cast_like(dx, x), cast_like(dy, y)
    return sum_to(dx, x), sum_to(dy, y)


@formula
def atan2(x: Tensor, y: Tensor) -> Tensor:
    return aclnn.Atan2(_inexact(x), _inexact(y)) if dtype.is_integral else aclnn.Atan2(x, y)


@formula
def atan2_grad(x: Tensor, y: Tensor, dout: Tensor) -> tuple[Tensor, Tensor]:
    scale = dout / aclnn.Addcmul(widen(x) * x, y, y, 1)
    return sum_to(scale * y, x), -sum_to(scale * x, y)


@formula
def lerp(x: Tensor, y: Tensor, weight: Tensor) -> Tensor:
    if dtype.name == "Float64":
        return aclnn.Addcmul(x, weight, y - x, 1)
    return aclnn.Lerp(x, cast_like(y, x), cast_like(weight, x))


@formula
def lerp_grad(
    x: Tensor, y: Tensor, weight: Tensor, out: Tensor, dout: Tensor
) -> tuple[Tensor, Tensor]:
    return sum_to(dout * (1 - weight), x), sum_to(dout * weight, y)
