"""Choosing between CANN and the emulator, and the emulator's settings."""

import shutil
import tempfile
import unittest
from pathlib import Path

import paddle_npu_plugin
from tests.processes import EMULATOR, PACKAGES, python

USE_NPU = """
    import paddle, paddle_npu_plugin
    paddle.set_device("npu")
    print(paddle_npu_plugin.backend(), float(paddle.full([], 2.0) + paddle.full([], 3.0)))
"""
USE_CPU = """
    import paddle
    devices = paddle.device.get_available_custom_device()
    print(paddle.get_device(), devices, float(paddle.ones([2]).sum()))
"""


def notices(finished):
    return [line for line in finished.stderr.splitlines() if line.startswith("paddle-npu-plugin")]


class TestBackend(unittest.TestCase):
    def setUp(self):
        self.folder = Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, self.folder)

    def assert_only_cpu(self, cause, **variables):
        finished = python(USE_CPU, **variables)
        self.assertEqual(finished.stdout, "cpu [] 2.0\n")
        (notice,) = notices(finished)
        self.assertIn(cause, notice)

    def test_auto_announces_the_emulator_only_where_it_takes_it(self):
        finished = python(USE_NPU, PADDLE_NPU_BACKEND=None)
        backend, value = finished.stdout.split()
        self.assertEqual(value, "5.0")
        self.assertEqual(len(notices(finished)), int(backend == "emulator"))

    def test_the_emulator_tree_serves_as_a_cann_installation(self):
        finished = python(USE_NPU, PADDLE_NPU_BACKEND="cann", ASCEND_HOME_PATH=EMULATOR)
        self.assertEqual((finished.stdout, notices(finished)), ("cann 5.0\n", []))

    def test_auto_finds_cann_on_the_loader_path(self):
        path = EMULATOR / "lib64"
        finished = python(
            USE_NPU, PADDLE_NPU_BACKEND="auto", ASCEND_HOME_PATH=None, LD_LIBRARY_PATH=path
        )
        self.assertEqual(finished.stdout, "cann 5.0\n")

    def test_a_broken_cann_never_slips_to_the_emulator(self):
        (self.folder / "lib64").mkdir()
        (self.folder / "lib64/libascendcl.so").write_text("not a library")
        self.assert_only_cpu(
            "libascendcl.so", PADDLE_NPU_BACKEND="auto", ASCEND_HOME_PATH=self.folder
        )

    def test_an_unknown_backend(self):
        self.assert_only_cpu("must be auto, cann or emulator, not 'gpu'", PADDLE_NPU_BACKEND="gpu")

    def test_a_bad_emulator_setting(self):
        variables = {"PADDLE_NPU_BACKEND": "emulator", "PADDLE_NPU_EMULATOR_THREADS": "many"}
        self.assert_only_cpu("PADDLE_NPU_EMULATOR_THREADS must be a whole number", **variables)

    def test_another_build_of_paddle(self):
        """A shim that expects another commit stands for a Paddle of another commit."""
        import paddle

        shim = (PACKAGES / "paddle_custom_device/libpaddle_npu.so").read_bytes()
        commit = paddle.version.commit.encode()
        (self.folder / "libpaddle_npu.so").write_bytes(shim.replace(commit, b"0" * len(commit)))
        self.assert_only_cpu("was built for paddlepaddle", CUSTOM_DEVICE_ROOT=self.folder)

    def test_this_process(self):
        self.assertIn(paddle_npu_plugin.backend(), ("cann", "emulator"))


class TestEmulatorSettings(unittest.TestCase):
    def test_devices_and_memory(self):
        finished = python(
            """
            import paddle
            print(paddle.device.get_available_custom_device())
            paddle.set_device("npu:1")
            x = paddle.full([3], 2.0)
            print(x.place, x.to("npu:0").tolist())
            try:
                paddle.empty([65 << 20], "uint8")
            except MemoryError:
                print("full", paddle.ones([32 << 20], "uint8")[-1].item())
            """,
            PADDLE_NPU_BACKEND="emulator",
            PADDLE_NPU_EMULATOR_DEVICES=2,
            PADDLE_NPU_EMULATOR_MEMORY_MB=64,
        )
        expected = ["['npu:0', 'npu:1']", "Place(npu:1) [2.0, 2.0, 2.0]", "full 1"]
        self.assertEqual(finished.stdout.splitlines(), expected)

    def test_dry_mode_launches_and_computes_nothing(self):
        finished = python(
            """
            import paddle, paddle_npu_plugin
            x = paddle.to_tensor([2.0])
            with paddle_npu_plugin.trace() as seen:
                x.add_(x)
            print(seen.launches, x.tolist())
            """,
            PADDLE_NPU_BACKEND="emulator",
            PADDLE_NPU_EMULATOR_MODE="dry",
        )
        self.assertEqual(finished.stdout, "['aclnnAdd'] [2.0]\n")
