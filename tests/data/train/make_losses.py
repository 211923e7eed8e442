"""Writes losses.safetensors."""

from collections.abc import Callable
from functools import partial

import torch
from cases import loss_case, squared_error, write_family
from torch import Tensor
from torch.nn import functional


def cross_entropy(logits: Tensor, targets: Tensor, weight: Tensor | None = None, smoothing: float = 0) -> Tensor:
    if targets.is_floating_point():
        targets = targets.movedim(-1, 1)
    return functional.cross_entropy(logits.movedim(-1, 1), targets, weight, label_smoothing=smoothing)


def one_hot_error(outputs: Tensor, labels: Tensor) -> Tensor:
    return squared_error(outputs, functional.one_hot(labels, outputs.shape[-1]).double())


def binary_of_labels(logits: Tensor, labels: Tensor) -> Tensor:
    targets = labels[:, None] if logits.shape[-1] == 1 else functional.one_hot(labels, logits.shape[-1])
    return binary(logits, targets.double())


def weighted_binary(logits: Tensor, targets: Tensor) -> Tensor:
    return binary(logits, 0.8 * targets + 0.1, WEIGHTS, pos_weight=WEIGHTS.flip(0))


def triplet(**options: float) -> Callable[[Tensor], Tensor]:
    return lambda x: torch.nn.TripletMarginLoss(**options)(*x.reshape(-1, 3, x.shape[-1]).unbind(1))


def hardest_triplets(x: Tensor, labels: Tensor) -> Tensor:
    distances = torch.cdist(x, x).detach()
    alike = labels[:, None] == labels
    positives = distances.masked_fill(~alike, -1).argmax(1)
    negatives = distances.masked_fill(alike, torch.inf).argmin(1)
    paired = alike.sum(1) > 1
    return functional.triplet_margin_loss(x[paired], x[positives][paired], x[negatives][paired])


def shared_labels(x: Tensor, labels: Tensor) -> Tensor:
    return cross_entropy(x[..., :4], labels) + 0.3 * cross_entropy(x[..., 4:], labels)


def own_labels(x: Tensor, labels: Tensor) -> Tensor:
    return cross_entropy(x[..., :4], labels[..., 0]) + 0.3 * cross_entropy(x[..., 4:], labels[..., 1])


def own_values(x: Tensor, values: Tensor) -> Tensor:
    return 2 * functional.mse_loss(x[:, :3], values[:, :3]) + functional.huber_loss(x[:, 3:], values[:, 3:])


WEIGHTS = torch.tensor([0.5, 2, 0, 1, 3], dtype=torch.double)
binary = functional.binary_cross_entropy_with_logits
smoothed = partial(cross_entropy, smoothing=0.1)
weighted = partial(cross_entropy, weight=WEIGHTS)
both = partial(cross_entropy, weight=WEIGHTS, smoothing=0.2)

write_family(
    "losses",
    {
        "cross entropy": loss_case(cross_entropy, torch.randn(5, 19), torch.randint(19, (5,))),
        "cross entropy per position": loss_case(cross_entropy, torch.randn(2, 3, 4, 5), torch.randint(5, (2, 3, 4))),
        "cross entropy of large logits": loss_case(cross_entropy, 1e4 * torch.randn(6, 4), torch.randint(4, (6,))),
        "squared error": loss_case(squared_error, torch.randn(3, 2, 5), torch.randn(3, 2, 5)),
        "squared error of labels": loss_case(one_hot_error, torch.randn(3, 5), torch.randint(5, (3,))),
        "smoothed": loss_case(smoothed, torch.randn(5, 37), torch.randint(37, (5,))),
        "smoothed large logits": loss_case(smoothed, 1e4 * torch.randn(6, 4), torch.randint(4, (6,))),
        "weighted": loss_case(weighted, torch.randn(2, 7, 5), torch.randint(5, (2, 7))),
        "weighted and smoothed": loss_case(both, torch.randn(9, 5), torch.randint(5, (9,))),
        "soft": loss_case(cross_entropy, torch.randn(3, 19), torch.randn(3, 19).softmax(-1)),
        "soft, weighted and smoothed": loss_case(both, torch.randn(2, 3, 5), torch.rand(2, 3, 5)),
        "binary": loss_case(binary, 3 * torch.randn(3, 2, 7), torch.rand(3, 2, 7)),
        "binary of large logits": loss_case(binary, 1e4 * torch.randn(6, 4), torch.rand(6, 4).round()),
        "binary of one output": loss_case(binary_of_labels, torch.randn(9, 1), torch.randint(2, (9,))),
        "binary of labels": loss_case(binary_of_labels, torch.randn(4, 3), torch.randint(3, (4,))),
        "weighted binary": loss_case(weighted_binary, torch.randn(7, 5), torch.rand(7, 5).round()),
        "mean squared": loss_case(functional.mse_loss, torch.randn(3, 2, 7), torch.randn(3, 2, 7)),
        "huber": loss_case(partial(functional.huber_loss, delta=0.7), torch.randn(3, 2, 7), torch.randn(3, 2, 7)),
        "triplet": loss_case(triplet(), torch.randn(8, 3, 5)),
        "triplet with swap": loss_case(triplet(margin=0.4, p=3, swap=True), torch.randn(24, 5)),
        "triplet of p 1": loss_case(triplet(p=1), torch.randn(6, 3, 4)),
        "hardest triplets": loss_case(hardest_triplets, torch.randn(8, 5), torch.tensor([0, 1, 0, 7, 1, 1, 0, 0])),
        "heads that share labels": loss_case(shared_labels, torch.randn(3, 2, 8), torch.randint(4, (3, 2))),
        "heads with own labels": loss_case(own_labels, torch.randn(5, 8), torch.randint(4, (5, 2))),
        "heads with own values": loss_case(own_values, torch.randn(5, 7), torch.randn(5, 7)),
    },
)
