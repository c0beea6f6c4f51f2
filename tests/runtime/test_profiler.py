import json
import tempfile
from pathlib import Path

import paddle
from paddle import profiler

from paddle_npu_plugin.testing import DeviceTest


def profile(action):
    targets = [profiler.ProfilerTarget.CPU, profiler.ProfilerTarget.CUSTOM_DEVICE]
    with tempfile.TemporaryDirectory() as folder:
        export = profiler.export_chrome_tracing(folder)
        with profiler.Profiler(targets=targets, on_trace_ready=export, custom_device_types=["npu"]):
            action()
        (trace,) = Path(folder).iterdir()
        return [x for x in json.loads(trace.read_text())["traceEvents"] if x.get("ph") == "X"]


class TestProfiler(DeviceTest):
    def test_operators_lie_under_paddle_s(self):
        x = paddle.ones([256, 256])
        events = profile(lambda: paddle.sin(x))
        call, run = (
            next(x for x in events if x["name"].startswith("aclnnSin") and x["cat"] == category)
            for category in ("CudaRuntime", "Kernel")
        )
        outer = next(x for x in events if x["name"].startswith("sin dygraph"))
        self.assertEqual(call["tid"].partition("(")[0], outer["tid"].partition("(")[0])
        self.assertLessEqual(outer["ts"], call["ts"])
        self.assertLess(call["ts"], outer["ts"] + outer["dur"])
        self.assertGreater(run["dur"], 0)

    def test_more_launches_than_one_batch_of_events(self):
        x = paddle.ones([1])
        events = profile(lambda: [paddle.sin(x) for _ in range(5000)])
        self.assertEqual(sum(x["cat"] == "Kernel" for x in events), 5000)
