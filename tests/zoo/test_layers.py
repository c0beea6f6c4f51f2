import paddle

from paddle_npu_plugin.testing import DeviceTest
from paddle_npu_plugin.validation.layers import first_different_layer, record_visits
from paddle_npu_plugin.validation.report import Settings
from paddle_npu_plugin.validation.training import Subject
from paddle_npu_plugin.zoo.model import Model, sample


class TestLayerByLayer(DeviceTest):
    def test_a_layer_that_every_build_shares_is_visited_once(self):
        shared = paddle.nn.Tanh()
        subject = Subject(
            Model(lambda: paddle.nn.Sequential(paddle.nn.Linear(4, 3), shared), [sample([2, 4])])
        )
        visits = record_visits(subject, subject.build(Settings()))
        shared(paddle.ones([1]))
        self.assertEqual([visit.name for visit in visits], ["0", "1", ""])
        self.assertIsNone(first_different_layer(subject, Settings()))
