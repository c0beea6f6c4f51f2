"""The error, gamma and Bessel functions."""

import math

from paddle_npu_plugin.formulas.language import (
    Number,
    Tensor,
    aclnn,
    dtype,
    formula,
    sum_to,
    where,
    widen,
)

INCLUDES = ["kernels/common/special.h"]


@formula
def erf(x: Tensor) -> Tensor:
    return aclnn.Erf(x)


@formula
def erf_grad(x: Tensor, dout: Tensor) -> Tensor:
    return aclnn.Exp(math.log(2 / math.sqrt(math.pi)) - widen(x) * x) * dout


@formula
def erfinv(x: Tensor) -> Tensor:
    return aclnn.Erfinv(x)


@formula
def erfinv_grad(out: Tensor, dout: Tensor) -> Tensor:
    return aclnn.Exp(widen(out) * out + math.log(math.sqrt(math.pi) / 2)) * dout


@formula("lgamma", "gammaln")
def lgamma(x: Tensor) -> Tensor:
    return aclnn.Lgamma(x)


@formula("lgamma_grad", "gammaln_grad")
def lgamma_grad(x: Tensor, dout: Tensor) -> Tensor:
    return aclnn.Digamma(x) * dout


@formula
def digamma(x: Tensor) -> Tensor:
    return aclnn.Digamma(x)


@formula
def digamma_grad(x: Tensor, dout: Tensor) -> Tensor:
    return Tensor("polygamma", widen(x), 1) * dout


@formula
def polygamma(x: Tensor, n: Number) -> Tensor:
    return Tensor("polygamma", widen(x), n)


@formula
def polygamma_grad(x: Tensor, dout: Tensor, n: Number) -> Tensor:
    return polygamma(x, n + 1) * dout


@formula
def gammaincc_grad(a: Tensor, x: Tensor, dout: Tensor) -> Tensor:
    exponent = where(a == 1, 0, (widen(a) - 1) * aclnn.Log(widen(x)))
    return -sum_to(aclnn.Exp(exponent - x - aclnn.Lgamma(widen(a))) * dout, x)


def _scaled_bessel(x: Tensor, order: int) -> Tensor:
    return Tensor("scaled_bessel", widen(x), order)


def _growth(x: Tensor) -> Tensor:
    return aclnn.Exp(aclnn.Abs(widen(x)))


@formula
def i0e(x: Tensor) -> Tensor:
    return _scaled_bessel(x, 0)


@formula
def i1e(x: Tensor) -> Tensor:
    return _scaled_bessel(x, 1)


@formula
def i0(x: Tensor) -> Tensor:
    return i0e(x) * _growth(x)


@formula
def i1(x: Tensor) -> Tensor:
    return i1e(x) * _growth(x)


@formula
def i0_grad(x: Tensor, dout: Tensor) -> Tensor:
    return i1(x) * dout


@formula
def i1_grad(x: Tensor, out: Tensor, dout: Tensor) -> Tensor:
    return where(x == 0, 0.5, i0(x) - widen(out) / x) * dout


# The next two subtract close values, for which a half type's `out` is too coarse.
@formula
def i0e_grad(x: Tensor, out: Tensor, dout: Tensor) -> Tensor:
    return (i1e(x) - aclnn.Sign(x) * (i0e(x) if dtype.is_half else out)) * dout


@formula
def i1e_grad(x: Tensor, out: Tensor, dout: Tensor) -> Tensor:
    out = i1e(x) if dtype.is_half else out
    return where(x == 0, 0.5, i0e(x) - out * aclnn.Sign(x) - out / x) * dout
