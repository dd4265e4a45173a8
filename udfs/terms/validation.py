"""Cross-validation that keeps all spellings of a term in one fold, and the ensemble that it chooses."""

import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from finlake.udfs.drift.groups import Floats, Ints
from finlake.udfs.terms.methods import Weights, fit_methods, member_scores, method_scores
from finlake.udfs.terms.views import Views

_FOLDS, _INNER_FOLDS = 10, 5
_PRIOR_WEIGHT, _PRIOR_STRENGTH = 0.2, 5


@dataclass(frozen=True)
class Lessons:
    """The training data: a row for each label's name (never held out), each labelled term and each mined example."""

    views: Views
    classes: Ints
    keys: Sequence[str]
    names: Ints
    terms: Ints
    examples: Ints
    seed: int

    def fit(self, terms: Ints) -> Weights:
        """Fits every method, and the ensemble's weights (`blend`) by cross-validation within these terms alone."""
        folds = list(self._folds(terms, _INNER_FOLDS))
        members = [self._members(self._fit_methods(training), held) for training, held in folds]
        scores = np.concatenate([np.stack(list(each.values()), -1) for each in members])
        classes = self.classes[np.concatenate([held for _, held in folds])]
        return self._fit_methods(terms) | {"blend": _blend(scores, classes)}

    def ranks(self) -> dict[str, list[int]]:
        """For each method, the rank of each held-out term's true class. Of several classes, the best counts."""
        ranks: dict[str, dict[str, int]] = {}
        for training, held in self._folds(self.terms, _FOLDS):
            weights = self.fit(training)
            for method, scores in method_scores(self._members(weights, held), weights["blend"]).items():
                places = np.argsort(np.argsort(-scores, kind="stable"))[range(len(held)), self.classes[held]] + 1
                for row, place in zip(held.tolist(), places.tolist(), strict=True):
                    own = ranks.setdefault(method, {})
                    own[self.keys[row]] = min(place, own.get(self.keys[row], place))
        return {method: list(places.values()) for method, places in ranks.items()}

    def _fit_methods(self, terms: Ints) -> Weights:
        rows = np.r_[self.names, terms]
        views = {name: each[rows] for name, each in self.views.items()}
        examples = self.views["sentence"][self.examples], self.classes[self.examples]
        return fit_methods(views, self.classes[rows], *examples)

    def _members(self, weights: Weights, rows: Ints) -> dict[str, Floats]:
        return member_scores(weights, {name: each[rows] for name, each in self.views.items()})

    def _folds(self, terms: Ints, count: int) -> Iterator[tuple[Ints, Ints]]:
        """Yields stratified folds, as pairs of training rows and held-out rows."""
        classes = {self.keys[row]: self.classes[row] for row in terms}
        dealt = sorted(classes, key=lambda key: (classes[key], zlib.crc32(f"{key} {self.seed}".encode()), key))
        fold_of = {key: number % count for number, key in enumerate(dealt)}
        folds = np.array([fold_of[self.keys[row]] for row in terms])
        return ((terms[folds != fold], terms[folds == fold]) for fold in np.unique(folds))


def _blend(scores: Floats, classes: Ints) -> Floats:
    """The ensemble weights that minimise held-out log loss. With few terms, a prior keeps them nearly equal."""
    from scipy.optimize import minimize
    from scipy.special import log_softmax

    right = scores[range(len(classes)), classes].sum(0)

    def loss(blend: Floats) -> tuple[float, Floats]:
        logs, away = log_softmax(scores @ blend, 1), blend - _PRIOR_WEIGHT
        slope = np.einsum("tc,tcm->m", np.exp(logs), scores) - right + 2 * _PRIOR_STRENGTH * away
        return -logs[range(len(classes)), classes].sum() + _PRIOR_STRENGTH * away @ away, slope

    count = scores.shape[-1]
    best: Floats = minimize(loss, np.full(count, _PRIOR_WEIGHT), jac=True, bounds=[(0, None)] * count).x
    return best
