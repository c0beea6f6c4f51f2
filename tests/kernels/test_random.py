import math
from functools import partial

import numpy as np
import paddle
import paddle.nn.functional as F
from paddle import _C_ops, _legacy_C_ops
from paddle.distributed.fleet.utils import recompute
from paddle.nn import initializer

from paddle_npu_plugin.testing import DeviceTest, skip_before_3_3
from paddle_npu_plugin.testing.execution import on_device
from paddle_npu_plugin.testing.values import to_numpy
from tests.kernels.distributions import COUNT, FLOATS, DistributionTest, normal_cdf
from tests.kernels.legacy import legacy_op

COMPLEXES = ("complex64", "complex128")


def blank(dtype, shape=(COUNT,)):
    return paddle.zeros(shape, dtype)


def place():
    return paddle.framework._current_expected_place()


class TestDistributions(DistributionTest):
    def test_uniform(self):
        def like_batch(dtype):
            x = blank(dtype, [COUNT, 1])
            return _C_ops.uniform_random_batch_size_like(
                x, [1, 1], 0, 0, -1, 3, 0, 0, 0, 1, x.dtype
            )

        for draw in (
            lambda dtype: paddle.uniform([COUNT], dtype, -1, 3),
            lambda dtype: blank(dtype).uniform_(-1, 3),
            like_batch,
        ):
            for values in self.samples(draw):
                self.assert_follows(values, lambda x: (x + 1) / 4)
                self.assertTrue(values.min() >= -1 and values.max() < 3)

    def test_float64_has_more_bits_than_float32(self):
        values = paddle.uniform([1000], "float64", 1e9, 1e9 + 1).numpy()
        self.assertTrue(values.min() >= 1e9 and values.max() <= 1e9 + 1)
        self.assertGreater(len(set(values)), 990)
        self.assertLess(np.mean(paddle.rand([1000], "float64").numpy() * 2**24 % 1 == 0), 0.01)

    def test_uniform_diagonal(self):
        x = _C_ops.uniform_inplace_(blank("float32", [4, 4]), 0, 1, 0, 3, 4, 7.0)
        np.testing.assert_array_equal(x.numpy() == 7, np.diag([1, 1, 1, 0]))

        def draw(dtype):
            kind = paddle.base.framework.convert_np_dtype_to_proto_type(dtype)
            diagonal = "diag_num", 3, "diag_step", 4, "diag_val", 7.0
            return _legacy_C_ops.uniform_random("shape", [4, 4], "dtype", kind, *diagonal)

        for values in self.samples(draw):
            np.testing.assert_array_equal(values == 7, np.diag([1, 1, 1, 0]))

    def test_normal(self):
        for draw in (
            lambda dtype: paddle.tensor.random.gaussian([COUNT], 1, 2, dtype=dtype),
            lambda dtype: blank(dtype).normal_(1, 2),
        ):
            for values in self.samples(draw):
                self.assert_follows(values, lambda x: normal_cdf((x - 1) / 2))
                self.assertLess(abs(np.corrcoef(values[512:], values[:-512])[0, 1]), 0.04)

    def test_complex_normal(self):
        for draw in (lambda dtype: paddle.randn([COUNT], dtype), lambda x: blank(x).normal_()):
            for values in self.samples(draw, COMPLEXES):
                for part in (values.real, values.imag):
                    self.assert_follows(part, lambda x: normal_cdf(x * math.sqrt(2)))

    @skip_before_3_3("has no complex uniform kernel")
    def test_complex_uniform(self):
        def uniform(dtype):
            return _C_ops.uniform([COUNT], getattr(paddle, dtype), 0, 1, 0, place())

        for values in self.samples(uniform, COMPLEXES):
            for part in (values.real, values.imag):
                self.assert_follows(part, lambda x: x)

    def test_truncated_normal(self):
        def draw(dtype):
            kind = getattr(paddle, dtype)
            return _C_ops.truncated_gaussian_random([COUNT], 1, 2, 0, -1, 2, kind, place())

        low, high = normal_cdf(-1), normal_cdf(0.5)
        for values in self.samples(draw):
            self.assert_follows(values, lambda x: (normal_cdf((x - 1) / 2) - low) / (high - low))
            self.assertTrue(values.min() >= -1 and values.max() <= 2)

    def test_exponential(self):
        for values in self.samples(lambda dtype: blank(dtype).exponential_(2.0)):
            self.assert_follows(values, lambda x: 1 - np.exp(-2 * x))

    def test_gamma(self):
        for alpha, cdf in (
            (0.5, lambda x: 2 * normal_cdf(np.sqrt(2 * x)) - 1),
            (2, lambda x: 1 - (1 + x) * np.exp(-x)),
        ):
            for values in self.samples(lambda x, a=alpha: paddle.standard_gamma(blank(x).fill_(a))):
                self.assert_follows(values, cdf)

    def test_dirichlet(self):
        for values in self.samples(lambda x: _C_ops.dirichlet(paddle.ones([COUNT, 3], x))):
            self.assert_follows(values[:, 0], lambda x: 1 - (1 - x) ** 2)
            np.testing.assert_allclose(values.sum(1), 1, atol=0.01)

    def check_integers(self, draw, dtypes):
        for low in (0, -3):
            for values in self.samples(partial(draw, low, low + 5), dtypes):
                self.assert_frequencies(values - low, [0.2] * 5)

    def test_integers_with_a_seed_of_their_own(self):
        kinds = paddle.base.core.VarDesc.VarType
        for kind in (kinds.INT32, kinds.INT64):
            draw = legacy_op(
                "randint", "", "Out", shape=[COUNT], low=0, high=5, dtype=int(kind), seed=3
            )
            with self.on_device_only():
                first, second = (draw()[0].numpy() for _ in range(2))
            self.assert_frequencies(first, [0.2] * 5)
            np.testing.assert_array_equal(first, second)

    def test_randint(self):
        self.check_integers(lambda a, b, x: paddle.randint(a, b, [COUNT], x), ("int32", "int64"))

    @skip_before_3_3("has no Tensor.random_")
    def test_integers_in_place(self):
        self.check_integers(lambda a, b, x: blank(x).random_(a, b), (*FLOATS, "int32", "int64"))
        self.check_no_gradient(lambda x: x.random_(0, 3), FLOATS)

    @skip_before_3_3("has no Tensor.random_")
    def test_wide_integers_are_even_in_high_and_low_bits(self):
        for bound in (10**6, 2**40, 2**61):
            values = blank("int64").random_(-bound, bound).numpy()
            self.assert_follows(values / bound, lambda x: (x + 1) / 2)
            self.assert_frequencies(values % 4, [0.25] * 4)

    def test_randperm(self):
        def draw(dtype):
            return _C_ops.randperm(200, getattr(paddle, dtype), place())

        for values in self.samples(draw, (*FLOATS, "int32", "int64")):
            np.testing.assert_array_equal(np.sort(values), np.arange(200))
            self.assertLess(abs(np.corrcoef(values, np.arange(200))[0, 1]), 0.3)

    def test_bernoulli(self):
        def draw(dtype):
            return paddle.bernoulli(paddle.to_tensor([[0, 0.25, 1]] * COUNT).astype(dtype))

        for values in self.samples(draw):
            self.assert_frequencies(values[:, 1], [0.75, 0.25])
            self.assertTrue(not values[:, 0].any() and values[:, 2].all())

    def test_multinomial(self):
        weights = paddle.to_tensor([1.0, 0, 5, 2])
        rows = paddle.to_tensor([[1.0, 0, 5, 2]] * COUNT)
        for values in self.samples(lambda x: paddle.multinomial(weights.astype(x), COUNT, True)):
            self.assert_frequencies(values, [1 / 8, 0, 5 / 8, 2 / 8])
        for values in self.samples(lambda x: paddle.multinomial(rows.astype(x), 3)):
            self.assert_frequencies(values[:, 0], [1 / 8, 0, 5 / 8, 2 / 8])
            self.assertTrue((np.sort(values) == [0, 2, 3]).all())
        self.assertRaises(ValueError, paddle.multinomial, weights, 5)

    def test_rrelu(self):
        def draw(dtype):
            x = paddle.to_tensor([[-1.0, 2.0]] * COUNT).astype(dtype).detach()
            x.stop_gradient = False
            y = F.rrelu(x, 0.25, 0.5)
            np.testing.assert_array_equal(to_numpy(paddle.grad(y, x)[0] * x), to_numpy(y))
            np.testing.assert_array_equal(to_numpy(F.rrelu(x, 0.25, 0.5, False))[0], [-0.375, 2])
            return y

        for values in self.samples(draw):
            self.assert_follows(-values[:, 0], lambda x: 4 * x - 1)
            self.assertTrue((values[:, 1] == 2).all())

    def test_shuffle_batch(self):
        rows = np.arange(60, dtype="float32").reshape(2, 10, 3)

        def draw(dtype):
            x = paddle.to_tensor(rows).astype(dtype).detach()
            x.stop_gradient = dtype not in FLOATS
            y = _C_ops.shuffle_batch(x, paddle.to_tensor([3]), 0)[0]
            if dtype in FLOATS:
                np.testing.assert_array_equal(to_numpy(paddle.grad(y, x, y.detach())[0]), rows)
            return y

        for values in self.samples(draw, (*FLOATS, "int32", "int64")):
            self.assertEqual(sorted(values.reshape(-1, 3).tolist()), rows.reshape(-1, 3).tolist())
            self.assertFalse((values == rows).all())

    def check_no_gradient(self, overwrite, dtypes):
        for dtype in dtypes:
            x = paddle.ones([3], dtype)
            x.stop_gradient = False
            with self.on_device_only():
                overwrite(x.clone()).backward()
            self.assertFalse(to_numpy(x.grad).any())

    def test_samples_have_no_gradient(self):
        self.check_no_gradient(lambda x: x.uniform_(), FLOATS)
        self.check_no_gradient(lambda x: x.normal_(), FLOATS + COMPLEXES)
        self.check_no_gradient(paddle.poisson, FLOATS)


