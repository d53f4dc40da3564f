"""Muon (Jordan et al. 2024) for the inner matrices, and AdamW for the rest.

It needs far fewer steps than AdamW alone. Torch's own Muon works in bfloat16, which most processors only emulate.
"""

import torch
from torch import Tensor, nn

_MATRIX_RATE, _OTHER_RATE, _MOMENTUM, _WEIGHT_DECAY = 0.006, 0.008, 0.9, 0.03
_NEWTON_SCHULZ = (3.4445, -4.7750, 2.0315)
_ITERATIONS, _NARROWEST = 4, 32
# An orthogonal update is scaled to the size that AdamW's would have.
_USUAL_SIZE = 0.2


class MixedOptimizer:
    def __init__(self, network: nn.Module) -> None:
        tables = {module.weight for module in network.modules() if isinstance(module, nn.Embedding)}
        inner = [each for each in network.parameters() if each.ndim == 2 and min(each.shape) >= _NARROWEST]
        self._momenta = {matrix: torch.zeros_like(matrix) for matrix in inner if matrix not in tables}
        others = [each for each in network.parameters() if each not in self._momenta]
        self._adam = torch.optim.AdamW(others, betas=(0.9, 0.98), weight_decay=_WEIGHT_DECAY, fused=True)

    @torch.no_grad()
    def step(self, share_of_rate: float) -> None:
        self._adam.param_groups[0]["lr"] = _OTHER_RATE * share_of_rate
        self._adam.step()
        rate = _MATRIX_RATE * share_of_rate
        for matrix, momentum in self._momenta.items():
            assert matrix.grad is not None
            momentum.mul_(_MOMENTUM).add_(matrix.grad)
            update = _orthogonal(matrix.grad + _MOMENTUM * momentum)
            matrix.mul_(1 - rate * _WEIGHT_DECAY).sub_(update, alpha=rate * _USUAL_SIZE * max(matrix.shape) ** 0.5)


def _orthogonal(matrix: Tensor) -> Tensor:
    if matrix.shape[0] > matrix.shape[1]:
        return _orthogonal(matrix.T).T
    a, b, c = _NEWTON_SCHULZ
    matrix = matrix / (matrix.norm() + 1e-7)
    for _ in range(_ITERATIONS):
        square = matrix @ matrix.T
        matrix = torch.addmm(matrix, torch.addmm(square, square, square, beta=b, alpha=c), matrix, beta=a)
    return matrix
