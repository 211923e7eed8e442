"""Runs a family's rows through PyTorch and stores the results. tests/support/layer_table.hpp explains the table.

A family's script gives each of its types a builder, with @layer, and then calls write_family. Modules see batches in
PyTorch's order, channels first. Needs torch and safetensors.
"""

import json
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import save_file
from torch import Tensor, nn

Options = dict[str, Any]
Builder = Callable[[Options, Tensor], nn.Module]

FOLDER = Path(__file__).parent
_builders: dict[str, Builder] = {}


def layer(kind: str) -> Callable[[Builder], Builder]:
    """Registers a function from a layer's description and an input batch to its module."""
    return lambda builder: _builders.setdefault(kind, builder)


class Function(nn.Module):
    """A module without parameters."""

    def __init__(self, function: Callable[[Tensor], Tensor]) -> None:
        super().__init__()
        self.function = function

    def forward(self, x: Tensor) -> Tensor:
        return self.function(x)


def ranked(name: str, x: Tensor) -> Any:
    """The class of torch.nn for the spatial rank of x: Conv2d for "Conv" and a batch of images."""
    return getattr(nn, f"{name}{max(x.dim() - 2, 1)}d")


def chosen(options: Options, *keys: str) -> Options:
    return {key: options[key] for key in keys if key in options}


def per_axis(value: Any, x: Tensor) -> list[Any]:
    return value if isinstance(value, list) else [value] * (x.dim() - 2)


def on_last_axis(module: nn.Module) -> nn.Module:
    """Gives a module its batch channels last, and leaves the names of its tensors alone."""
    module.axis_hooks = [  # benchmarks remove them
        module.register_forward_pre_hook(lambda _, inputs: inputs[0].movedim(1, -1)),
        module.register_forward_hook(lambda _, __, output: output.movedim(-1, 1)),
    ]
    return module


def padded(module: nn.Module, options: Options, x: Tensor, kernel: Any, value: float = 0) -> nn.Module:
    """Pads a module's input by any of Lamina's rules, of which PyTorch's modules know only some."""
    settings = (options.get("padding", 0), kernel, options.get("stride", 1), options.get("dilation", 1))
    sides: list[int] = []
    for size, rule, taps, stride, dilation in zip(x.shape[2:], *(per_axis(s, x) for s in settings), strict=True):
        reach = (taps - 1) * dilation
        total = max(0, reach - (size - 1) % stride)
        named = {"same": [total // 2, total - total // 2], "causal": [reach, 0], "valid": [0, 0]}
        sides[:0] = named[rule] if isinstance(rule, str) else rule if isinstance(rule, list) else [rule, rule]
    if hasattr(module, "padding_mode") and sides[::2] == sides[1::2]:
        module.padding = tuple(sides[::-2])  # spares a copy, which would count against PyTorch in benchmarks
    else:
        module.register_forward_pre_hook(lambda _, inputs: nn.functional.pad(inputs[0], sides, value=value))
    return module


def sequence(layers: list[Options], x: Tensor) -> nn.Sequential:
    modules = nn.Sequential()
    for options in layers:
        modules.append(_builders[options["type"]](options, x).double().eval())
        with torch.no_grad():
            x = modules[-1](x)
    return modules


def _inputs(row: Options) -> Tensor:
    x = torch.randn(row.get("batch", 3), *row["input"])
    kinds = {"normal": x, "ties": x.round().clamp(-1, 1), "negative": -1 - x.abs(), "large": 100 * x}
    return kinds[row.get("values", "normal")]


def _case(row: Options) -> dict[str, Tensor]:
    """What is given is stored in 32 bits, and what follows from it is computed and stored in 64."""
    stored = {"input": _inputs(row)}
    x = stored["input"].double().requires_grad_()
    net = sequence(row["layers"], x.movedim(-1, 1))
    parameters = dict(net.named_parameters())
    state = {name: tensor for name, tensor in net.state_dict().items() if tensor.is_floating_point()}
    for name, tensor in state.items():
        shift = torch.rand(tensor.shape)
        stored[f"state/{name}"] = tensor.float() + (0.2 * shift - 0.1 if name in parameters else 0.5 * shift)
        tensor.copy_(stored[f"state/{name}"])

    expected = {"prediction": net.eval()(x.movedim(-1, 1)).movedim(1, -1)}
    output = expected["prediction"]
    if not row.get("random", False):
        output = expected["output"] = net.train()(x.movedim(-1, 1)).movedim(1, -1)
    stored["output_delta"] = torch.randn(output.shape)
    names = ["input_delta", *(f"gradient/{name}" for name in parameters)]
    gradients = torch.autograd.grad(output, [x, *parameters.values()], stored["output_delta"].double())
    expected |= dict(zip(names, gradients, strict=True))
    expected |= {f"buffer/{name}": tensor for name, tensor in state.items() if name not in parameters}
    if "output" in expected and torch.equal(output, expected["prediction"]):
        del expected["output"]
    return stored | {f"expected/{name}": tensor for name, tensor in expected.items()}


def write_family(family: str) -> None:
    tensors = {}
    for name, row in json.loads((FOLDER / f"{family}.json").read_text()).items():
        if row.get("torch", True):
            torch.manual_seed(zlib.crc32(name.encode()))
            tensors |= {f"{name}/{key}": value.detach().contiguous().clone() for key, value in _case(row).items()}
    save_file(tensors, FOLDER / f"{family}.safetensors")
