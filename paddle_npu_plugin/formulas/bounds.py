"""Magnitudes, signs, and the larger or smaller of two values."""

from paddle_npu_plugin.formulas.broadcast import formula_with_axis
from paddle_npu_plugin.formulas.complex import magnitude
from paddle_npu_plugin.formulas.language import (
    Number,
    Tensor,
    aclnn,
    cast,
    cast_like,
    dtype,
    formula,
    full_like,
    sum_to,
    where,
)

INCLUDES = ["kernels/common/broadcast.h"]


@formula("abs")
def absolute(x: Tensor) -> Tensor:
    return magnitude(x)


@formula
def abs_grad(x: Tensor, dout: Tensor) -> Tensor:
    return dout * aclnn.Sign(x)


@formula
def abs_double_grad(x: Tensor, ddx: Tensor) -> Tensor:
    # Paddle converts a complex ddx to a real one before any kernel sees it.
    if dtype.is_complex:
        raise NotImplementedError
    return abs_grad(x, ddx)


@formula
def sign(x: Tensor) -> Tensor:
    # aclnnSign gives 0 for NaN.
    return aclnn.Sign(x) if dtype.is_integral else where(x != x, x, aclnn.Sign(x))


@formula
def heaviside(x: Tensor, y: Tensor) -> Tensor:
    return where(x == 0, y, cast_like(x > 0, y))


@formula
def heaviside_grad(x: Tensor, y: Tensor, dout: Tensor) -> tuple[Tensor, Tensor]:
    return full_like(x, 0), sum_to(where(x == 0, dout, 0), y)


@formula_with_axis
def maximum(x: Tensor, y: Tensor) -> Tensor:
    return aclnn.Maximum(x, y)


@formula_with_axis
def minimum(x: Tensor, y: Tensor) -> Tensor:
    return aclnn.Minimum(x, y)


def _halved_at_ties(x: Tensor, y: Tensor, dout: Tensor) -> Tensor:
    half = cast_like(cast(dout, "Float64") * 0.5, dout) if dtype.is_integral else dout * 0.5
    return where(x == y, half, dout)


@formula
def maximum_grad(x: Tensor, y: Tensor, dout: Tensor) -> tuple[Tensor, Tensor]:
    share = _halved_at_ties(x, y, dout)
    return sum_to(where(x >= y, share, 0), x), sum_to(where(y >= x, share, 0), y)


@formula
def minimum_grad(x: Tensor, y: Tensor, dout: Tensor) -> tuple[Tensor, Tensor]:
    share = _halved_at_ties(x, y, dout)
    return sum_to(where(x <= y, share, 0), x), sum_to(where(y <= x, share, 0), y)


def _wins(is_ahead: Tensor, rival: Tensor) -> Tensor:
    """In fmax and fmin, anything beats a NaN."""
    return is_ahead if dtype.is_integral else is_ahead | (rival != rival)


def _route(to_x: Tensor, x: Tensor, y: Tensor, dout: Tensor) -> tuple[Tensor, Tensor]:
    return sum_to(where(to_x, dout, 0), x), sum_to(where(to_x, 0, dout), y)


@formula
def fmax(x: Tensor, y: Tensor) -> Tensor:
    return where(_wins(x >= y, y), x, y)


@formula
def fmax_grad(x: Tensor, y: Tensor, dout: Tensor) -> tuple[Tensor, Tensor]:
    return _route(_wins(x >= y, y), x, y, dout)


@formula
def fmin(x: Tensor, y: Tensor) -> Tensor:
    return where(_wins(x <= y, y), x, y)


@formula
def fmin_grad(x: Tensor, y: Tensor, dout: Tensor) -> tuple[Tensor, Tensor]:
    return _route(_wins(x <= y, y), x, y, dout)


@formula
def clip(x: Tensor, low: Number, high: Number) -> Tensor:
    if low.like(x) > high.like(x):
        raise ValueError("min must not be greater than max")
    return aclnn.Clamp(x, low.like(x), high.like(x))


@formula
def clip_grad(x: Tensor, dout: Tensor, low: Number, high: Number) -> Tensor:
    return where(aclnn.Clamp(x, low.like(x), high.like(x)) == x, dout, 0)
