import torch

from tests.emulator.reference import Check, ReferenceTest, T

aten = torch.ops.aten
X = T(3, 70, low=-6, high=6)
WIDE, AROUND_UNIT = T(3, 70, low=-100, high=100), T(3, 70, low=-0.5, high=1.5)
NARROW = [torch.float32, torch.float16, torch.bfloat16]


def swiglu(x, dim):
    gate, value = x.chunk(2, dim)
    return aten.silu(gate) * value


def swiglu_grad(grad, x, dim):
    return torch.autograd.grad(swiglu(x.requires_grad_(), dim), x, grad)[0]


def gelu_backward(grad, x, approximate):
    return aten.gelu_backward(grad, x, approximate=approximate)


class TestActivation(ReferenceTest):
    checks = [
        Check("Sigmoid", torch.sigmoid, X),
        Check("SigmoidBackward", aten.sigmoid_backward, X, X),
        Check("LogSigmoid", aten.log_sigmoid, WIDE),
        Check("LogSigmoidBackward", lambda dy, x, _: dy * torch.sigmoid(-x), X, WIDE, X),
        Check("Silu", aten.silu, WIDE),
        Check("SiluBackward", aten.silu_backward, X, X),
        Check("SwiGlu", swiglu, X, -1),
        Check("SwiGluGrad", swiglu_grad, T(3, 35), X, 1),
        Check("Softplus", aten.softplus, X, 2.0, 3.0),
        Check("SoftplusBackward", aten.softplus_backward, X, X, 2.0, 3.0, dtypes=NARROW),
        Check("Mish", aten.mish, WIDE),
        Check("MishBackward", aten.mish_backward, X, X),
        Check("Elu", aten.elu, X, 1.5, 2.0, 0.5),
        Check("EluBackward", aten.elu_backward, X, 1.5, 2.0, 0.5, False, X),
        Check("EluBackward", aten.elu_backward, X, 1.5, 2.0, 0.5, True, X),
        Check("GeluV2", lambda x, _: aten.gelu(x), X, 0),
        Check("GeluV2", lambda x, _: aten.gelu(x, approximate="tanh"), X, 1),
        Check("GeluBackwardV2", gelu_backward, X, X, "none"),
        Check("GeluBackwardV2", gelu_backward, X, X, "tanh"),
        Check("Logit", torch.logit, AROUND_UNIT, 0.125),
        Check("Logit", lambda x, _: x.logit(), AROUND_UNIT, -1.0),
        Check(
            "LogitGrad", lambda x, dy, eps: aten.logit_backward(dy, x, eps), AROUND_UNIT, X, 0.125
        ),
        Check("LogitGrad", lambda x, dy, _: aten.logit_backward(dy, x), AROUND_UNIT, X, -1.0),
    ]
