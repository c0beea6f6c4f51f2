"""Straight-through estimators: the gradient passes a quantiser unchanged."""

from paddle_npu_plugin.formulas.language import Number, Tensor, formula


@formula
def straight_through_estimator_grad(dout: Tensor) -> Tensor:
    return dout


@formula
def fake_quantize_dequantize_abs_max_grad(dout: Tensor, bits: Number, rounding: Number) -> Tensor:
    return dout


@formula
def fake_channel_wise_quantize_dequantize_abs_max_grad(
    dout: Tensor, bits: Number, rounding: Number, axis: Number
) -> Tensor:
    return dout


@formula
def fake_quantize_dequantize_moving_average_abs_max_grad(
    dout: Tensor, rate: Number, bits: Number, is_test: Number, rounding: Number
) -> Tensor:
    return dout
