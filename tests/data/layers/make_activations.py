"""Writes activations.safetensors: the leaky and smooth rectifiers, Maxout and Probout."""

from table import Function, Options, chosen, layer, write_family
from torch import Tensor, nn

layer("leaky_relu")(lambda options, _: nn.LeakyReLU(options.get("slope", 0.01)))
layer("elu")(lambda options, _: nn.ELU(**chosen(options, "alpha")))
layer("gelu")(lambda options, _: nn.GELU(**chosen(options, "approximate")))
layer("silu")(lambda _, __: nn.SiLU())
layer("rrelu")(lambda options, _: nn.RReLU(**chosen(options, "lower", "upper")))
layer("prelu")(lambda options, x: nn.PReLU(1 if options.get("shared") else x.shape[1], options.get("slope", 0.25)))


def pieces(options: Options, x: Tensor) -> Tensor:
    return x.unflatten(1, (-1, options.get("pieces", 2)))


def mean_piece(options: Options, x: Tensor) -> Tensor:
    z = pieces(options, x)
    return (z * (options.get("lambda", 1) * z).softmax(2)).sum(2)


layer("maxout")(lambda options, _: Function(lambda x: pieces(options, x).max(2).values))
layer("probout")(lambda options, _: Function(lambda x: mean_piece(options, x)))

if __name__ == "__main__":
    write_family("activations")
