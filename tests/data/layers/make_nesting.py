"""Writes nesting.safetensors: sequences and branches."""

import make_basic  # noqa: F401
import make_conv  # noqa: F401
import make_pool  # noqa: F401
import torch
from table import layer, sequence, write_family
from torch import Tensor, nn


class Add(nn.ModuleList):
    def forward(self, x: Tensor) -> Tensor:
        first, *rest = (branch(x) for branch in self)
        return sum(rest, first)


class Concat(nn.ModuleList):
    def forward(self, x: Tensor) -> Tensor:
        return torch.cat([branch(x) for branch in self], dim=1)


layer("sequence")(lambda options, x: sequence(options["layers"], x))
layer("add")(lambda options, x: Add(sequence(branch, x) for branch in options["branches"]))
layer("concat")(lambda options, x: Concat(sequence(branch, x) for branch in options["branches"]))

if __name__ == "__main__":
    write_family("nesting")
