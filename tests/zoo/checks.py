import warnings

from paddle_npu_plugin import zoo
from paddle_npu_plugin.testing import DeviceTest
from paddle_npu_plugin.validation.compare import validate
from paddle_npu_plugin.validation.report import Settings


class ZooTest(DeviceTest):
    def assert_valid(self, name, model=None, steps=1, **settings):
        with self.subTest(name, **settings), warnings.catch_warnings():
            warnings.simplefilter("ignore", UserWarning)
            report = validate(name, model or zoo.models()[name], Settings(steps, **settings))
            self.assertEqual((report.status, report.fallbacks), ("ok", []), report)
