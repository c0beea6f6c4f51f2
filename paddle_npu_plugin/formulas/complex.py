"""Complex numbers: their parts, for other formulas too, and the kernels that work on them."""

import math

from paddle_npu_plugin.formulas.language import (
    Member,
    Tensor,
    aclnn,
    dtype,
    formula,
    full_like,
    sum_to,
    where,
)


def conj(x: Tensor) -> Tensor:
    """The conjugate, which costs nothing where the kernel's dtype is real."""
    return Tensor("conj", x) if dtype.is_complex else x


def _part_type() -> str:
    return "Float64" if dtype.name in ("Float64", "Complex128") else "Float32"


def real_part(x: Tensor) -> Tensor:
    return Tensor("real_part", x, dtype=_part_type())


def imag_part(x: Tensor) -> Tensor:
    return Tensor("imag_part", x, dtype=_part_type())


def make_complex(real: Tensor, imag: Tensor) -> Tensor:
    whole = "Complex128" if _part_type() == "Float64" else "Complex64"
    return Tensor("make_complex", real, imag, dtype=whole)


def magnitude(x: Tensor) -> Tensor:
    """|x|. For complex numbers, which CANN 8.1's aclnnAbs lacks, no square overflows."""
    if not dtype.is_complex:
        return aclnn.Abs(x)
    parts = aclnn.Abs(real_part(x)), aclnn.Abs(imag_part(x))
    larger, smaller = aclnn.Maximum(*parts), aclnn.Minimum(*parts)
    ratio = where(larger == smaller, 1, smaller / larger)
    return aclnn.Sqrt(ratio * ratio + 1) * larger


def _zero_like(x: Tensor) -> Tensor:
    return Tensor("full", [], 0, Member(x, "dtype"))


@formula("conj")
def conjugate(x: Tensor) -> Tensor:
    return conj(x)


@formula("complex")
def from_parts(x: Tensor, y: Tensor) -> Tensor:
    if dtype.is_half:
        raise NotImplementedError
    return make_complex(x, y)


@formula
def complex_grad(x: Tensor, y: Tensor, dout: Tensor) -> tuple[Tensor, Tensor]:
    if dtype.is_half:
        raise NotImplementedError
    return sum_to(real_part(dout), x), sum_to(imag_part(dout), y)


@formula
def real(x: Tensor) -> Tensor:
    return real_part(x)


@formula
def real_grad(dout: Tensor) -> Tensor:
    return make_complex(dout, _zero_like(dout))


@formula
def imag(x: Tensor) -> Tensor:
    return imag_part(x)


@formula
def imag_grad(dout: Tensor) -> Tensor:
    return make_complex(_zero_like(dout), dout)


@formula
def angle(x: Tensor) -> Tensor:
    if dtype.is_complex:
        return aclnn.Atan2(imag_part(x), real_part(x))
    return where(x < 0, math.pi, where(x >= 0, 0, x))


@formula
def angle_grad(x: Tensor, dout: Tensor) -> Tensor:
    if not dtype.is_complex:
        return full_like(x, 0)
    return where(x == 0, 0, imag_grad(dout) / conj(x))
