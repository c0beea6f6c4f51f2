from functools import partial, reduce

import numpy as np
import paddle
from paddle import optimizer as optim

from paddle_npu_plugin.testing.device import DeviceTest
from tests.kernels.training import HALVES, SHAPES, Training, draw, on, read, static_mode

RATE = 0.05
OPTIMIZERS = {
    "sgd": partial(optim.SGD, RATE),
    "momentum": partial(optim.Momentum, RATE),
    "nesterov": partial(optim.Momentum, RATE, use_nesterov=True, weight_decay=0.1),
    "merged_momentum": partial(optim.Momentum, RATE, weight_decay=0.1, use_multi_tensor=True),
    "adam": partial(optim.Adam, RATE),
    "amsgrad": partial(optim.Adam, RATE, beta2=0.5, epsilon=0.01, amsgrad=True),
    "merged_adam": partial(optim.Adam, RATE, use_multi_tensor=True),
    "adamw": partial(optim.AdamW, RATE, weight_decay=0.3),
    "adamax": partial(optim.Adamax, RATE, epsilon=0.01),
    "lamb": partial(optim.Lamb, RATE, 0.1),
    "lamb_without_decay": partial(optim.Lamb, RATE, 0.0),
    "nadam": partial(optim.NAdam, RATE, momentum_decay=0.5),
    "radam": partial(optim.RAdam, RATE, beta2=0.9),
    "adagrad": partial(optim.Adagrad, RATE),
    "adadelta": partial(optim.Adadelta, 1.0, 0.01),
    "rmsprop": partial(optim.RMSProp, RATE),
    "centered_rmsprop": partial(optim.RMSProp, RATE, momentum=0.5, centered=True),
    "asgd": partial(optim.ASGD, RATE, 2),
    "rprop": partial(optim.Rprop, 1 / 16, (1 / 64, 1 / 8), etas=(0.5, 1.5)),
}
# Paddle offers these only in eager mode, and not in float64.
MULTI_TENSOR = {"merged_momentum", "merged_adam"}
STEPS = 7  # RAdam starts to rectify at the sixth.
ROUNDING = {"float32": 2e-5, "float16": 1e-3, "bfloat16": 8e-3}


def with_master_weights(make, parameters):
    made = make(parameters=parameters)
    made._multi_precision = True  # As paddle.amp.decorate does; not every constructor takes it.
    return made


def on_cpu(make, steps=STEPS, **options):
    with on("cpu"):
        return Training(make, **options).run(steps).values()


def train_static(make):
    with static_mode():
        main, startup = paddle.static.Program(), paddle.static.Program()
        with paddle.static.program_guard(main, startup):
            parameters = [
                paddle.create_parameter(
                    x.shape, "float32", default_initializer=paddle.nn.initializer.Assign(x)
                )
                for x in draw(SHAPES, 0)
            ]
            grads = [paddle.static.data(f"g{i}", shape) for i, shape in enumerate(SHAPES)]
            loss = reduce(paddle.add, map(paddle.sum, map(paddle.multiply, parameters, grads)))
            make().minimize(loss)
        executor = paddle.static.Executor()
        with paddle.static.scope_guard(paddle.static.Scope()):
            executor.run(startup)
            for seed in range(1, STEPS + 1):
                feed = {f"g{i}": x for i, x in enumerate(draw(SHAPES, seed))}
                yield executor.run(main, feed, parameters if seed == STEPS else [])


