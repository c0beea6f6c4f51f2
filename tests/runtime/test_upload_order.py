import numpy as np
import paddle

from paddle_npu_plugin.testing import DeviceTest
from tests.kernels.training import static_mode


class TestUploadOrder(DeviceTest):
    def test_an_upload_does_not_overwrite_what_an_enqueued_kernel_reads(self):
        with static_mode(), paddle.static.program_guard(program := paddle.static.Program()):
            total = paddle.static.data("x", [256, 256])
            total = total @ total  # Keeps the kernels' stream busy.
            for value in range(1, 9):
                total += paddle._C_ops.full([256], value, paddle.float32, paddle.CPUPlace())
            executor = paddle.static.Executor()
            for _ in range(5):
                (result,) = executor.run(program, {"x": np.zeros([256, 256], "float32")}, [total])
                np.testing.assert_array_equal(result, 36)
