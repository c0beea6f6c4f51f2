import torch

from tests.emulator.reference import Check, ReferenceTest, T

WHOLE_AXIS = torch.empty(0, dtype=torch.int64)
DISTINCT = torch.tensor([3, -5, 1])


def ids(*shape, low=0, high=4, dtype=torch.int64):
    return T(*shape, low=low, high=high, dtype=dtype)


def index(x, indices):
    return x[tuple(i if i.numel() else slice(None) for i in indices)]


def index_put(x, indices, values, accumulate, _):
    indices = [i if i.numel() else None for i in indices]
    return torch.ops.aten.index_put(x, indices, values, accumulate)


def index_add(x, dim, index, source, alpha):
    return x.index_add(dim, index, source, alpha=alpha)


def repeat(x, repeats, dim, size):
    return x.repeat_interleave(repeats, dim, output_size=size)


def embedding_backward(grad, indices, rows, padding, scale):
    return torch.ops.aten.embedding_dense_backward(grad, indices, rows, padding, scale)


class TestIndex(ReferenceTest):
    checks = [
        Check("Index", index, T(5, 5, 3), [ids(2, 1, low=-5), ids(4, low=-5)]),
        Check("Index", index, T(3, 5), [WHOLE_AXIS, ids(2, 4, dtype=torch.int32)]),
        Check("IndexSelect", torch.index_select, T(3, 5, 2), -2, ids(7)),
        Check("RepeatInterleaveWithDim", repeat, T(2, 3, 2), torch.tensor([2, 0, 3]), 1, 5),
        Check("IndexPutImpl", index_put, T(2, 5, 3), [WHOLE_AXIS, DISTINCT], T(3, 1), False, False),
        Check("IndexPutImpl", index_put, T(5, 5, 300), [ids(9), ids(9)], T(9, 300), True, False),
        Check("IndexAdd", index_add, T(3, 5, 2), 1, ids(7), T(3, 7, 2), 1),
        Check("IndexAdd", index_add, T(5), 0, ids(7), T(7), 0.5, dtypes=[torch.float32]),
        Check("EmbeddingDenseBackward", embedding_backward, T(2, 6, 3), ids(2, 6), 6, 1, True),
        Check("EmbeddingDenseBackward", embedding_backward, T(9, 3), ids(9), 6, -1, False),
    ]
