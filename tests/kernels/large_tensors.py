"""Tensors of more than 2**31 elements. They need 8 GB, so the suite leaves them out:

PADDLE_NPU_EMULATOR_MODE=fast PADDLE_NPU_EMULATOR_MEMORY_MB=7500 \\
    python -m unittest tests.kernels.large_tensors
"""

import paddle

from paddle_npu_plugin.testing import DeviceTest

ROWS, COLUMNS = 2**15 + 2, 2**16
SIZE = ROWS * COLUMNS
FAR = 2**31 + 5


def marked(dtype):
    """Zeros, and a one beyond the reach of a 32-bit index."""
    x = paddle.zeros([SIZE], dtype)
    x[FAR] = 1
    return x


class TestLargeTensors(DeviceTest):
    def run(self, result=None):
        with self.on_device_only():
            return super().run(result)

    @classmethod
    def setUpClass(cls):
        # Paddle's allocator keeps this block and serves the tests from it: fresh pages are slow.
        paddle.set_device("npu")
        paddle.empty([3 * SIZE + 2**26], "uint8")
        cls.addClassCleanup(paddle.device.empty_cache)

    def check(self, x, rest, mark, at=FAR):
        """Reads the ends of a flat tensor, and the neighbourhood of the mark."""
        # Reading a view would bring all of its storage to the host.
        seen = paddle.concat([x[:1], x[at - 1 : at + 2], x[-1:]]).tolist()
        self.assertEqual(seen, [rest, rest, mark, rest, rest])

    def test_fill(self):
        self.check(paddle.full([SIZE], 3, "float16"), 3, 3)
        self.check(marked("uint8").fill_(7), 7, 7)

    def test_copy(self):
        self.check(marked("uint8").clone(), 0, 1)

    def test_cast(self):
        self.check(marked("uint8").astype("float16"), 0, 1)
        self.check(marked("uint8").astype("bool"), False, True)

    def test_strided_views(self):
        x = marked("uint8")
        self.check(x[1::2].contiguous(), 0, 1, FAR // 2)
        matrix = x.reshape([ROWS, COLUMNS])
        self.assertEqual((matrix[:, 5] > 0).nonzero().tolist(), [[2**15]])
        self.check(
            matrix.reshape([2, -1, COLUMNS]).swapaxes(0, 1).flatten(),
            0,
            1,
            (2**15 - 1) * COLUMNS + 5,
        )

    def test_join_and_flip(self):
        x = marked("uint8")
        self.check(paddle.concat([x[:9], x]), 0, 1, FAR + 9)
        del x
        self.check(marked("bool").flip(0), False, True, SIZE - 1 - FAR)

    def test_pointwise(self):
        x = marked("uint8")
        self.check(x == 0, True, False)
        self.check(x | x, 0, 1)
        row = paddle.full([COLUMNS], 2, "uint8")
        self.check((x.reshape([ROWS, COLUMNS]) + row).flatten(), 2, 3)

    def test_pointwise_in_place(self):
        self.check(marked("float16").scale_(2, 1), 1, 3)

    def test_reductions(self):
        x = marked("float16")
        self.assertEqual((x.sum().item(), x.max().item()), (1, 1))
        matrix = x.reshape([ROWS, COLUMNS])
        self.assertEqual(matrix.sum(0).nonzero().tolist(), [[5]])
        self.assertEqual(matrix.max(1).nonzero().tolist(), [[2**15]])

    def test_logical_reductions(self):
        x = marked("bool")
        self.assertEqual((x.any().item(), (~x).all().item()), (True, False))

    def test_counting(self):
        self.assertEqual((~marked("bool")).sum().item(), SIZE - 1)

    def test_argmax(self):
        x = marked("float16")
        self.assertEqual(x.argmax().item(), FAR)
        self.assertEqual(x.argmin().item(), 0)
        del x
        self.assertEqual(marked("uint8").reshape([ROWS, COLUMNS]).argmax(1).tolist()[2**15], 5)

    def test_indexing(self):
        x, index = marked("float16"), paddle.to_tensor([0, FAR, SIZE - 1])
        for read in (x.__getitem__, x.gather, x.index_select):
            self.assertEqual(read(index).tolist(), [0, 1, 0])
        self.assertEqual(x.take_along_axis(index, 0, broadcast=False).tolist(), [0, 1, 0])
        self.assertEqual(x.gather_nd(index.unsqueeze(1)).tolist(), [0, 1, 0])
        x[index[1:2]] = 4
        self.check(x, 0, 4)

    def test_masks(self):
        x = marked("bool")
        self.assertEqual(x.nonzero().tolist(), [[FAR]])
        x[3] = True
        self.assertEqual(
            x.reshape([1, ROWS, COLUMNS]).nonzero().tolist(), [[0, 0, 3], [0, 2**15, 5]]
        )
