"""Measures the time and memory that the compiler takes for small programs that use Lamina."""

import argparse
import json
import os
import shlex
import sys
import tempfile
import time
from pathlib import Path

HERE = Path(__file__).resolve().parent


def compiler(compile_commands: Path) -> list[str]:
    """The compiler and flags with which CMake builds time_model."""
    entry = next(entry for entry in json.loads(compile_commands.read_text()) if "time_model" in entry["file"])
    words = shlex.split(entry["command"])
    return words[: words.index("-o")]


def deep_program(layers: int) -> str:
    """A program that spells out so many layers in one model, and trains it."""
    listed = ", ".join("ReLU()" if position % 2 else f"Dense({10 + position})" for position in range(layers))
    return f"""#include "lamina/lamina.hpp"
int main() {{
  using namespace lamina;
  Model model({{8}}, {listed});
  Trainer trainer(model, CrossEntropy(), SGD({{.rate = 0.05}}));
  trainer.step(Tensor<float>({{4, 8}}), Tensor<int>({{4}}));
}}
"""


def measure(command: list[str], program: str) -> tuple[float, float]:
    """Seconds and peak megabytes to compile and link the program."""
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder) / "program.cpp"
        source.write_text(program)
        start = time.perf_counter()
        process = os.posix_spawnp(command[0], [*command, str(source), "-o", f"{folder}/program"], os.environ)
        _, status, usage = os.wait4(process, 0)
        if status != 0:
            sys.exit("The program did not compile.")
        return time.perf_counter() - start, usage.ru_maxrss / 1024


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench/run --build-time", description=__doc__)
    parser.add_argument("compile_commands", type=Path, help=argparse.SUPPRESS)
    command = compiler(parser.parse_args().compile_commands)
    programs = {"LeNet": (HERE / "lenet.cpp").read_text(), "5 layers": deep_program(5), "100 layers": deep_program(100)}
    print("Compiling and linking with", *(word for word in command if word == command[0] or word.startswith("-O")))
    print(f"{'program':10} {'seconds':>8} {'peak MB':>8}")
    for name, program in programs.items():
        seconds, megabytes = measure(command, program)
        print(f"{name:10} {seconds:8.1f} {megabytes:8.0f}", flush=True)


if __name__ == "__main__":
    main()
