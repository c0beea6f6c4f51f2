"""Operations on the bits of integers and of floats."""

from paddle_npu_plugin.formulas.language import (
    Number,
    Tensor,
    aclnn,
    dtype,
    formula,
    full_like,
    sum_to,
    where,
)

INCLUDES = ["kernels/common/bits.h"]


def _width() -> int:
    return int("".join(filter(str.isdigit, dtype.name)))


def _bits(x: Tensor) -> Tensor:
    return x if dtype.is_integral else Tensor("bits_of", x, dtype=f"Int{_width()}")


def _reinterpret(x: Tensor, to: str) -> Tensor:
    return Tensor("reinterpret", x, Number(f"DType::{to}"), dtype=to)


@formula
def bitwise_and(x: Tensor, y: Tensor) -> Tensor:
    return aclnn.BitwiseAndTensor(x, y)


@formula
def bitwise_or(x: Tensor, y: Tensor) -> Tensor:
    return aclnn.BitwiseOrTensor(x, y)


@formula
def bitwise_xor(x: Tensor, y: Tensor) -> Tensor:
    return aclnn.BitwiseXorTensor(x, y)


@formula
def bitwise_not(x: Tensor) -> Tensor:
    return aclnn.BitwiseNot(x)


def _valid_count(count: Tensor) -> tuple[Tensor, Tensor]:
    """A count that aclnn defines a shift for, and where Paddle shifts out all bits instead."""
    valid = aclnn.Clamp(count, 0, _width() - 1)
    return valid, valid != count


@formula
def bitwise_left_shift(x: Tensor, y: Tensor, is_arithmetic: Number) -> Tensor:
    count, beyond = _valid_count(y)
    return where(beyond, 0, aclnn.LeftShift(x, count))


@formula
def bitwise_right_shift(x: Tensor, y: Tensor, is_arithmetic: Number) -> Tensor:
    count, beyond = _valid_count(y)
    if dtype.name != "UInt8" and is_arithmetic:
        return aclnn.RightShift(x, where(beyond, _width() - 1, count))
    unsigned = f"UInt{_width()}"
    shifted = aclnn.RightShift(_reinterpret(x, unsigned), _reinterpret(count, unsigned))
    return where(beyond, 0, _reinterpret(shifted, dtype.name))


def _negated_by(x: Tensor, y: Tensor) -> Tensor:
    """Tests y's bits, because aclnnSignbit misses a float64 -0.0."""
    return where(_bits(y) < 0, -x, x)


@formula
def copysign(x: Tensor, y: Tensor) -> Tensor:
    return _negated_by(aclnn.Abs(x), y)


@formula
def copysign_grad(x: Tensor, y: Tensor, dout: Tensor) -> tuple[Tensor, Tensor]:
    return sum_to(_negated_by(dout * aclnn.Sign(x), y), x), full_like(y, 0)


@formula
def nextafter(x: Tensor, y: Tensor) -> Tensor:
    # Floats of one sign are ordered as their bits are.
    moved = where((x < y) == (x > 0), _bits(x) + 1, _bits(x) - 1)
    smallest = where(y < 0, 1 - 2 ** (_width() - 1), full_like(_bits(y), 1))
    stepped = _reinterpret(where(x == 0, smallest, moved), dtype.name)
    return where((x < y) | (x > y), stepped, where(x != x, x, y))
