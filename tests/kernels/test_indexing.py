import numpy as np
import paddle
import paddle.nn.functional as F
from paddle import geometric

from paddle_npu_plugin.testing import Case, Rand
from tests.kernels.data_movement import MovementTable, ids, legacy

X = Rand([3, 4, 5])
TABLE = Rand([6, 4])
WORDS = ids([[1, 5, 1], [0, 2, 1]])
MASK = ids([[1, 0, 0, 1], [0, 0, 0, 0], [1, 1, 0, 1]], "bool")
REPEATED = ids([[0, 2, 0, 1], [0, 2, 5, 1], [3, 2, 0, 4]])
SOURCES, TARGETS = ids([0, 1, 2, 0, 2]), ids([1, 2, 1, 1, 2])
POOLS = ("sum", "mean", "max", "min")
SORTABLE = ["float32", "float16", "bfloat16", "int32", "int64"]


def assigning(key):
    """x[key(*indices)] = value, on a copy."""

    def assign(x, value, *indices):
        if paddle.in_dynamic_mode():
            x = x.clone()
            x[key(*indices)] = value
            return x
        return paddle.static.setitem(x, key(*indices), value)

    return assign


def scaled_embedding(words, table):
    return F.embedding(words, table, padding_idx=2, scale_grad_by_freq=True)


def put_apart(x, value, i, j):
    """x[i, :, j] = value, whose own gradient kernel crashes on the CPU."""
    return paddle.index_put(x.transpose([0, 2, 1]), (i, j), value).transpose([0, 2, 1])


def looked_up(table, words):
    """The CPU's lookup_table_grad reads a table that eager mode has let go of."""
    return F.embedding(words[:, 0], table.astype("float64"), 5).astype(table.dtype)


class TestSubscripts(MovementTable):
    cases = [
        Case("set_value", assigning(lambda: np.s_[-1, ::-2]), [X, 3], order=1, static=False),
        Case("set_value", assigning(lambda: np.s_[1:, 2]), [X, 3], order=0, dtypes=["float32"]),
        Case(
            "set_value_with_tensor", assigning(lambda: np.s_[1:, None, 2]), [X, Rand([5])], order=1
        ),
        Case(
            "index_elementwise_get",
            lambda x, i: x[:, i, 1:],
            [X, ids([[3, -1], [0, 3]])],
            views=False,
        ),
        Case("index_elementwise_put", assigning(lambda i: np.s_[:, i]), [X, 1, ids([-1, 1])]),
        Case(
            "index_elementwise_put_with_tensor",
            assigning(lambda i, j: np.s_[i, :, j]),
            [X, Rand([2, 4]), ids([2, 0]), ids([1, -1])],
            reference=put_apart,
        ),
        Case(
            "index_elementwise_put",
            assigning(lambda m: np.s_[1, m]),
            [Rand([2, 3, 4]), 1, MASK],
            static=False,
        ),
        Case("index_put", paddle.index_put, [X, (ids([2, 0]), ids([[1], [-1]])), Rand([2, 1])]),
        Case("index_put", paddle.index_put, [X, (MASK,), Rand([5]), True], dtypes=["float32"]),
    ]


class TestGather(MovementTable):
    cases = [
        Case("gather", paddle.gather, [X, ids([3, -4, 3], "int32"), 1]),
        Case("gather", paddle.gather, [X, ids(2)], dtypes=["float32"]),
        Case("index_select", paddle.index_select, [X, ids([4, 0, 4]), -1]),
        Case("index_add", paddle.index_add, [X, ids([1, -1, 1]), 1, Rand([3, 3, 5])]),
        Case("index_sample", paddle.index_sample, [Rand([3, 6]), REPEATED]),
        Case("gather_nd", paddle.gather_nd, [X, ids([[[2, -1]], [[2, 3]]])]),
        Case("gather_nd", paddle.gather_nd, [X, ids(np.zeros([2, 0]))], dtypes=["float32"]),
        Case("scatter", paddle.scatter, [TABLE, ids([4, -6]), Rand([2, 4])]),
        Case("scatter", paddle.scatter, [TABLE, ids([4, 1, 4]), Rand([3, 4]), False]),
        Case("scatter_nd_add", paddle.scatter_nd_add, [X, ids([[2, 1], [-1, 1]]), Rand([2, 5])]),
        Case("nonzero", paddle.nonzero, [X]),
        Case("masked_select", paddle.masked_select, [Rand([2, 1, 4]), MASK]),
        Case("gather_tree", F.gather_tree, [Rand([4, 2, 3], 0, 9), Rand([4, 2, 3], 0, 2)]),
    ]

    def test_index_select_gradient_counts_from_the_end_of_the_axis(self):
        """The CPU counts from the end of the index."""
        x = paddle.to_tensor([1.0, 2.0, 3.0, 4.0], stop_gradient=False)
        paddle.index_select(x, paddle.to_tensor([-1, 0])).sum().backward()
        self.assertEqual(x.grad.tolist(), [1, 0, 0, 1])


