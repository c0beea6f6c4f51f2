from contextlib import nullcontext

import numpy as np
import paddle
from paddle import _C_ops
from paddle.static import nn
from paddle.tensor import array_length, array_read, array_write, create_array
from paddle.tensor.manipulation import tensor_array_to_tensor

from paddle_npu_plugin import kernels
from paddle_npu_plugin.testing import DeviceTest, Rand
from paddle_npu_plugin.testing.execution import on_device
from paddle_npu_plugin.testing.values import Array, assert_close

OTHER_KERNELS = {name for name in kernels() if "array" not in name}


def index(i):
    return paddle.full([1], i, "int64")


def array_of(xs):
    array = create_array(xs[0].dtype)
    for i, x in enumerate(xs):
        array_write(x, index(i), array)
    return array


def execute(device, build, inputs, gradients, old_ir=False):
    """The results of build(*inputs) in a static program, then the inputs' gradients."""
    with on_device(device), paddle.pir_utils.OldIrGuard() if old_ir else nullcontext():
        executor = paddle.static.Executor(paddle.framework._current_expected_place())
        paddle.enable_static()
        try:
            with paddle.static.program_guard(paddle.static.Program(), paddle.static.Program()):
                xs = [
                    paddle.static.data(f"x{i}", x.values.shape, x.dtype)
                    for i, x in enumerate(inputs)
                ]
                for x in xs:
                    x.stop_gradient = not gradients
                results = list(build(*xs))
                if gradients:
                    results += [
                        x for x in paddle.static.gradients(results[:1], xs) if x is not None
                    ]
                feed = {f"x{i}": x.stored() for i, x in enumerate(inputs)}
                return [Array.of(x) for x in executor.run(feed=feed, fetch_list=results)]
        finally:
            paddle.disable_static()


class TestTensorArray(DeviceTest):
    def check(self, kernel, build, gradients=True, old_ir=False, reference=None):
        for dtype in [name for name, route in kernels()[kernel].items() if route == "native"]:
            rng = np.random.default_rng(0)
            inputs = [Rand([2, 3]).draw(dtype, rng) for _ in range(3)]
            deep = gradients and inputs[0].is_inexact
            with self.subTest(dtype=dtype):
                with self.on_device_only(allow=OTHER_KERNELS) as seen:
                    ours = execute("npu", build, inputs, deep, old_ir)
                self.assertIn((kernel, dtype), seen.kernels)
                wide = [x.widened() for x in inputs]
                theirs = execute("cpu", reference or build, wide, deep)
                assert_close(ours, theirs, precision=dtype)

    def test_write_and_read(self):
        def build(*xs):
            array = array_write(xs[2], index(0), array_of(xs))
            return array_read(array, index(1)), array_read(array, index(0)), array_length(array)

        self.check("array_read", build)

    def test_join(self):
        for stacked in (False, True):
            self.check(
                "array_to_tensor", lambda *xs, s=stacked: tensor_array_to_tensor(array_of(xs), 1, s)
            )

    def test_slices(self):
        def build(*xs):
            part = _C_ops.slice_array(array_of(xs), [1], [9])
            return [_C_ops.slice_array_dense(part, [-1]), array_length(part)]

        self.check("slice_array_dense", build, gradients=False)

    def test_copy_fill_and_split(self):
        def build(*xs):
            array = paddle.assign(array_of(xs))
            return [array_read(x, index(1)) for x in (array, _C_ops.create_array_like(array, 1))]

        self.check("assign_array", build, gradients=False)

    def test_sum(self):
        def build(x, y, z):
            total = _C_ops.add_n_array([array_of([x]), array_of([y, z])])
            return [array_read(total, index(i)) for i in range(2)]

        def reference(x, y, z):
            return x + y, paddle.assign(z)

        self.check("add_n_array", build, gradients=False, reference=reference)

    def test_gradients_of_slices(self):
        """Only the old IR has them. The CPU's does not reverse for a negative step."""

        def reference(*xs):
            return [array_read(array_of(xs), index(2))]

        for kernel, pick in (
            ("slice_array", lambda array: array_read(array[1:], index(1))),
            ("slice_array_dense", lambda array: array[-1]),
            ("strided_slice_array", lambda array: array_read(array[::-2], index(0))),
        ):
            self.check(kernel, lambda *xs, f=pick: [f(array_of(xs))], True, True, reference)

    def test_the_gradient_of_a_reversed_slice_reaches_the_item_that_was_read(self):
        def build(*xs):
            return [array_read(array_of(xs)[::-2], index(0))]

        inputs = [Array.of(np.float32([x])) for x in (1, 2, 3)]
        results = execute("npu", build, inputs, gradients=True, old_ir=True)
        self.assertEqual([x.values.item() for x in results], [3, 0, 0, 1])

    def test_pop(self):
        def build(*xs):
            array = array_of(xs)
            return _C_ops.array_pop(array, 0), array_read(array, index(0))

        self.check("array_write", build, gradients=False)

    def test_a_loop_and_a_branch_with_gradients(self):
        def build(x, y, z):
            def body(i, state, array):
                state = nn.cond(i > 0, lambda: state * y, lambda: state + z)
                return i + 1, state, array_write(state, i, array)

            start = [index(0), x, create_array(x.dtype)]
            array = nn.while_loop(lambda i, *_: i < 3, body, start)[2]
            return [tensor_array_to_tensor(array, 0, True)[0]]

        inputs = [Rand([2, 3]).draw("float32", np.random.default_rng(i)) for i in range(3)]
        with self.on_device_only(allow=OTHER_KERNELS):
            ours = execute("npu", build, inputs, True)
        assert_close(ours, execute("cpu", build, inputs, True))

    def test_reading_beyond_the_end_raises(self):
        with self.assertRaisesRegex(Exception, "out of range"):
            execute(
                "npu",
                lambda x: [_C_ops.slice_array_dense(array_of([x]), [-2])],
                [Array.of([1.0])],
                False,
            )
