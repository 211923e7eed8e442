"""Times the same models in Lamina and in its peers, taking turns, and prints the ratios."""

import argparse
import importlib.metadata
import json
import os
import signal
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import chart
import random_nets
import scaling

HERE = Path(__file__).resolve().parent
WORKLOADS = HERE.parent / "workloads"
# glibc hands big blocks back to the kernel after every step, which slows PyTorch down.
KEEP_FREED_MEMORY = {"MALLOC_TRIM_THRESHOLD_": "4000000000", "MALLOC_MMAP_THRESHOLD_": "4000000000"}
# After the first round, a peer's configuration is timed again only if it came this close to the best.
CONTENDER = 1.5
REFUSED = 2  # time_model's exit status for a description that Lamina cannot build

Json = dict[str, Any]
Ratios = dict[str, float]
Peer = Callable[..., Json]


class Refused(Exception):
    """Lamina cannot build the description."""


@dataclass(frozen=True)
class Row:
    batch: int
    threads: int
    lamina: float
    peer: float
    note: str


def machine_is_busy() -> bool:
    """Whether other programs use over half a core. That slows the peers far more than Lamina, and flatters it."""
    stat, pause = Path("/proc/stat"), 0.1
    if not stat.exists():
        return False

    def busy_seconds() -> float:
        return sum(map(int, stat.read_text().split()[1:4])) / os.sysconf("SC_CLK_TCK")

    before = busy_seconds()
    time.sleep(pause)
    return busy_seconds() - before > pause / 2


@contextmanager
def start_peer(environment: dict[str, str]) -> Iterator[Peer]:
    """A function that sends peer.py one request. Between requests the process is suspended: its idle threads spin."""
    command = [sys.executable, str(HERE / "peer.py")]
    pipe = subprocess.PIPE
    signal.signal(signal.SIGTERM, lambda *_: sys.exit("Terminated"))  # unwinds, so that no peer stays suspended
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True, env=os.environ | environment) as process:

        def ask(**request: object) -> Json:
            assert process.stdin and process.stdout
            process.send_signal(signal.SIGCONT)
            print(json.dumps(request), file=process.stdin, flush=True)
            line = process.stdout.readline()
            if not line:
                sys.exit(f"The peer failed on {request['path']}")
            process.send_signal(signal.SIGSTOP)
            return dict(json.loads(line))

        try:
            process.send_signal(signal.SIGSTOP)
            yield ask
        finally:
            process.kill()


@dataclass(frozen=True)
class Comparison:
    time_model: Path
    rounds: int
    seconds: float
    summary: Callable[[list[float]], float] = statistics.median  # of the rounds
    watchful: bool = True  # looks for other programs before each round

    def lamina(self, path: Path, mode: str, seconds: float) -> Json:
        """Lamina's side of one of peer.py's modes."""
        options = ["--mode=predict", "--batch=1"] if mode == "onnx" else [f"--mode={mode}"]
        command = [str(self.time_model), str(path), f"--seconds={seconds}", *options]
        result = subprocess.run(command, capture_output=True, text=True, check=False)
        if result.returncode == REFUSED:
            raise Refused(result.stderr.strip())
        if result.returncode != 0:
            sys.exit(f"{' '.join(command)} failed with status {result.returncode}: {result.stderr}")
        return dict(json.loads(result.stdout))

    def times(self, peer: Peer, mode: str, path: Path) -> Row:
        """Each side's summary of the rounds; for the peer, that of its best configuration."""
        ours: list[float] = []
        theirs: dict[str, list[float]] = {}
        busy = False
        for _ in range(self.rounds):
            busy = busy or (self.watchful and machine_is_busy())
            result = self.lamina(path, mode, self.seconds)
            ours.append(result["ms"])
            job = {"path": str(path), "mode": mode, "batch": result["batch"], "threads": result["threads"]}
            times = peer(**job, seconds=self.seconds, configurations=list(theirs))["ms"]
            limit = CONTENDER * min(times.values())
            theirs = {name: [*theirs.get(name, []), ms] for name, ms in times.items() if ms <= limit}
        best, name = min((self.summary(values), name) for name, values in theirs.items())
        note = f"{name} (unreliable: other programs were running)" if busy else name
        return Row(result["batch"], result["threads"], self.summary(ours), best, note)

    def relative(self, mode: str, path: Path, other: Path) -> tuple[float, float]:
        """Lamina's summaries for two descriptions."""
        rounds = [[self.lamina(each, mode, self.seconds)["ms"] for each in (path, other)] for _ in range(self.rounds)]
        ours, theirs = (self.summary(list(times)) for times in zip(*rounds, strict=True))
        return ours, theirs

    def memory(self, peer: Peer, path: Path) -> Row:
        """Peak growth over a few steps. Each layout gets a new process with the allocator's default settings."""
        result = self.lamina(path, "step", 0)
        job = {"path": str(path), "mode": "step", "batch": result["batch"], "threads": result["threads"], "seconds": 0}
        growth = {}
        for name in peer(**job)["ms"]:
            with start_peer({}) as fresh:
                growth[name] = fresh(**job, configurations=[name])["memory_mb"]
        least, name = min((megabytes, name) for name, megabytes in growth.items())
        return Row(result["batch"], result["threads"], result["memory_mb"], least, name)


