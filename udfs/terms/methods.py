"""The classifiers of the FinSim systems. Each scores every class of a term, on about the scale of a logit."""

from collections.abc import Callable
from typing import Any

import numpy as np

from finlake.udfs.drift.groups import Floats, Ints
from finlake.udfs.terms.views import Views

Weights = dict[str, Any]

_NEIGHBOURS = 10
_SOLE_LABEL_BONUS = 30
"""Added to a label's score if it is the only label whose name occurs in the term."""


def _logistic(rows: Floats, classes: Ints) -> Floats:
    from sklearn.linear_model import LogisticRegression

    return _linear(LogisticRegression(C=30, class_weight="balanced", max_iter=300).fit(rows, classes))


def _svm(rows: Any, classes: Ints) -> Floats:
    from sklearn.svm import LinearSVC

    return 3 * _linear(LinearSVC(class_weight="balanced", random_state=0).fit(rows, classes))


def _npmi(rows: Floats, classes: Ints) -> Floats:
    """Weights from the positive part of the NPMI between each class and each sparse dimension."""
    joint = rows.T @ np.eye(classes.max() + 1)[classes] + 1e-9
    joint /= joint.sum(0) * joint.shape[1]  # every class weighs the same, or the largest would win most
    information = np.log(joint / np.outer(joint.sum(1), joint.sum(0))) / -np.log(joint)
    return 10 * np.vstack([information.clip(0), np.zeros(joint.shape[1])])


def _linear(fitted: Any) -> Floats:
    """Returns one column per class, with the intercepts as the last row. For two classes, scikit-learn has only one."""
    weights = np.vstack([fitted.coef_.T, fitted.intercept_])
    return weights if weights.shape[1] > 1 else np.hstack([-weights, weights]) / 2


_LINEAR: dict[str, Callable[[Any, Ints], Floats]] = {
    "word2vec": _logistic,
    "bert": _logistic,
    "sentence": _logistic,
    "tuned": _logistic,
    "definitions": _svm,
    "sparse": _npmi,
}


def fit_methods(views: Views, classes: Ints, examples: Floats, example_classes: Ints) -> Weights:
    """Every class must occur. The examples, which Hearst patterns found, serve only as neighbours."""
    weights = {name: fit(views[name], classes) for name, fit in _LINEAR.items()}
    return weights | {
        "neighbours": np.vstack([views["sentence"], examples]),
        "classes": np.r_[classes, example_classes],
    }


def member_scores(weights: Weights, views: Views) -> dict[str, Floats]:
    """Returns the scores of each method in the ensemble."""
    scores = {name: views[name] @ weights[name][:-1] + weights[name][-1] for name in _LINEAR}
    cosines = views["sentence"] @ weights["neighbours"].T
    is_near = cosines >= np.sort(cosines)[:, -min(_NEIGHBOURS, cosines.shape[1]), None]
    # Classes without a near neighbour rank by their nearest.
    votes = np.exp(10 * (cosines - cosines.max(1, keepdims=True))) * np.where(is_near, 1, 1e-3)
    scores["neighbours"] = np.log(votes @ np.eye(weights["classes"].max() + 1)[weights["classes"]] + 1e-6)
    return scores | {"held": 3 * views["inclusion"][..., 0], "head": 3 * views["inclusion"][..., 1]}


def method_scores(members: dict[str, Floats], blend: Floats) -> dict[str, Floats]:
    is_held = members["held"] > 0
    only = _SOLE_LABEL_BONUS * is_held * (is_held.sum(1, keepdims=True) == 1)
    scores = {f"inclusion_{name}": members[name] + only for name in ("word2vec", "bert")}
    scores |= {name: members[name] for name in ("definitions", "sparse", "neighbours", "sentence", "tuned")}
    return scores | {"ensemble": np.stack(list(members.values()), -1) @ blend}
