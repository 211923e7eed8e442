"""Writes tiled_conv.safetensors. Each bank is a whole convolution, of which only its own outputs are kept."""

import itertools

import torch
from table import Options, chosen, layer, padded, per_axis, write_family
from torch import Tensor, nn


class Tiled(nn.Module):
    def __init__(self, options: Options, x: Tensor, tile: list[int]) -> None:
        super().__init__()
        self.tile = tile
        self.settings = chosen(options, "stride", "dilation", "groups")
        kernel = per_axis(options.get("kernel", 3), x)
        reads = x.shape[1] // options.get("groups", 1)
        self.weight = nn.Parameter(0.3 * torch.randn(*tile, options["filters"], reads, *kernel))
        self.bias = nn.Parameter(torch.zeros(*tile, options["filters"])) if options.get("bias", True) else None
        padded(self, options, x, kernel)

    def forward(self, x: Tensor) -> Tensor:
        convolve = getattr(nn.functional, f"conv{len(self.tile)}d")
        parts = []
        for bank in itertools.product(*map(range, self.tile)):
            whole = convolve(x, self.weight[bank], None if self.bias is None else self.bias[bank], **self.settings)
            own = torch.zeros(whole.shape[2:])
            own[tuple(slice(first, None, step) for first, step in zip(bank, self.tile, strict=True))] = 1
            parts.append(whole * own)
        return torch.stack(parts).sum(0)


layer("tiled_conv")(lambda options, x: Tiled(options, x, per_axis(options.get("tile", 2), x)))


@layer("locally_connected")
def locally_connected(options: Options, x: Tensor) -> nn.Module:
    output = Tiled(options, x, per_axis(1, x)).double()(x)
    return Tiled(options, x, list(output.shape[2:]))


if __name__ == "__main__":
    write_family("tiled_conv")
