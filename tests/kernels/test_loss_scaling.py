from contextlib import redirect_stdout
from io import StringIO
from itertools import product

import numpy as np
import paddle
from paddle import _C_ops, nn

from paddle_npu_plugin.testing.device import DeviceTest
from tests.kernels.training import FLOATS, HALVES, SHAPES, draw, on, read, static_mode, tensor

FEATURES, TARGETS = draw([(8, 4), (8, 2)], 0)


def network():
    def linear(*shape):
        weights = nn.initializer.Assign(draw([shape], 1)[0] / 4)
        return nn.Linear(*shape, weight_attr=paddle.ParamAttr(initializer=weights))

    return nn.Sequential(linear(4, 6), nn.ReLU(), linear(6, 2))


def loss_of(model, x, y):
    error = model(x).astype("float32") - y
    return (error * error).mean()


class Mixed:
    """Training under paddle.amp; level O0 is plain float32."""

    def __init__(self, level, dtype="float16", scale=1024.0):
        self.options, self.model = {"level": level, "dtype": dtype}, network()
        self.optimizer = paddle.optimizer.AdamW(0.02, parameters=self.model.parameters())
        if level == "O2":
            paddle.amp.decorate(self.model, self.optimizer, **self.options)
        self.scaler = paddle.amp.GradScaler(level != "O0", scale, incr_every_n_steps=3)
        self.batch = paddle.to_tensor(FEATURES), paddle.to_tensor(TARGETS)

    def step(self):
        with paddle.amp.auto_cast(**self.options):
            loss = loss_of(self.model, *self.batch)
        self.scaler.scale(loss).backward()
        self.scaler.step(self.optimizer)
        self.scaler.update()
        self.optimizer.clear_grad()
        return loss


def float32_losses(steps):
    with on("cpu"):
        training = Mixed("O0")
        return [training.step().item() for _ in range(steps)]


class TestKernels(DeviceTest):
    def test_unscale(self):
        values = draw([*SHAPES, (), (0, 2)] + [(1,)] * 250, 0)
        for dtype in FLOATS:
            xs = [tensor(x, dtype) for x in values]
            with self.subTest(dtype), self.on_device_only():
                _, found = _C_ops.check_finite_and_unscale_(xs, paddle.to_tensor([4.0]))
                self.assertEqual(found.tolist(), [False])
                for x, want in zip(xs, values, strict=True):
                    np.testing.assert_array_equal(read(x), want / 4)

    def test_values_that_are_not_finite_are_found(self):
        for dtype, value, view in product(FLOATS, (np.inf, -np.inf, np.nan, 6e4), (False, True)):
            x = tensor(np.array([[6e4, 6e4], [value, 6e4]], "float32"), dtype)
            xs = [x.T if view else x, paddle.ones([3], dtype)]
            with self.subTest(dtype=dtype, value=value, view=view), self.on_device_only():
                _, found = _C_ops.check_finite_and_unscale_(xs, paddle.to_tensor([65536.0]))
                self.assertEqual(found.item(), not np.isfinite(value))
                np.testing.assert_allclose(read(xs[0])[0, 0], 6e4 / 65536, rtol=1e-2)

    def test_the_scale_follows_runs_of_good_and_bad_steps(self):
        def run(dtype, start, stop=False):
            state = [paddle.to_tensor([start]), *(paddle.zeros([1], "int32") for _ in range(2))]
            history = []
            for found in (0, 0, 0, 1, 0, 1, 1, 1, 1, 1, 1, 0):
                x, flag = paddle.ones([2], dtype), paddle.to_tensor([bool(found)])
                _C_ops.update_loss_scaling_([x], flag, *state, 3, 2, 2.0, 0.25, stop)
                history.append([read(each).tolist() for each in (x, *state)])
            return history

        for arguments in ((8.0,), (3e38,), (8.0, True)):
            with on("cpu"):
                want = run("float32", *arguments)
            for dtype in FLOATS:
                with self.subTest(arguments, dtype=dtype), self.on_device_only():
                    self.assertEqual(run(dtype, *arguments), want)


class TestMixedPrecision(DeviceTest):
    def test_training_follows_float32_and_reads_one_flag_a_step(self):
        want = float32_losses(6)
        for level, dtype in product(("O1", "O2"), HALVES):
            with self.subTest(level=level, dtype=dtype), self.on_device_only():
                training = Mixed(level, dtype)
                losses = [training.step()]
                with self.on_device_only() as seen:
                    losses += [training.step() for _ in want[1:]]
                np.testing.assert_allclose([x.item() for x in losses], want, rtol=0.02)
                self.assertLessEqual(seen.d2h_copies, len(want) - 1)
                self.assertEqual(seen.h2d_copies, 0)

    def test_an_overflow_skips_the_step(self):
        training = Mixed("O2", scale=2.0**40)
        before = [read(x) for x in training.model.parameters()]
        with self.on_device_only(), redirect_stdout(StringIO()):
            training.step()
        np.testing.assert_equal([read(x) for x in training.model.parameters()], before)
        self.assertEqual(training.scaler._scale.item(), 2.0**39)

    def test_static_training_skips_on_the_device(self):
        want = float32_losses(4)
        with static_mode(), paddle.static.scope_guard(paddle.static.Scope()):
            main, startup = paddle.static.Program(), paddle.static.Program()
            with paddle.static.program_guard(main, startup):
                model = network()
                optimizer = paddle.optimizer.AdamW(0.02, parameters=model.parameters())
                _, optimizer = paddle.amp.decorate(model, optimizer, "O1")
                x, y = paddle.static.data("x", FEATURES.shape), paddle.static.data("y", [8, 2])
                with paddle.amp.auto_cast():
                    loss = loss_of(model, x, y)
                scaler = paddle.amp.GradScaler(init_loss_scaling=1024.0)
                scaler.minimize(optimizer, scaler.scale(loss), startup)
            executor = paddle.static.Executor()
            executor.run(startup)
            with self.on_device_only():
                executor.run(main, {"x": FEATURES * 1e6, "y": TARGETS}, [loss])
                got = [executor.run(main, {"x": FEATURES, "y": TARGETS}, [loss])[0] for _ in want]
        np.testing.assert_allclose(got, want, rtol=0.02)
