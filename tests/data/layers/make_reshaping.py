"""Writes reshaping.safetensors: slices and new shapes."""

from table import Function, Options, layer, on_last_axis, write_family
from torch import Tensor, nn


@layer("slice")
def narrow(options: Options, x: Tensor) -> nn.Module:
    axis = 1 + options.get("axis", -1) % (x.dim() - 1)
    size = x.movedim(1, -1).shape[axis]
    first = options["first"]
    return on_last_axis(Function(lambda batch: batch.narrow(axis, first, options.get("count", size - first % size))))


@layer("reshape")
def reshape(options: Options, _: Tensor) -> nn.Module:
    *positions, channels = options["shape"]
    return Function(lambda x: x.reshape(len(x), channels, *positions))


if __name__ == "__main__":
    write_family("reshaping")
