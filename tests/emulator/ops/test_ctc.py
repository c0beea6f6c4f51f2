import torch
import torch.nn.functional as F

from tests.emulator.reference import Check, ReferenceTest, T, Unchecked

STEPS, LENGTHS = [6, 4, 3], [3, 2, 3]
# The last sequence is too short for its repeated label.
PADDED = torch.tensor([[1, 1, 3], [2, 3, -1], [2, 2, 1]])
JOINED = PADDED[PADDED >= 0]


def loss(log_p, *args):
    return torch._ctc_loss(log_p, *args)[0], Unchecked(log_p.new_empty(3, 6, 8))


def backward_arguments(dtype):
    log_p = T(6, 3, 4).draw(dtype).log_softmax(2)
    losses, alpha = torch._ctc_loss(log_p, PADDED, STEPS, LENGTHS)
    return T(3), log_p, PADDED, STEPS, LENGTHS, losses, F.pad(alpha, [0, 1]), 0, True


def backward(grad, log_p, targets, steps, lengths, losses, alpha, *options):
    alpha = alpha[..., :-1].contiguous()
    return torch.ops.aten._ctc_loss_backward(
        grad, log_p, targets, steps, lengths, losses, alpha, *options
    )


class TestCtc(ReferenceTest):
    checks = [
        *(
            Check("CtcLoss", loss, T(6, 3, 4, high=0), targets, STEPS, LENGTHS, 0, False)
            for targets in (PADDED, JOINED)
        ),
        Check(
            "CtcLossBackward", backward, backward_arguments, dtypes=[torch.float32, torch.float64]
        ),
    ]
