"""A rank's script: each parallel form of training must give the losses of a single device."""

import sys

import numpy as np
import paddle
import paddle.distributed as dist
from paddle import nn
from paddle.distributed import fleet
from paddle.distributed.fleet import meta_parallel
from paddle.distributed.sharding import group_sharded_parallel

import paddle_npu_plugin
from paddle_npu_plugin.testing.values import TOLERANCE, Array, to_numpy

STEPS, BATCH, WIDTH = 3, 8, 16
RNG = np.random.default_rng(0)
X = RNG.standard_normal((BATCH, WIDTH)).astype("float32")
IDS = RNG.integers(0, WIDTH, BATCH)
LABELS = RNG.integers(0, WIDTH, (BATCH, 1))
WEIGHTS = (RNG.standard_normal((5, WIDTH, WIDTH)) / 4).astype("float32")


def given(index, part=np.s_[:]):
    return paddle.ParamAttr(initializer=nn.initializer.Assign(WEIGHTS[index][part].copy()))


def linear(index):
    return nn.Linear(WIDTH, WIDTH, given(index))


def perceptron(*extra):
    return nn.Sequential(linear(0), *extra, nn.Tanh(), linear(1))


def optimizer_of(model):
    clip = nn.ClipGradByGlobalNorm(0.5)
    return paddle.optimizer.Momentum(0.1, parameters=model.parameters(), grad_clip=clip)


def train(model, optimizer, x=X, rows=np.s_[:], criterion=nn.functional.cross_entropy):
    losses = []
    for _ in range(STEPS):
        loss = criterion(model(paddle.to_tensor(x[rows])), paddle.to_tensor(LABELS[rows])).mean()
        loss.backward()
        optimizer.step()
        optimizer.clear_grad()
        losses.append(loss.detach())
    return paddle.stack(losses)


def compare(name, losses, single, x=X):
    want = train(single, optimizer_of(single), x).numpy()
    assert want[-1] < want[0]
    np.testing.assert_allclose(np.array(losses), want, 1e-4, err_msg=name)


def data_parallel():
    dist.init_parallel_env()
    rank, size = dist.get_rank(), dist.get_world_size()
    rows = np.s_[rank * BATCH // size : (rank + 1) * BATCH // size]

    def averaged(model, optimizer):
        losses = train(model, optimizer, rows=rows)
        dist.all_reduce(losses)
        return losses / size

    model = paddle.DataParallel(perceptron())
    compare("DataParallel", averaged(model, optimizer_of(model)), perceptron())
    model, single = (
        paddle.DataParallel(perceptron(nn.SyncBatchNorm(WIDTH))),
        perceptron(nn.BatchNorm1D(WIDTH)),
    )
    compare("SyncBatchNorm", averaged(model, optimizer_of(model)), single)
    np.testing.assert_allclose(
        model._layers[1]._variance.numpy(), single[1]._variance.numpy(), 1e-4
    )
    for level in ("os", "os_g", "p_g_os"):
        model = perceptron()
        model, optimizer, _ = group_sharded_parallel(
            model, optimizer_of(model), level, segment_size=32
        )
        compare(f"sharding {level}", averaged(model, optimizer), perceptron())


def start_fleet(**degrees):
    strategy = fleet.DistributedStrategy()
    strategy.hybrid_configs = {"dp_degree": 1, "mp_degree": 1, "pp_degree": 1, **degrees}
    strategy.pipeline_configs = {"accumulate_steps": 4, "micro_batch_size": BATCH // 4}
    fleet.init(is_collective=True, strategy=strategy)


def tensor_parallel():
    rank, size = dist.get_rank(), dist.get_world_size()
    start_fleet(mp_degree=size)
    own = np.s_[rank * WIDTH // size : (rank + 1) * WIDTH // size]

    def columns(index):
        return meta_parallel.ColumnParallelLinear(
            WIDTH, WIDTH, given(index, np.s_[:, own]), True, False
        )

    model = nn.Sequential(
        meta_parallel.VocabParallelEmbedding(WIDTH, WIDTH, given(4, own)),
        columns(0),
        nn.Tanh(),
        meta_parallel.RowParallelLinear(WIDTH, WIDTH, given(1, own), True, True),
        columns(2),
    )
    optimizer = fleet.distributed_optimizer(optimizer_of(model))
    criterion = meta_parallel.ParallelCrossEntropy()
    losses = train(fleet.distributed_model(model), optimizer, IDS, criterion=criterion)
    single = nn.Sequential(
        nn.Embedding(WIDTH, WIDTH, weight_attr=given(4)), perceptron(), linear(2)
    )
    compare("tensor parallel", losses, single, IDS)
    check_parallel_cross_entropy(own)


def check_parallel_cross_entropy(own):
    labels = paddle.to_tensor(np.where(LABELS[0] == LABELS, -100, LABELS))
    for dtype in ("float16", "bfloat16", "float32", "float64"):
        logits = Array.of(X, dtype).values
        whole, part = paddle.to_tensor(logits, "float64"), Array.of(logits[:, own], dtype).tensor()
        whole.stop_gradient = part.stop_gradient = False
        want = nn.functional.cross_entropy(whole, labels, reduction="none")
        with paddle_npu_plugin.trace() as seen:
            got = meta_parallel.ParallelCrossEntropy()(part, labels)
            got.sum().backward()
        want.sum().backward()
        close = {"rtol": TOLERANCE[dtype], "atol": TOLERANCE[dtype]}
        np.testing.assert_allclose(to_numpy(got), want.numpy(), **close)
        np.testing.assert_allclose(to_numpy(part.grad), whole.grad.numpy()[:, own], **close)
        ours = [pair for pair in seen.kernels if pair[0].startswith("c_softmax")]
        assert len(ours) == 2, "the forward and gradient kernels are not the plugin's"
        for pair in ours:
            print("exercised", *pair)


def pipeline():
    start_fleet(pp_degree=dist.get_world_size())
    layers = [meta_parallel.LayerDesc(nn.Linear, WIDTH, WIDTH, given(index)) for index in range(4)]
    model = meta_parallel.PipelineLayer(
        layers, dist.get_world_size(), loss_fn=nn.CrossEntropyLoss()
    )
    optimizer = fleet.distributed_optimizer(optimizer_of(model))
    model = fleet.distributed_model(model)
    batch = [paddle.to_tensor(X), paddle.to_tensor(LABELS)]
    losses = [model.train_batch(batch, optimizer).item() for _ in range(STEPS)]
    compare("pipeline", losses, nn.Sequential(*map(linear, range(4))))


if __name__ == "__main__":
    {"data": data_parallel, "tensor": tensor_parallel, "pipeline": pipeline}[sys.argv[1]]()
