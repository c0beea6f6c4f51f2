"""silu(x) * y. Without y, the two are the halves of x's last axis."""

from paddle_npu_plugin.formulas.activation import silu, swish_grad
from paddle_npu_plugin.formulas.language import Tensor, aclnn, dtype, formula

INCLUDES = ["kernels/common/halves.h"]


def _halves(x: Tensor) -> tuple[Tensor, Tensor]:
    return Tensor("half_of", x, 0), Tensor("half_of", x, 1)


@formula
def swiglu(x: Tensor, y: Tensor) -> Tensor:
    if not y and dtype.is_narrow_float:
        return aclnn.SwiGlu(x, -1)
    gate, value = (x, y) if y else _halves(x)
    return silu(gate) * value


@formula
def swiglu_grad(x: Tensor, y: Tensor, dout: Tensor) -> tuple[Tensor, Tensor | None]:
    if not y and dtype.is_narrow_float:
        return aclnn.SwiGluGrad(dout, x, -1), None
    gate, value = (x, y) if y else _halves(x)
    gradients = swish_grad(gate, dout * value), dout * silu(gate)
    return gradients if y else (Tensor("join_halves", *gradients), None)
