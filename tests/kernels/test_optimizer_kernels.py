"""Optimiser kernels and arguments that no class of paddle.optimizer reaches in eager mode."""

from itertools import product

import numpy as np
import paddle
from paddle import _C_ops, _legacy_C_ops

from paddle_npu_plugin.testing.device import DeviceTest
from tests.kernels.training import FLOATS, SHAPES, draw, on, read, tensor

TOLERANCE = {"float32": 2e-5, "float16": 4e-3, "bfloat16": 3e-2, "float64": 2e-5}


def tensors(seed, dtype="float32", *, positive=False):
    return [tensor(abs(x) + 0.5 if positive else x, dtype) for x in draw(SHAPES, seed)]


def number(value, dtype="float32"):
    return paddle.full([1], value, dtype)


def state_type(dtype):
    return "float64" if dtype == "float64" else "float32"


def adam_state(dtype, power_device=None):
    state = state_type(dtype)
    powers = [[number(beta, state).to(power_device) for _ in SHAPES] for beta in (0.9, 0.99)]
    return tensors(0, dtype), tensors(1, state), tensors(2, state, positive=True), *powers


def flatten(lists):
    return [x for items in lists for x in items]


def fused_adam(dtype, *, use_adamw=True, skip=None):
    params, first, second, *powers = state = adam_state(dtype)
    _C_ops.fused_adam_(
        params, tensors(3, dtype), number(0.1), first, second, None, *powers, None, skip,
        0.9, 0.99, 1e-3, 32, 0.2, use_adamw, False, False, False,
    )  # fmt: skip
    return flatten(state)


def merged_adam(dtype):
    params, first, second, *powers = state = adam_state(dtype)
    rates = [number(rate, state_type(dtype)) for rate in (0.1, 0.2, 0.3)]
    _C_ops.merged_adam_(
        params, tensors(3, dtype), rates, first, second, None, *powers, None, 0.9, 0.99, 1e-3,
        False, False, False,
    )  # fmt: skip
    return flatten(state)


def merged_momentum(dtype):
    params, velocities = tensors(0, dtype), tensors(1, state_type(dtype))
    _C_ops.merged_momentum_(
        params, tensors(2, dtype), velocities, [number(0.1, state_type(dtype))], None, 0.9, True,
        ["l2_decay", "", "l2_decay"], [0.1, 0.2, 0.3], False, 1.0,
    )  # fmt: skip
    return params + velocities


def adamw(dtype, power_device=None, skip=None, *, global_powers=False, grad=None):
    param, first, second, *powers = state = [x[0] for x in adam_state(dtype, power_device)]
    _C_ops.adamw_(
        param, tensors(3, dtype)[0] if grad is None else grad, number(0.1), first, second, None,
        *powers, None, skip, 0.9, 0.99, 1e-3, 1.0, 0.2, True, False, 1000, False, global_powers,
        False,
    )  # fmt: skip
    return state


def decayed_adagrad(dtype):
    param, grad, squares = (tensors(seed, dtype, positive=seed == 2)[0] for seed in range(3))
    return _C_ops.decayed_adagrad(param, grad, squares, number(0.125, dtype), 0.9, 1e-3)


def ftrl(dtype, exponent=-0.5):
    param, squares, linear, grad = (tensors(i, dtype, positive=i == 1)[0] for i in range(4))
    return _C_ops.ftrl(param, squares, linear, grad, number(0.5, dtype), 0.75, 0.1, exponent)


def lars(dtype, decay=0.1):
    params, velocities = tensors(0, dtype), tensors(1, state_type(dtype))
    params[1].zero_()
    _legacy_C_ops.lars_momentum(
        params, tensors(2, dtype), velocities, [number(0.1)] * len(SHAPES), params,
        velocities, "mu", 0.9, "lars_coeff", 0.5, "lars_weight_decay", [decay] * len(SHAPES),
        "epsilon", 0.01, "rescale_grad", 0.5,
    )  # fmt: skip
    return params + velocities


def average_accumulates(dtype):
    sums = [tensor(np.zeros(SHAPES[0], "float32"), dtype) for _ in range(3)]
    # The second step moves the recent sum aside, and the fourth closes a window.
    counts = [number(count, "int64") for count in (0, 0, 16382)]
    history = []
    for seed in range(6):
        _C_ops.average_accumulates_(tensors(seed, dtype)[0], *sums, *counts, 0.5, 4, 2)
        history += [x.clone() for x in (*sums, *counts[:2])]
    return history


