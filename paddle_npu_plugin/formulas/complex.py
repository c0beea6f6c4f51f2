"""Complex numbers in formulas."""

from paddle_npu_plugin.formulas.language import Tensor, dtype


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
