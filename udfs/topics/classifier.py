"""A classifier for each label given its parent, and self-training on the texts that are classified confidently."""

import numpy as np

from finlake.udfs.drift.groups import Floats
from finlake.udfs.topics.seeding import Marks
from finlake.udfs.topics.tree import Tree

_MAX_ROUNDS, _CONVERGED_SHARE = 3, 0.005
_MIN_PROBABILITY = 0.3
_CERTAIN_LOGIT = 10


def fit_nodes(tree: Tree, features: Floats, leaves: Marks) -> Floats:
    """Returns the weights, with one column per label and the intercepts as the last row."""
    from sklearn.linear_model import LogisticRegression

    tags, weights = tree.upwards(leaves.astype(float)) > 0, np.zeros((features.shape[1] + 1, len(tree.labels)))
    for node, parent in enumerate(tree.parents):
        rows = tags[:, parent] if parent >= 0 else slice(None)
        if len(np.unique(own := tags[rows, node])) < 2:
            weights[-1, node] = _CERTAIN_LOGIT if own.any() else -_CERTAIN_LOGIT
            continue
        # With few texts, the usual penalty would keep every probability under a half.
        fitted = LogisticRegression(C=max(10, 20_000 / len(tags)), max_iter=300).fit(features[rows], own)
        weights[:, node] = np.r_[fitted.coef_[0], fitted.intercept_]
    return weights


def probabilities(tree: Tree, features: Floats, weights: Floats) -> Floats:
    from scipy.special import expit

    return tree.downwards(expit(features @ weights[:-1] + weights[-1]))


def self_trained(tree: Tree, features: Floats, weights: Floats) -> Floats:
    """Tags each text with the leaves above half of its best probability, and refits until few texts change tags."""
    tags = None
    for _ in range(_MAX_ROUNDS):
        leaves = probabilities(tree, features, weights)[:, list(tree.keywords)]
        best, previous = leaves.max(1, keepdims=True), tags
        tags = (leaves > best / 2) & (leaves > _MIN_PROBABILITY)
        if previous is not None and (tags != previous).any(1).mean() < _CONVERGED_SHARE:
            break
        # The paper's measure of confidence would leave out every text that has no topic.
        is_sure = np.abs(best[:, 0] - _MIN_PROBABILITY) > _MIN_PROBABILITY / 2
        weights = fit_nodes(tree, features[is_sure], tags[is_sure]) if is_sure.any() else weights
    return weights
