"""Run by test_faults.py, in a process of its own on the emulator."""

import gc
import resource
import unittest

import numpy as np
import paddle

from paddle_npu_plugin.testing import DeviceTest
from paddle_npu_plugin.testing.faults import inject_fault, live_objects

X = np.arange(6, dtype="float32").reshape(2, 3)


def work():
    x = paddle.to_tensor(X)
    joined = paddle.concat([paddle.sin(x.T).T, x.clone() * 2.0])
    return joined.sum(axis=[0]).numpy()


def events():
    event, stream = paddle.device.Event(), paddle.device.Stream()
    event.record()
    stream.wait_event(event)
    event.synchronize()
    event.record()
    event.query(), stream.query(), stream.synchronize()
    paddle.device.synchronize()


def resident_megabytes():
    with open("/proc/self/statm") as statm:
        return int(statm.read().split()[1]) * resource.getpagesize() / 2**20


class TestFaults(DeviceTest):
    def assert_recovers(self, action, function, moment="call", message=""):
        """The fault is an exception that names it, nothing leaks, and work goes on."""
        action()
        before = live_objects(), paddle.device.memory_allocated("npu:0")
        with (
            self.assertRaisesRegex(RuntimeError, f"(?s){message}.*{function}.*injected fault"),
            inject_fault(function, moment),
        ):
            action()
        gc.collect()
        np.testing.assert_allclose(work(), (np.sin(X) + 2 * X).sum(0), 1e-6)
        self.assertEqual((live_objects(), paddle.device.memory_allocated("npu:0")), before)

    def test_either_phase_names_the_kernel_and_its_tensors(self):
        named = (
            r"npu kernel sin \(float32\): aclnnSin%s\(self=float32\[3, 2\], out=float32\[3, 2\]\)"
        )
        self.assert_recovers(work, "aclnnSin", "plan", named % "GetWorkspaceSize")
        self.assert_recovers(work, "aclnnSin", "call", named % "")

    def test_later_on_the_stream(self):
        for function in ("aclnnSin", "aclrtMemcpyAsync"):
            self.assert_recovers(work, function, "stream")

    def test_descriptors_and_copies(self):
        for name in ("Tensor", "Scalar", "IntArray", "TensorList"):
            self.assert_recovers(work, f"aclCreate{name}")
        for name in ("Memcpy", "MemcpyAsync", "SynchronizeStream"):
            self.assert_recovers(work, f"aclrt{name}")

    def test_streams_and_events(self):
        for name in (
            "CreateStream", "CreateEventExWithFlag", "RecordEvent", "StreamWaitEvent",
            "QueryEventStatus", "StreamQuery", "SynchronizeEvent", "SynchronizeDevice",
        ):  # fmt: skip
            with self.subTest(name):
                self.assert_recovers(events, f"aclrt{name}")

    def test_allocation(self):
        def allocate():
            paddle.device.empty_cache()
            paddle.ones([1 << 22])

        self.assert_recovers(allocate, "aclrtMalloc")

    def test_a_failed_free_or_destructor_is_raised_by_the_next_call(self):
        def free():
            paddle.ones([1 << 22])
            paddle.device.empty_cache()

        for function, action in (
            ("aclrtFree", free),
            ("aclrtDestroyEvent", lambda: paddle.device.Event().record()),
            ("aclrtDestroyStream", paddle.device.Stream),
            ("aclDestroyTensor", lambda: paddle.ones([1])),
        ):
            with self.subTest(function):
                with inject_fault(function):
                    action()
                with self.assertRaisesRegex(RuntimeError, f"{function}.*injected fault"):
                    work()
                work()

    def test_out_of_memory(self):
        """The device has 256 MB. Paddle's cache holds most of it, and must be given up first."""
        cached = [paddle.empty([20 << 20], "uint8") for _ in range(10)]
        del cached
        kept = paddle.empty([180 << 20], "uint8")
        with self.assertRaises(MemoryError):
            paddle.empty([180 << 20], "uint8")
        with self.assertRaises(MemoryError):
            kept + kept
        del kept
        self.assertEqual(paddle.ones([180 << 20], "uint8")[-1].item(), 1)

    def test_many_shapes_leave_nothing_behind(self):
        def churn(rounds):
            for _ in range(rounds):
                for size in range(1, 1001):
                    x = paddle.ones([size % 40 + 1, size // 40 + 1])
                    (paddle.sin(x) @ x.T).sum(axis=0) + 1.0
            paddle.device.synchronize()
            paddle.device.empty_cache()
            return live_objects(), paddle.device.memory_reserved("npu:0"), resident_megabytes()

        objects, reserved, resident = churn(2)
        after = churn(20)  # 100,000 launches.
        self.assertEqual(after[:2], (objects, reserved))
        self.assertLess(after[2], resident + 16)


if __name__ == "__main__":
    unittest.main()
