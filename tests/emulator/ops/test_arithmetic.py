import torch

from tests.emulator.reference import Check, ReferenceTest, T

X, ROW, POSITIVE = T(3, 5, 70), T(70), T(5, 1, low=1, high=4)
ODD = torch.tensor([2**24 + 1], dtype=torch.int32)  # float32 rounds it.
NUMBERS = [torch.float32, torch.float16, torch.bfloat16, torch.float64, torch.int32, torch.int64]
COMPLEX = [torch.complex64, torch.complex128]


class TestArithmetic(ReferenceTest):
    checks = [
        Check("Add", lambda x, y, a: x + y, X, ROW, True),
        Check("Add", lambda x, y, a: torch.add(x, y, alpha=a), X, ROW, 3, dtypes=NUMBERS),
        Check("Sub", lambda x, y, a: x - y, X, ROW, 1, dtypes=COMPLEX),
        Check("Sub", lambda x, y, a: x - a * y, X, ROW, 1 + 2j, dtypes=COMPLEX),
        Check("Adds", lambda x, y, a: torch.add(x, y, alpha=a), X, 2, 3, dtypes=NUMBERS),
        Check("Sub", lambda x, y, a: torch.sub(x, y, alpha=a), X, ROW, 3, dtypes=NUMBERS),
        Check("Subs", lambda x, y, a: torch.sub(x, y, alpha=a), X, 2, 3, dtypes=NUMBERS),
        Check("Rsubs", lambda x, y, a: torch.rsub(x, y, alpha=a), X, 2, 3, dtypes=NUMBERS),
        Check("Add", lambda x, y, a: (x.float() + a * y).int(), ODD, ODD, 2, dtypes=[torch.int32]),
        Check("Mul", torch.mul, X, ROW),
        # Rows that repeat within a block, that are used in place, and that outgrow a block.
        *(
            Check("Mul", torch.mul, T(40000 // width, width), T(width), dtypes=NUMBERS[:2])
            for width in (70, 700, 1100)
        ),
        Check("Muls", torch.mul, X, 2.5),
        Check("Div", torch.div, X, POSITIVE, dtypes=NUMBERS),
        Check("Divs", torch.div, X, 3),
        Check("Muls", lambda x, y: x * torch.inf, POSITIVE, 1e5, dtypes=[torch.float16]),
        Check("Divs", lambda x, y: x * 0, POSITIVE, 100000, dtypes=[torch.float16]),
        Check("PowTensorTensor", torch.pow, POSITIVE, T(70, low=0, high=3), dtypes=NUMBERS),
        Check("PowTensorTensor", torch.pow, X, ROW, dtypes=COMPLEX),
        Check("Neg", torch.neg, X),
        Check("Reciprocal", torch.reciprocal, POSITIVE),
        Check("Addcmul", lambda x, a, b, k: x + k * a * b, X, ROW, POSITIVE, 3),
        Check("Lerp", torch.lerp, X, ROW, POSITIVE),
        Check("Lerps", torch.lerp, X, ROW, 0.3),
        Check("Complex", torch.complex, X, ROW, dtypes=[torch.float32, torch.float64]),
    ]
