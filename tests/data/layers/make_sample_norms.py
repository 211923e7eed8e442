"""Writes sample_norms.safetensors: layer and local response normalisation."""

from table import Options, chosen, layer, on_last_axis, write_family
from torch import Tensor, nn


@layer("layer_norm")
def layer_norm(options: Options, x: Tensor) -> nn.Module:
    settings = (options.get("epsilon", 1e-5), options.get("affine", True), options.get("bias", True))
    if options.get("axes", 1) == 1:
        return on_last_axis(nn.LayerNorm(x.shape[1], *settings))
    return nn.LayerNorm(x.shape[1:], *settings)


@layer("local_response_norm")
def local_response_norm(options: Options, _: Tensor) -> nn.Module:
    return nn.LocalResponseNorm(options.get("size", 5), **chosen(options, "alpha", "beta", "k"))


if __name__ == "__main__":
    write_family("sample_norms")
