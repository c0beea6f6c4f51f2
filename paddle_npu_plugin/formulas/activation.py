"""Smooth activations and their gradients.

The fused operators stop at float32, so float64 and complex numbers follow the definitions.
"""

import math

from paddle_npu_plugin.formulas.chain_rule import Pair, Triple, optional, second_order, third_order
from paddle_npu_plugin.formulas.complex import conj, imag_part, real_part
from paddle_npu_plugin.formulas.exponential import expm1, log1p
from paddle_npu_plugin.formulas.language import (
    Number,
    Tensor,
    Value,
    aclnn,
    dtype,
    formula,
    full_like,
    where,
    widen,
)
from paddle_npu_plugin.formulas.rectifier import between, ordered
from paddle_npu_plugin.formulas.trigonometry import tanh

INCLUDES = ["kernels/common/complex.h", "kernels/common/nudge.h"]
# From this threshold on, mish differs from its unthresholded form by less than float32 resolves.
MISH_SATURATES = 9
# The tanh form of GELU is x sigmoid(GELU_LINEAR x + GELU_CUBIC x^3).
GELU_LINEAR = math.sqrt(8 / math.pi)
GELU_CUBIC = 0.044715 * GELU_LINEAR


@formula
def sigmoid(x: Tensor) -> Tensor:
    return aclnn.Sigmoid(x) if dtype.is_narrow_float else 1 / (aclnn.Exp(-x) + 1)


@formula
def sigmoid_grad(out: Tensor, dout: Tensor) -> Tensor:
    if dtype.is_complex:  # CANN does not say whether its operator conjugates.
        return dout * conj(out * (1 - out))
    return aclnn.SigmoidBackward(dout, out)


@formula
def sigmoid_double_grad(out: Tensor, dout: Tensor, ddx: Tensor) -> Pair:
    return second_order(out * (1 - out), 1 - out * 2, dout, ddx)


@formula
def sigmoid_triple_grad(
    out: Tensor, dout: Tensor, ddx: Tensor, d_dx: Tensor, d_ddout: Tensor
) -> Triple:
    derivatives = out * (1 - out), 1 - out * 2, full_like(out, -2)
    return third_order(derivatives, out, dout, ddx, d_dx, optional(d_ddout))


@formula
def logsigmoid(x: Tensor) -> Tensor:
    if dtype.is_narrow_float:
        return aclnn.LogSigmoid(x)
    if dtype.is_complex:
        return -log1p(aclnn.Exp(-x))
    return aclnn.ClampMax(x, 0) - log1p(aclnn.Exp(-aclnn.Abs(x)))


@formula
def logsigmoid_grad(x: Tensor, dout: Tensor) -> Tensor:
    if dtype.is_narrow_float:
        return aclnn.LogSigmoidBackward(dout, x, x)  # The buffer is not read.
    return dout / conj(aclnn.Exp(x) + 1)


@formula
def logit(x: Tensor, eps: Number) -> Tensor:
    if dtype.is_narrow_float and eps <= 0.5:
        return aclnn.Logit(x, -1 if eps == 0 else eps)
    p = x if eps == 0 else aclnn.ClampMin(aclnn.ClampMax(x, 1 - eps), eps)
    return aclnn.Log(p / (1 - p))


@formula
def logit_grad(x: Tensor, dout: Tensor, eps: Number) -> Tensor:
    if dtype.is_narrow_float and eps >= 0 and eps <= 0.5:
        return aclnn.LogitGrad(x, dout, -1 if eps == 0 else eps)
    return where((x < eps) | (x > 1 - eps), math.nan if eps == 0 else 0, dout / (x * (1 - x)))


@formula("silu", "swish")
def silu(x: Tensor) -> Tensor:
    return aclnn.Silu(x) if dtype.is_narrow_float else x / (aclnn.Exp(-x) + 1)


@formula
def swish_grad(x: Tensor, dout: Tensor) -> Tensor:
    if dtype.is_narrow_float:
        return aclnn.SiluBackward(dout, x)
    return dout * conj(sigmoid(x) * (x * (1 - sigmoid(x)) + 1))


@formula
def silu_grad(x: Tensor, out: Tensor, dout: Tensor) -> Tensor:
    return swish_grad(x, dout)


@formula
def softplus(x: Tensor, beta: Value, threshold: Value) -> Tensor:
    if dtype.is_narrow_float:
        return aclnn.Softplus(x, beta, threshold)
    return where(ordered(x * beta) > threshold, x, log1p(aclnn.Exp(x * beta)) / beta)


@formula
def softplus_grad(x: Tensor, dout: Tensor, beta: Number, threshold: Number) -> Tensor:
    if dtype.is_narrow_float:
        return aclnn.SoftplusBackward(dout, x, beta, threshold)
    return dout * conj(where(ordered(x * beta) > threshold, 1, sigmoid(x * beta)))


@formula
def softplus_double_grad(
    x: Tensor, dout: Tensor, ddx: Tensor, beta: Number, threshold: Number
) -> Pair:
    z = widen(x) * beta
    linear = ordered(z) > threshold
    second = where(linear, 0, sigmoid(z) * sigmoid(-z) * beta)
    return second_order(where(linear, 1, sigmoid(z)), second, dout, ddx)


