"""Run an exported model with Paddle Inference."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import paddle
from numpy.typing import NDArray
from paddle import inference

from paddle_npu_plugin.testing.execution import on_device
from paddle_npu_plugin.tracing import trace
from paddle_npu_plugin.validation.report import Run
from paddle_npu_plugin.zoo.model import sample

# What a free axis gets where no input is given: the batch, and any other.
FREE_BATCH, FREE_EXTENT = 2, 64


@dataclass(frozen=True)
class Exported:
    program: Path
    inputs: Sequence[NDArray[Any]] = ()

    @property
    def weights(self) -> Path:
        return self.program.with_suffix(".pdiparams")

    def predictor(self, device: str) -> Any:
        config = inference.Config(str(self.program), str(self.weights))
        config.disable_glog_info()
        if device == "cpu":
            config.disable_mkldnn()
        else:
            config.enable_custom_device("npu")
        return inference.create_predictor(config)

    def infer(self, device: str) -> Run:
        predictor, run = self.predictor(device), Run()
        handles = list(map(predictor.get_input_handle, predictor.get_input_names()))
        inputs = self.inputs or self.default_inputs()
        if len(inputs) != len(handles):
            raise ValueError(f"the model takes {len(handles)} inputs, not {len(inputs)}")
        for _ in range(2):  # The first run builds the executor.
            start = time.perf_counter()
            for handle, values in zip(handles, inputs, strict=True):
                handle.copy_from_cpu(values)
            with trace() as run.last_step:
                predictor.run()
            outputs = map(predictor.get_output_handle, predictor.get_output_names())
            run.values["output"] = [handle.copy_to_cpu() for handle in outputs]
            run.seconds = time.perf_counter() - start
        return run

    def default_inputs(self) -> list[NDArray[Any]]:
        with on_device("cpu"):
            layer = paddle.jit.load(str(self.program.with_suffix("")))
        inputs = []
        for spec in layer._input_spec():
            free = [FREE_BATCH] + [FREE_EXTENT] * len(spec.shape)
            shape = [size if size >= 0 else free[axis] for axis, size in enumerate(spec.shape)]
            inputs.append(sample(shape, spec.dtype.name.lower()))
        return inputs