class TestOptimizerKernels(DeviceTest):
    def compare(self, run, dtypes=FLOATS, **options):
        with on("cpu"):
            want = run("float32", **options)
        for dtype in dtypes:
            with self.subTest(dtype=dtype), self.on_device_only():
                for ours, theirs in zip(run(dtype, **options), want, strict=True):
                    error = TOLERANCE[dtype]
                    np.testing.assert_allclose(read(ours), read(theirs), rtol=error, atol=error)

    def assert_equal(self, got, want):
        for ours, theirs in zip(got, want, strict=True):
            np.testing.assert_array_equal(read(ours), read(theirs))

    def test_fused_adam(self):
        self.compare(fused_adam)
        self.compare(fused_adam, use_adamw=False)

    def test_merged_forms_with_settings_for_each_parameter(self):
        self.compare(merged_adam)
        self.compare(merged_momentum)

    def test_rescale_grad(self):
        x, velocity = number(1), number(0)
        _C_ops.momentum_(
            x, number(8), velocity, number(0.5), None, 0.9, False, "", 0.0, False, 0.25
        )
        self.assertEqual((x.item(), velocity.item()), (0, 2))

    def test_decayed_adagrad(self):
        self.compare(decayed_adagrad, FLOATS[:3])

    def test_ftrl(self):
        self.compare(ftrl, FLOATS[:3])
        self.compare(ftrl, FLOATS[:3], exponent=-0.25)

    def test_lars_momentum(self):
        self.compare(lars)
        self.compare(lars, decay=0.0)

    def test_lars_momentum_refuses_a_half_velocity(self):
        x, grad, velocity = (paddle.ones([1000], "float16") for _ in range(3))
        with self.assertRaisesRegex(ValueError, "need multi_precision"):
            _legacy_C_ops.lars_momentum(
                [x], [grad], [velocity], [number(1)], [x], [velocity], "mu", 0.9
            )

    def test_average_accumulates(self):
        self.compare(average_accumulates)

    def test_powers_stay_where_they_are(self):
        for device in ("cpu", "npu"):
            state = adamw("float32", device)
            self.assertEqual(state[3].place.is_cpu_place(), device == "cpu")
            np.testing.assert_allclose([state[3].item(), state[4].item()], [0.81, 0.9801], 1e-6)

    def test_global_powers_do_not_advance(self):
        for device in ("cpu", "npu"):
            got = adamw("float32", device, global_powers=True)
            self.assert_equal(got, [*adamw("float32", device)[:3], number(0.9), number(0.99)])

    def test_skip_update(self):
        for dtype, powers, flag in product(FLOATS, ("cpu", "npu"), ("cpu", "npu")):
            with self.subTest(dtype=dtype, powers=powers, flag=flag):
                yes, no = (number(value, "bool").to(flag) for value in (True, False))
                self.compare_skipping(dtype, powers, yes, no)

    def compare_skipping(self, dtype, powers, yes, no):
        skipped = adamw(dtype, powers, yes, grad=paddle.full(SHAPES[0], float("nan"), dtype))
        self.assert_equal(skipped, [x[0] for x in adam_state(dtype)])
        for ours, theirs in zip(adamw(dtype, powers, no), adamw(dtype, powers), strict=True):
            np.testing.assert_allclose(read(ours), read(theirs), rtol=1e-5)

    def test_a_flag_on_the_device_is_not_read(self):
        with self.on_device_only() as seen:
            fused_adam("float32", skip=number(True, "bool"))
        self.assertEqual(seen.d2h_copies, 0)

    def test_views_are_updated_in_place(self):
        whole, grad = paddle.zeros([3, 4]), paddle.to_tensor([[1.0, 2, 3], [4, 5, 6]])
        _C_ops.sgd_(whole[:, 1:3], number(-1), grad.T, None, False)
        self.assertEqual(whole.tolist(), [[0, 1, 4, 0], [0, 2, 5, 0], [0, 3, 6, 0]])

    def test_a_gradient_of_another_size_is_refused_at_once(self):
        with self.assertRaisesRegex(ValueError, "sgd.*gradient of its size"):
            _C_ops.sgd_(paddle.zeros([3]), number(1), paddle.zeros([4]), None, False)
