"""Writes sgd.safetensors."""

from functools import partial

from cases import optimizer_case, write_family
from torch.optim import SGD

write_family(
    "sgd",
    {
        "plain": optimizer_case(partial(SGD, lr=0.1)),
        "momentum": optimizer_case(partial(SGD, lr=0.1, momentum=0.9)),
        "nesterov": optimizer_case(partial(SGD, lr=0.1, momentum=0.8, nesterov=True)),
        "decay": optimizer_case(partial(SGD, lr=0.1, weight_decay=0.05)),
        "all": optimizer_case(partial(SGD, lr=0.2, momentum=0.7, nesterov=True, weight_decay=0.03)),
    },
)
