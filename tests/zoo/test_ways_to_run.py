"""Each way of running a model gives the CPU's results with no fallback, views on and off."""

import itertools
import shutil
import tempfile
from pathlib import Path

import numpy as np
import paddle
from paddle import nn
from paddle.static import InputSpec

from paddle_npu_plugin import zoo
from paddle_npu_plugin.testing import Array, DeviceTest, to_numpy
from paddle_npu_plugin.testing.execution import on_device
from paddle_npu_plugin.validation.exported import Exported
from paddle_npu_plugin.validation.report import Settings, distance
from paddle_npu_plugin.validation.training import Subject
from paddle_npu_plugin.zoo import language

DTYPES = "bool uint8 int8 int16 int32 int64 float16 bfloat16 float32 float64 complex64 complex128"


class TestWaysToRun(DeviceTest):
    views = True

    def setUp(self):
        self.addCleanup(paddle.set_flags, paddle.get_flags("FLAGS_use_stride_kernel"))
        paddle.set_flags({"FLAGS_use_stride_kernel": self.views})
        self.folder = Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, self.folder)

    def assert_like_cpu(self, compute, tolerance=1e-4):
        with on_device("cpu"):
            want = compute("cpu")
        with self.on_device_only():
            got = compute("npu")
        self.assertLess(distance(got, want), tolerance)

    def test_eager(self):
        for name in ("bert", "llama", "crnn"):
            subject = Subject(zoo.models()[name])
            self.assert_like_cpu(
                lambda device, x=subject: x.train(device, Settings(2)).values["loss"]
            )

    def test_to_static(self):
        for name, full_graph in (("unet", True), ("bert", True), ("lstm", True), ("lenet", False)):
            subject = Subject(zoo.models()[name])

            def gradients(device, subject=subject, full_graph=full_graph):
                layer = paddle.jit.to_static(subject.build(Settings()), full_graph=full_graph)
                subject.model.loss(layer(*subject.inputs())).backward()
                return [to_numpy(x.grad) for x in layer.parameters() if x.grad is not None]

            with self.subTest(name):
                self.assert_like_cpu(gradients, 1e-3)

    def test_static_executor(self):
        images = zoo.models()["lenet"].inputs[0]

        def losses(device):
            place = paddle.framework._current_expected_place()
            weights = np.random.default_rng(0).standard_normal
            paddle.enable_static()
            try:
                program, startup = paddle.static.Program(), paddle.static.Program()
                with paddle.static.program_guard(program, startup):
                    given = [
                        nn.initializer.Assign(weights(x) / 9) for x in ([4, 1, 3, 3], [676, 5])
                    ]
                    net = nn.Sequential(
                        nn.Conv2D(1, 4, 3, weight_attr=given[0], bias_attr=False),
                        nn.BatchNorm2D(4),
                        nn.MaxPool2D(2),
                        nn.Flatten(),
                        nn.Linear(676, 5, given[1]),
                    )
                    loss = net(paddle.static.data("x", [None, 1, 28, 28])).square().mean()
                    paddle.optimizer.AdamW(1e-3).minimize(loss)
                executor = paddle.static.Executor(place)
                with paddle.static.scope_guard(paddle.static.Scope()):
                    executor.run(startup)
                    return [executor.run(program, {"x": images}, [loss])[0] for _ in range(3)]
            finally:
                paddle.disable_static()

        self.assert_like_cpu(losses, 1e-3)

    def test_model_fit(self):
        subject = Subject(zoo.models()["lenet"])
        data = paddle.io.TensorDataset([subject.model.inputs[0], np.arange(4).reshape(4, 1)])

        def weights(device):
            model = paddle.Model(subject.build(Settings()))
            optimizer = paddle.optimizer.SGD(1e-2, model.parameters())
            model.prepare(optimizer, nn.CrossEntropyLoss(), paddle.metric.Accuracy())
            model.fit(data, data, batch_size=2, epochs=2, shuffle=False, verbose=0)
            return list(map(to_numpy, model.parameters()))

        self.assert_like_cpu(weights)

    def test_export_load_and_inference(self):
        """Each is exported on npu, and served on both devices."""
        for name in ("unet", "bert", "llama", "crnn"):
            subject, prefix = Subject(zoo.models()[name]), self.folder / name
            (x,) = subject.model.inputs
            with self.subTest(name):
                layer = subject.build(Settings())
                layer.eval()
                want = [layer(paddle.to_tensor(x)).numpy()]
                paddle.jit.save(layer, str(prefix), [InputSpec([None, *x.shape[1:]], x.dtype.name)])
                for device in ("cpu", "npu"):
                    with on_device(device), self.on_device_only():
                        loaded = [paddle.jit.load(str(prefix))(paddle.to_tensor(x)).numpy()]
                        served = Exported(prefix.with_suffix(".json"), [x]).infer(device)
                    self.assertLess(distance(loaded, want), 1e-4)
                    self.assertLess(distance(served.values["output"], want), 1e-4)

    def test_inference_folds_biases_and_transposes_into_products(self):
        class Gram(nn.Linear):
            def forward(self, x):
                y = super().forward(x)
                return y @ y.transpose([0, 2, 1])

        layer, x = Gram(4, 3), np.linspace(-1, 1, 40, dtype="float32").reshape(2, 5, 4)
        paddle.jit.save(layer, str(self.folder / "gram"), [InputSpec([None, None, 4])])
        served = Exported(self.folder / "gram.json", [x]).infer("npu")
        self.assertEqual(served.last_step.launches, ["aclnnAddmm", "aclnnMatmul"])
        self.assertLess(
            distance(served.values["output"], [layer(paddle.to_tensor(x)).numpy()]), 1e-6
        )

    def test_checkpoints_move_unchanged(self):
        values = np.random.default_rng(0).uniform(0, 100, (3, 4))
        arrays = {dtype: Array.of(values, dtype) for dtype in DTYPES.split()}
        for source, target in itertools.permutations(("npu", "cpu")):
            with on_device(source), self.on_device_only():
                state = {dtype: array.tensor().T for dtype, array in arrays.items()}
                paddle.save(state, str(self.folder / "state"))
            with on_device(target), self.on_device_only():
                loaded = paddle.load(str(self.folder / "state"))
            for dtype, array in arrays.items():
                self.assertEqual(loaded[dtype].dtype, getattr(paddle, dtype))
                self.assertEqual(loaded[dtype].place.is_cpu_place(), target == "cpu")
                self.assertEqual(loaded[dtype].numpy().tobytes(), array.stored().T.tobytes())

    def test_cached_decoding_and_growing_shapes(self):
        model, prompt = language.Llama(), paddle.to_tensor([[1, 2, 3]])
        with self.on_device_only(), paddle.no_grad():
            tokens = model.generate(prompt, 12)
            uncached = model(paddle.concat([prompt, tokens], axis=1))[:, 2:-1].argmax(-1)
        self.assertEqual(tokens.tolist(), uncached.tolist())


class TestWaysToRunWithoutViews(TestWaysToRun):
    views = False
