import json
import textwrap
import unittest
from pathlib import Path

from tests.processes import python
from tools.benchmark.launches import OFFICIAL

COUNT = """
    import json
    from tools.benchmark.launches import OFFICIAL, steady_step

    def counts(seen):
        waits = seen.syncs + seen.h2d_copies + seen.d2h_copies
        return seen.device_operations, waits, seen.fallbacks

    print(json.dumps({name: counts(steady_step(name)) for name in OFFICIAL}))
"""


class TestStepCounts(unittest.TestCase):
    def test_each_step_needs_at_most_half_of_the_official_plugins_operations(self):
        root = Path(__file__).resolve().parents[2]
        code = f"import sys; sys.path.append({str(root)!r})\n{textwrap.dedent(COUNT)}"
        counts = json.loads(python(code, PADDLE_NPU_EMULATOR_MODE="dry").stdout)
        for name, official in OFFICIAL.items():
            with self.subTest(name):
                operations, waits_and_host_copies, fallbacks = counts[name]
                self.assertLessEqual(operations, official // 2)
                self.assertEqual((waits_and_host_copies, fallbacks), (0, []))
