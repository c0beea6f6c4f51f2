"""Turn what a user names on the command line into a model."""

import difflib
import importlib
import runpy
import sys
from collections.abc import Callable, Sequence
from functools import reduce
from pathlib import Path
from typing import Any

import numpy as np
import paddle
from numpy.typing import NDArray

from paddle_npu_plugin import zoo
from paddle_npu_plugin.testing.execution import on_device
from paddle_npu_plugin.validation.exported import Exported

PROGRAM_SUFFIXES = (".json", ".pdmodel")


def find_model(name: str, inputs: Sequence[NDArray[Any]] = ()) -> zoo.Model | Exported:
    """`name` is in the zoo, is `module:factory` or `file.py:factory`, or is an exported model."""
    if name in zoo.models():
        model = zoo.models()[name]
        return zoo.Model(model.build, inputs or model.inputs, model.loss)
    if program := find_program(Path(name)):
        return Exported(program, inputs)
    if ":" in name:
        return from_factory(name, inputs)
    close = difflib.get_close_matches(name, zoo.models(), 1)
    hint = f"did you mean {close[0]}?" if close else "--list shows the zoo"
    raise ValueError(f"{name} is not a zoo model, a module:factory or an exported model; {hint}")


def find_program(path: Path) -> Path | None:
    """Takes the model's folder, one of its files, or the prefix that it was saved under."""
    if path.is_dir():
        stems = [file.with_suffix("") for file in sorted(path.glob("*.pdiparams"))]
        if len(stems) != 1:
            raise ValueError(f"{path} holds {len(stems)} exported models (.pdiparams files), not 1")
        path = stems[0]
    elif path.suffix in (*PROGRAM_SUFFIXES, ".pdiparams") and path.exists():
        path = path.with_suffix("")
    programs = [file for suffix in PROGRAM_SUFFIXES if (file := Path(f"{path}{suffix}")).is_file()]
    has_weights = Path(f"{path}.pdiparams").is_file()
    if bool(programs) != has_weights:
        raise ValueError(f"{path}{'.json' if has_weights else '.pdiparams'} is missing")
    return programs[0] if programs else None


def load_factory(name: str) -> Callable[[], Any]:
    module, _, attribute = name.rpartition(":")
    is_file = module.endswith(".py")
    # As when Python runs a script or a module, its neighbours can be imported.
    sys.path.insert(0, str(Path(module).resolve().parent if is_file else Path.cwd()))
    names = runpy.run_path(module) if is_file else vars(importlib.import_module(module))
    first, *rest = attribute.split(".")
    if first not in names:
        raise ValueError(f"{module} has no {first!r}")
    factory: Callable[[], Any] = reduce(getattr, rest, names[first])
    return factory


def from_factory(name: str, inputs: Sequence[NDArray[Any]]) -> zoo.Model:
    """A factory returns a layer, or a layer and its inputs, or those and a loss of its outputs."""
    with on_device("cpu"):
        factory = load_factory(name)
        if isinstance(factory, paddle.nn.Layer):
            raise ValueError(f"{name} is a layer; name a function or class that makes it")

        def make() -> tuple[Any, ...]:
            made = factory()
            return made if isinstance(made, tuple) else (made,)

        with paddle.utils.unique_name.guard():
            layer, *extras = make()
    if not isinstance(layer, paddle.nn.Layer):
        raise ValueError(f"{name} returned {type(layer).__name__}, not a paddle.nn.Layer")
    if not inputs and extras:
        given = extras[0] if isinstance(extras[0], list | tuple) else [extras[0]]
        inputs = [np.asarray(x) for x in given]
    if not inputs:
        raise ValueError(
            f"{name} gives no inputs: return (layer, inputs), or pass --input 1x3x224x224"
        )
    return zoo.Model(lambda: make()[0], inputs, *extras[1:2])
