"""Writes conv_transpose.safetensors."""

from table import Options, chosen, layer, ranked, write_family
from torch import Tensor, nn


@layer("conv_transpose")
def conv_transpose(options: Options, x: Tensor) -> nn.Module:
    settings = chosen(options, "stride", "padding", "dilation", "groups", "bias", "output_padding")
    return ranked("ConvTranspose", x)(x.shape[1], options["filters"], options.get("kernel", 3), **settings)


if __name__ == "__main__":
    write_family("conv_transpose")
