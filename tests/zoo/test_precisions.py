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
