"""Times model descriptions in PyTorch or ONNX Runtime, for compare.py.

Each line on stdin is a JSON request with the fields of `Job`, and `seconds`; `configurations` may name those to time.
The answer is a line with the median milliseconds under each configuration, and this process's peak growth of memory.
"""

import functools
import io
import json
import statistics
import sys
import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from torch import nn
from torch_model import Description, build, random_input

Call = Callable[[], object]
# The ways in which a peer can do a job. Each is set up only when it is first timed.
Configurations = dict[str, Callable[[], Call]]


@dataclass(frozen=True)
class Job:
    path: str
    mode: str  # "step", "predict", "onnx", "layer_train" or "layer_predict"
    batch: int
    threads: int


def _in_layout(description: Description, batch: int, layout: torch.memory_format) -> tuple[nn.Module, torch.Tensor]:
    x = random_input(description, batch)
    return build(description).to(memory_format=layout), x.contiguous(memory_format=layout)


def _step(description: Description, batch: int, layout: torch.memory_format) -> Call:
    model, x = _in_layout(description, batch, layout)
    with torch.no_grad():
        _, classes, *extent = model.eval()(x[:1]).shape
    labels = torch.randint(classes, (batch, *extent))
    optimizer = torch.optim.SGD(model.train().parameters(), lr=1e-6, momentum=0.9, fused=True)

    def step() -> None:
        optimizer.zero_grad()
        nn.functional.cross_entropy(model(x), labels).backward()
        optimizer.step()

    return step


def _predict(description: Description, batch: int, layout: torch.memory_format, frozen: bool) -> Call:
    model, x = _in_layout(description, batch, layout)
    model.eval()
    if frozen:
        model = torch.jit.optimize_for_inference(torch.jit.trace(model, x))
    return lambda: model(x)


def _onnx(description: Description, batch: int, threads: int) -> Call:
    import onnxruntime  # only --predict installs it

    x = random_input(description, batch)
    graph = io.BytesIO()
    torch.onnx.export(build(description).eval(), (x,), graph, input_names=["x"], output_names=["y"], dynamo=False)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    session = onnxruntime.InferenceSession(graph.getvalue(), options, providers=["CPUExecutionProvider"])
    # Bound buffers keep conversions to and from NumPy out of the timing.
    buffers = {"x": x.numpy(), "y": session.run(None, {"x": x.numpy()})[0]}
    values = {name: onnxruntime.OrtValue.ortvalue_from_numpy(buffer) for name, buffer in buffers.items()}
    binding = session.io_binding()
    binding.bind_ortvalue_input("x", values["x"])
    binding.bind_ortvalue_output("y", values["y"])

    def run() -> object:
        session.run_with_iobinding(binding)
        return values  # the binding does not keep them alive

    return run


@functools.lru_cache(maxsize=1)
def configurations(job: Job) -> Configurations:
    description = json.loads(Path(job.path).read_text(encoding="utf-8-sig"))

    def lazy(set_up: Callable[..., Call], *arguments: object) -> Callable[[], Call]:
        return functools.cache(lambda: set_up(description, job.batch, *arguments))

    if job.mode == "onnx":
        return {f"threads={threads}": lazy(_onnx, threads) for threads in (1, job.threads)}
    if job.mode.startswith("layer"):
        from torch_layer import layer_call  # only --layers installs what it needs

        names = ["channels first", "channels last"][: len(description["input"])]
        return {name: lazy(layer_call, name == "channels last", job.mode == "layer_train") for name in names}
    layouts = {"channels first": torch.contiguous_format}
    if (rank := len(description["input"]) - 1) >= 2:
        layouts["channels last"] = torch.channels_last if rank == 2 else torch.channels_last_3d
    if job.mode == "step":
        return {name: lazy(_step, layout) for name, layout in layouts.items()}
    return {
        f"{name}, {'frozen' if frozen else 'eager'}": lazy(_predict, layout, frozen)
        for name, layout in layouts.items()
        for frozen in (False, True)
    }


def median_ms(call: Call, seconds: float) -> float:
    """The median of at least three calls that fill the seconds, after two calls to warm up."""
    call()
    call()
    times: list[float] = []
    total = 0.0
    while len(times) < 3 or total < seconds:
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
        total += times[-1]
    return 1e3 * statistics.median(times)


def megabytes(field: str) -> float:
    """A memory figure of this process, or 0 where there is no /proc."""
    status = Path("/proc/self/status")
    words = status.read_text().split() if status.exists() else []
    return int(words[words.index(f"{field}:") + 1]) / 1024 if words else 0.0


def answer(request: dict[str, Any]) -> dict[str, float]:
    job = Job(request["path"], request["mode"], request["batch"], request["threads"])
    torch.set_num_threads(1 if job.mode == "onnx" else job.threads)  # or its threads would spin beside ONNX Runtime's
    available = configurations(job)
    with torch.set_grad_enabled(job.mode in ("step", "layer_train")):
        names = request.get("configurations") or available
        return {name: median_ms(available[name](), request["seconds"]) for name in names}


def main() -> None:
    warnings.simplefilter("ignore")  # about the future of tracing and of the exporter
    torch.manual_seed(0)
    torch.set_flush_denormal(True)  # as Lamina does
    torch.optim.SGD([nn.Parameter(torch.zeros(1))])  # the first optimizer imports modules, which is start-up too
    start_up = megabytes("VmRSS")
    for line in sys.stdin:
        times = answer(json.loads(line))
        print(json.dumps({"ms": times, "memory_mb": megabytes("VmHWM") - start_up}), flush=True)


if __name__ == "__main__":
    main()
