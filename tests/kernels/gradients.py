"""Reaches the gradient kernels of integers and bool, which a Case does not differentiate."""

import numpy as np
import paddle

from paddle_npu_plugin import kernels
from paddle_npu_plugin.testing import Case

SUFFIXES = ("_grad", "_double_grad", "_triple_grad")


def gradients_of(api, order):
    """An API that returns the gradients of `api` up to `order`, from small whole seeds."""

    def run(*tensors):
        for tensor in tensors:
            tensor.stop_gradient = False
        leaves, heads, found = list(tensors), [api(*tensors)], []
        for step in range(order):
            rng = np.random.default_rng(step)
            seeds = [paddle.to_tensor(rng.integers(1, 4, x.shape), x.dtype) for x in heads]
            for seed in seeds:
                seed.stop_gradient = False
            heads = paddle.grad(heads, leaves, seeds, True, step + 1 < order, allow_unused=True)
            heads = [x for x in heads if x is not None]
            found += [x.detach() for x in heads]
            leaves += seeds
        return found

    return run


def integer_gradients(kernel, api, args, order=1):
    """The Case for one gradient kernel of `kernel`, in its native integral dtypes."""
    name = kernel + SUFFIXES[order - 1]
    routes = kernels()[name].items()
    dtypes = [x for x, route in routes if route == "native" and ("int" in x or x == "bool")]
    return Case(name, gradients_of(api, order), args, dtypes=dtypes, static=False, views=False)
