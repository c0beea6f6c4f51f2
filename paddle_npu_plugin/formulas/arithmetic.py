"""The four operations and their gradients."""

from paddle_npu_plugin.formulas.language import Number, Tensor, formula, sum_to


@formula
def add(x: Tensor, y: Tensor) -> Tensor:
    return x + y


@formula
def add_grad(x: Tensor, y: Tensor, dout: Tensor, axis: Number) -> tuple[Tensor, Tensor]:
    if axis != -1:
        raise NotImplementedError("a broadcast axis")
    return sum_to(dout, x), sum_to(dout, y)
