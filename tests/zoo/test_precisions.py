import paddle

from paddle_npu_plugin.zoo.model import Model, sample
from tests.zoo.checks import ZooTest

MODELS = ("lenet", "bert", "llama", "lstm", "gru", "simplernn", "unet", "crnn")


class TestPrecisions(ZooTest):
    def test_float32(self):
        for name in MODELS:
            self.assert_valid(name, steps=3)

    def test_mixed(self):
        for name in MODELS:
            for level in ("O1", "O2"):
                for dtype in ("float16", "bfloat16"):
                    self.assert_valid(name, amp=level, amp_dtype=dtype)

    def test_gradients_that_overflow_the_first_loss_scale(self):
        def steep(outputs):
            return outputs.astype("float32").sum() * 4000

        model = Model(lambda: paddle.nn.Linear(4, 3), [sample([2, 4])], steep)
        self.assert_valid("steep", model, amp="O1", amp_dtype="float16")

    def test_a_gradient_whose_squared_norm_overflows_float16(self):
        def steep(outputs):
            return outputs.astype("float32").sum() * 200

        model = Model(lambda: paddle.nn.Linear(4, 3), [sample([2, 4])], steep)
        self.assert_valid("steep", model, amp="O2", amp_dtype="float16", steps=3)

    def test_steps_that_are_smaller_than_the_rounding_of_the_weights(self):
        self.assert_valid("lenet", amp="O2", amp_dtype="bfloat16", steps=3)
