"""The header check must notice a wrong declaration. Ours, altered, stand in for CANN's."""

import shutil
import tempfile
import unittest
from pathlib import Path

from tests.processes import run
from tools.check_cann_headers import OURS
from tools.codegen import aclnn, apis


class TestCheckCannHeaders(unittest.TestCase):
    def check(self, *changes):
        folder = Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, folder)
        (folder / "acl").mkdir()
        runtime = "".join(path.read_text().replace('#include "cann/acl.h"', "") for path in OURS)
        api = apis.table()["Softmax"]
        operator = f'#include "acl/acl.h"\n{aclnn.phase_one(api)};\n{aclnn.phase_two(api)};'
        for name, text in (("acl/acl.h", runtime), ("aclnn_softmax.h", operator)):
            for old, new in changes:
                text = text.replace(old, new)
            (folder / name).write_text(text)
        finished = run("-m", "tools.check_cann_headers", folder, cwd=apis.ROOT)
        lines = finished.stdout.splitlines()
        return finished.returncode, [line.split()[1] for line in lines if "MISMATCH" in line]

    def test_equal_headers_pass(self):
        self.assertEqual(self.check(), (0, []))

    def test_each_kind_of_mismatch(self):
        found = self.check(
            ("ACL_BF16 = 27", "ACL_BF16 = 26"),
            ("aclrtSetDevice(int32_t", "aclrtSetDevice(int64_t"),
            ("uint32_t remoteRank", "int32_t remoteRank"),
            ("int64_t dim", "int32_t dim"),
        )
        names = ["remoteRank", "ACL_BF16", "aclrtSetDevice", "aclnnSoftmaxGetWorkspaceSize"]
        self.assertEqual(found, (1, names))
