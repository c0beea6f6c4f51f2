"""The rows of docs/differences.md that no family's own tests pin with literal values."""

import numpy as np
import paddle
import paddle.nn.functional as F
from numpy import inf, nan
from numpy.testing import assert_allclose, assert_array_equal
from paddle import _C_ops
from paddle import to_tensor as tensor

from paddle_npu_plugin.testing import DeviceTest
from tests.kernels.legacy import legacy_op


def leaf(values, dtype=None):
    return tensor(values, dtype, stop_gradient=False)


class TestDefinitions(DeviceTest):
    def test_complex128_has_double_precision(self):
        assert_allclose(paddle.exp(tensor([1], "complex128")), [2.718281828459045], rtol=1e-15)

    def test_a_float64_power_keeps_its_whole_exponent(self):
        assert_allclose(paddle.pow(tensor([2], "float64"), 1.1), [2.1435469250725863], rtol=1e-15)

    def test_float64_bicubic_weights_have_double_precision(self):
        x = tensor([[[[0, 1]]]], "float64")
        y = F.interpolate(x, [1, 4], mode="bicubic", align_corners=True)
        assert_allclose(y.flatten(), [0, 17 / 54, 37 / 54, 1], rtol=1e-14)

    def test_atan2_of_integers_has_double_precision(self):
        assert_allclose(paddle.atan2(tensor([1]), tensor([1])), [0.7853981633974483], rtol=1e-15)

    def test_the_second_gradient_of_a_complex_quotient_conjugates(self):
        x, y = leaf([1 + 0j]), leaf([2 + 0j])
        (dx,) = paddle.grad(x / y, x, tensor([1 + 0j]), create_graph=True)
        assert_allclose(paddle.grad(dx, y, tensor([1j]))[0], [0.25j])

    def test_the_second_gradient_of_a_complex_product_conjugates(self):
        op = legacy_op("elementwise_mul_grad_grad", "X Y DOut DDX", "Y@GRAD DDOut", axis=-1)
        dy, _ = op(*(tensor([z], "complex64") for z in (1, 2, 1, 1j)))
        assert_allclose(dy, [-1j])

    def test_float64_pooling_has_double_precision(self):
        x = leaf([[[[3, 4, 5]]]], "float64")
        assert_allclose(paddle.grad(F.avg_pool2d(x, [1, 3]), x)[0], 1 / 3, rtol=1e-15)
        assert_allclose(F.lp_pool2d(x, 3, [1, 3]).item(), 6, rtol=1e-15)

    def test_max_pooling_keeps_nan(self):
        assert_array_equal(F.max_pool2d(tensor([[[[1, nan], [3, 2]]]]), 2).item(), nan)

    def test_a_unit_diagonal_has_no_gradient(self):
        a = leaf([[5.0, 0], [2, 5]])
        x = paddle.linalg.triangular_solve(a, tensor([[1.0], [3]]), False, True, True)
        self.assertEqual(paddle.grad(x, a)[0].tolist(), [[0, 0], [-3, 0]])

    def test_cholesky_solve_ignores_the_other_triangle_in_its_gradient_too(self):
        factor = leaf([[1.0, 7], [0, 1]])
        x = paddle.linalg.cholesky_solve(tensor([[1.0], [2]]), factor)
        self.assertEqual(paddle.grad(x, factor)[0].tolist(), [[-2, 0], [-3, -4]])

    def test_the_reverse_direction_of_a_padded_sequence(self):
        rnn = paddle.nn.SimpleRNN(1, 1, direction="bidirect", activation="relu")
        for parameter in rnn.parameters():
            parameter.set_value(paddle.full_like(parameter, parameter.ndim == 2))
        x, first = tensor([[[1.0], [2], [4]]]), paddle.ones([2, 1, 1])
        rnn(x, first, tensor([2]))[0].sum().backward()
        self.assertEqual(rnn[0].cell_bw.weight_hh.grad.item(), 5)

    def test_sparse_adam_takes_the_step_of_dense_adam(self):
        table = paddle.nn.Embedding(1, 1, sparse=True)
        table.weight.set_value(tensor([[0.0]]))
        optimizer = paddle.optimizer.Adam(1.0, parameters=table.parameters())
        table(tensor([0])).backward()
        optimizer.step()
        self.assertAlmostEqual(table.weight.item(), -1, 5)

    def test_a_sequence_mask_may_be_empty(self):
        self.assertEqual(F.sequence_mask(tensor([1, 2]), 0).shape, [2, 0])

    def test_shapes_that_do_not_fit_raise(self):
        for call in (
            lambda: paddle.expand(tensor([1.0]), tensor([5, -4], "int32")),
            lambda: paddle.linalg.solve(paddle.eye(4), paddle.ones([5])),
        ):
            self.assertRaises(ValueError, call)


class TestDeviceConventions(DeviceTest):
    def test_integer_division_by_zero_leaves_the_other_elements(self):
        x, y = tensor([1, 7]), tensor([0, 2])
        self.assertEqual([(x // y)[1].item(), (x % y)[1].item()], [3, 1])

    def test_ties_give_the_index_of_any_equal_element(self):
        x = tensor([1.0, 2, 2, 1, 2, 1])
        values, indices = x.topk(2)
        self.assertEqual(values.tolist(), [2, 2])
        self.assertIn(sorted(indices.tolist()), ([1, 2], [1, 4], [2, 4]))
        for value, index in x.kthvalue(2), x.mode(), paddle.median(x, 0, mode="min"):
            self.assertIn((value.item(), index.item()), [(1, 0), (1, 3), (1, 5)])

    def test_a_negative_label_is_a_miss(self):
        self.assertEqual(paddle.metric.accuracy(tensor([[0.1, 0.9]]), tensor([[-1]])).item(), 0)

    def test_a_histogram_of_an_infinity_raises_nothing(self):
        self.assertEqual(paddle.histogram(tensor([1, inf]), 2).tolist(), [1, 0])

    def test_a_dropped_infinity_is_nan(self):
        values = F.dropout(paddle.full([99], inf)).numpy()
        assert_array_equal(np.unique(values), [inf, nan])

    def test_multinomial_runs_out_of_weights_silently(self):
        drawn = paddle.multinomial(tensor([1.0, 0, 0]), 2).tolist()
        self.assertIn(drawn, ([0, 1], [0, 2]))

    def test_float64_normals_have_the_resolution_of_float32(self):
        values = paddle.randn([99], "float64").numpy()
        assert_array_equal(values, values.astype("float32"))

    def test_unscaling_goes_on_after_an_infinity(self):
        xs = [tensor([inf, 4]), tensor([8.0])]
        _, found = _C_ops.check_finite_and_unscale_(xs, tensor([2.0]))
        self.assertEqual(([x.tolist() for x in xs], bool(found)), ([[inf, 2], [4]], True))

    def test_a_sparse_gradient_is_on_the_host(self):
        x = leaf([[1.0, 0]])
        x.to_sparse_coo(2).to_dense().sum().backward()
        self.assertEqual((x.grad.tolist(), x.grad.place.is_cpu_place()), ([[1, 0]], True))
