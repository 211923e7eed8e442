"""One layer in PyTorch, made by the builders with which the tests' fixtures are made."""

import importlib
import sys
from collections.abc import Callable
from pathlib import Path

import torch
from torch_model import Description

BUILDERS = Path(__file__).resolve().parents[2] / "tests" / "data" / "layers"

sys.path.append(str(BUILDERS))
table = importlib.import_module("table")
for script in BUILDERS.glob("make_*.py"):
    importlib.import_module(script.stem)


def layer_call(description: Description, batch: int, channels_last: bool, training: bool) -> Callable[[], object]:
    """A forward and a backward pass, or a prediction. An output that is only a view of the input is copied."""
    x = torch.rand(batch, *description["input"]).mul_(2).sub_(1).movedim(-1, 1)
    module = table.sequence(description["layers"], x[:1].double())[0].float().train(training)
    if hooks := getattr(module, "axis_hooks", None):
        for hook in hooks:
            hook.remove()
        x = x.movedim(1, -1)
    elif channels_last and x.dim() > 3:
        module.to(memory_format=torch.channels_last if x.dim() == 4 else torch.channels_last_3d)
    x = (x if channels_last else x.contiguous()).detach().requires_grad_(training)

    y = module(x)
    forward = (lambda x: module(x).clone()) if y.untyped_storage() is x.untyped_storage() else module
    if not training:
        return lambda: forward(x)
    delta, learned = torch.rand_like(y), [x, *module.parameters()]
    return lambda: torch.autograd.grad(forward(x), learned, delta)
