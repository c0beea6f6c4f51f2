"""The host bridge. Most calls here reach it in float64, which aclnn lacks for them."""

import os
import subprocess
import sys
from collections import defaultdict
from functools import partial
from unittest import mock

import numpy as np
import paddle
import paddle.nn.functional as F

from paddle_npu_plugin import trace
from paddle_npu_plugin.testing import DeviceTest, Rand
from paddle_npu_plugin.testing.execution import Invocation, on_device
from paddle_npu_plugin.testing.values import Array, assert_close
from tests.kernels.test_rnn import recurrent

# Kernels that take or return strings, vocabularies or raw bytes.
NOT_DENSE = ("strings_", "faster_tokenizer", "save_combine_", "load_combine_")
WARNINGS = """
import os, paddle
paddle._C_ops.gammaincc(*[paddle.ones([2], "float16")] * 2)
del os.environ["PADDLE_NPU_FALLBACK"]
for dtype in "float32", "float32", "float64":
    paddle._C_ops.gammaincc(*[paddle.ones([2], dtype)] * 2)
"""


def draw(*shape, dtype="float32", seed=0):
    return Rand(shape).draw(dtype, np.random.default_rng(seed))


def bridged(x):
    return paddle._C_ops.gammaincc(x, x)


def policy(name):
    return mock.patch.dict(os.environ, PADDLE_NPU_FALLBACK=name)


class BridgeTest(DeviceTest):
    def setUp(self):
        quiet = policy("allow")
        quiet.start()
        self.addCleanup(quiet.stop)

    def check(self, kernel, api, *args, order=0, precision="float32"):
        """Compares with the CPU, eagerly, on views and in the static executor."""
        call = Invocation(api, args)
        want = call.widened().eager("cpu", order)
        for run in (call.eager, lambda *x: call.eager(*x, views=True), call.static):
            with trace() as seen:
                got = run("npu", order)
            self.assertIn(kernel, seen.fallbacks)
            for ours, theirs in zip(got, want, strict=True):
                assert_close(ours, theirs, precision=precision)


class TestArguments(BridgeTest):
    def test_several_outputs_of_other_dtypes(self):
        self.check("eig", lambda x: [y.abs() for y in paddle.linalg.eig(x)], draw(3, 3))

    def test_half_types_are_widened(self):
        for dtype in ("float16", "bfloat16"):
            x = Array.of(np.ones([2, 3]), dtype).tensor()
            with trace() as seen:
                y = bridged(x)
            self.assertEqual((seen.fallbacks, y.dtype, y.place), (["gammaincc"], x.dtype, x.place))
            self.assertAlmostEqual(y.astype("float32").mean().item(), np.exp(-1), 2)

    def test_a_half_dtype_attribute_is_widened_too(self):
        x = paddle.ones([2, 3], "bfloat16").to_sparse_coo(2)
        with trace() as seen:
            total = paddle._C_ops.sparse_sum(x, [1], paddle.bfloat16, False).to_dense()
        self.assertEqual(x.dtype, paddle.bfloat16)
        self.assertIn("sum_coo", seen.fallbacks)
        self.assertEqual((total.dtype, total.astype("float32").tolist()), (x.dtype, [3, 3]))

    def test_a_list_of_inputs(self):
        call = recurrent("LSTM", 1, 1).invocation("float64")
        self.check("rnn", call.api, *call.args, order=1)

    def test_optional_inputs(self):
        x, weight = draw(3, 4, dtype="float64"), draw(4, dtype="float64")
        for given in (None, weight):
            self.check("layer_norm", F.layer_norm, x, 4, given, order=1)

    def test_empty_and_0d_tensors(self):
        for shape in ([0, 3], []):
            np.testing.assert_allclose(
                bridged(paddle.ones(shape)), np.full(shape, np.exp(-1)), 1e-6
            )

    def test_in_place_keeps_the_memory(self):
        x = paddle.full([2, 2], 3, "float64")
        alias, address = x.reshape([4]), x.data_ptr()
        with trace() as seen:
            paddle._C_ops.gammaincc_(x, paddle.zeros_like(x))
        self.assertEqual((seen.fallbacks, x.data_ptr()), (["gammaincc"], address))
        self.assertEqual(alias.tolist(), [1, 1, 1, 1])

    def test_in_place_on_a_view_leaves_the_rest(self):
        x = paddle.full([2, 2], 3, "float64")
        with trace() as seen:
            paddle._C_ops.gammaincc_(x[:, 1:], paddle.zeros([2, 1], "float64"))
        self.assertEqual((seen.fallbacks, x.tolist()), (["gammaincc"], [[3, 1], [3, 1]]))

    def test_one_tensor_given_twice_is_downloaded_once(self):
        x = paddle.ones([3, 3], "float64")
        with trace() as seen:
            bridged(x)
        self.assertEqual((seen.fallbacks, seen.d2h_copies), (["gammaincc"], 1))

    def test_an_error_of_the_cpu_kernel_reaches_python(self):
        with self.assertRaisesRegex(Exception, "(?i)cholesky"):
            paddle.linalg.cholesky(-paddle.eye(2, dtype="float64"))