class TestOptimizers(DeviceTest):
    def assert_close(self, got, want, tolerance=ROUNDING["float32"]):
        for ours, theirs in zip(got, want, strict=True):
            np.testing.assert_allclose(ours, theirs, rtol=tolerance, atol=tolerance)

    def compare(self, make, steps=STEPS, **options):
        with self.on_device_only():
            got = Training(make, **options).run(steps).values()
        self.assert_close(got, on_cpu(make, steps, **options))

    def test_float32(self):
        for name, make in OPTIMIZERS.items():
            with self.subTest(name):
                self.compare(make)

    def test_float64(self):
        for name in OPTIMIZERS.keys() - MULTI_TENSOR:
            make = OPTIMIZERS[name]
            with self.subTest(name):
                with self.on_device_only():
                    got = Training(make, "float64").run(STEPS).values()
                self.assert_close(got, on_cpu(make, dtype="float64"), 1e-11)

    def test_master_weights_follow_float32(self):
        for name, make in OPTIMIZERS.items():
            want = on_cpu(make)
            for dtype in HALVES:
                with self.subTest(name, dtype=dtype), self.on_device_only():
                    training = Training(partial(with_master_weights, make), dtype).run(STEPS)
                    masters = training.optimizer._master_weights
                    masters = [masters[x.name] for x in training.parameters]
                    # These two keep their accumulators in the parameter's dtype.
                    exact = "float32" if name not in ("asgd", "rprop") else dtype
                    self.assert_close(map(read, masters), want, ROUNDING[exact])
                    self.assert_close(
                        training.values(), [read(x.astype(dtype)) for x in masters], 0
                    )

    def test_float64_keeps_the_digits_of_its_rate(self):
        def tensor(value):
            return paddle.to_tensor([value], "float64")

        steps = {
            "sgd": lambda x, rate: paddle._C_ops.sgd_(x, rate, tensor(1), None, False),
            "asgd": lambda x, rate: paddle._C_ops.asgd_(
                x, tensor(1), rate, tensor(0), tensor(0), tensor(1), None, False
            ),
        }
        for name, step in steps.items():
            with self.subTest(name), self.on_device_only():
                step(x := tensor(0), tensor(0.1))
                self.assertEqual(x.item(), -0.1)

    def test_half_parameters_without_master_weights(self):
        for name in ("sgd", "momentum", "adam", "adamw"):
            for dtype in HALVES:
                with self.subTest(name, dtype=dtype), self.on_device_only():
                    got = Training(OPTIMIZERS[name], dtype).run(1).values()
                    self.assert_close(got, on_cpu(OPTIMIZERS[name], 1), ROUNDING[dtype])

    def test_static(self):
        for name in OPTIMIZERS.keys() - {"asgd"} - MULTI_TENSOR:
            with self.subTest(name), self.on_device_only():
                steps = train_static(OPTIMIZERS[name])
                next(steps)
                with self.on_device_only() as seen:
                    next(steps)
                *_, got = steps
                self.assertEqual(seen.d2h_copies, 0)
                self.assert_close(got, on_cpu(OPTIMIZERS[name]))

    def test_the_cost_of_updates_that_the_executor_keeps_apart(self):
        def launches(name):
            steps = train_static(OPTIMIZERS[name])
            with self.on_device_only() as seen:
                list(steps)
            return len(seen.launches) / STEPS / len(SHAPES)

        sgd = launches("sgd")
        self.assertLessEqual(launches("adam") - sgd, 12)
        self.assertLessEqual(launches("adamw") - sgd, 13)

    def test_a_step_never_waits_or_uploads(self):
        # Paddle's own Python reads ASGD's count of steps.
        for name in OPTIMIZERS.keys() - {"asgd"}:
            for dtype in ("float32", *HALVES):
                with self.subTest(name, dtype=dtype):
                    training = Training(partial(with_master_weights, OPTIMIZERS[name]), dtype)
                    training.run(1).set_gradients()
                    with self.on_device_only() as seen:
                        training.optimizer.step()
                        training.optimizer.clear_grad()
                    self.assertEqual((seen.syncs, seen.h2d_copies, seen.d2h_copies), (0, 0, 0))

    def test_schedule_clipping_and_rates_per_parameter(self):
        def make(parameters):
            parameters[1].optimize_attr["learning_rate"] = 0.5
            return optim.AdamW(
                optim.lr.StepDecay(RATE, 2, 0.5),
                parameters=parameters,
                weight_decay=0.3,
                apply_decay_param_fun=lambda name: name != "p2",
                grad_clip=paddle.nn.ClipGradByGlobalNorm(1.0),
            )

        self.compare(make)

    def test_long_lists(self):
        for name in ("nesterov", "amsgrad", "lamb", "nadam", "adadelta"):
            with self.subTest(name):
                self.compare(OPTIMIZERS[name], 2, shapes=[(n % 5 + 1,) for n in range(51)])

    def test_a_single_parameter(self):
        for name in ("lamb", "nadam", "radam", "adamax"):
            with self.subTest(name):
                self.compare(OPTIMIZERS[name], shapes=[(5,)])

    def test_a_parameter_larger_than_one_chunk(self):
        self.compare(OPTIMIZERS["adamw"], 2, shapes=[(3,), (2049, 2048), (3,)])

    def test_scalar_and_empty_parameters(self):
        for name in ("momentum", "adam", "lamb", "radam"):
            with self.subTest(name):
                got = Training(OPTIMIZERS[name], shapes=[(), (0, 2)]).run(2).values()
                self.assert_close(got[:1], on_cpu(OPTIMIZERS[name], 2, shapes=[()]))

    def test_small_updates_survive(self):
        weight = paddle.base.framework.EagerParamBase.from_tensor(paddle.to_tensor([1e-9, 4096.0]))
        weight.grad = paddle.to_tensor([3.0, 3.0])
        optim.Adam(1e-10, parameters=[weight]).step()
        np.testing.assert_allclose(weight.numpy(), [9e-10, 4096], rtol=1e-6)

    def test_resuming_from_a_checkpoint(self):
        make = OPTIMIZERS["adam"]
        first, second = Training(make).run(3), Training(make)
        for theirs, ours in zip(first.parameters, second.parameters, strict=True):
            ours.set_value(theirs)
        state = first.optimizer.state_dict()
        second.optimizer.set_state_dict({key: x.to("npu").clone() for key, x in state.items()})
        second.seed = first.seed
        self.assert_close(second.run(STEPS - 3).values(), on_cpu(make))
        with self.on_device_only() as seen:
            second.optimizer.step()
        self.assertEqual((seen.syncs, seen.h2d_copies, seen.d2h_copies), (0, 0, 0))
