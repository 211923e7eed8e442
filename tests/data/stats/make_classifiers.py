"""Writes classifiers.safetensors: synthetic data, and what scikit-learn's classifiers make of it."""

from itertools import product
from pathlib import Path

import numpy as np
from safetensors.numpy import save_file
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.multiclass import OneVsRestClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

random = np.random.default_rng(9)
tensors = {}
Case = tuple[str, np.ndarray, np.ndarray, np.ndarray]


def keep(case: str, **results: object) -> None:
    tensors.update({f"{case}/{name}": np.array(value, dtype=np.float64, order="C") for name, value in results.items()})


def draw(name: str, sizes: dict[int, int], features: int, spread: float) -> Case:
    """Overlapping classes of these labels and sizes, with correlated features of which the second is constant."""
    members = random.permutation(np.repeat(np.arange(len(sizes)), list(sizes.values())))
    places = spread * random.normal(size=(len(sizes), features))
    mixing = np.eye(features) + random.normal(size=(features, features)) / np.sqrt(4 * features)
    drawn = np.concatenate([members, random.integers(len(sizes), size=19)])
    values = ((places[drawn] + random.normal(size=(len(drawn), features))) @ mixing + 2).astype(np.float32)
    values[:, 1] = 0.75
    data, queries, labels = values[: len(members)], values[len(members) :], np.array(list(sizes))[members]
    tensors.update({f"{name}/data": data, f"{name}/queries": queries, f"{name}/labels": labels.astype(np.int32)})
    return name, data.astype(np.float64), labels, queries.astype(np.float64)


def keep_lda(name: str, data: np.ndarray, labels: np.ndarray, queries: np.ndarray) -> None:
    shrunk = LinearDiscriminantAnalysis(solver="lsqr", shrinkage=0.3).fit(data, labels)
    keep(f"{name}/lda", shrunk=shrunk.predict_proba(queries))
    if len(data) > data.shape[1]:
        lda = LinearDiscriminantAnalysis().fit(data, labels)
        signs = np.sign(lda.scalings_.max(axis=0) + lda.scalings_.min(axis=0))
        outputs = lda.transform(queries) * signs
        keep(f"{name}/lda", scores=lda.decision_function(queries), outputs=outputs, labels=lda.predict(queries))
        keep(f"{name}/lda", probabilities=lda.predict_proba(queries), shares=lda.explained_variance_ratio_)


def keep_bayes(name: str, data: np.ndarray, labels: np.ndarray, queries: np.ndarray) -> None:
    bayes = GaussianNB().fit(data, labels)
    keep(f"{name}/bayes", means=bayes.theta_, variances=bayes.var_, scores=bayes.predict_joint_log_proba(queries))
    keep(f"{name}/bayes", probabilities=bayes.predict_proba(queries), labels=bayes.predict(queries))


def keep_knn(name: str, data: np.ndarray, labels: np.ndarray, queries: np.ndarray) -> None:
    knn = KNeighborsClassifier(4).fit(data, labels)
    distances, indices = knn.kneighbors(queries)
    weighted = KNeighborsClassifier(4, weights="distance").fit(data, labels).predict_proba(queries)
    keep(f"{name}/knn", distances=distances, indices=indices, weighted=weighted)
    keep(f"{name}/knn", probabilities=knn.predict_proba(queries), labels=knn.predict(queries))


def keep_svm(name: str, data: np.ndarray, labels: np.ndarray, queries: np.ndarray) -> None:
    for kernel, c in (("rbf", 3), ("linear", 0.25)):
        machine = SVC(kernel=kernel, C=c, tol=1e-8, decision_function_shape="ovo")
        against_all = OneVsRestClassifier(machine).fit(data, labels).decision_function(queries)
        machine.fit(data, labels)
        keep(f"{name}/{kernel}", pairs=machine.decision_function(queries), against_all=against_all)
        keep(f"{name}/{kernel}", labels=machine.predict(queries), support=machine.n_support_.sum())


def keep_trees(name: str, data: np.ndarray, labels: np.ndarray, queries: np.ndarray) -> None:
    limits = {
        "shallow": {"max_depth": 3},
        "leafy": {"min_samples_leaf": 9, "min_samples_split": 25},
        "gainful": {"min_impurity_decrease": 0.03, "min_samples_leaf": 5},
    }
    for criterion, limit in product(("gini", "entropy"), limits):
        trees = [DecisionTreeClassifier(criterion=criterion, random_state=i, **limits[limit]) for i in range(20)]
        tree, *others = (tree.fit(data, labels) for tree in trees)
        # scikit-learn breaks ties at random, so only a tree without any can be compared.
        assert all(np.array_equal(tree.tree_.feature, other.tree_.feature) for other in others), (criterion, limit)
        case = f"{name}/{criterion}/{limit}"
        keep(case, probabilities=tree.predict_proba(queries), importances=tree.feature_importances_)
        keep(case, leaves=tree.get_n_leaves(), depth=tree.get_depth())


narrow = draw("narrow", {-3: 140, 2: 45, 7: 30, 40: 1, 1000: 21}, 7, 0.8)
broad = draw("broad", {5: 50, 6: 37, 8: 44}, 53, 0.25)
wide = draw("wide", {0: 7, 1: 5, 2: 9}, 34, 0.3)
for case in (narrow, broad):
    for write in (keep_lda, keep_bayes, keep_knn, keep_svm):
        write(*case)
keep_lda(*wide)
keep_trees(*narrow)
save_file(tensors, Path(__file__).parent / "classifiers.safetensors")
