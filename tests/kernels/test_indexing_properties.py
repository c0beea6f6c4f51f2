"""Random shapes, subscripts, strides and dtypes, against NumPy and the CPU."""

import random

import numpy as np
import paddle
import paddle.nn.functional as F

from paddle_npu_plugin.testing import DeviceTest, Rand
from paddle_npu_plugin.testing.execution import Invocation, as_view, fetch
from paddle_npu_plugin.testing.values import Array, assert_close
from tests.kernels.data_movement import NUMPY_TYPES, ids, stride_kernels

ROUNDS = 150
COMMON_TYPES = ["float32", "float16", "bfloat16", "float64", "int32", "int64"]


class Draw(random.Random):
    def shape(self, low=1, high=4):
        return [self.randint(1, 4) for _ in range(self.randint(low, high))]

    def array(self, shape, dtype):
        return Rand(shape, -9, 9).draw(dtype, np.random.default_rng(self.getrandbits(32)))

    def axis(self, shape):
        return self.randrange(-len(shape), len(shape))

    def bound(self, size):
        return self.choice([None, self.randint(-size - 1, size + 1)])

    def slice(self, size):
        return slice(self.bound(size), self.bound(size), self.choice([1, 1, 2, 3, -1, -2]))

    def distinct(self, size, count):
        return [i - size * self.randint(0, 1) for i in self.sample(range(size), count)]

    def basic_key(self, shape):
        key = [self.randrange(-n, n) if self.random() < 0.3 else self.slice(n) for n in shape]
        if self.random() < 0.3:
            key.insert(self.randint(0, len(key)), None)
        return tuple(key)

    def advanced_key(self, shape):
        """No element is named twice, since any of the writes to it may win."""
        axes = self.sample(range(len(shape)), self.randint(1, len(shape)))
        count = self.randint(1, min(shape[axis] for axis in axes))
        return tuple(
            np.array(self.distinct(size, count)) if axis in axes else self.slice(size)
            for axis, size in enumerate(shape)
        )


def tensors_in(key):
    return tuple(paddle.to_tensor(x) if isinstance(x, np.ndarray) else x for x in key)


class TestSubscripts(DeviceTest):
    def each_key(self, make_key, check, always_strided=False):
        for seed in range(ROUNDS):
            draw = Draw(seed)
            x = draw.array(draw.shape(), draw.choice(NUMPY_TYPES))
            key, strided = make_key(draw, x.values.shape), always_strided or seed % 2 == 0
            with self.subTest(seed=seed, key=key), stride_kernels(strided), self.on_device_only():
                check(draw, x, key)

    def reads(self, draw, x, key):
        tensor = x.tensor()
        tensor.stop_gradient = not x.is_inexact
        part = tensor[tensors_in(key)]
        np.testing.assert_array_equal(fetch(part).values, x.values[key], strict=True)
        if x.is_inexact and part.size:
            seed, want = draw.array(part.shape, x.dtype), np.zeros_like(x.values)
            want[key] = seed.values
            [got] = paddle.grad(part, tensor, seed.tensor())
            np.testing.assert_array_equal(fetch(got).values, want)

    def writes(self, draw, x, key):
        shape = x.values[key].shape
        value = draw.array(shape[draw.randint(0, len(shape)) :], x.dtype)
        tensor, want = x.tensor(), x.values.copy()
        if want[key].size and draw.random() < 0.7:
            tensor[tensors_in(key)], want[key] = value.tensor(), value.values
        else:
            tensor[tensors_in(key)] = want[key] = 1
        np.testing.assert_array_equal(fetch(tensor).values, want)

    def test_reading_slices(self):
        self.each_key(Draw.basic_key, self.reads)

    def test_writing_slices(self):
        self.each_key(Draw.basic_key, self.writes)

    def test_reading_by_tensors(self):
        self.each_key(Draw.advanced_key, self.reads)

    def test_writing_by_tensors(self):
        """Without views, Paddle loses a write that has both slices and tensors, on any device."""
        self.each_key(Draw.advanced_key, self.writes, always_strided=True)

    def test_writing_through_a_view(self):
        for key in (np.s_[::-1, 1], np.s_[np.array([2, 0]), 1:]):
            x = Draw(0).array([3, 4], "float32")
            view, want = as_view(x), x.values.copy()
            view[tensors_in(key)] = want[key] = 5
            np.testing.assert_array_equal(view.numpy(), want)

    def test_overlapping_assignment(self):
        x = paddle.arange(6)
        x[1:] = x[:-1]
        self.assertEqual(x.tolist(), [0, 0, 1, 2, 3, 4])


def random_call(draw, shape, dtype):
    def like(dims):
        return draw.array(dims, dtype)

    x, axis = like(shape), draw.axis(shape)
    size, count = shape[axis], draw.randint(1, 3)
    resized = [*shape]
    resized[axis] = count
    index = ids([draw.randrange(size) for _ in range(count)], draw.choice(["int32", "int64"]))
    along = Rand(resized, -size, size - 1).draw("int64", np.random.default_rng(count))
    api, *args = draw.choice([
        (paddle.concat, [x, like(resized), x], axis),
        (paddle.stack, [x, like(shape)], axis),
        (paddle.split, x, [draw.randrange(size), -1], axis),
        (paddle.unstack, x, axis),
        (paddle.transpose, x, draw.sample(range(len(shape)), len(shape))),
        (paddle.tile, x, draw.shape()),
        (paddle.expand, x, [2, *(count if n == 1 else -1 for n in shape)]),
        (paddle.flip, x, [axis]),
        (paddle.roll, x, draw.randint(-9, 9), axis),
        (paddle.repeat_interleave, x, count, axis),
        (paddle.gather, x, index, axis % len(shape)),
        (paddle.index_select, x, index, axis),
        (paddle.index_add, x, index, axis % len(shape), like(resized)),
        (paddle.take_along_axis, x, along, axis),
        (paddle.put_along_axis, x, ids(along.values % size), like(resized), axis, "add"),
        (paddle.masked_select, x, draw.array(shape[draw.randrange(len(shape)) :], "bool")),
        (paddle.nonzero, x),
    ])  # fmt: skip
    return Invocation(api, args)


