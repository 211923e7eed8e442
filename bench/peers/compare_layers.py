"""Times each row of bench/layers in Lamina and in PyTorch, taking turns, and prints the ratios, worst first.

A row with a "relative" has no counterpart in PyTorch, and is timed against that layer of Lamina's instead.
"""

import argparse
import importlib.metadata
import json
import re
import statistics
import sys
from dataclasses import dataclass
from pathlib import Path

from compare import HERE, KEEP_FREED_MEMORY, Comparison, Json, Peer, Refused, count, machine_is_busy, start_peer

ROWS = HERE.parent / "layers"
MODES = {"train": "layer_train", "predict": "layer_predict"}
MOST_TIMES_RELATIVE = 3


@dataclass(frozen=True)
class Result:
    row: str
    task: str
    ours: float
    theirs: float
    other: str


def read_rows(pattern: re.Pattern[str]) -> dict[str, Json]:
    rows = (row for path in sorted(ROWS.glob("*.json")) for row in json.loads(path.read_text()).items())
    return {name: row for name, row in rows if pattern.search(name)}


def measure(compare: Comparison, peer: Peer, folder: Path, name: str, row: Json) -> list[Result]:
    def written(suffix: str, description: Json) -> Path:
        path = folder / f"{name.replace('/', '_')}{suffix}.json"
        path.write_text(json.dumps(description))
        return path

    path = written("", row)
    if "relative" in row:
        other = written("_relative", row | {"layers": [row["relative"]]})
        kind = row["relative"]["type"]
        return [Result(name, task, *compare.relative(mode, path, other), kind) for task, mode in MODES.items()]
    times = {task: compare.times(peer, mode, path) for task, mode in MODES.items()}
    return [Result(name, task, found.lamina, found.peer, found.note) for task, found in times.items()]


def print_table(title: str, other: str, results: list[Result], limit: float) -> None:
    """`limit` is the most that Lamina's time may be, as a multiple of the other's."""
    if not results:
        return
    width = max(len(result.row) for result in results)
    print(f"\n{title}\n{'row':{width}} {'task':8} {'Lamina':>10} {other:>10} {'ratio':>7}")
    for result in sorted(results, key=lambda result: result.theirs / result.ours):
        figures = f"{1e3 * result.ours:10.1f} {1e3 * result.theirs:10.1f} {result.theirs / result.ours:6.2f}x"
        verdict = "  (misses)" if result.ours > limit * result.theirs else ""
        print(f"{result.row:{width}} {result.task:8} {figures}  {result.other}{verdict}")
    for task in MODES:
        ratios = [result.theirs / result.ours for result in results if result.task == task]
        summary = f"geometric mean of {len(ratios)}: {statistics.geometric_mean(ratios):.2f}x"
        print(f"{task}: {summary}; {sum(ratio * limit < 1 for ratio in ratios)} below {1 / limit:.2f}x")


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="bench/run --layers", description=__doc__)
    parser.add_argument("filter", nargs="?", default="", help="a regular expression for the rows' names (default: all)")
    parser.add_argument("--build", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--rounds", type=count, default=3, help="turns for each side (default: 3)")
    parser.add_argument("--seconds", type=float, default=0.02, help="the length of a turn (default: 0.02)")
    return parser.parse_args()


def main() -> None:
    arguments = parse_arguments()
    try:
        rows = read_rows(re.compile(arguments.filter))
    except re.error as error:
        sys.exit(f"{arguments.filter!r} is no regular expression: {error}")
    if not rows:
        sys.exit(f"No row in {ROWS} matches {arguments.filter!r}.")
    folder = arguments.build / "layers"
    folder.mkdir(exist_ok=True)

    time_model = arguments.build / "bin" / "time_model"
    compare = Comparison(time_model, arguments.rounds, arguments.seconds, summary=min, watchful=False)
    busy = machine_is_busy()
    results: list[Result] = []
    with start_peer(KEEP_FREED_MEMORY) as peer:
        for done, (name, row) in enumerate(rows.items()):
            if sys.stderr.isatty():
                print(f"\r\033[K{done}/{len(rows)} {name}", end="", file=sys.stderr)
            try:
                results += measure(compare, peer, folder, name, row)
            except Refused as reason:
                sys.exit(f"Lamina cannot run {name}: {reason}")

    title = f"Microseconds, against PyTorch {importlib.metadata.version('torch')} in its best layout"
    print_table(title, "PyTorch", [result for result in results if "relative" not in rows[result.row]], 1)
    title = "Microseconds, against the nearest plain relative"
    print_table(title, "relative", [r for r in results if "relative" in rows[r.row]], MOST_TIMES_RELATIVE)
    print("\nAbove 1, Lamina's layer is ahead.")
    if busy or machine_is_busy():
        print("Unreliable: other programs were running.")


if __name__ == "__main__":
    main()
