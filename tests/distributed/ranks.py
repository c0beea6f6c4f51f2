"""Starts ranks on this machine's loopback address."""

import os
import re
import shutil
import socket
import subprocess
import tempfile
import unittest
from pathlib import Path

from paddle_npu_plugin.testing import exercised
from tests.processes import run

HERE = Path(__file__).resolve().parent


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class RanksTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.folder = Path(tempfile.mkdtemp())
        cls.addClassCleanup(shutil.rmtree, cls.folder)
        cls.preload = cls.folder / "loopback.so"
        compile_ = ["c++", "-shared", "-fPIC", HERE / "loopback.cc", "-o", cls.preload, "-ldl"]
        subprocess.run(compile_, check=True)

    def variables(self, size, **more):
        return {
            # A sanitizer's runtime must stay first.
            "LD_PRELOAD": f"{os.environ.get('LD_PRELOAD', '')} {self.preload}",
            "PADDLE_NPU_EMULATOR_DEVICES": size,
            "PADDLE_NPU_EMULATOR_THREADS": 1,
            "HCCL_EXEC_TIMEOUT": 120,
            **more,
        }

    def launch(self, size, script, *args, **variables):
        logs = Path(tempfile.mkdtemp(dir=self.folder))
        finished = run(
            "-m", "paddle.distributed.launch", "--devices", ",".join(map(str, range(size))),
            "--host", "127.0.0.1", "--log_dir", logs, HERE / script, *args,
            cwd=self.folder, **self.variables(size, **variables),
        )  # fmt: skip
        said = "\n".join(log.read_text()[-2500:] for log in sorted(logs.glob("workerlog.*")))
        self.assertEqual(finished.returncode, 0, said or finished.stderr)
        self.assertEqual(len(list(logs.glob("workerlog.*"))), size)
        first = (logs / "workerlog.0").read_text()
        exercised.update(re.findall(r"^exercised (\w+) (\w+)$", first, re.MULTILINE))
