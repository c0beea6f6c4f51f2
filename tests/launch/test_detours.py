"""Where Paddle itself would run CPU code on device memory."""

import numpy as np
import paddle
import paddle.nn.functional as F

from paddle_npu_plugin.testing import DeviceTest

VALUES = np.arange(6, dtype="float32").reshape(2, 3)


def tensor(values=VALUES, place=None, dtype=None):
    return paddle.to_tensor(values, dtype, place)


def leaf(*args):
    x = tensor(*args)
    x.stop_gradient = False
    return x


class TestCopies(DeviceTest):
    def test_between_a_view_and_the_other_side(self):
        for to, source in ("npu:0", "cpu"), ("cpu", "npu:0"), ("cpu", "cpu"):
            for dtype in "float32", "float16", "int64", "complex64":
                with self.subTest(to=to, source=source, dtype=dtype):
                    x, y = tensor(VALUES, to, dtype), tensor(VALUES + 10, source, dtype)
                    x[:, 1].copy_(y[0, :2])
                    self.assertEqual(x.tolist(), [[0, 10, 2], [3, 11, 5]])
                    x[:, ::-1].copy_(y)
                    self.assertEqual(x.tolist(), [[12, 11, 10], [15, 14, 13]])
                    x.copy_(y.reshape([3, 2]).t())
                    self.assertEqual(x.tolist(), [[10, 12, 14], [11, 13, 15]])

    def test_in_place_on_a_view_of_the_host(self):
        x = tensor(VALUES, "cpu")
        x[:, 1].add_(paddle.ones([2]))
        self.assertEqual(x.tolist(), [[0, 2, 2], [3, 5, 5]])


class TestGradients(DeviceTest):
    def test_a_weight_used_both_sparsely_and_densely(self):
        def sparse(weight):
            return F.embedding(tensor([1, 1], weight.place), weight, sparse=True).sum()

        for place in "npu:0", "cpu":
            for dtype in "float32", "float64":
                for uses in (sparse, paddle.sum), (paddle.sum, sparse):
                    together, apart = leaf(VALUES, place, dtype), leaf(VALUES, place, dtype)
                    (uses[0](together) + uses[1](together)).backward()
                    for use in uses:
                        use(apart).backward()
                    for weight in together, apart:
                        self.assertEqual(weight.grad.tolist(), [[1, 1, 1], [3, 3, 3]])

    def test_a_gradient_on_the_device_is_added_to_one_on_the_host(self):
        x = leaf(VALUES, "cpu")
        (x * x).sum().backward()
        (x * tensor()).sum().backward()
        self.assertEqual(x.grad.tolist(), (3 * VALUES).tolist())

    def test_a_coo_tensor_used_twice(self):
        x = leaf(VALUES + 1)
        sparse = x.to_sparse_coo(2)
        (sparse.to_dense() * 3 + sparse.to_dense()).sum().backward()
        self.assertEqual(x.grad.tolist(), [[4] * 3] * 2)

    def test_the_gradient_of_a_real_factor_of_a_complex_product(self):
        x = leaf()
        with self.on_device_only():
            paddle.matmul(x, tensor([1 + 2j, 3j, -2], None, "complex64")).real().sum().backward()
        self.assertEqual((x.grad.dtype, x.grad.tolist()), (x.dtype, [[1, 0, -2]] * 2))
