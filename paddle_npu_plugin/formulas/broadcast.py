"""Paddle's legacy broadcasting, where an `axis` attribute places the operand of lower rank."""

from collections.abc import Callable

from paddle_npu_plugin.formulas.language import Number, Tensor, formula

Binary = Callable[[Tensor, Tensor], Tensor]


def formula_with_axis(function: Binary) -> Binary:
    """Registers a kernel and its `_raw` form, which needs kernels/common/broadcast.h."""

    def raw(x: Tensor, y: Tensor, axis: Number) -> Tensor:
        return function(Tensor("aligned", x, y, axis), Tensor("aligned", y, x, axis))

    raw.__module__ = function.__module__
    formula(f"{function.__name__}_raw")(raw)
    return formula(function)
