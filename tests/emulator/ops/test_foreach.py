import torch

from tests.emulator.reference import Check, Float32, ReferenceTest, T, emulate

SHAPES = [(3, 700), (), (5,)]
X = [T(*shape) for shape in SHAPES]
POSITIVE = [T(*shape, low=1, high=4) for shape in SHAPES]
FLOATS = [torch.float32, torch.float16, torch.bfloat16]


def check(name, reference, *args):
    return Check("Foreach" + name, reference, *args, dtypes=FLOATS)


def with_number(*lists):
    """The lists, and a number on the device in the dtype that goes with theirs."""
    return lambda dtype: [*lists, T(1, dtype=torch.float32 if dtype == torch.bfloat16 else dtype)]


def unscale(xs, found, inverse):
    found = found.clone()
    torch._amp_foreach_non_finite_check_and_unscale_(xs, found, inverse)
    return xs, Float32(found)


def unscaling(last):
    return lambda dtype: [
        [*X, torch.tensor([1.0] * 40 + [last] + [1.0] * 40, dtype=dtype)],
        torch.zeros(1),
        torch.tensor([0.25]),
    ]


class TestForeach(ReferenceTest):
    checks = [
        check("AddScalar", lambda x, a: torch._foreach_add(x, a.item()), with_number(X)),
        check("AddScalarV2", torch._foreach_add, X, 1.5),
        check("MulScalar", lambda x, a: torch._foreach_mul(x, a.item()), with_number(X)),
        check("MulScalarV2", torch._foreach_mul, X, 1.5),
        check(
            "AddList", lambda x, y, a: torch._foreach_add(x, y, alpha=a.item()), with_number(X, X)
        ),
        check("AddListV2", lambda x, y, a: torch._foreach_add(x, y, alpha=a), X, X, -0.5),
        check("AddcmulScalarV2", torch._foreach_addcmul, X, X, X, 0.5),
        check(
            "AddcdivScalar",
            lambda x, y, z, a: torch._foreach_addcdiv(x, y, z, a.item()),
            with_number(X, X, POSITIVE),
        ),
        check("AddcdivScalarList", torch._foreach_addcdiv, X, X, POSITIVE, T(len(X))),
        check("LerpScalar", torch._foreach_lerp, X, X, 0.1),
        check("MulList", torch._foreach_mul, X, X),
        check("DivList", torch._foreach_div, X, POSITIVE),
        check("MaximumList", torch._foreach_maximum, X, X),
        check("Sqrt", torch._foreach_sqrt, POSITIVE),
        check("Abs", torch._foreach_abs, X),
        check("Copy", lambda x: x, X),
        check("ZeroInplace", lambda x: [torch.zeros_like(each) for each in x], X),
        check("Norm", torch._foreach_norm, [*X, T(20000)], 2.0),
        check("NonFiniteCheckAndUnscale", unscale, unscaling(1.0)),
        check("NonFiniteCheckAndUnscale", unscale, unscaling(float("inf"))),
        check("NonFiniteCheckAndUnscale", unscale, unscaling(float("nan"))),
    ]

    def test_a_list_longer_than_op_plugin_allows_is_refused(self):
        x = [torch.ones(1)] * 25
        with self.assertRaisesRegex(Exception, "1 to 24 are allowed"):
            emulate("ForeachSqrt", [x], [x])