def print_table(title: str, package: str, paths: list[Path], measure: Callable[[Path], Row]) -> Ratios:
    """Prints each row as soon as it is measured."""
    peer = {"torch": "PyTorch", "onnxruntime": "ONNX Runtime"}[package]
    width = max(len(name) for name in ["workload", *(path.stem for path in paths)])
    print(f"\n{title}, against {peer} {importlib.metadata.version(package)}")
    print(f"{'workload':{width}} {'batch':>6} {'threads':>8} {'Lamina':>10} {peer:>13} {'ratio':>7}  its best")
    ratios = {}
    for path in paths:
        try:
            row = measure(path)
        except Refused as reason:
            print(f"{path.stem:{width}}  not run: {str(reason).split(';')[0]}", flush=True)
            continue
        ratios[path] = row.peer / row.lamina
        figures = f"{row.batch:6} {row.threads:8} {row.lamina:10.4g} {row.peer:13.4g} {ratios[path]:6.2f}x"
        print(f"{path.stem:{width}} {figures}  {row.note}", flush=True)
    if ratios:
        summary = f"Geometric mean of {len(ratios)}: {statistics.geometric_mean(ratios.values()):.2f}x"
        large = [ratio for path, ratio in ratios.items() if path.stem != "tiny"]
        if 0 < len(large) < len(ratios):
            summary += f" ({statistics.geometric_mean(large):.2f}x without tiny)"
        print(f"{summary}; lowest: {min(ratios.values()):.2f}x. Above 1, Lamina is ahead.")
    return {path.stem: ratio for path, ratio in ratios.items()}


def workload(name: str) -> Path:
    for path in (WORKLOADS / f"{name}.json", Path(name)):
        if path.is_file():
            return path
    known = ", ".join(sorted(path.stem for path in WORKLOADS.glob("*.json")))
    raise argparse.ArgumentTypeError(f"{name!r} is neither a file nor one of {known}")


def count(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError(f"expected 1 or more, found {text}")
    return int(text)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="bench/run --peers", description=__doc__)
    parser.add_argument("workloads", nargs="*", type=workload, help="names or .json files (default: all workloads)")
    parser.add_argument("--build", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--predict", action="store_true", help="compare prediction")
    parser.add_argument("--memory", action="store_true", help="compare memory")
    parser.add_argument("--threads", action="store_true", help="compare Lamina with itself on one thread")
    parser.add_argument("--chart", type=Path, metavar="FILE.svg", help="draw the training steps' ratios")
    parser.add_argument("--random", type=count, metavar="N", help="draw N networks")
    parser.add_argument("--seed", type=int, help="for --random (default: a new one)")
    parser.add_argument("--rounds", type=count, default=3, help="turns for each side (default: 3)")
    parser.add_argument("--seconds", type=float, default=0.5, help="the length of a turn (default: 0.5)")
    return parser.parse_intermixed_args()


def main() -> None:
    arguments = parse_arguments()
    paths: list[Path] = arguments.workloads
    if arguments.random:
        seed = int.from_bytes(os.urandom(2), "big") if arguments.seed is None else arguments.seed
        folder = arguments.build / "random" / str(seed)
        print(f"Random networks of --seed {seed}, kept in {folder}")
        paths = paths + random_nets.write(folder, arguments.random, seed)
    paths = paths or sorted(WORKLOADS.glob("*.json"))

    compare = Comparison(arguments.build / "bin" / "time_model", arguments.rounds, arguments.seconds)
    if arguments.threads:
        scaling.print_table(compare.time_model, paths, arguments.rounds, arguments.seconds)
        return
    with start_peer(KEEP_FREED_MEMORY) as peer:

        def times(title: str, package: str, mode: str) -> Ratios:
            return print_table(title, package, paths, lambda path: compare.times(peer, mode, path))

        measured = []
        if arguments.predict:
            measured.append(times("Milliseconds to predict one sample", "onnxruntime", "onnx"))
            measured.append(times("Milliseconds to predict a batch", "torch", "predict"))
        if arguments.memory:
            title = "Peak growth of memory in training, in MB"
            measured.append(print_table(title, "torch", paths, lambda path: compare.memory(peer, path)))
        if not measured:
            measured.append(times("Milliseconds per training step", "torch", "step"))
            if arguments.chart and measured[0]:
                chart.write(arguments.chart, "A training step: how many times as fast as PyTorch", measured[0])
    if not all(measured):
        sys.exit("Lamina could build none of the descriptions.")


if __name__ == "__main__":
    main()
