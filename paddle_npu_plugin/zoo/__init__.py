"""Models that `paddle-npu validate` knows by name. They have random weights and small inputs."""

from functools import cache, partial

from paddle.vision import models as vision

from paddle_npu_plugin.zoo import language, ocr
from paddle_npu_plugin.zoo.model import Model, classification_loss, sample

__all__ = ["DEFAULT", "Model", "models"]

# One of each kind.
DEFAULT = ("lenet", "resnet18", "mobilenet_v3_small", "bert", "llama", "lstm", "unet", "crnn")
# The architectures whose layers fix the size of their input, or need a larger one than 64.
SIDES = {"alexnet": 224, "googlenet": 224, "inception_v3": 139}


@cache
def models() -> dict[str, Model]:
    found = {"lenet": Model(vision.LeNet, [sample([4, 1, 28, 28])], classification_loss)}
    for name in filter(str.islower, vision.__all__):
        side = SIDES.get(name, 64)
        build = partial(getattr(vision, name), num_classes=10)
        found[name] = Model(build, [sample([4, 3, side, side])], classification_loss)
    tokens = [sample([2, 24], "int64", language.VOCABULARY)]
    found["bert"] = Model(language.Bert, tokens, classification_loss)
    found["llama"] = Model(language.Llama, tokens, classification_loss)
    for cell in ("LSTM", "GRU", "SimpleRNN"):
        found[cell.lower()] = Model(partial(language.Tagger, cell), tokens, classification_loss)
    found["unet"] = Model(ocr.Detector, [sample([2, 3, 64, 64])], ocr.detection_loss)
    found["crnn"] = Model(ocr.Recognizer, [sample([4, 1, 32, 64])], ocr.recognition_loss)
    return found
