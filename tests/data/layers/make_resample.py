"""Writes resample.safetensors: upsampling, and spectral pooling by way of the FFT."""

import torch
from table import Function, Options, chosen, layer, per_axis, write_family
from torch import Tensor, nn


@layer("upsample")
def upsample(options: Options, x: Tensor) -> nn.Module:
    mode = ["linear", "bilinear", "trilinear"][x.dim() - 3] if options["mode"] == "linear" else "nearest"
    extent = chosen(options, "size", "scale_factor") or {"scale_factor": 2}
    extent = {key: tuple(per_axis(value, x)) for key, value in extent.items()}
    return nn.Upsample(mode=mode, **extent, **chosen(options, "align_corners"))


@layer("spectral_pool")
def spectral_pool(options: Options, x: Tensor) -> nn.Module:
    norm = "ortho" if options.get("unitary") else "forward"

    def crop(maps: Tensor) -> Tensor:
        for axis, size in enumerate(per_axis(options["size"], x), 2):
            spectrum = torch.fft.rfft(maps, dim=axis, norm=norm).narrow(axis, 0, size // 2 + 1)
            maps = torch.fft.irfft(spectrum, n=size, dim=axis, norm=norm)
        return maps

    return Function(crop)


if __name__ == "__main__":
    write_family("resample")
