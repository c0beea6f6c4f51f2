"""Rounding. Integers stay as they are, and every gradient is zero."""

from paddle_npu_plugin.formulas.complex import imag_part, make_complex, real_part
from paddle_npu_plugin.formulas.language import (
    Number,
    Tensor,
    aclnn,
    dtype,
    formula,
    full_like,
    where,
)

INCLUDES = ["kernels/common/complex.h"]


@formula
def floor(x: Tensor) -> Tensor:
    return x if dtype.is_integral else aclnn.Floor(x)


@formula
def ceil(x: Tensor) -> Tensor:
    return x if dtype.is_integral else aclnn.Ceil(x)


@formula
def trunc(x: Tensor) -> Tensor:
    if dtype.name == "Float64":
        return where(x < 0, ceil(x), floor(x))
    return x if dtype.is_integral else aclnn.Trunc(x)


@formula
def rint(x: Tensor) -> Tensor:
    return x if dtype.is_integral else aclnn.Round(x)


@formula("round")
def round_to(x: Tensor, decimals: Number) -> Tensor:
    def part(y: Tensor) -> Tensor:
        return rint(y) if dtype.is_integral or decimals == 0 else aclnn.RoundDecimals(y, decimals)

    return make_complex(part(real_part(x)), part(imag_part(x))) if dtype.is_complex else part(x)


@formula("floor_grad", "ceil_grad", "trunc_grad", "rint_grad", "round_grad")
def rounding_grad(dout: Tensor) -> Tensor:
    return full_like(dout, 0)