class TestCalls(DeviceTest):
    def test_against_the_cpu(self):
        for seed in range(2 * ROUNDS):
            draw = Draw(seed)
            dtype = draw.choice(COMMON_TYPES)
            call = random_call(draw, draw.shape(), dtype)
            with self.subTest(seed=seed, api=call.api.__name__), stride_kernels(seed % 3 > 0):
                want = call.widened().eager("cpu", 1)
                with self.on_device_only():
                    got = call.eager("npu", 1, views=seed % 2 == 0)
                for ours, theirs in zip(got, want, strict=True):
                    assert_close(ours, theirs, precision=dtype)

    def test_rank_nine(self):
        """Against NumPy, since most of the CPU's kernels stop before this rank."""
        values = Draw(0).array([2, 3, 2, 2, 2, 2, 2, 3, 2], "float32").values
        index = np.array([2, 0])

        calls = [
            (lambda x: paddle.concat([x, x], 7), np.concatenate([values, values], 7)),
            (lambda x: paddle.split(x, [1, 2], 1)[1], values[:, 1:]),
            (lambda x: x.transpose([8, 7, 6, 5, 4, 3, 2, 1, 0]), values.T),
            (lambda x: x.flip([1, 8]), np.flip(values, (1, 8))),
            (lambda x: x.roll(1, 7), np.roll(values, 1, 7)),
            (lambda x: x.tril(), np.tril(values)),
            (lambda x: x.repeat_interleave(2, 3), values.repeat(2, 3)),
            (lambda x: x.index_select(paddle.to_tensor(index), 7), values.take(index, 7)),
            (lambda x: x[:, paddle.to_tensor(index)], values[:, index]),
            (lambda x: x.index_add(paddle.arange(3), 1, x), values * 2),
            (lambda x: x.masked_select(paddle.to_tensor(values > 0)), values[values > 0]),
        ]
        for number, (call, want) in enumerate(calls):
            for strided in (True, False):
                with self.subTest(number, strided=strided), stride_kernels(strided):
                    with self.on_device_only():
                        got = call(paddle.to_tensor(values)).numpy()
                    np.testing.assert_array_equal(got, want)


class TestInvalidArguments(DeviceTest):
    def assert_all_raise(self, calls, message):
        for number, call in enumerate(calls):
            with self.subTest(number), self.on_device_only():
                with self.assertRaisesRegex((ValueError, RuntimeError, IndexError), message):
                    call()
                    paddle.device.synchronize()
                self.assertEqual(paddle.ones([2]).tolist(), [1, 1])

    def test_indices_out_of_range(self):
        x, row = paddle.ones([3, 3]), paddle.ones([1, 3])
        for bad in (3, -4, 2**40):
            i = paddle.to_tensor([bad])
            calls = [
                lambda i=i: x[i],
                lambda i=i: x.clone().__setitem__(i, 0),
                lambda i=i: paddle.gather(x, i, 1),
                lambda i=i: paddle.gather_nd(x, i),
                lambda i=i: paddle.index_add(x, i, 0, row),
                lambda i=i: paddle.index_put(x, (i,), row),
                lambda i=i: paddle.scatter(x, i, row),
                lambda i=i: paddle.scatter_nd_add(x, i[None], row),
                lambda i=i: paddle.take_along_axis(x, i[None], 0),
                lambda i=i: paddle.put_along_axis(x, i[None], row, 0),
            ]
            self.assert_all_raise(calls, "out of range|out of bounds")

    def test_negative_indices_where_paddle_takes_none(self):
        x, i = paddle.ones([3, 3]), Array.of([-1]).tensor()
        calls = [
            lambda: F.embedding(i, x),
            lambda: F.nll_loss(x[:1], i),
            lambda: F.max_unpool1d(x[None, :1, :1], i.astype("int32")[None, None], 2),
            lambda: F.one_hot(i, 3),
            lambda: paddle.index_sample(x[:1], i[None]),
            lambda: paddle.multiplex([x[:1], x[:1]], i[None]),
            lambda: paddle.shard_index(i[None], 8, 2, 0),
            lambda: paddle.geometric.send_u_recv(x, i, i),
        ]
        self.assert_all_raise(calls, "out of range")

    def test_shapes_and_attributes(self):
        x, i = paddle.ones([2, 3]), paddle.to_tensor([0, 1])
        calls = [
            lambda: paddle.concat([x, x.T]),
            lambda: paddle.split(x, [1, 1], 1),
            lambda: paddle.expand(x, [4, 3]),
            lambda: paddle.tile(x, [-2, 1]),
            lambda: paddle.crop(x, [2, 2], [1, 0]),
            lambda: paddle.gather(x, i, 2),
            lambda: paddle.flip(x, [0, 0]),
            lambda: paddle.arange(0, 3, 0),
            lambda: paddle.repeat_interleave(x, paddle.to_tensor([1, -1]), 0),
            lambda: paddle.index_put(x, (i,), paddle.ones([2])),
            lambda: paddle.scatter(x, i, paddle.ones([2, 2])),
            lambda: x.clone().__setitem__(0, paddle.ones([2])),
        ]
        self.assert_all_raise(calls, "InvalidArgument|OutOfRange")
