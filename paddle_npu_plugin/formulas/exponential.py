"""Exponentials, logarithms, roots and powers with a fixed exponent, and their gradients."""

import math

from paddle_npu_plugin.formulas.chain_rule import (
    Factor,
    Pair,
    Triple,
    optional,
    second_order,
    third_order,
)
from paddle_npu_plugin.formulas.complex import conj
from paddle_npu_plugin.formulas.language import (
    Number,
    Retyped,
    Tensor,
    aclnn,
    dtype,
    formula,
    full_like,
    widen,
)

INCLUDES = ["kernels/common/complex.h"]
LARGEST_FLOAT16 = 65504


def _inexact(result: Tensor) -> Tensor:
    """Integers give float32."""
    return Retyped(result) if dtype.is_integral else result


@formula
def exp(x: Tensor) -> Tensor:
    return _inexact(aclnn.Exp(x))


@formula
def exp_grad(out: Tensor, dout: Tensor) -> Tensor:
    return dout * conj(out)


@formula
def expm1(x: Tensor) -> Tensor:
    if dtype.is_complex:
        return aclnn.Exp(x) - 1
    if dtype.name != "Float64":
        return _inexact(aclnn.Expm1(x))
    half = aclnn.ClampMin(x, -100) * 0.5
    return aclnn.Sinh(half) * aclnn.Exp(half) * 2


@formula
def expm1_grad(out: Tensor, dout: Tensor) -> Tensor:
    return dout * conj(out + 1)


@formula
def log(x: Tensor) -> Tensor:
    return _inexact(aclnn.Log(x))


@formula
def log_grad(x: Tensor, dout: Tensor) -> Tensor:
    return dout / conj(x)


@formula
def log_double_grad(x: Tensor, dout: Tensor, ddx: Tensor) -> Pair:
    return -(log_grad(x, dout) * conj(ddx / x)), ddx / x


@formula
def log2(x: Tensor) -> Tensor:
    return _inexact(aclnn.Log2(x))


@formula
def log2_grad(x: Tensor, dout: Tensor) -> Tensor:
    return log_grad(x, dout) * (1 / math.log(2))


@formula
def log10(x: Tensor) -> Tensor:
    if dtype.name == "Float64":  # aclnnLog10 would give float32.
        return aclnn.Log(x) / math.log(10)
    return _inexact(aclnn.Log10(x))


@formula
def log10_grad(x: Tensor, dout: Tensor) -> Tensor:
    return log_grad(x, dout) * (1 / math.log(10))


@formula
def log1p(x: Tensor) -> Tensor:
    return aclnn.Log(x + 1) if dtype.is_complex else _inexact(aclnn.Log1p(x))


@formula
def log1p_grad(x: Tensor, dout: Tensor) -> Tensor:
    return log_grad(x + 1, dout)


@formula
def reciprocal(x: Tensor) -> Tensor:
    return 1 / x


@formula
def reciprocal_grad(out: Tensor, dout: Tensor) -> Tensor:
    return -(dout * conj(out) * conj(out))


@formula
def square(x: Tensor) -> Tensor:
    return x * x


@formula
def square_grad(x: Tensor, dout: Tensor) -> Tensor:
    return dout * conj(x) * 2


@formula
def square_double_grad(x: Tensor, dout: Tensor, ddx: Tensor) -> Pair:
    return conj(ddx * 2) * dout, ddx * 2 * x


@formula
def sqrt(x: Tensor) -> Tensor:
    return aclnn.Sqrt(x)


@formula
def sqrt_grad(out: Tensor, dout: Tensor) -> Tensor:
    return dout / conj(out * 2)


@formula
def sqrt_double_grad(out: Tensor, dx: Tensor, ddx: Tensor) -> Pair:
    return -(ddx / out * dx), ddx / out * 0.5


@formula
def rsqrt(x: Tensor) -> Tensor:
    return aclnn.Rsqrt(x)


@formula
def rsqrt_grad(out: Tensor, dout: Tensor) -> Tensor:
    return widen(out) ** 3 * -0.5 * dout


@formula
def rsqrt_double_grad(out: Tensor, dx: Tensor, ddx: Tensor) -> Pair:
    return dx / out * ddx * 3, rsqrt_grad(out, ddx)


def _exponent(x: Tensor, factor: Number) -> Number:
    """Checked here, since Paddle's CPU kernel never returns from a negative integer power."""
    if dtype.is_integral and factor.like(x) < 0:
        raise ValueError("integers cannot be raised to a negative power")
    return factor.like(x)


def _raised(x: Tensor, exponent: Number) -> Tensor:
    """aclnn refuses an exponent that x's dtype cannot hold."""
    too_large = dtype.name == "Float16" and exponent.apply("abs") > LARGEST_FLOAT16
    return (widen(x) if too_large else x) ** exponent


def _power_derivative(x: Tensor, factor: Number, order: int) -> Factor:
    exponent = _exponent(x, factor)
    coefficient = exponent
    for lowered in range(order):
        if exponent == lowered:  # Rather than 0 times a power that may be infinite.
            return None
        if lowered:
            coefficient = coefficient * (exponent - lowered)
    return _raised(x, (exponent - order).like(x)) * coefficient.like(x)


@formula("pow")
def power(x: Tensor, factor: Number) -> Tensor:
    exponent = _exponent(x, factor)
    return full_like(x, 1) if factor == 0 else _raised(x, exponent)


@formula
def pow_grad(x: Tensor, dout: Tensor, factor: Number) -> Tensor:
    if factor == 2:
        return square_grad(x, dout)
    slope = _power_derivative(x, factor, 1)
    return full_like(x, 0) if slope is None else dout * conj(slope)


@formula
def pow_double_grad(x: Tensor, dout: Tensor, ddx: Tensor, factor: Number) -> Pair:
    first, second = (_power_derivative(x, factor, order) for order in (1, 2))
    return second_order(first, second, dout, ddx)


@formula
def pow_triple_grad(
    x: Tensor, dout: Tensor, ddx: Tensor, d_dx: Tensor, d_ddout: Tensor, factor: Number
) -> Triple:
    first, second, third = (_power_derivative(x, factor, order) for order in (1, 2, 3))
    return third_order((first, second, third), x, dout, ddx, d_dx, optional(d_ddout))
