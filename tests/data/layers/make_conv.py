"""Writes conv.safetensors."""

from table import Options, chosen, layer, padded, ranked, write_family
from torch import Tensor, nn


@layer("conv")
def conv(options: Options, x: Tensor) -> nn.Module:
    kernel = options.get("kernel", 3)
    settings = chosen(options, "stride", "dilation", "groups", "bias")
    return padded(ranked("Conv", x)(x.shape[1], options["filters"], kernel, **settings), options, x, kernel)


if __name__ == "__main__":
    write_family("conv")
