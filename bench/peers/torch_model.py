"""Builds a Lamina model description in PyTorch.

It knows the layer types of the workloads and a few more, names tensors by position, and refuses whatever it does not
know.
"""

from typing import Any

import torch
from torch import nn

Description = dict[str, Any]


class Add(nn.ModuleList):
    def forward(self, x: torch.Tensor) -> torch.Tensor:
        first, *rest = (branch(x) for branch in self)
        return sum(rest, first)


class Concat(nn.ModuleList):
    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return torch.cat([branch(x) for branch in self], dim=1)


class GlobalAvgPool(nn.Module):
    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return x.mean(dim=tuple(range(2, x.dim())))


def _layer(layer: Description, x: torch.Tensor) -> nn.Module:
    """The module for input x. Takes each option that it uses out of `layer`."""

    def ranked(name: str) -> Any:
        return getattr(nn, f"{name}{max(x.dim() - 2, 1)}d")

    def options(*keys: str) -> dict[str, Any]:
        return {key: layer.pop(key) for key in keys if key in layer}

    channels = x.shape[1]
    window = ("stride", "padding", "dilation", "groups", "bias")
    kind = layer.pop("type")
    match kind:
        case "dense" if x.dim() == 2:
            return nn.Linear(channels, layer.pop("units"), **options("bias"))
        case "conv":
            return ranked("Conv")(channels, layer.pop("filters"), layer.pop("kernel"), **options(*window))
        case "conv_transpose":
            chosen = options(*window, "output_padding")
            return ranked("ConvTranspose")(channels, layer.pop("filters"), layer.pop("kernel"), **chosen)
        case "max_pool":
            return ranked("MaxPool")(layer.pop("window"), **options("stride", "padding", "ceil_mode"))
        case "avg_pool":
            return ranked("AvgPool")(layer.pop("window"), **options("stride", "padding", "ceil_mode"))
        case "global_avg_pool":
            return GlobalAvgPool()
        case "batch_norm":
            return ranked("BatchNorm")(channels)
        case "dropout":
            return nn.Dropout(layer.pop("rate"))
        case "flatten":
            return nn.Flatten()
        case "relu":
            return nn.ReLU()
        case "leaky_relu":
            return nn.LeakyReLU(layer.pop("slope", 0.01))
        case "prelu":
            return nn.PReLU(channels)
        case "elu":
            return nn.ELU(layer.pop("alpha", 1.0))
        case "tanh":
            return nn.Tanh()
        case "sigmoid":
            return nn.Sigmoid()
        case "softmax":
            return nn.Softmax(dim=1)
        case "add" | "concat":
            branches = [_sequence(branch, x) for branch in layer.pop("branches")]
            return Add(branches) if kind == "add" else Concat(branches)
    raise ValueError(f"no PyTorch counterpart for {kind!r} on shape {tuple(x.shape)}")


def _sequence(layers: list[Description], x: torch.Tensor) -> nn.Sequential:
    modules = nn.Sequential()
    previous = None
    for layer in layers:
        unused = dict(layer)
        module = _layer(unused, x)
        if unused:
            raise ValueError(f"unknown options {sorted(unused)} in {layer}")
        if isinstance(module, nn.ReLU):
            module.inplace = previous in ("dense", "conv", "conv_transpose", "batch_norm", "add")
        previous = layer["type"]
        modules.append(module)
        with torch.no_grad():
            x = module.eval()(x)
    return modules.train()


def random_input(description: Description, batch: int) -> torch.Tensor:
    """A batch in PyTorch's channels-first order; descriptions are channels-last."""
    *extent, channels = description["input"]
    return torch.randn(batch, channels, *extent)


def build(description: Description) -> nn.Sequential:
    return _sequence(description["layers"], random_input(description, 1))
