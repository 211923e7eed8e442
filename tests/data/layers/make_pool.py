"""Writes pool.safetensors."""

from table import Function, Options, chosen, layer, ranked, write_family
from torch import Tensor, nn


@layer("max_pool")
def max_pool(options: Options, x: Tensor) -> nn.Module:
    return ranked("MaxPool", x)(options["window"], **chosen(options, "stride", "padding", "ceil_mode"))


@layer("avg_pool")
def avg_pool(options: Options, x: Tensor) -> nn.Module:
    settings = chosen(options, "stride", "padding", "ceil_mode", "count_include_pad")
    return ranked("AvgPool", x)(options["window"], **settings)


layer("global_avg_pool")(lambda _, __: Function(lambda x: x.flatten(2).mean(2)))

if __name__ == "__main__":
    write_family("pool")