class TestState(DeviceTest):
    def draws(self):
        ones = paddle.ones([64])
        tensors = paddle.rand([64]), paddle.randn([64]), paddle.randperm(64), F.dropout(ones)
        return [x.tolist() for x in (*tensors, paddle.randint(99, shape=[64]), ones.multinomial(9))]

    def test_seed_repeats_and_draws_differ(self):
        paddle.seed(7)
        first, second = self.draws(), self.draws()
        paddle.seed(7)
        self.assertEqual(self.draws(), first)
        paddle.seed(8)
        for others in (second, self.draws()):
            self.assertFalse(any(a == b for a, b in zip(first, others, strict=True)))
        self.assertFalse(set(first[0]) & set(second[0]))

    def test_saved_state(self):
        self.draws()
        state = paddle.get_rng_state()
        first = self.draws()
        paddle.set_rng_state(state)
        self.assertEqual(self.draws(), first)

    def test_recompute_sees_the_same_mask(self):
        x = paddle.ones([256])
        x.stop_gradient = False
        y = recompute(F.dropout, x)
        self.draws()
        y.backward()
        np.testing.assert_array_equal(x.grad.numpy(), y.numpy())

    def test_seed_attribute_leaves_the_generator_alone(self):
        paddle.seed(1)
        expected = paddle.rand([8]).tolist()
        paddle.seed(1)
        a, b, c = (paddle.uniform([8], "float64", seed=seed).tolist() for seed in (5, 5, 6))
        self.assertTrue(a == b != c)
        self.assertEqual(paddle.rand([8]).tolist(), expected)

    def test_shapes_and_views(self):
        with self.on_device_only():
            for shape in ([], [0, 3], [2] * 9):
                for x in paddle.rand(shape), paddle.randn(shape), paddle.randint(-9, 9, shape):
                    self.assertEqual(x.shape, shape)
            x = paddle.zeros([4, 3])
            x[:, 1].uniform_(1, 2)
        np.testing.assert_array_equal(x.numpy() > 0, [[False, True, False]] * 4)

    def test_initializers(self):
        for make, deviation in (
            (initializer.Uniform(-3, 3), math.sqrt(3)),
            (initializer.Normal(0, 2), 2),
            (initializer.TruncatedNormal(), 0.8796),
            (initializer.XavierUniform(), 0.1),
            (initializer.XavierNormal(), 0.1),
            (initializer.KaimingUniform(), math.sqrt(0.02)),
            (initializer.KaimingNormal(), math.sqrt(0.02)),
        ):
            with self.subTest(type(make).__name__), self.on_device_only():
                weight = paddle.create_parameter([100, 100], "float32", default_initializer=make)
                self.assertAlmostEqual(weight.numpy().std() / deviation, 1, delta=0.03)

    def test_structured_initializers(self):
        def weight(make, shape):
            with self.on_device_only():
                return paddle.create_parameter(shape, "float32", default_initializer=make).numpy()

        rows = weight(initializer.Orthogonal(2), [3, 5])
        np.testing.assert_allclose(rows @ rows.T, 4 * np.eye(3), atol=1e-5)
        self.assertEqual(weight(initializer.Dirac(), [1, 1, 3]).tolist(), [[[0, 1, 0]]])
        self.assertEqual(weight(initializer.Constant(2), [2]).tolist(), [2, 2])
        self.assertEqual(weight(initializer.Assign([1.0, 3.0]), [2]).tolist(), [1, 3])
        got = weight(initializer.Bilinear(), [1, 1, 4, 4])
        with on_device("cpu"):
            np.testing.assert_array_equal(got, weight(initializer.Bilinear(), [1, 1, 4, 4]))
