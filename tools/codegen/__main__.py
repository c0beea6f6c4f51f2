"""Write the generated C++ into a directory, touching only the files that change."""

import argparse
from pathlib import Path

from tools.codegen import aclnn, formulas, signatures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paddle_version")
    parser.add_argument("directory", type=Path)
    options = parser.parse_args()
    kernels = signatures.read(signatures.REFERENCE_VERSION)
    files = {
        "aclnn_api.h": aclnn.prototypes(),
        "aclnn_rows.cc": aclnn.rows(),
        "aclnn.h": aclnn.wrapper_declarations(),
        "aclnn.cc": aclnn.wrappers(),
        "emulator_ops.h": aclnn.emulator_declarations(),
        "emulator_entries.cc": aclnn.emulator_entries(),
        "signatures.h": signatures.declarations(kernels),
        "thunks.cc": signatures.thunks(signatures.read(options.paddle_version), kernels),
    }
    files |= {f"formulas_{name}.cc": formulas.source(name, kernels) for name in formulas.modules()}
    options.directory.mkdir(parents=True, exist_ok=True)
    for name, text in files.items():
        path = options.directory / name
        if not path.exists() or path.read_text() != text:
            path.write_text(text)


if __name__ == "__main__":
    main()
