"""Failures reach Python and the process lives. Faults need the emulator, card or no card."""

import signal
import subprocess
import sys
import unittest
from pathlib import Path

from tests.processes import PACKAGES, python, run

EMULATED = {"PADDLE_NPU_BACKEND": "emulator", "PADDLE_NPU_EMULATOR_MODE": "strict"}
CATCH = """
    import paddle
    from paddle_npu_plugin.testing.faults import inject_fault
    def attempt(action):
        try:
            action()
            print("passed")
        except (RuntimeError, ValueError) as error:
            print(" ".join(str(error).split()))
"""


def outcomes(code, **variables):
    return python(CATCH + code, **EMULATED | variables).stdout.splitlines()


class TestFaults(unittest.TestCase):
    def test_injected_faults_and_memory(self):
        script = Path(__file__).with_name("faults_script.py")
        finished = run(script, PADDLE_NPU_EMULATOR_MEMORY_MB=256, **EMULATED)
        self.assertEqual(finished.returncode, 0, finished.stderr[-5000:])

    def test_start_up_fails_and_the_cpu_goes_on(self):
        for function in ("aclInit", "aclrtSetDevice"):
            on_npu, on_cpu = outcomes(f"""
    with inject_fault({function!r}):
        attempt(lambda: paddle.ones([1]))
    paddle.set_device("cpu")
    attempt(lambda: paddle.ones([1]).numpy())
            """)
            self.assertRegex(on_npu, f"{function}.*injected fault")
            self.assertEqual(on_cpu, "passed")

    def test_blocking_run_blames_the_right_kernel(self):
        code = """
    with inject_fault("aclnnSin", "stream"):
        attempt(lambda: paddle.cos(paddle.sin(paddle.ones([1]))).numpy())
        """
        self.assertRegex(outcomes(code, FLAGS_npu_blocking_run=1)[0], r"npu kernel sin .*aclnnSin")

    def test_our_nan_check(self):
        code = """
    attempt(lambda: paddle.log(paddle.ones([2, 3], "float16")))
    attempt(lambda: paddle.log(paddle.zeros([2, 3], "float16")))
        """
        fine, caught = outcomes(code, FLAGS_npu_check_nan_inf="True")
        self.assertEqual(fine, "passed")
        self.assertRegex(caught, r"npu kernel log .* shape \[2, 3\] holds a NaN or an infinity")

    def test_paddle_s_nan_check_is_refused_on_npu_alone(self):
        code = """
    paddle.set_device("cpu")
    attempt(lambda: paddle.log(paddle.zeros([1])))
    paddle.set_device("npu")
    attempt(lambda: paddle.ones([2]))
    x = paddle.ones([2, 2])
    paddle.set_flags({"FLAGS_check_nan_inf": True})
    attempt(lambda: x.reshape([4]).numpy())
        """
        *_, on_cpu, from_environment, set_later = outcomes(code, FLAGS_check_nan_inf=1)
        self.assertIn("NAN or INF", on_cpu)
        self.assertIn("FLAGS_npu_check_nan_inf=1", from_environment)
        self.assertIn("FLAGS_npu_check_nan_inf=1", set_later)


class TestProcesses(unittest.TestCase):
    def test_fork(self):
        code = """
    import os
    def in_child():
        if os.fork() == 0:
            attempt(lambda: paddle.ones([1]).numpy())
            os._exit(0)
        assert os.wait()[1] == 0
    in_child()
    paddle.ones([1]).numpy()
    in_child()
        """
        before_use, after_use = outcomes(code, PYTHONUNBUFFERED=1)
        self.assertEqual(before_use, "passed")
        self.assertIn("forked after its first use", after_use)

    def test_another_device_opens_no_context_on_the_first(self):
        code = """
    paddle.set_device("npu:1")
    print(paddle.get_device(), (paddle.ones([2]) * 2).tolist())
    with inject_fault("aclrtSetDevice"):
        attempt(lambda: paddle.ones([2], device="npu:0"))
        """
        variables = {"PADDLE_NPU_EMULATOR_DEVICES": 4, "ASCEND_RT_VISIBLE_DEVICES": "1,3"}
        used, first_opening = outcomes(code, **variables)
        self.assertEqual(used, "npu:1 [2.0, 2.0]")
        self.assertIn("aclrtSetDevice", first_opening)

    def test_selected_npus(self):
        code = "    print(paddle.ones([1]).place)"
        found = outcomes(code, FLAGS_selected_npus=1, PADDLE_NPU_EMULATOR_DEVICES=2)
        self.assertEqual(found, ["Place(npu:1)"])

    def test_exit_with_work_in_flight(self):
        code = "import paddle; x = paddle.ones([300, 300]); [x @ x for _ in range(50)]"
        self.assertNotIn("Error", python(code).stderr)

    def test_interrupt(self):
        # A suite that a shell started in the background passes SIGINT on as ignored.
        code = (
            "import signal\nsignal.signal(signal.SIGINT, signal.default_int_handler)\n"
            "import paddle\nx = paddle.ones([99])\nprint(flush=True)\nwhile True: x.sin().sum()"
        )
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        with subprocess.Popen([sys.executable, "-c", code], cwd=PACKAGES, **pipes) as child:
            child.stdout.readline()
            child.send_signal(signal.SIGINT)
            errors = child.communicate(timeout=60)[1]
        self.assertEqual(child.returncode, -signal.SIGINT)
        self.assertEqual(errors.splitlines()[-1], "KeyboardInterrupt")
