"""Times training steps on one thread, on all, and in two processes that share the cores."""

import json
import os
import statistics
import subprocess
from pathlib import Path


def step_ms(command: list[str], processes: int, environment: dict[str, str]) -> float:
    """That of the slowest among so many processes, which start together."""
    running = [
        subprocess.Popen(command, stdout=subprocess.PIPE, env=os.environ | environment) for _ in range(processes)
    ]
    return max(float(json.loads(process.communicate()[0])["ms"]) for process in running)


def print_table(time_model: Path, paths: list[Path], rounds: int, seconds: float) -> None:
    width = max(len(name) for name in ["workload", *(path.stem for path in paths)])
    print("\nMilliseconds per training step")
    print(f"{'workload':{width}} {'1 thread':>10} {'all':>10} {'speed-up':>9} {'2 processes':>12} {'slow-down':>10}")
    for path in paths:
        command = [str(time_model), str(path), f"--seconds={seconds}"]
        turns = [
            (step_ms(command, 1, {"LAMINA_THREADS": "1"}), step_ms(command, 1, {}), step_ms(command, 2, {}))
            for _ in range(rounds)
        ]
        one, alone, shared = (statistics.median(times) for times in zip(*turns, strict=True))
        figures = f"{one:10.4g} {alone:10.4g} {one / alone:8.2f}x {shared:12.4g} {shared / alone:9.2f}x"
        print(f"{path.stem:{width}} {figures}", flush=True)
