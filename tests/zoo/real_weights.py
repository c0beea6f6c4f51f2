"""Opt-in, since it downloads from huggingface.co: `python -m unittest tests.zoo.real_weights`."""

import dataclasses
import json
from pathlib import Path

import numpy as np
import paddle
import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from sklearn.datasets import load_sample_images
from tokenizers import Tokenizer

from paddle_npu_plugin.testing import DeviceTest
from paddle_npu_plugin.testing.execution import on_device
from paddle_npu_plugin.zoo import language


def load(layer, repository, rename):
    """PyTorch stores a linear layer's weight transposed."""
    stored = load_file(hf_hub_download(repository, "model.safetensors"))
    weights = {rename(name): value.to(torch.float32).numpy() for name, value in stored.items()}
    for name, part in layer.named_sublayers():
        if isinstance(part, paddle.nn.Linear):
            weights[f"{name}.weight"] = weights[f"{name}.weight"].T
    for name, tensor in layer.state_dict().items():
        tensor.set_value(np.ascontiguousarray(weights[name]))
    layer.eval()
    return layer


class TestRealWeights(DeviceTest):
    def on_both(self, compute):
        with on_device("cpu"):
            want = compute()
        with self.on_device_only():
            self.assertEqual(compute(), want)
        return want

    def test_resnet18_top_five(self):
        photos = np.stack(load_sample_images().images)[:, :426:2, 106:534:2] / 255
        normed = (photos - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]

        def rename(name):
            return name.replace("running_mean", "_mean").replace("running_var", "_variance")

        def top_five():
            model = load(paddle.vision.models.resnet18(), "timm/resnet18.a1_in1k", rename)
            scores = model(paddle.to_tensor(normed.transpose(0, 3, 1, 2).astype("float32")))
            return scores.topk(5)[1].tolist()

        self.assertIn(985, self.on_both(top_five)[1])  # The second photo is a flower: "daisy".

    def test_smollm_greedy_tokens(self):
        repository = "HuggingFaceTB/SmolLM2-135M-Instruct"
        stored = json.loads(Path(hf_hub_download(repository, "config.json")).read_text())
        fields = dataclasses.fields(language.LlamaConfig)
        config = language.LlamaConfig(**{field.name: stored[field.name] for field in fields})
        tokenizer = Tokenizer.from_file(hf_hub_download(repository, "tokenizer.json")).compile()
        prompt = tokenizer.encode("The capital of France is").ids

        def generate():
            model = load(language.Llama(config), repository, lambda x: x.removeprefix("model."))
            return model.generate(paddle.to_tensor([prompt]), 32).tolist()[0]

        self.assertIn("Paris", tokenizer.decode(self.on_both(generate)))
