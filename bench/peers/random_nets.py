"""Draws realistic networks that nobody has tuned for, as model descriptions. A seed gives the same ones everywhere."""

import json
import math
import random
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

Layer = dict[str, Any]

BATCHES = (1, 2, 3, 5, 8, 12, 16, 24, 32, 50, 64, 100, 128, 200, 256)
# A rough model of PyTorch's step on two cores, good enough to keep each network quick to time.
BUDGET_MS = 120
MULTIPLY_ADDS_PER_MS = 2.5e7
VALUES_PER_MS = 4e5


@dataclass
class Net:
    """A sequence of layers under construction, which follows its output shape and its cost."""

    rng: random.Random
    extent: list[int]
    channels: int
    activation: str
    normalised: bool = False
    layers: list[Layer] = field(default_factory=list)
    ms_per_sample: float = 0
    weights: int = 0

    def add(self, kind: str, **options: object) -> "Net":
        self.layers.append({"type": kind, **options})
        self.ms_per_sample += math.prod(self.extent) * self.channels / VALUES_PER_MS
        return self

    def width(self, low: int, high: int) -> int:
        """A channel count: a multiple of 8 half of the time, as in published networks, and otherwise any number."""
        count = round(math.exp(self.rng.uniform(math.log(low), math.log(high))))
        return max(8, round(count / 8) * 8) if self.rng.random() < 0.5 else count

    def conv(self, filters: int, kernel: int, *, padded: bool = True, activate: bool = True, **options: int) -> "Net":
        stride, dilation, groups = (options.get(key, 1) for key in ("stride", "dilation", "groups"))
        reach = dilation * (kernel - 1)
        padding = reach // 2 if padded or reach >= min(self.extent) else 0
        self.extent = [(size + 2 * padding - reach - 1) // stride + 1 for size in self.extent]
        inputs, taps = self.channels // groups, kernel ** len(self.extent)
        self.weights += inputs * taps * filters
        # Few channels cost as much as a vector's worth, and groups more.
        work = max(inputs, 8 if groups == 1 else 16) * taps * max(filters, 16)
        self.ms_per_sample += math.prod(self.extent) * work / MULTIPLY_ADDS_PER_MS
        self.channels = filters
        self.add("conv", filters=filters, kernel=kernel, padding=padding, bias=not self.normalised, **options)
        if self.normalised:
            self.add("batch_norm")
        return self.add(self.activation) if activate else self

    def pool(self) -> "Net":
        window = self.rng.choice((2, 2, 3))
        if min(self.extent) < 2 * window:
            return self
        self.add(self.rng.choice(("max_pool", "max_pool", "avg_pool")), window=window, stride=2)
        self.extent = [(size - window) // 2 + 1 for size in self.extent]
        return self

    def dense(self, units: int) -> "Net":
        inputs = math.prod(self.extent) * self.channels
        if self.extent:
            self.add("flatten")
        self.weights += inputs * units
        self.ms_per_sample += inputs * units / MULTIPLY_ADDS_PER_MS
        self.extent, self.channels = [], units
        return self.add("dense", units=units)

    def branch(self) -> "Net":
        return Net(self.rng, self.extent, self.channels, self.activation, self.normalised)

    def join(self, kind: str, *branches: "Net") -> "Net":
        self.extent = branches[0].extent
        self.channels = branches[0].channels if kind == "add" else sum(branch.channels for branch in branches)
        self.ms_per_sample += sum(branch.ms_per_sample for branch in branches)
        self.weights += sum(branch.weights for branch in branches)
        return self.add(kind, branches=[branch.layers for branch in branches])

    def classify(self) -> None:
        if self.extent and (math.prod(self.extent) * self.channels > 10_000 or self.rng.random() < 0.4):
            self.add("global_avg_pool")
            self.extent = []
        elif self.extent:
            self.dense(self.width(32, 512)).add(self.activation)
            if self.rng.random() < 0.5:
                self.add("dropout", rate=0.3)
        self.dense(self.rng.choice((2, 3, 7, 10, 26, 43, 101)))


def _mlp(net: Net) -> None:
    for _ in range(net.rng.randint(1, 5)):
        net.dense(net.width(20, 1500)).add(net.activation)


def _plain(net: Net) -> None:
    kernels = {1: (3, 5, 7, 9, 15), 2: (3, 3, 3, 5, 7), 3: (3, 3, 3, 5)}[len(net.extent)]
    filters, padded = net.width(6, 48), net.rng.random() < 0.7
    for _ in range(net.rng.randint(2, 4)):
        for _ in range(net.rng.randint(1, 2)):
            net.conv(filters, net.rng.choice(kernels), padded=padded)
        net.pool()
        filters = net.width(filters, 2 * filters)


def _strided(net: Net) -> None:
    net.conv(net.width(8, 64), net.rng.choice((4, 5, 7)), stride=net.rng.choice((2, 2, 3)))
    for _ in range(net.rng.randint(2, 4)):
        net.conv(net.width(net.channels, 2 * net.channels), 3, stride=2 if min(net.extent) > 5 else 1)


def _dilated(net: Net) -> None:
    filters = net.width(16, 80)
    net.conv(filters, 3).pool()
    for level in range(net.rng.randint(2, 4)):
        net.conv(filters, 3, dilation=2**level)


def _depthwise(net: Net) -> None:
    net.conv(net.width(12, 40), 3, stride=2)
    for block in range(net.rng.randint(3, 6)):
        stride = 2 if block % 2 and min(net.extent) > 5 else 1
        net.conv(net.channels, net.rng.choice((3, 3, 5)), stride=stride, groups=net.channels)
        net.conv(net.width(net.channels, 2 * net.channels), 1)


def _residual(net: Net) -> None:
    net.conv(net.width(12, 64), 3)
    bottleneck = net.rng.random() < 0.4
    for block in range(net.rng.randint(2, 6)):
        stride = 2 if block % 2 and min(net.extent) > 5 else 1
        filters = net.width(net.channels, 2 * net.channels) if stride == 2 else net.channels
        main, skip = net.branch(), net.branch()
        if bottleneck:
            main.conv(filters // 2, 1).conv(filters // 2, 3, stride=stride).conv(filters, 1, activate=False)
        else:
            main.conv(filters, 3, stride=stride).conv(filters, 3, activate=False)
        if stride == 2:
            skip.conv(filters, 1, stride=2, activate=False)
        net.join("add", main, skip).add(net.activation)


def _inception(net: Net) -> None:
    net.conv(net.width(16, 64), net.rng.choice((3, 5, 7)), stride=2)
    for _ in range(net.rng.randint(1, 3)):
        net.join(
            "concat",
            net.branch().conv(net.width(12, 64), 1),
            net.branch().conv(net.width(12, 64), 1).conv(net.width(16, 96), 3),
            net.branch().conv(net.width(6, 24), 1).conv(net.width(8, 40), 5),
            net.branch().add("max_pool", window=3, stride=1, padding=1).conv(net.width(8, 40), 1),
        ).pool()


# The spatial rank of each family's input, and what builds its body.
FAMILIES: dict[str, tuple[int, Callable[[Net], None]]] = {
    "mlp": (0, _mlp),
    "plain1d": (1, _plain),
    "dilated1d": (1, _dilated),
    "plain2d": (2, _plain),
    "strided": (2, _strided),
    "dilated2d": (2, _dilated),
    "depthwise": (2, _depthwise),
    "residual": (2, _residual),
    "inception": (2, _inception),
    "plain3d": (3, _plain),
}


def _input(rng: random.Random, rank: int) -> list[int]:
    if rank == 0:
        return [rng.randint(10, 2000)]
    if rank == 1:
        return [rng.randint(100, 3000), rng.choice((1, 2, 3, 6, 9, 13, 40))]
    if rank == 2:
        return [rng.randint(20, 130), rng.randint(20, 130), rng.choice((1, 3, 3, 4))]
    return [rng.randint(5, 20), rng.randint(16, 60), rng.randint(16, 60), rng.choice((1, 2, 3))]


def draw(rng: random.Random, family: str) -> dict[str, Any]:
    """A network of the family, with any of the batch sizes that keep its step within the budget."""
    rank, build_body = FAMILIES[family]
    while True:
        shape = _input(rng, rank)
        activation = rng.choice(("relu", "relu", "relu", "relu", "tanh", "sigmoid"))
        net = Net(rng, shape[:-1], shape[-1], activation, normalised=rank > 0 and rng.random() < 0.25)
        build_body(net)
        net.classify()
        batches = [batch for batch in BATCHES if batch * net.ms_per_sample + net.weights / VALUES_PER_MS <= BUDGET_MS]
        if batches:
            return {"batch": rng.choice(batches), "input": shape, "layers": net.layers}


def write(folder: Path, count: int, seed: int) -> list[Path]:
    """Writes `count` descriptions, taking the families in turn, and returns their paths."""
    rng = random.Random(seed)
    families = rng.sample(list(FAMILIES), len(FAMILIES))
    folder.mkdir(parents=True, exist_ok=True)
    paths = []
    for index in range(count):
        family = families[index % len(families)]
        paths.append(folder / f"{index:02}_{family}.json")
        paths[-1].write_text(json.dumps(draw(rng, family), indent=1) + "\n")
    return paths
