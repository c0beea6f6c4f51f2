"""Losses that are computed element by element."""

from paddle_npu_plugin.formulas.language import Number, Tensor, aclnn, formula, where, widen


@formula
def bce_loss(p: Tensor, label: Tensor) -> Tensor:
    p = widen(p)
    log_p, log_q = aclnn.ClampMin(aclnn.Log(p), -100), aclnn.ClampMin(aclnn.Log1p(-p), -100)
    return (widen(label) - 1) * log_q - label * log_p


@formula
def bce_loss_grad(p: Tensor, label: Tensor, dout: Tensor) -> Tensor:
    p = widen(p)
    return dout * (p - label) / aclnn.ClampMin((1 - p) * p, 1e-12)


@formula
def log_loss(p: Tensor, label: Tensor, epsilon: Number) -> Tensor:
    p = widen(p)
    return (widen(label) - 1) * aclnn.Log(1 - p + epsilon) - label * aclnn.Log(p + epsilon)


@formula
def log_loss_grad(p: Tensor, label: Tensor, dout: Tensor, epsilon: Number) -> Tensor:
    p = widen(p)
    return dout * ((1 - widen(label)) / (1 - p + epsilon) - label / (p + epsilon))


@formula
def huber_loss(x: Tensor, label: Tensor, delta: Number) -> tuple[Tensor, Tensor]:
    residual = label - x
    slope = aclnn.Clamp(residual, -delta, delta)
    return slope * (residual - 0.5 * slope), residual


@formula
def huber_loss_grad(residual: Tensor, dout: Tensor, delta: Number) -> tuple[Tensor, Tensor]:
    dlabel = dout * aclnn.Clamp(residual, -delta, delta)
    return -dlabel, dlabel


@formula
def hinge_loss(x: Tensor, label: Tensor) -> Tensor:
    return aclnn.ClampMin(1 - x * (2 * label - 1), 0)


@formula
def hinge_loss_grad(x: Tensor, label: Tensor, dout: Tensor) -> Tensor:
    sign = 1 - 2 * label
    return where(x * sign <= -1, 0, dout * sign)


@formula
def label_smooth_grad(dout: Tensor, epsilon: Number) -> Tensor:
    return dout * (1 - epsilon)
