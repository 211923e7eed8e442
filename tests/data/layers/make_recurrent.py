"""Writes recurrent.safetensors: LSTM, GRU, and layers applied to each frame."""

import make_nesting  # noqa: F401
import torch
from table import Options, chosen, layer, sequence, write_family
from torch import Tensor, nn


def recurrent(options: Options, x: Tensor) -> nn.Module:
    kind = nn.LSTM if options["type"] == "lstm" else nn.GRU
    settings = chosen(options, "num_layers", "bidirectional", "dropout", "bias")
    module = kind(x.shape[1], options["units"], batch_first=True, **settings)

    def result(outputs: Tensor, state: Tensor | tuple[Tensor, Tensor]) -> Tensor:
        if not options.get("last", False):
            return outputs.movedim(-1, 1)
        h_n = state[0] if isinstance(state, tuple) else state
        return torch.cat(list(h_n[-2 if module.bidirectional else -1 :]), dim=1)

    module.register_forward_pre_hook(lambda _, inputs: inputs[0].movedim(1, -1))
    module.register_forward_hook(lambda _, __, output: result(*output))
    return module


def frames(x: Tensor) -> Tensor:
    return x.movedim(2, 1).flatten(0, 1)


class EachFrame(nn.Sequential):
    def forward(self, x: Tensor) -> Tensor:
        y: Tensor = super().forward(frames(x))
        return y.unflatten(0, (len(x), -1)).movedim(1, 2)


layer("lstm")(recurrent)
layer("gru")(recurrent)
layer("each_frame")(lambda options, x: EachFrame(*sequence(options["layers"], frames(x))))

if __name__ == "__main__":
    write_family("recurrent")
