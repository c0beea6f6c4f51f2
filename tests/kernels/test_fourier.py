from functools import partial

import numpy as np
import paddle
from paddle import fft

import paddle_npu_plugin
from paddle_npu_plugin.testing import Case, CaseTable, Rand

NORMS = ("backward", "forward", "ortho")
BLOCK = Rand([3, 6, 5, 2])
# The gradient's kernel may have another dtype than the transform's, so a row must ask for it.
Transform = partial(Case, order=1)


class TestFourier(CaseTable):
    cases = [
        *(
            Transform(kernel, api, [Rand([2, 9, 4])], {"axis": 1, "norm": norm})
            for kernel, apis in (
                ("fft_c2c", (fft.fft, fft.ifft)),
                ("fft_r2c", (fft.fft, fft.rfft, fft.ihfft)),
                ("fft_c2r", (fft.irfft, fft.hfft)),
            )
            for api in apis
            for norm in NORMS
        ),
        Transform("fft_c2c", fft.fftn, [BLOCK]),
        Transform("fft_c2c", fft.ifft, [Rand([2, 1])]),
        Transform("fft_r2c", fft.rfftn, [BLOCK, None, [2, 0, 1]]),
        Transform("fft_r2c", fft.fft2, [BLOCK, None, [0, 2]]),
        Transform("fft_c2r", fft.irfftn, [BLOCK, [4, 7], [0, 2]]),
        Transform("fft_c2r", fft.hfft2, [BLOCK]),
        Transform("fft_c2r", fft.irfft, [Rand([3, 2]), 1]),
        Transform("fft_r2c", fft.rfft, [Rand([0, 8])]),
        Transform(
            "fft_c2c", fft.fft, [Rand([1, 2, 1, 2, 1, 2, 1, 2, 3])], {"axis": 3}, views=False
        ),
        # Split once, split twice, and prime.
        *(
            Transform("fft_r2c", fft.rfft, [Rand([2, n])], {"norm": "ortho"})
            for n in (400, 18000, 257)
        ),
        *(Transform("fft_c2r", fft.irfft, [Rand([2, 200]), n, -1, "ortho"]) for n in (398, 399)),
        Transform("fft_c2c", fft.fft, [Rand([150, 3]), None, 0, "ortho"]),
    ]

    def test_a_long_signal_keeps_float32_s_accuracy(self):
        x = np.random.default_rng(0).standard_normal(3 * 2**16).astype("float32")
        with self.on_device_only():
            got = fft.rfft(paddle.to_tensor(x)).numpy()
        want = np.fft.rfft(x.astype("float64"))
        self.assertLess(np.linalg.norm(got - want) / np.linalg.norm(want), 1e-6)

    def test_a_large_prime_factor_falls_back(self):
        x = np.random.default_rng(0).standard_normal(2 * 1031).astype("float32")
        paddle.set_device("npu")
        with paddle_npu_plugin.trace() as seen:
            got = fft.rfft(paddle.to_tensor(x)).numpy()
        self.assertEqual(seen.fallbacks, ["fft_r2c"])
        np.testing.assert_allclose(got, np.fft.rfft(x), atol=1e-4)

    def test_a_spectrogram_inverts_on_the_device(self):
        x = np.random.default_rng(0).standard_normal((2, 4000)).astype("float32")
        with self.on_device_only():
            window = paddle.audio.functional.get_window("hann", 400, dtype="float32")
            spectra = paddle.signal.stft(paddle.to_tensor(x), 400, 100, window=window)
            back = paddle.signal.istft(spectra, 400, 100, window=window, length=4000)
        np.testing.assert_allclose(back.numpy(), x, atol=1e-5)