class TestPolicy(BridgeTest):
    def test_error(self):
        with policy("error"), self.assertRaisesRegex(Exception, "gammaincc.*forbids"):
            bridged(paddle.ones([2]))

    def test_an_unknown_policy(self):
        with policy("never"), self.assertRaisesRegex(ValueError, "warn, error or allow"):
            bridged(paddle.ones([2]))

    def test_warn_speaks_once_for_each_dtype_and_allow_never(self):
        run = subprocess.run([sys.executable, "-c", WARNINGS], capture_output=True, check=True)
        warnings = [x for x in run.stderr.decode().splitlines() if "falls back" in x]
        self.assertEqual(
            [x.split()[2:4] for x in warnings],
            [["gammaincc", "(float32)"], ["gammaincc", "(float64)"]],
        )


class TestRegistry(DeviceTest):
    def test_paddles_own_fallback_is_never_needed(self):
        registered = paddle.base.core._get_registered_phi_kernels("function")
        missing = []
        for name, keys in registered.items():
            if name.startswith(NOT_DENSE):
                continue
            dtypes = defaultdict(set)
            for backend, layout, dtype in (key.strip("()").split(", ") for key in keys):
                if layout != "STRIDED":
                    dtypes[backend].add(dtype)
            missing += [(name, x) for x in dtypes["CPU"] - dtypes["npu"] - dtypes["CUSTOM"]]
        self.assertEqual(sorted(missing), [])


class TestOtherTensors(BridgeTest):
    def compare(self, run):
        with on_device("cpu"):
            want = run()
        for ours, theirs in zip(run(), want, strict=True):
            np.testing.assert_allclose(ours.numpy(), theirs.numpy(), rtol=1e-5, atol=1e-6)

    def test_sparse_embedding_gradients(self):
        """Against dense gradients, since the CPU's sparse Adam steps its beta powers too early."""

        def train(name, options):
            table = paddle.nn.Embedding(6, 3, sparse=paddle.get_device() != "cpu")
            table.weight.set_value(draw(6, 3).values)
            optimizer = getattr(paddle.optimizer, name)(
                0.1, parameters=table.parameters(), **options
            )
            for _ in range(2):
                ids = paddle.to_tensor([1, 4, 1])
                (table(ids) * table(ids[::-1])).sum().backward()
                optimizer.step()
                optimizer.clear_grad()
            return [table.weight]

        for name in ("SGD", "Momentum", "Adam", "RMSProp"):
            for options in ({}, {"grad_clip": paddle.nn.ClipGradByGlobalNorm(0.5)}):
                with self.subTest(name, **options):
                    self.compare(partial(train, name, options))

    def test_sparse_tensors(self):
        def run(convert):
            x = Array.of(draw(3, 4).values.clip(0)).tensor()
            x.stop_gradient = False
            sparse = convert(x)
            dense = paddle.sparse.add(paddle.sparse.sin(sparse), sparse).to_dense()
            return dense, sparse.values(), paddle.sparse.transpose(sparse, [1, 0]).to_dense()

        self.compare(lambda: run(lambda x: x.to_sparse_coo(2)))
        self.compare(lambda: run(lambda x: x.to_sparse_csr()))

    def test_sparse_gradients(self):
        def run():
            values = paddle.to_tensor([1.0, -2.0, 3.0], stop_gradient=False)
            x = paddle.sparse.sparse_coo_tensor(
                [[0, 1, 1], [2, 0, 1]], values, [2, 3], stop_gradient=False
            )
            x.retain_grads()
            y = paddle.sparse.tanh(x).to_dense()
            y.backward()
            return y, x.grad.to_dense()

        self.compare(run)