class TestAlongAxis(MovementTable):
    cases = [
        Case("take_along_axis", paddle.take_along_axis, [TABLE, ids([[1, -1, 1]] * 2), 0, False]),
        Case("put_along_axis", paddle.put_along_axis, [TABLE, REPEATED, Rand([3, 4]), 0]),
        *(
            Case(
                "put_along_axis",
                paddle.put_along_axis,
                [Rand([6, 4], 1, 3), REPEATED, Rand([3, 4], 1, 3), 0, reduce, include_self],
                dtypes=["float32", "float16"],
                static=include_self,
            )
            for reduce in ("add", "mul", "mean", "amax", "amin")
            for include_self in (True, False)
        ),
    ]

    def test_product_has_gradients_at_zero(self):
        """The CPU divides by each factor, and gives NaN."""
        x = paddle.to_tensor([0.0, 2.0], stop_gradient=False)
        values = paddle.to_tensor([3.0, 0.0, 5.0], stop_gradient=False)
        paddle.put_along_axis(x, paddle.to_tensor([0, 1, 1]), values, 0, "mul").sum().backward()
        self.assertEqual((x.grad.tolist(), values.grad.tolist()), ([3, 0], [0, 10, 0]))

    def test_unused_values_have_zero_gradients(self):
        """The CPU's gradient has the shape of the index instead."""
        values = paddle.to_tensor([3.0, 4.0, 5.0], stop_gradient=False)
        x, index = paddle.zeros([2]), paddle.to_tensor([1, 0])
        paddle.put_along_axis(x, index, values, 0, broadcast=False).sum().backward()
        self.assertEqual(values.grad.tolist(), [1, 1, 0])

    def test_values_at_negative_indices_have_gradients(self):
        """The CPU reads before the start of the axis."""
        values, index = paddle.to_tensor([1.0, 1.0], stop_gradient=False), paddle.to_tensor([-1, 0])
        out = paddle.put_along_axis(paddle.zeros([3]), index, values, 0, "add")
        out.backward(paddle.to_tensor([1.0, 2.0, 3.0]))
        self.assertEqual(values.grad.tolist(), [3, 1])

    def test_integer_mean_rounds_down(self):
        x, index, values = map(paddle.to_tensor, ([1, -2], [1, 1], [-3, 0]))
        self.assertEqual(paddle.put_along_axis(x, index, values, 0, "mean").tolist(), [1, -2])


class TestEmbedding(MovementTable):
    cases = [
        Case("embedding", F.embedding, [WORDS, TABLE]),
        Case("embedding", F.embedding, [WORDS, TABLE, 1]),
        Case("embedding", scaled_embedding, [WORDS, TABLE], dtypes=SORTABLE[:3], order=1),
        legacy(
            "lookup_table",
            "lookup_table",
            [TABLE, ids([[1], [5], [1]])],
            "padding_idx",
            5,
            reference=looked_up,
            views=False,
        ),
    ]

    def test_one_launch_each_way(self):
        table = paddle.to_tensor(np.ones([6, 4], "float32"), stop_gradient=False)
        words, seed = WORDS.tensor(), paddle.ones([2, 3, 4])
        with self.on_device_only() as seen:
            paddle.grad(F.embedding(words, table), table, seed)
        self.assertEqual(seen.launches, ["aclnnIndexSelect", "aclnnEmbeddingDenseBackward"])


def only_sortable(pool):
    """aclnn cannot sort float64."""
    return SORTABLE if pool in ("max", "min") else None


class TestGraph(MovementTable):
    cases = [
        case
        for pool, op in zip(POOLS, ("mul", "add", "add", "mul"), strict=True)
        for case in (
            Case(
                "send_u_recv",
                geometric.send_u_recv,
                [Rand([3, 2]), SOURCES, TARGETS, pool, 4],
                dtypes=only_sortable(pool),
            ),
            Case(
                "send_ue_recv",
                geometric.send_ue_recv,
                [Rand([3, 2, 1]), Rand([5, 1, 3]), SOURCES, TARGETS, op, pool],
                dtypes=["float32"] if only_sortable(pool) else None,
            ),
            Case(
                "segment_pool",
                getattr(geometric, f"segment_{pool}"),
                [TABLE, ids([0, 0, 2, 2, 2, 3])],
                dtypes=only_sortable(pool),
            ),
        )
    ] + [
        Case("send_uv", geometric.send_uv, [Rand([3, 2, 1]), Rand([3, 4]), SOURCES, TARGETS, op])
        for op in ("add", "mul")
    ]
