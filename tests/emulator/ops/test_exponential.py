import torch

from tests.emulator.reference import Check, ReferenceTest, T, emulate

X, POSITIVE = T(3, 70), T(3, 70, low=0, high=9)
FLOATS = [torch.float32, torch.float16, torch.float64]


class TestExponential(ReferenceTest):
    checks = [
        Check("Exp", torch.exp, X),
        Check("Expm1", torch.expm1, X),
        Check("Log", torch.log, POSITIVE),
        Check("Log2", torch.log2, POSITIVE),
        Check("Log10", lambda x: x.log10().to(x.dtype if x.is_complex() else torch.float32), X),
        Check("Log1p", torch.log1p, POSITIVE),
        Check("Sqrt", torch.sqrt, POSITIVE),
        Check("Rsqrt", torch.rsqrt, T(3, 70, low=1, high=9), dtypes=[*FLOATS, torch.complex64]),
        Check("PowTensorScalar", torch.pow, X, 5),
        *(
            Check("PowTensorScalar", torch.pow, T(70, low=0.1), exponent, dtypes=FLOATS)
            for exponent in (0, 1, 2, 3, -1, -2, 0.5, -0.5, 1.7)
        ),
    ]

    def test_exp_is_accurate_from_underflow_to_overflow(self):
        special = torch.tensor([-torch.inf, torch.inf, torch.nan, 0, -1e30, 1e30])
        x = torch.cat([torch.linspace(-110, 95, 50001), special])
        (got,) = emulate("Exp", [x], [x])
        want = x.double().exp().float()
        torch.testing.assert_close(got, want, rtol=2.5e-7, atol=2e-45, equal_nan=True)
