"""Updates that are held back give what they would have given at once."""

import textwrap
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import paddle
from paddle import _C_ops, device

from paddle_npu_plugin import trace
from paddle_npu_plugin.testing import DeviceTest
from tests.kernels.training import Training
from tests.processes import python


def descend(x, grad, rate):
    _C_ops.sgd_(x, rate, grad, None, False)


def in_a_thread(function, *args):
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(function, *args).result()


class TestHeldBack(DeviceTest):
    def setUp(self):
        self.rate, self.grad = paddle.ones([]), paddle.ones([4])
        self.xs = [paddle.zeros([4]) for _ in range(50)]
        device.synchronize()

    def descend_all(self):
        for x in self.xs:
            descend(x, self.grad, self.rate)

    def assert_all(self, value):
        self.assertEqual([x.tolist() for x in self.xs], [[value] * 4] * len(self.xs))

    def test_a_run_of_updates_takes_few_launches(self):
        with trace() as seen:
            self.descend_all()
        self.assertEqual(seen.launches, ["aclnnMuls"] + ["aclnnForeachAddList"] * 3)
        self.assert_all(-1)

    def test_a_run_of_zero_fills_takes_few_launches(self):
        self.descend_all()
        with trace() as seen:
            for x in self.xs:
                x.zero_()
        self.assertEqual(seen.launches, ["aclnnForeachZeroInplace"] * 2)
        self.assert_all(0)

    def test_negative_zero_keeps_its_sign(self):
        self.assertTrue(np.signbit(self.grad.fill_(-0.0).numpy()).all())

    def test_updates_of_two_kinds_may_alternate(self):
        rates = self.rate, self.rate * 2
        with trace() as seen:
            for index, x in enumerate(self.xs[:10]):
                descend(x, self.grad, rates[index % 2])
        self.assertEqual(seen.launches.count("aclnnForeachAddList"), 2)
        self.assertEqual([x.tolist()[0] for x in self.xs[:10]], [-1, -2] * 5)

    def test_dependent_updates_keep_their_order(self):
        """Random updates and fills of overlapping slices, against numpy."""
        rng = np.random.default_rng(0)
        want = rng.integers(-3, 4, 40).astype("float32")
        memory = paddle.to_tensor(want)
        slices = [memory[at : at + 3] for at in range(38)]
        rates = {1: self.rate, -1: -self.rate}
        for _ in range(300):
            to, source = rng.integers(0, 38, 2)
            sign = rng.choice([1, -1])
            if abs(to - source) < 3:
                slices[to].zero_()
                want[to : to + 3] = 0
            else:
                descend(slices[to], slices[source], rates[sign])
                want[to : to + 3] -= sign * want[source : source + 3]
        np.testing.assert_array_equal(memory.numpy(), want)

    def test_a_later_change_of_the_rate_does_not_reach_back(self):
        for count, change in enumerate(
            (lambda x: x.zero_(), lambda x: x.fill_(5), lambda x: x.set_value(np.float32(5)[...])),
            1,
        ):
            self.rate.fill_(1)
            self.descend_all()
            change(self.rate)
            self.assert_all(-count)

    def test_held_tensors_stay_alive_and_are_then_released(self):
        before = device.memory_allocated("npu:0")
        x, grad = self.xs[0], paddle.full([1 << 16], 3.0)
        descend(x, grad[:4], self.rate)
        del grad
        paddle.full([1 << 16], 7.0)
        self.assertEqual(x.tolist(), [-3] * 4)
        self.assertEqual(device.memory_allocated("npu:0"), before)

    def test_updates_run_on_the_stream_that_their_kernel_had(self):
        """In strict mode a stream runs only what has been waited for."""
        side = device.Stream()
        waits = (
            side.synchronize,
            device.synchronize,
            lambda: side.record_event().synchronize(),
            lambda: device.current_stream().wait_stream(side),
            lambda: (self.grad + self.grad, side.synchronize()),
            lambda: (in_a_thread(paddle.sin, self.grad), side.synchronize()),
            lambda: in_a_thread(side.synchronize),
        )
        for count, wait in enumerate(waits, 1):
            with device.stream_guard(side):
                self.descend_all()
            wait()
            self.assert_all(-count)

    def test_another_thread_sees_the_updates(self):
        self.descend_all()
        in_a_thread(self.assert_all, -1)
        in_a_thread(self.descend_all)
        self.assert_all(-2)

    def test_threads_train_as_they_do_alone(self):
        def train(training, steps=20):
            paddle.set_device("npu")
            for _ in range(steps):
                training.set_gradients()
                training.optimizer.step()
                training.optimizer.clear_grad()
            return training.values()

        def trainings():
            kinds = paddle.optimizer.AdamW, paddle.optimizer.Momentum, paddle.optimizer.AdamW
            return [Training(partial(kind, 0.01), shapes=[(5,)] * 12).run(1) for kind in kinds]

        with ThreadPoolExecutor(3) as pool:
            together = list(pool.map(train, trainings()))
        np.testing.assert_array_equal(together, list(map(train, trainings())))


class TestHeldBackInAProcess(DeviceTest):
    START = """
        import paddle, paddle_npu_plugin
        rate, xs = paddle.ones([]), [paddle.zeros([4]) for _ in range(3)]
        grad = paddle.ones([4])
        def descend():
            for x in xs:
                paddle._C_ops.sgd_(x, rate, grad, None, False)
    """

    def run_python(self, code, **variables):
        return python(textwrap.dedent(self.START) + textwrap.dedent(code), **variables).stdout

    def test_the_switch_turns_it_off(self):
        code = """
            with paddle_npu_plugin.trace() as seen:
                descend()
            print(seen.launches.count("aclnnAddcmul"), xs[0].tolist())
        """
        self.assertEqual(self.run_python(code, PADDLE_NPU_HOLD_BACK=0), f"3 {[-1.0] * 4}\n")

    def test_a_failure_names_its_kernel_and_the_process_ends_with_work_held(self):
        """The temporary for Nesterov's direction does not fit, but the other batch still runs."""
        code = """
            x, big, velocity = (paddle.ones([3 << 20]) for _ in range(3))
            paddle._C_ops.momentum_(x, big, velocity, rate, None, 0.9, True, "", 0.0, False, 1.0)
            descend()
            try:
                paddle.sin(grad)
            except Exception as error:
                print(type(error).__name__, error)
            print(xs[0].tolist())
            descend()
        """
        printed = self.run_python(code, PADDLE_NPU_EMULATOR_MEMORY_MB=44)
        self.assertIn("npu kernel momentum (float32)", printed)
        self.assertIn(str([-1.0] * 4), printed)
