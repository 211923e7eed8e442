"""Writes batch_norm.safetensors."""

import make_nesting  # noqa: F401
from table import Options, chosen, layer, ranked, write_family
from torch import Tensor, nn


@layer("batch_norm")
def batch_norm(options: Options, x: Tensor) -> nn.Module:
    return ranked("BatchNorm", x)(x.shape[1], options.get("epsilon", 1e-5), **chosen(options, "momentum", "affine"))


if __name__ == "__main__":
    write_family("batch_norm")
