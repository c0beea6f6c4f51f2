"""What holds for all the core kernels, and the values that ports and Paddle's CPU get wrong."""

from functools import partial

import numpy as np
import paddle
import paddle.nn.functional as F
from numpy import inf, nan

from paddle_npu_plugin.testing import Array, DeviceTest, to_numpy
from paddle_npu_plugin.testing.execution import on_device

IN_PADDLE = """sin cos tan asin acos atan sinh cosh asinh acosh atanh tanh stanh reciprocal sqrt
    rsqrt logit round exp expm1 square log log2 log10 log1p neg ceil floor trunc"""
IN_FUNCTIONAL = """hardtanh leaky_relu thresholded_relu hardshrink softshrink tanhshrink elu celu
    selu gelu silu swish mish softplus softsign sigmoid log_sigmoid hardsigmoid relu relu6 hardswish
    softmax log_softmax"""
OPS = {
    **{name: getattr(paddle, name) for name in IN_PADDLE.split()},
    **{name: getattr(F, name) for name in IN_FUNCTIONAL.split()},
    "rint": paddle._C_ops.rint,
    "pow": partial(paddle.pow, y=3),
    "scale": partial(paddle.scale, scale=2.5, bias=1),
}
IN_PLACE = {
    name: getattr(module, f"{name}_")
    for module in (paddle.Tensor, paddle, F)
    for name in OPS.keys() - {"pow", "scale"}
    if hasattr(module, f"{name}_")
}
COMPOSED = {"stanh", "tanhshrink", "softsign"}
WITHOUT_BFLOAT16 = {"thresholded_relu", "log_sigmoid"}  # In CANN 8.1.
FUSED_GRADIENTS = """tanh logit exp log hardtanh leaky_relu thresholded_relu hardshrink softshrink
    elu celu selu gelu silu swish mish softplus sigmoid log_sigmoid relu relu6 hardswish softmax
    log_softmax scale"""
NARROW = ["float32", "float16", "bfloat16"]
FLOATS = [*NARROW, "float64"]


def tensor(values, dtype="float32"):
    return Array.of(values, dtype).tensor()


def with_gradient(op, values, dtype="float32"):
    x = tensor(values, dtype)
    x.stop_gradient = False
    y = op(x)
    return to_numpy(y), to_numpy(paddle.grad(y, x, tensor(np.ones(y.shape), dtype))[0])


