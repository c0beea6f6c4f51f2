"""What a chip refuses, or gets wrong, the emulator refuses. These run in strict mode."""

import ctypes as c
import math
import os
import signal
import unittest
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from tests.emulator import acl
from tests.emulator.acl import INVALID_ARGUMENT, NULL_ARGUMENT

RT_INVALID, NO_CONTEXT, OTHER_CONTEXT, NO_MEMORY = 107000, 107002, 107003, 207001


def floats(*values):
    address = acl.malloc(4 * len(values))
    size = 4 * len(values)
    acl.call("aclrtMemcpy", address, size, acl.array(c.c_float, values), size, acl.HOST_TO_DEVICE)
    return address


def read(address, count):
    """Waits for nothing, like aclrtMemcpy itself."""
    values = (c.c_float * count)()
    acl.call("aclrtMemcpy", values, 4 * count, address, 4 * count, acl.DEVICE_TO_HOST)
    return list(values)


def fresh(*shape, dtype="float32", **options):
    return acl.tensor(acl.malloc(4096), shape, dtype, **options)


class RefusalTest(unittest.TestCase):
    def setUp(self):
        self.stream = acl.stream()

    @contextmanager
    def refused(self, status, message):
        with self.assertRaisesRegex(acl.AclError, message) as caught:
            yield
        self.assertEqual(caught.exception.status, status)

    def negate(self, source, target, count, stream=None):
        size, executor = acl.plan("Neg", acl.tensor(source, [count]), acl.tensor(target, [count]))
        acl.call("aclnnNeg", None, size, executor, stream or self.stream)


class TestArguments(RefusalTest):
    def test_null_tensor(self):
        with self.refused(NULL_ARGUMENT, "self is null"):
            acl.plan("Neg", None, fresh(4))

    def test_dtype(self):
        with self.refused(INVALID_ARGUMENT, "does not take dtype bool"):
            acl.plan("Neg", fresh(4, dtype="bool"), fresh(4))

    def test_dtypes_that_cann_8_1_lacks_or_computes_in_float32(self):
        for api, dtype in (
            ("Maximum", "uint8"),
            ("Minimum", "int16"),
            ("FloorDivide", "int32"),
            ("FmodTensor", "int32"),
            ("RemainderTensorTensor", "int32"),
        ):
            with self.subTest(api), self.refused(INVALID_ARGUMENT, "does not take dtype"):
                acl.plan(api, *(fresh(4, dtype=dtype) for _ in range(3)))

    def test_complex_sum_of_nothing(self):
        axes = acl.create("IntArray", acl.array(c.c_int64, [0]), 1)
        nothing, total = fresh(0, dtype="complex64"), fresh(dtype="complex64")
        with self.refused(INVALID_ARGUMENT, "no complex result"):
            acl.plan("ReduceSum", nothing, axes, c.c_bool(False), acl.DTYPES["complex64"], total)

    def test_expanded_index_that_multiplies(self):
        x, index = fresh(2, 3), fresh(2, 3, dtype="int64", strides=[1, 0])
        with self.refused(INVALID_ARGUMENT, "whole rows"):
            acl.plan("Scatter", x, c.c_int64(0), index, fresh(2, 3), c.c_int64(2), x)

    def test_result_of_a_lower_kind(self):
        with self.refused(INVALID_ARGUMENT, "cannot be cast to int32"):
            acl.plan("Mul", fresh(4), fresh(4), fresh(4, dtype="int32"))

    def test_rank(self):
        with self.refused(INVALID_ARGUMENT, "rank 9"):
            acl.plan("Neg", fresh(*[1] * 9), fresh(*[1] * 9))

    def test_format(self):
        with self.refused(INVALID_ARGUMENT, "format"):
            acl.plan("Neg", fresh(1, 1, 2, 2, label="NHWC"), fresh(1, 1, 2, 2))

    def test_output_shape(self):
        with self.refused(INVALID_ARGUMENT, r"shape \[5\] where \[4\]"):
            acl.plan("Neg", fresh(4), fresh(5))

    def test_broadcast(self):
        with self.refused(INVALID_ARGUMENT, "do not broadcast"):
            acl.plan("Mul", fresh(4), fresh(3), fresh(4))

    def test_negative_stride(self):
        with self.refused(INVALID_ARGUMENT, "negative"):
            acl.plan("Neg", fresh(4, strides=[-1], offset=3), fresh(4))

    def test_output_that_overlaps_itself(self):
        with self.refused(INVALID_ARGUMENT, "overlaps itself"):
            acl.plan("Neg", fresh(4), fresh(4, strides=[0]))

    def test_output_that_partly_overlaps_an_input(self):
        address = acl.malloc(64)
        with self.refused(INVALID_ARGUMENT, "partly overlaps"):
            acl.plan("Neg", acl.tensor(address, [4]), acl.tensor(address, [4], offset=1, storage=5))

    def test_view_outside_its_storage(self):
        with self.refused(INVALID_ARGUMENT, "outside its storage"):
            acl.plan("Neg", fresh(4, offset=1), fresh(4))

    def test_storage_outside_its_allocation(self):
        with self.refused(INVALID_ARGUMENT, "within one allocation"):
            acl.plan("Neg", acl.tensor(acl.malloc(12), [4]), fresh(4))

    def test_unaligned_storage(self):
        with self.refused(INVALID_ARGUMENT, "32-byte aligned"):
            acl.plan("Neg", acl.tensor(acl.malloc(64) + 4, [4]), fresh(4))

    def test_host_memory(self):
        with self.refused(INVALID_ARGUMENT, "within one allocation"):
            acl.plan("Neg", acl.tensor(acl.result("aclrtMallocHost", 64), [4]), fresh(4))

    def test_freed_memory(self):
        out, address = fresh(4), acl.malloc(16)
        acl.call("aclrtFree", address)
        with self.refused(INVALID_ARGUMENT, "within one allocation"):
            acl.plan("Neg", acl.tensor(address, [4]), out)


