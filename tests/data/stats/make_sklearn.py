"""Writes sklearn.safetensors: synthetic data, and what scikit-learn's PCA and k-means make of it."""

from pathlib import Path

import numpy as np
from safetensors.numpy import save_file
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA

random = np.random.default_rng(1)
tensors = {}


def keep(case: str, data: np.ndarray, **results: object) -> None:
    tensors[f"{case}/data"] = data.astype(np.float32)
    tensors.update({f"{case}/{name}": np.array(value, dtype=np.float64, order="C") for name, value in results.items()})


def exact_in_float(values: np.ndarray) -> np.ndarray:
    return values.astype(np.float32).astype(np.float64)


def pca_case(case: str, samples: int, features: int, **options: float) -> None:
    rank = min(samples, features)
    axes = np.linalg.qr(random.normal(size=(features, rank)))[0].T
    data = exact_in_float(random.normal(size=(samples, rank)) * 0.7 ** np.arange(rank) @ axes + 3)
    pca = PCA(svd_solver="full", **options).fit(data)
    outputs = pca.transform(data[:5])
    keep(
        case,
        data,
        mean=pca.mean_,
        components=pca.components_,
        variances=pca.explained_variance_,
        explained=pca.explained_variance_ratio_.sum(),
        outputs=outputs,
        restored=pca.inverse_transform(outputs),
    )


def kmeans_case(case: str, samples: int, features: int, clusters: int, stray: bool = False, **options: float) -> None:
    places = random.normal(size=(clusters, features))
    members = random.integers(clusters, size=samples)
    data = exact_in_float(places[members] + 0.8 * random.normal(size=(samples, features)))
    start = data[:clusters].copy()
    if stray:
        start[1] = 50
    fitted = KMeans(clusters, init=start, n_init=1, **options).fit(data)
    keep(
        case,
        data,
        start=start,
        centres=fitted.cluster_centers_,
        labels=fitted.labels_,
        inertia=fitted.inertia_,
        iterations=fitted.n_iter_,
        distances=fitted.transform(data[:5]) ** 2,
        seeded_inertia=np.mean([KMeans(clusters, n_init=1, random_state=i).fit(data).inertia_ for i in range(50)]),
    )


pca_case("tall", 270, 19, n_components=4)
pca_case("wide", 17, 75, n_components=5)
pca_case("whitened", 40, 7, n_components=3, whiten=True)
pca_case("share", 40, 11, n_components=0.9)
kmeans_case("few", 300, 3, 5)
kmeans_case("many", 250, 18, 21)
kmeans_case("empty", 90, 2, 4, stray=True)
kmeans_case("cut_short", 120, 2, 7, max_iter=2)
kmeans_case("loose", 200, 2, 6, tol=0.05)
save_file(tensors, Path(__file__).parent / "sklearn.safetensors")