class TestEveryOp(DeviceTest):
    def test_0d_and_empty_tensors(self):
        for name, op in OPS.items():
            for values in (0.75, np.zeros([2, 0])):
                with self.subTest(name, values=values), self.on_device_only():
                    got = with_gradient(op, values)
                    with on_device("cpu"):
                        want = with_gradient(op, values)
                    np.testing.assert_allclose(got, want, rtol=1e-5, strict=True)

    def test_nan_infinities_and_signed_zeros(self):
        # The CPU's results are wrong for these at some of the values; TestLiterals has them.
        differing = {"relu", "softshrink", "thresholded_relu", "log_sigmoid", "hardswish", "pow"}
        values = [nan, inf, -inf, 0.0, -0.0]
        for name in OPS.keys() - differing:
            for dtype in ("float32", "float64"):
                with self.subTest(name, dtype=dtype), self.on_device_only():
                    got = to_numpy(OPS[name](tensor(values, dtype)))
                    with on_device("cpu"):
                        want = to_numpy(OPS[name](tensor(values, dtype)))
                    np.testing.assert_allclose(got, want, rtol=1e-6, atol=1e-37)

    def test_odd_functions_keep_the_sign_of_zero(self):
        odd = "sin tan asin atan sinh tanh asinh atanh expm1 log1p sqrt floor ceil round softsign"
        for name in odd.split():
            for dtype in FLOATS:
                signs = np.signbit(to_numpy(OPS[name](tensor([0.0, -0.0], dtype))))
                self.assertEqual(signs.tolist(), [False, True], (name, dtype))

    def test_in_place_forms_write_through_views(self):
        values = np.linspace(-1.9, 1.9, 12).reshape(3, 4)
        for name, op in IN_PLACE.items():
            for dtype in ("float16", "float64"):
                with self.subTest(name, dtype=dtype), self.on_device_only():
                    whole, base = tensor(values, dtype), tensor(values, dtype)
                    want = to_numpy(base)
                    want[:, 1::2] = to_numpy(OPS[name](base[:, 1::2]))
                    op(base[:, 1::2])
                    np.testing.assert_array_equal(to_numpy(base), want)
                    want = to_numpy(OPS[name](whole))
                    op(whole)
                    np.testing.assert_array_equal(to_numpy(whole), want)

    def test_gradients_that_paddle_computes_in_place(self):
        """In the middle of a graph, a gradient is written over the one that flows in."""
        values = np.linspace(0.1, 0.9, 6).reshape(2, 3)
        for name, op in OPS.items():
            for form in {op, IN_PLACE.get(name, op)}:

                def chain(x, form=form):
                    y = form(x * 1.0625)
                    return (y.t() * x.t()).t() + y.sum()

                with self.subTest(name, in_place=form is not op), self.on_device_only():
                    got = with_gradient(chain, values)
                    with on_device("cpu"):
                        want = with_gradient(chain, values)
                    np.testing.assert_allclose(got, want, rtol=2e-5, atol=1e-6)

    def test_one_launch_and_no_traffic_with_the_host(self):
        for name, op in OPS.items():
            for dtype in NARROW:
                x, dy = tensor([0.25, 0.5], dtype), tensor([1, 2], dtype)
                x.stop_gradient = False
                with self.subTest(name, dtype=dtype):
                    with self.on_device_only() as forward:
                        y = op(x)
                    with self.on_device_only() as backward:
                        (dx,) = paddle.grad(y, x, dy)
                    self.assertEqual([y.dtype, dx.dtype], [x.dtype] * 2)
                    for seen in (forward, backward):
                        self.assertEqual((seen.syncs, seen.h2d_copies, seen.d2h_copies), (0, 0, 0))
                    casts = 2 * (dtype == "bfloat16" and name in WITHOUT_BFLOAT16)
                    if name not in COMPOSED:
                        self.assertEqual(len(forward.launches), 1 + casts, forward.launches)
                    if name in FUSED_GRADIENTS.split():
                        casts = 4 * (dtype == "bfloat16" and name == "log_sigmoid")
                        self.assertEqual(len(backward.launches), 1 + casts, backward.launches)


