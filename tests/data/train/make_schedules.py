"""Writes schedules.safetensors: the rate at each step of 6 epochs of 4 steps, and weights trained under a schedule."""

from collections.abc import Callable, Iterator
from functools import partial

import torch
from cases import Case, optimizer_case, write_family
from torch import nn
from torch.optim import SGD, Adam, Optimizer, RMSprop
from torch.optim.lr_scheduler import CosineAnnealingLR, LRScheduler, OneCycleLR, ReduceLROnPlateau, StepLR

SCORES = torch.tensor([5, 4, 3.99, 4, 4.2, 3, 3, 3, 3, 3, 3, 3, 3, 3, 3.5, 4, 4.5, 6, 6, 6, 6, 1], dtype=torch.double)


def idle_optimizer() -> Optimizer:
    return SGD([nn.Parameter(torch.zeros(1))], lr=0.5, momentum=0.9)


def rates(make: Callable[[Optimizer], LRScheduler], steps_per_change: int = 1) -> Case:
    optimizer = idle_optimizer()
    schedule = make(optimizer)
    found = []
    for _ in range(24 // steps_per_change):
        found += [optimizer.param_groups[0]["lr"]] * steps_per_change
        optimizer.step()
        schedule.step()
    return {"rates": torch.tensor(found, dtype=torch.double)}


def plateau(mode: str) -> Case:
    optimizer = idle_optimizer()
    schedule = ReduceLROnPlateau(optimizer, mode, factor=0.5, patience=1, threshold=0.01, cooldown=2, min_lr=0.04)
    found = []
    for score in SCORES:
        schedule.step(score)
        found.append(optimizer.param_groups[0]["lr"])
    return {"scores": SCORES, "rates": torch.tensor(found, dtype=torch.double)}


def cycled(rule: Callable[..., Optimizer]) -> Case:
    def make(parameters: Iterator[nn.Parameter]) -> Optimizer:
        optimizer = rule(parameters)
        schedule = OneCycleLR(optimizer, 0.05, total_steps=10)
        optimizer.register_step_post_hook(lambda *_: schedule.step())
        return optimizer

    return optimizer_case(make)


write_family(
    "schedules",
    {
        "step": rates(partial(StepLR, step_size=2, gamma=0.3), 4),
        "cosine": rates(partial(CosineAnnealingLR, T_max=24, eta_min=0.05)),
        "one cycle": rates(partial(OneCycleLR, max_lr=0.5, total_steps=24)),
        "other cycle": rates(
            partial(OneCycleLR, max_lr=0.5, total_steps=24, pct_start=0.5, div_factor=10, final_div_factor=5)
        ),
        "plateau of a loss": plateau("min"),
        "plateau of an accuracy": plateau("max"),
        "cycled sgd": cycled(SGD),
        "cycled adam": cycled(Adam),
        "cycled rmsprop": cycled(RMSprop),
    },
)
