"""Writes optimizers.safetensors: adaptive rules, clipping and penalties."""

from collections.abc import Callable
from functools import partial

import torch
from cases import Case, optimizer_case, write_family
from torch import Tensor, nn
from torch.nn.utils import clip_grad_norm_, clip_grad_value_
from torch.optim import SGD, Adam, AdamW, RMSprop

DIFFERENCES = torch.eye(4, dtype=torch.double).diff(dim=0)
plain = partial(SGD, lr=0.1)


def lp(p: float, smoothing: float = 0) -> Case:
    def term(weight: Tensor) -> Tensor:
        return ((weight**2 + smoothing) ** (p / 2) if smoothing else weight.abs() ** p).sum()

    return penalised(lambda net: term(net[0].weight) + term(net[2].weight))


def penalised(penalty: Callable[[nn.Module], Tensor]) -> Case:
    return optimizer_case(plain, lambda net: (0.03 * penalty(net)).backward())


write_family(
    "optimizers",
    {
        "adam": optimizer_case(Adam),
        "adam with all": optimizer_case(
            partial(Adam, lr=0.05, betas=(0.8, 0.6), eps=1e-3, weight_decay=0.1, amsgrad=True)
        ),
        "adamw": optimizer_case(partial(AdamW, lr=0.05)),
        "adamw with decay": optimizer_case(partial(AdamW, lr=0.05, weight_decay=0.4)),
        "rmsprop": optimizer_case(RMSprop),
        "rmsprop centered": optimizer_case(partial(RMSprop, centered=True)),
        "rmsprop with all": optimizer_case(
            partial(RMSprop, lr=0.02, alpha=0.9, eps=1e-3, weight_decay=0.1, momentum=0.7, centered=True)
        ),
        "clipped norm": optimizer_case(plain, lambda net: clip_grad_norm_(net.parameters(), 1.5)),
        "clipped values": optimizer_case(plain, lambda net: clip_grad_value_(net.parameters(), 0.2)),
        "lp 0.5": lp(0.5, 1e-2),  # with less, a weight that passes near 0 magnifies rounding errors a hundredfold
        "lp 1": lp(1),
        "lp 1.5": lp(1.5),
        "lp 2": lp(2),
        "lp 3": lp(3),
        "tikhonov": penalised(lambda net: (DIFFERENCES @ net[0].weight.T).square().sum()),
    },
)
