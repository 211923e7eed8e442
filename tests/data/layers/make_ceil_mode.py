"""Writes ceil_mode.safetensors: every small one-dimensional pooling in ceil mode, of one all-negative signal."""

import itertools

import torch
from safetensors.torch import save_file
from table import FOLDER
from torch.nn.functional import avg_pool1d, max_pool1d

if __name__ == "__main__":
    torch.manual_seed(0)
    signal = -1 - torch.rand(8)
    rows = []
    for size, window, stride, padding in itertools.product(range(1, 9), range(1, 6), range(1, 6), range(3)):
        if 2 * padding > window or size + 2 * padding + stride <= window:
            continue
        arguments = (signal[None, :size], window, stride, padding)
        results = [max_pool1d(*arguments, ceil_mode=True)]
        results += [avg_pool1d(*arguments, ceil_mode=True, count_include_pad=counted) for counted in (True, False)]
        rows.append((torch.tensor([size, window, stride, padding, results[0].shape[1]]), torch.cat(results).flatten()))
    settings, outputs = zip(*rows, strict=True)
    tensors = {"signal": signal, "settings": torch.stack(settings).float(), "outputs": torch.cat(outputs)}
    save_file({f"sweep/{name}": tensor for name, tensor in tensors.items()}, FOLDER / "ceil_mode.safetensors")
