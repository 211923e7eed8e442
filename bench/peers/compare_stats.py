"""Times the methods of stats/ in Lamina and in scikit-learn, in CPU time on one thread, and prints the ratios."""

# Only the benchmark installs scikit-learn, so the linter has no types for it.
# mypy: disable-error-code="import-not-found"

import argparse
import json
import re
import subprocess
import sys
import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import sklearn
from safetensors.numpy import save_file
from sklearn.cluster import KMeans
from sklearn.datasets import load_digits, load_iris
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC, LinearSVC
from sklearn.tree import DecisionTreeClassifier
from threadpoolctl import threadpool_limits

Data = dict[str, Any]
Figures = dict[str, float]
TASKS = ("fit", "batch", "one")


def split(values: Any, labels: Any) -> Data:
    """A fifth of the samples become the queries."""
    order = np.random.default_rng(0).permutation(len(labels))
    test, train = order[: len(order) // 5], order[len(order) // 5 :]
    values, labels = values.astype(np.float32), labels.astype(np.int32)
    return {"data": values[train], "labels": labels[train], "queries": values[test], "answers": labels[test]}


def synthetic(samples: int, features: int, classes: int, spread: float) -> Data:
    """Two overlapping clusters per class in up to 20 hidden dimensions, mixed into the features, plus noise."""
    random = np.random.default_rng(1)
    count, hidden = samples * 5 // 4, min(features, 20)
    clusters = np.arange(count) % (2 * classes)
    points = spread * random.normal(size=(2 * classes, hidden))[clusters] + random.normal(size=(count, hidden))
    values = points @ random.normal(size=(hidden, features)) + random.normal(size=(count, features))
    return split((values - values.mean(axis=0)) / values.std(axis=0), clusters % classes)


def digits() -> Data:
    pixels, labels = load_digits(return_X_y=True)
    return split(pixels / 16, labels)


SETS: dict[str, Callable[[], Data]] = {
    "iris": lambda: split(*load_iris(return_X_y=True)),
    "digits": digits,
    "wide": lambda: synthetic(200, 10_000, 20, 1.5),
    "long": lambda: synthetic(20_000, 6, 3, 4),
    "mid": lambda: synthetic(5_000, 100, 5, 1.5),
    "tall": lambda: synthetic(200_000, 6, 3, 4),
    "large": lambda: synthetic(20_000, 500, 10, 1.5),
}
SMALL = ("iris", "digits", "wide")


@dataclass(frozen=True)
class Method:
    """`peers` gives scikit-learn's ways to do the same for a shape of data. The fastest at each task counts."""

    peers: Callable[[int, int], list[Any]]
    sets: tuple[str, ...] = (*SMALL, "tall", "large")


def lda_peers(samples: int, features: int) -> list[Any]:
    return [LinearDiscriminantAnalysis(solver=name) for name in (("svd", "lsqr") if samples > features else ("svd",))]


METHODS = {
    "pca": Method(lambda _, features: [PCA(min(50, features // 2))]),
    "kmeans": Method(lambda *_: [KMeans(32, max_iter=30, random_state=0)]),
    "lda": Method(lda_peers),
    "bayes": Method(lambda *_: [GaussianNB()]),
    "knn": Method(lambda *_: [KNeighborsClassifier()]),
    "knn_copy": Method(lambda *_: [KNeighborsClassifier()], ("wide", "large")),
    "tree_gini": Method(lambda *_: [DecisionTreeClassifier(random_state=0)], (*SMALL, "tall", "mid")),
    "tree_entropy": Method(lambda *_: [DecisionTreeClassifier(criterion="entropy", random_state=0)], ("digits", "mid")),
    "svm_rbf": Method(lambda *_: [SVC()], (*SMALL, "long", "mid", "large")),
    "svm_linear": Method(lambda *_: [SVC(kernel="linear")], (*SMALL, "long", "mid")),
    "svm_linear_all": Method(lambda *_: [LinearSVC(loss="hinge", tol=0.1, random_state=0)], (*SMALL, "tall", "mid")),
}


def best_time(seconds: float, call: Callable[[], object]) -> float:
    """The least CPU time of as many calls as fit in `seconds`, and of at least one."""
    times: list[float] = []
    while not times or sum(times) < seconds:
        start = time.process_time()
        call()
        times.append(time.process_time() - start)
    return min(times)


def time_peer(model: Any, data: Data, seconds: float) -> Figures:
    use = model.transform if isinstance(model, PCA) else model.predict
    answers: list[Any] = []
    figures = {
        "fit": best_time(seconds, lambda: model.fit(data["data"], data["labels"])),
        "batch": best_time(seconds, lambda: answers.append(use(data["queries"]))),
        "one": best_time(seconds / 4, lambda: use(data["queries"][:1])),
    }
    if isinstance(model, PCA):
        return figures | {"quality": model.explained_variance_ratio_.sum()}
    if isinstance(model, KMeans):
        return figures | {"quality": model.inertia_ / data["data"].size}
    return figures | {"quality": np.mean(answers[0] == data["answers"])}


def compare(program: Path, method: str, path: Path, data: Data, seconds: float) -> tuple[Figures, Figures]:
    ours = json.loads(subprocess.check_output([program, method, path, str(seconds)]))
    peers = [time_peer(model, data, seconds) for model in METHODS[method].peers(*data["data"].shape)]
    return ours, peers[0] | {task: min(peer[task] for peer in peers) for task in TASKS}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="bench/run --stats", description=__doc__)
    parser.add_argument("filter", nargs="?", default="", help="a regular expression for METHOD/DATA (default: all)")
    parser.add_argument("--build", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--seconds", type=float, default=0.1, help="how long to repeat each task (default: 0.1)")
    return parser.parse_args()


def main() -> None:
    arguments = parse_arguments()
    try:
        pattern = re.compile(arguments.filter)
    except re.error as error:
        sys.exit(f"{arguments.filter!r} is no regular expression: {error}")
    rows = {name: [m for m in METHODS if name in METHODS[m].sets and pattern.search(f"{m}/{name}")] for name in SETS}
    if not any(rows.values()):
        sys.exit(f"No row matches {arguments.filter!r}. Methods: {', '.join(METHODS)}. Data: {', '.join(SETS)}.")
    warnings.simplefilter("ignore")  # LinearSVC stops at its limit on iterations, which only favours it
    threadpool_limits(1)

    print(f"Milliseconds in Lamina and in scikit-learn {sklearn.__version__}. Above 1x, Lamina is ahead.")
    print("Quality is test accuracy, PCA's explained share, or k-means' inertia per value.")
    print(f"\n{'':22}{'fit':>28}{'predict a batch':>28}{'predict one':>28}{'quality':>16}")
    ratios: dict[str, float] = {}
    path = arguments.build / "stats.safetensors"
    for name, methods in rows.items():
        if not methods:
            continue
        data = SETS[name]()
        save_file(data, path)
        for method in methods:
            ours, theirs = compare(arguments.build / "bin" / "time_stats", method, path, data, arguments.seconds)
            line = f"{method + '/' + name:22}"
            for task in TASKS:
                ratio = ratios[f"{method}/{name} {task}"] = theirs[task] / ours[task]
                line += f"{1e3 * ours[task]:10.3f}{1e3 * theirs[task]:10.3f}{ratio:7.1f}x"
            print(f"{line}{ours['quality']:8.3f}{theirs['quality']:8.3f}", flush=True)
    path.unlink()
    least = sorted(ratios, key=ratios.__getitem__)[:5]
    print("\nLeast ratios:", ", ".join(f"{row} {ratios[row]:.2f}x" for row in least))


if __name__ == "__main__":
    main()
