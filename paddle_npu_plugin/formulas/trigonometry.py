"""Circular and hyperbolic functions, their inverses and their gradients."""

from paddle_npu_plugin.formulas.language import Tensor, aclnn, formula


@formula
def sin(x: Tensor) -> Tensor:
    return aclnn.Sin(x)
