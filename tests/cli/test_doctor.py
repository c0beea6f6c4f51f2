"""The doctor, and what happens on the installations that it diagnoses."""

import shutil
import tempfile
import unittest
from pathlib import Path

import paddle_custom_device
import paddle_npu_plugin
from tests.processes import EMULATOR, python, run


class TestInstallations(unittest.TestCase):
    def setUp(self):
        self.home = Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, self.home)
        self.lib64 = shutil.copytree(EMULATOR / "lib64", self.home / "lib64")
        self.variables = {"PADDLE_NPU_BACKEND": "auto", "ASCEND_HOME_PATH": self.home}

    def doctor(self, status, **variables):
        finished = run("-m", "paddle_npu_plugin", "doctor", **self.variables | variables)
        self.assertEqual(finished.returncode, status, finished.stdout + finished.stderr)
        return finished.stdout

    def test_split_operator_libraries(self):
        """From CANN 8.5, libopapi.so must not be loaded beside them."""
        (self.lib64 / "libopapi.so").rename(self.lib64 / "libopapi_nn.so")
        (self.lib64 / "libopapi.so").write_text("deprecated")
        shutil.copy(self.lib64 / "libhccl.so", self.lib64 / "libopapi_math.so")
        report = self.doctor(0)
        self.assertRegex(report, r"ok +back end +cann: ASCEND_HOME_PATH is set")
        self.assertRegex(report, r"ok +devices +1 x Ascend910B1\nok +CANN +8\.1")
        self.assertRegex(report, r"ok +aclnn APIs +all \d+ are present\nok +self-test")

    def test_a_missing_symbol_affects_only_its_kernel(self):
        operators = self.lib64 / "libopapi.so"
        name = b"aclnnSinGetWorkspaceSize"
        operators.write_bytes(operators.read_bytes().replace(name, name.replace(b"Sin", b"Xin")))
        self.assertRegex(self.doctor(1), r"1 of \d+ are missing: aclnnSin\n +fix .*\nok +self-test")
        code = """
            import paddle, paddle_npu_plugin
            with paddle_npu_plugin.trace() as seen:
                print(paddle.cos(paddle.sin(paddle.zeros([1]))).tolist(), seen.fallbacks)
        """
        self.assertEqual(python(code, **self.variables).stdout, "[1.0] ['sin']\n")

    def test_no_device_and_the_official_plugin(self):
        info = self.home / "paddle_custom_npu-3.0.0.dist-info"
        info.mkdir()
        (info / "METADATA").write_text("Name: paddle-custom-npu\nVersion: 3.0.0\n")
        report = self.doctor(1, ASCEND_RT_VISIBLE_DEVICES="7", paths=[self.home])
        self.assertRegex(report, r"PROBLEM clash +paddle-custom-npu 3.0.0.*\n +fix +pip uninstall")
        self.assertRegex(report, r"PROBLEM devices +CANN sees no device.*\n +fix ")

    def test_hidden_plugin(self):
        self.assertIn("PROBLEM search path", self.doctor(1, CUSTOM_DEVICE_ROOT=self.home))

    def test_official_version_call(self):
        fields = paddle_custom_device.npu.version()
        self.assertEqual(fields["version"], paddle_npu_plugin.__version__)
        self.assertRegex(fields["cann"], r"^\d+\.\d+")
