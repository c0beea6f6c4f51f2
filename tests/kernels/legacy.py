"""Runs one op of the legacy static graph, which alone reaches some kernels."""

import paddle


def legacy_op(op_type, inputs, outputs, fetched=None, **attributes):
    """An API of the tensors that `inputs` names. Names are separated by spaces.

    An output `Name=Input` is written in place.
    """

    def run(*tensors):
        feed = {name: x.numpy() for name, x in zip(inputs.split(), tensors, strict=True)}
        place = paddle.framework._current_expected_place()
        with paddle.pir_utils.OldIrGuard():
            program = paddle.static.Program()
            block = program.global_block()
            # Gradient ops have no prototype, so Block.append_op refuses them.
            op = block.desc.append_op()
            op.set_type(op_type)
            for name, values in feed.items():
                block.create_var(name=name, shape=values.shape, dtype=values.dtype)
                op.set_input(name, [name])
            results = []
            for name, _, same in (output.partition("=") for output in outputs.split()):
                results.append(block.var(same) if same else block.create_var(name=f"new {name}"))
                op.set_output(name, [results[-1].name])
            for name, value in attributes.items():
                (op._set_bool_attr if isinstance(value, bool) else op._set_attr)(name, value)
            op.check_attrs()
            block._sync_with_cpp()
            values = paddle.static.Executor(place).run(program, feed, results[:fetched])
        return [paddle.to_tensor(x) for x in values]

    return run
