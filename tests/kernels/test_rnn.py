from functools import partial

import numpy as np
import paddle
from paddle import _C_ops, nn

from paddle_npu_plugin.testing import Case, CaseTable, Rand

GATES = {"LSTM": 4, "GRU": 3, "RNN_TANH": 1, "RNN_RELU": 1}
STEPS, BATCH, INPUTS, WIDTH = 4, 3, 5, 6


def advance(mode, a, b, h, c=None):
    """The next states, from the projections of the input and of the hidden state."""
    if mode == "LSTM":
        i, f, g, o = (a + b).chunk(4, -1)
        c = f.sigmoid() * c + i.sigmoid() * g.tanh()
        return o.sigmoid() * c.tanh(), c
    if mode == "GRU":
        r, z, _ = (a + b).sigmoid().chunk(3, -1)
        return [z * h + (1 - z) * (a[:, -WIDTH:] + r * b[:, -WIDTH:]).tanh()]
    return [(a + b).tanh() if mode == "RNN_TANH" else nn.functional.relu(a + b)]


def by_definition(mode, directions, lengths, x, initial, parameters):
    """With lengths, the CPU kernel's gradient of the reverse direction's weights is wrong."""
    weights, biases = parameters[: len(parameters) // 2], parameters[len(parameters) // 2 :]
    final, sides = [], []
    for k in range(len(weights) // 2):
        states, outputs = [state[k] for state in initial], {}
        for t in range(STEPS)[:: -1 if k % directions else 1]:
            live = paddle.to_tensor([[float(t < n)] for n in lengths])
            a, b = (y @ weights[i].T + biases[i] for i, y in enumerate([x[t], states[0]], 2 * k))
            moved = zip(states, advance(mode, a, b, *states), strict=True)
            states = [old * (1 - live) + new * live for old, new in moved]
            outputs[t] = states[0] * live
        final.append(states)
        sides.append(paddle.stack([outputs[t] for t in range(STEPS)]))
        if len(sides) == directions:
            x, sides = paddle.concat(sides, -1), []
    return x, [paddle.stack(states) for states in zip(*final, strict=True)]


def recurrent(mode, layers, directions, lengths=None):
    def api(x, states, weights):
        given = None if lengths is None else paddle.assign(np.array(lengths, "int32"))
        shape = (directions == 2, INPUTS, WIDTH, layers, mode)
        dropout_state = paddle.zeros([1], "uint8")
        out, _, final = _C_ops.rnn(x, states, weights, given, dropout_state, 0.0, *shape, 0, False)
        return out, final

    rows = GATES[mode] * WIDTH
    weights = [
        Rand([rows, columns], -0.5, 0.5)
        for layer in range(layers)
        for columns in [directions * WIDTH if layer else INPUTS, WIDTH] * directions
    ]
    biases = [Rand([rows], -0.5, 0.5)] * len(weights)
    states = [Rand([layers * directions, BATCH, WIDTH])] * (2 if mode == "LSTM" else 1)
    args = [Rand([STEPS, BATCH, INPUTS]), states, weights + biases]
    reference = lengths and partial(by_definition, mode, directions, lengths)
    return Case("rnn", api, args, reference=reference)


class TestRnn(CaseTable):
    cases = [
        case
        for mode in GATES
        for case in (recurrent(mode, 1, 1), recurrent(mode, 2, 2, lengths=[4, 1, 3]))
    ]

    def test_the_reverse_hidden_weight_has_the_gradient_of_the_live_steps(self):
        """With unit weights, h becomes x + h. Backwards from 1, it goes to 3 and then to 4."""
        layer = nn.SimpleRNN(1, 1, direction="bidirect", activation="relu")
        for name, parameter in layer.named_parameters():
            parameter.set_value(paddle.full_like(parameter, "weight" in name))
        x = paddle.to_tensor([[[1.0], [2.0], [9.0]]], stop_gradient=False)
        with self.on_device_only():
            _, final = layer(x, paddle.ones([2, 1, 1]), paddle.to_tensor([2], "int32"))
            final[1].backward()
        self.assertEqual(final[1].item(), 4)
        self.assertEqual(layer.weight_hh_l0_reverse.grad.item(), 1 + 3)

    def test_dropout_follows_the_seed_and_reaches_the_gradient(self):
        layer = nn.GRU(INPUTS, WIDTH, 2, dropout=0.5)
        x, step = paddle.randn([BATCH, STEPS, INPUTS]), paddle.randn([BATCH, STEPS, INPUTS]) * 1e-2

        def total(x, seed=1):
            paddle.seed(seed)
            return layer(x)[0].sum()

        x.stop_gradient = False
        with self.on_device_only():
            total(x).backward()
        slope = float(total(x + step) - total(x - step)) / 2
        self.assertAlmostEqual(float((x.grad * step).sum()), slope, delta=2e-5)
        self.assertNotEqual(float(total(x)), float(total(x, 2)))
        layer.eval()
        self.assertEqual(float(total(x)), float(total(x, 2)))
