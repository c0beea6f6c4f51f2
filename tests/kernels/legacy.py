"""Runs one op of the legacy static graph, which alone reaches some kernels."""

from collections import defaultdict

import numpy as np
import paddle

from paddle_npu_plugin.testing import Case


def legacy_op(op_type, inputs, outputs, fetched=None, lengths=(), **attributes):
    """An API of the tensors that `inputs` names. Names are separated by spaces.

    A name that repeats makes a list. `lengths` divides the first inputs into sequences.
    An output `Name=Input` is written in place.
    """

    def run(*tensors):
        feed, slots = {}, defaultdict(list)
        place = paddle.framework._current_expected_place()
        with paddle.pir_utils.OldIrGuard():
            program = paddle.static.Program()
            block = program.global_block()
            # Gradient ops have no prototype, so Block.append_op refuses them.
            op = block.desc.append_op()
            op.set_type(op_type)
            for index, (slot, x) in enumerate(zip(inputs.split(), tensors, strict=True)):
                name, values = f"{slot} {index}", x.numpy()
                packed = index < len(lengths)
                block.create_var(
                    name=name, shape=values.shape, dtype=values.dtype, lod_level=int(packed)
                )
                feed[name] = paddle.base.core.DenseTensor()
                feed[name].set(values, place)
                if packed:
                    feed[name].set_recursive_sequence_lengths([lengths[index]])
                slots[slot].append(name)
                op.set_input(slot, slots[slot])
            results = []
            for name, _, same in (output.partition("=") for output in outputs.split()):
                result = block.var(slots[same][0]) if same else block.create_var(name=f"new {name}")
                results.append(result)
                op.set_output(name, [result.name])
            for name, value in attributes.items():
                (op._set_bool_attr if isinstance(value, bool) else op._set_attr)(name, value)
            op.check_attrs()
            block._sync_with_cpp()
            executor = paddle.static.Executor(place)
            values = executor.run(program, feed, results[:fetched], return_numpy=False)
        return [paddle.to_tensor(np.array(x)) for x in values]

    return run


def legacy_case(kernel, inputs, outputs, args, *, op=None, dtypes=None, **attributes):
    """A row for a kernel whose op has its name, unless `op` gives another."""
    api = legacy_op(op or kernel, inputs, outputs, **attributes)
    return Case(kernel, api, args, dtypes=dtypes, order=0, static=False, views=False)
