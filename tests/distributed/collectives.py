"""A rank's script: every collective against numpy."""

import numpy as np
import paddle
import paddle.distributed as dist
from numpy.testing import assert_array_equal

import paddle_npu_plugin
from paddle_npu_plugin.testing import Array, to_numpy

REDUCTIONS = {"SUM": np.sum, "MAX": np.max, "MIN": np.min, "PROD": np.prod}
DTYPES = ("float32", "float16", "bfloat16", "float64", "int64", "int32", "int8", "uint8", "bool")


def check_reductions(rank, size, values, tensor, dtype):
    for name, function in REDUCTIONS.items():
        op, want = getattr(dist.ReduceOp, name), function(values, axis=0).astype(values.dtype)
        x = tensor(values[rank])
        dist.all_reduce(x, op, sync_op=False).wait()
        assert_array_equal(to_numpy(x), want, f"all_reduce {name} {dtype}")
        x = tensor(values[rank])
        dist.reduce(x, 1, op)
        assert_array_equal(to_numpy(x), want if rank == 1 else values[rank])
        x = tensor(values[0, 0])
        dist.reduce_scatter(x, list(map(tensor, values[rank])), op)
        assert_array_equal(to_numpy(x), want[rank])


def check_movement(rank, size, values, tensor):
    x = tensor(values[rank])
    dist.broadcast(x, 1)
    assert_array_equal(to_numpy(x), values[1])
    parts = []
    dist.all_gather(parts, tensor(values[rank]))
    assert_array_equal(list(map(to_numpy, parts)), values)
    x = tensor(values[0, 0])
    dist.scatter(x, list(map(tensor, values[rank])), 1)
    assert_array_equal(to_numpy(x), values[1, rank])
    parts = []
    dist.alltoall(parts, list(map(tensor, values[rank])))
    assert_array_equal(list(map(to_numpy, parts)), values[:, rank])
    x = tensor(values[0])
    dist.alltoall_single(x, tensor(values[rank]))
    assert_array_equal(to_numpy(x), values[:, rank])


def check_point_to_point(rank, size):
    x = paddle.full([300_000], float(rank))
    if rank % 2 == 0:
        dist.send(x, rank + 1)
    else:
        dist.recv(x, rank - 1)
    assert_array_equal(x.numpy(), rank - rank % 2)
    # Paddle runs a batch in order on a custom device, so neighbours must not both send first.
    sent, before = paddle.full([300_000], float(rank)), (rank - 1) % size
    ring = [dist.P2POp(dist.isend, sent, (rank + 1) % size), dist.P2POp(dist.irecv, x, before)]
    for task in dist.batch_isend_irecv(ring[::-1] if rank % 2 else ring):
        task.wait()
    assert_array_equal(x.numpy(), before)


def main():
    dist.init_parallel_env()
    rank, size = dist.get_rank(), dist.get_world_size()
    assert paddle.get_device() == f"npu:{rank}"
    with paddle_npu_plugin.trace() as seen:
        for dtype in DTYPES:
            drawn = np.random.default_rng(0).integers(
                0 if dtype == "bool" else 1, 3, (size, size, 5)
            )
            values = Array.of(drawn, dtype).values

            def tensor(array, dtype=dtype):
                return Array.of(array, dtype).tensor()

            check_reductions(rank, size, values, tensor, dtype)
            check_movement(rank, size, values, tensor)
        check_point_to_point(rank, size)
    assert "HcclAllReduce" in seen.launches
    objects = []
    dist.all_gather_object(objects, {"rank": rank})
    assert objects == [{"rank": each} for each in range(size)]
    group = dist.new_group([0, size - 1])
    if rank in group.ranks:
        x = paddle.full([2], float(rank + 1))
        dist.all_reduce(x, group=group)
        assert x.tolist() == [size + 1] * 2
    dist.barrier()


if __name__ == "__main__":
    main()
