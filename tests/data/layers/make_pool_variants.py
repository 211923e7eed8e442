"""Writes pool_variants.safetensors."""

import torch
from table import Function, Options, chosen, layer, ranked, write_family
from torch import Tensor, nn


@layer("lp_pool")
def lp_pool(options: Options, x: Tensor) -> nn.Module:
    pool = ranked("LPPool", x)(options["p"], options["window"], **chosen(options, "stride", "ceil_mode"))
    return pool if options["p"] % 2 == 0 else nn.Sequential(Function(torch.abs), pool)


@layer("subsample")
class Subsample(nn.Module):
    def __init__(self, options: Options, x: Tensor) -> None:
        super().__init__()
        kind = "MaxPool" if options.get("summary") == "max" else "AvgPool"
        self.pool = ranked(kind, x)(options["window"], **chosen(options, "stride", "padding", "ceil_mode"))
        shape = [self.pool(x).shape[2], x.shape[1]] if options.get("per_frame") else [x.shape[1]]
        self.weight = nn.Parameter(torch.ones(shape))
        self.bias = nn.Parameter(torch.zeros(shape))

    def forward(self, x: Tensor) -> Tensor:
        spread = (..., *[None] * (x.dim() - 1 - self.weight.dim()))
        pooled: Tensor = self.pool(x)
        return pooled * self.weight.t()[spread] + self.bias.t()[spread]


if __name__ == "__main__":
    write_family("pool_variants")
