"""Writes losses.safetensors."""

import torch
from cases import loss_case, squared_error, write_family
from torch import Tensor
from torch.nn import functional


def cross_entropy(logits: Tensor, labels: Tensor) -> Tensor:
    return functional.cross_entropy(logits.movedim(-1, 1), labels)


def one_hot_error(outputs: Tensor, labels: Tensor) -> Tensor:
    return squared_error(outputs, functional.one_hot(labels, outputs.shape[-1]).double())


write_family(
    "losses",
    {
        "cross entropy": loss_case(cross_entropy, torch.randn(5, 19), torch.randint(19, (5,))),
        "cross entropy per position": loss_case(cross_entropy, torch.randn(2, 3, 4, 5), torch.randint(5, (2, 3, 4))),
        "cross entropy of large logits": loss_case(cross_entropy, 1e4 * torch.randn(6, 4), torch.randint(4, (6,))),
        "squared error": loss_case(squared_error, torch.randn(3, 2, 5), torch.randn(3, 2, 5)),
        "squared error of labels": loss_case(one_hot_error, torch.randn(3, 5), torch.randint(5, (3,))),
    },
)
