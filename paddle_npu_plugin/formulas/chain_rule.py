"""Higher gradients of a pointwise function, from its derivatives. None stands for zero."""

from functools import reduce
from operator import add, mul

from paddle_npu_plugin.formulas.language import Tensor, full_like

Factor = Tensor | None
Pair = tuple[Tensor, Tensor]
Triple = tuple[Tensor, Tensor, Tensor]


def optional(x: Tensor) -> Factor:
    return x if x else None


def _sum_of_products(like: Tensor, *terms: tuple[Factor, ...]) -> Tensor:
    products = [reduce(mul, term) for term in terms if all(x is not None for x in term)]
    return reduce(add, products) if products else full_like(like, 0)  # type: ignore[return-value]


def second_order(first: Factor, second: Factor, dout: Tensor, ddx: Tensor) -> Pair:
    """The gradients of `dout * first`, by x and by dout."""
    return _sum_of_products(ddx, (second, ddx, dout)), _sum_of_products(ddx, (first, ddx))


def third_order(
    derivatives: tuple[Factor, Factor, Factor],
    x: Tensor,
    dout: Factor,
    ddx: Factor,
    d_dx: Factor,
    d_ddout: Factor,
) -> Triple:
    """The gradients of `second_order`, by x, dout and ddx."""
    first, second, third = derivatives
    return (
        _sum_of_products(x, (third, d_dx, dout, ddx), (second, d_ddout, ddx)),
        _sum_of_products(x, (second, d_dx, ddx)),
        _sum_of_products(x, (second, d_dx, dout), (first, d_ddout)),
    )