@formula
def soft_relu(x: Tensor, threshold: Number) -> Tensor:
    return softplus(aclnn.Clamp(x, -threshold, threshold), 1, 40)


@formula
def soft_relu_grad(x: Tensor, out: Tensor, dout: Tensor, threshold: Number) -> Tensor:
    return between(out, -threshold, threshold, -(expm1(-out) * dout))


@formula
def mish(x: Tensor, threshold: Number) -> Tensor:
    if dtype.is_narrow_float and threshold >= MISH_SATURATES:
        return aclnn.Mish(x)
    return x * tanh(softplus(widen(x), 1, threshold))


@formula
def mish_grad(x: Tensor, dout: Tensor, threshold: Number) -> Tensor:
    if dtype.is_narrow_float and threshold >= MISH_SATURATES:
        return aclnn.MishBackward(dout, x)
    soft = softplus(widen(x), 1, threshold)
    return dout * (tanh(soft) - aclnn.TanhBackward(x * expm1(-soft), tanh(soft)))


def _magnitude(x: Tensor) -> Tensor:
    if dtype.is_complex:
        return aclnn.Sqrt(real_part(x) * real_part(x) + imag_part(x) * imag_part(x))
    return aclnn.Abs(x)


@formula
def softsign(x: Tensor) -> Tensor:
    return x / (_magnitude(x) + 1)


@formula
def softsign_grad(x: Tensor, dout: Tensor) -> Tensor:
    divisor = _magnitude(x) + 1
    if dtype.is_complex:
        return dout / divisor * (1 - x * (real_part(x) / (divisor * _magnitude(x))))
    return dout / divisor / divisor


def _elu(x: Tensor, alpha: Value, scale: Value = 1, input_scale: Value = 1) -> Tensor:
    if dtype.is_narrow_float:
        return aclnn.Elu(x, alpha, scale, input_scale)
    return where(x > 0, x, expm1(x * input_scale) * alpha) * scale


def _elu_grad(x: Tensor, dout: Tensor, alpha: Value, input_scale: Value = 1) -> Tensor:
    if dtype.is_narrow_float:
        return aclnn.EluBackward(dout, alpha, 1, input_scale, False, x)
    return dout * where(x > 0, 1, aclnn.Exp(x * input_scale) * (alpha * input_scale))


@formula
def elu(x: Tensor, alpha: Number) -> Tensor:
    return _elu(x, alpha)


@formula
def elu_grad(x: Tensor, out: Tensor, dout: Tensor, alpha: Number) -> Tensor:
    return _elu_grad(x, dout, alpha)


@formula
def elu_double_grad(x: Tensor, dout: Tensor, ddx: Tensor, alpha: Number) -> Pair:
    ddout = _elu_grad(x, ddx, alpha)
    return where(x > 0, 0, ddout * dout), ddout


@formula
def celu(x: Tensor, alpha: Number) -> Tensor:
    if alpha == 0:
        raise ValueError("alpha must not be 0")
    return _elu(x, alpha, input_scale=1 / alpha)


@formula
def celu_grad(x: Tensor, dout: Tensor, alpha: Number) -> Tensor:
    return _elu_grad(x, dout, alpha, 1 / alpha)


@formula
def celu_double_grad(x: Tensor, dout: Tensor, ddx: Tensor, alpha: Number) -> Pair:
    ddout = celu_grad(x, ddx, alpha)
    return where(x > 0, 0, ddout * dout / alpha), ddout


@formula
def selu(x: Tensor, scale: Number, alpha: Number) -> Tensor:
    return _elu(x, alpha, scale)


@formula
def selu_grad(out: Tensor, dout: Tensor, scale: Number, alpha: Number) -> Tensor:
    if dtype.is_narrow_float and alpha >= 0:
        return aclnn.EluBackward(dout, alpha, scale, 1, True, out)
    return dout * where(out > 0, scale, out + alpha * scale)


def _gelu_gate(x: Tensor, approximate: Number) -> Tensor:
    if approximate:
        return sigmoid(x * (x * x * GELU_CUBIC + GELU_LINEAR))
    return 0.5 - aclnn.Erf(x * math.sqrt(0.5)) * -0.5


@formula
def gelu(x: Tensor, approximate: Number) -> Tensor:
    if dtype.is_narrow_float:
        return aclnn.GeluV2(x, approximate)
    return x * _gelu_gate(x, approximate)


@formula
def gelu_grad(x: Tensor, dout: Tensor, approximate: Number) -> Tensor:
    if dtype.is_narrow_float:
        return aclnn.GeluBackwardV2(dout, x, "tanh" if approximate else "none")
    gate = _gelu_gate(x, approximate)
    if approximate:
        density = sigmoid_grad(gate, x * x * (3 * GELU_CUBIC) + GELU_LINEAR)
    else:
        density = aclnn.Exp(x * x * -0.5) / math.sqrt(2 * math.pi)
    return dout * (gate + x * density)