class TestExecutors(RefusalTest):
    def plan_with_workspace(self):
        size, executor = acl.plan("Neg", fresh(4, strides=[2], storage=8), fresh(4))
        self.assertGreater(size, 0)
        return size, executor

    def test_runs_once(self):
        size, executor = acl.plan("Neg", fresh(4), fresh(4))
        acl.call("aclnnNeg", None, size, executor, self.stream)
        with self.refused(INVALID_ARGUMENT, "already been launched"):
            acl.call("aclnnNeg", None, size, executor, self.stream)

    def test_destroyed(self):
        size, executor = acl.plan("Neg", fresh(4), fresh(4))
        acl.call("aclDestroyAclOpExecutor", executor)
        with self.refused(INVALID_ARGUMENT, "already been launched or destroyed"):
            acl.call("aclnnNeg", None, size, executor, self.stream)

    def test_of_another_operator(self):
        size, executor = acl.plan("Neg", fresh(4), fresh(4))
        with self.refused(INVALID_ARGUMENT, "belongs to aclnnNeg"):
            acl.call("aclnnSin", None, size, executor, self.stream)

    def test_missing_workspace_spends_the_executor(self):
        size, executor = self.plan_with_workspace()
        with self.refused(NULL_ARGUMENT, "workspace is null"):
            acl.call("aclnnNeg", None, size, executor, self.stream)
        with self.refused(INVALID_ARGUMENT, "already been launched"):
            acl.call("aclnnNeg", acl.malloc(size), size, executor, self.stream)

    def test_small_workspace(self):
        size, executor = self.plan_with_workspace()
        with self.refused(INVALID_ARGUMENT, "workspace must be"):
            acl.call("aclnnNeg", acl.malloc(size - 1), size, executor, self.stream)

    def test_workspace_is_overwritten(self):
        size, executor = self.plan_with_workspace()
        workspace = floats(*[1.0] * (size // 4))
        acl.call("aclnnNeg", workspace, size, executor, self.stream)
        acl.call("aclrtSynchronizeStream", self.stream)
        self.assertTrue(math.isnan(read(workspace, 1)[0]))


class TestRuntime(RefusalTest):
    def test_second_initialisation(self):
        with self.refused(100002, "already initialised"):
            acl.call("aclInit", None)

    def test_device_that_does_not_exist(self):
        with self.refused(107001, "no device 63"):
            acl.call("aclrtSetDevice", 63)

    def test_thread_without_a_context(self):
        tensors = fresh(4), fresh(4)
        with ThreadPoolExecutor(1) as thread:
            with self.refused(NO_CONTEXT, "no current context"):
                thread.submit(acl.result, "aclrtMalloc", 16, 0).result()
            with self.refused(NO_CONTEXT, "no current context"):
                thread.submit(acl.plan, "Neg", *tensors).result()

    def test_destroyed_stream(self):
        stream = acl.result("aclrtCreateStream")
        acl.call("aclrtDestroyStream", stream)
        with self.refused(OTHER_CONTEXT, "not in the current context"):
            acl.call("aclrtSynchronizeStream", stream)

    def test_out_of_memory(self):
        with self.refused(NO_MEMORY, "out of device memory"):
            acl.malloc(1 << 60)

    def test_empty_allocation(self):
        with self.refused(100000, "size is 0"):
            acl.result("aclrtMalloc", 0, 0)

    def test_double_free(self):
        address = acl.malloc(16)
        acl.call("aclrtFree", address)
        with self.refused(RT_INVALID, "not that of a live allocation"):
            acl.call("aclrtFree", address)

    def test_copy_past_the_end(self):
        with self.refused(RT_INVALID, "within one allocation"):
            read(acl.malloc(16), 5)

    def test_copy_of_the_wrong_kind(self):
        with self.refused(RT_INVALID, "device address was given as host memory"):
            acl.call("aclrtMemcpy", acl.malloc(16), 16, acl.malloc(16), 16, acl.HOST_TO_DEVICE)

    def test_asynchronous_copy_of_pageable_memory(self):
        arguments = acl.malloc(16), 16, (c.c_float * 4)(), 16, acl.HOST_TO_DEVICE, self.stream
        with self.refused(RT_INVALID, "aclrtMallocHost"):
            acl.call("aclrtMemcpyAsync", *arguments)

    def test_host_code_cannot_touch_device_memory(self):
        address = floats(1.0)
        if (child := os.fork()) == 0:
            signal.signal(signal.SIGSEGV, signal.SIG_DFL)
            c.string_at(address, 4)
            os._exit(0)
        self.assertEqual(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), -signal.SIGSEGV)


class TestEventsAndCapture(RefusalTest):
    def test_waiting_needs_a_sync_event(self):
        with self.refused(RT_INVALID, "ACL_EVENT_SYNC"):
            acl.call(
                "aclrtStreamWaitEvent", self.stream, acl.result("aclrtCreateEventExWithFlag", 8)
            )

    def test_timing_needs_a_timeline_event(self):
        event = acl.result("aclrtCreateEventExWithFlag", 1)
        acl.call("aclrtRecordEvent", event, self.stream)
        with self.refused(RT_INVALID, "not a timeline event"):
            acl.call("aclrtEventElapsedTime", c.byref(c.c_float()), event, event)

    def test_too_many_streams(self):
        made = []
        with self.refused(RT_INVALID, "too many streams"):
            while len(made) < 1984:
                made.append(acl.result("aclrtCreateStream"))
        for stream in made:
            acl.call("aclrtDestroyStream", stream)

    def test_what_spoils_a_capture(self):
        address = floats(1.0)
        for status, call in (
            (107027, lambda: acl.call("aclrtSynchronizeStream", self.stream)),
            (107027, lambda: acl.call("aclrtSynchronizeDevice")),
            (107030, lambda: read(address, 1)),
        ):
            acl.call("aclmdlRICaptureBegin", self.stream, 0)
            with self.refused(status, "being captured"):
                call()
            with self.refused(507903, "spoilt"):
                acl.call("aclmdlRICaptureEnd", self.stream, c.byref(c.c_void_p()))

    def test_captured_work_runs_only_when_replayed(self):
        source, target, model = floats(2.0), floats(7.0), c.c_void_p()
        acl.call("aclmdlRICaptureBegin", self.stream, 0)
        self.negate(source, target, 1)
        acl.call("aclmdlRICaptureEnd", self.stream, c.byref(model))
        acl.call("aclrtSynchronizeStream", self.stream)
        self.assertEqual(read(target, 1), [7.0])
        acl.call("aclmdlRIExecuteAsync", model, self.stream)
        acl.call("aclrtSynchronizeStream", self.stream)
        self.assertEqual(read(target, 1), [-2.0])


class TestStrictMode(RefusalTest):
    def test_fresh_memory_is_nan(self):
        self.assertTrue(all(map(math.isnan, read(acl.malloc(16), 4))))

    def test_work_is_held_until_something_waits(self):
        target = floats(7.0)
        self.negate(floats(2.0), target, 1)
        self.assertEqual(read(target, 1), [7.0])
        acl.call("aclrtSynchronizeStream", self.stream)
        self.assertEqual(read(target, 1), [-2.0])

    def test_an_early_free_spoils_the_result(self):
        source, target = floats(2.0), floats(7.0)
        self.negate(source, target, 1)
        acl.call("aclrtFree", source)
        acl.call("aclrtSynchronizeStream", self.stream)
        self.assertNotEqual(read(target, 1), [-2.0])

    def test_only_an_event_orders_two_streams(self):
        other = acl.result("aclrtCreateStream")
        for ordered, expected in ((False, -7.0), (True, 2.0)):
            middle, target = floats(7.0), floats(0.0)
            self.negate(floats(2.0), middle, 1)
            if ordered:
                event = acl.result("aclrtCreateEventExWithFlag", 1)
                acl.call("aclrtRecordEvent", event, self.stream)
                acl.call("aclrtStreamWaitEvent", other, event)
            self.negate(middle, target, 1, other)
            acl.call("aclrtSynchronizeStream", other)
            self.assertEqual(read(target, 1), [expected])
