"""The numbers are not PyTorch's, so these compare distributions."""

import torch

from tests.emulator.reference import ReferenceTest, emulate

COUNT = 50_001
FLOATS = (torch.float32, torch.float16, torch.bfloat16, torch.float64)


def sample(api, *attributes, dtype=torch.float32, count=COUNT, seed=1, offset=0, strided=False):
    return emulate(api, [torch.zeros(count, dtype=dtype), *attributes, seed, offset], [], strided)[
        0
    ]


class TestRandom(ReferenceTest):
    covers = (
        "InplaceBernoulli",
        "InplaceNormal",
        "InplaceRandom",
        "InplaceUniform",
        "Multinomial",
        "Randperm",
    )

    def setUp(self):
        torch.manual_seed(0)

    def assert_alike(self, ours, theirs):
        """The two-sample test of Kolmogorov and Smirnov."""
        ours, theirs = (x.double().flatten().sort().values for x in (ours, theirs))
        below = [torch.searchsorted(x, ours, right=True) / x.numel() for x in (ours, theirs)]
        self.assertLess((below[0] - below[1]).abs().max(), 3.5 / ours.numel() ** 0.5)

    def test_philox_known_answer(self):
        """Random123's vector for a zero key and counter."""
        words = [0x6627E8D5, 0xE169C58D, 0xBC57AC4C, 0x9B00DBD8]
        got = sample("InplaceUniform", 0.0, 1.0, count=4, seed=0)
        self.assertEqual(got.tolist(), [(word >> 8) / 2**24 for word in words])

    def test_the_offset_counts_numbers_and_strides_do_not_matter(self):
        whole = sample("InplaceUniform", 0.0, 1.0)
        rest = sample("InplaceUniform", 0.0, 1.0, count=COUNT - 12, offset=12, strided=True)
        self.assertTrue(torch.equal(whole[12:], rest))

    def test_uniform(self):
        for dtype in FLOATS:
            ours = sample("InplaceUniform", -1.0, 3.0, dtype=dtype)
            self.assert_alike(ours, torch.empty(COUNT).uniform_(-1, 3).to(dtype))
            self.assertLess(ours.max(), 3)

    def test_normal(self):
        for dtype in FLOATS:
            ours = sample("InplaceNormal", 1.0, 2.0, dtype=dtype)
            self.assert_alike(ours, torch.empty(COUNT).normal_(1, 2).to(dtype))

    def test_whole_numbers(self):
        for dtype in (*FLOATS, torch.int64, torch.uint8):
            self.assert_alike(
                sample("InplaceRandom", 2, 9, dtype=dtype), torch.randint(2, 9, [COUNT])
            )
            for p in (0.0, 0.3, 1.0):
                ours = sample("InplaceBernoulli", p, dtype=dtype)
                self.assert_alike(ours, torch.empty(COUNT).bernoulli_(p))

    def test_randperm(self):
        [ours] = emulate("Randperm", [COUNT, 1, 0], [torch.zeros(COUNT, dtype=torch.int64)])
        self.assertTrue(torch.equal(ours.sort().values, torch.arange(COUNT)))
        self.assert_alike(ours[:5000], torch.randperm(COUNT))

    def test_multinomial(self):
        weights = torch.tensor([1.0, 0, 5, 2]).repeat(COUNT, 1)
        for replacement in (False, True):
            theirs = torch.multinomial(weights, 2, replacement)
            [ours] = emulate("Multinomial", [weights, 2, replacement, 1, 0], [theirs])
            self.assert_alike(*(4 * x[:, 0] + x[:, 1] for x in (ours, theirs)))
