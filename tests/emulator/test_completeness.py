"""The table, the emulator, the kernels and the reference tests name the same APIs."""

import importlib
import pkgutil
import sys
import unittest

import tests.emulator.ops
from paddle_npu_plugin.library import kernel_apis
from tests.emulator.reference import ReferenceTest
from tools.codegen import apis


class TestCompleteness(unittest.TestCase):
    def test_every_emulated_operator_has_a_reference(self):
        for module in pkgutil.iter_modules(tests.emulator.ops.__path__):
            importlib.import_module(f"tests.emulator.ops.{module.name}")
        cases = ReferenceTest.__subclasses__()
        checked = {check.api.name for case in cases for check in case.checks}
        # An operator with no deterministic reference has a test of its own, named in `covers`.
        checked |= {name for case in cases for name in getattr(case, "covers", ())}
        self.assertEqual(sorted(set(apis.emulated()) - checked), [])

    def test_kernels_call_each_api_of_the_table_and_each_is_emulated(self):
        called = {api.removeprefix("aclnn") for found in kernel_apis().values() for api in found}
        self.assertEqual(called, set(apis.table()))
        self.assertEqual(sorted(apis.emulated()), sorted(apis.table()))

    def test_paddle_is_not_in_this_process(self):
        self.assertNotIn("paddle", sys.modules)
