"""Stores PyTorch's results for losses and optimizers, which tests/support/training.hpp reads.

A family's script passes its cases, by name, to write_family. Needs torch and safetensors.
"""

from collections.abc import Callable, Iterator
from pathlib import Path

import torch
from safetensors.torch import save_file
from torch import Tensor, nn

Case = dict[str, Tensor]

torch.manual_seed(0)


def squared_error(outputs: Tensor, targets: Tensor) -> Tensor:
    return nn.functional.mse_loss(outputs, targets, reduction="sum") / 2 / len(outputs)


def loss_case(loss: Callable[..., Tensor], outputs: Tensor, targets: Tensor | None = None) -> Case:
    """Outputs are channels last. Integer targets are class indices; without targets the loss takes one argument."""
    case = {"outputs": outputs}
    x = outputs.double().requires_grad_()
    if targets is None:
        value = loss(x)
    else:
        case["values" if targets.is_floating_point() else "labels"] = targets
        value = loss(x, targets.double() if targets.is_floating_point() else targets)
    return case | {"loss": value.reshape(1), "delta": torch.autograd.grad(value, x)[0]}


def optimizer_case(
    make: Callable[[Iterator[nn.Parameter]], torch.optim.Optimizer],
    before_update: Callable[[nn.Module], object] = lambda _: None,
    steps: int = 6,
) -> Case:
    """The weights of a small net after each step. `before_update` may clip the gradients, or add to them."""
    net = nn.Sequential(nn.Linear(4, 5), nn.Tanh(), nn.Linear(5, 3))
    case = {"inputs": torch.randn(steps, 2, 4), "targets": torch.randn(steps, 2, 3)}
    case |= {f"start/{name}": tensor.clone() for name, tensor in net.state_dict().items()}
    optimizer = make(net.double().parameters())
    states = []
    for inputs, targets in zip(case["inputs"].double(), case["targets"].double(), strict=True):
        optimizer.zero_grad()
        squared_error(net(inputs), targets).backward()
        before_update(net)
        optimizer.step()
        states.append({name: tensor.clone() for name, tensor in net.state_dict().items()})
    return case | {f"steps/{name}": torch.stack([state[name] for state in states]) for name in states[0]}


def write_family(family: str, cases: dict[str, Case]) -> None:
    tensors = {f"{name}/{key}": value for name, case in cases.items() for key, value in case.items()}
    path = Path(__file__).parent / f"{family}.safetensors"
    save_file({name: value.detach().contiguous().clone() for name, value in tensors.items()}, path)