class TestLiterals(DeviceTest):
    def check(self, op, values, out=None, gradient=None, dtypes=("float32", "float64")):
        for dtype in dtypes:
            with self.subTest(dtype), self.on_device_only():
                for got, want in zip(
                    with_gradient(op, values, dtype), (out, gradient), strict=True
                ):
                    if want is not None:
                        np.testing.assert_allclose(got, want, rtol=1e-6, atol=1e-30)

    def test_log_of_small_numbers(self):
        self.check(paddle.log, [1e-10, 0], [-23.0258509, -inf], [1e10, inf])

    def test_pad_takes_any_value(self):
        for value in (-7.5, inf, nan):
            pad = partial(F.pad, pad=[1, 2], value=value)
            self.check(pad, [3], [value, 3, value, value], [1], FLOATS)

    def test_square_in_half_types(self):
        self.check(paddle.square, [-3, 0.5], [9, 0.25], [-6, 1], NARROW)

    def test_scale_is_exact_for_int64(self):
        big = 2**53 + 1
        x = tensor([big], "int64")
        with self.on_device_only():
            self.assertEqual(paddle.scale(x).item(), big)
            self.assertEqual(paddle.scale(x, 3, 2).item(), 3 * big + 2)
            self.assertEqual(paddle.scale(x, 3, 2, bias_after_scale=False).item(), 3 * (big + 2))

    def test_integer_scale_truncates_its_attributes(self):
        self.assertEqual(paddle.scale(tensor([10], "int32"), 2.9, -1.9).item(), 19)

    def test_integers_give_float32(self):
        for name, want in (("log", 0.6931472), ("exp", 7.389056)):
            for dtype in ("int32", "int64"):
                for form in (OPS[name], IN_PLACE[name]):
                    with self.subTest(form.__name__, dtype=dtype), self.on_device_only():
                        y = form(tensor([2, 2, 2], dtype))
                        self.assertEqual(y.dtype, paddle.float32)
                        np.testing.assert_allclose(y.numpy(), want, rtol=1e-6)

    def test_pow_with_exponents_0_and_1(self):
        values = [0, -2, inf, nan]
        self.check(lambda x: x**0, values, [1] * 4, [0] * 4, FLOATS)
        self.check(lambda x: x**1, values, values, [1] * 4, FLOATS)

    def test_pow_with_an_exponent_beyond_float16(self):
        self.check(lambda x: x**1e5, [0.5, 2], [0, inf], [0, inf], FLOATS)

    def test_an_integer_to_a_negative_power_raises(self):
        for dtype in ("int32", "int64"):
            for shape in ([2], [1] * 9):
                with self.on_device_only(), self.assertRaisesRegex(Exception, "negative power"):
                    paddle.pow(tensor(np.full(shape, 2), dtype), -1)

    def test_in_place_op_of_several_launches(self):
        x = tensor([1, 2])
        x.scale_(3, 2, bias_after_scale=False)
        self.assertEqual(x.tolist(), [9, 12])

    def test_log_softmax_is_not_clamped(self):
        self.check(F.log_softmax, [0, -100, -1000], [0, -100, -1000], [-2, 1, 1], FLOATS)

    def test_nan_and_infinities_that_the_cpu_gets_wrong(self):
        self.check(F.relu, [nan, inf, -inf], [nan, inf, 0], dtypes=FLOATS)
        self.check(F.softshrink, [nan, inf, -inf], [nan, inf, -inf], dtypes=FLOATS)
        self.check(F.thresholded_relu, [nan, inf, -inf], [0, inf, 0], dtypes=FLOATS)
        self.check(F.log_sigmoid, [nan, inf, -inf], [nan, 0, -inf], dtypes=FLOATS)
        self.check(OPS["pow"], [nan, inf, -inf] * 16, [nan, inf, -inf] * 16, dtypes=FLOATS)
        self.check(paddle.sqrt, [inf] * 16, [inf] * 16, [0] * 16, FLOATS)
        self.check(paddle.asinh, [inf] * 16, gradient=[0] * 16, dtypes=FLOATS)
        self.check(F.hardswish, [nan, inf], [nan, inf], dtypes=FLOATS)

    def test_gradients_are_finite_far_from_zero(self):
        self.check(F.silu, [-100, -1000, 100], gradient=[0, 0, 1], dtypes=FLOATS)
        self.check(F.celu, [100, 1000, -1000], gradient=[1, 1, 0], dtypes=FLOATS)
        for op in (F.mish, F.softplus, F.gelu):
            self.check(op, [-1000, 1000], [0, 1000], [0, 1], FLOATS)

    def test_rectifiers_pass_the_gradient_at_nan(self):
        for op in (F.relu, F.relu6, F.hardtanh):
            self.check(op, [nan], gradient=[1], dtypes=FLOATS)

    def test_kinks(self):
        self.check(F.relu6, [0, 6, 7, 5.96875], gradient=[0, 0, 0, 1], dtypes=FLOATS)
        self.check(F.hardtanh, [-1, 1, 0.99609375], gradient=[0, 0, 1], dtypes=FLOATS)
        self.check(F.hardswish, [-3, 3], gradient=[0, 1], dtypes=FLOATS)
        self.check(F.hardshrink, [-0.5, 0.498046875], [-0.5, 0], [1, 0], FLOATS)
        # The CPU takes the other side here.
        self.check(partial(F.leaky_relu, negative_slope=0.25), [0], gradient=[0.25], dtypes=FLOATS)

    def test_complex_inverse_functions_keep_to_their_branches(self):
        z = np.array([2 + 0j, -2 + 0j, complex(2, -0.0)])
        np.testing.assert_allclose(paddle.asin(tensor(z, "complex128")).numpy(), np.arcsin(z))
        self.check(paddle.acosh, [-3 + 1e-9j], gradient=[-(8**-0.5)], dtypes=["complex128"])
