import numpy as np
import paddle
from paddle.device.cuda.graphs import CUDAGraph

from paddle_npu_plugin import trace
from paddle_npu_plugin.testing import DeviceTest, skip_before_3_3
from paddle_npu_plugin.zoo import language


def capture(step):
    graph = CUDAGraph()
    graph.capture_begin()
    try:
        result = step()
    finally:
        graph.capture_end()
    return graph, result


@skip_before_3_3("has no graph capture for custom devices")
class TestGraphCapture(DeviceTest):
    def assert_replays(self, step, x, inputs):
        with paddle.no_grad():
            graph, output = capture(step)
            for values in inputs:
                x.copy_(paddle.to_tensor(values), True)
                # Memory that the capture used and freed must not have gone to these.
                bystanders = [paddle.full([size], 7.0) for size in (8, 100, 1000, 10000) * 4]
                with trace() as seen:
                    graph.replay()
                self.assertEqual((seen.launches, seen.syncs), (["aclmdlRIExecuteAsync"], 0))
                np.testing.assert_array_equal(output.numpy(), step().numpy())
                self.assertTrue(all((each.numpy() == 7).all() for each in bystanders))
        graph.reset()

    def test_inference(self):
        model, x = paddle.vision.models.LeNet(), paddle.zeros([2, 1, 28, 28])
        inputs = np.random.default_rng(0).standard_normal((2, *x.shape)).astype("float32")
        self.assert_replays(lambda: model(x), x, inputs)

    def test_decode_step(self):
        model, token = language.Llama(), paddle.zeros([1, 1], "int64")
        caches = [[] for _ in model.layers]
        model(paddle.to_tensor([[5, 6, 7]]), caches)
        self.assert_replays(lambda: model(token, list(map(list, caches))), token, [[[3]], [[9]]])

    def test_uploaded_constants_outlive_the_capture(self):
        x = paddle.zeros([2])

        def step():
            constant = paddle.empty([2])
            paddle._C_ops.assign_value_(constant, [2], paddle.float32, [3.0, 4.0], x.place)
            return x + constant

        self.assert_replays(step, x, np.float32([[1, 2], [5, 6]]))

    def test_what_cannot_be_captured_is_refused(self):
        x = paddle.ones([2, 2])
        for what, step in (
            ("a synchronisation", x.numpy),
            ("a synchronisation", lambda: paddle.nonzero(x)),
            ("a kernel that runs on the CPU", lambda: paddle.linalg.eigvals(x)),
            ("a random operation", lambda: paddle.rand([2])),
        ):
            with self.assertRaisesRegex(RuntimeError, f"{what}.* cannot be captured"):
                capture(step)
        self.assertEqual((x + x).tolist(), [[2, 2], [2, 2]])
