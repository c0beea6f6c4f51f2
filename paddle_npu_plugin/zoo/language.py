"""Models of token sequences: an encoder, a decoder and recurrent taggers."""

from dataclasses import dataclass

import paddle
import paddle.nn.functional as F
from paddle import Tensor, nn

VOCABULARY = 500
# The keys and values so far of one attention layer; empty before the first token.
Cache = list[Tensor]


class Bert(nn.Layer):
    """Token 0 is padding, which attention ignores."""

    def __init__(self, width: int = 96, layers: int = 2, heads: int = 4) -> None:
        super().__init__()
        self.tokens = nn.Embedding(VOCABULARY, width, padding_idx=0)
        self.positions = nn.Embedding(512, width)
        self.norm = nn.LayerNorm(width)
        block = nn.TransformerEncoderLayer(width, heads, 4 * width, activation="gelu")
        self.encoder = nn.TransformerEncoder(block, layers)
        self.head = nn.Sequential(nn.Linear(width, width), nn.Tanh(), nn.Linear(width, VOCABULARY))

    def forward(self, ids: Tensor) -> Tensor:
        x = self.norm(self.tokens(ids) + self.positions(paddle.arange(ids.shape[1])))
        mask = (ids == 0).astype(x.dtype).unsqueeze([1, 2]) * -1e4
        return self.head(self.encoder(x, mask))


@dataclass(frozen=True)
class LlamaConfig:
    """The fields are named as in a Hugging Face config.json."""

    vocab_size: int = VOCABULARY
    hidden_size: int = 128
    intermediate_size: int = 256
    num_hidden_layers: int = 2
    num_attention_heads: int = 4
    num_key_value_heads: int = 2
    rms_norm_eps: float = 1e-5
    rope_theta: float = 10000.0

    @property
    def head_size(self) -> int:
        return self.hidden_size // self.num_attention_heads


class RmsNorm(nn.Layer):
    def __init__(self, config: LlamaConfig) -> None:
        super().__init__()
        self.epsilon = config.rms_norm_eps
        ones = nn.initializer.Constant(1.0)
        self.weight = self.create_parameter([config.hidden_size], default_initializer=ones)

    def forward(self, x: Tensor) -> Tensor:
        wide = x.astype("float32")
        normed = wide * paddle.rsqrt(wide.square().mean(-1, keepdim=True) + self.epsilon)
        return normed.astype(self.weight.dtype) * self.weight


def rotate(x: Tensor, angles: Tensor) -> Tensor:
    """Rotary embedding of [batch, length, heads, size], pairing each half of the last axis."""
    cos, sin = angles.cos().astype(x.dtype), angles.sin().astype(x.dtype)
    first, second = paddle.chunk(x, 2, axis=-1)
    return paddle.concat([first * cos - second * sin, second * cos + first * sin], axis=-1)


def projection(inputs: int, outputs: int) -> nn.Layer:
    return nn.Linear(inputs, outputs, bias_attr=False)


class Attention(nn.Layer):
    def __init__(self, config: LlamaConfig) -> None:
        super().__init__()
        self.head_size = config.head_size
        self.group = config.num_attention_heads // config.num_key_value_heads
        width = config.hidden_size
        self.q_proj, self.o_proj = projection(width, width), projection(width, width)
        self.k_proj = projection(width, width // self.group)
        self.v_proj = projection(width, width // self.group)

    def forward(self, x: Tensor, angles: Tensor, mask: Tensor, cache: Cache | None) -> Tensor:
        heads = [0, 0, -1, self.head_size]
        q = rotate(self.q_proj(x).reshape(heads), angles)
        k = rotate(self.k_proj(x).reshape(heads), angles)
        v = self.v_proj(x).reshape(heads)
        if cache:
            k, v = paddle.concat([cache[0], k], axis=1), paddle.concat([cache[1], v], axis=1)
        if cache is not None:
            cache[:] = k, v
        k, v = k.repeat_interleave(self.group, axis=2), v.repeat_interleave(self.group, axis=2)
        mixed = F.scaled_dot_product_attention(q, k, v, mask.astype(q.dtype))
        return self.o_proj(mixed.flatten(2))


class FeedForward(nn.Layer):
    def __init__(self, config: LlamaConfig) -> None:
        super().__init__()
        self.gate_proj = projection(config.hidden_size, config.intermediate_size)
        self.up_proj = projection(config.hidden_size, config.intermediate_size)
        self.down_proj = projection(config.intermediate_size, config.hidden_size)

    def forward(self, x: Tensor) -> Tensor:
        return self.down_proj(F.silu(self.gate_proj(x)) * self.up_proj(x))


class DecoderLayer(nn.Layer):
    def __init__(self, config: LlamaConfig) -> None:
        super().__init__()
        self.input_layernorm, self.self_attn = RmsNorm(config), Attention(config)
        self.post_attention_layernorm, self.mlp = RmsNorm(config), FeedForward(config)

    def forward(self, x: Tensor, angles: Tensor, mask: Tensor, cache: Cache | None) -> Tensor:
        x = x + self.self_attn(self.input_layernorm(x), angles, mask, cache)
        return x + self.mlp(self.post_attention_layernorm(x))


class Llama(nn.Layer):
    """Its parameters are named as in Hugging Face checkpoints. The output embedding is tied."""

    def __init__(self, config: LlamaConfig | None = None) -> None:
        super().__init__()
        self.config = config = config or LlamaConfig()
        self.embed_tokens = nn.Embedding(config.vocab_size, config.hidden_size)
        self.layers = nn.LayerList(DecoderLayer(config) for _ in range(config.num_hidden_layers))
        self.norm = RmsNorm(config)

    def forward(self, ids: Tensor, caches: list[Cache] | None = None) -> Tensor:
        past = caches[0][0].shape[1] if caches and caches[0] else 0
        seen = paddle.arange(past + ids.shape[1]).astype("float32")
        positions = seen[past:].unsqueeze(1)
        mask = (seen > positions).astype("float32").unsqueeze([0, 1]) * -1e4
        size = self.config.head_size
        rates = self.config.rope_theta ** (paddle.arange(0, size, 2, dtype="float32") / -size)
        angles = (positions * rates).unsqueeze(1)
        x = self.embed_tokens(ids)
        for index, layer in enumerate(self.layers):
            x = layer(x, angles, mask, caches[index] if caches else None)
        return paddle.matmul(self.norm(x), self.embed_tokens.weight, transpose_y=True)

    def generate(self, ids: Tensor, count: int) -> Tensor:
        """The next `count` tokens, chosen greedily with a key-value cache."""
        caches: list[Cache] = [[] for _ in self.layers]
        chosen = []
        with paddle.no_grad():
            for _ in range(count):
                ids = self(ids, caches)[:, -1:].argmax(axis=-1)
                chosen.append(ids)
        return paddle.concat(chosen, axis=1)


class Tagger(nn.Layer):
    """`cell` names a recurrent layer of paddle.nn."""

    def __init__(self, cell: str, width: int = 48) -> None:
        super().__init__()
        self.embedding = nn.Embedding(VOCABULARY, width)
        self.recurrent = getattr(nn, cell)(width, width, num_layers=2, direction="bidirect")
        self.head = nn.Linear(2 * width, 10)

    def forward(self, ids: Tensor) -> Tensor:
        return self.head(self.recurrent(self.embedding(ids))[0])
