import paddle

from paddle_npu_plugin.testing import Case, CaseTable, Rand

X, POSITIVE = Rand([3, 40]), Rand([3, 40], 0.5, 4)
REALS = ["float32", "float64"]
# test_activation has exp of complex128.
EXACT_ON_CPU = [*REALS, "float16", "bfloat16", "complex64", "int32", "int64"]


class TestExponential(CaseTable):
    cases = [
        Case("exp", paddle.exp, [X], dtypes=EXACT_ON_CPU),
        Case("expm1", paddle.expm1, [X]),
        Case("log", paddle.log, [POSITIVE], complex_order=1),
        Case("log2", paddle.log2, [POSITIVE]),
        Case("log10", paddle.log10, [POSITIVE]),
        Case("log1p", paddle.log1p, [POSITIVE]),
        Case("reciprocal", paddle.reciprocal, [POSITIVE]),
        Case("square", paddle.square, [X], complex_order=1),
        Case("sqrt", paddle.sqrt, [POSITIVE]),
        Case("rsqrt", paddle.rsqrt, [POSITIVE]),
        Case("pow", paddle.pow, [POSITIVE, 3.5], complex_order=1),
        Case("pow", paddle.pow, [X, 2], complex_order=1, static=False),
        Case("pow", paddle.pow, [X, 3], dtypes=REALS, static=False),
        Case("pow", paddle.pow, [POSITIVE, -0.5], dtypes=REALS, static=False),
        Case("pow", paddle.pow, [X, 1], dtypes=REALS, order=2, static=False),
        Case("pow", paddle.pow, [X, 0], dtypes=REALS, static=False),
    ]
