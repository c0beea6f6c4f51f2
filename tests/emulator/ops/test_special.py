import torch

from tests.emulator.reference import Check, ReferenceTest, T, emulate


class TestSpecial(ReferenceTest):
    checks = [
        Check("Erf", torch.erf, T(5, 70, low=-4, high=4)),
        Check("Lgamma", torch.lgamma, T(5, 70, low=-5, high=30)),
        Check("Digamma", torch.digamma, T(5, 70, low=-5, high=30)),
    ]

    def test_float32_is_accurate_everywhere(self):
        magnitudes = torch.cat([torch.logspace(-37, 38, 3000), torch.linspace(0, 12, 12001)])
        x = torch.cat([magnitudes, -magnitudes, torch.tensor([torch.inf, -torch.inf, torch.nan])])
        for name, reference in (
            ("Erf", torch.erf),
            ("Lgamma", torch.lgamma),
            ("Digamma", torch.digamma),
        ):
            with self.subTest(name):
                (got,) = emulate(name, [x], [x])
                want = reference(x.double()).float()
                torch.testing.assert_close(got, want, rtol=4e-7, atol=0, equal_nan=True)
