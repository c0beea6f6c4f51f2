"""Circular and hyperbolic functions, their inverses and their gradients."""

import math
from collections.abc import Callable

from paddle_npu_plugin.formulas.chain_rule import Pair, Triple, optional, second_order, third_order
from paddle_npu_plugin.formulas.complex import conj, imag_part, make_complex, real_part
from paddle_npu_plugin.formulas.language import (
    Number,
    Tensor,
    aclnn,
    cast,
    dtype,
    formula,
    full_like,
    widen,
)

INCLUDES = ["kernels/common/complex.h"]


def _rotated(function: Callable[[Tensor], Tensor], z: Tensor) -> Tensor:
    """-i function(iz). Swapping parts keeps the signs of zeros, which choose a cut's side."""
    w = function(make_complex(-imag_part(z), real_part(z)))
    return make_complex(imag_part(w), -real_part(w))


def _sine_derivatives(x: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """The first four. Paddle truncates them in its integer kernels."""
    sine, cosine = aclnn.Sin(x), aclnn.Cos(x)
    if dtype.is_integral:
        sine, cosine = cast(sine, dtype.name), cast(cosine, dtype.name)
    return cosine, -sine, -cosine, sine


@formula
def sin(x: Tensor) -> Tensor:
    return aclnn.Sin(x)


@formula
def sin_grad(x: Tensor, dout: Tensor) -> Tensor:
    return dout * conj(aclnn.Cos(x))


@formula
def sin_double_grad(x: Tensor, dout: Tensor, ddx: Tensor) -> Pair:
    return second_order(*_sine_derivatives(x)[:2], dout, ddx)


@formula
def sin_triple_grad(x: Tensor, dout: Tensor, ddx: Tensor, d_dx: Tensor, d_ddout: Tensor) -> Triple:
    derivatives = _sine_derivatives(x)[:3]
    return third_order(derivatives, x, optional(dout), optional(ddx), d_dx, optional(d_ddout))


@formula
def cos(x: Tensor) -> Tensor:
    return aclnn.Cos(x)


@formula
def cos_grad(x: Tensor, dout: Tensor) -> Tensor:
    return -(dout * conj(aclnn.Sin(x)))


@formula
def cos_double_grad(x: Tensor, dout: Tensor, ddx: Tensor) -> Pair:
    return second_order(*_sine_derivatives(x)[1:3], dout, ddx)


@formula
def cos_triple_grad(x: Tensor, dout: Tensor, ddx: Tensor, d_dx: Tensor, d_ddout: Tensor) -> Triple:
    derivatives = _sine_derivatives(x)[1:]
    return third_order(derivatives, x, optional(dout), optional(ddx), d_dx, optional(d_ddout))


@formula
def tan(x: Tensor) -> Tensor:
    return aclnn.Tan(x)


@formula
def tan_grad(x: Tensor, dout: Tensor) -> Tensor:
    cosine = aclnn.Cos(widen(x))
    return dout / conj(cosine * cosine)


@formula
def asin(x: Tensor) -> Tensor:
    return _rotated(aclnn.Asinh, x) if dtype.is_complex else aclnn.Asin(x)


@formula
def asin_grad(x: Tensor, dout: Tensor) -> Tensor:
    x = widen(x)
    return dout / conj(aclnn.Sqrt(1 - x * x))


@formula
def acos(x: Tensor) -> Tensor:
    return math.pi / 2 - asin(x) if dtype.is_complex else aclnn.Acos(x)


@formula
def acos_grad(x: Tensor, dout: Tensor) -> Tensor:
    return -asin_grad(x, dout)


@formula
def atan(x: Tensor) -> Tensor:
    return _rotated(aclnn.Atanh, x) if dtype.is_complex else aclnn.Atan(x)


@formula
def atan_grad(x: Tensor, dout: Tensor) -> Tensor:
    x = widen(x)
    return dout / conj(x * x + 1)


@formula
def sinh(x: Tensor) -> Tensor:
    return aclnn.Sinh(x)


@formula
def sinh_grad(x: Tensor, dout: Tensor) -> Tensor:
    return dout * conj(aclnn.Cosh(x))


@formula
def cosh(x: Tensor) -> Tensor:
    return aclnn.Cosh(x)


@formula
def cosh_grad(x: Tensor, dout: Tensor) -> Tensor:
    return dout * conj(aclnn.Sinh(x))


@formula
def tanh(x: Tensor) -> Tensor:
    if dtype.is_narrow_float:
        return aclnn.Tanh(x)
    if dtype.is_complex:
        return _rotated(aclnn.Tan, x)
    x = aclnn.Clamp(x, -20, 20)  # Beyond that it is 1 to the last bit, and sinh would overflow.
    return aclnn.Sinh(x) / aclnn.Cosh(x)


@formula
def tanh_grad(out: Tensor, dout: Tensor) -> Tensor:
    return dout * conj(1 - out * out) if dtype.is_complex else aclnn.TanhBackward(dout, out)


@formula
def tanh_double_grad(out: Tensor, dout: Tensor, ddx: Tensor) -> Pair:
    return second_order(1 - out * out, out * -2, dout, ddx)


@formula
def tanh_triple_grad(
    out: Tensor, dout: Tensor, ddx: Tensor, d_dx: Tensor, d_ddout: Tensor
) -> Triple:
    derivatives = 1 - out * out, out * -2, full_like(out, -2)
    return third_order(derivatives, out, dout, ddx, optional(d_dx), optional(d_ddout))


@formula
def asinh(x: Tensor) -> Tensor:
    return aclnn.Asinh(x)


@formula
def asinh_grad(x: Tensor, dout: Tensor) -> Tensor:
    x = widen(x)
    return dout / conj(aclnn.Sqrt(x * x + 1))


@formula
def acosh(x: Tensor) -> Tensor:
    return aclnn.Acosh(x)


@formula
def acosh_grad(x: Tensor, dout: Tensor) -> Tensor:
    if dtype.is_complex:  # One root of the product has the wrong sign in the left half-plane.
        return dout / conj(aclnn.Sqrt(x - 1) * aclnn.Sqrt(x + 1))
    x = widen(x)
    return dout / aclnn.Sqrt(x * x - 1)


@formula
def atanh(x: Tensor) -> Tensor:
    return aclnn.Atanh(x)


@formula
def atanh_grad(x: Tensor, dout: Tensor) -> Tensor:
    x = widen(x)
    return dout / conj(1 - x * x)


@formula
def stanh(x: Tensor, scale_a: Number, scale_b: Number) -> Tensor:
    return tanh(x * scale_a) * scale_b


@formula
def stanh_grad(x: Tensor, dout: Tensor, scale_a: Number, scale_b: Number) -> Tensor:
    return tanh_grad(tanh(x * scale_a), dout) * (scale_a * scale_b)


@formula
def tanh_shrink(x: Tensor) -> Tensor:
    return widen(x) - tanh(widen(x))


@formula
def tanh_shrink_grad(x: Tensor, dout: Tensor) -> Tensor:
    return tanh(x) * tanh(x) * dout
