import torch

from tests.emulator.reference import Check, ReferenceTest, T, emulate


def unpack(mask):
    return (mask[:, None] >> torch.arange(8) & 1).flatten()


def constant(byte):
    return lambda *_: torch.full([32], byte, dtype=torch.uint8)


class TestDropoutMask(ReferenceTest):
    checks = [
        Check("DropoutGenMask", constant(255), [3, 70], 0.0, 1, 0),
        Check("DropoutGenMask", constant(0), [3, 70], 1.0, 1, 0),
        Check(
            "DropoutDoMask",
            lambda x, mask, p: x * unpack(mask)[:210].view(3, 70) / (1 - p),
            T(3, 70),
            T(32, low=0, high=255, dtype=torch.uint8),
            0.25,
        ),
    ]

    def test_the_probability_is_that_of_a_zero(self):
        (mask,) = emulate("DropoutGenMask", [[2**14], 0.25, 1, 0], [torch.empty(2**11).byte()])
        self.assertAlmostEqual(unpack(mask).float().mean().item(), 0.75, delta=0.02)
