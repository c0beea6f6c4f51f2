"""Higher gradients of a pointwise function, from its derivatives. None stands for zero.

The first gradient of a complex function is `dout * conj(first)`. It is not holomorphic in x, which
is why the higher ones conjugate some of their seeds too.
"""

from functools import reduce
from operator import add, mul

from paddle_npu_plugin.formulas.complex import conj
from paddle_npu_plugin.formulas.language import Tensor, full_like

Factor = Tensor | None
Pair = tuple[Tensor, Tensor]
Triple = tuple[Tensor, Tensor, Tensor]


def optional(x: Tensor) -> Factor:
    return x if x else None


def _bar(x: Factor) -> Factor:
    return None if x is None else conj(x)


def _sum_of_products(like: Tensor, *terms: tuple[Factor, ...]) -> Tensor:
    products = [reduce(mul, term) for term in terms if all(x is not None for x in term)]
    return reduce(add, products) if products else full_like(like, 0)  # type: ignore[return-value]


def second_order(first: Factor, second: Factor, dout: Tensor, ddx: Tensor) -> Pair:
    """The gradients of `dout * conj(first)`, by x and by dout."""
    by_x = _sum_of_products(ddx, (_bar(second), conj(ddx), dout))
    return by_x, _sum_of_products(ddx, (first, ddx))


def third_order(
    derivatives: tuple[Factor, Factor, Factor],
    x: Tensor,
    dout: Factor,
    ddx: Factor,
    d_dx: Factor,
    d_ddout: Factor,
) -> Triple:
    """The gradients of `second_order`, by x, dout and ddx."""
    first, second, third = map(_bar, derivatives)
    return (
        _sum_of_products(x, (third, _bar(d_dx), dout, _bar(ddx)), (second, d_ddout, _bar(ddx))),
        _sum_of_products(x, (derivatives[1], d_dx, ddx)),
        _sum_of_products(x, (second, _bar(d_dx), dout), (first, d_ddout)),
    )
