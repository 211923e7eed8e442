"""Writes blocks.safetensors."""

from make_nesting import Concat
from table import Options, chosen, layer, sequence, write_family
from torch import Tensor, nn


def rectified(filters: int, **options: object) -> list[Options]:
    return [{"type": "conv", "filters": filters, "kernel": 1} | options, {"type": "relu"}]


@layer("network_in_network")
def network_in_network(options: Options, x: Tensor) -> nn.Module:
    first, *others = options["filters"]
    layers = rectified(first, **chosen(options, "kernel", "stride", "padding", "groups", "bias"))
    for filters in others:
        layers += rectified(filters, **chosen(options, "bias"))
    return sequence(layers, x)


@layer("inception")
def inception(options: Options, x: Tensor) -> nn.Module:
    branches = [
        rectified(options["filters_1"]),
        rectified(options["reduce_3"]) + rectified(options["filters_3"], kernel=3, padding=1),
        rectified(options["reduce_5"]) + rectified(options["filters_5"], kernel=5, padding=2),
        [{"type": "max_pool", "window": 3, "stride": 1, "padding": 1}, *rectified(options["pool_filters"])],
    ]
    return Concat(sequence(branch, x) for branch in branches)


if __name__ == "__main__":
    write_family("blocks")
