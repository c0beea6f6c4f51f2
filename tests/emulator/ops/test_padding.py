import torch

from tests.emulator.reference import Check, ReferenceTest, T


def borders(name, mode):
    def forward(x, padding):
        return torch.nn.functional.pad(x if x.is_complex() else x.double(), padding, mode).to(
            x.dtype
        )

    def backward(grad, x, padding):
        return torch.autograd.grad(forward(x.requires_grad_(), padding), x, grad)[0]

    plane, volume = T(2, 3, 4, 5), T(2, 1, 3, 4, 5)
    floats = [torch.float32, torch.float16, torch.bfloat16] if mode == "circular" else None
    return [
        Check(f"{name}Pad2d", forward, plane, [1, 4, 3, 0]),
        Check(f"{name}Pad3d", forward, volume, [1, 4, 3, 0, 2, 1]),
        Check(f"{name}Pad2dBackward", backward, T(2, 3, 7, 10), plane, [1, 4, 3, 0], dtypes=floats),
        Check(f"{name}Pad3dBackward", backward, T(2, 1, 6, 7, 10), volume, [1, 4, 3, 0, 2, 1]),
    ]


class TestPadding(ReferenceTest):
    checks = [
        Check("ConstantPadNd", torch.constant_pad_nd, T(2, 4, 5), [1, 2, 0, 3], 1),
        Check("ConstantPadNd", torch.constant_pad_nd, T(2, 4, 5), [-1, 2, 3, -2, -1, 0], 0),
        Check("ConstantPadNd", torch.constant_pad_nd, T(2, 0), [1, 2], 1),
        *borders("Reflection", "reflect"),
        *borders("Replication", "replicate"),
        *borders("Circular", "circular"),
    ]
