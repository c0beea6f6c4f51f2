"""Opt-in: `python -m unittest tests.zoo.paddleclas_models`.

Install paddleclas with --no-deps: it pins an old numpy. Its __init__ files are bypassed, since
they import far more than the backbones need.
"""

import importlib
import importlib.util
import sys
import types
from functools import partial
from pathlib import Path

from paddle_npu_plugin.zoo.model import Model, classification_loss, sample
from tests.zoo.checks import ZooTest

# The side of the input, where the architecture does not accept 64.
ARCHITECTURES = {
    "PPLCNet_x0_25": 64, "PPLCNetV2_base": 64, "PPHGNet_tiny": 64, "PPHGNetV2_B0": 64,
    "ViT_small_patch16_224": 224, "SwinTransformer_tiny_patch4_window7_224": 224,
    "ConvNeXt_tiny": 64, "SVTR_tiny": 224, "DeiT_tiny_patch16_224": 224, "MobileViT_XXS": 256,
    "LeViT_128S": 224, "PVT_V2_B0": 64, "EfficientNetB0_small": 64, "GhostNet_x0_5": 64,
    "HRNet_W18_C": 64, "ResNeSt50_fast_1s1x64d": 64, "Res2Net50_26w_4s": 64, "SE_ResNet18_vd": 64,
    "RepVGG_A0": 64, "MixNet_S": 224, "ESNet_x0_25": 64, "DLA34": 64, "ReXNet_1_0": 64,
    "RegNetX_200MF": 64,
}  # fmt: skip


def backbones():
    (root,) = importlib.util.find_spec("paddleclas").submodule_search_locations
    for name in ("ppcls", "ppcls.arch", "ppcls.utils"):
        sys.modules[name] = package = types.ModuleType(name)
        package.__path__ = [str(Path(root, *name.split(".")))]
    importlib.import_module("ppcls.utils.logger").init_logger()
    return importlib.import_module("ppcls.arch.backbone")


class TestPaddleClas(ZooTest):
    def test_backbones(self):
        module = backbones()
        for name, side in ARCHITECTURES.items():
            build = partial(getattr(module, name), class_num=10)
            self.assert_valid(name, Model(build, [sample([2, 3, side, side])], classification_loss))
