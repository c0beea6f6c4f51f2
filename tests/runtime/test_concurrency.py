import tempfile
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import paddle
from paddle import inference

from paddle_npu_plugin.testing import DeviceTest

THREADS = 4


class Squares(paddle.io.Dataset):
    def __len__(self):
        return 16

    def __getitem__(self, index):
        return np.float32([index * index])


class TestConcurrency(DeviceTest):
    def test_operators_and_frees_on_many_threads(self):
        handed_over = [paddle.full([64], float(index)) for index in range(THREADS)]

        def count_up(index):
            paddle.set_device("npu")
            x, handed_over[index] = handed_over[index], None
            for _ in range(200):
                x = paddle.concat([x[32:], x[:32]]) + 1.0
            return x.numpy()

        with ThreadPoolExecutor(THREADS) as pool:
            for index, result in enumerate(pool.map(count_up, range(THREADS))):
                np.testing.assert_array_equal(result, np.full(64, index + 200))

    def test_predictors_on_many_threads(self):
        layer = paddle.nn.Sequential(paddle.nn.Linear(8, 8), paddle.nn.Tanh())
        batches = np.random.default_rng(0).standard_normal((THREADS, 20, 3, 8)).astype("float32")
        with tempfile.TemporaryDirectory() as folder:
            paddle.jit.save(layer, f"{folder}/net", [paddle.static.InputSpec([None, 8])])
            config = inference.Config(f"{folder}/net.json", f"{folder}/net.pdiparams")
            config.enable_custom_device("npu")
            config.disable_glog_info()
            first = inference.create_predictor(config)
            predictors = [first, *(first.clone() for _ in range(THREADS - 1))]

        def serve(predictor, inputs):
            results = []
            for batch in inputs:
                predictor.get_input_handle(predictor.get_input_names()[0]).copy_from_cpu(batch)
                predictor.run()
                output = predictor.get_output_handle(predictor.get_output_names()[0])
                results.append(output.copy_to_cpu())
            return results

        with ThreadPoolExecutor(THREADS) as pool:
            served = list(pool.map(serve, predictors, batches))
        np.testing.assert_allclose(served, layer(paddle.to_tensor(batches)).numpy(), atol=1e-5)

    def test_events_order_streams(self):
        producer, consumer = paddle.device.Stream(), paddle.device.Stream()
        x = paddle.ones([1000])
        producer.wait_stream(paddle.device.current_stream())
        with paddle.device.stream_guard(producer):
            doubled = x + x
            produced = producer.record_event()
        consumer.wait_event(produced)
        with paddle.device.stream_guard(consumer):
            total = doubled.sum()
        consumer.synchronize()
        self.assertTrue(produced.query() and consumer.query())
        self.assertEqual(total.item(), 2000)

    def test_data_loader_with_workers(self):
        total = paddle.zeros([])
        for batch in paddle.io.DataLoader(Squares(), batch_size=4, num_workers=2):
            self.assertTrue(batch.place.is_custom_place())
            total += batch.sum()
        self.assertEqual(total.item(), 1240)

    def test_memory_statistics(self):
        paddle.device.reset_max_memory_allocated("npu:0")
        before = paddle.device.memory_allocated("npu:0")
        x = paddle.ones([1 << 20])
        self.assertEqual(paddle.device.memory_allocated("npu:0") - before, 4 << 20)
        self.assertGreaterEqual(paddle.device.memory_reserved("npu:0"), 4 << 20)
        del x
        self.assertEqual(paddle.device.memory_allocated("npu:0"), before)
        self.assertEqual(paddle.device.max_memory_allocated("npu:0") - before, 4 << 20)
