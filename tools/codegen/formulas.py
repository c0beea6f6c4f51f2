"""Traces the formulas of paddle_npu_plugin.formulas into C++ kernels."""

import importlib
import inspect
import pkgutil
from collections import defaultdict
from dataclasses import dataclass, field
from textwrap import indent
from typing import Any

import paddle_npu_plugin.formulas
from paddle_npu_plugin.formulas import language
from paddle_npu_plugin.formulas.language import Formula, Member, Number, Tensor
from tools.codegen import apis
from tools.codegen.aclnn import dtype_set
from tools.codegen.signatures import Signature

# Promotion picks the latest, which is exact for the mixes that formulas make.
ORDER = list(apis.DTYPES.values())
BY_PADDLE_NAME = {name.lower(): name for name in ORDER}
HALVES = ("Float16", "BFloat16")


class LacksDtypeError(Exception):
    """An aclnn call cannot take the dtype that is being traced."""


@dataclass(eq=False)
class Step:
    """An input, or one C++ call with `{}` in place of each of `operands`."""

    name: str
    dtype: str
    function: str = ""
    arguments: str = ""
    operands: list["Step"] = field(default_factory=list)
    outputs: set[str] = field(default_factory=set)  # Those that need it.

    @property
    def api(self) -> apis.Api | None:
        namespace, _, name = self.function.rpartition("::")
        return apis.table()[name] if namespace == "aclnn" else None


class Program:
    """The steps of one path through a formula, in order and without repeats."""

    def __init__(self, formula: Formula, dtype: str) -> None:
        self.formula, self.dtype = formula, dtype
        self.steps: dict[tuple[Any, ...], Step] = {}

    def add(self, x: Tensor, output: str) -> Step:
        if not x.args:
            dtype = self.formula.input_types.get(x.name, self.dtype)
            return self.steps.setdefault((x.name,), Step(x.name, dtype))
        operands, texts = [], []
        for arg in x.args:
            if isinstance(arg, Tensor | Member):
                operands.append(self.add(arg if isinstance(arg, Tensor) else arg.tensor, output))
                texts.append("{}" if isinstance(arg, Tensor) else f"{{}}.{arg.name}")
            else:
                code = "{}" if arg is None else language.cpp(arg)
                texts.append(code.replace("{", "{{").replace("}", "}}"))
        step = Step(f"t{len(self.steps)}_", "", x.name, ", ".join(texts), operands)
        step = self.steps.setdefault((step.function, step.arguments, *operands), step)
        step.dtype = x.dtype or self.result_type(step, x)
        step.outputs.add(output)
        return step

    def result_type(self, step: Step, x: Tensor) -> str:
        dtypes = [operand.dtype for operand in step.operands]
        promoted = max(dtypes, key=ORDER.index, default=self.dtype)
        if not (api := step.api):
            return promoted
        params = [
            p
            for p, arg in zip(api.params, x.args, strict=False)
            if isinstance(arg, Tensor | Member)
        ]
        for param, dtype in zip(params, dtypes, strict=True):
            if param.kind == "Tensor" and not {dtype, *apis.WIDENINGS.get(dtype, ())} & {
                *param.dtypes
            }:
                raise LacksDtypeError
        if api.predicate:
            return "Bool"
        floats_only = not any("Int" in name for name in api.results[0].dtypes)
        return (
            "Float32"
            if floats_only and ORDER.index(promoted) < ORDER.index("Float16")
            else promoted
        )

    def emit(self, results: dict[str, Step]) -> str:
        steps = [step for step in self.steps.values() if step.function]
        lines = []
        for index, step in enumerate(steps):
            later = {operand for other in steps[index + 1 :] for operand in other.operands}
            live = later | {*results.values()}
            guard = f"if ({' || '.join(sorted(step.outputs))}) " if len(results) > 1 else ""
            call = self.call(step, live, self.destination(step, later, results), len(results) == 1)
            lines.append(f"Tensor {step.name};\n{guard}{step.name} = {call};\n")
            spent = {x.name for x in step.operands if x.function and x not in live}
            lines += [f"{name} = {{}};\n" for name in sorted(spent)]
        # Outputs that share a step must not share its memory, so all but the last get a copy.
        for index, (output, step) in enumerate(results.items()):
            shared = step in list(results.values())[index + 1 :]
            lines.append(f"{output}.assign({f'Tensor({step.name})' if shared else step.name});\n")
        return "".join(lines)

    def destination(self, step: Step, later: set[Step], results: dict[str, Step]) -> str | None:
        """The output that a step can write straight into."""
        outputs = [output for output, result in results.items() if result is step]
        if len(outputs) != 1 or step in later or (self.dtype in HALVES and step.dtype == "Float32"):
            return None
        needed = sorted(x.name for x in later | {*results.values()} if not x.function)
        if not needed or "_grad" in self.formula.kernel:
            return outputs[0]
        clobbers = " || ".join(f"{outputs[0]}.aliases({name})" for name in needed)
        return f"{clobbers} ? Out() : Out({outputs[0]})"

    def call(self, step: Step, live: set[Step], destination: str | None, alone: bool) -> str:
        names = [operand.name for operand in step.operands]
        spare = [x for x in step.operands if x.function and x not in live]
        api = step.api
        if step.function == "masked_fill" or (api and api.params[0].io == "inout"):
            # These overwrite a temporary that nothing else holds, and a second reference stops them.
            first = names[0] if step.operands[0] in spare else f"Tensor({names[0]})"
            names[0] = f"writable({first})" if api else first
        arguments = step.arguments.format(*names)
        if api and api.makes_result:
            pointwise = not any(param.name in ("dim", "dims", "axis") for param in api.params)
            fitting = [x for x in spare if x.dtype == step.dtype and pointwise]
            if destination and alone and pointwise and "_grad" in self.formula.kernel:
                inputs = ", ".join(f"&{x.name}" for x in self.steps.values() if not x.function)
                temporary = "".join(f", {x.name}" for x in fitting[:1])
                destination = f"reused_for({destination}, {{{inputs}}}{temporary})"
            if destination or fitting:
                arguments += f", {destination or f'Out::reusing({fitting[0].name})'}"
        return f"{step.function}({arguments})"


