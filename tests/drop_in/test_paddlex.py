"""The environment and the predictor that PaddleX sets up for npu."""

import tempfile
import unittest

from tests.processes import python, run

BLACK_LIST = "pad3d,pad3d_grad,set_value,set_value_with_tensor"
OFFICIAL_FLAGS = {
    "FLAGS_npu_jit_compile": 0,
    "FLAGS_npu_scale_aclnn": True,
    "FLAGS_npu_split_aclnn": True,
    "FLAGS_npu_storage_format": 1,
    "FLAGS_npu_reuse_event": 0,
    "FLAGS_npu_runtime_debug": 1,
    "FLAGS_use_stride_kernel": 0,
    "FLAGS_allocator_strategy": "auto_growth",
}


class TestPaddleX(unittest.TestCase):
    def test_training_and_prediction_under_the_official_flags(self):
        with tempfile.TemporaryDirectory() as folder:
            finished = run(
                __file__.replace("test_paddlex", "paddlex_script"), folder, **OFFICIAL_FLAGS
            )
        self.assertEqual(finished.returncode, 0, finished.stderr[-3000:])


class TestBlackList(unittest.TestCase):
    def test_listed_kernels_run_on_the_bridge(self):
        code = """
            import os, numpy as np, paddle, paddle_npu_plugin
            from paddle.nn import functional as F

            def model(x):
                x = F.pad(x + x, [1, 0, 0, 0, 0, 0], mode="reflect", data_format="NCDHW")
                if paddle.in_dynamic_mode():
                    x[..., 0] = 7
                else:
                    x = paddle.static.setitem(x, (..., 0), 7)
                return x.tanh()

            def static(x):
                feed = {"x": x.numpy()}
                paddle.enable_static()
                out = model(paddle.static.data("x", x.shape))
                (y,) = paddle.static.Executor().run(feed=feed, fetch_list=[out])
                paddle.disable_static()
                return paddle.to_tensor(y)

            def check(function, dtype):
                x = paddle.arange(3).reshape([1, 1, 1, 1, 3]).astype(dtype)
                with paddle_npu_plugin.trace() as seen:
                    y = function(x)
                assert y.place.is_custom_place()
                np.testing.assert_allclose(y.numpy().ravel(), np.tanh([7, 0, 2, 4]), atol=1e-3)
                print(*seen.fallbacks, "aclnnTanh" in seen.launches)

            check(model, "float32")
            check(model, "float16")
            check(static, "float32")
            print(paddle_npu_plugin.kernels()["pad3d"]["float32"])
            print(os.environ["CUSTOM_DEVICE_BLACK_LIST"])
        """
        names = BLACK_LIST + ",elementwise_add,no_such_op"
        finished = python(code, CUSTOM_DEVICE_BLACK_LIST=names, PADDLE_NPU_FALLBACK="warn")
        self.assertEqual(
            finished.stdout.splitlines(), [*3 * ["add pad3d set_value True"], "host", names]
        )
        self.assertIn(
            "pad3d (float32) falls back to the CPU: CUSTOM_DEVICE_BLACK_LIST", finished.stderr
        )

    def test_half_of_batch_norm_on_the_bridge(self):
        code = """
            import numpy as np, paddle
            values, weights = np.random.default_rng(0).random([2, 4, 3, 5], "float32")
            def gradient(device):
                paddle.set_device(device)
                x = paddle.to_tensor(values, stop_gradient=False)
                y = paddle.nn.BatchNorm1D(3)(x)
                return paddle.grad(y, x, paddle.to_tensor(weights))[0].numpy()
            np.testing.assert_allclose(gradient("npu"), gradient("cpu"), atol=1e-5)
        """
        for name in ("batch_norm", "batch_norm_grad"):
            python(code, CUSTOM_DEVICE_BLACK_LIST=name, PADDLE_NPU_FALLBACK="allow")
