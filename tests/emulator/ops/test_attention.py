import torch

from tests.emulator.reference import Check, Float32, ReferenceTest, T, Unchecked

QUERIES, KEYS, HEADS, SCALE, FAR = 100, 110, 4, 0.3, 2**31 - 1
SHAPES = [(2, QUERIES, HEADS, 8), (2, KEYS, 2, 8), (2, KEYS, 2, 6)]
FUTURE = torch.ones(QUERIES, KEYS, dtype=torch.bool).triu(KEYS - QUERIES + 1)
# The mask, nextTokens and sparseMode.
MASKS = [
    (None, FAR, 0),
    (FUTURE, KEYS - QUERIES, 0),
    (torch.ones(2048, 2048, dtype=torch.bool).triu(1), FAR, 3),
    (torch.arange(2 * QUERIES * KEYS).view(2, 1, QUERIES, KEYS) % 7 < 2, FAR, 0),
]


def attend(q, k, v, bits, mask, keep):
    q, k, v = (x.repeat_interleave(HEADS // x.shape[2], 2).transpose(1, 2) for x in (q, k, v))
    scores = q @ k.mT * SCALE
    if mask is not None:
        scores = scores.masked_fill(mask if mask.dim() == 4 else FUTURE, -torch.inf)
    weights, top = scores.softmax(-1), scores.amax(-1, keepdim=True)
    if bits is not None:
        weights = weights * (bits[:, None] >> torch.arange(8) & 1).view(weights.shape) / keep
    statistics = top, (scores - top).exp().sum(-1, keepdim=True)
    return (weights @ v).transpose(1, 2), [x.detach().repeat(1, 1, 1, 8) for x in statistics]


def checks(mask, next_tokens, mode, keep):
    options = [SCALE, keep, FAR, next_tokens, HEADS, "BSND", 0, mode]

    def operands(dtype):
        bits = torch.randint(256, [HEADS * QUERIES * KEYS // 4], dtype=torch.uint8)
        return [T(*shape).draw(dtype) for shape in SHAPES], bits if keep < 1 else None

    def forward_inputs(dtype):
        qkv, bits = operands(dtype)
        return [*qkv, None, bits, None, mask, None, *options]

    def forward(q, k, v, _, bits, *__):
        out, statistics = attend(q, k, v, bits, mask, keep)
        return *map(Float32, statistics), Unchecked(torch.empty(0)), out

    def backward_inputs(dtype):
        qkv, bits = operands(dtype)
        out, statistics = attend(*(x.float() for x in qkv), bits, mask, keep)
        saved = [*statistics, None, out.to(dtype), None]
        return [*qkv, T(*out.shape), None, bits, None, mask, *saved, *options]

    def backward(q, k, v, dy, _, bits, *__):
        _, pull = torch.func.vjp(lambda *qkv: attend(*qkv, bits, mask, keep)[0], q, k, v)
        return *pull(dy), Unchecked(torch.empty(0))

    yield Check("FlashAttentionScore", forward, forward_inputs)
    yield Check("FlashAttentionScoreGrad", backward, backward_inputs)


class TestAttention(ReferenceTest):
    checks = [
        x for mask, keep in zip(MASKS, [1, 0.5, 1, 1], strict=True) for x in checks(*mask, keep)
    ]
