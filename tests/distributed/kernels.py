"""A script for two ranks: the collective kernels of static graphs, against numpy."""

import numpy as np
import paddle
import paddle.distributed as dist
from numpy.testing import assert_array_equal
from paddle import _C_ops
from paddle.base.framework import convert_np_dtype_to_proto_type

import paddle_npu_plugin
from paddle_npu_plugin.testing import Array

SHAPE = [4, 3]
REDUCTIONS = [np.sum, np.max, np.min, np.prod]


def run(build, x):
    program = paddle.static.Program()
    with paddle.static.program_guard(program):
        out = build(paddle.static.data("x", SHAPE, x.dtype))
        (got,) = paddle.static.Executor().run(program, {"x": x}, [out])
    return (got.astype("uint32") << 16).view("float32") if got.dtype == "uint16" else got


def run_legacy(op, x, reads, writes, **attributes):
    """Only the legacy graph has all of these operators. One that writes nothing returns x."""

    def build(given):
        block = paddle.static.default_main_program().global_block()
        out = block.create_var(name="out", dtype=given.dtype, shape=SHAPE) if writes else given
        inputs, outputs = {reads: given} if reads else {}, {writes: out} if writes else {}
        block.append_op(type=op, inputs=inputs, outputs=outputs, attrs={"ring_id": 0, **attributes})
        return out

    with paddle.pir_utils.OldIrGuard():
        return run(build, x)


def check_legacy_graph(rank, dtype, native):
    values = Array.of(np.random.default_rng(0).integers(0, 4, [2, *SHAPE]), dtype).values
    own = values[rank].astype("float32" if dtype == "bfloat16" else dtype)
    if dtype == "bfloat16":
        own = (own.view("uint32") >> 16).astype("uint16")
    half, rows = slice(2 * rank, 2 * rank + 2), slice(None)

    def check(op, want, reads="x", writes="out", part=rows, **attributes):
        if native[op].get(dtype) == "native":
            got = run_legacy(op, own, reads, writes, **attributes)
            assert_array_equal(got[part], want.astype(got.dtype), f"{op} {dtype}")

    check("broadcast", values[1], root=1)
    check("all_gather", np.concatenate(values), nranks=2)
    check("all_to_all", np.concatenate(values[:, half]))
    check("reduce_scatter", values.sum(0)[half], nranks=2)
    check("c_scatter", values[1, half], "X", "Out", root=1, nranks=2)
    pieces = np.concatenate([values[0, :2], values[1, 2:]])
    check("partial_allgather", pieces, "X", "Out", nranks=2, rank=rank)
    for kind, function in enumerate(REDUCTIONS + [np.mean] * ("float" in dtype)):
        check("all_reduce", function(values, 0), reduce_type=kind)
        check("reduce", function(values, 0) if rank else values[0], root_id=1, reduce_type=kind)
    receiving = {"dtype": int(convert_np_dtype_to_proto_type(own.dtype)), "out_shape": SHAPE}
    for sender in (0, 1):
        link, piece = {"peer": 1 - rank}, {"peer": 1 - rank, "num": 2, "id": 1}
        dynamic = {"dynamic_shape": sender == 1}
        if rank == sender:
            check("p_send", values[rank], "x", None, **link, **dynamic)
            check("partial_send", values[rank], "X", None, **piece)
        else:
            check("p_recv", values[sender], None, "out", **link, **dynamic, **receiving)
            check(
                "partial_recv", values[sender, 2:], None, "Out", slice(2, 4), **piece, **receiving
            )


def check_current_graph(rank):
    values = np.arange(24, dtype="float32").reshape([2, *SHAPE])

    def chain(x):
        x = _C_ops.all_reduce(_C_ops.broadcast(x + 1, 0, 1) * (rank + 1), 0, 0)
        return _C_ops.all_gather(_C_ops.reduce_scatter(x, 0, 2) - 1, 0, 2)

    assert_array_equal(run(chain, values[rank]), 6 * (values[1] + 1) - 1)


def main():
    dist.init_parallel_env()
    rank, native = dist.get_rank(), paddle_npu_plugin.kernels()
    paddle.enable_static()
    with paddle_npu_plugin.trace() as seen:
        check_current_graph(rank)
        for dtype in native["broadcast"]:
            check_legacy_graph(rank, dtype, native)
    for pair in set(seen.kernels):
        print("exercised", *pair)


if __name__ == "__main__":
    main()
