"""Trains a small model on npu, exports it in both formats, and predicts as PaddleX does."""

import os
import sys
from pathlib import Path

import numpy as np
import paddle
from legacy_model import export_legacy
from paddle import inference, nn
from paddle.nn import functional as F

import paddle_npu_plugin


class Recogniser(nn.Layer):
    """Pieces of PaddleX's classifiers, detectors and text recognisers."""

    def __init__(self):
        super().__init__()
        self.stem = nn.Sequential(
            nn.Conv2D(3, 8, 3, padding=1), nn.BatchNorm2D(8), nn.Hardswish(), nn.MaxPool2D(2),
            nn.Conv2D(8, 8, 3, padding=1, groups=8), nn.BatchNorm(8, act="relu"),
        )  # fmt: skip
        self.gate = nn.Sequential(nn.AdaptiveAvgPool2D(1), nn.Conv2D(8, 8, 1), nn.Hardsigmoid())
        self.up = nn.Conv2DTranspose(8, 8, 2, stride=2)
        self.encoder = nn.TransformerEncoderLayer(8, 2, 16, dropout=0, activation="gelu")
        self.head = nn.Sequential(nn.Dropout(0.0), nn.Linear(8, 5))

    def forward(self, image):
        x = self.stem(F.pad(image, [1, 1, 1, 1], mode="reflect"))
        x = x * self.gate(x)
        x = F.silu(self.up(x)) + F.interpolate(x, scale_factor=2)
        x = F.interpolate(x, size=paddle.shape(image)[2:], mode="bilinear")
        x = paddle.concat(x.split(2, axis=1)[::-1], axis=1).mean(2, keepdim=True)
        x = self.encoder(x.squeeze(2).transpose([0, 2, 1]))
        x[:, 0] = 0.5
        scores = F.softmax(self.head(x))
        best, labels = scores.topk(2)
        return (
            scores,
            best.flatten(1).clip(0, 0.9) * 2 + 1,
            labels.astype("int32"),
            scores.argmax(-1),
        )


def train(image):
    model = Recogniser()
    optimizer = paddle.optimizer.Momentum(0.1, parameters=model.parameters())
    model(paddle.to_tensor(image))[0][..., 0].log().mean().backward()
    optimizer.step()
    return model


def predictor_of(model_file, new_ir, device="npu"):
    config = inference.Config(str(model_file), str(model_file.with_suffix(".pdiparams")))
    if device == "npu":
        config.enable_custom_device("npu", 0)
    else:
        config.disable_mkldnn()
        config.switch_ir_optim(False)
    config.enable_new_ir(new_ir)
    config.enable_new_executor()
    config.enable_memory_optim()
    config.disable_glog_info()
    return inference.create_predictor(config)


def predict(predictor, image):
    handle = predictor.get_input_handle(*predictor.get_input_names())
    handle.reshape(image.shape)
    handle.copy_from_cpu(image)
    predictor.run()
    return [
        predictor.get_output_handle(name).copy_to_cpu() for name in predictor.get_output_names()
    ]


def check(model_file, new_ir, images, wanted):
    predictor = predictor_of(model_file, new_ir)
    for image, want in zip(images, wanted, strict=True):
        with paddle_npu_plugin.trace() as seen:
            got = predict(predictor, image)
        # A fallback of Paddle's own shows only in its copies. One extent may have to be read.
        assert seen.d2h_copies <= len(got) + 1, (model_file.name, new_ir, seen.d2h_copies)
        for ours, theirs in zip(got, want, strict=True):
            np.testing.assert_allclose(ours, np.array(theirs), atol=1e-4, err_msg=model_file.name)


def main(folder):
    # PaddleX sets this after importing Paddle, to avoid some of the official plugin's kernels.
    os.environ["CUSTOM_DEVICE_BLACK_LIST"] = "pad3d,pad3d_grad,set_value,set_value_with_tensor"
    os.environ["PADDLE_NPU_FALLBACK"] = "error"
    paddle.seed(0)
    rng = np.random.default_rng(0)
    images = [rng.random([batch, 3, 6, width], "float32") for batch, width in [(2, 8), (1, 12)]]
    paddle.save(train(images[0]).state_dict(), str(folder / "weights"))

    paddle.set_device("cpu")
    model = Recogniser()
    model.set_state_dict(paddle.load(str(folder / "weights")))
    model.eval()
    paddle.jit.save(model, str(folder / "new"), [paddle.static.InputSpec([None, 3, 6, None])])
    check(folder / "new.json", True, images, [model(paddle.to_tensor(x)) for x in images])

    export_legacy(folder / "old")
    on_cpu = predictor_of(folder / "old.pdmodel", False, "cpu")
    for new_ir in (False, True):
        check(folder / "old.pdmodel", new_ir, images, [predict(on_cpu, x) for x in images])


if __name__ == "__main__":
    main(Path(sys.argv[1]))
