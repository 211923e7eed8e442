"""Writes adaptive_pool.safetensors."""

import torch
from table import Function, Options, layer, ranked, write_family
from torch import Tensor, nn

layer("adaptive_max_pool")(lambda options, x: ranked("AdaptiveMaxPool", x)(options["size"]))
layer("adaptive_avg_pool")(lambda options, x: ranked("AdaptiveAvgPool", x)(options["size"]))
layer("global_max_pool")(lambda _, x: nn.Sequential(ranked("AdaptiveMaxPool", x)(1), nn.Flatten()))


@layer("pyramid_pool")
def pyramid_pool(options: Options, x: Tensor) -> nn.Module:
    pools = [ranked("AdaptiveMaxPool", x)(level) for level in options.get("levels", [1, 2, 4])]
    return Function(lambda maps: torch.cat([pool(maps).flatten(1) for pool in pools], dim=1))


if __name__ == "__main__":
    write_family("adaptive_pool")