class Kernel:
    def __init__(self, formula: Formula, signature: Signature) -> None:
        self.formula, self.signature = formula, signature
        self.types = signature.ours
        self.inputs = list(inspect.signature(formula.function).parameters)
        self.outputs = [f"out{i}_" for i in range(self.types.count("Output"))]
        if len(self.inputs) + len(self.outputs) != len(self.types):
            raise TypeError(f"{formula.kernel} must match ({', '.join(self.types)})")

    def trace(self, dtype: str, decisions: dict[str, bool]) -> str:
        """The C++ for one dtype: a branch for each condition that the formula asks about."""
        symbols = [
            Tensor(name)
            if ours == "const Tensor&"
            else Number(name, scalar=ours == "const Scalar&")
            for name, ours in zip(self.inputs, self.types, strict=False)
        ]
        try:
            with language.tracing(dtype, decisions):
                returned = self.formula.function(*symbols)
        except language.Undecided as question:
            condition = question.args[0]
            yes, no = (self.trace(dtype, decisions | {condition: a}) for a in (True, False))
            branches = f"if ({condition}) {{\n{indent(yes, '  ')}}} else {{\n{indent(no, '  ')}}}\n"
            return yes if yes == no else branches
        except ValueError as error:
            return f'fail("{error}");\n'
        except NotImplementedError as error:
            if not decisions:
                raise LacksDtypeError from error
            return f'fall_back("{error}");\n'
        program = Program(self.formula, dtype)
        listed = returned if isinstance(returned, tuple) else [returned]
        values = dict(zip(self.outputs, listed, strict=True))
        results = {out: program.add(x, out) for out, x in values.items() if x is not None}
        retyped = [out for out, x in values.items() if isinstance(x, language.Retyped)]
        retypes = "".join(f"{out}.retype(DType::{results[out].dtype});\n" for out in retyped)
        return retypes + program.emit(results)

    def define(self) -> str:
        bodies: dict[str, list[str]] = defaultdict(list)
        for dtype in filter(None, map(BY_PADDLE_NAME.get, self.signature.dtypes)):
            try:
                bodies[self.trace(dtype, {})].append(dtype)
            except LacksDtypeError:
                continue
        if not bodies:
            raise TypeError(f"aclnn can run {self.formula.kernel} in no dtype")
        *special, (text, _) = bodies.items()
        for body, dtypes in special:
            test = f"DTypes({dtype_set(dtypes)}).has(Call::current().dtype())"
            text = f"if ({test}) {{\n{indent(body, '  ')}  return;\n}}\n{text}"
        if len(self.outputs) == 1:
            text = f"if (!out0_) return;\n{text}"
        names = zip(self.types, self.inputs + self.outputs, strict=True)
        parameters = ", ".join(f"[[maybe_unused]] {ours} {name}" for ours, name in names)
        name, native = self.formula.kernel, dtype_set(x for group in bodies.values() for x in group)
        return (
            f"static void {name}_formula({parameters}) {{\n{indent(text, '  ')}}}\n"
            f"NPU_KERNEL({name}, {name}_formula, {native});\n\n"
        )


def modules() -> list[str]:
    found = pkgutil.iter_modules(paddle_npu_plugin.formulas.__path__)
    return [module.name for module in found if module.name != "language"]


def source(module: str, signatures: dict[str, Signature]) -> str:
    """The kernels of one module. It names the C++ headers that it needs in `INCLUDES`."""
    loaded = importlib.import_module(f"paddle_npu_plugin.formulas.{module}")
    headers = [
        "kernels/common/arithmetic.h",
        "kernels/common/reuse.h",
        *getattr(loaded, "INCLUDES", []),
    ]
    formulas = [x for x in language.FORMULAS if x.function.__module__ == loaded.__name__]
    kernels = "".join(Kernel(formula, signatures[formula.kernel]).define() for formula in formulas)
    includes = "".join(f'#include "{header}"\n' for header in headers)
    return f"#include <cmath>\n{includes}namespace npu {{\n\n{kernels}}}\n"
