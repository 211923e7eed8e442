"""Writes basic.safetensors: dense layers, the first activations, flattening and dropout."""

from table import Options, chosen, layer, on_last_axis, write_family
from torch import Tensor, nn


@layer("dense")
def dense(options: Options, x: Tensor) -> nn.Module:
    return on_last_axis(nn.Linear(x.shape[1], options["units"], **chosen(options, "bias")))


layer("relu")(lambda _, __: nn.ReLU())
layer("sigmoid")(lambda _, __: nn.Sigmoid())
layer("tanh")(lambda _, __: nn.Tanh())
layer("softmax")(lambda _, __: nn.Softmax(dim=1))
layer("flatten")(lambda _, __: nn.Flatten())
layer("dropout")(lambda options, _: nn.Dropout(options["rate"]))

if __name__ == "__main__":
    write_family("basic")
