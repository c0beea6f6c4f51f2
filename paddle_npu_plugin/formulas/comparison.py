"""Comparisons, and selection by a condition."""

from paddle_npu_plugin.formulas.language import Tensor, formula, sum_to, where


@formula
def not_equal(x: Tensor, y: Tensor) -> Tensor:
    return x != y


@formula("where", condition="Bool")
def select(condition: Tensor, x: Tensor, y: Tensor) -> Tensor:
    return where(condition, x, y)


@formula(condition="Bool")
def where_grad(condition: Tensor, x: Tensor, y: Tensor, dout: Tensor) -> tuple[Tensor, Tensor]:
    return sum_to(where(condition, dout, 0), x), sum_to(where(condition, 0, dout), y)
