"""The C++ that comes from the aclnn table: prototypes, launch wrappers and emulator entries."""

from collections.abc import Iterable

from tools.codegen.apis import WIDENINGS, Api, Param, emulated, table

IO = {"in": "In", "out": "Out", "inout": "InOut"}


def dtype_set(names: Iterable[str]) -> str:
    return " | ".join(f"DType::{name}" for name in names) or "DTypes()"


def phase_one(api: Api) -> str:
    params = "".join(f"{param.c_type} {param.name}, " for param in api.params)
    return f"aclnnStatus aclnn{api.name}GetWorkspaceSize({params}uint64_t* size_, aclOpExecutor** executor_)"


def phase_two(api: Api) -> str:
    return f"aclnnStatus aclnn{api.name}(void* workspace, uint64_t size, aclOpExecutor* executor, aclrtStream stream)"


def prototypes() -> str:
    lines = "".join(f"{phase_one(api)};\n{phase_two(api)};\n" for api in table().values())
    rows = "".join(f"extern const Api k{name};\n" for name in table())
    pairs = (f"{{DType::{a}, DType::{b}}}" for a, wider in WIDENINGS.items() for b in wider)
    rows += f"constexpr Widening kWidenings[] = {{{', '.join(pairs)}}};\n"
    return f"""#pragma once
#include "cann/api.h"
#pragma GCC visibility push(default)
extern "C" {{\n{lines}}}
#pragma GCC visibility pop
namespace cann::apis {{\n{rows}}}
"""


def rows() -> str:
    def param(p: Param) -> str:
        formats = " | ".join(f"1ull << ACL_FORMAT_{name}" for name in p.formats) or "0"
        flags = f"{p.optional:d}, {p.strided:d}, {p.rank[0]}, {p.rank[1]}"
        dtypes = "DTypes()" if p.kind == "Value" else dtype_set(p.dtypes)
        return f'  {{"{p.name}", ParamType::{p.kind}, Io::{IO[p.io]}, {flags}, {dtypes}, {formats}}},\n'

    body = "".join(
        f"static constexpr Param p{api.name}[] = {{\n{''.join(map(param, api.params))}}};\n"
        f'const Api k{api.name} = {{"aclnn{api.name}", p{api.name}, {len(api.params)}, {api.predicate:d}}};\n'
        for api in table().values()
    )
    return f'#include "generated/aclnn_api.h"\nnamespace cann::apis {{\n{body}}}\n'


def wrapper(api: Api, defaults: bool) -> str:
    def param(p: Param) -> str:
        if (p.kind, p.io) != ("Tensor", "out"):
            return f"{p.cpp_type} {p.name}"
        return f"const Out& {p.name}" + " = {}" * (defaults and api.makes_result)

    return f"Tensor {api.name}({', '.join(map(param, api.params))})"


def wrapper_declarations() -> str:
    body = "".join(f"{wrapper(api, True)};\n" for api in table().values())
    return f'#pragma once\n#include "launch/output.h"\nnamespace npu::aclnn {{\n{body}}}\n'


def wrappers() -> str:
    def define(api: Api) -> str:
        name = f"aclnn{api.name}"
        values = "".join(f"v_[{i}].as<{p.c_type}>(), " for i, p in enumerate(api.params))
        return f"""{wrapper(api, False)} {{
  static Operator op_{{cann::apis::k{api.name}, cann::Symbol("{name}GetWorkspaceSize"), cann::Symbol("{name}"),
    [](cann::Symbol& symbol_, const Value* v_, uint64_t* size_, aclOpExecutor** executor_) {{
      return symbol_.as<decltype(&{name}GetWorkspaceSize)>()({values}size_, executor_);
    }}}};
  const Argument arguments_[] = {{{", ".join(param.name for param in api.params)}}};
  return launch(op_, arguments_);
}}
"""

    body = "".join(map(define, table().values()))
    includes = ("generated/aclnn_api.h", "generated/aclnn.h", "launch/launch.h")
    return (
        "".join(f'#include "{path}"\n' for path in includes)
        + f"namespace npu::aclnn {{\n{body}}}\n"
    )


def emulator_declarations() -> str:
    body = "".join(
        f"Work {api.name}({', '.join(f'{p.cpp_type} {p.name}' for p in api.params)});\n"
        for api in table().values()
    )
    return f'#pragma once\n#include "emulator/opbase/tensor.h"\nnamespace emu::ops {{\n{body}}}\n'


def emulator_entries() -> str:
    def define(api: Api) -> str:
        handles = ", ".join("nullptr" if p.kind == "Value" else p.name for p in api.params)
        values = ", ".join(f"emu::value_of({param.name})" for param in api.params)
        return f"""{phase_one(api)} {{
  const void* handles_[] = {{{handles}}};
  return emu::plan(cann::apis::k{api.name}, handles_, size_, executor_, [&] {{ return emu::ops::{api.name}({values}); }});
}}
{phase_two(api)} {{ return emu::run(cann::apis::k{api.name}, workspace, size, executor, stream); }}
"""

    body = "".join(define(table()[name]) for name in emulated())
    includes = ("generated/aclnn_api.h", "generated/emulator_ops.h", "emulator/opbase/executor.h")
    return "".join(f'#include "{path}"\n' for path in includes) + body
