"""Tests of single values, and selection by a condition."""

import math

from paddle_npu_plugin.formulas.complex import imag_part, magnitude, real_part
from paddle_npu_plugin.formulas.language import (
    Number,
    Tensor,
    aclnn,
    cast_like,
    dtype,
    formula,
    sum_to,
    where,
)


@formula
def logical_not(x: Tensor) -> Tensor:
    return x == 0 if dtype.is_complex else ~x


@formula
def isnan(x: Tensor) -> Tensor:
    return x != x


@formula
def isinf(x: Tensor) -> Tensor:
    if dtype.is_complex:
        return aclnn.IsInf(real_part(x)) | aclnn.IsInf(imag_part(x))
    return aclnn.IsInf(x)


@formula
def isfinite(x: Tensor) -> Tensor:
    if dtype.is_complex:
        return aclnn.IsFinite(real_part(x)) & aclnn.IsFinite(imag_part(x))
    return x == x if dtype.is_integral else aclnn.IsFinite(x)


@formula
def isclose(x: Tensor, y: Tensor, rtol: Number, atol: Number, equal_nan: Number) -> Tensor:
    if not dtype.is_complex:
        return aclnn.IsClose(x, y, Number(rtol.real), Number(atol.real), equal_nan)
    error = magnitude(x - y)
    close = (x == y) | ((error <= magnitude(y) * rtol + atol) & (error < math.inf))
    return close | (isnan(x) & isnan(y)) if equal_nan else close


@formula("where", condition="Bool")
def select(condition: Tensor, x: Tensor, y: Tensor) -> Tensor:
    return where(condition, x, y)


@formula(condition="Bool")
def where_grad(condition: Tensor, x: Tensor, y: Tensor, dout: Tensor) -> tuple[Tensor, Tensor]:
    return sum_to(where(condition, dout, 0), x), sum_to(where(condition, 0, dout), y)


@formula(mask="Bool")
def masked_fill(x: Tensor, mask: Tensor, value: Tensor) -> Tensor:
    # The value may have the shape [1] even where the result is 0-d.
    filled = where(mask, cast_like(value, x), x)
    return cast_like(filled, x) if Number("x.rank() < value.rank()") else filled


@formula(mask="Bool")
def masked_fill_grad(x: Tensor, mask: Tensor, value: Tensor, dout: Tensor) -> tuple[Tensor, Tensor]:
    dvalue, dx = where_grad(mask, value, x, dout)
    return dx, dvalue
