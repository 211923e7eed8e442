"""Writes the PyTorch fixtures in this folder: three small nets with random weights, and a batch through each.

Needs torch and safetensors. The descriptions of the same nets are in tests/io/weights_test.cpp.
"""

from pathlib import Path

import torch
from safetensors.torch import save_file
from torch import nn

HERE = Path(__file__).parent


class Add(nn.ModuleList):
    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return sum(branch(x) for branch in self)


def net(rank: int) -> nn.Module:
    conv = getattr(nn, f"Conv{rank}d")
    return nn.Sequential(
        conv(3, 6, (2, 3, 4)[:rank]),
        nn.ReLU(),
        Add([nn.Sequential(conv(6, 6, 3, padding=1, groups=3, bias=False), nn.Tanh()), nn.Sequential()]),
        getattr(nn, f"MaxPool{rank}d")(2),
        nn.Flatten(),
        nn.Linear(6 * (4, 12, 24)[rank - 1], 5),
    )


def main() -> None:
    torch.manual_seed(0)
    batches = {}
    for rank in (1, 2, 3):
        model = net(rank)
        save_file(model.state_dict(), HERE / f"torch_{rank}d.safetensors")
        inputs = torch.randn(2, *(9, 8, 7)[:rank], 3).half()  # channels last, and half the bytes
        batches[f"input_{rank}d"] = inputs
        batches[f"output_{rank}d"] = model(inputs.float().movedim(-1, 1)).detach()
    save_file(batches, HERE / "torch_batches.safetensors")


if __name__ == "__main__":
    main()
