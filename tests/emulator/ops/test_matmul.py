from tests.emulator.reference import Check, ReferenceTest, T


def matmul(a, b, _):
    return a @ b


def add_product(x, a, b, beta, alpha, _):
    return beta * x + alpha * (a @ b)


class TestMatmul(ReferenceTest):
    checks = [
        Check("Matmul", matmul, T(15, 300), T(300, 100), 0),
        Check("Matmul", matmul, T(3, 40), T(40, 1100), 0),
        Check("Matmul", matmul, T(400, 130), T(130, 140), 0),
        Check("Matmul", matmul, T(2, 1, 7, 5), T(3, 5, 32), 0),
        Check("Matmul", matmul, T(2, 7, 70), T(70), 0),
        Check("Matmul", matmul, T(5), T(2, 5, 3), 0),
        Check("Matmul", matmul, T(3, 0), T(0, 2), 0),
        Check("Addmm", add_product, T(70), T(9, 5), T(5, 70), 1, 1, 0),
        Check("Addmm", add_product, T(9, 1), T(9, 5), T(5, 7), 0.5, 2, 0),
        Check("Baddbmm", add_product, T(3, 4), T(2, 3, 5), T(2, 5, 4), 0, 2, 0),
    ]
