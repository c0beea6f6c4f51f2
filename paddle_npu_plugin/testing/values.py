"""Host values with Paddle's dtypes, and their comparison."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import paddle
from numpy.typing import ArrayLike, NDArray

HALVES = ("float16", "bfloat16")
# Relative to each value, and to the typical size of the values around it.
TOLERANCE = {
    "bfloat16": 2e-2,
    "float16": 3e-3,
    "float32": 2e-5,
    "complex64": 2e-5,
    "float64": 1e-9,
    "complex128": 1e-9,
}


def bfloat16_bits(values: ArrayLike) -> NDArray[np.uint16]:
    """Rounds to nearest even. Paddle reads a uint16 array as bfloat16."""
    floats = np.asarray(values, np.float32)
    bits = floats.view(np.uint32).astype(np.uint64)
    rounded = (bits + 0x7FFF + (bits >> 16 & 1)) >> 16
    return np.where(np.isnan(floats), 0x7FC0, rounded).astype(np.uint16)


@dataclass(frozen=True)
class Array:
    """A numpy array and the Paddle dtype that it stands for. Half types are held as float32."""

    values: NDArray[Any]
    dtype: str

    @staticmethod
    def of(values: ArrayLike, dtype: str | None = None) -> Array:
        """Rounds `values` to `dtype`. Without one, uint16 means the bits of bfloat16."""
        array = np.asarray(values)
        if dtype == "bfloat16":
            array, dtype = bfloat16_bits(array), None
        if dtype is None and array.dtype == np.uint16:
            return Array(np.asarray(array.astype(np.uint32) << 16).view(np.float32), "bfloat16")
        dtype = dtype or array.dtype.name
        return Array(array.astype(dtype).astype("float32" if dtype in HALVES else dtype), dtype)

    @property
    def is_inexact(self) -> bool:
        return self.dtype in TOLERANCE

    def widened(self) -> Array:
        return Array(self.values, "float32") if self.dtype in HALVES else self

    def stored(self) -> NDArray[Any]:
        """As Paddle takes it."""
        if self.dtype == "bfloat16":
            return bfloat16_bits(self.values)
        return self.values.astype(self.dtype, order="C")

    def tensor(self) -> paddle.Tensor:
        """On the current device. This launches nothing."""
        return paddle.to_tensor(self.stored())


def to_numpy(tensor: paddle.Tensor) -> NDArray[Any]:
    """The values of a tensor, with the half types as float32."""
    return Array.of(np.array(tensor.numpy())).values


def assert_close(
    got: Sequence[Array | None],
    want: Sequence[Array | None],
    *,
    rtol: float | None = None,
    atol: float | None = None,
    precision: str = "float64",
    label: str = "",
) -> None:
    """`want` may be float32 where `got` is a half type. `precision` is the inputs' dtype."""
    if len(got) != len(want):
        raise AssertionError(f"{label}: {len(got)} results, expected {len(want)}")
    for index, (ours, theirs) in enumerate(zip(got, want, strict=True)):
        where = f"{label} result {index}"
        if ours is None or theirs is None:
            if any(x is not None and x.values.any() for x in (ours, theirs)):
                raise AssertionError(f"{where} is missing on one side and not zero on the other")
            continue
        if ours.dtype != theirs.dtype and ours.widened().dtype != theirs.dtype:
            raise AssertionError(f"{where} is {ours.dtype}, expected {theirs.dtype}")
        if ours.values.shape != theirs.values.shape:
            raise AssertionError(f"{where} is {ours.values.shape}, expected {theirs.values.shape}")
        if not ours.is_inexact:
            np.testing.assert_array_equal(ours.values, theirs.values, err_msg=where)
            continue
        relative = rtol
        if relative is None:
            relative = max(TOLERANCE[ours.dtype], TOLERANCE.get(precision, 0.0))
        finite = np.abs(theirs.values[np.isfinite(theirs.values)]).astype(np.float64)
        typical = float(np.mean(finite)) if finite.size else 0.0
        absolute = relative * typical if atol is None else atol
        np.testing.assert_allclose(ours.values, theirs.values, relative, absolute, err_msg=where)
