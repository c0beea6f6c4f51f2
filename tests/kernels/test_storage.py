import tempfile
from pathlib import Path

import numpy as np
import paddle
from paddle import _C_ops, _legacy_C_ops

from paddle_npu_plugin import kernels
from paddle_npu_plugin.testing import Case, CaseTable, Rand
from paddle_npu_plugin.testing.values import Array, to_numpy


def coalesce(xs, *attributes):
    """As nn.RNN calls it."""
    kind = paddle.base.framework.paddle_type_to_proto_type[xs[0].dtype]
    fused = paddle.zeros([1], xs[0].dtype)
    _legacy_C_ops.coalesce_tensor(xs, xs, fused, "dtype", kind, *attributes)
    return fused


def lod_reset(dtype, offsets):
    """The op's result and the gradient of its input. Only the old IR can build it."""
    with paddle.pir_utils.OldIrGuard():
        paddle.enable_static()
        try:
            with paddle.static.program_guard(paddle.static.Program(), paddle.static.Program()):
                x = paddle.full([4, 1], 3, dtype)
                x.stop_gradient = False
                helper = paddle.base.layer_helper.LayerHelper("lod_reset")
                y = helper.create_variable_for_type_inference(dtype)
                helper.append_op(
                    type="lod_reset",
                    inputs={"X": x},
                    outputs={"Out": y},
                    attrs={"target_lod": offsets},
                )
                wanted = [y, *(paddle.static.gradients([y], [x]) if "float" in dtype else ())]
                executor = paddle.static.Executor(paddle.CustomPlace("npu", 0))
                return executor.run(fetch_list=wanted, return_numpy=False)
        finally:
            paddle.disable_static()


class TestStorage(CaseTable):
    cases = [
        Case(
            "trans_layout_grad",
            _C_ops.trans_layout,
            [Rand([2, 3, 4]), [1, 2, 0]],
            order=1,
            static=False,
        ),
    ]

    def test_coalesced_tensors_are_views_of_one_buffer(self):
        for dtype in kernels()["coalesce_tensor"]:
            xs = [paddle.full([2, 2], 1, dtype), paddle.full([3], 2, dtype)]
            with self.on_device_only():
                fused = coalesce(xs, "copy_data", True, "use_align", False)
            self.assertEqual(to_numpy(fused).tolist(), [1] * 4 + [2] * 3)
            fused.fill_(5)
            self.assertEqual([to_numpy(x).tolist() for x in xs], [[[5, 5], [5, 5]], [5, 5, 5]])

    def test_coalescing_aligns(self):
        for alignment, step in ((64, 64), (-1, 256)):
            xs = [paddle.ones([3]), paddle.ones([5])]
            fused = coalesce(xs, "set_constant", True, "constant", 7.0, "align_size", alignment)
            self.assertEqual(xs[1].data_ptr() - xs[0].data_ptr(), step)
            self.assertEqual(fused.tolist(), [7] * (step // 2))

    def test_offsets(self):
        for dtype in kernels()["lod_reset"]:
            with self.on_device_only():
                results = lod_reset(dtype, [0, 1, 4])
            self.assertEqual(results[0].lod(), [[0, 1, 4]])
            for result, value in zip(results, (3, 1), strict=False):
                self.assertEqual(Array.of(np.array(result)).values.tolist(), [[value]] * 4)
        self.assertRaises(ValueError, lod_reset, "float32", [0, 3])

    def test_sharing_moves_no_data(self):
        x, y = paddle.arange(6.0), paddle.zeros([2])
        with self.on_device_only() as seen:
            shared = _C_ops.share_data(x)
            y.set_(x)
        self.assertEqual({shared.data_ptr(), y.data_ptr()}, {x.data_ptr()})
        self.assertEqual((seen.launches, seen.d2h_copies, seen.h2d_copies), ([], 0, 0))

    def test_save_and_load(self):
        x = paddle.arange(6.0)
        with tempfile.TemporaryDirectory() as folder, self.on_device_only():
            path = "file_path", str(Path(folder, "x"))
            _legacy_C_ops.save(x, *path)
            loaded = _legacy_C_ops.load(*path)
        self.assertTrue(loaded.place.is_custom_place())
        np.testing.assert_array_equal(loaded.numpy(), np.arange(6))

    def test_empty_complex_tensors_cost_no_device_operation(self):
        for dtype in (paddle.complex64, paddle.complex128):
            with self.on_device_only() as seen:
                made = paddle.empty_like(paddle.empty([2, 3], dtype))
            self.assertEqual((made.shape, made.dtype), ([2, 3], dtype))
            self.assertTrue(made.place.is_custom_place())
            self.assertEqual(seen.device_operations, 0)

    def test_numel_of_int8_leaves_the_tensor_on_the_device(self):
        x = paddle.zeros([300, 2], "int8")
        with self.on_device_only() as seen:
            count = paddle.numel(x)
        self.assertEqual((count.item(), count.dtype, seen.d2h_copies), (600, paddle.int64, 0))
